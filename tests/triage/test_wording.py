"""What people read about a failure is in plain words."""

import re
from collections import Counter
from io import StringIO
from pathlib import Path

import pytest
from support import cli_here
from support.triage import gated, part, record_of, row

from testdriver.core.condition_parser import parse_condition
from testdriver.core.results import Outcome, Verdict
from testdriver.reports.console import make_console, print_failures, print_table, print_totals
from testdriver.triage.groups.differences import Sort, Symptom
from testdriver.triage.groups.edits import Nature
from testdriver.triage.groups.explain import explain
from testdriver.triage.groups.wording import group_in_words


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        ("a\n", "a", "a newline is missing"),
        ('"a', "a", "a quotation mark is missing"),
        ('""[3]', "[3]", '`""` is missing'),
        ("a b", "a\tb", "U+0020 SPACE became a tab"),
        ([[]], [{}], "in an item of the list, an empty list became an empty object"),
        ({"a": {"rows": [{"n": 1}]}}, {"a": {"rows": [{"n": 2}]}}, "in n of an item of a.rows, 1 became 2"),
    ],
)
def test_a_difference_in_words(expected, actual, words):
    (section,) = record_of([row(label, "fail", actual, expected=expected) for label in "abc"]).sections
    assert [group.description for group in explain(section)] == [words]


def test_a_length_of_at_least_one_is_called_not_empty_and_both_spellings_are_one_condition():
    rows = [row(f"a{n}", "crash", items=[n] * (n % 5 + 1)) for n in range(40)]
    rows += [row(f"b{n}", items=[]) for n in range(40)]
    (group,) = explain(record_of(rows).sections[0])
    assert group.condition == "items is not empty"
    assert parse_condition(group.condition) == parse_condition("the length of items is at least 1") == group.clauses


def test_a_document_in_the_input_is_shown_line_by_line():
    record_of([row("a", "fail", "wrong", page="# a\n\n\tb", size=2)])
    lines = [line.strip() for line in cli_here("explain", "run").stdout.split("\n")]
    start = lines.index('{"size": 2}')
    assert lines[start + 1 : start + 6] == ["page:", "| # a", "|", "| <U+0009>b", "(no newline at the end)"]


def test_a_traceback_and_its_message_are_printed_once():
    def raising(label):
        message = f"ValueError: bad {label}"
        details = {"reply": {"traceback": f'Traceback:\n  File "m.py", line 2\n{message}'}}
        return row(label)[0], Verdict(Outcome.ERROR, reason=message, message=message, details=details)

    console = make_console()
    with console.capture() as captured:
        print_failures(console, record_of([raising("a"), raising("b")]), 3)
    text = captured.get()
    assert [text.count(part) for part in ('File "m.py"', "bad a", "bad b", "the same as for a")] == [1, 1, 1, 1]


def test_an_expected_document_beside_an_error_is_shown_as_lines():
    console = make_console()
    with console.capture() as captured:
        print_failures(console, record_of([row("a", "error", expected="one\n  two\n")]), 1)
    assert "  expected | one\n           |   two\n" in captured.get()


@pytest.mark.parametrize(("answer", "words"), [("", "the empty text"), ('""', 'the text `""`'), ("x", '"x"')])
def test_an_answer_that_many_members_give_is_not_called_both_often_and_always(answer, words):
    rows = [row(f"a{n}", "fail", answer, expected=word) for n, word in enumerate(["ant", "bee", "cat", "dog"])]
    (section,) = record_of(rows).sections
    (group,) = explain(section)
    missing = Symptom(Sort.NATURES, (Nature.MISSING,))
    assert group.description == f"the answer is always {words}"
    assert group_in_words(missing, Counter({group.symptom: 4}), 8) == f"text is missing (often the answer is {words})"


def test_a_group_of_like_errors_gives_their_message_once():
    shared, exact = (Symptom(Sort.MESSAGE, (Outcome.ERROR, f"no token at {place}")) for place in ("…", "1:8"))
    assert group_in_words(shared, Counter({exact: 4}), 8) == "error: no token at …"


def test_golden_tests_without_expected_output_are_called_new():
    Path("testdriver.toml").write_text(
        '[suites.cli]\ncases = [{ input = "*.in", stdout = "{stem}.out" }]\n[executors.cat]\neach = "cat {input:path}"'
    )
    for name in "ab":
        Path(f"{name}.in").write_text(name)
    cli_here("run", "--out", "run")
    assert "2 failures: the test is new" in cli_here("explain", "run").stdout


def test_the_executor_that_alone_passes_is_named_as_right_and_the_group_is_about_the_others():
    wrong = [row(label, "fail", "RIGHT") for label in "abcd"]
    record_of(part([row(label) for label in "abcd"], "good"), part(wrong, "bad"), part(wrong, "worse"))
    done = cli_here("compare", "run", "--fail-on-disagreement")
    assert "4  only one right (good 4)" in done.stdout and '4  bad, worse: "right" became "RIGHT"' in done.stdout
    assert done.returncode == 1 and "outlier" not in done.stdout


def test_the_console_counts_new_and_known_failures_apart_as_the_reports_do():
    rows = [row("a"), row("b", flaky=True), row("c", "unsupported"), row("k1", "crash"), row("d", "error")]
    rows += [row(label, "fail", "wrong") for label in ("e", "k2", "k3")]
    record = gated(record_of(rows), '[[issue]]\nreason = "r"\nlabels = "k*"\nflaky = true\noutcome = ["fail", "crash"]')
    console = make_console(printed := StringIO())
    print_table(console, record)
    print_totals(console, record)
    heading, _, counts, *_, totals, _ = printed.getvalue().splitlines()
    assert re.split("  +", heading)[2:-1] == ["tests", "pass", "new fail", "new error", "known", "unsupported"]
    assert counts.split()[2:8] == ["8", "2", "1", "1", "3", "1"]
    assert totals.startswith("8 tests: 2 pass (1 flaky), 3 fail (1 new, 2 known), 1 error, ")
    assert "1 crash (1 known)" in totals
