"""`compare` names the version in which tests began or ceased to fail."""

import json

from support import cli_here
from support.sites import TESTS, run_on

from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.reader import Record
from testdriver.triage.changes.turns import turns_in


def turns(*runs):
    found = turns_in([section for run in runs for section in Record(run).sections])
    return [(str(turn.after), turn.direction, turn.cause, turn.group.example.label) for turn in found]


def test_versions_are_taken_in_order_and_within_an_implementation():
    run = run_on(1, {"lib@1.10": "F.F.", "lib@1.9": "F...", "lib@2": "..F.", "other@1": ".F..", "plain": "FFFF"})
    assert turns(run) == [
        ("lib@1.10", "began", "implementation", "root/c"),
        ("lib@2", "ceased", "implementation", "sum/a"),
    ]
    assert (
        "lib@2 · maths: 1 test ceased to fail after 1.10; the implementation changed" in cli_here("compare", run).stdout
    )
    assert [turn["version"] for turn in json.loads(cli_here("compare", run, "--json").stdout)["versions"]] == [
        "1.10",
        "2",
    ]


def test_a_changed_expectation_is_the_datas_doing_unless_the_answer_changed_too():
    tests = [Case(test.label, test.input, "new") for test in TESTS[:2]]
    verdicts = [Verdict(Outcome.FAIL, TESTS[0].expected), Verdict(Outcome.FAIL, "another")]
    passes = [Verdict(Outcome.PASS, test.expected) for test in TESTS[:2]]
    old, new = run_on(1, {"lib@1": passes}, TESTS[:2]), run_on(1, {"lib@2": verdicts}, tests, "d2")
    assert turns(old, new) == [("lib@2", "began", "both", "sum/b"), ("lib@2", "began", "data", "sum/a")]


def test_a_test_that_was_not_run_or_is_declined_proves_nothing():
    assert turns(run_on(1, {"lib@1": "-FF.", "lib@2": "F-U."})) == []
