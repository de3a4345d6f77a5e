"""testdriver beside what one might use instead: python benchmarks/alternatives.py FOLDER --bowtie COMMAND

FOLDER holds the JSON Schema Test Suite's files for draft 2020-12. Each tool puts the same tests to Python's
jsonschema: those that need no other file, and that jsonschema passes. Bowtie (`bowtie-json-schema` on PyPI) may need
a newer Python, so give it an environment of its own. Needs Linux.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from measuring import in_turns, scratch_folder, testdriver, timed
from referencing import Registry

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
    Path("testdriver.toml").write_text(CONFIG, encoding="utf-8")
    return len(ours)


def report(folder: Path, bowtie: str, rounds: int) -> None:
    tests = prepare(folder)
    bowtie_run = [bowtie, "run", "-i", "direct:python-jsonschema", "bowtie.jsonl"]
    # Bowtie exits with 0 whatever the results are, so they are counted once.
    if (answers := subprocess.run(bowtie_run, capture_output=True).stdout.count(b'{"valid": ')) != tests:
        sys.exit(f"Bowtie gave {answers} results for {tests} tests")
    pytest = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-q", "test_cases.py"]
    cases = {
        "testdriver": lambda: testdriver("run", "--out", "run"),
        "pytest, one parametrised test for each case, no plugins": lambda: timed(pytest),
        "Bowtie, in its direct mode": lambda: timed(bowtie_run),
    }
    of = in_turns(cases, rounds)
    print(f"| {tests:,} JSON Schema tests | Seconds | Ratio | CPU seconds |\n|---|--:|--:|--:|")
    for name, sample in of.items():
        ratio = sample.seconds / of["testdriver"].seconds
        print(f"| {name} | {sample.seconds:.2f} | {ratio:.1f} | {sample.cpu_seconds:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve(strict=True))
    parser.add_argument("--bowtie", default="bowtie", help="a name on PATH, or an absolute path")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with scratch_folder():
        report(given.folder, given.bowtie, given.rounds)
