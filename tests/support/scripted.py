"""Runs suites through scripted_executor.py."""

import shlex
import sys
from pathlib import Path

from support import cli, is_running, results_of, wait_until, write_suite


def scripted(*habits):
    return shlex.join([sys.executable, "-SE", str(Path(__file__).with_name("scripted_executor.py")), *habits])


def sound_tests(count):
    return [{"label": f"t{n}", "say": f"v{n}", "verify": f"v{n}"} for n in range(count)]


def logged(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def run_scripted(tests, *options, habits=(), cli=cli):
    """The finished command and the results by label. No process may outlive the run."""
    write_suite("demo.jsonl", tests)
    logs = {"PID_LOG": "pids.log", "TEST_LOG": "tests.log"}
    done = cli("--exec", scripted(*habits), "--data", "demo.jsonl", "--out", "run", *options, env=logs)
    wait_until(lambda: not any(map(is_running, logged("pids.log"))), 10)
    results = results_of("run")
    by_label = {result["label"]: result for result in results}
    assert len(by_label) == len(results)
    return done, by_label


def not_passing(results):
    return {label: result["outcome"] for label, result in results.items() if result["outcome"] != "pass"}
