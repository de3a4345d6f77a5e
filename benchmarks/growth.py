"""How each command grows with a suite of ten times the size: python benchmarks/growth.py [--rows NAME...]

Both sizes have the same 100 failures, so the memory that is added belongs to passing tests. Needs Linux and a C
compiler.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import Sample, in_turns, scratch_folder, testdriver
from workloads import csv_project, null, record, run, shards, tree_project, words

TESTS = 1_000_000
TREE_TESTS = 50_000


def suite(tests: int) -> str:
    return words(tests, failing_every=tests // 100)


def renumbered(tests: int) -> str:
    """The same tests with other labels, so that each must be found again by its input."""
    return words(tests, failing_every=tests // 100, first_label=tests)


def two_runs(tests: int) -> tuple[str, str]:
    return record(suite(tests)), record(renumbered(tests))


def accept(tests: int, again: bool = False) -> Sample:
    if not again:
        Path(f"{tests}.toml").unlink(missing_ok=True)
    elif not Path(f"{tests}.toml").exists():
        accept(tests)
    return testdriver("accept", record(suite(tests)), "--known", f"{tests}.toml")


def run_project(config: str) -> Sample:
    return testdriver("--config", config, "--exec", null("text"), "--out", "run", first_read=True)


COMMANDS: dict[str, Callable[[int], Sample]] = {
    "run": lambda tests: run(null(), suite(tests), first_read=True, status=1),
    "results": lambda tests: testdriver("results", record(suite(tests))),
    "explain": lambda tests: testdriver("explain", record(suite(tests))),
    "diff": lambda tests: testdriver("diff", *two_runs(tests)),
    "compare": lambda tests: testdriver("compare", *two_runs(tests)),
    "accept": accept,
    "accept-again": partial(accept, again=True),
    "report": lambda tests: testdriver("report", record(suite(tests)), "--html", "r.html", "--junit", "r.xml"),
    "merge": lambda tests: testdriver("merge", *shards(suite(tests)), "--out", "run", status=1),
    "csv": lambda tests: run_project(csv_project(tests)),
    "tree": lambda tests: run_project(tree_project(files=2 * tests)),
}


def report(names: list[str], rounds: int) -> None:
    sizes = {name: TREE_TESTS if name == "tree" else TESTS for name in names}
    cases = {f"{n} {tests}": partial(COMMANDS[n], tests) for n, size in sizes.items() for tests in (size // 10, size)}
    of = in_turns(cases, rounds)
    print("| Case | Tests | Seconds | Against a tenth | In CPU time | MB | Bytes for each added test |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, size in sizes.items():
        small, large = of[f"{name} {size // 10}"], of[f"{name} {size}"]
        added = (large.megabytes - small.megabytes) * 1e6 / (size - size // 10)
        times = (
            f"{large.seconds:.2f} | {large.seconds / small.seconds:.1f} | {large.cpu_seconds / small.cpu_seconds:.1f}"
        )
        print(f"| `{name}` | {size:,} | {times} | {large.megabytes:.0f} | {added:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--rows", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    given = parser.parse_args()
    with scratch_folder():
        report(given.rows, given.rounds)
