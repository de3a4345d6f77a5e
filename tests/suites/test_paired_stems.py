"""The table that is proposed for files which share their stems, where no word says which is the expectation."""

import re
import tomllib
from pathlib import Path

import pytest
from support import cli_here
from support.declared import cases_of, load, write

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import UserError
from testdriver.suites.catalog import find_suites

NAMES = ("one", "two", "six")
ROWS = [{"a": 1, "b": 2}, {"a": 3, "b": 4}]
TESTS = [{"text": "a", "expected": "A"}, {"text": "b", "expected": "B"}]


def write_pairs(given, expected, names=NAMES):
    """Both files look like lists of records. Returns what each input must give."""
    results = {f"a,b\n{name},2\n3,4\n": [{"a": name, "b": 2}, {"a": 3, "b": 4}] for name in names}
    for name, (text, result) in zip(names, results.items(), strict=True):
        write(
            {f"t/{given.replace('%', name)}": text, f"t/{expected.replace('%', name)}": repr(result).replace("'", '"')}
        )
    return results


def advice():
    with pytest.raises(UserError) as raised:
        find_suites([Path("t")])
    return raised.value.hint


def tables():
    assert "This is a guess" in advice()
    return re.findall(r"(?s)\[suites\..*?\]\n(.*?)\n\n", advice())


def read(table):
    suite = load(table)
    assert suite.info.doubts == []
    return {
        each.input["input"]: "refused" if comparison_of(each.compare).expects_refusal else each.expected
        for each in cases_of(suite).values()
    }


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("csvs/%.csv", "json/%.json"),
        ("z/%.csv", "a/%.json"),
        ("z/deep/%.csv", "a/deep/%.json"),
        ("z/%.ini", "a/%.yaml"),
        ("%.csv", "%.json"),
        ("%.css", "%.json"),
        ("%.ini", "%.yml"),
        ("%.srt", "%.srt.json"),
        ("%.kml", "%.kml.geojson"),
    ],
)
def test_files_that_share_a_stem_are_pairs_rather_than_records(given, expected):
    results = write_pairs(given, expected)
    assert list(map(read, tables())) == [results]


@pytest.mark.parametrize("expected", ["%.json", "%.result.json", "%.@.json"])
def test_inputs_may_have_several_suffixes(expected):
    results = write_pairs("%.ics", expected.replace("@", "ics"))
    results |= write_pairs("%.vcf", expected.replace("@", "vcf"), ["ten"])
    assert list(map(read, tables())) == [results]


def test_an_input_with_a_result_is_not_refused_for_its_name():
    results = write_pairs("csvs/%.csv", "json/%.json", [*NAMES, "bad_quotes"])
    assert list(map(read, tables())) == [results]


@pytest.mark.parametrize(
    ("given", "expected"), [("%.x", "%.json"), ("%_in.x", "%_out.json"), ("csvs/%.csv", "json/%.json")]
)
def test_topics_with_the_same_kind_of_pairs_get_one_table(given, expected):
    results = {}
    for topic in ("lists", "links", "quotes"):
        results |= write_pairs(f"{topic}/{given}", f"{topic}/{expected}", [f"{topic}1", f"{topic}2"])
    assert list(map(read, tables())) == [results]


def test_other_folders_beside_topics_keep_their_meaning():
    results = write_pairs("a/%.x", "a/%.json") | write_pairs("b/%.x", "b/%.json", ["ten"])
    write({"t/errors/q.x": "?", "t/node_modules/m/index.x": "", "t/more/cases.json": TESTS})
    tree, records = tables()
    assert read(tree) == results | {"?": "refused"}
    assert 'files = "t/more/cases.json"' in records


@pytest.mark.parametrize(("others", "inputs"), [({}, ["*"]), ({"tests/data/x.in": ""}, ["a", "b"])])
def test_golden_topics_get_one_table(others, inputs):
    write({f"tests/{topic}/one.{suffix}": "1" for topic in "ab" for suffix in ("in", "out")} | others)
    cli_here("new", "config")
    [suite] = tomllib.loads(Path("testdriver.toml").read_text())["suites"].values()
    assert [case["input"] for case in suite["cases"]] == [f"tests/{folder}/*.in" for folder in inputs]


@pytest.mark.parametrize(("one", "other"), [("%.srt", "%.vtt"), ("plain/%.csv", "sorted/%.csv")])
def test_without_a_clue_both_directions_are_shown(one, other):
    write({f"t/{naming.replace('%', name)}": naming + name for naming in (one, other) for name in NAMES})
    assert "cannot tell which are the inputs" in advice()
    assert "docs/guides/test-a-library.md" in advice()
    forth, back = map(read, re.findall(r"(?m)^cases = .*", advice()))
    assert forth == {one + name: other + name for name in NAMES}
    assert back == {other + name: one + name for name in NAMES}


@pytest.mark.parametrize(
    "files",
    [
        {"%.json": ROWS},
        {"test_%.py": "", "test_%.json": ROWS},
        {"%.js": "", "%.js.map": "{}"},
        {"%.js": "", "%.html": ""},
        {"md/%.md": "", "html/%.html": "", "json/%.json": ROWS},
    ],
    ids=" ".join,
)
def test_no_table_is_guessed_for_what_may_be_anything(files):
    write({f"t/{naming.replace('%', name)}": content for naming, content in files.items() for name in NAMES})
    assert "testdriver cannot tell" in advice()
    assert "This is a guess" not in advice()


def test_a_suite_in_two_formats_is_no_tree():
    write({f"t/{kind}/{name}.{kind}": repr(TESTS).replace("'", '"') for kind in ("json", "yaml") for name in NAMES})
    assert all('expect = "expected"' in table for table in tables())


@pytest.mark.parametrize("result", ["decoded", "load_out"])
def test_a_word_in_a_fields_name_hints_at_the_answer(result):
    write({"a.json": [{"hex": "01", result: 1, "size": 1}, {"hex": "0102", result: 258, "size": 2}]})
    assert f'expect = "{result}"' in cli_here("--data", "a.json", "--exec", "cat").stderr


def test_an_unreadable_expectation_is_not_called_missing():
    write_pairs("%.x", "%.json")
    write({"t/one.json": "{}\n{}\n"})
    assert "1 whose expectation cannot be read" in advice()
    assert 'columns = { expect = "json-values" }' in advice()
    assert "if_missing" not in advice()


def test_pairs_in_a_folder_for_errors_are_pointed_out():
    write_pairs("lists/%.x", "lists/%.json")
    assert "describe errors" not in advice()
    write_pairs("errors/%.x", "errors/%.json", ["ten", "eleven"])
    assert "`errors` hold results or describe errors (2 tests)" in advice()


def test_a_readme_in_another_markup_raises_no_doubt():
    write({"t/a.json": TESTS, "t/b.json": TESTS, "t/README.textile": "About"})
    assert load(*tables()).info.doubts == []
