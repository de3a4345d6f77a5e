"""The command line, and the reading of TRX. A script stands in for `dotnet`, whose test frameworks need NuGet."""

import shutil
from pathlib import Path

import pytest
from support import results_of
from support.frameworks import copy_project, run_tests, write_program

pytestmark = pytest.mark.slow

NOTE_ARGUMENTS = "printf '%s\\n' \"$@\" >arguments"
WRITE_REPORT = "mkdir -p TestResults; cp sample.trx TestResults/new.trx; exit 1"


@pytest.fixture(autouse=True)
def project(own_folder):
    copy_project("dotnet")
    write_program(".dotnet/dotnet", NOTE_ARGUMENTS)


def arguments():
    return Path("arguments").read_text().splitlines()


@pytest.mark.parametrize(
    ("entries", "full_names"),
    [
        (["Ships"], ["Shop.More.OrderTests.Ships"]),
        (["Test1"], ["Shop.More.OrderTests.Test1", "Shop.Tests.CartTests.Test1", "Shop.Tests.CartTests+Inner.Test1"]),
        (["Inner#Deep"], ["Shop.Tests.CartTests+Inner.Deep"]),
        (["Other.Language#a|Other.Language#b&c=~!"], ["Other.Language.a", "Other.Language.b\\&c\\=\\~\\!"]),
        (["more/Orders.cs##Ships"], ["Shop.More.OrderTests.Ships"]),
        (
            ["checks/Cart.cs#CartTests#Rows(row: 1)", "more/Orders.cs#OrderTests#Test10"],
            ["Shop.Tests.CartTests.Rows", "Shop.More.OrderTests.Test10"],
        ),
    ],
)
def test_the_filter_holds_whole_escaped_names(entries, full_names):
    run_tests("dotnet", *entries)
    conditions = [f"FullyQualifiedName{test}" for name in full_names for test in (f"={name}", f"~{name}\\(")]
    assert arguments()[-2:] == ["--filter", "|".join(conditions)]


def test_extra_arguments_follow_the_command():
    run_tests("dotnet", extra=["--results-directory", "mine", "-p:Version=1.10", "--", "NUnit.Workers=2"])
    expected = ["test", "--logger", "trx", "--results-directory", "mine", "-p:Version=1.10", "--", "NUnit.Workers=2"]
    assert arguments() == expected


def test_a_name_that_no_class_has_starts_nothing():
    run = run_tests("dotnet", "Test", "checks/Cart.cs#NotOne#Test1", "checks/Cart.cs#NotTwo#Test1")
    assert (run.status, set(run.outcomes.values())) == (1, {"not_run"})
    assert not Path("arguments").exists()


def test_trx_is_read_and_handed_over():
    write_program(".dotnet/dotnet", WRITE_REPORT)
    assert run_tests("dotnet", TEP_REPORT_FORMAT="default").status == 1
    assert [(r["label"], r["outcome"], r.get("seconds"), r.get("reason")) for r in results_of("record")] == [
        ("Shop.Tests.CartTests#Test1", "pass", 62.5, None),
        ("Shop.Tests.CartTests#Test10", "fail", 0.25, "Expected 2"),
        ("Shop.Tests.CartTests#Rows (1)", "pass", None, None),
        ("Shop.Tests.CartTests#Rows (2)", "timeout", None, None),
        ("Shop.Tests.CartTests+Inner#Deep", "skipped", None, None),
    ]
    assert Path("results.trx").read_bytes() == Path("sample.trx").read_bytes()


def test_results_are_held_against_the_request():
    write_program(".dotnet/dotnet", WRITE_REPORT)
    run = run_tests("dotnet", "checks/Cart.cs##Test1", "CartTests#Rows", "Deep")
    assert "1 requested test did not run:\n  Deep\n" in run.stderr
    assert "1 test ran without a request:\n  Shop.Tests.CartTests#Test10\n" in run.stderr


def test_a_stale_report_is_not_read():
    Path("TestResults").mkdir()
    shutil.copy("sample.trx", "TestResults/old.trx")
    run = run_tests("dotnet", "Test1")
    assert (run.status, run.outcomes) == (1, {"Test1": "not_run"})


def test_a_damaged_report_is_named():
    write_program(".dotnet/dotnet", "mkdir TestResults; echo '<TestRun>' >TestResults/new.trx")
    run = run_tests("dotnet")
    assert run.status == 1
    assert "new.trx:2: invalid XML" in run.stderr
