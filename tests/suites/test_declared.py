"""`[suites.NAME]`: how records and trees become tests."""

import json
import subprocess
from pathlib import Path

import pytest
from support import cli_here
from support.declared import SIMPLE, cases_of, load, read, refusal, settled, skipped, write

from testdriver.core.errors import UserError
from testdriver.core.replies import judge
from testdriver.suites.catalog import find_suites
from testdriver.suites.declared.source import input_file
from testdriver.suites.load import load_suite

TREE = """root = "t"
cases = [{ input = "valid/**/*.in", expect = "{stem}.json" }, { input = "invalid/*.in", reject = true }]
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '\ufeff[\r\n {"name": "one", "text": "a;b", "upper": "A;B"}\r\n]'),
        ("a.jsonl", '\ufeff\r\n{"name": "one", "text": "a;b", "upper": "A;B"}\r\n\r\n'),
        ("a.yml", "\ufeff- name: one\r\n  text: a;b\r\n  upper: A;B\r\n"),
        ("a.toml", '\ufeff[[test]]\r\nname = "one"\r\ntext = "a;b"\r\nupper = "A;B"\r\n'),
        ("a.csv", "name,text,upper\none,a;b,A;B\n"),
        ("a.CSV", '\ufeff;;\r\nname; text;upper;\r\n;;;\r\none;"a;b";"A;B";\r\n\r\n'),
        ("a.csv", "sep=|\nname|text|upper\none|a;b|A;B"),
        ("a.csv", 'name, text, upper\none, a;b, "A;B"'),
        ("a.tsv", "name,text,upper\none,a;b,A;B\n"),
        ("a.tsv", "name\ttext\tupper\none\ta;b\tA;B\n"),
    ],
)
def test_each_format_gives_the_same_test(name, content):
    [case] = read(name, content).values()
    assert (case.label, case.input, case.expected) == ("one", {"text": "a;b"}, "A;B")


def test_expectations():
    table = 'label = "n"\ninput = "n"\nexpect = ["x", "y"]\nexpect_one_of = "any"\nreject_if = "bad"\n'
    records = [{"n": f"unset {value!r}", "x": None, "bad": value} for value in (False, None, "", [], {})]
    records += [{"n": "both", "x": 1, "y": 2}, {"n": "any", "any": [1, 2]}, {"n": "bad", "bad": "why", "x": 1}]
    cases = read("a.json", records, table)
    assert [(case.compare, case.expected) for case in cases.values()] == [
        *[(None, {"x": None})] * 5,
        (None, {"x": 1, "y": 2}),
        ("one_of", [1, 2]),
        ("rejected", True),
    ]


@pytest.mark.parametrize(
    ("compare", "choices", "right", "wrong"),
    [
        ('"unordered"', [[0], [1, 2]], [2, 1], [2]),
        ('{ kind = "tolerance", abs = 0.5 }', [1, 5], 5.25, 3),
        ('{ ignore = ["id"] }', [{"id": 1, "n": 1}], {"id": 2, "n": 1}, {"id": 1, "n": 2}),
        ('"regex"', ["a+", "b+"], "bb", "b+"),
    ],
)
def test_each_choice_is_compared_as_the_suite_says(compare, choices, right, wrong):
    table = f'input = "n"\nexpect_one_of = "any"\ncompare = {compare}\n'
    [case] = read("a.json", [{"n": 1, "any": choices}], table).values()
    assert [judge(case, {"result": result}).outcome for result in (right, wrong)] == ["pass", "fail"]


@pytest.mark.parametrize("key", ["reject_if", "skip_if", "tags", "expect_one_of", "note"])
@pytest.mark.parametrize(("right", "wrong"), [("marked", "makred"), ("meta.marked", "meta.makred")])
def test_a_field_that_no_record_has_is_named_with_its_near_miss(key, right, wrong):
    records = [{"text": 1, "upper": 1}, {"text": 2, "upper": 2, "marked": False, "meta": {"marked": False}}]

    def info(field):
        table = f'files = "a.json"\ninput = "text"\nexpect = "upper"\n{key} = "{field}"'
        return load(table, {"a.json": json.dumps(records)}).info

    assert (info(right).warning, info(right).doubts) == ("", [])
    # A note cannot change a verdict, and so only its misspelling is no doubt.
    assert bool(info(wrong).doubts) == (key != "note")
    said = "".join([info(wrong).warning, *map(str, info(wrong).doubts)])
    assert f"no record has the field '{wrong}', which `{key}` names" in said
    assert f"Did you mean '{right}'?" in said


@pytest.mark.parametrize("helper", ["near.py", "late.py", "rules/__init__.py", "rules/deep.py"])
def test_the_digest_covers_what_the_verifier_imports(helper):
    judge = "import near, json\nfrom rules import LIMIT\ndef same(*_):\n    import late\n"
    files = {
        "judge.py": judge,
        "near.py": "",
        "late.py": "",
        "rules/__init__.py": "from . import deep",
        "rules/deep.py": "",
    }
    table = f'files = "a.json"\n{SIMPLE}verifier = "judge.py:same"'
    before = load(table, files | {"a.json": [{"name": "a", "text": 1, "upper": 1}]}).info.digest
    assert load(table, {"other.py": "X = 1"}).info.digest == before
    assert load(table, {helper: "X = 1"}).info.digest != before


def test_validate_fails_on_a_doubt():
    load(f'files = "a.json"\n{SIMPLE}reject_if = "of"', {"a.json": [{"name": "a", "text": 1, "upper": 1}]})
    done = cli_here("validate", "testdriver.toml")
    assert done.returncode == 2
    assert "no record has the field 'of'" in done.stdout + done.stderr


def test_a_choice_must_suit_the_comparison():
    table = 'files = "a.json"\ninput = "n"\nexpect_one_of = "any"\ncompare = "unordered"\n'
    assert "needs a list" in load(table, {"a.json": [{"n": 1, "any": [1]}]}).info.doubts[0].cause


@pytest.mark.parametrize("records", ["", "tests", "*.tests"])
def test_tests_inherit_the_fields_of_their_group(records):
    groups = [
        {"tests": [{"name": "t", "data": 1, "valid": True, "kind": "c"}], "name": "g", "schema": {}, "kind": ["a", "b"]}
    ]
    table = f'records = "{records}"\nlabel = "{{group.name}}/{{name}}"\ninput = ["schema", "data"]\nexpect = "valid"\n'
    case = read("a.json", groups, table + 'tags = "kind"\nshared = { draft = 7, data = 0 }')["g/t"]
    assert (case.input, case.expected, case.tags) == ({"schema": {}, "data": 1, "draft": 7}, True, ("c", "a", "b"))


def test_keyed_records_dotted_fields_and_renamed_inputs():
    table = 'records = "all.*"\nlabel = "{key}"\ninput = { text = "label" }\nexpect = "then.0"\n'
    case = read("a.json", {"all": {"first": {"label": "x", "then": [5]}}}, table)["first"]
    assert (case.input, case.expected) == ({"text": "x"}, 5)


def test_records_under_their_names_need_no_path():
    content = '[upper.one]\ntext = "a"\nout = "A"\n[upper.two]\ntext = "b"\nout = "B"'
    assert list(read("a.toml", content, 'input = "text"\nexpect = "out"')) == ["upper/one", "upper/two"]


def test_a_made_label_does_not_rest_on_the_header():
    def labels(texts):
        content = {"count": len(texts), "tests": [{"text": text, "out": ""} for text in texts]}
        return set(read("a.json", content, 'records = "tests"\nexpect = "out"'))

    assert labels("a") < labels("ab")


def test_without_input_the_expectation_is_not_sent():
    [case] = read("a.json", [{"label": "l", "a": 1, "out": 2}], 'expect = "out"').values()
    assert (case.label, case.input) == ("l", {"a": 1})


def test_what_is_no_record_is_counted():
    items = ["# a comment", {"name": "one", "text": "a", "upper": "A"}, {"comment": "more"}, None]
    suite = load(f'files = "a.json"\n{SIMPLE}', {"a.json": items})
    assert (suite.total, suite.info.other["passed_over"]) == (1, 3)
    assert not (suite.info.warning or suite.info.doubts)


def test_a_single_text_under_another_name_than_a_comments_may_be_a_test():
    table = 'files = "a.json"\ninput = "text"\ncompare = "accepted"'
    [doubt] = load(table, {"a.json": [{"text": "a"}, {"//": "More"}, {"source": "b"}]}).info.doubts
    assert "it is not read" in doubt.cause
    assert 'unused = ["source"]' in doubt.remedy


def test_input_may_list_a_field_of_shared():
    table = 'files = "a.json"\nlabel = "{v}"\ninput = ["v", "mode"]\nexpect = "out"\nshared = { mode = "ini" }'
    suite = load(table, {"a.json": [{"v": "a", "out": 1}]})
    assert (cases_of(suite)["a"].input, suite.info.doubts) == ({"v": "a", "mode": "ini"}, [])


def test_shared_gives_the_expectation_that_a_whole_file_implies():
    table = 'files = "a.json"\nlabel = "{v}"\ninput = "v"\nexpect = "valid"\nshared = { valid = true, loose = 1 }'
    suite = load(table, {"a.json": [{"v": "a"}, {"v": "b", "valid": False}]})
    found = {label: (case.input, case.expected) for label, case in cases_of(suite).items()}
    assert found == {"a": ({"v": "a", "loose": 1}, True), "b": ({"v": "b", "loose": 1}, False)}
    assert not suite.info.doubts
    assert not load(table, {"a.json": [{"v": "a"}]}).info.doubts
    for slip in ("vaild", "expected"):
        assert slip in load(table, {"a.json": [{"v": "a", slip: False}]}).info.doubts[0].cause


@pytest.mark.parametrize(
    ("compare", "usable", "broken"), [("json", "1", "{"), ("xml", "<a/>", "<a>"), ("regex", "a", "(")]
)
def test_an_expectation_that_the_comparison_cannot_use_costs_only_its_test(compare, usable, broken):
    table = f'files = "a.json"\n{SIMPLE}compare = "{compare}"\n'
    items = [{"name": "good", "text": "a", "upper": usable}, {"name": "bad", "text": "b", "upper": broken}]
    suite = load(table, {"a.json": items})
    assert (suite.total, list(skipped(suite))) == (2, ["bad"])
    assert [doubt.place for doubt in suite.info.doubts] == ["a.json: [1]"]
    assert not load(f'{table}if_broken = "skip"').info.doubts
    assert not load(f"""{table}skip_if = 'name is "bad"'""").info.doubts
    [doubt] = load(f'{table}if_broken = "accept"', {"a.json": items[1:]}).info.doubts
    assert "no test has an expectation" in doubt.cause


def test_where_is_refused_for_a_tree():
    with pytest.raises(UserError, match=r"`where` is for records.*\n.*`exclude`"):
        load('cases = [{ input = "*.in", reject = true }]\nwhere = "input is set"', {"a.in": ""})


@pytest.mark.parametrize("label", ["", 'label = "{name}"\n'])
def test_made_labels_hold_when_tests_are_added(label):
    def labels(texts):
        records = [{"name": "same", "text": text, "upper": ""} for text in texts]
        cases = read("a.json", records, f'{label}input = "text"\nexpect = "upper"')
        return {name: case.input["text"] for name, case in cases.items()}

    before, after = labels("abb"), labels("cbadbb")
    assert (len(before), len(after)) == (3, 6)
    assert before.items() < after.items()


def test_a_glob_puts_the_file_in_the_label_however_many_match():
    record = [{"name": "one", "text": "a", "upper": "A"}]
    table = f'files = "specs/**/*.json"\n{SIMPLE}'
    assert load(table, {"specs/~a.json": record}).labels() == ["~a/one"]
    assert load(table, {"specs/more/b.json": record}).labels() == ["more/b/one", "~a/one"]


def test_cells_are_text_unless_their_column_has_a_type():
    content = 'a,b,c,d,e,bad\n007,07.0,1.5,TRUE,"[1, ""x""]",FALSE\n"1\n2",,,,,yes\n'
    columns = 'columns = { b = "integer", c = "number", d = "boolean", e = "json" }'
    first, second = read("a.csv", content, f'expect = "e"\nreject_if = "bad"\n{columns}').values()
    assert (first.input, first.expected) == ({"a": "007", "b": 7, "c": 1.5, "d": True}, [1, "x"])
    assert (second.input, second.compare) == ({"a": "1\n2"}, "rejected")


def test_yaml_is_1_2_and_builds_no_objects():
    values = "[no, on, 010, 0o10, 1e3, 1:30, 2001-01-01, ~, '1', "
    values += "!!str 2, !code {a: &x 1}, *x, !!python/name:os.system x]"
    case = read("a.yaml", f"- {{name: one, text: a, upper: {values}}}")["one"]
    assert case.expected == ["no", "on", 10, 8, 1000.0, "1:30", "2001-01-01", None, "1", "2", {"a": 1}, 1, "x"]


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("name", "content", "table", "message"),
    [
        ("a.yml", LAUGHS, SIMPLE, "a.yml:8: unusable YAML: its aliases stand for more than the limit"),
        ("a.yml", "&a [*a]", SIMPLE, "a.yml:1: unusable YAML: an alias stands within"),
        ("a.yml", "[" * 220 + "]" * 220, SIMPLE, "nested more than 200"),
        ("a.yml", "- text: a\n  text: b", SIMPLE, "a.yml:2: unusable YAML: the key 'text' is repeated"),
        ("a.yml", "- text: a\n  upper: .nan", SIMPLE, "a.yml:2: unusable YAML: JSON has no number .nan"),
        ("a.yml", "- a\nb: c", SIMPLE, "a.yml:2: invalid YAML"),
        ("a.toml", "[[t]]\ntext = 'a'\nupper = nan", SIMPLE, "JSON has no number nan"),
        ("a.json", '[\n{"text": }]', SIMPLE, "a.json:2: invalid JSON"),
        (
            "a.json",
            [{"txt": "a", "upper": "A"}],
            SIMPLE,
            "a.json: [0]: the record has no input (text) (in the suite 's')\nDid",
        ),
        ("a.json", {"tests": []}, 'records = "test"', "has no field 'test', which `records` names"),
        ("a.json", b'[{"text": "a"},\n{"text": "\xff"}]', SIMPLE, "a.json:2: the file is not UTF-8"),
        ("a.json", "[" * 9000 + "]" * 9000, SIMPLE, "nested more than 200"),
        ("a.json", [], SIMPLE, "the suite has no tests"),
        ("a.json", [], 'input = "verify"', "an input cannot be called `verify`"),
        ("a.json", [], 'expects = "a"', "testdriver.toml:3: unknown key 'expects' in the suite 's'"),
        ("a.json", [], "input = 1", "testdriver.toml:3: the suite 's': Expected `str | object | array | null`"),
        ("a.json", [], 'encoding = "latin"\nformat = "ini2"', "no `format` 'ini2' (in the suite 's')"),
        ("a.json", [], 'encoding = "ansii"', "testdriver.toml:3: the suite 's': there is no `encoding` 'ansii'"),
        ("a.json", [], 'verifier = "same"', "testdriver.toml:3: the suite 's': `verifier` takes"),
        ("a.json", [], 'compare = "near"', "testdriver.toml:3: the suite 's': `compare`: unknown comparison 'near'"),
        ("a.csv", 'name,text,upper\n\none,"a,A\ntwo,b,B\n', SIMPLE, "a.csv:3: invalid CSV"),
        ("a.csv", "name,text,upper\none,1,5,A\n", SIMPLE, "a.csv:2: the row has 4 cells"),
        ("a.csv", "My tests\nname,txt,upper\n", SIMPLE, 'a.csv:2: there is no column "text", which `input` names'),
        ("a.csv", "text,text\n", SIMPLE, 'two columns are called "text"'),
        ("a.csv", "n;m\n1x;2\n", 'columns = { n = "number" }', 'a.csv:2: `columns` gives "n" the type number'),
        ("a.csv", b"text\n\xe9\n", SIMPLE, "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_data_is_named(name, content, table, message):
    assert message in refusal(name, content, table)


def test_a_tree():
    files = {"t/valid/a/x.1.in": "\ufeffa\r\n", "t/valid/a/x.1.json": {"a": 1}, "t/invalid/y.in": b"\xff\0"}
    suite = load(TREE, files)
    assert {label: (c.input, c.expected, c.compare) for label, c in cases_of(suite).items()} == {
        "valid/a/x.1": ({"input": "\ufeffa\r\n"}, {"a": 1}, None),
        "invalid/y": ({"input": {"base64": "/wA="}}, True, "rejected"),
    }
    assert input_file(suite.info, "valid/a/x.1") == Path("t/valid/a/x.1.in")


def test_an_expectation_is_not_an_input_too():
    files = {"a.txt": "1", "a.out.txt": "2\n", "b.md": "3", "b.txt": "4", "b.out.txt": "5"}
    cases = cases_of(load('cases = [{ input = "*.[tm][xd]*", expect = "{stem}.out.txt" }]', files))
    assert {label: case.expected for label, case in cases.items()} == {"a": "2\n", "b.md": "5", "b.txt": "5"}


def test_a_tree_loses_no_test_in_silence():
    write({"t/valid/x.in": "", "t/valid/x.json": "1", "t/invalid/y.in": "", "t/other.in": ""})
    suite = load(TREE + 'only = "list"', {"t/list": "\ufeffvalid/x.in\r\nvalid/x.json\r\n\r\nother.in\r\n"})
    assert suite.labels() == ["valid/x"]
    assert "other.in: list lists it, but no case takes it" in settled(TREE + 'only = "list"')
    with pytest.raises(UserError, match=r"list:1: it lists valid/gone\.in"):
        load(TREE + 'only = "list"', {"t/list": "valid/gone.in"})
    with pytest.raises(UserError, match="no file matches"):
        load(TREE.replace("invalid/", "wrong/"))
    assert "there is no file valid/z.json" in settled(TREE, {"t/valid/z.in": ""})


def test_the_cache_follows_the_data_and_the_table(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    rows = "name,text,upper\n" + "".join(f"{n},a,A\n" for n in range(600))
    assert read("a.csv", rows) == read("a.csv", rows)
    assert len(list(Path("cache/suites").iterdir())) == 1
    assert read("a.csv", rows.replace("A", "B"))["0"].expected == "B"
    assert read("a.csv", rows, SIMPLE.replace('"upper"', '"name"'))["0"].expected == "0"


def test_the_source_and_its_commit():
    def git(*words):
        command = ["git", "-C", "spec", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    write({"spec/a.csv": "name,text,upper\none,a,A\n"})
    git("init")
    git("remote", "add", "origin", "https://me:token@example.org/spec")
    table = f'files = "spec/a.csv"\n{SIMPLE}'
    assert load(table).info.other == {"source": "spec/a.csv"}
    git("add", ".")
    git("commit", "-m", "first")
    assert load(table).info.other == {"source": "https://example.org/spec", "commit": git("rev-parse", "HEAD")}
    assert load(table, {"spec/a.csv": "name,text,upper\ntwo,a,A\n"}).info.other["commit"].endswith("-dirty")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", {"tests": [{"name": "one", "text": "a", "expected": "A"}]}),
        ("a.json", [{"name": "one", "text": "a", "expected": "A"}]),
        ("a.jsonl", {"name": "one", "text": "a", "expected": "A"}),
        ("a.csv", "name;text;expected\none;a;A\n"),
        ("a.yml", "cases:\n- {name: one, text: a, expected: A}"),
    ],
)
def test_the_table_proposed_for_an_unknown_file_reads_it(name, content):
    write({name: content})
    with pytest.raises(UserError) as raised:
        load_suite(*find_suites([Path(name)]).values())
    assert '1 with one right answer, such as {"text": "a"} → "A"' in raised.value.hint
    proposed = raised.value.hint.split("\n\n")[1].removeprefix("[suites.a]\n")
    assert cases_of(load(proposed))["one"].expected == "A"
