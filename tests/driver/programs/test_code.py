"""What is particular to `python` and `node`. What all languages share is in ../test_code_languages.py."""

from pathlib import Path

import pytest
from support import cli_here, needs, outcomes_of
from support.programs import assert_all_pass, outcomes, results_for, run_config, run_project, version_in, write_project

from testdriver.core.block import pack_lines
from testdriver.core.exactjson import dumps_ascii
from testdriver.driver.executors.variables import Variable, variables_of

with_node = needs("node")


def in_both(python, node):
    return pytest.mark.parametrize("table", [python, pytest.param(node, marks=with_node)], ids=["python", "node"])


@pytest.mark.parametrize(
    ("values", "kind", "optional"),
    [
        (["a", "\ud800"], "text", False),
        (["a", None], "text", True),
        (["a", ...], "text", True),
        ([..., "a"], "text", True),
        (["a", {"base64": "/w=="}], "bytes", False),
        ([{"base64": "/w=="}, {"base64": "/w==", "b": 1}], "json", False),
        ([1, -(2**63)], "integer", False),
        ([1, 2**63], "json", False),
        ([1, 1.5], "number", False),
        ([1.5, 1], "number", False),
        ([1.5, 2**53 + 1], "json", False),
        ([True, 1], "json", False),
        ([1, True], "json", False),
        ([None, False], "boolean", True),
        ([[], None], "json", False),
        ([[], ...], "json", True),
    ],
)
@pytest.mark.parametrize("split", [1, 2, 4])
def test_a_variables_type_fits_every_test(values, kind, optional, split):
    tests = [{"label": "a"} if value is ... else {"label": "a", "x": value} for value in [values[0]] * 3 + values[1:]]
    lines = list(map(dumps_ascii, tests))
    blocks = [pack_lines(part, part) for part in (lines[:split], lines[split:]) if part]
    assert variables_of("f(x)", (), blocks) == (Variable("x", "x", kind, optional),)


def test_two_fields_never_share_a_name():
    line = dumps_ascii({"a-b": 1, "a.b": 1, "a_b": 1, "größe": 1, "unused": {"x": 1}})
    found = variables_of("a_b a_b_ a_b__ größe x", (), [pack_lines([line], [line])])
    assert {each.name: each.field for each in found} == {"a_b": "a_b", "a_b_": "a-b", "a_b__": "a.b", "größe": "größe"}


@in_both("python = '[input, type]'", "once = 'const type = 9'\nnode = '[input, type]'")
def test_a_field_that_a_test_lacks_is_nothing_even_if_only_that_test_runs(table):
    write_project(table, {"both": {"input": 1, "type": 2, "verify": [1, 2]}, "one": {"input": 1, "verify": [1, None]}})
    assert cli_here("--label", "one", "--out", "run").returncode == 0


@in_both("python = 'text if sound else txet'\nrejects = 'Exception'", "node = 'sound ? text : txet'\nrejects = 'Error'")
def test_a_misspelt_variable_is_no_rejection(table):
    tests = {
        "a": {"text": "a", "sound": True, "verify": "a"},
        "b": {"text": "b", "sound": False, "compare": "rejected"},
    }
    result = results_for(table, tests)["b"]
    assert result["outcome"] == "error"
    assert "testdriver.toml:3:" in result["reason"] and "the test has text, sound" in result["reason"]


@in_both(
    "once = 'import html'\npython = 'html.escape(html)'", "once = 'import html from \"url\"'\nnode = 'html.parse(html)'"
)
def test_a_field_that_hides_an_import_is_named(table):
    result = results_for(table, {"a": {"html": "a", "compare": "error"}})["a"]
    assert result["outcome"] == "error" and "the field html hides what `once` calls so" in result["reason"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("python = 'x = 1'", ":3: the code is not one expression, and has no `return`"),
        ("python = ' '", ":3: executor 'it': `python` has no code"),
        ("python = '1'\nrejects = 'ValueEror'", ":4: `rejects` has ValueEror, and no exception is called so; did you"),
        ("python = '1'\nrejects = 'int'", ":4: `rejects` has int"),
        ("python = '1'\nonce = \"a = 1\\nimport absent\"", ":4: ModuleNotFoundError"),
        ("python = '1'\npackages = '--pre'", ":4: executor 'it': `packages` has '--pre'"),
        ("python = '1'\npackages = './absent'", "absent does not exist"),
        ("python = '1'\npackages = '.'", "has no pyproject.toml or setup.py"),
        ("each = 'cat'\nonce = '1'", "`once` needs `python` or `node`"),
        pytest.param("node = 'const x = 1;'", ":3: the code is not one expression", marks=with_node),
        pytest.param("node = '1'\nrejects = 'SyntaxEror'", ":4: `rejects` has SyntaxEror", marks=with_node),
        pytest.param("node = '1'\nrejects = 'TypeError, RangeError'", ":4: `rejects` has TypeError,", marks=with_node),
        pytest.param("node = '1'\nonce = \"import 'absent'\"", "Cannot find package 'absent'", marks=with_node),
    ],
)
def test_a_mistake_in_the_table_is_told_with_its_line(table, message):
    write_project(table, {"a": {"verify": 1}})
    done = cli_here("run")
    assert done.returncode == 2 and message in done.stderr


