"""`columns`, `where`, `for_each`, `fallback` and `carry`, and tests that lack an expectation."""

import json
from pathlib import Path

import pytest
from support import ROOT, cli_here
from support.declared import cases_of, doubts, load, read, refusal, settled, skipped, write

from testdriver.core.errors import UserError

PLAIN = 'input = "a"\nexpect = "b"\n'


def pairs(cases):
    return [(case.input.get("a"), case.expected) for case in cases.values()]


@pytest.mark.parametrize(
    ("kind", "written", "sent"),
    [
        ('"hex"', "61-00 0xFF:\\x01", {"base64": "YQD/AQ=="}),
        ('"hex"', "", {"base64": ""}),
        ('"hex"', ["61", None], [{"base64": "YQ=="}, None]),
        ('"base64"', "-_8", {"base64": "+/8="}),
        ('"bytes"', "é", {"base64": "w6k="}),
        ('"bytes"', [97, 255], {"base64": "Yf8="}),
        ('["hex", "text"]', "c3a9", "é"),
        ('["base64", "json"]', "WzFd", [1]),
        ('"integer"', "12345678901234567890123", 12345678901234567890123),
        ('"number"', 1.5, 1.5),
        ('"text"', 12, "12"),
        ('"boolean"', "no", False),
        ('"json-values"', '1\n[2] {"c": 3}"d"', [1, [2], {"c": 3}, "d"]),
        ('"json-values"', " ", []),
        ('"escaped"', r"\u00e9\x{1F600}\ud83d\ude00\x41\n\\n\d", "é😀😀A\n\\n\\d"),
        ('["words", "integer"]', " 1\t2", [1, 2]),
        ('"yaml"', "[B5, null, 'a']", ["B5", None, "a"]),
        ('"code-points"', "0041 U+1f600", "A😀"),
    ],
)
def test_types(kind, written, sent):
    assert pairs(read("a.json", [{"a": written, "b": 0}], f"{PLAIN}columns = {{ a = {kind} }}")) == [(sent, 0)]


@pytest.mark.parametrize(
    ("kind", "written"),
    [("hex", "0x1 0x2"), ("hex", 10), ("base64", "a$bc"), ("json-values", "007"), ("code-points", "110000")],
)
def test_an_input_that_is_not_of_its_type(kind, written):
    message = refusal("a.jsonl", {"a": written, "b": 0}, f"{PLAIN}columns = {{ a = '{kind}' }}")
    assert message.startswith(f'a.jsonl:1: `columns` gives "a" the type {kind}, which')


def test_a_column_that_no_record_has_and_a_type_that_there_is_not():
    [doubt] = doubts(f"files = 'a.json'\n{PLAIN}columns = {{ key = 'hex' }}", {"a.json": [{"a": 1, "b": 1}]})
    assert "no record has the field 'key', which `columns` names" in doubt
    assert "Did you mean 'base64'?" in refusal("a.json", "[]", "columns = { a = 'base-64' }")


def test_types_reach_into_groups_and_objects_and_apply_once():
    text = "key: '3631'\ntests:\n- &one {a: {x: ['3631']}, b: '3631'}\n- *one\n"
    table = "records = 'tests'\ninput = ['a', 'key']\nexpect = 'b'\ncolumns = { key = 'hex', 'a.*' = 'hex', b = 'hex' }"
    sixty_one = {"base64": "NjE="}
    found = [(case.input, case.expected) for case in read("a.yml", text, table).values()]
    assert found == [({"a": {"x": [sixty_one]}, "key": sixty_one}, "61")] * 2


def test_bytes_reach_a_function_as_bytes():
    tree = "cases = [{ input = '*.in', expect = '{stem}.out' }]\ncolumns = { input = 'bytes', expect = 'hex' }\n"
    config = f"[suites.s]\n{tree}[executors.py]\ncall = 'python:twice.py:twice'\n"
    write({"a.in": "a", "a.out": "6161\n", "b.in": b"\xff", "b.out": "ffff", "testdriver.toml": config})
    write({"twice.py": "def twice(data):\n    return b''.join([data, data])\n"})
    assert "2 tests: 2 pass" in cli_here("run").stdout


def test_bytes_within_an_input_reach_a_function_as_bytes():
    config = (
        f"[suites.s]\nfiles = 'a.json'\n{PLAIN}columns = {{ a = 'hex' }}\n[executors.py]\ncall = 'python:j.py:join'\n"
    )
    write({"a.json": [{"a": ["61", "62"], "b": "ab"}], "j.py": "join = b''.join\n", "testdriver.toml": config})
    assert "1 pass" in cli_here("run").stdout


