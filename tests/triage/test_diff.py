import json
from pathlib import Path

import pytest
from support import cli_here
from support.triage import excused, gated, part, record_of, row, status_of

from testdriver.triage.changes.diff import diff

OLD = Path("old")


def changes(old, new):
    found = diff(record_of(old, folder="old"), record_of(new))
    return [(c.kind, c.cause, c.regression) for section in found.sections for c in section.changes]


@pytest.mark.parametrize(
    ("before", "after", "kind", "regression"),
    [
        (("pass",), ("fail", "x"), "newly_failing", True),
        (("unsupported",), ("crash",), "newly_failing", True),
        (("pass",), ("not_run",), "newly_failing", True),
        (("fail", "x"), ("pass",), "fixed", False),
        (("fail", "x"), ("fail", "y"), "changed_answer", True),
        (("fail", 1), ("fail", True), "changed_answer", True),
        (("fail", "x"), ("timeout",), "changed_answer", True),
        (("inconclusive", "x"), ("inconclusive", "y"), "changed_answer", False),
        (("pass",), ("unsupported",), "newly_unsupported", True),
        (("pass",), ("skipped",), "other_outcome", True),
        (("pass",), ("inconclusive", "x"), "other_outcome", True),
        (("unsupported",), ("skipped",), "other_outcome", False),
        (("fail", "x"), ("unsupported",), "newly_unsupported", False),
        (("unsupported",), ("pass",), "other_outcome", False),
        (("fail", "x"), ("fail", "x"), None, False),
        (("crash",), ("crash",), None, False),
    ],
)
def test_kinds_of_change_and_the_gate_agree(before, after, kind, regression):
    found = changes([row("a", *before), row("b")], [row("a", *after), row("b")])
    # An executor cannot skip a test; only its suite can.
    cause = "data" if after == ("skipped",) else "implementation"
    assert found == ([(kind, cause, regression)] if kind else [])
    assert status_of(record_of([row("a", *after), row("b")]), baseline=OLD) == regression


def test_added_and_removed_tests():
    assert changes([row("a"), row("gone", "fail", "x")], [row("a"), row("good"), row("bad", "fail", "x")]) == [
        ("added", "data", False),
        ("added", "data", True),
        ("removed", "data", False),
    ]


def test_renumbered_tests_are_found_by_input_despite_their_declared_bookkeeping():
    def suite(words, failing):
        return [
            row(
                str(n),
                *(("fail", "x") if word in failing else ()),
                word=word,
                line=10 + n,
                id=f"{7919 * n + len(words):040x}",
            )
            for n, word in enumerate(words)
        ]

    words = ["ant", "bee", "cat", "dog", "eel", "fox"]
    old = record_of(suite(words, {"bee"}), folder="old")
    new = record_of(suite(["yak", *words], {"bee", "ant"}), bookkeeping=["id", "line"])
    (section,) = diff(old, new).sections
    assert [(c.kind, c.old, c.new) for c in section.changes] == [("newly_failing", 0, 1), ("added", None, 0)]
    assert (section.renumbered, section.data_changed, section.implementation_changed) == (6, True, True)
    assert excused(gated(new, baseline=OLD)) == ["2"]


def test_a_changed_expectation_is_the_fault_of_the_data():
    old, new = record_of([row("a")], folder="old"), record_of([row("a", "fail", "right", expected="new")])
    totals = diff(old, new).totals()
    assert (totals["data_changed"], totals["implementation_changed"], totals["regressions"]) == (True, False, 1)
    assert changes([row("a")], [row("a", "fail", "x", expected="new")]) == [("newly_failing", "both", True)]


def test_the_baseline_does_not_excuse_another_test_under_an_old_label():
    record_of([row("a", "fail", False, text="old"), row("b")], folder="old")
    assert status_of(record_of([row("a", "fail", False, text="new"), row("b")]), baseline=OLD) == 1


def test_the_baseline_never_excuses_a_test_that_did_not_run():
    record_of([row("a", "not_run"), row("b")], folder="old")
    assert status_of(record_of([row("a", "not_run"), row("b")]), baseline=OLD) == 1


