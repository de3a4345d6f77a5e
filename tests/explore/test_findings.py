"""Hits are sorted into findings. The executors are functions here, so no process is needed."""

from testdriver.core.characters import CharacterClass
from testdriver.core.results import Outcome, Verdict
from testdriver.explore.causes import Finding, with_same_cause
from testdriver.explore.disputes import Referee
from testdriver.explore.fields import fields_of
from testdriver.explore.findings import Findings
from testdriver.explore.reduction import Reducer
from testdriver.explore.schema import InputSchema
from testdriver.explore.traits import Trait, anywhere, traits_of

SUITE = [{"text": text} for text in ("one two", "three, four", "five six seven", "eight.", "nine ten")]
FIELDS = fields_of(SUITE)


class FunctionPanel:
    """A right executor, which gives the text back, beside a `faulty` one."""

    def __init__(self, faulty):
        self._faulty = faulty

    def confirm(self, given):
        results = (given["text"], self._faulty(given["text"]))
        return Referee().dispute(given, [Verdict(Outcome.INCONCLUSIVE, result) for result in results])

    def disputes(self, inputs):
        return list(map(self.confirm, inputs))


def sorted_out(faulty, texts):
    panel = FunctionPanel(faulty)
    findings = Findings(panel, Reducer(panel, FIELDS, InputSchema.of("demo", [], SUITE)))
    for text in texts:
        findings.add(panel.confirm({"text": text}))
        findings.sort_out(lambda: True)
    return findings


def drop_accents(text):
    return text.encode("ascii", "ignore").decode()


def test_hits_of_one_cause_make_one_small_finding():
    findings = sorted_out(drop_accents, ["Café au lait", "naïve", "so übel, so gut"])
    assert [(finding.dispute.input, finding.count) for finding in findings.all] == [({"text": "é"}, 3)]
    assert findings.unsorted == 0


def test_two_causes_make_two_findings():
    findings = sorted_out(lambda text: drop_accents(text).replace("#", "%"), ["Café", "a #tag here", "naïve"])
    assert {finding.dispute.input["text"]: finding.count for finding in findings.all} == {"é": 2, "#": 1}


def test_a_hit_that_new_processes_do_not_repeat_is_no_finding():
    panel = FunctionPanel(drop_accents)
    findings = Findings(FunctionPanel(str), Reducer(panel, FIELDS, InputSchema.of("demo", [], SUITE)))
    findings.add(panel.confirm({"text": "Café"}))
    findings.sort_out(lambda: True)
    assert (findings.all, len(findings.unconfirmed), findings.unsorted) == ([], 1, 1)


def test_traits_are_what_is_not_plain():
    assert traits_of({"text": "a"}, FIELDS) == set()
    assert {trait.sort for trait in traits_of({"text": "é"}, FIELDS)} == {CharacterClass.NOT_ASCII}
    lists = fields_of([{"xs": [1, 2]}, {"xs": [3]}, {"xs": [4, 5, 6]}])
    assert Trait("xs", "negative") not in (nested := traits_of({"xs": [-1]}, lists))
    assert Trait("xs", "negative") in anywhere(nested)


def test_another_sign_with_the_same_symptom_is_the_same_cause():
    panel = FunctionPanel(lambda text: text.replace("#", "").replace("%", "").replace("7", "8"))

    def causes_of(text):
        hit = panel.confirm({"text": text})
        return list(with_same_cause(hit, traits_of(hit.input, FIELDS), [known], FIELDS))

    known = Finding(panel.confirm({"text": "#"}), [traits_of({"text": "#"}, FIELDS)])
    assert causes_of("%") == [known] and causes_of("7") == []
