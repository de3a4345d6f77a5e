import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, needs, results_of
from support.doctor import faults_in, findings_of

pytestmark = pytest.mark.slow


@needs("node", "npm")
def test_two_validators_run_the_json_schema_test_suite(shared_data, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples/json_schema", ".", dirs_exist_ok=True, ignore=lambda *_: ["node_modules"])
    done = cli("run", "--json", "--timeout", 60)
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 12), done.stderr

    assert cli("import", shared_data / "json-schema-test-suite").returncode == 0
    assert cli("--data", "suites", "--out", "run", "--timeout", 60).returncode == 1
    results = results_of("run")
    for executor in ("jsonschema", "ajv"):
        own = [result for result in results if result["executor"] == executor]
        assert len(own) == 1268
        assert {result["outcome"] for result in own} <= {"pass", "fail", "error", "unsupported"}
        assert {result["outcome"] for result in own if result["label"].startswith(("type/", "allOf/"))} == {"pass"}
        assert sum(result["outcome"] == "pass" for result in own) > 0.9 * len(own)
    assert all("localhost:1234" in str(result["input"]) for result in results if result["outcome"] == "unsupported")

    assert not faults_in(findings_of("node ajv_executor.mjs", "--data", "json_schema.jsonl", "--timeout", 60))