def test_fields_that_name_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("testdriver.suites.load._WORTH_CACHING_TESTS", 20)
    table = f"root = 't'\nfiles = 'all.test'\nformat = 'json'\n{PLAIN}columns = {{ a = 'file', b = 'json-file' }}\n"
    records = [{"label": str(number), "a": "in/a", "b": "out"} for number in range(20)]
    suite = load(table, {"t/all.test": records, "t/in/a": "x\r\n", "t/out": "\ufeff[1]"})
    assert pairs(cases_of(suite))[0] == ("x\r\n", [1])
    assert pairs(cases_of(load(table, {"t/out": "[2]"})))[0] == ("x\r\n", [2])
    lacking = f"{table}if_missing = 'skip'"
    assert list(skipped(load(lacking, {"t/all.test": [*records, {"label": "last", "a": "in/a", "b": "new"}]}))) == [
        "last"
    ]
    Path("t/out").rename("t/new")
    assert len(skipped(load(lacking))) == 20
    Path("t/new").unlink()
    assert "The same goes for 20 more tests" in doubts(table)[0]
    with pytest.raises(UserError, match="outside the suite's `root`"):
        load(table, {"private": "mine", "t/out": "1", "t/all.test": [{"a": "../private", "b": "out"}]})


def test_where_takes_a_part():
    records = [{"op": "up", "a": "1", "b": 1}, {"op": "down", "c": 2}, {"op": "down", "a": "junk", "b": 3}]
    table = f"files = 'a.json'\n{PLAIN}columns = {{ a = 'integer' }}\ncount = 1\nwhere = 'op is \"up\"'"
    suite = load(table, {"a.json": records})
    assert (pairs(cases_of(suite)), suite.info.doubts) == ([(1, 1)], [])
    [doubt] = doubts(table, {"a.json": [*records, {"op": "Up ", "a": "2", "b": 2}]})
    assert "`where` cannot tell" in doubt
    assert "`where` may take no record" in refusal("a.json", records, f"{PLAIN}where = 'op is 1'")


def test_a_test_for_each_item():
    records = [{"a": ["x", "y"], "b": [1, 2]}, {"a": "z", "b": 3}]
    assert pairs(read("a.json", records, f"{PLAIN}for_each = 'a'")) == [("x", [1, 2]), ("y", [1, 2]), ("z", 3)]
    assert pairs(read("a.json", records, f"{PLAIN}for_each = ['a', 'b']")) == [("x", 1), ("y", 2), ("z", 3)]
    assert "differ in length" in refusal("a.json", [{"a": [1], "b": []}], f"{PLAIN}for_each = ['a', 'b']")
    table = f"files = 'a.json'\n{PLAIN}for_each = 'a'"
    assert "its list 'a' is empty" in settled(table, {"a.json": [*records, {"a": [], "b": 4}]})


def test_items_that_are_objects():
    table = "for_each = 'pairs'\ninput = { a = 'pairs.a' }\nexpect = 'pairs.b'"
    suite = load(f"files = 'a.json'\n{table}", {"a.json": [{"pairs": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]}]})
    assert (pairs(cases_of(suite)), suite.info.doubts) == ([(1, 2), (3, 4)], [])


def test_a_blank_field_falls_back_on_another():
    table = f"{PLAIN}fallback = {{ a = ['nil', 'text'], b = 'a' }}"
    records = [{"nil": None}, {"text": "x", "b": ""}, {"a": 1, "text": "y"}]
    assert pairs(read("a.json", records, table)) == [(None, None), ("x", ""), (1, 1)]
    assert pairs(read("a.csv", "a,b\nx,\ny,Y\n", f"{PLAIN}fallback = {{ b = 'a' }}")) == [("x", "x"), ("y", "Y")]


def test_a_fallback_has_its_own_type_or_else_that_of_its_source():
    table = f"{PLAIN}fallback = {{ a = ['raw', 'text'], b = 'raw' }}\ncolumns = {{ raw = 'hex', b = 'integer' }}"
    records = [{"raw": "61"}, {"text": "61", "b": 0}]
    assert pairs(read("a.json", records, table)) == [({"base64": "YQ=="}, 61), ("61", 0)]


def test_a_fallback_may_be_a_template():
    write({"sets/one.json": [1]})
    table = (
        f"{PLAIN}fallback = {{ file = 'sets/{{set}}.json', a = ['file', 'set'] }}\ncolumns = {{ file = 'json-file' }}"
    )
    records = [{"set": "one", "b": 0}, {"a": "own", "b": 0}, {"set": None, "b": 0}]
    assert pairs(read("a.json", records, table)) == [([1], 0), ("own", 0), (None, 0)]


