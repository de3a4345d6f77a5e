"""Hits are sorted into findings. The executors are functions here, so no process is needed."""

import re

import pytest

from testdriver.core.results import Outcome, Verdict
from testdriver.explore.fields import fields_of
from testdriver.explore.findings import Findings
from testdriver.explore.hits import Referee
from testdriver.explore.marks import Mark, beyond, facts_of_results
from testdriver.explore.reduction import Reducer
from testdriver.explore.removal import without
from testdriver.explore.schema import InputSchema
from testdriver.explore.traits import Sort, Trait, has, traits_of
from testdriver.explore.usual import Usual

SUITE = [{"text": text} for text in ("one two", "three, four", "five six seven", "eight.", "nine ten")]
FIELDS = fields_of(SUITE)


class FunctionPanel:
    """A right executor, which gives the field back, beside a `faulty` one."""

    def __init__(self, faulty):
        self._faulty = faulty
        self.asked = []

    def confirm(self, given):
        (value,) = given.values()
        return Referee().hit(given, [Verdict(Outcome.INCONCLUSIVE, each) for each in (value, self._faulty(value))])

    def hits(self, inputs):
        self.asked += inputs
        return list(map(self.confirm, inputs))

    def restart(self):
        pass


def findings_for(panel, suite=SUITE, new_processes=None, is_described=lambda hit: False):
    fields = fields_of(suite)
    usual = Usual(fields)
    for given in suite:
        usual.add(given, is_refused=False, in_suite=True)
    return Findings(
        new_processes or panel, Reducer(panel, fields, InputSchema.of("demo", [], suite)), usual, is_described
    )


def sorted_out(faulty, values, suite=SUITE):
    panel = FunctionPanel(faulty)
    findings = findings_for(panel, suite)
    for value in values:
        findings.add(panel.confirm(dict.fromkeys(suite[0], value)))
        findings.sort_out(lambda _: True)
    return findings


def told(findings):
    return {finding.hit.input["text"]: finding.count for finding in findings.all}


def drop_accents(text):
    return text.encode("ascii", "ignore").decode()


def test_hits_of_one_cause_make_one_small_finding():
    findings = sorted_out(drop_accents, ["Café au lait", "naïve", "so übel, so gut", "中文"])
    assert (told(findings), len(findings.examples.all), findings.unsorted) == ({"é": 4}, 1, 0)


def test_a_hit_is_counted_only_once_the_executors_agree_without_the_trigger():
    panel = FunctionPanel(drop_accents)
    findings = findings_for(panel)
    findings.add(panel.confirm({"text": "Café"}))
    findings.sort_out(lambda _: True)
    findings.add(panel.confirm({"text": "naïve"}))
    assert findings.unsorted == 1
    findings.sort_out(lambda _: False)
    assert (findings.unsorted, panel.asked[-1]) == (0, {"text": "naave"})


def test_a_second_cause_with_the_same_marks_is_found_in_what_is_left():
    def faulty(text):
        return text.replace("(#", "(").replace("#]", "]")

    examples = sorted_out(faulty, ["a (#b", "(# and #]"]).examples
    assert [example.hit.input["text"] for example in examples] == ["(#", "#]"]


def test_a_second_bug_that_needs_the_known_trigger_is_an_example_of_its_own():
    findings = sorted_out(lambda text: text if text.isascii() else drop_accents(text).upper(), ["é", "naïve"])
    assert [example.hit.input["text"] for example in findings.examples] == ["é", "aé"]


def test_one_trigger_in_several_places_is_one_finding_with_variants():
    def faulty(text):
        return text.replace("(\r", "(").replace("\r]", "]").replace("=\r=", "==")

    (finding,) = sorted_out(faulty, ["f(\rx)", "[one\r] two", "a =\r= b"]).all
    assert {example.hit.input["text"] for example in finding.examples} == {"(\r", "\r]", "=\r="}


def test_a_sign_that_only_passes_through_makes_no_example_of_its_own():
    def faulty(text):
        return re.sub(r"(=\S*?)#", r"\1", text)

    suite = [{"text": text} for text in ("key=value # note", "# note (a=b)", "one=two")]
    (finding,) = sorted_out(faulty, ["k=#", "k=)# x", "key=+#", "k=~#"], suite).all
    assert ([example.hit.input["text"] for example in finding.examples], finding.count) == (["=#"], 4)


def test_a_sign_that_changes_the_difference_makes_an_example_of_its_own():
    def faulty(text):
        return text.replace("=#", "=").replace("=)#", "=#").replace("=+#", "=")

    suite = [{"text": text} for text in ("key=value # note", "# note (a=b)", "one=two")]
    findings = sorted_out(faulty, ["k=#", "k=)# x", "key=+#"], suite)
    assert {each.hit.input["text"] for found in findings.all for each in found.examples} == {"=#", "=)#", "=+#"}


