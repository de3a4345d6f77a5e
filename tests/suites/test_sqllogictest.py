"""sqllogictest scripts, run on Python's SQLite. The expected results are worked out from the format's definition."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import pytest
from support import cli_here, outcomes_of
from support.declared import doubts, load, refusal

from testdriver.core.comparisons import comparison_of
from testdriver.record.reader import Record
from testdriver.suites.recipes.catalog import recipe

TABLE = 'format = "sqllogictest"\n'
SQLITE = """
once = "import sqlite3; db = sqlite3.connect(':memory:', isolation_level=None)"
python = "db.execute(sql).fetchall()"
rejects = ["sqlite3.Error"]
"""
TABLE_T = (
    "statement ok\nCREATE TABLE t(a, b)\n\nstatement ok\nINSERT INTO t VALUES (9, 'x y'), (10, ''), (NULL, 'z')\n\n"
)


def project(script, name="a.test", executors=("sqlite",)):
    Path(name).write_bytes(script.encode())
    tables = "".join(f"[executors.{executor}]{SQLITE}" for executor in executors)
    Path("testdriver.toml").write_text(f'[suites.sql]\nfiles = "{name}"\n{TABLE}{tables}')


def outcomes(*options):
    done = cli_here("run", "--out", "run", *options)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return [[result.outcome.value for result in section.results()] for section in Record(Path("run")).sections]


def hashed(*values):
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode(), usedforsecurity=False).hexdigest()
    return f"{len(values)} values hashing to {digest}"


@pytest.mark.parametrize(
    ("types", "sort", "rows", "lines"),
    [
        ("IRT", "nosort", [[1.9, 2, 3]], ["1", "2.000", "3"]),
        ("IRT", "nosort", [[-1.9, 0.12351, 1.0]], ["-1", "0.124", "1.0"]),
        ("IRT", "nosort", [[None, None, None]], ["NULL"] * 3),
        ("IRT", "nosort", [["12", "0.5", ""]], ["12", "0.500", "(empty)"]),
        ("IRT", "nosort", [[True, {"decimal": "1.25"}, {"date": "2020-01-02"}]], ["1", "1.250", "2020-01-02"]),
        ("I", "nosort", [[2**40]], ["1099511627776"]),
        ("TT", "nosort", [["a\tb\né", {"base64": "/2E="}]], ["a@b@@@", "@a"]),
        ("T", "nosort", [["é"]], ["é"]),
        ("II", "nosort", [{"b": 2, "a": 1}], ["2", "1"]),
        ("II", "rowsort", [[9, 1], [10, 2]], ["10", "2", "9", "1"]),
        ("II", "valuesort", [[9, 1], [10, 2]], ["1", "10", "2", "9"]),
        ("IT", "rowsort", [[9, "a  b"], [10, "c"]], ["10   c", "9\ta b"]),
        ("TT", "nosort", [["a b", "c d"]], ["a b", "c d"]),
        ("II", "rowsort", [[9, 1], [10, 2]], [hashed(10, 2, 9, 1)]),
        ("I", "nosort", [], []),
    ],
)
def test_rows_are_written_as_the_format_says(types, sort, rows, lines):
    comparison = comparison_of({"kind": "sqllogictest", "types": types, "sort": sort})
    assert comparison.matches(lines, rows, {})
    assert not comparison.matches(lines, [*rows, [7] * len(types)], {})
    assert not comparison.matches([*lines, "7"], rows, {})


@pytest.mark.parametrize(
    ("types", "result", "lines"),
    [
        ("I", [[2], [1]], ["1", "2"]),
        ("II", [[1], [2]], ["1", "2"]),
        ("I", [[1, 2]], ["1", "2"]),
        ("I", [["oops"]], ["0"]),
        ("I", [[2**32]], ["0"]),
        ("T", [["a  b"]], ["a b"]),
        ("I", None, []),
        ("I", {}, []),
        ("I", [[2], [1]], [hashed(1, 2)]),
    ],
)
def test_what_is_nearly_right_fails(types, result, lines):
    assert not comparison_of({"kind": "sqllogictest", "types": types}).matches(lines, result, {})


@pytest.mark.parametrize(
    ("head", "sql", "lines", "outcome"),
    [
        ("R", "SELECT 12.5", "12.5", "pass"),
        ("R", "SELECT 12.5", "12.500", "pass"),
        ("R", "SELECT 12.5", "12.6", "fail"),
        ("RR", "SELECT 6.0, 1 / 3.0", "6 0.3333333333333333", "pass"),
        ("R?", "SELECT 6.0, 'é'", "6.0 é", "pass"),
        ("I rowsort", "SELECT 9, 'a  b' UNION SELECT 10, ''", "10 (empty)\n9   a b", "pass"),
        ("I valuesort", "SELECT 2.5, 1", hashed(1, 2.5), "pass"),
        ("", "SELECT 'one' || char(10) || 'two'", "one two", "pass"),
        ("B", "SELECT '#1'", "#1", "pass"),
        ("T", "SELECT '#1' WHERE 0", "#1", "fail"),
        ("I", "SELECT 1 / 2.0", "0", "fail"),
        ("I", "SELECT 1, 2", "1\n2", "fail"),
        ("T", "SELECT '6.0'", "6", "fail"),
    ],
)
def test_an_slt_file_has_rows_as_the_engine_writes_them(head, sql, lines, outcome):
    project(f"query {head}\n# Why\n{sql}\n----\n{lines}\n", "a.slt")
    assert outcomes() == [[outcome]]


def test_update_writes_an_slt_file_as_sqllogictest_rs_reads_it():
    query = "query I rowsort\nSELECT 0.5, '#' UNION SELECT '#', 2.0\n----\n"
    project(f"{query}#old\n", "a.slt")
    cli_here("run", "--update")
    assert Path("a.slt").read_text() == f"{query}# 2\n0.5 #\n"


def test_an_expected_error_may_be_a_code_in_brackets():
    comparison = comparison_of("sqllogictest_error")
    assert comparison.is_expected_rejection("(42P01)", "42P01", "no such table")
    assert not comparison.is_expected_rejection("(42P01)", "42703", "no such column")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n\n", "\n \n").replace("\n", "\r\n")])
def test_a_script_runs_in_order(saved):
    script = f"""# A comment
{TABLE_T}query IT rowsort
SELECT a, b
# Within a record
FROM t
----
10
(empty)
9
x y
NULL
z

