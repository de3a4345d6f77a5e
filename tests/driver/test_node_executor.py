import json

import pytest
from support import cli, needs

pytestmark = [pytest.mark.slow, needs("node")]

# How many tests the Node executor of Unicode's DDT passes on the same data.
DDT_PASSES = {
    "collation": 434_364,
    "datetime_fmt": 5_985,
    "lang_names": 1_500,
    "likely_subtags": 3_596,
    "list_fmt": 363,
    "number_fmt": 3_023,
    "plural_rules": 6_187,
    "rdt_fmt": 17_149,
    "segmenter": 45,
}


def test_shared_data_is_all_accounted_for(shared_data):
    data = shared_data / "ddt" / "testData"
    summary = json.loads(
        cli("--exec", "node", "--data", data / "icu78", data / "icu76", "--json", "--out", "run").stdout
    )
    assert summary["total"] == sum(summary["counts"].values()) == 487_585
    sections = {section["type"]: section for section in summary["sections"]}
    assert sections["collation"]["total"] == 435_495
    for test_type, passes in DDT_PASSES.items():
        assert sections[test_type]["counts"]["pass"] >= passes, test_type
    assert [summary["counts"][outcome] for outcome in ("error", "crash", "timeout", "not_run")] == [0, 0, 0, 0]
    others = cli("results", "run", "--outcome", "fail", "--outcome", "unsupported").stdout.splitlines()
    assert not [line for line in others if "CollationTest_" in line]