PYTHON_LIBRARY = """
class _Hidden(Exception): pass
class Shown(Exception): code = 7
def check(how):
    if how: raise {"hidden": _Hidden, "shown": Shown}[how]()
    return True
"""
NODE_LIBRARY = """
class _Hidden extends Error {}
export class Shown extends Error { code = 7; }
export function check(how) { if (how) throw new { hidden: _Hidden, shown: Shown }[how](); return true; }
"""


@in_both(
    "once = 'from lib import check, Shown as Alias'\npython = 'check(how)'",
    "once = \"import { check, Shown as Alias } from './lib.mjs'\"\nnode = 'check(how)'",
)
def test_rejects_takes_an_alias_and_a_class_that_is_not_exported(table):
    Path("lib.py").write_text(PYTHON_LIBRARY)
    Path("lib.mjs").write_text(NODE_LIBRARY)
    tests = {
        "sound": {"how": "", "verify": True},
        "hidden": {"how": "hidden", "compare": "rejected"},
        "shown": {"how": "shown", "compare": "rejected", "verify": "7"},
        "other code": {"how": "shown", "compare": "rejected", "verify": "8"},
    }
    results = results_for(f"{table}\nrejects = ['_Hidden', 'Alias']\nreject_code = 'code'", tests)
    assert outcomes(results) == dict.fromkeys(tests, "pass") | {"other code": "fail"}


@with_node
def test_a_thrown_object_can_be_a_rejection_with_a_code():
    table = "node = 'if (x) throw { about: { type: x } }; return 1'\nrejects = 'Object'\nreject_code = 'about.type'"
    assert_all_pass(table, {"a": {"x": "", "verify": 1}, "b": {"x": "NaN", "compare": "rejected", "verify": "NaN"}})


@in_both(
    "once = 'import asyncio; two = await asyncio.sleep(0, 2)'\npython = '{\"n\": await asyncio.sleep(0, x * two)}'",
    "once = 'const two = await 2, { EOL } = require(\"os\")'\nnode = '{ n: await (x * two) }; // doubled'",
)
def test_both_may_await(table):
    assert_all_pass(table, {"a": {"x": 4, "verify": {"n": 8}}})


def test_numpy_values_are_results():
    values = {
        "np.arange(4).reshape(2, 2)": [[0, 1], [2, 3]],
        "[np.bool_(1), np.uint64(2**64 - 1), np.float32(0.5), np.str_('a')]": [True, 2**64 - 1, 0.5, "a"],
        "np.array([np.nan, -np.inf])": [{"float": "nan"}, {"float": "-inf"}],
        "np.array(3)": 3,
        "np.ma.array([1, 2], mask=[0, 1])": [1, None],
        "np.array(['2020-01-02', 'NaT'], 'datetime64[D]')": [{"date": "2020-01-02"}, None],
        "np.array([1], 'datetime64[ns]')": [{"datetime": "1970-01-01T00:00:00.000000001"}],
        "{np.int8(1): np.array([b'a'])}": {"1": ["a"]},
    }
    without_form = ["np.array([1j])", "np.timedelta64(1, 'ns')", "np.dtype(int)"]
    tests = {code: {"code": code, "verify": values.get(code, 1)} for code in [*values, *without_form]}
    run = run_project("once = 'import os, numpy as np'\npython = 'eval(code)'", tests)
    assert {r["label"]: r["outcome"] for r in run.failures()} == dict.fromkeys(without_form, "error")
    assert version_in(run)["platform"] == "numpy"


@in_both(
    'once = \'open("starts", "a").write("x")\'\npython = \'x\'',
    'once = \'require("fs").appendFileSync("starts", "x")\'\nnode = \'x\'',
)
def test_a_plain_run_needs_one_process(table):
    assert_all_pass(table, {"a": {"x": 1, "verify": 1}, "b": {"x": 2, "verify": 2}})
    assert Path("starts").read_text() == "x"


@pytest.mark.slow
@in_both(
    'once = \'import time; time.sleep(0.5); open("starts", "a").write("x")\'\npython = "x"',
    'once = \'require("child_process").execSync("sleep 0.5; printf x >> starts")\'\nnode = "x"',
)
def test_code_that_is_slow_to_start_starts_only_once(table):
    assert_all_pass(table, {"a": {"x": 1, "verify": 1}})
    assert Path("starts").read_text() == "x"


def test_code_in_a_chain():
    tables = """chain = ["write", "read"]
between = "text"
[executors.write]
python = "str(the_number)"
[executors.read]
python = "int(text) * times"
"""
    assert_all_pass(tables, {"a": {"the-number": 21, "times": 2, "verify": 42}})


