"""DDT's driver and verifier. Both sides run DDT's own Node executor, judge its answers and write an HTML report."""

import json
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from measuring import Sample, testdriver, timed

from peers import Contest
from testdriver.api import open_run

# Those of Node's entry in DDT's run_config.json. The public data has no datetime_fmt for ICU 78.
TYPES = ("collation", "list_fmt", "number_fmt", "lang_names", "likely_subtags", "rdt_fmt", "plural_rules", "segmenter")
PER_EXECUTION = 10_000


def _copy(checkout: Path, data: Path) -> None:
    """DDT's scripts write their logs beside themselves, so they run in a copy."""
    for folder in ("testdriver", "verifier", "executors/node"):
        shutil.copytree(checkout / folder, Path("ddt", folder))
    shutil.copy(checkout / "logging.conf", "ddt")
    Path("ddt/DATA/testData").mkdir(parents=True)
    Path("ddt/DATA/testData/icu78").symlink_to(data)


def _theirs(types: Sequence[str]) -> Sample:
    for folder in ("testOutput", "testReports"):
        shutil.rmtree(Path("ddt/DATA", folder), ignore_errors=True)
    Path("ddt/DATA/testReports").mkdir()
    options = f"--file_base ../DATA --exec node --test_type {' '.join(types)}"
    driver = f"{sys.executable} testdriver.py {options} --icu_version icu78 --per_execution {PER_EXECUTION}"
    return timed(f"cd ddt/testdriver && {driver} && cd ../verifier && {sys.executable} verifier.py {options}")


def _ours(types: Sequence[str]) -> Sample:
    tests = ["--file_base", "ddt/DATA", "--icu_version", "icu78", "--test_type", *types]
    options = ["--jobs", "auto", "--out", "run", "--html", "report.html", "--exit-zero"]
    sample = testdriver("--exec", "node ddt/executors/node/executor.js", *tests, *options, first_read=True)
    _check_same_passes()
    return sample


def _check_same_passes() -> None:
    """DDT's scripts exit with 0 whatever happens. Its driver drops one test after each full batch."""
    summary = json.loads(Path("ddt/DATA/testReports/exec_summary.json").read_bytes())
    theirs, ours = sum(entry["pass_count"] for entries in summary.values() for entry in entries), open_run("run")
    if not 0 <= ours.counts["pass"] - theirs <= ours.total // PER_EXECUTION:
        sys.exit(f"DDT's verifier counts {theirs} passes, and testdriver {ours.counts['pass']}")


def contests(checkout: Path, data: Path) -> list[Contest]:
    """`data` has the test and verify files for ICU 78."""
    _copy(checkout, data)
    jobs = {"474,390 ICU tests of eight types": TYPES, "2,173 ICU tests of one type": ("lang_names",)}
    return [
        Contest(f"{job}, first read", "DDT's driver and verifier", partial(_theirs, types), partial(_ours, types))
        for job, types in jobs.items()
    ]
