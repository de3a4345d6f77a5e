"""The table that is proposed for a file whose suffix does not say how to read it."""

from pathlib import Path

import pytest
from support import cli
from support.declared import cases_of, load, write

from testdriver.core.errors import UserError
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.test", '{"tests": [{"input": "x", "output": "X"}]}'),
        ("a.jsonld", '[{"input": "x.txt", "expect": "X.json"}]'),
        ("a.json", '{"input": "x",\n"output": "X"}\n{"input": "y",\n"output": "Y"}'),
        ("a.xml", "<s><test><in>x</in><out>X</out></test><test><in>y</in><out>Y</out></test></s>"),
        ("a.hrx", "<=> a/input.txt\nx\n<=> a/output.txt\nX"),
        ("a.txt", "<=> a.in\nx\n<=> a.out\nX"),
        ("a.txt", "# About\nx; XX; X # why\ny; YY; Y\n"),
        ("a.txt", "x;X;\ny;Y;\n"),
        ("a.json", '[{"word": "x", "first": "X", "upper": "X"}, {"word": "y", "first": "Y", "upper": "Y"}]'),
        ("a.json", '[["x", "XX", "X"], ["y", "YY", "Y"]]'),
        ("a.txt", "in|out\nx|X\n"),
        ("a.txt", "// About\nx X\ny Y\n"),
        ("a.csv", "# About, and more\nx,X\ny,Y\n"),
    ],
)
def test_the_proposed_table_reads_the_file(name, text, tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    write({name: text, "x.txt": "x", "X.json": '"X"'})
    with pytest.raises(UserError) as raised:
        load_suite(*find_suites([Path(name)]).values())
    table = raised.value.hint.partition("[suites.a]\n")[2].partition("\n\n")[0]
    suite = load(table)
    first = next(iter(cases_of(suite).values()))
    assert (list(first.input.values()), first.expected, suite.info.doubts) == (["x"], "X", [])


def test_lines_that_only_end_in_a_separator_are_no_table():
    write({"a.txt": "check('x','X');\ncheck('y,z','Y');\n"})
    with pytest.raises(UserError, match="pattern = "):
        load_suite(*find_suites([Path("a.txt")]).values())


def test_flags_read_json_under_another_suffix():
    write({"a.test": [{"a": "x", "b": "X"}]})
    run = cli("--data", "a.test", "--input", "a", "--expect", "b", "--call", "python:builtins:str.upper")
    assert "1 pass" in run.stdout
