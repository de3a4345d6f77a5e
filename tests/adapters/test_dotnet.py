"""The real `dotnet test`, with a small framework of the sample project's own, since the usual ones need NuGet."""

import os
from pathlib import Path

import pytest
from support import results_of
from support.frameworks import TOOLS, accept_failures, copy_project, run_tests

from testdriver.adapters import FrameworkError
from testdriver.adapters.classes import ClassFiles
from testdriver.adapters.trx import read_trx

CART, INNER, ORDER = "Shop.Tests.CartTests", "Shop.Tests.CartTests+Inner", "Shop.More.OrderTests"
ENTRIES = {
    "Ships": [f"{ORDER}.Ships"],
    # OrderTests inherits it.
    "Test1": [f"{CART}.Test1", f"{ORDER}.Test1"],
    "Inner#Deep": [f"{INNER}.Deep"],
    "checks/Cart.cs#CartTests#Rows": [f"{CART}.Rows(1)", f"{CART}.Rows(2)"],
    "Orders.cs##Test10": [f"{ORDER}.Test10"],
    "Shop.Tests#CartTests#Adds": [f"{CART}.Adds"],
}
BUILT = ["--no-build"]


@pytest.fixture(autouse=True)
def project(own_folder):
    copy_project("dotnet")


@pytest.fixture
def sdk(monkeypatch, tmp_path):
    root = TOOLS / "dotnet/lib/dotnet"
    if not root.exists():
        pytest.skip("needs the .NET SDK of .ci/setup.d/adapters.sh")
    variables = {
        "PATH": f"{root}{os.pathsep}{os.environ['PATH']}",
        "DOTNET_ROOT": str(root),
        "DOTNET_CLI_HOME": str(tmp_path / ".dotnet-home"),
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        # No server outlives the test.
        "MSBUILDDISABLENODEREUSE": "1",
        "UseSharedCompilation": "false",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


# One test, so that the project is built once.
@pytest.mark.slow
def test_the_adapter_against_dotnet(sdk):
    run = run_tests("dotnet", *ENTRIES)
    assert (run.status, run.ran) == (0, sorted(name for names in ENTRIES.values() for name in names))
    assert "warning:" not in run.stderr

    whole = run_tests("dotnet", out="whole", extra=[*BUILT, "--results-directory", "mine"], TEP_REPORT_FORMAT="default")
    assert (whole.status, len(whole.ran), len(whole.outcomes)) == (1, 14, 15)
    assert sorted((r["label"], r["outcome"], r["reason"]) for r in results_of("whole") if r["outcome"] != "pass") == [
        (f"{INNER}#Fails", "fail", "wanted 2, got 1"),
        (f"{INNER}#Skipped", "skipped", "not today"),
    ]
    (own_report,) = Path("mine").glob("*.trx")
    assert Path("results.trx").read_bytes() == own_report.read_bytes()
    again = run_tests("dotnet", options=["--rerun-failed", "whole"])
    assert (again.status, again.ran) == (1, [f"{INNER}.Fails"])

    # Older reports say that other tests passed.
    unusable = ["Skipped", "CartTests#Test", "CartTests#b&c=~!", "checks/Cart.cs#NotOne#Test1", "Shop#CartTests#Adds"]
    run = run_tests("dotnet", "Deep", *unusable, extra=BUILT)
    assert (run.status, run.ran, list(run.outcomes.values()).count("pass")) == (1, [f"{INNER}.Deep"], 1)
    assert "5 requested tests did not run:\n  " + "\n  ".join(unusable) in run.stderr

    # The known failure must not hide a test host that ends early, or an error of the framework.
    known = {"options": accept_failures("whole"), "extra": BUILT}
    assert run_tests("dotnet", **known).status == 0
    for variable, message in [("EXIT", "aborted"), ("FRAMEWORK_ERROR", "cannot clean up")]:
        run = run_tests("dotnet", **known, **{variable: "cannot clean up"})
        assert run.status == 1
        assert message in run.stderr

    # Nor a project that leaves no report.
    Path("unbuilt").mkdir()
    Path("unbuilt/Other.csproj").write_text(Path("Shop.csproj").read_text())
    Path("all.slnx").write_text(
        '<Solution><Project Path="Shop.csproj"/><Project Path="unbuilt/Other.csproj"/></Solution>'
    )
    run = run_tests("dotnet", options=known["options"], extra=["all.slnx", *BUILT])
    assert run.status == 1
    assert "dotnet began 2 test runs, but left 1 report" in run.stderr


def read_sample():
    return read_trx(Path("sample.trx"), ClassFiles((), Path(), "+"))


def test_rows_and_outcomes_in_the_form_that_mstest_writes():
    results, problems = read_sample()
    assert [(str(r.entry), r.verdict.outcome, r.verdict.seconds, r.verdict.reason) for r in results] == [
        (f"{CART}#Test1", "pass", 62.5, ""),
        (f"{CART}#Test10", "fail", 0.25, "Expected 2"),
        (f"{CART}#Rows (1)", "pass", None, ""),
        (f"{CART}#Rows (2)", "timeout", None, ""),
        (f"{INNER}#Deep", "skipped", None, ""),
    ]
    assert problems == []


def test_the_summary_is_held_against_the_results():
    failed = (
        '<RunInfo outcome="Error"><Text>[xUnit.net 00:00:00.31] Shop.Tests.CartTests.Test10 [FAIL]</Text></RunInfo>'
    )
    summary = f'<ResultSummary><Counters total="9"/><RunInfos>{failed}</RunInfos></ResultSummary></TestRun>'
    Path("sample.trx").write_text(Path("sample.trx").read_text().replace("</TestRun>", summary))
    assert read_sample()[1] == ["sample.trx counts tests: 9, but 6 could be read"]


def test_a_damaged_report_is_named():
    Path("sample.trx").write_text("<TestRun>\n")
    with pytest.raises(FrameworkError, match=r"sample\.trx:2: invalid XML"):
        read_sample()
