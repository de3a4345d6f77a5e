"""A library that shares its process with our code, under `call` and under `serve`, changes no answer and hides none."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, needs
from support.programs import assert_all_pass, doubts_in, outcomes, results_for, run_project

pytestmark = pytest.mark.slow

FORGED = '{"label":"next","result":"forged"}'
WAYS = pytest.mark.parametrize("way", ["call", "serve"])


def node(way, on_load=""):
    """The table of an executor that evaluates the field `code`."""
    imports = 'import fs from "node:fs"; import { execSync } from "node:child_process";'
    Path("lib.mjs").write_text(f"{imports} {on_load}\nexport const run = (code) => eval(code);")
    if way == "call":
        return 'call = "node:lib.mjs:run"'
    shutil.copytree(ROOT / "executors/node/library", "library")
    imports = 'import { run } from "./lib.mjs"; import { serve } from "./library/index.js";'
    Path("executor.mjs").write_text(f"{imports} serve((test) => run(test.code));")
    return 'command = "node executor.mjs"'


def giving_one(*codes):
    return {code: {"code": f"{code}; 1", "verify": 1} for code in codes} | {"next": {"code": "1", "verify": 1}}


@needs("node")
@WAYS
def test_what_node_code_or_its_child_prints_or_reads_is_no_part_of_the_protocol(way):
    codes = [f"fs.writeSync(1, `{FORGED}\\n`)", "execSync('printf half; cat', { stdio: 'inherit' })"]
    assert_all_pass(
        node(way, "fs.writeSync(1, 'loading');"),
        giving_one(*codes, "fs.readFileSync(0)", "process.stdout.write('half')"),
    )


@WAYS
def test_what_python_code_or_its_child_prints_or_reads_is_no_part_of_the_protocol(way):
    Path("lib.py").write_text("import os\nprint(end='loading')\ndef run(code): return exec(code) or 1")
    Path("own.py").write_text("import lib, testdriver.executor as e\ne.serve(lambda test: lib.run(test['code']))")
    table = 'call = "python:lib:run"' if way == "call" else 'command = "python3 own.py"'
    assert_all_pass(table, giving_one(f"os.write(1, b'{FORGED}\\n')", "os.system('printf half; cat')"))


@needs("node")
@WAYS
def test_a_node_library_that_changes_json_does_not_change_the_replies(way):
    changes = "JSON.stringify = () => '0'; Array.prototype.toJSON = Object.prototype.toJSON = () => 'changed';"
    tests = {"a": {"code": "({ a: [1, 'x'], big: 2 ** 63 })", "verify": {"a": [1, "x"], "big": 2**63}}}
    assert_all_pass(node(way, changes), tests | {"raises": {"code": "undeclared", "compare": "error"}})


@needs("node")
@WAYS
def test_an_object_that_hides_its_content_does_not_pass_for_an_empty_one(way):
    hiding = ["new (class { #a = 1; })()", "new (class { get a() { return 1; } })()"]
    results = results_for(node(way), {code: {"code": code, "verify": {}} for code in [*hiding, "({})"]})
    assert outcomes(results) == dict.fromkeys(hiding, "error") | {"({})": "pass"}


@needs("node")
@WAYS
def test_work_that_fails_after_the_reply_is_an_error_of_the_test_that_started_it(way):
    throws = "() => { throw new RangeError('late'); }"
    failing = [f"Promise.resolve().then({throws})", f"setTimeout({throws}, 100)", f"setInterval({throws}, 10)"]
    tests = giving_one(*failing, "setTimeout(() => {}, 60000)")
    tests["never settles"] = {"code": f"new Promise(() => setTimeout({throws}))", "compare": "error"}
    tests["last"] = {"code": f"setTimeout({throws}, 50); 1", "verify": 1}
    results = results_for(node(way), tests)
    errors = [*failing, "never settles", "last"]
    assert outcomes(results) == dict.fromkeys(tests, "pass") | dict.fromkeys(errors, "error")
    assert all("RangeError: late" in results[label]["reason"] for label in errors)


@needs("node")
@WAYS
def test_a_timer_that_would_throw_long_after_the_last_test_is_run_early(way):
    throws = "() => { throw new RangeError('late'); }"
    failing = [f"setTimeout({throws}, 600_000)", f"setTimeout(() => setTimeout({throws}, 5000), 2000)"]
    failing += [f"import('node:timers/promises').then((timers) => timers.setTimeout(3000)).then({throws})"]
    harmless = [
        f"clearTimeout(setTimeout({throws}, 5000))",
        f"setTimeout({throws}, 5000).unref()",
        f"setTimeout(clearTimeout, 3000, setTimeout({throws}, 9000))",
        "(function poll() { setTimeout(poll, 2000); })()",
    ]
    tests = giving_one(*failing, *harmless)
    assert outcomes(results_for(node(way), tests)) == dict.fromkeys(tests, "pass") | dict.fromkeys(failing, "error")


@needs("node")
@WAYS
def test_work_that_fails_and_is_no_tests_own_is_a_doubt(way):
    on_load = "let failing; setInterval(() => { if (failing) throw new RangeError('late'); }, 10).unref();"
    run = run_project(node(way, on_load), {"a": {"code": "failing = setTimeout(() => {}, 500); 1", "verify": 1}})
    assert (run.exit_status, "RangeError: late" in doubts_in(run)[0]) == (2, True)
