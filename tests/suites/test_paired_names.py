"""Trees in which a word of the name, or a folder, tells an input from its expectation."""

import re
from pathlib import Path

import pytest
from support import cli
from support.declared import cases_of, doubts, load, write

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import UserError
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite

RESULTS = {"one": "ONE", "two": "TWO", "six": "SIX"}
# The names of an input and of its expectation.
NAMINGS = [
    ("%_test.txt", "%_result.txt"),
    ("%.in.txt", "%.out.txt"),
    ("input_%", "output_%"),
    ("input/%", "expected/%"),
    ("inputs/%.x", "results/%.y"),
    ("sql/%.sql", "expected/%.out"),
    ("%-input.json", "%-expected.json"),
    ("%_test.json", "%_result.json"),
    ("%Input.x", "%Expected.x"),
    ("%.js", "%.expected.js"),
    ("%.x", "%.x.golden"),
    ("%/input.x", "%/output.x"),
    ("%.toml", "%.json"),
]
EXECUTOR = '\n[executors.broken]\npython = "input and 42"\n'


def write_tree(given, expected):
    for text, result in RESULTS.items():
        content = f'"{result}"' if expected.endswith(".json") else result
        write({f"t/{given.replace('%', text)}": text, f"t/{expected.replace('%', text)}": content})


def write_like_hjson():
    write_tree("%_test.hj", "%_result.json")
    write({f"t/{folder}{name}_result.hj": "other" for name in RESULTS for folder in ("", "sorted/")})
    write({f"t/sorted/{name}_result.json": "0" for name in RESULTS})
    write({"t/pass1_test.json": "[1,]", "t/pass1_result.json": "[1]", "t/pass1_result.hj": "[1 ]"})
    write({"t/pass2_test.hj": "2", "t/pass2_result.json": "2", "t/pass2_result.hj": "2 "})
    write({"t/extra/deep_test.hj": "deep", "t/extra/deep_result.json": '"DEEP"'})
    write({"t/failA_test.json": "{a", "t/failB_test.hj": "{b", "t/fail3_test.hj": "{c"})


def read(table):
    suite = load(table)
    assert suite.info.doubts == []
    cases = cases_of(suite).values()
    return {
        each.input["input"]: "refused" if comparison_of(each.compare).expects_refusal else each.expected
        for each in cases
    }


def proposal():
    with pytest.raises(UserError) as raised:
        load_suite(*find_suites([Path("t")]).values())
    return re.search(r"(?s)\[suites\.t\]\n(.*?)\n\n", raised.value.hint)[1], raised.value.hint


def table_of(given, **keys):
    more = "".join(f', {key} = "{value}"' for key, value in keys.items())
    return f'root = "t"\ncases = [{{ input = "{given}"{more} }}]\n'


def as_advised(doubt, given):
    """The table that follows the doubt's first remedy."""
    keys = dict(re.findall(r'(\w+) = "(.*?)"', doubt.partition("If so,")[2]))
    return table_of(keys.pop("input", given), **keys)


@pytest.mark.parametrize(("given", "expected"), NAMINGS)
def test_the_guess_pairs_files_by_what_differs_in_their_names(given, expected):
    write_tree(given, expected)
    table, text = proposal()
    assert read(table) == RESULTS
    assert "unread" not in text


def test_the_guess_reads_every_test_of_a_mixed_tree_and_counts_the_other_files(capsys):
    write_like_hjson()
    table, text = proposal()
    assert read(table) == RESULTS | {"[1,]": [1], "2": 2, "deep": "DEEP"} | dict.fromkeys(["{a", "{b", "{c"], "refused")
    assert "It leaves 11 files unread:\n  8 named *_result.hj, such as one_result.hj\n  3 named *_result.json" in text
    assert capsys.readouterr().err == ""


def test_the_guess_finds_pairs_in_a_folder_of_valid_inputs():
    write_tree("valid/%_in.x", "valid/%_out.x")
    write({"t/invalid/a.x": "?"})
    assert read(proposal()[0]) == RESULTS | {"?": "refused"}


def test_the_guess_takes_no_test_code_for_a_pair():
    write_tree("data/%.in", "data/%.out")
    write({"t/test_input.py": "", "t/test_output.py": ""})
    with pytest.raises(UserError) as raised:
        find_suites([Path("t")])
    assert 'root = "t/data"' in raised.value.hint


@pytest.mark.slow
def test_a_new_config_for_a_command_names_the_files_that_it_leaves_unread():
    write_tree("tests/%.in", "tests/%.out")
    write({"t/tests/one.opts": ""})
    cli("new", "config")
    assert "# It leaves 1 file unread:\n#   t/tests/one.opts\n" in Path("testdriver.toml").read_text()


