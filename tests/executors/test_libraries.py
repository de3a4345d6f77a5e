"""One protocol suite for the executor library of every language.

Each handler in `projects/` does what a test's `do` field says, and takes the place of a starter's own.
"""

import shutil
from pathlib import Path

import pytest
from support import ROOT, cli, needs, results_of, write_suite
from support.manual import shell

pytestmark = pytest.mark.slow

HANDLERS = {
    "python": "executor.py",
    "node": "executor.mjs",
    "go": "main.go",
    "rust": "src/main.rs",
    "java": "src/main/java/Executor.java",
}
LANGUAGES = [
    "python",
    pytest.param("node", marks=needs("node")),
    pytest.param("go", marks=needs("go")),
    pytest.param("rust", marks=needs("cargo")),
    pytest.param("java", marks=needs("java", "mvn")),
]
ECHOED = {
    "large": {"odd": 2**53 + 1, "huge": [-(10**30) - 1, 7, 1.5e300], "text": f'"{2**53 + 1}\\'},
    "null": None,
    "text": "é 漢 😀 \u2028 \0 <&>",
    "long": "x" * 300_000,
    **{f"batch-{number}": number for number in range(3000)},
}
# Each test's fields, and the outcome that it must have.
OTHERS = {
    "print": ({"do": "print", "value": 1, "verify": 1}, "pass"),
    "stray": ({"do": "echo", "value": "own", "verify": "own"}, "pass"),
    "wrong": ({"do": "echo", "value": 2**53 + 1, "verify": 2**53}, "fail"),
    "code": ({"do": "reject", "value": "E1", "compare": "rejected", "verify": "E1"}, "pass"),
    "no-reason": ({"do": "reject", "value": "", "compare": "rejected"}, "pass"),
    "valid-input": ({"do": "reject", "value": "E1", "verify": 1}, "fail"),
    "declined": ({"do": "decline", "value": "", "verify": 1}, "unsupported"),
    "panic": ({"do": "panic", "value": 1, "compare": "rejected"}, "error"),
    "unwritable": ({"do": "unwritable", "value": 1, "compare": "error"}, "error"),
    "nan-is-not-null": ({"do": "unwritable", "value": 1, "verify": [None]}, "error"),
    "infinity-is-not-null": ({"do": "overflow", "value": 1, "verify": {"a": [1, None]}}, "error"),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_library_passes_the_protocol_suite(language):
    printed = cli("new", language, "mine").stdout
    run = next(line.strip() for line in printed.split("\n") if line.startswith("  "))
    shutil.copy(ROOT / "tests/executors/projects" / Path(HANDLERS[language]).name, Path("mine", HANDLERS[language]))
    tests = [{"label": label, **fields} for label, (fields, _) in OTHERS.items()]
    tests += [{"label": label, "do": "echo", "value": value, "verify": value} for label, value in ECHOED.items()]
    write_suite("protocol.jsonl", tests)

    done = shell(f"{run} --data protocol.jsonl --out run --timeout 60", LC_ALL="C")
    assert (done.returncode, "obedient 1" in done.stdout, "warning" in done.stderr) == (1, True, False), done.stderr
    results = results_of("run")
    assert {result["outcome"] for result in results if result["type"] == "words"} == {"unsupported"}
    own = {result["label"]: result for result in results if result["type"] == "protocol"}
    wanted = dict.fromkeys(ECHOED, "pass") | {label: outcome for label, (_, outcome) in OTHERS.items()}
    assert {label: result["outcome"] for label, result in own.items()} == wanted
    assert "on purpose" in own["panic"]["reason"] and "no JSON form" in own["unwritable"]["reason"]
    assert not any(result.get("diagnostics") for result in results)


@needs("node")
def test_a_node_value_that_json_would_lose_does_not_pass_for_null_or_an_empty_object():
    cli("new", "node", "mine")
    handler = 'import { serve } from "./library/index.js"; serve((test) => [eval(test.label)]);'
    Path("mine/executor.mjs").write_text(handler, "utf-8")
    emptied = ["new Map([[1, 2]])", "new Set([1])", "new Error('no')", "Promise.resolve(1)", "/a/"]
    empty = ["({})", "Object.create(null)", "new (class Empty {})()", "({ absent: undefined })"]
    nulled = ["undefined", "() => 1", "Symbol()", "new Date(NaN)", "new Number(NaN)", "let a = []; a[0] = a"]
    tests = [{"label": label, "verify": [{}]} for label in emptied + empty]
    write_suite("values.jsonl", tests + [{"label": label, "verify": [None]} for label in [*nulled, "null"]])
    cli("run", "--exec", "node mine/executor.mjs", "--data", "values.jsonl", "--out", "run")
    outcomes = {result["label"]: result["outcome"] for result in results_of("run")}
    assert outcomes == dict.fromkeys(emptied + nulled, "error") | dict.fromkeys([*empty, "null"], "pass")