def test_shards_of_a_config_whose_lines_have_moved_still_merge():
    write_project("python = 'x'", {"a": {"x": 1, "verify": 1}, "b": {"x": 2, "verify": 2}})
    cli_here("--shard", "1/2", "--out", "one")
    config = Path("testdriver.toml")
    config.write_text(f"\n{config.read_text()}")
    cli_here("--shard", "2/2", "--out", "two")
    assert cli_here("merge", "one", "two", "--out", "both").returncode == 0
    assert outcomes_of("both") == {"a": "pass", "b": "pass"}


def test_the_record_hides_a_secret_in_the_code_and_nothing_else():
    once = "LIMIT=1000000; password = 'hunter2hunter2'"
    code = "key=token.upper(); return dict(token=token, api_key=key, more=[LIMIT, password])"
    run = run_project(f'once = "{once}"\npython = "{code}"', {"a": {"token": "plain words", "verify": 1}})
    more = [1000000, "«$PASSWORD»"]
    assert next(iter(run.failures()))["actual"] == {"token": "plain words", "api_key": "PLAIN WORDS", "more": more}
    recorded = Path(run.folder, "run.jsonl").read_text()
    assert code in recorded and "hunter2" not in recorded


@in_both("python = 'b\"\".join(chunks).hex()'", "node = 'Buffer.concat(chunks).toString(\"hex\")'")
def test_declared_bytes_are_bytes_within_a_list(table):
    Path("a.jsonl").write_text('{"chunks": ["61", "ff00"], "whole": "61ff00"}\n')
    suite = 'files = "a.jsonl"\ninput = "chunks"\nexpect = "whole"\ncolumns = { chunks = "hex" }'
    Path("testdriver.toml").write_text(f"[suites.a]\n{suite}\n[executors.it]\n{table}\n")
    assert run_config().counts["pass"] == 1


@in_both("python = 'data[0][\"base64\"]'", "node = 'data[0].base64'")
def test_other_data_that_looks_like_bytes_stays_as_it_is(table):
    assert_all_pass(table, {"a": {"data": [{"base64": "YQ=="}], "verify": "YQ=="}})


def outcomes_for_invalid(table, cases):
    """The code gets each of `cases` as `how`, in a test that expects a rejection. It accepts an empty `how`."""
    tests = {"sound": {"how": "", "verify": True}} | {how: {"how": how, "compare": "rejected"} for how in cases}
    found = outcomes(results_for(table, tests))
    assert found.pop("sound") == "pass"
    return found


@pytest.mark.parametrize(
    ("rejects", "passing"),
    [("'Exception'", {"int('x')", "{}[0]"}), ("['RuntimeError', 'ImportError']", {"__import__('absent')"})],
)
def test_a_base_class_does_not_make_a_breakdown_of_python_a_rejection(rejects, passing):
    cases = ["int('x')", "{}[0]", "None.strip()", "__import__('absent')", "deep()"]
    table = f"once = 'deep = lambda: deep()'\npython = 'not how or eval(how)'\nrejects = {rejects}"
    assert outcomes_for_invalid(table, cases) == {how: "pass" if how in passing else "error" for how in cases}


@with_node
@pytest.mark.parametrize("rejects", ["'Error'", "['TypeError', 'RangeError']"])
def test_a_breakdown_of_node_is_no_rejection(rejects):
    refusals = ["new URL('x')", "'a'.repeat(-1)", "throw new TypeError('the argument is not a function')"]
    faults = ["null.a", "how.absent()", "({}).a()", "[...1]", "const { a } = null", "deep()", "require('absent')"]
    table = f"once = 'const deep = () => deep()'\nnode = '!how || eval(how)'\nrejects = {rejects}"
    expected = dict.fromkeys(refusals, "pass") | dict.fromkeys(faults, "error")
    assert outcomes_for_invalid(table, expected) == expected


@with_node
def test_object_does_not_stand_for_errors():
    expected = {"throw {}": "pass", "throw new Error('x')": "error"}
    assert outcomes_for_invalid("node = '!how || eval(how)'\nrejects = 'Object'", expected) == expected


@in_both(
    "once = 'from csv import Error as Bad; other = type(\"Bad\", (Exception,), {})'\n"
    'python = "if how: raise eval(how)()\\nreturn True"',
    "once = 'class Bad extends Error {}; const other = class Bad extends Error {}'\n"
    "node = 'if (how) throw new (eval(how))(); return true'",
)
def test_a_name_from_once_does_not_stand_for_another_class_of_that_name(table):
    assert outcomes_for_invalid(f"{table}\nrejects = 'Bad'", ["Bad", "other"]) == {"Bad": "pass", "other": "error"}


def test_a_call_may_name_an_exception_that_is_loaded_only_when_it_is_called():
    Path("late.py").write_text("class Refusal(Exception): pass")
    Path("lib.py").write_text("def f(text):\n    import late\n    if text: raise late.Refusal\n    return 1")
    tests = {"valid": {"text": "", "verify": 1}, "invalid": {"text": "x", "compare": "rejected"}}
    write_project('call = "python:lib.py:f"\nrejects = "Refusal"', tests)
    assert cli_here("run").returncode == 0
