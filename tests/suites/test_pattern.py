"""`pattern`, `between`, `replace` and `count`."""

from pathlib import Path

import pytest
from support.declared import cases_of, doubts, load, read, refusal, settled, write

from testdriver.suites.readers import pattern
from testdriver.suites.table import SuiteTable

PAIR = r"(?m)^> (?P<text>.*)\n(?:< (?P<upper>.*)|(?P<invalid>refused))$"
TABLE = f"pattern = '{PAIR}'\ninput = 'text'\nexpect = 'upper'\n"
TEXT = "> ab\n< AB\n\n> é\n< É\n"


def pairs(cases):
    return [(case.input["text"], case.expected) for case in cases.values()]


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.rstrip()])
def test_each_match_is_a_record(text):
    assert pairs(read("a.txt", text, TABLE)) == [("ab", "AB"), ("é", "É")]


def test_a_carriage_return_in_a_test_stays():
    assert pairs(read("a.txt", "> a\r\n< A\rB\n", TABLE)) == [("a\r", "A\rB")]


def test_a_group_that_took_no_part_is_no_field():
    cases = read("a.txt", "> a\n< \n> 1\nrefused\n", TABLE + "reject_if = 'invalid'")
    assert [case.compare == "rejected" for case in cases.values()] == [False, True]


def test_text_between_matches_is_a_doubt():
    files = {"a.txt": f"# About\n{TEXT}\n>cd\n< CD\n# End\n"}
    table = f"files = 'a.txt'\n{TABLE}"
    assert 'a.txt:1: "# About" is in no match of `pattern`, nor is the text in 1 more place' in settled(table, files)
    [doubt] = doubts(f"{table}between = '(?m)^#.*'")
    assert doubt.startswith('a.txt:8: ">cd" is in no match')
    assert doubts(f"{table}between = '(?m)^#.*'", {"a.txt": f"# About\n{TEXT}# One\n\n# Two"}) == []


def test_replacements_do_not_edit_each_other():
    table = TABLE + r"replace = { '\n' = 'N', '\\' = '\', '\\\\' = '4', N = 'n' }"
    assert pairs(read("a.txt", "> \\\\n \\n\n< \\\\\\\\N\n", table)) == [("\\n N", "4n")]


def test_count_pins_the_number_of_tests():
    assert "it has 2 tests, and `count` says 3" in settled(f"files = 'a.txt'\n{TABLE}count = 3", {"a.txt": TEXT})
    assert "it has 1 test," in settled("cases = [{ input = '*.in', reject = true }]\ncount = 2", {"a.in": ""})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_field_knows_its_place_in_the_file(newline):
    write({"a.txt": TEXT.replace("\n", newline)})
    documents = list(pattern.Pattern().read(Path("a.txt"), SuiteTable(files=("a.txt",), pattern=PAIR)))
    found = [(line, fields.source.stored[slice(*fields.span("upper"))]) for line, fields in documents]
    assert found == [(1, "AB"), (4, "É")]
    assert documents[0][1].span("invalid") is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("pattern = '(?P<a>'", "testdriver.toml:3: the suite 's': cannot read `pattern`"),
        ("pattern = '(a)'", "`pattern` names no field"),
        ("between = 'ignore'", "`between` goes with `pattern`"),
        (f"{TABLE}between = '['", "cannot read `between`"),
        (f"{TABLE}format = 'json'", "`format` does not go with `pattern`"),
        ("pattern = '(?P<text>nowhere)'", "the suite has no tests"),
    ],
)
def test_mistakes_in_the_table(table, message):
    assert message in refusal("a.txt", TEXT, table)


def test_a_pattern_that_would_never_end(monkeypatch):
    monkeypatch.setattr(pattern, "SEARCH_SECONDS", 0.05)
    assert "a.txt:1: `pattern` takes too long" in refusal("a.txt", "a" * 60 + "!", "pattern = '(?P<text>(a|aa)+)$'")


def test_commonmark_gives_the_examples_that_its_own_tool_extracts(shared_data):
    root = f"root = '{shared_data}/suites/commonmark'\ninput = 'markdown'\nexpect = 'html'\ncount = 655\n"
    table = r"""files = "spec.txt"
pattern = '(?ms)^`{32} example\n(?P<markdown>.*?)^\.\n(?P<html>.*?)^`{32}$'
between = "ignore"
replace = { "→" = "\t" }
"""
    suite = load(root + table)
    assert not suite.info.doubts
    assert cases_of(suite) == cases_of(load(f"{root}files = 'spec.json'"))
