"""A baseline excuses only what it has evidence for, and says what it could not compare."""

from pathlib import Path

import pytest
from support import cli_here
from support.triage import excused, gated, part, record_of, row, status_of

from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter

OLD = Path("old")
WORDS = ["ant", "bee", "cat", "dog", "eel", "fox"]


def rising(values, name="n"):
    """The last two tests fail with the answer 0."""
    verdicts = [()] * 4 + [("fail", 0)] * 2
    return [row(w, *v, expected=w, word=w, **{name: n}) for w, n, v in zip(WORDS, values, verdicts, strict=True)]


@pytest.mark.parametrize("spelling", ["{}", "cases.txt:{}", "{:040x}"])
@pytest.mark.parametrize("name", ["amount", "line"])
def test_a_field_is_left_out_of_a_tests_identity_only_by_declaration(name, spelling):
    before, after = ([n if spelling == "{}" else spelling.format(n) for n in range(s, s + 6)] for s in (10, 6))
    record_of(rising(before, name), folder="old")
    new = gated(record_of(rising(after, name)), baseline=OLD)
    assert (excused(new), RunResult(new).exit_status()) == ([], 1)
    assert f'"bookkeeping": ["{name}"]' in RunResult(new).warnings[0]
    declared = gated(record_of(rising(after, name), bookkeeping=[name]), baseline=OLD)
    assert (excused(declared), RunResult(declared).warnings) == (["eel", "fox"], [])


def test_ddt_declares_its_own_bookkeeping():
    def collation(first_line):
        return [row(w, "fail", 0, s1=w, line=n, hexhash=f"{n:040x}") for n, w in enumerate(WORDS, first_line)]

    record_of(collation(1), folder="old")
    assert status_of(record_of(collation(7)), baseline=OLD) == 0


def test_two_renamed_executors_cannot_lose_support_unnoticed():
    passing, declining = [row("a"), row("b")], [row("a"), row("b", "unsupported")]
    record_of(part(passing, "one"), part(passing, "two"), folder="old")
    new = gated(record_of(part(declining, "uno"), part(declining, "dos")), baseline=OLD)
    assert (RunResult(new).exit_status(), new.known_report["baseline"]["regressions"]) == (1, 2)
    done = cli_here("diff", "old", "run")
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


def test_a_timeout_excuses_none_under_a_longer_limit():
    rows = [row("a"), row("b", "timeout")]
    record_of(rows, folder="old", timeout=1)
    assert [status_of(record_of(rows, timeout=limit), baseline=OLD) for limit in (0.5, 1, 10)] == [0, 0, 1]


@pytest.mark.parametrize(
    ("parts", "settings"),
    [
        ([[row("a"), row("b", "not_run")]], {}),
        ([part([row("a")], partial=True)], {}),
        ([[row("a", "inconclusive", "x"), row("b", "inconclusive", "x")]], {"verify": False}),
        ([part([row("other")], test_type="selected")], {}),
    ],
)
def test_a_baseline_without_a_result_for_a_declined_test_is_a_doubt(parts, settings):
    record_of(*parts, folder="old", **settings)
    assert status_of(record_of([row("a"), row("b")], scope="all"), baseline=OLD) == 0
    new = gated(record_of([row("a"), row("b", "unsupported")], scope="all"), baseline=OLD)
    assert RunResult(new).exit_status() == 2 and "does not verify 1 test of demo" in new.doubts[0].cause
    assert cli_here("diff", "old", "run").returncode == 2


def test_a_new_test_or_suite_that_is_declined_is_no_doubt():
    record_of([row("a")], folder="old", scope="all")
    declined = [row("b", "unsupported")]
    assert status_of(record_of([row("a"), *declined], part(declined, test_type="new"), scope="all"), baseline=OLD) == 0


def test_diff_cannot_clear_a_run_that_may_lack_tests():
    record_of([row("a"), row("b")], folder="old")
    record_of([row("a")])
    assert cli_here("diff", "old", "run").returncode == 0
    with RecordWriter.reopen(Record(Path("run"))) as writer:
        writer.note("doubt", place="b.in", cause="it was not read")
        writer.end("complete")
    done = cli_here("diff", "old", "run")
    assert (done.returncode, "b.in: it was not read" in done.stderr) == (2, True)


def test_a_run_is_not_its_own_baseline():
    record_of([row("a", "fail", "x")])
    assert cli_here("report", "run", "--baseline", "run").returncode == 2
    assert not Path("run/known.json").exists()