def test_the_guess_takes_no_readme_for_a_test():
    write_tree("%.md", "%.html")
    write({"t/README.md": "About"})
    assert read(proposal()[0]) == RESULTS


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"a_test.json": '{"tests": [{"label": "a"},]}', "notes.json": "{}"}, "a_test.json:1: invalid JSON"),
        ({"a_test.json": "{", "a_verify.json": '{"verifications": []}'}, "a_test.json:1: invalid JSON"),
        ({"a_test.json": '{"tes', "README.md": ""}, "a_test.json:1: invalid JSON"),
        ({"a_test.json": "", "b_test.json": ""}, "a_test.json is named as DDT's test files are"),
    ],
)
def test_a_broken_ddt_file_is_still_an_error(files, error):
    write({f"t/{name}": content for name, content in files.items()})
    with pytest.raises(UserError, match=error):
        load_suite(find_suites([Path("t")])["a"])


def test_ddt_files_need_no_verify_file():
    write({f"t/{name}_test.json": {"tests": [{"label": name}]} for name in "ab"})
    assert [list(load_suite(each).labels()) for each in find_suites([Path("t")]).values()] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("given", "expect", "files"),
    [
        ("**/*_test.*", "*_result.txt", ["d/a_test_test.x", "d/a_test_result.txt"]),
        ("*-*.in", "../*/*.out", ["a-b.in", "../a/b.out"]),
        ("[*x]?_*.in", "*.out", ["x1_a.in", "a.out"]),
        ("in_*", "out_*", ["in_[a]{stem}", "out_[a]{stem}"]),
    ],
)
def test_a_star_is_what_the_inputs_star_matched(given, expect, files):
    write({f"t/{files[0]}": "a", f"t/{files[1]}": "A"})
    assert read(table_of(given, expect=expect)) == {"a": "A"}


@pytest.mark.parametrize(("given", "expect"), [("*/in.x", "*.out"), ("**/*.in", "**/*.out"), ("*.in", "*_*.out")])
def test_a_star_that_stands_for_nothing_is_refused(given, expect):
    with pytest.raises(UserError, match=r"has a \* that stands for no \*"):
        load(table_of(given, expect=expect))


@pytest.mark.parametrize("meaning", ["", 'if_missing = "accept"', 'if_missing = "reject"'])
@pytest.mark.parametrize(("given", "expected"), NAMINGS)
def test_a_wrong_expect_is_told_the_line_that_settles_it(given, expected, meaning):
    write_tree(given, expected)
    glob = given.replace("%", "???" if given == "%.js" else "*")
    [doubt] = [each for each in doubts(table_of(glob, expect="{stem}.wrong") + meaning) if "looks like its" in each]
    assert expected.replace("%", "one") in doubt
    assert not re.search("update|accept", doubt)
    assert read(as_advised(doubt, glob)) == RESULTS


@pytest.mark.parametrize("key", ["", 'if_missing = "accept"', 'compare = "accepted"'])
def test_a_case_without_expect_does_not_pass_over_the_results(key):
    write_tree("%_test.x", "%_result.x")
    [doubt] = doubts(table_of("*_test.x") + key)
    assert read(as_advised(doubt, "*_test.x")) == RESULTS
    assert doubts(table_of("*_test.x") + 'if_missing = "accept"\nexclude = ["*_result.x"]') == []


def test_results_that_are_taken_for_inputs_do_not_pass():
    write_like_hjson()
    table = table_of("pass*.hj", expect="{stem}.json") + 'if_missing = "accept"\n'
    assert "pass1_test.json: it looks like an input, but no case takes it" in doubts(table)[1]
    [doubt] = doubts(table + 'exclude = ["pass1_test.json"]')
    assert "pass2_test.hj: it is not compared with pass2_result.json" in doubt
    # The advice leads on to the input that has another suffix.
    assert "pass1_test.json: it looks like an input" in doubts(as_advised(doubt, ""))[-1]


@pytest.mark.parametrize(
    "others",
    [
        ["new.data", "new.py", "new.expected~", "newer.expected"],
        ["new.expected", "one.expected", "two.expected"],
    ],
)
def test_a_new_test_is_still_new_beside_files_of_other_kinds(others):
    write_tree("%.in", "%.out")
    write({f"t/{name}": "" for name in ["new.in", *others]})
    assert "--update" in doubts(table_of("*.in", expect="*.out"))[0]
    assert doubts(table_of("*.in", expect="*.out") + 'if_missing = "accept"') == []


def test_a_folder_that_lost_its_inputs_is_still_doubted():
    write_tree("%.in", "%.out")
    write({"t/more/one.out": "", "t/more/ten.out": ""})
    [doubt] = doubts(table_of("**/*.in", expect="*.out"))
    assert "more/one.out: it looks like an expectation" in doubt


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "executor"), [("expect", EXECUTOR), ("stdout", '\n[executors.broken]\neach = "echo 42 {input}"\n')]
)
def test_update_writes_nothing_beside_the_real_expectations(key, executor):
    write_tree("%_test.x", "%_result.json")
    write({"testdriver.toml": "[suites.s]\n" + table_of("*_test.x", **{key: "{stem}_result.json"}) + executor})
    before = sorted(Path("t").iterdir())
    plain, updating = cli("run"), cli("run", "--update")
    assert "--update" not in plain.stdout + plain.stderr
    for run in (plain, updating):
        assert run.returncode != 0
        assert f'set {key} = "*_result.json"' in " ".join((run.stdout + run.stderr).split())
    assert sorted(Path("t").iterdir()) == before
