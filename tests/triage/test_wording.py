"""What people read about a failure is in plain words."""

import pytest
from support import cli
from support.triage import record_of, row

from testdriver.core.condition_parser import parse_condition
from testdriver.core.results import Outcome, Verdict
from testdriver.reports.console import make_console, print_failures
from testdriver.triage.groups.explain import explain


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        ("a\n", "a", "a newline is missing"),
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
    lines = [line.strip() for line in cli("explain", "run").stdout.split("\n")]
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
