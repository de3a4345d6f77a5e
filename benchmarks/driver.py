"""What the driver costs: python benchmarks/driver.py FOLDER [--rounds N] [--rows NAME...]

FOLDER holds DDT's collation_test.json and collation_verify.json. "Bare pipe" is the executor reading
prepared lines from a file into /dev/null. Needs Linux, Node, a C compiler and 1.5 GB of scratch space.
"""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path

from measuring import Case, Sample, in_turns, scratch_folder, testdriver, timed
from workloads import NODE, cached, collation, known_issues, null, record, run, shards, words

MANY = 2_000_000


@dataclass(frozen=True)
class Row:
    """A case, the case that it is held against, and the ratio and memory that it should stay within."""

    title: str
    against: str = ""
    ratio: float = math.inf
    megabytes: float = math.inf


ROWS = {
    "repeat": Row("435,495 collation tests, Node, repeat run", "bare pipe", 1.1),
    "auto": Row("The same with `--jobs auto`", "bare pipe", 0.85),
    "pair": Row("The same, first read of DDT's pair", "bare pipe", 1.6, 120),
    "native": Row("The same, first read of a native suite", "bare pipe", 1.25),
    "utf8": Row("The same, with raw UTF-8 in place of escapes", "bare pipe", 1.25),
    "compact": Row("2 million tests, null executor, compact replies"),
    "spaces": Row("The same, replies with spaces", "compact", 1.25),
    "fields": Row("The same, replies with other fields", "compact", 1.5),
    "first": Row("The same, first read", "compact", 2),
    "limit": Row("The same, `--limit 1`", "ten tests", 1.5, 80),
    "label": Row("The same, one `--label`", megabytes=100),
    "shard": Row("The same, `--shard 1/50`", "compact", 0.6, 100),
    "diff": Row("The same, `diff` of two runs", megabytes=150),
    "per-process": Row("The same, `--per-process 8000`", megabytes=100),
    "buffers": Row("5 million, first read, an executor that buffers", megabytes=200),
    "merge": Row("500,000 tests, `merge` of four shards", megabytes=120),
    "known": Row("Half of the collation tests fail, with `--known`", "repeat", 1.7),
}


def cases(folder: Path) -> dict[str, Case]:
    pair = folder / "collation_test.json"

    def many(*options: object, style: str = "compact") -> Sample:
        return run(null(style), cached(null(), words(MANY)), *options)

    def with_known_issues() -> Sample:
        half = collation(folder, "half")
        return run("node", half, "--known", known_issues("node", half))

    return {
        "bare pipe": lambda: timed(f"{NODE} < {collation(folder, 'requests')}"),
        "repeat": lambda: run("node", cached("node", pair)),
        "auto": lambda: run("node", cached("node", pair), "--jobs", "auto"),
        "pair": lambda: run("node", pair, first_read=True),
        "native": lambda: run("node", collation(folder, "native"), first_read=True),
        "utf8": lambda: run("node", collation(folder, "utf8"), first_read=True),
        "known": with_known_issues,
        "compact": many,
        "spaces": lambda: many(style="spaces"),
        "fields": lambda: many(style="fields"),
        "first": lambda: run(null(), words(MANY), first_read=True),
        "ten tests": lambda: run(null(), words(10)),
        "limit": lambda: many("--limit", 1),
        "label": lambda: many("--label", "1234567"),
        "shard": lambda: many("--shard", "1/50"),
        "diff": lambda: testdriver("diff", record(words(MANY)), record(words(MANY), "--timeout", "11")),
        "per-process": lambda: many("--per-process", 8000),
        "buffers": lambda: run(null("buffers"), words(5_000_000), first_read=True),
        "merge": lambda: testdriver("merge", *shards(words(500_000)), "--out", "run"),
    }


def print_row(row: Row, ours: Sample, base: Sample | None) -> None:
    ratio = ours.seconds / base.seconds if base else 0.0
    against = f"{row.against} | {ratio:.2f} | {ours.cpu_seconds / base.cpu_seconds:.2f}" if base else " | | "
    limits = [f"{most:g}{unit}" for most, unit in ((row.ratio, ""), (row.megabytes, " MB")) if most < math.inf]
    is_met = ratio <= row.ratio and ours.megabytes <= row.megabytes
    target = "; ".join(limits) + ("" if is_met else " **missed**")
    used = f"{ours.cpu_seconds:.2f} | {ours.megabytes:.0f}"
    print(f"| {row.title} | {ours.seconds:.2f} | {against} | {used} | {target} |")


def report(folder: Path, names: list[str], rounds: int) -> None:
    needed = {*names, *(ROWS[name].against for name in names)}
    of = in_turns({name: case for name, case in cases(folder).items() if name in needed}, rounds)
    print("| Case | Seconds | Against | Ratio | CPU ratio | CPU seconds | MB | At most |")
    print("|---|--:|---|--:|--:|--:|--:|---|")
    for name in names:
        print_row(ROWS[name], of[name], of.get(ROWS[name].against))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve(strict=True))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    given = parser.parse_args()
    with scratch_folder():
        report(given.folder, given.rows, given.rounds)
