"""toml-test's own runner, beside `each`: the same decoder, on the runner's tests for TOML 1.0, on all cores."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

from measuring import testdriver, timed

from peers import Contest
from testdriver.api import open_run

CONFIG = """
[suites.toml]
root = "tests"
compare = "toml-test"
cases = [{ input = "valid/**/*.toml", expect = "{stem}.json" }, { input = "invalid/**/*.toml", reject = true }]

[executors.burntsushi]
each = "toml-test-decoder"
stdout = "json"
reject = [1]
"""
THEIRS = ["toml-test", "test", "-toml=1.0", "-decoder=toml-test-decoder", "-timeout=10s"]
OURS = ["--config", "toml/testdriver.toml", "--jobs", "auto", "--out", "run", "--exit-zero"]


@cache
def contest() -> Contest:
    subprocess.run(["toml-test", "copy", "-toml=1.0", "toml/tests"], check=True, capture_output=True)
    Path("toml/testdriver.toml").write_text(CONFIG, encoding="utf-8")
    first = subprocess.run([*THEIRS, "-json"], capture_output=True)
    counts = json.loads(first.stdout)
    passed = counts["passed_valid"] + counts["passed_invalid"]
    total = passed + counts["failed_valid"] + counts["failed_invalid"]
    testdriver(*OURS)
    ours = open_run("run")
    if (ours.counts["pass"], ours.total) != (passed, total):
        sys.exit(f"toml-test passes {passed} of {total}, and testdriver {ours.counts['pass']} of {ours.total}")
    job = f"{total} TOML tests, a process for each"
    return Contest(job, "toml-test", lambda: timed(THEIRS, first.returncode), lambda: testdriver(*OURS))
