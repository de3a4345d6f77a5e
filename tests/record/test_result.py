"""The exit status and the reports have one judge."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import cli_here, write_suite
from support.reports import ended, make_record
from support.scripted import scripted

from testdriver.record.result import RunResult

KNOWN = '[[issue]]\nreason = "a bug"\nlabels = "b"\nactual = "wrong"\n'


@pytest.mark.parametrize(
    ("outcomes", "ending", "topic", "word", "status"),
    [
        ("pass unsupported", "complete", "warning", "Passed", 0),
        ("pass", "stopped", "warning", "Passed", 0),
        ("pass not_run", "stopped", "warning", "Incomplete", 1),
        ("pass crash", "complete", "warning", "Failed", 1),
        ("pass", "complete", "failure", "Failed", 1),
        ("pass", "interrupted", "warning", "Failed", 1),
        ("pass", "complete", "error", "Failed", 2),
        ("pass", "aborted", "warning", "Failed", 2),
        ("skipped unsupported", "complete", "warning", "Nothing verified", 2),
    ],
)
def test_the_headline_and_the_status(outcomes, ending, topic, word, status):
    results = [ended(outcome, outcome) for outcome in outcomes.split()]
    result = RunResult(make_record({("a", "b"): results}, notes=[{"topic": topic, "message": "m"}], status=ending))
    assert (result.headline.word, result.exit_status()) == (word, status)


def stopped_by_a_known_failure(*options):
    write_suite("demo.jsonl", [{"label": "a", "say": 1, "verify": 1}, {"label": "b", "say": "wrong", "verify": 1}])
    Path("k.toml").write_text(KNOWN)
    done = cli_here(*options, "--known", "k.toml", "--max-fail", 1, "--markdown", "r.md", "--junit", "r.xml")
    return done.returncode, Path("r.md").read_text().split("\n")[0].split()[-1], ElementTree.parse("r.xml").getroot()


def test_max_fail_at_the_last_test_leaves_a_whole_run():
    status, word, junit = stopped_by_a_known_failure("--exec", scripted(), "--data", "demo.jsonl")
    assert (status, word, junit.get("errors")) == (0, "Passed", "0")


def test_max_fail_that_leaves_out_other_parts_is_not_green():
    project = f"data = 'demo.jsonl'\n[executors.a]\ncommand = '{scripted()}'\n[[frameworks]]\nadapter = 'pytest'\n"
    Path("testdriver.toml").write_text(project)
    status, word, junit = stopped_by_a_known_failure("run")
    assert (status, word, junit.get("errors")) == (1, "Failed", "1")
