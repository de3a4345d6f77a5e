from types import SimpleNamespace

from testdriver.explore import console
from testdriver.explore.search import SuiteTrial, Tally


class Searching:
    def __init__(self):
        self.tally, self.suite_trial = Tally(), SuiteTrial(tally=Tally(total=655))
        self.findings = SimpleNamespace(all=[None] * 12, rechecked=0)


def test_findings_in_the_suite_are_not_told_as_those_of_no_inputs(monkeypatch, capsys):
    monkeypatch.setattr(console, "_SECONDS_IN_LOG", 0)
    search, progress = Searching(), console.SearchProgress()
    progress.show(search)
    search.tally.total = 64
    progress.show(search)
    first, second = capsys.readouterr().err.splitlines()
    assert (first, second.partition(" after")[0]) == (
        "655 tests of the suite tried, 12 findings in them",
        "64 new inputs",
    )


def test_long_answers_of_a_variant_are_cut_around_their_difference():
    one, other = console._excerpts([{"result": 200 * "a" + ending + 200 * "z"} for ending in ("<em>", "<b>")])
    assert ("a<em>z" in one, "a<b>z" in other, len(one) < 100) == (True, True, True)
