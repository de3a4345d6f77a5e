"""HRX and txtar archives as trees."""

from pathlib import Path

import pytest
from support import cli_here
from support.declared import cases_of, load, refusal, settled, write

from testdriver.core.errors import UserError
from testdriver.suites.archives import files_in

CASES = "cases = [{ input = '**/in', expect = 'out', reject = 'error' }]\n"
HRX = "<===> x/in\nab\n\n<===>\nA comment\n<===> x/out\nAB\n\n<===> y/\n<===> y/in\n1\n<===> y/error\n"
TXTAR = "A comment\n-- x/in --\nab\n-- x/out --\nAB\n--  y/in  --\n1\n-- y/error --"


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("kind", "data", "files"),
    [
        (
            "hrx",
            b"<=> a\n<=> b\n\n<=> c\n1\n<==> d\n\n<=> e\n2\n",
            {"a": b"", "b": b"", "c": b"1\n<==> d\n", "e": b"2\n"},
        ),
        ("hrx", b"<=> a\r\n1\r\n<=> b\r\n", {"a": b"1", "b": b""}),
        ("txtar", b"-- a --\n-- b c --\n-- --\n -- d --\n", {"a": b"", "b c": b"-- --\n -- d --\n"}),
    ],
)
def test_where_files_start_and_end(kind, data, files):
    assert {name: data[each.start : each.end] for name, each in files_in(data, kind, Path("a")).items()} == files


@pytest.mark.parametrize(
    ("name", "text", "more"), [("a.hrx", HRX, ""), ("a.txtar", TXTAR, ""), ("a.txt", TXTAR, "format = 'txtar'")]
)
def test_an_archive_is_a_folder(name, text, more):
    suite = load(f"files = 't/*'\n{CASES}{more}", {f"t/{name}": text})
    cases = cases_of(suite)
    assert (cases["t/a/x/in"].input, cases["t/a/x/in"].expected) == ({"input": "ab\n"}, "AB\n")
    assert (cases["t/a/y/in"].compare, len(cases), suite.info.doubts) == ("rejected", 2, [])
    assert (
        cases_of(load(f"files = 't/*'\n{CASES}{more}", {f"t/{name}": text.replace("AB", "CD")}))["t/a/x/in"].expected
        == "CD\n"
    )


def test_a_doubt_names_the_line_in_the_archive():
    assert settled(f"files = 'a.hrx'\n{CASES}", {"a.hrx": f"{HRX}<===> z/in\n"}).startswith(
        "a.hrx:13: a test is not run"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<=> in\n<=> ../out\n", 'a.hrx:2: the name "../out" is no path within'),
        ("<=> /in\n", "is no path within"),
        ("<=> C:\\in\n", "is no path within"),
        ("<=> in\n<=> ./in\n", 'a.hrx:2: the archive has "./in" twice'),
        ("<=> in\n<=> in/a\n", "a.hrx:2: another file or folder"),
        ("in\n", "a.hrx:1: an HRX archive starts with"),
        ("<=> input\n", "a file's path is such as a/input"),
    ],
)
def test_archives_that_cannot_be_read(text, message):
    assert message in refusal("a.hrx", text, CASES)


def test_files_and_cases_go_together_only_for_archives():
    assert "Say which of its files are tests" in refusal("a.hrx", HRX)
    with pytest.raises(UserError, match="`files` names no archive"):
        load(f"files = 'a.json'\n{CASES}", {"a.json": "[]"})


@pytest.mark.parametrize("table", [f"root = 'a.hrx'\n{CASES}", CASES.replace("**", "*.hrx/**")])
def test_an_archive_that_is_named_as_a_folder(table):
    with pytest.raises(UserError, match="To read the tests in archives"):
        load(table, {"a.hrx": HRX})


def test_a_plain_tree_does_not_pass_by_the_tests_in_an_archive():
    with pytest.raises(UserError, match="To read the tests in archives"):
        load(CASES, {"a.hrx": HRX, "other.hrx": "<=> nothing\n"})
    assert settled(CASES, {"b/in": "", "b/error": ""}).startswith("a.hrx: it is not read, though it holds files")


def test_a_command_finds_the_files_beside_its_input():
    config = "[suites.s]\nfiles = 't/*'\ncases = [{ input = '**/in', expect = 'out' }]\n"
    write({"testdriver.toml": config + "[executors.sh]\neach = 'sh {input:path}'\n", "t/common": "two\n"})
    write({"t/a.txtar": '-- in --\ncd "${0%/*}"; cat own ../common\n-- own --\none\n-- out --\none\ntwo\n'})
    assert "1 pass" in cli_here("run").stdout
