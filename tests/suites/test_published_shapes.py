"""Shapes that published suites have: rows, marks by value, marker files, and tests that only ask for a result."""

import tomllib

import pytest
from support import cli_here
from support.declared import cases_of, doubts, load, read, skipped, write

from testdriver.core.errors import UserError
from testdriver.core.replies import judge
from testdriver.core.results import MISSING, Case

TEMPLATES = {
    "one": {"variables": {"x": "1"}, "testcases": [["{x}", "1"], ["{y}", ["a", "b"]], ["{", False]]},
    "two": {"variables": {"x": "2"}, "testcases": [["{x}", "2"]]},
}


def expectations(cases):
    return {label: case.compare if case.compare == "rejected" else case.expected for label, case in cases.items()}


def test_rows_in_groups():
    table = """records = "*.testcases"
label = "{key}/{0}"
input = { template = "0", variables = "variables" }
expect = "1"
expect_one_of = "1"
reject_if = "1 is false"
"""
    cases = read("a.json", TEMPLATES, table)
    assert expectations(cases) == {"one/{x}": "1", "one/{y}": ["a", "b"], "one/{": "rejected", "two/{x}": "2"}
    assert cases["one/{y}"].compare == "one_of"
    assert cases["two/{x}"].input == {"template": "{x}", "variables": {"x": "2"}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '["# a comment", [[1, 2], {"a": 1}, null]]'),
        ("a.jsonl", '[[1, 2], {"a": 1}, null]'),
        ("a.yaml", "- [[1, 2], {a: 1}, null]"),
    ],
)
def test_a_row_is_one_test_whatever_its_cells_hold(name, content):
    [case] = read(name, content, 'expect = "2"').values()
    assert (case.input, case.expected) == ({"0": [1, 2], "1": {"a": 1}}, None)


@pytest.mark.parametrize(
    ("mark", "marked"),
    [
        ("out", ["true", "text", "long"]),
        ("out is false", ["false", "no"]),
        ("out is null", ["null"]),
        ("out == 0", ["zero"]),
        ("out is 1.1", ["long"]),
        ('out is "bad"', ["text"]),
        ("out is not set", ["absent"]),
    ],
)
def test_what_marks_a_test(mark, marked):
    values = {"true": "true", "false": "false", "null": "null", "zero": "0", "no": '"No"', "text": '"bad"'}
    lines = [f'{{"label": "{label}", "out": {value}, "in": 1}}' for label, value in (values | {"long": "1.10"}).items()]
    content = "\n".join([*lines, '{"label": "absent", "in": 1}'])
    rejected = read("a.jsonl", content, f"expect = 'in'\nreject_if = '{mark}'")
    assert [label for label, case in rejected.items() if case.compare == "rejected"] == marked
    suite = load(f"files = 'a.jsonl'\nexpect = 'in'\nskip_if = '{mark}'")
    assert list(skipped(suite)) == [label for label in marked if (mark, label) != ("out", "text")]


def test_an_inner_expectation_is_not_sent():
    [case] = read("a.json", [{"test": {"in": 1, "out": 2}}], 'expect = "test.out"').values()
    assert (case.input, case.expected) == ({"test": {"in": 1}}, 2)


@pytest.mark.parametrize(
    ("expected", "reply", "outcome"),
    [
        (MISSING, {"result": None}, "pass"),
        (MISSING, {"rejected": "no"}, "fail"),
        (MISSING, {"error": "no"}, "error"),
        (MISSING, {}, "error"),
        (1, {"result": 1}, "pass"),
        (None, {"result": 1}, "fail"),
    ],
)
def test_accepted_needs_a_result_and_the_expected_one_if_there_is_one(expected, reply, outcome):
    assert judge(Case("a", {}, expected, "accepted"), reply).outcome.value == outcome


def test_a_test_with_no_expectation_runs_only_if_the_table_says_accepted():
    table = 'cases = [{ input = "y_*" }, { input = "n_*", reject = true }]\n'
    assert 'compare = "accepted"' in load(table, {"y_a": "", "n_b": ""}).unverifiable
    assert not load(table + 'compare = "accepted"').unverifiable


@pytest.mark.parametrize("key", ['expect = "uper"', 'reject_if = "bda"', 'reject_if = "bad is 2"'])
def test_a_misspelt_expectation_is_not_accepted(key):
    records = [{"text": "a", "upper": "A", "bad": 1}]
    assert doubts(f'files = "a.json"\ninput = "text"\ncompare = "accepted"\n{key}', {"a.json": records})


def test_a_file_beside_the_input_marks_a_rejection():
    files = {"a/in.txt": "", "a/out.json": "1", "b/in.txt": "", "b/out.json": "2", "b/error": "", "c/in.txt": ""}
    table = 'cases = [{ input = "*/in.txt", expect = "out.json", reject = "error" }]'
    assert expectations(cases_of(load(table, files | {"c/error": ""}))) == {
        "a/in": 1,
        "b/in": "rejected",
        "c/in": "rejected",
    }
    with pytest.raises(UserError, match="no input has a file eror beside it"):
        load(table.replace("error", "eror"))


def test_an_expectation_that_another_case_takes_as_input_is_not_lost():
    table = """cases = [
    { input = "*.txt", expect = "{stem}.json" },
    { input = "*.json", expect = "{stem}.txt" },
    { input = "*", reject = true },
]"""
    cases = cases_of(load(f'root = "t"\n{table}', {"t/a.txt": "one", "t/a.json": "1", "t/b.bad": ""}))
    assert expectations(cases) == {"a.txt": 1, "a.json": "one", "b": "rejected"}


ROW_MARKS = {"expect": "1", "reject_if": "1 is false"}


@pytest.mark.parametrize(
    ("content", "guess"),
    [
        (TEMPLATES, {"records": "*.testcases", "input": {"variables": "variables", "input": "0"}} | ROW_MARKS),
        (["# a comment", [1, 2, 3]], {"input": {"input": "0"}, "expect": "2"}),
        (
            {"host": [{"to": 1, "expected": 2}], "port": [{"to": 3, "expected": 4}]},
            {"records": "*", "input": ["to"], "expect": "expected"},
        ),
        (
            [{"url": "a:b", "scheme": "a", "path": "b"}, {"url": "", "failure": True}],
            {"input": ["url"], "reject_if": "failure", "expect": ["scheme", "path"]},
        ),
    ],
)
def test_the_proposed_table_reads_the_whole_file(content, guess):
    write({"a.json": content})
    message = cli_here("run", "--call", "python:json:loads", "--data", "a.json").stderr
    proposed = message[message.index("[suites.a]") : message.index("It reads")]
    assert tomllib.loads(proposed)["suites"]["a"] == {"files": "a.json", **guess}
