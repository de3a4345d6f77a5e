"""What --update does to the files of native suites, JSON records and patterns."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from support.declared import write
from support.golden import changes_by, project, run

ECHO_JSON = 'each = "cat"\nstdin = "input"\nstdout = "json"'
RECORDS = 'files = "t.json"\nlabel = "{name}"\ninput = "input"\nexpect = "want"\n'
PATTERN = """files = "t.txt"\npattern = '(?ms)^== (?P<label>\\w+)\\n(?P<input>.*?)^--\\n(?P<out>.*?)^==$'
between = "ignore"\ninput = "input"\n"""


def native(text, executor=ECHO_JSON):
    write({"t.jsonl": text, "testdriver.toml": f'data = "t.jsonl"\n[executors.it]\n{executor}\n'})


def updated(name):
    """The file's text after an update, which must have changed only that file and made the run pass."""
    done, changes = changes_by("--update")
    assert (done.status > 0, list(changes)) == (True, [name]), done.text
    again, later_changes = changes_by("--update")
    assert (again.status, later_changes) == (0, {}), again.text
    return changes[name].decode()


def test_a_native_suite_keeps_its_bom_line_ends_and_spelling():
    lines = [
        '\ufeff{"suite": {}}',
        '{"verify":[1.0,  "x"] , "label":"a", "input":[1,"y"]}',
        "",
        '{"label": "b", "input": 1.50, "verify": 1.50}',
        '{"label": "new", "input": [2]}',
    ]
    native("\r\n".join(lines))
    lines[1], lines[4] = lines[1].replace('"x"', '"y"'), '{"label": "new", "input": [2], "verify": [2]}'
    assert updated("t.jsonl") == "\r\n".join(lines)


@pytest.mark.parametrize(
    ("compare", "old", "answer", "new"),
    [
        ("subset", {"a": 1}, {"a": 2, "time": 5}, {"a": 2}),
        ({"ignore": "time"}, {"a": 1, "time": 0}, {"a": 2, "time": 5}, {"a": 2, "time": 0}),
        ({"kind": "tolerance", "abs": 0.5}, [1, 2], [1.25, 4], [1, 4]),
        ("exact", {"gone": 1, "a": 1}, {"a": 1, "added": 2}, {"a": 1, "added": 2}),
    ],
)
def test_only_what_the_comparison_minds_is_changed(compare, old, answer, new):
    test = {"label": "a", "compare": compare, "input": answer}
    native(json.dumps(test | {"verify": old}))
    assert updated("t.jsonl") == json.dumps(test | {"verify": new})


def test_json_records_keep_their_layout():
    document = {"Tests": [{"name": "a", "input": {"k": [1, 2, 3]}, "Want": {"k": [1]}}]}
    project({"t.json": json.dumps(document, indent="\t")}, RECORDS + 'records = "tests"', ECHO_JSON)
    document["Tests"][0]["Want"]["k"] = [1, 2, 3]
    assert updated("t.json") == json.dumps(document, indent="\t")


def test_rows_and_inner_fields_are_found():
    suite = 'files = "t.json"\ninput = { input = "0" }\nexpect = "1.v"'
    project({"t.json": '[[1, {"v": 1}], [2, {"v": 0, "w": 0}]]'}, suite, ECHO_JSON)
    assert updated("t.json") == '[[1, {"v": 1}], [2, {"v": 2, "w": 0}]]'


def test_records_expect_all_three_streams():
    tests = [{"name": "a", "input": "echo no >&2; exit 3", "out": ""}, {"name": "b", "input": "echo 1"}]
    tests.append({"name": "c", "input": "echo $1 $V >&2", "args": ["x"], "environment": {"V": "y"}, "out": ""})
    tests[2] |= {"err": "x y\n", "code": 0}
    suite = 'files = "t.json"\nlabel = "{name}"\nunused = ["name"]\nstdout = "out"\nstderr = "err"\nstatus = "code"'
    project({"t.json": tests}, suite)
    assert run().outcomes == {"a": "fail", "b": "fail", "c": "pass"}
    tests[0] |= {"err": "no\n", "code": 3}
    tests[1] |= {"out": "1\n"}
    assert updated("t.json") == json.dumps(tests)


def test_a_pattern_suite_keeps_its_prose_and_its_spelling_of_tabs():
    text = "# About\r\n== a\r\nx→y\r\n--\r\nold\r\n==\r\nprose\r\n"
    project({"t.txt": text}, PATTERN + 'expect = "out"\nreplace = { "→" = "\\t" }', 'each = "cat"')
    assert updated("t.txt") == text.replace("old", "x→y")


def test_an_answer_that_would_break_the_file_is_left_and_the_others_are_written():
    text = "== a\necho ==\n--\nold\n==\n== b\necho new\n--\nold\n==\n"
    project({"t.txt": text}, PATTERN + 'stdout = "out"')
    done, changes = changes_by("--update")
    assert changes == {"t.txt": b"== a\necho ==\n--\nold\n==\n== b\necho new\n--\nnew\n==\n"}
    assert "read back the same: a" in done.text


