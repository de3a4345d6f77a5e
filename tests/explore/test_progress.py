from types import SimpleNamespace

from testdriver.explore import console
from testdriver.explore.search import Tally


class Searching:
    def __init__(self):
        self.tally, self.suite_tally = Tally(), Tally(total=655)
        self.findings = SimpleNamespace(all=[None] * 12)


def test_findings_in_the_suite_are_not_told_as_those_of_no_inputs(monkeypatch, capsys):
    monkeypatch.setattr(console, "_SECONDS_IN_LOG", 0)
    search, progress = Searching(), console.SearchProgress()
    progress.show(search)
    search.tally.total = 64
    progress.show(search)
    first, second = capsys.readouterr().err.splitlines()
    assert (first, second.partition(",")[0]) == ("655 tests of the suite tried, 12 findings in them", "64 inputs")
