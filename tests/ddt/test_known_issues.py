"""The manual's way from DDT's reports to a site. The report has the form that DDT's verifier writes."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, results_of
from support.manual import blocks, shell

pytestmark = pytest.mark.slow

EXECUTOR = f"""#!{sys.executable} -S
import json, sys
for line in map(str.strip, sys.stdin):
    if line == "#VERSION":
        print(json.dumps(dict(platform="ICU4X", platformVersion="2.2.0", icuVersion="78")), flush=True)
    elif line != "#EXIT":
        test = json.loads(line)
        print(json.dumps(dict(label=test["label"], **test["reply"])), flush=True)
"""
REPLIES = {
    "passes": {"result": "right"},
    "known": {"result": "wrong"},
    "known error": {"error": "unsupported unit"},
    "not listed": {"result": "wrong"},
    "listed with another answer": {"result": "wrong"},
    "listed for another platform": {"result": "wrong"},
}


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))
    Path(path).chmod(0o755)


def write_report(executor, platform, replies):
    # The report is of a run in which the labels were others.
    tests = [
        {"label": f"0{n}", "hexhash": "ab", "name": name, "reply": REPLIES[name]} for n, name in enumerate(replies)
    ]
    issues = [
        {"label": test["label"], "input_data": test, "expected": "right"} | replies[test["name"]] for test in tests
    ]
    report = {"platform": {"platform": platform}, "test_environment": {"test_type": "demo"}, "known_issues": issues}
    write(f"TEMP_DATA/testReports/{executor}/icu78/demo/verifier_test_report.json", report)


@pytest.fixture(autouse=True)
def checkout(own_folder):
    Path("testdriver").mkdir()
    write("executors/rust/target/release/executor", EXECUTOR)
    write("run_config.json", [{"run": {"exec": "rust", "icu_version": "icu78", "test_type": ["demo"]}}])
    tests = [{"label": str(n), "name": name, "reply": reply} for n, (name, reply) in enumerate(REPLIES.items())]
    write("TEMP_DATA/testData/icu78/demo_test.json", {"tests": tests})
    verifications = [{"label": test["label"], "verify": "right"} for test in tests]
    write("TEMP_DATA/testData/icu78/demo_verify.json", {"verifications": verifications})


def test_only_what_the_reports_excuse_becomes_known_and_the_script_publishes_it():
    listed = {"known": {"result": "wrong", "known_issue_id": "NBSP instead of ASCII Space"}}
    listed |= {"known error": REPLIES["known error"], "listed with another answer": {"result": "other"}}
    write_report("rust", "ICU4X", listed)
    write_report("node", "NodeJS", {"listed for another platform": {"result": "wrong"}})
    script, carrying_over = blocks("docs/coming-from/ddt.md", "bash")
    assert script == (ROOT / "examples/ddt/run_and_publish.sh").read_text()
    assert "2 added" in shell(f"set +e\n{carrying_over}").stdout
    assert "NBSP instead of ASCII Space" in Path("known.toml").read_text()

    shutil.copy(ROOT / "examples/ddt/run_and_publish.sh", ".")
    assert shell("./run_and_publish.sh --exec rust").returncode == 0
    assert [result["input"]["name"] for result in results_of("TEMP_DATA/run") if result.get("known")] == [
        "known",
        "known error",
    ]
    assert "ICU4X" in Path("site/index.html").read_text()

    Path("TEMP_DATA/testData/icu78/demo_verify.json").unlink()
    assert shell("./run_and_publish.sh").returncode == 2


@pytest.mark.parametrize(("report", "problem"), [(None, "it holds no verifier_test"), ("[]", "not a report of DDT")])
def test_a_folder_without_good_reports_is_refused(report, problem):
    write("reports/verifier_test_report.json" if report else "reports/index.html", report or "")
    cli("run", "--config", "run_config.json", "--out", "run")
    done = cli("accept", "run", "--known", "known.toml", "--ddt-reports", "reports")
    assert (done.returncode, Path("known.toml").exists()) == (2, False)
    assert problem in done.stderr