def test_a_field_that_an_expectation_falls_back_on_is_not_sent():
    [case] = read("a.json", [{"a": 1, "c": 2}], "expect = 'b'\nfallback = { b = 'c' }").values()
    assert (case.input, case.expected) == ({"a": 1}, 2)


@pytest.mark.parametrize(
    ("content", "table", "expected"),
    [
        ({"x": "X", "y": ["Y"]}, "records = '*'\ninput = { a = 'key' }\nexpect = '.'", [("x", "X"), ("y", ["Y"])]),
        (["x", [1], "y", None], "row_length = 2\ninput = { a = '0' }\nexpect = '1'", [("x", [1]), ("y", None)]),
        ('[ // "a": 0\n{"a": "//x", /* b\n */ "b": 1}]', f"{PLAIN}comment = ['//', '/*']", [("//x", 1)]),
    ],
)
def test_records_that_are_no_objects(content, table, expected):
    assert pairs(read("a.json", content, table)) == expected


def test_a_list_of_inputs():
    cases = read("a.json", {"bad": ["x", [1], {}]}, "records = 'bad'\ninput = { a = '.' }\ncompare = 'rejected'")
    assert [case.input["a"] for case in cases.values()] == ["x", [1], {}]
    assert "cannot be cut by `row_length`" in refusal("a.json", [1, 2, 3], "row_length = 2\nexpect = '1'")


def test_xml():
    text = """<s xmlns="urn:s"><g c="1"><t a="x"><a> &lt;<![CDATA[&]]></a><b k="v">X</b></t></g>
    <g c="2"><t><a/><b>Y</b><b>Z</b></t><!-- Why --><t><a>y</a><b/></t></g></s>"""
    cases = read("a.xml", text, "input = ['a', 'c', '@a']\nexpect = 'b'").values()
    assert [(case.input, case.expected) for case in cases] == [
        ({"a": " <&", "c": "1", "@a": "x"}, {"k": "v", "#text": "X"}),
        ({"a": "", "c": "2"}, ["Y", "Z"]),
        ({"a": "y", "c": "2"}, ""),
    ]
    text = '<!DOCTYPE s [<!ENTITY more SYSTEM "more.xml">]>\n<s>&more;</s>'
    assert "a.xml:2: the entity &more; is not read" in refusal("a.xml", text, PLAIN)


@pytest.mark.parametrize(
    ("name", "text", "table"),
    [
        ("a.txt", "# one\n=\nx=X\n# two\ny=Y\n", "pattern = '# (?P<part>.*)|(?P<a>.*)=(?P<b>.*)'"),
        ("a.csv", 'Part,a,b\none,,\n,"",\n,x,X\ntwo,y,Y\n', ""),
    ],
)
def test_a_heading_holds_for_the_records_after_it(name, text, table):
    cases = read(name, text, f"{PLAIN}{table}\ncarry = 'part'\nlabel = '{{part}}/{{number}}'")
    assert dict(zip(cases, pairs(cases), strict=True)) == {"one/1": ("", ""), "one/2": ("x", "X"), "two/3": ("y", "Y")}


LACKING = {
    "records": (
        f"files = 'a.json'\n{PLAIN}columns = {{ b = 'json' }}\n",
        {
            "a.json": [
                {"label": "good", "a": 1, "b": "1"},
                {"label": "none", "a": 2},
                {"label": "bad", "a": 3, "b": "{"},
            ]
        },
    ),
    "tree": (
        "cases = [{ input = '*.in', expect = '{stem}.json' }]\n",
        {"good.in": "", "good.json": "1", "none.in": "", "bad.in": "", "bad.json": "{"},
    ),
}


@pytest.mark.parametrize("shape", LACKING)
def test_a_missing_or_broken_expectation_costs_only_its_test(shape):
    table, files = LACKING[shape]
    suite = load(table, files)
    assert skipped(suite) == {"none": "it has no expectation", "bad": "its expectation cannot be read"}
    assert len(suite.info.doubts) == 2
    assert 'set if_broken = "skip"' in settled(f"{table}if_missing = 'skip'")
    suite = load(f"{table}if_missing = 'accept'\nif_broken = 'reject'")
    compared = {label: case.compare for label, case in cases_of(suite).items()}
    assert (compared, suite.info.doubts) == ({"good": None, "none": "accepted", "bad": "rejected"}, [])


@pytest.mark.parametrize("shape", LACKING)
def test_the_run_goes_on_and_is_not_green(shape):
    table, files = LACKING[shape]
    executor = "[executors.one]\neach = 'echo 1'\nstdout = 'json'\nstdin = '%s'\n" % (
        "a" if "files" in table else "input"
    )
    write({**files, "testdriver.toml": f"[suites.s]\n{table}{executor}"})
    run = cli_here("run")
    assert run.returncode == 2
    assert "1 pass, 2 skipped" in run.stdout
    assert [cli_here("run", "--skip", *labels).returncode for labels in (["none"], ["none", "bad"])] == [2, 0]
    unjudged = cli_here("run", "--no-verify")
    assert "skipped" not in unjudged.stdout
    assert "doubt" not in unjudged.stdout + unjudged.stderr


