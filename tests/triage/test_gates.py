"""The gates, with real programs and files: nothing that got worse is green."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, write_suite

pytestmark = pytest.mark.slow

CONFIG = '[executors.lib]\ncall = "python:lib.py:check"\nargs = ["amount"]\n'
KNOWN = ["--known", "known.toml"]


def project(limit, data='data = "tests"\n'):
    """A function that wrongly refuses each amount from the limit on."""
    Path("tests").mkdir(exist_ok=True)
    Path("lib.py").write_text(f"def check(amount):\n    return int(amount) < {limit}\n")
    # Python misses an edit that keeps the size of a file and the second of its time.
    shutil.rmtree("__pycache__", ignore_errors=True)
    Path("testdriver.toml").write_text(data + CONFIG)


def write_amounts(*amounts, file="tests/pay.jsonl"):
    write_suite(file, [{"label": str(n), "amount": amount, "verify": True} for n, amount in enumerate(amounts)])


def status(*words):
    return cli(*words or ["run"]).returncode


def test_amounts_that_look_like_line_numbers_are_inputs():
    def write(amounts, header=()):
        tests = [{"label": n, "name": n, "amount": a, "verify": True} for n, a in zip("abcd", amounts, strict=True)]
        write_suite("tests/pay.jsonl", [*header, *tests])

    project(30)
    write([10, 20, 30, 40])
    assert status("--out", "old") == 1 and status("accept", "old", *KNOWN) == 0
    assert "ignore" not in Path("known.toml").read_text()
    project(9)
    write([1, 2, 10, 20])
    assert status("--baseline", "old", "--out", "new") == status("diff", "old", "new") == status(*KNOWN) == 1
    write([1, 2, 10, 20], [{"suite": {"format": 1, "bookkeeping": ["amount"]}}])
    assert status("--baseline", "old") == 0


@pytest.mark.parametrize(("limit", "passed"), [(30, "--no-passed"), (30, "--passed"), (99, "--passed")])
def test_an_ignored_field_that_is_not_declared_holds_only_for_the_accepted_data(limit, passed):
    def write(amounts, header=()):
        tests = [{"label": n, "name": n, "amount": a, "verify": True} for n, a in zip("abcd", amounts, strict=True)]
        write_suite("tests/pay.jsonl", [*header, *tests])

    project(limit)
    write([10, 20, 30, 40], [{"suite": {"bookkeeping": ["amount"]}}])
    status("--out", "old")
    assert status("accept", "old", passed, *KNOWN) == status(*KNOWN) == 0
    # The last two still fail, or all still pass, but they are other tests.
    project(9 if limit == 30 else limit)
    write([1, 2, 10, 20])
    done = cli(*KNOWN)
    assert (done.returncode, '"bookkeeping": ["amount"]' in done.stdout + done.stderr) == (2, True)
    assert status("accept", *KNOWN) == status(*KNOWN) == 0
    assert "ignore" not in Path("known.toml").read_text()


def test_a_bare_baseline_keeps_failing_until_the_regression_is_mended():
    project(30)
    write_amounts(10, 20, 30)
    assert status() == 1 and status("--baseline") == 0
    project(5)
    assert [status("--baseline") for _ in range(3)] == [1, 1, 1]
    project(100)
    assert status("--baseline") == 0
    project(30)
    assert status("--baseline") == 1


@pytest.mark.parametrize("look", [["--rerun-failed"], ["--label", "0"], ["--type", "pay"]])
def test_looking_into_a_regression_does_not_make_it_the_baseline(look):
    project(30)
    write_amounts(10, 20)
    # An absolute path is stored with a stand-in for the project.
    assert status("--out", "good") == 0
    project(15)
    assert status("--baseline", Path("good").absolute()) == 1
    project(5)
    assert [status(*look), status(*look), status("--baseline")] == [1, 1, 1]
    project(15)
    assert status("--baseline") == 1
    project(30)
    assert status("--baseline") == 0


def test_a_selection_that_passes_against_the_baseline_does_not_end_a_regression():
    project(30)
    write_amounts(10, 20)
    assert status("--out", "good") == 0
    project(15)
    assert status("--baseline") == 1
    assert [status("--label", "0", "--baseline"), status("--label", "1"), status("--baseline")] == [0, 1, 1]


def test_a_test_that_the_suite_now_skips_is_a_change_of_the_data():
    table = '[suites.pay]\nfiles = "pay.json"\ninput = "amount"\nexpect = "fine"\n'
    project(30, table)
    Path("pay.json").write_text(json.dumps([{"amount": amount, "fine": True} for amount in (10, 20)]))
    assert status("--out", "old") == 0
    project(30, table + 'skip_if = "amount is 20"\n')
    assert status("--out", "new") == 0
    totals = json.loads(cli("diff", "old", "new", "--json").stdout)
    assert (totals["regressions"], totals["data_changed"], totals["implementation_changed"]) == (1, True, False)


def test_rerun_failed_follows_a_failure_to_its_new_label_or_doubts():
    project(30)
    write_amounts(10, 20, 30)
    assert status("--out", "first") == 1
    write_amounts(5, 10, 20, 30)
    assert status("--rerun-failed", "first", "--out", "again") == 1
    assert outcomes_of("again") == {"3": "fail"}
    write_amounts(5, 10, 20, 31)
    done = cli("--rerun-failed", "first")
    assert (done.returncode, "pay#2" in done.stdout + done.stderr) == (2, True)


def test_rerun_failed_doubts_a_failure_whose_label_was_made_of_its_input():
    project(30, '[suites.pay]\nfiles = "pay.csv"\ninput = "amount"\nexpect = "fine"\n')
    Path("lib.py").write_text("def check(amount):\n    return 'yes' if int(amount) < 30 else 'no'\n")
    Path("pay.csv").write_text("amount,fine\n10,yes\n30,yes\n50,yes\n")
    assert status("--out", "first") == 1
    Path("lib.py").write_text("def check(amount):\n    return 'yes' if int(amount) < 40 else 'no'\n")
    Path("pay.csv").write_text("amount,fine\n10,yes\n30,yes\n51,yes\n")
    assert status("--rerun-failed", "first") in (1, 2)


def test_a_test_that_loses_its_expectation_is_a_lost_pass():
    project(100)
    tests = [{"label": "a", "amount": 1, "verify": True}, {"label": "b", "amount": 2, "verify": True}]
    write_suite("tests/pay.jsonl", tests)
    assert status("--out", "old") == status("accept", "old", *KNOWN) == 0
    write_suite("tests/pay.jsonl", [tests[0], {"label": "b", "amount": 2, "compare": "accepted"}])
    done = cli(*KNOWN)
    assert (done.returncode, '1 now without an expectation (such as "b")' in done.stderr) == (1, True)
    assert status("--baseline", "old") == status("diff", "old") == 1
    assert json.loads(cli("accept", *KNOWN, "--json").stdout)["lost"] == 1
    assert status(*KNOWN) == 0


def test_a_suite_that_vanishes_is_lost_unless_it_was_deselected():
    project(100)
    write_amounts(1, 2)
    write_amounts(3, file="tests/refund.jsonl")
    assert status() == status("accept", *KNOWN) == 0
    assert status(*KNOWN, "--type", "pay") == status(*KNOWN, "--data", "tests/pay.jsonl") == 0
    Path("tests/refund.jsonl").unlink()
    done = cli(*KNOWN)
    assert (done.returncode, "the run no longer has that suite" in done.stderr) == (1, True)
    assert status("accept", *KNOWN) == status(*KNOWN) == 0


def test_a_known_issue_for_one_system():
    project(1)
    write_amounts(5)
    here = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    for name in ("linux", "macos", "windows"):
        Path("known.toml").write_text(f'[[issue]]\nreason = "r"\nos = "{name}"\nlabels = "0"\nactual = false\n')
        assert status(*KNOWN) == (0 if name == here else 1)
