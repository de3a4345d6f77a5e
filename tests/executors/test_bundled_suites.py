import re
import subprocess

import babel
import pytest
from support import ROOT, cli, needs, results_of
from support.doctor import faults_in, findings_of
from support.executors import each, run

pytestmark = pytest.mark.slow

# A whole type, or single labels. Whatever else a library stops answering is a regression.
UNSUPPORTED = {
    "python": {"collation", "segmenter", "message_fmt2"}
    | {"calendar-en", "field-en", "field-de", "sign-always", "compact", "yesterday", "next-year"}
    | {"already-full", "remove-all", "keep-region", "keep-script"},
    "node": {"message_fmt2", "keep-script", "lines"},
    "rust": {"message_fmt2", "currency-en", "calendar-en", "field-en", "field-de"},
    "java": set(),
    "cpp": {"keep-script"},
    "cpp-system": {"keep-script"},
}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def true_version(executor):
    """From the package managers, not from the executor."""
    match executor:
        case "python":
            return babel.__version__
        case "node":
            return output_of("node", "--version")
        case "rust":
            lock = (ROOT / "executors/rust/Cargo.lock").read_text()
            return re.search(r'"icu_collator_data"\nversion = "(.*)"', lock)[1]
        case "java":
            return re.search(r"<icu4j.version>(.*)<", (ROOT / "executors/java/pom.xml").read_text())[1]
    return "78." if executor == "cpp" else output_of("pkg-config", "--modversion", "icu-i18n")


@each(*UNSUPPORTED)
def test_the_bundled_suites_are_green(executor):
    summary = run(executor)
    assert summary["status"] == 0
    version = summary["sections"][0]["version"]
    assert version["platformVersion"].startswith(true_version(executor))
    assert int(version["cldrVersion"].split(".")[0]) >= 42

    lacks = set(UNSUPPORTED[executor])
    if executor == "cpp-system" and int(version["icuVersion"].split(".")[0]) < 77:
        lacks.add("message_fmt2")
    results = results_of("run")
    assert len({result["type"] for result in results}) == 12
    for result in results:
        if result["type"] in lacks or result["label"] in lacks:
            assert result["outcome"] == "unsupported" and result["reason"], result
        elif (executor, result["label"]) == ("python", "floor-negative"):
            assert result["outcome"] == "fail" and result["known"]
        else:
            assert result["outcome"] == "pass", result


@each("rust", "java", "cpp-system")
def test_doctor_finds_no_fault(executor):
    assert not faults_in(findings_of(executor.removesuffix("-system"), "--type", "collation", "--timeout", 60))


@needs("mvn")
def test_ddts_name_for_the_java_executor():
    assert cli("--exec", "icu4j", "--type", "list_fmt", "--out", "run").returncode == 0
    assert {result["executor"] for result in results_of("run")} == {"icu4j"}
