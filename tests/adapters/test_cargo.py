from pathlib import Path

import pytest
from support import needs, results_of
from support.frameworks import copy_project, run_tests

pytestmark = [pytest.mark.slow, needs("cargo")]


@pytest.fixture(autouse=True)
def project(own_folder, monkeypatch):
    copy_project("cargo")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)


def test_runs_exactly_what_was_requested():
    entries = ["test1", "checks#t", "src/lib.rs##y", "tests/api.rs##z", "src/cart.rs#checks#u", "panics"]
    run = run_tests("cargo", *entries, extra=["--workspace"])
    assert run.status == 0
    assert run.ran == [
        "api::tests::test1",
        "api::tests::z",
        "shop::cart::checks::t",
        "shop::cart::checks::u",
        "shop::tests::panics",
        "shop::tests::test1",
        "shop::tests::y",
    ]
    assert "warning" not in run.stderr


def test_one_doc_test_among_others_on_the_same_line_number():
    Path("src/cart.rs").write_text('\n\n\n\n/// ```\n/// shop::witness("doc other");\n/// ```\npub fn other() {}\n')
    run = run_tests("cargo", "witness")
    assert (run.status, run.ran) == (0, ["doc witness"])


def test_requested_tests_that_did_not_run_fail_by_name():
    run = run_tests("cargo", "test10", "skipped", "--list")
    assert (run.status, run.ran) == (1, ["shop::tests::test10"])
    assert "2 requested tests did not run:\n  skipped\n  --list" in run.stderr
    assert run_tests("cargo", "skipped", extra=["--", "--include-ignored"]).status == 0


def test_a_whole_run_is_recorded_and_its_failure_repeated():
    whole = run_tests("cargo", out="whole", CARGO_TERM_COLOR="always")
    assert (whole.status, len(whole.ran), len(whole.outcomes)) == (101, 15, 16)
    assert [(r["label"], r["outcome"], r["reason"]) for r in results_of("whole") if r["outcome"] != "pass"] == [
        ("src/lib.rs#tests#fails", "fail", "wanted 2, got 1"),
        ("src/lib.rs#tests#skipped", "skipped", "not today"),
    ]
    again = run_tests("cargo", options=["--rerun-failed", "whole"], extra=["--", "--nocapture", "--test-threads=1"])
    assert (again.status, again.ran) == (101, ["shop::tests::fails"])
    assert again.outcomes["src/lib.rs#tests#fails"] == "fail"

    assert run_tests("cargo", options=["--baseline", "whole"]).status == 0
    Path("tests/dies.rs").write_text("#[test] fn dies() { std::process::exit(3) }")
    run = run_tests("cargo", options=["--baseline", "whole"])
    assert run.status == 101
    assert "the test program of dies ended abnormally" in run.stderr


def test_what_does_not_compile_fails_the_requested_tests():
    Path("src/cart.rs").write_text("fn (")
    run = run_tests("cargo", "test10")
    assert (run.status, run.outcomes) == (101, {"test10": "not_run"})
    assert "src/cart.rs" in run.stdout
