"""examples/site/ and the manual's commands, with real libraries."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, cli, needs, results_of
from support.manual import blocks, shell
from support.sites import published

pytestmark = pytest.mark.slow


@needs("node")
def test_the_manual():
    done = shell(*blocks("docs/reference/site.md", "sh"))
    assert done.returncode == 0, done.stderr
    assert sorted(published()) == ["node", "python"]


def write_config(text, shared_data):
    """With the local copy of each recipe's suite."""
    with_roots = re.sub(r'(?m)^use = "(.*)"', lambda use: f"{use[0]}\nroot = '{shared_data / 'suites' / use[1]}'", text)
    Path("testdriver.toml").write_text(with_roots)


@needs("node", "go", "cargo", "mvn")
@pytest.mark.timeout(900)
def test_libraries(shared_data):
    [config] = (ROOT / "examples/site/libraries").iterdir()
    write_config(config.read_text("utf-8"), shared_data)
    assert cli("run", "--out", "run", "--exit-zero", timeout=800).returncode == 0
    assert cli("publish", "run", "--into", "site").returncode == 0
    results = published()
    assert len(results) == 18 and min(result["share"] for result in results.values()) > 0.6
    # In each language, a library that claims its whole suite.
    whole = {"markdown-it-py": 655, "json-p3": 703, "goldmark": 655, "serde_json_path": 703, "commonmark-java": 655}
    assert {name: results[name]["counts"] for name in whole} == {name: {"pass": n} for name, n in whole.items()}


@needs("go", "cargo", "mvn")
def test_the_manuals_compiled_libraries_give_the_counts_of_commonmarks_own_runner(shared_data):
    write_config(blocks("docs/reference/compiled-libraries.md", "toml")[0], shared_data)
    assert cli("run", "--out", "run").returncode == 1
    passes = Counter(result["executor"] for result in results_of("run") if result["outcome"] == "pass")
    assert passes == {"goldmark": 581, "pulldown": 634, "commonmark-java": 640}


@needs("java", "mvn")
def test_versions_of_icu4j(shared_data):
    shutil.copytree(ROOT / "examples/site/icu4j", ".", dirs_exist_ok=True)
    Path("testData").symlink_to(shared_data / "ddt/testData")
    assert cli("run", "--type", "likely_subtags", "--out", "run", "--exit-zero").returncode == 0
    assert cli("publish", "run", "--into", "site").returncode == 0
    results = published()
    assert [result["platform"].split(",")[0] for result in results.values()] == [
        "ICU4J 76.1",
        "ICU4J 77.1",
        "ICU4J 78.2",
    ]
    # Only ICU 78 has the CLDR that the data was made from.
    assert [result["share"] == 1 for result in results.values()] == [False, False, True]
