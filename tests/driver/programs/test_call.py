import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import needs
from support.executors import installed
from support.programs import assert_all_pass, outcomes, results_for, run_project, version_in

from testdriver import executor

PYTHON = """
import asyncio, dataclasses, datetime, decimal, os, sys
class Refused(SyntaxError): pass
@dataclasses.dataclass
class Point: x: int
def throw(error): raise error
def lazily():
    yield 1
    raise Refused("late")
def run(code, value): return eval(code)
"""
NODE = """
class Refused extends SyntaxError {}
function raise(error) { throw error; }
function* lazily() { yield 1; throw new Refused("late"); }
export function run(code, value) { return eval(code); }
"""
LANGUAGES = ["python", pytest.param("node", marks=needs("node"))]


def evaluator(language):
    """The table of a function that evaluates the field `code`."""
    name, source = ("lib.py", PYTHON) if language == "python" else ("lib.mjs", NODE)
    Path(name).write_text(source)
    return f'call = "{language}:{name}:run"\nargs = ["code", "value"]\nrejects = ["SyntaxError"]'


def cases(language, rows):
    """From rows of the expected result, the code in Python, and that in JavaScript."""
    codes = [(row[1 + (language == "node")], row[0]) for row in rows]
    return {code: {"code": code, "verify": expected} for code, expected in codes if code}


@pytest.mark.parametrize("language", LANGUAGES)
def test_results_have_their_json_form(language):
    moment = "datetime.datetime(2020, 1, 2, 3, 4, 5)"
    rows = [
        (None, "value", "value"),
        (10**30, "10**30", "10n**30n"),
        ([2**63, 12345678901234568 * 10**4], "[2.0**63, 1.2345678901234568e20]", "[2 ** 63, 1.2345678901234568e20]"),
        ('"\\\n\0\x1f😀', r"""'"\\\n\0\x1f😀'""", r"""'"\\\n\0\x1f😀'"""),
        ({"__proto__": [None]}, "", "new Map([['__proto__', [undefined]]])"),
        ({"1": 2}, "", "({ toJSON: () => new Map([[1, 2]]) })"),
        ([{"float": "nan"}, {"float": "-inf"}], "(float('nan'), -1e999)", "[NaN, -Infinity]"),
        (["é", {"base64": "/w=="}], r"['é'.encode(), b'\xff']", "[Buffer.from('é'), new Uint8Array([255])]"),
        ({"Z": 1}, "{b'Z': 1}", "new Map([[Buffer.from('Z'), 1]])"),
        ({"1": [2]}, "{1: {2}}", "new Map([[1, new Set([2])]])"),
        ("\ud800\u2028", r"'\ud800\u2028'", r"'\ud800\u2028'"),
        (7, "asyncio.sleep(0, 7)", "new Promise((done) => setTimeout(done, 1, 7))"),
        ([1], "iter([1])", "(function* () { yield 1; })()"),
        ({"x": 1}, "Point(1)", "({ x: 1, y: undefined })"),
        ({"datetime": "2020-01-02T03:04:05"}, moment, ""),
        ([{"date": "2020-01-02"}, {"time": "03:04:05"}], f"[{moment}.date(), {moment}.time()]", ""),
        ({"decimal": "1.10"}, "decimal.Decimal('1.10')", ""),
        ({"datetime": "1970-01-01T00:00:00.000Z"}, "", "new Date(0)"),
        ("", "sys.stdin.read()", ""),
    ]
    tests = cases(language, rows)
    is_bytes = "value == b'\\xff'" if language == "python" else "value.equals(Buffer.of(255))"
    tests["bytes"] = {"code": is_bytes, "value": {"base64": "/w=="}, "verify": True}
    assert_all_pass(evaluator(language), tests)


@pytest.mark.parametrize("language", LANGUAGES)
def test_only_listed_exceptions_reject(language):
    forged = repr('{"label":"prints","rejected":"no"}')
    codes = {
        "subclass": ("throw(Refused('no'))", "raise(new Refused('no'))"),
        "lazy": ("lazily()", "lazily()"),
        "other": ("throw(TypeError('bug'))", "Promise.reject(new TypeError('bug'))"),
        "no form": ("object()", "/a/"),
        "dies": ("os._exit(3)", "process.exit(3)"),
        "prints": (f"print({forged})", f"console.log({forged})"),
    }
    tests = {label: {"code": code[language == "node"], "compare": "rejected"} for label, code in codes.items()}
    results = results_for(evaluator(language), tests | {"no field": {"cdoe": "", "compare": "error"}})
    expected = ["pass", "pass", "error", "error", "crash", "fail", "error"]
    assert outcomes(results) == dict(zip([*codes, "no field"], expected, strict=True))
    assert results["other"]["reason"] == "TypeError: bug"
    trace = results["other"]["details"]["reply"]["traceback"]
    assert "lib." in trace
    assert "_host." not in trace


def test_the_users_python_needs_no_testdriver_and_tells_the_packages_version():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "own"], check=True)
    (packages,) = Path("own").glob("lib/*/site-packages")
    (packages / "shout.py").write_text(
        "from importlib.util import find_spec\n"
        "class Shout:\n    def say(self, a, b): return [a + b, find_spec('testdriver')]"
    )
    (packages / "loud-1.2.dist-info").mkdir()
    (packages / "loud-1.2.dist-info/METADATA").write_text("Name: loud\nVersion: 1.2\n")
    (packages / "loud-1.2.dist-info/top_level.txt").write_text("shout\n")
    path = f"{Path('own/bin').absolute()}{os.pathsep}{os.environ['PATH']}"
    tests = {"a": {"a": "x", "b": "y", "verify": ["xy", None]}}
    version = version_in(assert_all_pass('call = "python:shout:Shout().say"', tests, env={"PATH": path}))
    assert (version["platform"], version["platformVersion"]) == ("loud", "1.2")