def test_several_json_values_in_a_file():
    text = json.dumps({"a": 1, "b": 2}, indent=1) + '\n\n[{"a": 3, "b": 4}]{"a": 5, "b": 6}'
    assert pairs(read("a.json", text, PLAIN)) == [(1, 2), (3, 4), (5, 6)]
    assert "a.json:7: invalid JSON" in refusal("a.json", f"{text}\n]", PLAIN)


def test_a_tree_with_several_values_and_more_inputs():
    table = "cases = [{ input = '*/in', expect = 'out.json', beside = { data = 'data.json' }, shared = { n = 1 } }]\n"
    files = {"a/in": "a", "a/out.json": "1 2", "a/data.json": "[0]", "b/in": "b", "b/out.json": "3"}
    assert 'columns = { expect = "json-values" }' in settled(table, files)
    cases = cases_of(load(f"{table}columns = {{ expect = 'json-values' }}")).values()
    found = [(case.input, case.expected) for case in cases]
    assert found == [({"input": "a", "data": [0], "n": 1}, [1, 2]), ({"input": "b", "n": 1}, [3])]
    assert (
        "no input has the file that `beside` names"
        in doubts(table.replace("data.json", "no") + "if_broken = 'skip'")[0]
    )


@pytest.mark.parametrize(("name", "text"), [("json", '[{"a": 1}]'), ("yaml", "- a: 1")])
def test_format_says_how_a_tree_reads_its_expectations(name, text):
    suite = load(
        f"cases = [{{ input = '*.in', expect = '{{stem}}.out' }}]\nformat = '{name}'", {"a.in": "", "a.out": text}
    )
    assert cases_of(suite)["a"].expected == [{"a": 1}]


def test_expectations_in_a_tree_of_their_own():
    table = "cases = [{ input = 'in/**/*.a', expect = 'out/all/{path}.b' }]"
    files = {"in/x.a": "", "out/all/x.b": "1", "in/y/z.a": "", "out/all/y/z.b": "2", "out/all/y/lost.b": ""}
    assert "lost.b: it looks like an expectation" in settled(table, files)
    assert {label: case.expected for label, case in cases_of(load(table)).items()} == {"in/x": "1", "in/y/z": "2"}


def test_files_with_a_test_on_each_line():
    table = "cases = [{ input = '*/in', expect = 'out', reject = 'bad' }]\nfor_each = ['input', 'expect']\n"
    with pytest.raises(UserError, match="'input', which is no list"):
        load(table, {"a/in": "x\r\n\r\ny\x0c\r\n", "a/out": "X\n\nY", "b/in": "1\n2\n", "b/bad": ""})
    table += "columns = { input = 'lines', expect = 'lines' }"
    found = [(case.input["input"], case.compare or case.expected) for case in cases_of(load(table)).values()]
    assert found == [("x", "X"), ("", ""), ("y\x0c", "Y"), ("1", "rejected"), ("2", "rejected")]
    with pytest.raises(UserError, match="'input' has 3, 'expect' has 1"):
        load(table, {"a/out": "X\n"})


def test_a_meaning_for_lacking_expectations_hides_no_slip():
    write({"a.in": "", "a.out": "1", "b.in": "", "b.otu": "2", "a.json": [{"a": 1, "b": "gone"}]})
    tree = "if_missing = 'accept'\ncases = [{ input = '*.in', expect = '{stem}.%s' }]"
    assert "no test has an expectation '{stem}.expected'" in doubts(tree % "expected")[0]
    assert "b.otu: it is not read, though its name nearly matches" in settled(tree % "out")
    [doubt] = doubts(f"files = 'a.json'\n{PLAIN}columns = {{ b = 'file' }}\nif_missing = 'accept'")
    assert "no test has an expectation 'b'" in doubt


def test_the_manual_reads_the_tests_of_text_boundaries():
    table = (
        (ROOT / "docs/reference/reading-files.md")
        .read_text("utf-8")
        .partition("[suites.graphemes]")[2]
        .partition("```")[0]
    )
    suite = load(table, {"GraphemeBreakTest.txt": "# About\n÷ 0041 × 0308 ÷ 000A ÷\t#  ÷ [0.2] A ÷ [0.3]\n"})
    [case] = cases_of(suite).values()
    assert (case.input, case.expected, suite.info.doubts) == ({"text": "A\u0308\n"}, ["A\u0308", "\n"], [])
