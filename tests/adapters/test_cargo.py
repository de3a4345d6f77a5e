from pathlib import Path

import pytest
from support import needs, results_of
from support.frameworks import accept_failures, copy_project, run_tests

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


NOISY = """
use std::io::Write;
fn say(text: &str) { let mut out = std::io::stdout(); write!(out, "{text}").unwrap(); out.flush().unwrap(); }
fn is_set(name: &str) -> bool { std::env::var(name).is_ok() }
#[test] fn a_known() { panic!("old") }
#[test] fn b_prints() { say("no newline"); assert!(!is_set("BREAK")) }
#[test] fn c_imitates() { if is_set("IMITATE") { say("\\ntest ui/case.rs ... ok\\n") } }
#[test] fn d_exits() { if is_set("DIE") { std::process::exit(0) } }
#[test] fn e_last() {}
"""


def test_what_tests_print_neither_hides_nor_invents_a_test():
    Path("tests/noisy.rs").write_text(NOISY)

    def run_noisy(threads, **arguments):
        run = run_tests("cargo", extra=["--test=noisy", "--", f"--test-threads={threads}"], **arguments)
        return run.status, [(label.rpartition("#")[2], outcome) for label, outcome in run.outcomes.items()]

    def expected(*outcomes):
        return list(zip(["a_known", "b_prints", "c_imitates", "d_exits", "e_last"], outcomes, strict=True))

    # With several threads, a test's line is printed after its output.
    assert run_noisy(2) == (101, expected("fail", "pass", "pass", "pass", "pass"))
    known = accept_failures()
    assert run_noisy(2, options=known, BREAK="1") == (101, expected("fail", "fail", "pass", "pass", "pass"))
    assert run_noisy(1, options=known, IMITATE="1") == (0, expected("fail", "pass", "pass", "pass", "pass"))
    status, outcomes = run_noisy(1, options=known, DIE="1")
    assert (status, outcomes[3:]) == (1, [("d_exits", "crash"), ("e_last", "not_run")])


def test_a_quiet_config_hides_no_result():
    Path(".cargo").mkdir()
    Path(".cargo/config.toml").write_text("[term]\nquiet = true\n")
    run = run_tests("cargo", "tests/api.rs##z")
    assert (run.status, run.outcomes) == (0, {"tests/api.rs#tests#z": "pass"})


def test_results_that_fall_short_of_the_totals_fail_the_run():
    run = run_tests("cargo", extra=["--test=api", "--", "--format=terse"])
    assert (run.status, set(run.outcomes.values())) == (1, {"not_run"})
    assert "but 0 could be read" in run.stderr


def test_both_batches_of_doc_tests_are_read():
    manifest = Path("Cargo.toml")
    manifest.write_text(manifest.read_text().replace("2021", "2024"))
    examples = {"merged": "```\n/// panic!();", "apart": "```compile_fail\n/// let fine = 1;"}
    Path("src/cart.rs").write_text(
        "".join(f"/// {code}\n/// ```\npub fn {name}() {{}}\n" for name, code in examples.items())
    )
    assert run_tests("cargo", extra=["--doc"]).outcomes == {
        "src/cart.rs#doc#cart::merged (line 1)": "fail",
        "src/cart.rs#doc#cart::apart (line 5)": "fail",
        "src/lib.rs#doc#witness (line 5)": "pass",
    }


def test_a_known_failure_does_not_hide_a_crash_at_exit():
    Path("tests/late.rs").write_text(
        'extern "C" { fn atexit(handler: extern "C" fn()) -> i32; }\n'
        'extern "C" fn die() { if std::env::var("DIE").is_ok() { std::process::abort() } }\n'
        '#[test] fn old() { unsafe { atexit(die) }; panic!("old") }\n'
    )
    extra = ["--test", "late"]
    run_tests("cargo", extra=extra)
    known = accept_failures()
    assert run_tests("cargo", options=known, extra=extra).status == 0
    run = run_tests("cargo", options=known, extra=extra, DIE="1")
    assert run.status == 101
    assert "the test program of late failed after its last test" in run.stderr