@pytest.mark.slow
@needs("node")
@pytest.mark.parametrize(
    ("about", "source", "function"),
    [
        ({}, "module.exports = Object.freeze({ ['s' + 'ay']: (a) => a + '!' });", "say"),
        ({"type": "module", "exports": {"import": "./index.js"}}, "export default (a) => a + '!';", "default"),
        ({}, "exports.__esModule = true; exports.default = (a) => a + '!';", "default"),
        ({}, "exports.__esModule = true; exports.default = { say: (a) => a + '!' };", "default.say"),
        ({}, "exports.__esModule = true; exports.default = { say: (a) => a + '!' };", "say"),
        ({"exports": {"require": "./index.js", "import": "./no.mjs"}}, "exports.default = (a) => a + '!';", "default"),
        ({"type": "module"}, "export class S { end = '!'; say(a) { return a + this.end; } }", "S().say"),
    ],
)
def test_a_node_package_is_found_from_the_project(about, source, function):
    package = Path("node_modules/@own/shout")
    package.mkdir(parents=True)
    (package / "package.json").write_text(json.dumps({"name": "@own/shout", "version": "1.2.3", **about}))
    (package / "index.js").write_text(source)
    run = assert_all_pass(f'call = "node:@own/shout:{function}"', {"a": {"input": "x", "verify": "x!"}})
    assert (version_in(run)["platform"], version_in(run)["platformVersion"]) == ("@own/shout", "1.2.3")


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("function", ["no_such_module:f", "os:no_such_function"])
def test_a_function_that_cannot_be_loaded_runs_nothing(language, function):
    run = run_project(f'call = "{language}:{function}"', {"a": {"compare": "error"}})
    (result,) = run.results()
    assert (run.exit_status, result["outcome"]) == (2, "not_run")
    assert f"cannot load {function}" in result["reason"]


def test_a_function_that_exits_passes_no_test_that_must_fail():
    results = results_for(evaluator("python"), {"leaves": {"code": "sys.exit(0)", "compare": "error"}})
    assert outcomes(results) == {"leaves": "crash"}


def test_a_node_class_is_called_with_new():
    tests = {"good": {"input": "a:b", "verify": "a:b"}, "bad": {"input": "", "compare": "rejected"}}
    assert_all_pass('call = "node:url:URL"\nrejects = ["TypeError"]', tests)


@pytest.mark.parametrize(
    ("call", "variables"),
    [
        ("python:base64:b64encode", {}),
        ("python:base64.py:b64encode", {}),
        ("python:glue.py:encode", {}),
        ("python:time:b64encode", {}),
        ("python:glue:encode", {"PYTHONPATH": "."}),
        pytest.param("node:url:b64encode", {}, marks=needs("node")),
    ],
)
def test_the_users_file_wins_over_a_standard_module_and_does_not_harm_the_host(call, variables):
    for name in ("base64", "time", "json", "inspect", "ast", "math", "tokenize"):
        Path(f"{name}.py").write_text("def b64encode(data): return b'\\xff' if data else 1 / 0")
    Path("glue.py").write_text("from base64 import b64encode as encode")
    Path("url.js").write_text("exports.b64encode = (data) => (data ? Buffer.of(255) : 1n / 0n);")
    tests = {"own": {"text": "a", "verify": {"base64": "/w=="}}, "raises": {"text": "", "compare": "error"}}
    assert_all_pass(f'call = "{call}"', tests, env=variables)


def test_a_python_integer_past_the_limit_is_an_error_of_its_own_test():
    codes = {"huge": "10 ** 5000", "unlimited": "[sys.set_int_max_str_digits(0), 10 ** 5000]", "next": "1"}
    results = results_for(evaluator("python"), {label: {"code": code, "verify": 1} for label, code in codes.items()})
    assert outcomes(results) == {"huge": "error", "unlimited": "error", "next": "pass"}
    assert "4300" in results["huge"]["reason"] and "4,300 digits" in results["unlimited"]["reason"]


def test_a_python_library_that_changes_json_does_not_change_the_replies():
    change = "import json\njson.dumps = json.loads = None\njson.JSONEncoder.default = lambda *_: 0\n"
    Path("lib.py").write_text(f"{change}def f(text): return {{text}}")
    assert_all_pass('call = "python:lib:f"', {"a": {"text": "x", "verify": ["x"]}})


@pytest.mark.parametrize("table", ['call = "python:lib:sub"', 'command = "python3 lib.py"'])
def test_the_oldest_python_serves_a_call_and_a_copy_of_the_helper(table):
    shutil.copy(executor.__file__, "copied.py")
    Path("lib.py").write_text(
        "def sub(a, b): return a - b\n"
        "if __name__ == '__main__':\n"
        "    from copied import serve\n"
        "    serve(lambda test: sub(test['a'], test['b']))"
    )
    tests = {"a": {"b": 5, "a": 3, "verify": -2}, "raises": {"a": "", "b": 1, "compare": "error"}}
    run = assert_all_pass(table, tests, env={"PATH": f"{installed('python3.8/bin')}{os.pathsep}{os.environ['PATH']}"})
    assert version_in(run)["platformVersion"].startswith("3.8.")