query I nosort
SELECT a FROM t WHERE a > 10

query I
SELECT count(*) FROM t
----
4

statement error
SELECT * FROM nowhere

statement error
SELECT 1

statement ok
SELECT * FROM nowhere
"""
    project(saved(script))
    assert outcomes() == [["pass", "pass", "pass", "pass", "fail", "pass", "fail", "fail"]]
    assert list(outcomes_of("run"))[:3] == ["a/2", "a/5", "a/8"]


def test_an_expected_error_has_a_pattern_or_its_whole_text():
    heads = ["statement error no such (table|view)", "query error syntax", "statement error", "query error"]
    tails = ["", "", "----\nno such table: x\n\n", "----\nno such table\n\n"]
    records = [f"{head}\nSELECT * FROM x\n{tail}\n" for head, tail in zip(heads, tails, strict=True)]
    project("".join(records) + "statement ok\nSELECT 1\n")
    assert outcomes() == [["pass", "fail", "pass", "fail", "pass"]]


def test_a_message_goes_on_after_one_blank_line():
    suite = load('files = "a.slt"', {"a.slt": "query error\nX\n----\none\n\n# two\n\n\nstatement ok\nY\n"})
    assert suite.labels() == ["a/1", "a/9"]
    assert b'"one\\n\\n# two"' in suite.blocks[0].expected()[0]


def test_conditions_and_halt_go_by_the_name_of_the_executor():
    heads = [
        "skipif one # why",
        "onlyif ONE",
        "skipif one\nskipif two",
        "onlyif three\nhalt\n\n#",
        "skipif one\nhalt\n\n#",
    ]
    script = "".join(f"{head}\nstatement ok\nSELECT 1\n\n" for head in [*heads, "halt\n\n#"])
    project(script + "anything at all\n", executors=["One", "two", "three"])
    ran = [[number for number, outcome in enumerate(own) if outcome != "skipped"] for own in outcomes()]
    assert ran == [[1, 3, 4], [0, 3], [0, 2]]


def test_queries_with_one_label_must_have_one_result():
    query = "query II nosort same\nSELECT 1, 2\n----\n{}\n\n".format
    agreeing = query("1\n2") + query("1 2") + query(hashed(1, 2))
    assert doubts(f'files = "a.test"\n{TABLE}', {"a.test": agreeing}) == []
    [doubt] = doubts(f'files = "a.test"\n{TABLE}', {"a.test": f"{agreeing}onlyif other\n{query('2 1')}"})
    assert "a.test:18: its results are not those of line 1" in doubt


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ("system ok\ntouch ran", 'the directive "system" is not supported'),
        ("include other.slt", 'the directive "include"'),
        ("statment ok\nX", "statement"),
        ("statement count 1\nX", '"statement count 1" is not supported'),
        ("statement ok retry 3 backoff 1s\nX", "is not supported"),
        ("statement ok\nX\n----\n1", "a statement has no results"),
        ("statement ok", "no SQL"),
        ("statement error (\nX", "no regular expression"),
        ("statement error\nX\n# No blank line\nstatement ok\nY", "runs on into another record"),
        ("query X\nX", "one of T, I and R"),
        ("query I rowsrot\nX", "rowsort"),
        ("query I rowsort a b\nX", "is not supported"),
        ("skipif sqlite", "has its record on the next line"),
        ("hash-threshold many", "takes a number"),
    ],
)
def test_anything_else_is_refused_with_its_line(record, problem):
    message = refusal("a.test", f"{TABLE_T}{record}\n", TABLE)
    assert "a.test:7: " in message
    assert problem in message
    assert not Path("ran").exists()


def test_only_a_failed_statement_has_an_aftermath():
    wrong = "query I\nSELECT 1\n----\n2\n\n"
    project(f"{wrong}{wrong}statement ok\nCREATE TABEL t(a)\n\nquery I\nSELECT * FROM t\n")
    assert outcomes() == [["fail"] * 4]
    assert json.loads(cli_here("explain", "run", "--json").stdout)["aftermath"] == 1


def test_a_script_with_another_suffix_is_doubted_and_other_files_are_not():
    [doubt] = doubts(f'files = "*.test"\n{TABLE}', {"a.test": TABLE_T, "b.tets": TABLE_T, "notes": "Some words\n"})
    assert "b.tets" in doubt
    assert "notes" not in doubt


def test_a_table_may_skip_statements_but_not_map_fields():
    assert "`expect` does not go with this format" in refusal("a.test", TABLE_T, f'{TABLE}expect = "rows"')
    suite = load(f"files = 'a.test'\n{TABLE}skip_if = 'sql contains \"INSERT\"'", {"a.test": TABLE_T})
    assert [b'"skip"' in line for line in suite.blocks[0].annotations()] == [False, True]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_update_writes_results_and_nothing_else(line_end):
    records = [
        ("query I rowsort\nSELECT a FROM t\n", "", "----\n10\n9\nNULL\n"),
        ("# Why\nquery IT rowsort\nSELECT a, b FROM t WHERE a\n----\n# Kept\n", "1 a\n", "10 (empty)\n9 x y\n"),
        ("skipif sqlite\nquery I\nSELECT 1\n----\n", "2\n", "2\n"),
        ("hash-threshold 2\n\nquery I valuesort\nSELECT a FROM t\n----\n", "1\n", hashed(10, 9, "NULL") + "\n"),
        ("query R\nSELECT 1\n----\n", "7", "1.000"),
    ]
    before, after = (TABLE_T + "\n".join(each[0] + each[side] for each in records) for side in (1, 2))
    project(before.replace("\n", line_end))
    assert cli_here("run", "--update").returncode != 0
    assert Path("a.test").read_bytes().decode() == after.replace("\n", line_end)
    assert cli_here("run", "--update").returncode == 0


@pytest.mark.slow
def test_sqlite_gives_the_reference_counts(shared_data):
    root = (shared_data / "suites/sqllogictest/test").as_posix()
    config = f'[suites.sql]\nuse = "sqllogictest"\nroot = "{root}"\n'
    Path("testdriver.toml").write_text(f"{config}[executors.sqlite]{SQLITE}")
    assert cli_here("run", "--out", "run").returncode == 1
    counts = Counter((label.rpartition("/")[0], outcome) for label, outcome in outcomes_of("run").items())
    assert counts.total() == recipe("sqllogictest").table["count"]
    assert [key for key in counts if key[1] not in ("pass", "skipped")] == [("evidence/slt_lang_aggfunc", "fail")]
    passed = {name: count for (name, outcome), count in counts.items() if outcome == "pass" and "evidence" not in name}
    in_random = {f"random/{name}/slt_good_0": 10_012 for name in ("aggregates", "expr", "groupby", "select")}
    assert passed == {"select1": 1031, "select2": 1031, **in_random}
