"""turnt, beside golden tests: the same files and the same `tr`, on all cores. turnt checks only stdout here."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import Sample, testdriver, timed

from peers import Contest

CONFIG = """
[suites.cli]
cases = [{ input = "tests/*.in", stdout = "{stem}.out", stderr = "{stem}.err", status = "{stem}.status" }]

[executors.tr]
each = "tr a-z A-Z"
"""


def _write_tests(count: int, are_right: bool) -> list[Path]:
    """Returns the inputs."""
    Path(f"golden-{count}/tests").mkdir(parents=True, exist_ok=True)
    Path(f"golden-{count}/testdriver.toml").write_text(CONFIG, encoding="utf-8")
    Path(f"golden-{count}/turnt.toml").write_text('command = "tr a-z A-Z < {filename}"\n', encoding="utf-8")
    inputs = [Path(f"golden-{count}/tests/{number}.in") for number in range(count)]
    for path in inputs:
        text = "".join(f"line {line} of test {path.stem}\n" for line in range(20))
        path.write_text(text, encoding="utf-8")
        expected = text if are_right else text.replace("line 7", "old")
        path.with_suffix(".out").write_text(expected.upper(), encoding="utf-8")
    return inputs


def contest(count: int, updates: bool = False) -> Contest:
    """Before an update, every expected file is made wrong."""
    status = 1 if updates else 0

    def theirs(inputs: list[Path]) -> Sample:
        return timed(["turnt", "-j", *(["--save"] if updates else []), *map(str, inputs)], status)

    def ours(inputs: list[Path]) -> Sample:
        options = ["--config", f"golden-{count}/testdriver.toml", "--jobs", len(os.sched_getaffinity(0))]
        return testdriver(*options, "--out", "run", *(["--update"] if updates else []), status=status)

    def measure(tool: Callable[[list[Path]], Sample]) -> Sample:
        inputs = _write_tests(count, are_right=not updates)
        sample = tool(inputs)
        if any(path.read_bytes().upper() != path.with_suffix(".out").read_bytes() for path in inputs):
            sys.exit(f"{tool.__name__}: an expected file is wrong after the run")
        return sample

    job = f"{count:,} golden tests, all updated" if updates else f"{count:,} golden tests"
    return Contest(job, "turnt", partial(measure, theirs), partial(measure, ours))
