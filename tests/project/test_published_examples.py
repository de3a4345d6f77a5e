"""examples/published/ and the README's first screen, on the public suites with real libraries."""

import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, cli, needs, results_of
from support.executors import installed
from support.manual import blocks, shell

pytestmark = [pytest.mark.slow, needs("node")]


@pytest.fixture
def suites(shared_data, monkeypatch):
    """The folder of the public suites. The libraries are at hand in the current one."""
    libraries = Path(installed("published"))
    Path("node_modules").symlink_to(libraries / "node_modules")
    monkeypatch.setenv("PATH", f"{libraries / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(libraries / "python"))
    return shared_data / "suites"


def run_example(name, link, data):
    """Counts each executor's outcomes."""
    shutil.copytree(ROOT / "examples/published" / name, ".", dirs_exist_ok=True)
    Path(link).parent.mkdir(exist_ok=True)
    Path(link).symlink_to(data)
    done = cli("run", "--jobs", 2, "--out", "run")
    assert done.returncode in (0, 1), done.stderr
    counts = {}
    for result in results_of("run"):
        counts.setdefault(result["executor"], Counter())[result["outcome"]] += 1
    return counts


def test_toml(suites):
    counts = run_example("toml", "toml-test", suites / "toml-test")
    assert counts["burntsushi"] == {"pass": 683, "fail": 26}
    assert counts["tomllib"].total() == 709
    assert counts["tomllib"]["pass"] == 707 or sys.version_info >= (3, 12)


def test_commonmark(suites):
    counts = run_example("commonmark", "spec.json", suites / "commonmark/spec.json")
    assert counts["markdown-it-py"] == {"pass": 652, "fail": 3}


def test_jsonpath(suites):
    assert run_example("jsonpath", "cts.json", suites / "jsonpath/cts.json") == {"json-p3": {"pass": 703}}


def test_mustache(suites):
    counts = run_example("mustache", "spec/specs", suites / "mustache")["mustache-js"]
    # The three optional modules have 58 of the 194 tests.
    assert counts == {"pass": 135, "fail": 1, "unsupported": 58}


def test_the_readme(suites):
    Path("spec.json").symlink_to(suites / "commonmark/spec.json")
    Path("testdriver.toml").write_text(blocks("README.md", "toml")[0])
    install, run, *shown = blocks("README.md", "console")[0].splitlines()
    assert install == "$ pip install markdown-it-py && npm install marked"
    printed = [line.split()[:5] for line in shell(run.removeprefix("$ ")).stdout.splitlines()]
    assert len(shown) == 3
    for line in shown:
        assert line.split() in printed
