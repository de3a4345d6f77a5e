"""examples/site/ and the manual's commands, with real libraries."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, cli, needs
from support.executors import installed
from support.manual import blocks, shell
from support.sites import published

pytestmark = pytest.mark.slow


@needs("node")
def test_the_manual():
    done = shell(*blocks("docs/site.md", "sh"))
    assert done.returncode == 0, done.stderr
    assert sorted(published()) == ["node", "python"]


@needs("node")
def test_libraries(shared_data):
    shutil.copytree(ROOT / "examples/site/libraries", ".", dirs_exist_ok=True)
    Path("node_modules").symlink_to(installed("site/node_modules"))
    Path("suites").symlink_to(shared_data / "suites")
    assert cli("run", "--out", "run", "--exit-zero").returncode == 0
    assert cli("publish", "run", "--into", "site").returncode == 0
    assert len(published()) == 9
    # json-p3 claims the whole compliance suite.
    assert published()["json-p3"]["counts"] == {"pass": 703}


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
