"""A baseline excuses only what it has evidence for, and says what it could not compare."""

from pathlib import Path

import pytest
from support import cli
from support.triage import excused, gated, part, record_of, row, status_of

from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter

OLD = Path("old")
WORDS = ["ant", "bee", "cat", "dog", "eel", "fox"]


def rising(numbers, expected):
    """The test `bee` fails with the answer 0."""
    return [
        row(word, *(("fail", 0) if word == "bee" else ()), expected=value, word=word, n=n)
        for word, n, value in zip(WORDS, numbers, expected, strict=True)
    ]


@pytest.mark.parametrize(
    ("numbers", "expected", "is_excused"),
    [
        ([10, 25, 30, 40, 50, 60], [1, 9, 3, 4, 5, 6], False),
        ([10, 25, 30, 40, 50, 60], [1, 2, 3, 4, 5, 6], False),
        ([11, 21, 31, 41, 51, 61], [1, 9, 3, 4, 5, 6], False),
        ([11, 21, 31, 41, 51, 61], [7, 2, 7, 7, 7, 7], False),
        ([11, 21, 31, 41, 51, 61], [1, 2, 3, 4, 5, 6], True),
    ],
)
def test_a_rising_field_is_ignored_only_where_the_suites_show_that_it_does_not_matter(numbers, expected, is_excused):
    record_of(rising([10, 20, 30, 40, 50, 60], [1, 2, 3, 4, 5, 6]), folder="old")
    new = gated(record_of(rising(numbers, expected)), baseline=OLD)
    assert excused(new) == (["bee"] if is_excused else [])
    assert any("differ in: n" in warning for warning in RunResult(new).warnings) == is_excused


def test_two_renamed_executors_cannot_lose_support_unnoticed():
    passing, declining = [row("a"), row("b")], [row("a"), row("b", "unsupported")]
    record_of(part(passing, "one"), part(passing, "two"), folder="old")
    new = gated(record_of(part(declining, "uno"), part(declining, "dos")), baseline=OLD)
    assert (RunResult(new).exit_status(), new.known_report["baseline"]["regressions"]) == (1, 2)
    done = cli("diff", "old", "run")
    assert (done.returncode, "uno on demo has no counterpart in old" in done.stderr) == (1, True)
    assert status_of(record_of(part(passing, "uno"), part(passing, "dos")), baseline=OLD) == 0


def test_nor_can_a_renamed_suite():
    record_of(part([row("a"), row("b")], test_type="before"), folder="old")
    assert status_of(record_of(part([row("a"), row("b", "unsupported")], test_type="after")), baseline=OLD) == 1


@pytest.mark.parametrize("about", [lambda name: {"command": name}, lambda name: {"version": {"platform": name}}])
def test_renamed_executors_are_known_by_their_command_or_platform(about):
    passing, failing = [row("a"), row("b")], [row("a"), row("b", "fail", "x")]
    record_of(part(passing, "one", **about("p")), part(failing, "two", **about("q")), folder="old")
    same = record_of(part(failing, "uno", **about("q")), part(passing, "dos", **about("p")))
    assert status_of(same, baseline=OLD) == 0
    swapped = record_of(part(failing, "uno", **about("p")), part(passing, "dos", **about("q")))
    assert status_of(swapped, baseline=OLD) == 1


def test_a_failure_under_injected_faults_excuses_none_without_them():
    rows = [row("a"), row("b", "timeout")]
    record_of(rows, folder="old")
    with RecordWriter.reopen(Record(OLD)) as writer:
        writer.note("fault", link="exe demo 0")
    assert status_of(record_of(rows), baseline=OLD) == 1


def test_a_baseline_that_did_not_finish_is_warned_of():
    record_of([row("a"), row("b", "not_run")], folder="old")
    new = gated(record_of([row("a"), row("b", "unsupported")]), baseline=OLD)
    assert RunResult(new).warnings == ["old has no result to compare with for 1 test"]


def test_a_run_is_not_its_own_baseline():
    record_of([row("a", "fail", "x")])
    assert cli("report", "run", "--baseline", "run").returncode == 2
    assert not Path("run/known.json").exists()