def test_keywords_in_another_case_make_no_example_of_their_own():
    def faulty(text):
        return f"{text};" if re.search(r"\bcase\b.*\bend\b", text, re.IGNORECASE) else text

    findings = sorted_out(faulty, ["CASE x END", "Case y End", "case z end", "one CaSe two eND"])
    assert [(example.hit.input["text"], example.count) for example in findings.examples] == [("case end", 4)]


def test_invisible_characters_with_one_symptom_are_one_finding():
    def faulty(text):
        return re.sub("[\x0c\x85\u2028]", " ", text)

    findings = sorted_out(faulty, ["one\x0ctwo", "six\x85", "a\u2028b"])
    assert len(findings.all) == 1 and findings.all[0].count == 3


def test_invisible_characters_with_two_symptoms_are_two_findings():
    def faulty(text):
        return [] if "\x01" in text else text.replace("\u2028", "LS")

    assert len(sorted_out(faulty, ["one\x01two", "a\u2028b"]).all) == 2


def test_a_list_is_shrunk_past_items_that_only_go_together():
    def faulty(items):
        return [] if len(items) > 2 and len(items) % 2 and 1 in items[2:] else items

    suite = [{"xs": [1, 2]}, {"xs": [3]}, {"xs": [4, 5, 6]}]
    assert [each.hit.input for each in sorted_out(faulty, [[0, 0, 0, 0, 0, 1, 0]], suite).all] == [{"xs": [0, 0, 1]}]


def test_a_hit_that_new_processes_do_not_repeat_is_no_finding():
    panel = FunctionPanel(drop_accents)
    findings = findings_for(panel, new_processes=FunctionPanel(str))
    findings.add(panel.confirm({"text": "Café"}))
    findings.sort_out(lambda _: True)
    assert (findings.all, len(findings.unconfirmed), findings.unsorted) == ([], 1, 1)


def test_a_later_example_that_new_processes_do_not_repeat_is_dropped_at_the_end():
    panel = FunctionPanel(lambda text: drop_accents(text).replace("#", "%"))
    findings = findings_for(panel, new_processes=FunctionPanel(drop_accents))
    for text in ("Café", "a #tag"):
        findings.add(panel.confirm({"text": text}))
        findings.sort_out(lambda _: True)
    findings.confirm_all()
    assert (list(told(findings)), [hit.input for hit in findings.unconfirmed]) == (["é"], [{"text": "#"}])


def marks(one, other):
    return frozenset(Mark((0, 1), *fact) for fact in facts_of_results(one, other, "given"))


@pytest.mark.parametrize(
    ("known", "same", "other"),
    [
        (("é", ""), ("Grüße, 中", "Gre, "), ("aé", "A")),
        (("é", ""), ("éé a", " a"), ("abé", "ba")),
        (("#", ""), ("#a#", "a"), ("#%", "")),
        ((900, 901), (5000, 5001), (5000, 5002)),
        (([1, 2], [1]), ([3, 4, 5], [3, 4]), ([3, 4, 5], [4, 3])),
        (({"sum": 1}, {"sum": 2}), ({"sum": 5, "n": 0}, {"sum": 6, "n": 0}), ({"n": 1}, {"n": 2})),
        (({}, {"[ given ]": 1}), ({}, {"{ given: 0 }": 1}), ({}, {"line": 1})),
    ],
)
def test_marks_tell_one_difference_from_another(known, same, other):
    assert not beyond(marks(*same), marks(*known))
    assert beyond(marks(*other), marks(*known))


def test_a_difference_with_three_amounts_stands_for_any():
    assert not beyond(marks(10, 20), marks(1, 2) | marks(2, 4) | marks(3, 6))


@pytest.mark.parametrize(
    ("suite", "value", "trait", "amount", "left"),
    [
        (SUITE, "a *b* *c", Trait("text", "", Sort.ROW, " *a"), 1, "a ab* ac"),
        (SUITE, "go 12345 on", Trait("text", "", Sort.SIZE, "digits"), 4, "go 123 on"),
        ([{"n": 1}, {"n": 20}], -7, Trait("n", "", Sort.FACT, "negative"), 1, 7),
        ([{"d": [1, {"k": 2}]}], [-1, {"k": -2}], Trait("d", "k", Sort.FACT, "negative"), 1, [-1, {"k": 2}]),
    ],
)
def test_a_trait_is_taken_out_and_the_rest_stays(suite, value, trait, amount, left):
    fields, given = fields_of(suite), {trait.field: value}
    assert has(traits_of(given, fields), {trait: amount})
    assert without(given, fields, trait, amount) == {trait.field: left}


