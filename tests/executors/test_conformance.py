"""The publishers' own files, imported and run."""

import json
import shutil

import pytest
from support import cli
from support.executors import each, installed, run

pytestmark = pytest.mark.slow

SOURCES = (
    "CollationTest_SHIFTED_SHORT.txt",
    "CollationTest_NON_IGNORABLE_SHORT.txt",
    "collationtest.txt",
    "numberpermutationtest.txt",
    "dcfmtest.txt",
    "plurals.xml",
    "ordinals.xml",
)


@pytest.fixture(scope="module")
def imported(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    assert cli("import", *(shared_data / "unicode" / name for name in SOURCES), "--out", folder).returncode == 0
    for path in (shared_data / "ddt/testData/icu78").iterdir():
        if path.name.startswith(("list_fmt", "rdt_fmt")):
            shutil.copy(path, folder)
    return folder


def results(outcome):
    return [json.loads(line) for line in cli("results", "run", "--outcome", outcome).stdout.split("\n") if line]


def shares(summary):
    assert [summary["counts"][outcome] for outcome in ("crash", "timeout", "not_run")] == [0, 0, 0]
    return {section["type"]: section["counts"]["pass"] / section["total"] for section in summary["sections"]}


@each("java", "cpp")
def test_icu_78_conforms(executor, imported):
    summary = run(executor, "--data", imported)
    assert summary["total"] > 434_045 + 40_000
    passed = shares(summary)
    assert passed.keys() == {"collation", "number_fmt", "plural_rules", "list_fmt", "rdt_fmt"}
    assert passed["collation"] == 1
    assert min(passed.values()) >= 0.99, passed


@each("rust")
def test_icu4x_conforms(executor, imported):
    cldr = {"TESTDRIVER_CLDR_CORE": installed("cldr-core/node_modules/cldr-core")}
    passed = shares(run(executor, "--data", imported, env=cldr))
    # Most number tests need a skeleton.
    assert passed.pop("number_fmt") > 0.3 and passed.pop("rdt_fmt") > 0.98
    assert min(passed.values()) >= 0.99, passed
    failures = results("fail")
    assert "number_fmt" not in {result["type"] for result in failures}
    # ICU4X reads every lone surrogate as U+FFFD. Nothing else in the UCA files fails.
    missed = [result["input"]["s1"] for result in failures if result["label"].startswith("uca-")]
    assert missed and all("\ud800" <= text[0] <= "\udfff" for text in missed)


@each("rust")
def test_a_wrong_cldr_core_folder_is_named(executor):
    run(executor, "--type", "plural_rules", env={"TESTDRIVER_CLDR_CORE": "nowhere"})
    assert "TESTDRIVER_CLDR_CORE: nowhere/supplemental/plurals.json" in results("error")[0]["reason"]
