"""The examples of sequences, and those on their page of the manual."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, cli, needs, outcomes_of, results_of
from support.manual import blocks

pytestmark = pytest.mark.slow


def run_example(name):
    shutil.copytree(ROOT / "examples" / name, ".", dirs_exist_ok=True)
    done = cli("run", "--jobs", 2, "--out", "run")
    assert done.returncode in (0, 1), done.stderr
    return Counter((result["executor"], result["outcome"]) for result in results_of("run"))


def test_the_first_example_of_the_manual():
    Path("testdriver.toml").write_text(blocks("docs/reference/sequences.md", "toml")[0])
    Path("cart.json").write_text(blocks("docs/reference/sequences.md", "json")[0])
    assert cli("run", "--out", "run").returncode == 0
    assert list(outcomes_of("run")) == ["fill/1", "fill/2", "empty/1"]


@needs("node")
def test_a_store_in_two_languages():
    assert run_example("key_value") == {("python", "pass"): 11, ("node", "pass"): 11}


@needs("psql")
def test_explain_names_the_differences_of_three_engines():
    counts = run_example("sql")
    assert [counts[engine, "pass"] for engine in ("sqlite", "duckdb", "postgresql")] == [16, 11, 13]
    sections = json.loads(cli("explain", "run", "--json").stdout)["sections"]
    examples = {each["executor"]: [group["example"]["input"]["sql"] for group in each["groups"]] for each in sections}
    for engine, marks in {"duckdb": ["/ 2", "max(", "ORDER BY"], "postgresql": ["max(", "ORDER BY"]}.items():
        assert sorted(mark for sql in examples.pop(engine) for mark in marks if mark in sql) == sorted(marks)
    assert not examples
