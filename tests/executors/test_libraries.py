"""One protocol suite for the executor library of every language.

Each handler in `projects/` does what a test's `do` field says, and takes the place of a starter's own.
"""

import json
import random
import shutil
from pathlib import Path

import pytest
from support import ROOT, cli, needs, outcomes_of, results_of, write_suite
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
    "text": "é 漢 😀 \u2028 \0 <&> \ufffd \\ufffd \\ud800",
    "long": "x" * 300_000,
    **{f"batch-{number}": number for number in range(3000)},
}
# With an optional feature on, serde_json takes such a key for one of its own.
PRIVATE_KEYS = [{"$serde_json::private::RawValue": "1"}, {"$serde_json::private::Number": "1"}]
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
OF_ONE_LANGUAGE = {
    "go": {
        "altered-input": ({"do": "echo", "value": "\ud800", "verify": "\ufffd"}, "unsupported"),
        "altered-result": ({"do": "cut", "value": "é", "verify": "\ufffd"}, "error"),
    }
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_library_passes_the_protocol_suite(language):
    printed = cli("new", "--protocol", language, "mine").stdout
    run = next(line.strip() for line in printed.split("\n") if line.startswith("  "))
    shutil.copy(ROOT / "tests/executors/projects" / Path(HANDLERS[language]).name, Path("mine", HANDLERS[language]))
    if language == "rust":
        manifest = Path("mine/Cargo.toml")
        manifest.write_text(manifest.read_text().replace('"library"', '"library", features = ["exact-numbers"]'))
    others = OTHERS | OF_ONE_LANGUAGE.get(language, {})
    tests = [{"label": label, **fields} for label, (fields, _) in others.items()]
    tests += [{"label": label, "do": "echo", "value": value, "verify": value} for label, value in ECHOED.items()]
    write_suite("protocol.jsonl", tests)

    done = shell(f"{run} --data protocol.jsonl --out run --timeout 60", LC_ALL="C")
    assert (done.returncode, "obedient 1" in done.stdout, "warning" in done.stderr) == (1, True, False), done.stderr
    results = results_of("run")
    assert {result["outcome"] for result in results if result["type"] == "words"} == {"unsupported"}
    own = {result["label"]: result for result in results if result["type"] == "protocol"}
    wanted = dict.fromkeys(ECHOED, "pass") | {label: outcome for label, (_, outcome) in others.items()}
    assert {label: result["outcome"] for label, result in own.items()} == wanted
    assert "on purpose" in own["panic"]["reason"] and "no JSON form" in own["unwritable"]["reason"]
    assert not any(result.get("diagnostics") for result in results)


@needs("cargo")
def test_the_rust_library_leaves_serde_json_as_it_is_and_still_changes_no_number():
    run = next(
        line.strip() for line in cli("new", "--protocol", "rust", "mine").stdout.split("\n") if line.startswith("  ")
    )
    shutil.copy(ROOT / "tests/executors/projects/numbers.rs", "mine/src/main.rs")
    chance = random.Random(1)
    doubles = [chance.random() * 10 ** chance.randint(-300, 300) for _ in range(200)]
    nested = {"a": [1.5, {"b\n": None, "": [True, "1.5, ]"]}], "ints": [2**64 - 1, -(2**63), 2**70]}
    tests = {
        "out of range": ({"as": "text to parse", "value": "1e999", "compare": "rejected"}, "pass"),
        "private key": ({"as": "text to parse", "value": json.dumps(PRIVATE_KEYS), "verify": PRIVATE_KEYS}, "pass"),
        "values": ({"as": "value", "value": [doubles, nested], "verify": [doubles, nested]}, "pass"),
        "typed": ({"as": "doubles", "value": {"a": [*doubles, None, 1]}, "verify": {"a": [*doubles, None, 1]}}, "pass"),
        "wide": ({"as": "i128", "value": 10**30 + 1, "verify": 10**30 + 1}, "pass"),
        "written": ({"as": "written", "value": 10**50 + 1, "verify": str(10**50 + 1)}, "pass"),
        "would round": ({"as": "value", "value": [10**30 + 1], "compare": "accepted"}, "error"),
    }
    write_suite("numbers.jsonl", [{"label": label, **fields} for label, (fields, _) in tests.items()])
    done = shell(f"{run} --data numbers.jsonl --type numbers --out run")
    assert outcomes_of("run") == {label: outcome for label, (_, outcome) in tests.items()}, done.stdout


@needs("node")
def test_a_node_value_that_json_would_lose_does_not_pass_for_null_or_an_empty_object():
    cli("new", "--protocol", "node", "mine")
    handler = 'import { serve } from "./library/index.js"; serve((test) => [eval(test.label)]);'
    Path("mine/executor.mjs").write_text(handler, "utf-8")
    emptied = ["new Map([[1, 2]])", "new Set([1])", "new Error('no')", "Promise.resolve(1)", "/a/"]
    empty = ["({})", "Object.create(null)", "new (class Empty {})()", "({ absent: undefined })"]
    nulled = ["undefined", "() => 1", "Symbol()", "new Date(NaN)", "new Number(NaN)", "let a = []; a[0] = a"]
    tests = [{"label": label, "verify": [{}]} for label in emptied + empty]
    write_suite("values.jsonl", tests + [{"label": label, "verify": [None]} for label in [*nulled, "null"]])
    cli("run", "--exec", "node mine/executor.mjs", "--data", "values.jsonl", "--out", "run")
    assert outcomes_of("run") == dict.fromkeys(emptied + nulled, "error") | dict.fromkeys([*empty, "null"], "pass")
