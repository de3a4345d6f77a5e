"""Bowtie and pytest. Each tool puts the same tests of the JSON Schema Test Suite to Python's jsonschema.

They are those that need no other file, and that jsonschema passes.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from measuring import PYTEST, testdriver, timed
from referencing import Registry

from peers import Contest

CONFIG = f"""
data = "json_schema.jsonl"

[executors.jsonschema]
environment = {{ PATH = '{Path(sys.executable).parent}' }}
once = "from jsonschema import Draft202012Validator; from referencing import Registry"
python = "Draft202012Validator(schema, registry=Registry()).is_valid(instance)"
"""
PYTEST_MODULE = """
import json
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry

with open("json_schema.jsonl", encoding="utf-8") as file:
    CASES = list(map(json.loads, file))

@pytest.mark.parametrize("case", CASES, ids=[case["label"] for case in CASES])
def test_case(case):
    assert Draft202012Validator(case["schema"], registry=Registry()).is_valid(case["instance"]) == case["verify"]
"""
PLUGIN_MODULE = """
from testdriver.pytest_plugin import suite

test_cases = suite(config="testdriver.toml")
"""


def passes(group: dict[str, Any]) -> bool:
    if "localhost" in json.dumps(group):
        return False
    validator = Draft202012Validator(group["schema"], registry=Registry())
    try:
        return all(validator.is_valid(test["data"]) == test["valid"] for test in group["tests"])
    except Exception:
        return False


def write_lines(name: str, values: list[dict[str, Any]]) -> None:
    Path(name).write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")


def prepare(folder: Path) -> int:
    """Writes the tests in each tool's own form, and returns their number."""
    groups = [
        group for file in sorted(folder.glob("*.json")) for group in json.loads(file.read_bytes()) if passes(group)
    ]
    for_bowtie, ours = [], []
    for group in groups:
        tests = [{"description": t["description"], "instance": t["data"], "valid": t["valid"]} for t in group["tests"]]
        for_bowtie.append({"description": group["description"], "schema": group["schema"], "tests": tests})
        ours += [{"schema": group["schema"], "instance": test["instance"], "verify": test["valid"]} for test in tests]
    write_lines("bowtie.jsonl", for_bowtie)
    write_lines("json_schema.jsonl", [{"label": str(number), **test} for number, test in enumerate(ours)])
    Path("test_cases.py").write_text(PYTEST_MODULE, encoding="utf-8")
    Path("test_plugin.py").write_text(PLUGIN_MODULE, encoding="utf-8")
    Path("testdriver.toml").write_text(CONFIG, encoding="utf-8")
    testdriver("run")  # It fills the cache.
    return len(ours)


def against_bowtie(folder: Path) -> Contest:
    tests = prepare(folder)
    bowtie = ["bowtie", "run", "-i", "direct:python-jsonschema", "bowtie.jsonl"]
    # Bowtie exits with 0 whatever the results are, so they are counted once.
    if (answers := subprocess.run(bowtie, capture_output=True).stdout.count(b'{"valid": ')) != tests:
        sys.exit(f"Bowtie gave {answers} results for {tests} tests")
    return Contest(f"{tests:,} JSON Schema tests", "Bowtie", lambda: timed(bowtie), lambda: testdriver("run"))


def against_pytest(folder: Path) -> list[Contest]:
    job, theirs = f"{prepare(folder):,} JSON Schema tests", partial(timed, [*PYTEST, "test_cases.py"])
    return [
        Contest(job, "pytest", theirs, lambda: testdriver("run")),
        Contest(f"{job}, through our pytest plugin", "pytest", theirs, lambda: timed([*PYTEST, "test_plugin.py"])),
    ]