def test_one_executors_baseline_does_not_excuse_a_second_executor():
    failing = [row("a", "fail", "x")]
    record_of(part(failing, "./v1"), folder="old")
    assert status_of(record_of(part(failing, "./v2")), baseline=OLD) == 0
    assert status_of(record_of(part(failing, "./v1"), part(failing, "./v2")), baseline=OLD) == 1


def test_a_known_issue_excuses_a_regression():
    record_of([row("a"), row("b")], folder="old")
    text = '[[issue]]\nreason = "dropped"\nlabels = "a"\noutcome = "unsupported"\n'
    assert status_of(record_of([row("a", "unsupported"), row("b")]), text, baseline=OLD) == 0


def test_the_command_fails_on_regressions_only():
    record_of(part([row("a"), row("b")], version={"platform": "P", "platformVersion": "1"}), folder="old")
    record_of(part([row("a", "fail", "x"), row("b")], version={"platform": "P", "platformVersion": "2"}), folder="new")
    worse = cli_here("diff", "old", "new")
    assert worse.returncode == 1
    assert "the same data; the implementation changed (P 1 → P 2)" in worse.stdout
    assert 'a: pass "right" → fail "x"' in worse.stdout
    better = cli_here("diff", "new", "old", "--json")
    (change,) = json.loads(better.stdout)["sections"][0]["changes"]
    assert (better.returncode, change["kind"], change["old"]["actual"]) == (0, "fixed", "x")
    record_of(folder="empty")
    assert cli_here("diff", "old", "empty").returncode == 2


def test_a_run_that_verified_nothing_is_not_green_and_no_other_implementation():
    record_of([row("a"), row("b", "fail", "x")], folder="old")
    record_of([row("a", "inconclusive", "right"), row("b", "inconclusive", "x")], folder="new")
    done = cli_here("diff", "old", "new")
    assert done.returncode == 2
    assert "the same implementation" in done.stdout
    assert "new: it verified nothing" in done.stderr


@pytest.mark.parametrize(("after", "changed"), [(("not_run",), False), (("inconclusive", "other"), True)])
def test_only_another_answer_shows_another_implementation(after, changed):
    found = diff(record_of([row("a")], folder="old"), record_of([row("a", *after)]))
    assert found.totals()["implementation_changed"] is changed


def test_a_changed_expectation_is_shown_with_both_values_and_grouped():
    def rows(space):
        outcomes = [("fail" if space != " " and n < 8 else "pass", f"{n} PM") for n in range(20)]
        spaces = [space] * 8 + [" "] * 12
        return [row(f"t{n}", *outcomes[n], expected=f"{n}{spaces[n]}PM", early=n < 8, id=f"{n}x") for n in range(20)]

    record_of([*rows(" "), row("mended", "crash"), row("gone")], folder="old")
    record_of([*rows("_"), row("mended")], folder="new")
    printed = cli_here("diff", "old", "new").stdout
    assert 't0: pass "0 PM" → fail "0 PM" (the data changed)\n      expected "0 PM"\n      now      "0_PM"\n' in printed
    assert '        8  "_" became U+0020 SPACE, only where early is true\n' in printed
    assert printed.endswith("8 regressions: 8 newly failing; other changes: 1 fixed, 1 removed\n")
    (group,) = json.loads(cli_here("diff", "old", "new", "--json").stdout)["sections"][0]["groups"]
    assert (group["kind"], group["count"]) == ("newly_failing", 8)


def test_a_number_for_a_label_pairs_only_tests_that_are_alike():
    def kinds(old, new):
        return [kind for kind, _, _ in changes(old, new)]

    old = [row("0", a=1, b=1, c=1), row("1", a=5, b=5, c=5)]
    assert kinds(old, [row("0", "crash", a=1, b=1, c=2), old[1]]) == ["newly_failing"]
    assert kinds(old, [row("0", "crash", a=2, b=2, c=2), old[1]]) == ["added", "removed"]
    assert kinds(old, [row("0", "crash", a=1, b=1, c=2), row("2", a=5, b=5, c=5)]) == ["added", "removed"]