def test_a_bug_of_usual_signs_excuses_no_other_with_those_signs():
    def faulty(text):
        is_unbalanced, is_nested = re.search(r"\]\([^)]*\(", text), "[[]()]()" in text
        return f"{text}!" if is_unbalanced or is_nested else text

    suite = [{"text": text} for text in ("[f](x) [g](y)", "see [a](b)", "one two")]
    findings = sorted_out(faulty, ["[a](b(c)", "x [[]()]() y"], suite)
    assert {"]((", "[[]()]()"} <= {example.hit.input["text"] for example in findings.examples}


def test_a_hit_that_a_known_issue_describes_is_not_unsorted_but_is_shrunk_if_there_is_time():
    panel = FunctionPanel(lambda text: drop_accents(text).replace("#", "").replace("$", ""))
    findings = findings_for(panel, is_described=lambda hit: "!" in hit.input["text"])
    for text in ("é", "a #b!", "a $b"):
        findings.add(panel.confirm({"text": text}))
    findings.sort_out(lambda _: False)
    assert (findings.unsorted, findings.waiting) == (1, [{"text": "a $b"}])
    findings.sort_out(lambda _: True)
    assert (findings.unsorted, {each.hit.input["text"] for each in findings.examples}) == (0, {"é", "#", "$"})


def test_inputs_that_differ_in_one_sign_and_fail_alike_are_one_finding():
    suite = [{"text": text} for text in ("a, b", "a [b]", "a {b}")]
    (finding,) = sorted_out(lambda text: 0 if text[:1] in (",", "]", "}") else text, [",", "]", "}"], suite).all
    assert finding.count == 3


def test_inputs_and_answers_that_differ_only_in_which_sign_they_use_are_one_finding():
    suite = [{"text": text} for text in ("a `b` c", "a ~b~ c", "a b")]
    fenced = sorted_out(lambda text: re.sub(r"(```|~~~)$", r"\1\n", text), ["a ```", "b ~~~"], suite)
    assert [[example.hit.input["text"] for example in each.examples] for each in fenced.all] == [["```", "~~~"]]


def test_bugs_with_the_same_wrong_answer_and_unlike_inputs_are_told_apart():
    findings = sorted_out(lambda text: False if "é" in text or "((" in text else text, ["café", "f((x))"])
    assert set(told(findings)) == {"é", "(("}


def test_a_trait_does_not_give_way_to_a_document_that_holds_it_again():
    suite = [{"d": {"if": [{"if": [{"if": [{"if": [{"if": [True]}]}]}]}]}}, {"d": {"or": [1]}}]
    fields, trait = fields_of(suite), Trait("d", "", Sort.OPTION, "True")
    assert without(suite[0], fields, trait, 1) == suite[0]


def test_two_triggers_do_not_take_turns_for_ever():
    def faulty(items):
        return [re.sub("[0-9]", "", item) for item in dict.fromkeys(items)]

    suite = [{"items": items} for items in (["pen", "ink"], ["cup"], ["rope", "salt", "tea"])]
    findings = sorted_out(faulty, [["a", "a"], ["7"], ["pen"] * 600 + ["ink 7"]], suite)
    examples = [example.hit.input["items"] for example in findings.examples]
    assert examples[:2] == [["", ""], ["0"]] and max(map(len, examples)) <= 3
    assert findings.unsorted == 0


def test_a_hit_from_which_the_triggers_cannot_be_taken_is_told_as_it_came(monkeypatch):
    monkeypatch.setattr("testdriver.explore.findings._MOST_REMOVALS", 1)
    findings = sorted_out(lambda text: drop_accents(text).replace("#", ""), ["é", "#", "one é and #"])
    assert {example.hit.input["text"] for example in findings.examples} == {"é", "#", "one é and #"}
    assert findings.unsorted == 0


def test_a_bug_that_most_of_the_suite_shows_excuses_no_other_with_the_same_difference():
    def faulty(text):
        return f"{text}!" if "," in text or "é" in text else text

    texts = [f"{word}, please" for word in ("tea", "milk", "rice", "salt", "figs", "oats", "ham", "jam", "rum")]
    panel, suite = FunctionPanel(faulty), [{"text": text} for text in (*texts, "nothing")]
    fields, usual = fields_of(suite), Usual(fields_of(suite))
    usual.add(suite[-1], is_refused=False, in_suite=True)
    findings = Findings(panel, Reducer(panel, fields, InputSchema.of("demo", [], suite)), usual, lambda hit: False)
    for text in ("tea, please", "café"):
        findings.add(panel.confirm({"text": text}))
        findings.sort_out(lambda _: True)
    assert [example.hit.input["text"] for example in findings.examples] == [",", "é"]
