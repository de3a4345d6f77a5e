"""An open doubt gives status 2, and every report shows it."""

from pathlib import Path

import pytest
from lxml import etree
from support.sites import publish_runs, run_on, texts

from testdriver import api
from testdriver.core.doubts import Doubt
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.reader import Record
from testdriver.record.result import Headline, RunResult
from testdriver.record.writer import RecordWriter

DOUBT = Doubt("tests.csv:12", "a row was not read", 'Add between = "ignore".')


def record_with(doubt, outcome=Outcome.PASS):
    with RecordWriter.create(Path("run"), "run") as writer:
        for executor in ("one", "other"):
            writer.add_cases(executor, "demo").append([(Case("a", {}, 1), Verdict(outcome, 1))])
        writer.doubt(doubt)
        writer.doubt(doubt)
    return Record(Path("run"))


@pytest.mark.parametrize(("outcome", "headline"), [(Outcome.PASS, Headline.IN_DOUBT), (Outcome.FAIL, Headline.FAILED)])
def test_no_option_forgives_a_doubt(outcome, headline):
    result = RunResult(record_with(DOUBT, outcome))
    assert (result.doubts, result.headline) == ([DOUBT], headline)
    assert result.exit_status() == result.exit_status(exit_zero=True, dry_run=True) == 2


def test_a_may_be_log_text_one_executor_leaves_the_others_green():
    record = record_with(Doubt("testdriver.toml", "it never succeeded", executor="one"))
    assert [RunResult(record, name).headline for name in ("one", "other")] == [Headline.IN_DOUBT, Headline.PASSED]


def test_every_report_shows_it():
    run = api.open_run(record_with(DOUBT).folder)
    run.write_reports(html="r.html", junit="r.xml", markdown="r.md", badges="badges")
    for name in ("r.html", "r.xml", "r.md"):
        assert "tests.csv:12: a row was not read" in Path(name).read_text()
    page, summary = Path("r.html").read_text(), Path("r.md").read_text()
    assert page.index("<b>Doubt</b>") < page.index("<section") and "<b>Problem</b>" not in page
    assert summary.index("**Doubt**") < summary.index("| Executor") and "**Problem**" not in summary
    assert etree.parse("r.xml").find("testsuite/testcase/error").get("type") == "doubt"
    assert "one: 1 doubt, 1 passed" in Path("badges/one.svg").read_text()
    assert run.summary()["doubts"][0]["remedy"] == DOUBT.remedy


def test_a_site_shows_it_and_ranks_the_run_last():
    doubted = run_on(1, {"doubted": "...."})
    with RecordWriter.reopen(Record(doubted)) as writer:
        writer.doubt(DOUBT)
    publish_runs(doubted, run_on(1, {"sound": "..FF"}))
    for page in ("index.html", "implementations/doubted.html"):
        assert texts(page, "//*[@class='intro']/*[@class='note']") == [
            "Doubt doubted: tests.csv:12: a row was not read"
        ]
    assert [name.split()[0] for name in texts("index.html", "//th[@scope='row']")[:2]] == ["sound", "doubted"]