def test_a_format_that_cannot_be_edited_is_refused_before_the_run():
    project({"t.yaml": "- {name: a, input: touch ran, want: x}"}, RECORDS.replace("json", "yaml"))
    done, changes = changes_by("--update")
    assert (done.status, changes) == (2, {})
    assert "t.yaml is in a format that cannot be edited" in done.text


def test_a_type_that_cannot_be_spelt_is_refused_before_the_run():
    project({"t.json": [{"name": "a", "input": "touch ran", "want": "00"}]}, RECORDS + 'columns = { want = "hex" }')
    done, changes = changes_by("--update")
    assert (done.status, changes, "the type 'hex'" in done.text) == (2, {}, True)


def test_the_steps_of_a_sequence_are_updated():
    suite = 'files = "t.json"\nsteps = "then"\ninput = "input"\nexpect = "want"'
    project({"t.json": '[{"then": [{"input": 1, "want": 0}, {"input": 2}]}]'}, suite, ECHO_JSON)
    assert updated("t.json") == '[{"then": [{"input": 1, "want": 1}, {"input": 2, "want": 2}]}]'


def random_text(random):
    return "".join(random.choices(["a", "é", '"', "\\", " ", "\n", "[..]", "\n[...]\n", "😀", "{"], k=4)) + "\n"


def in_json(random, tests, before, between, after):
    """The file's pieces, in which each expectation stands at an odd place."""
    pieces = [before]
    for number, (label, given, old) in enumerate(tests):
        gap = random.choice(["", " ", "  "])
        pieces[-1] += f'{between if number else ""}{{"label":{gap}"{label}","verify"{gap}:{gap}'
        pieces += [json.dumps(old, ensure_ascii=random.random() < 0.5), f'{gap},"input":{json.dumps(given)}}}']
    pieces[-1] += after
    return pieces


def in_pattern(tests, newline):
    pieces = ["title\n"]
    for label, given, old in tests:
        pieces[-1] += f"== {label}\n{given}--\n"
        pieces += [old, "==\nsome prose\n"]
    return [piece.replace("\n", newline) for piece in pieces]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["native", "records", "pattern"])
def test_after_an_update_the_run_passes_and_no_other_byte_has_changed(form, seed):
    random = Random(f"{form} {seed}")
    newline, bom = random.choice(["\n", "\r\n"]), random.choice(["", "\ufeff"])
    texts = [random_text(random) for _ in range(8)]
    tests = [(f"t{n}", text, random.choice([text, "wrong\n"]) if n else "wrong\n") for n, text in enumerate(texts)]
    if form == "native":
        name, pieces = "t.jsonl", in_json(random, tests, "", newline * 2, newline)
        native("", 'each = "cat"')
    elif form == "records":
        name, pieces = "t.json", in_json(random, tests, f'{{"n": 1.50, "all": [{newline}', f" ,{newline}\t", "] }")
        project({}, 'files = "t.json"\nrecords = "all"\ninput = "input"\nexpect = "verify"', 'each = "cat"')
    else:
        name, pieces = "t.txt", in_pattern(tests, newline)
        project({}, PATTERN + 'expect = "out"', 'each = "cat"')
    Path(name).write_bytes((bom + "".join(pieces)).encode())
    wrong = {2 * n + 1: given for n, (_, given, old) in enumerate(tests) if old != given}
    shape = "".join("(.*?)" if at in wrong else re.escape(piece) for at, piece in enumerate(pieces))
    found = re.fullmatch(bom + shape, updated(name), re.DOTALL)
    if form == "pattern":
        assert list(found.groups()) == [text.replace("\n", newline) for text in wrong.values()]
    else:
        assert list(map(json.loads, found.groups())) == list(wrong.values())


def test_a_step_is_not_updated_from_the_state_that_a_failed_statement_left():
    def script(first, count):
        steps = ["statement ok\nCREATE TABLE t(a)", first, f"query I\nSELECT count(*) FROM t\n----\n{count}"]
        return "\n\n".join(steps) + "\n"

    files = {"refused.slt": script("statement ok\nINSERT INTO tt VALUES (1)", 1)}
    files["taken.slt"] = script("statement error\nINSERT INTO t VALUES (1)", 0)
    files["with-query.slt"] = script("query I\nSELECT b FROM t\n----", 7)
    executor = """once = "import sqlite3; db = sqlite3.connect(':memory:')"\npython = "db.execute(sql).fetchall()"\n"""
    project(files, 'files = "*.slt"', executor + 'rejects = ["sqlite3.Error"]')
    done, changes = changes_by("--update")
    assert changes == {"with-query.slt": files["with-query.slt"].replace("7", "0").encode()}
    assert "may have left another state: refused/7, taken/7" in done.text
