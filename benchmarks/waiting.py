"""Where users wait: failures, first reads and short runs. Each row is a ratio within one run, beside its target.

    python benchmarks/waiting.py --earlier PATH/TO/testdriver --collation FOLDER [--rows NAME...]

Most rows use 200,000 short texts with unnumbered labels, and a function that turns them into capitals. In the failing
run, 55% fail for one cause. `--earlier` is release 611f33d, which some rows are held against. FOLDER has DDT's
collation pair. alternatives.py says how to install toml-test and turnt. A row that lacks one is left out.
"""

import argparse
import json
import math
import os
import random
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import growth
from measuring import Case, Sample, in_turns, scratch_folder, testdriver, timed
from peers import toml_test, turnt
from workloads import NODE, collation, csv_project, null, run

TESTS, MILLION = 200_000, 1_000_000
PROGRAMS = {
    "loud.py": "def loud(text): return text.upper()\ndef wrong(text): return text.upper().replace('E', 'e')\n",
    "loud.cjs": "exports.loud = (text) => text.toUpperCase();\n",
    "plain.py": "import json, loud\n"
    "assert all(loud.loud(test['text']) == test['loud'] for test in json.load(open('texts.json')))\n",
}
SOUND, WRONG, IN_NODE = "python:loud.py:loud", "python:loud.py:wrong", "node:loud.cjs:loud"
DECLARED = ("--input", "text", "--expect", "loud")


@dataclass(frozen=True)
class Row:
    """The case of the same name, the case that it is held against, and the ratio and memory to stay within."""

    title: str
    against: str
    ratio: float
    megabytes: float = math.inf


ROWS = {
    "failing": Row("The failing run, through a Python `call`", "earlier failing run", 1),
    "explain": Row("`explain`", "earlier failing run", 1),
    "diff": Row("`diff`", "earlier failing run", 1),
    "compare": Row("`compare`", "earlier failing run", 1, 150),
    "accept": Row("`accept`", "earlier failing run", 1),
    "html": Row("`report --html`", "earlier failing run", 1.5),
    "junit": Row("`report --junit`", "earlier failing run", 1),
    "publish": Row("`publish`", "earlier failing run", 1.5, 150),
    "diff-million": Row("`diff` of a million renumbered tests", "earlier diff", 0.2),
    "compare-million": Row("`compare` of them", "earlier compare", 0.2),
    "summary": Row("The summary of 80 wrong answers of 1 MB", "--show 0", 1.5),
    "python": Row("A Python `call`", "earlier Node call", 1),
    "json": Row("A declared JSON suite, first run", "a plain script", 2),
    "csv": Row("A CSV of a million rows, first read", "earlier first read", 1 / 3),
    "toml-test": Row("toml-test through `each`, with `--jobs auto`", "its own runner", 1.1),
    "auto": Row("A Python `call` with `--jobs auto`", "a job for each core", 1.05),
    "golden": Row("1,000 golden tests of `tr`, with a job for each core", "turnt -j", 0.65),
    "collation": Row("The first run of DDT's collation pair", "bare pipe", 1.2),
}


@cache
def texts() -> str:
    """Writes the programs and the declared suite `texts.json`, and returns a native suite of the same tests."""
    for name, code in PROGRAMS.items():
        Path(name).write_text(code, encoding="utf-8")
    chance, tests = random.Random(1), []
    for _ in range(TESTS):
        letters = chance.choices("abcdfghiklmnoprstu ", k=chance.randint(5, 20)) + ["e"] * (chance.random() < 0.55)
        text = "".join(chance.sample(letters, len(letters)))
        tests.append({"label": f"{chance.getrandbits(48):x}-{text[0]}", "text": text, "loud": text.upper()})
    Path("texts.json").write_text(json.dumps(tests), encoding="utf-8")
    native = ({"label": test["label"], "text": test["text"], "verify": test["loud"]} for test in tests)
    Path("texts.jsonl").write_text("".join(f"{json.dumps(test)}\n" for test in native), encoding="utf-8")
    return "texts.jsonl"


def called(function: str, out: str = "run") -> list[str]:
    return ["--call", function, "--data", texts(), "--out", out]


@cache
def recorded(name: str, function: str, executor: str) -> str:
    Path("one.toml").write_text(f'[executors.{executor}]\ncall = "{function}"\n', encoding="utf-8")
    testdriver("--config", "one.toml", "--data", texts(), "--out", name, "--exit-zero", "--show", 0)
    return name


def on_fresh_records(command: str, *options: str, after_sound: str = "", status: int = 0) -> Sample:
    """No command has read these records before, and it finds none of its own files. `after_sound` names an executor."""
    for leftover in ("sound", "wrong", "site"):
        shutil.rmtree(leftover, ignore_errors=True)
    Path("known.toml").unlink(missing_ok=True)
    records = [shutil.copytree(recorded("first-wrong", WRONG, "loud"), "wrong")]
    if after_sound:
        records.insert(0, shutil.copytree(recorded(f"first-{after_sound}", SOUND, after_sound), "sound"))
    return testdriver(command, *records, *options, status=status)


@cache
def large_answers() -> list[str]:
    texts()
    chance = random.Random(2)
    with Path("large.jsonl").open("w", encoding="utf-8") as file:
        for number in range(80):
            text = "".join(f"{''.join(chance.choices('abcdefghij ', k=49))}\n" for _ in range(20_000))
            print(json.dumps({"label": str(number), "text": text, "verify": text.upper()}), file=file)
    return ["--call", WRONG, "--data", "large.jsonl", "--out", "run"]


def cases(earlier: str, folder: Path) -> dict[str, Case]:
    def by_earlier(arguments: Callable[[], list[str]], status: int = 0, first_read: bool = False) -> Sample:
        words = arguments()
        if first_read:
            shutil.rmtree("earlier-cache", ignore_errors=True)
        return timed(["env", "TESTDRIVER_CACHE=earlier-cache", earlier, *words], status)

    @cache
    def earlier_runs() -> list[str]:
        suites = {"before": growth.suite(MILLION), "after": growth.renumbered(MILLION)}
        for out, suite in suites.items():
            by_earlier(partial(list, ["--exec", null(), "--data", suite, "--out", out]), status=1)
        return list(suites)

    def csv() -> list[str]:
        return ["--config", csv_project(MILLION), "--exec", null("text"), "--out", "run"]

    return {
        "earlier failing run": lambda: by_earlier(partial(called, WRONG, "earlier-run"), status=1),
        "failing": lambda: testdriver(*called(WRONG), status=1),
        "explain": lambda: on_fresh_records("explain"),
        "diff": lambda: on_fresh_records("diff", after_sound="loud", status=1),
        "compare": lambda: on_fresh_records("compare", after_sound="other"),
        "accept": lambda: on_fresh_records("accept", "--known", "known.toml"),
        "html": lambda: on_fresh_records("report", "--html", "report.html"),
        "junit": lambda: on_fresh_records("report", "--junit", "report.xml"),
        "publish": lambda: on_fresh_records("publish", "--into", "site"),
        "earlier diff": lambda: by_earlier(lambda: ["diff", *earlier_runs()]),
        "diff-million": lambda: growth.COMMANDS["diff"](MILLION),
        "earlier compare": lambda: by_earlier(lambda: ["compare", *earlier_runs()]),
        "compare-million": lambda: growth.COMMANDS["compare"](MILLION),
        "--show 0": lambda: testdriver(*large_answers(), "--show", 0, status=1),
        "summary": lambda: testdriver(*large_answers(), status=1),
        "earlier Node call": lambda: by_earlier(partial(called, IN_NODE, "earlier-run")),
        "python": lambda: testdriver(*called(SOUND)),
        "a plain script": lambda: timed([sys.executable, "plain.py"]),
        "json": lambda: testdriver(*called(SOUND)[:2], "--data", "texts.json", *DECLARED, first_read=True),
        "earlier first read": lambda: by_earlier(csv, first_read=True),
        "csv": lambda: testdriver(*csv(), first_read=True),
        "its own runner": lambda: toml_test.contest().theirs(),
        "toml-test": lambda: toml_test.contest().ours(),
        "a job for each core": lambda: testdriver(*called(SOUND), "--jobs", len(os.sched_getaffinity(0))),
        "auto": lambda: testdriver(*called(SOUND), "--jobs", "auto"),
        "turnt -j": turnt.contest(1000).theirs,
        "golden": turnt.contest(1000).ours,
        "bare pipe": lambda: timed(f"{NODE} < {collation(folder, 'requests')}"),
        "collation": lambda: run("node", folder / "collation_test.json", first_read=True),
    }


def report(given: argparse.Namespace) -> None:
    has = {
        "earlier": given.earlier,
        "bare": given.collation,
        "its": shutil.which("toml-test"),
        "turnt": shutil.which("turnt"),
    }
    names = [name for name in given.rows if has.get(ROWS[name].against.split()[0], True)]
    needed = {*names, *(ROWS[name].against for name in names)}
    of = in_turns({n: case for n, case in cases(given.earlier, given.collation).items() if n in needed}, given.rounds)
    print("| Case | Seconds | Against | Ratio | CPU ratio | MB | At most |\n|---|--:|---|--:|--:|--:|---|")
    for name in names:
        row, ours = ROWS[name], of[name]
        ratio = ours.seconds / of[row.against].seconds
        target = f"{row.ratio:.3g}" + (f"; {row.megabytes} MB" if row.megabytes < math.inf else "")
        verdict = "" if ratio <= row.ratio and ours.megabytes <= row.megabytes else " **missed**"
        against = f"{row.against}, {of[row.against].seconds:.2f} s"
        figures = f"{ratio:.2f} | {ours.cpu_seconds / of[row.against].cpu_seconds:.2f} | {ours.megabytes:.0f}"
        print(f"| {row.title} | {ours.seconds:.2f} | {against} | {figures} | {target}{verdict} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--earlier", type=shutil.which, metavar="COMMAND")
    parser.add_argument("--collation", type=lambda text: Path(text).resolve(strict=True), metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    arguments = parser.parse_args()
    with scratch_folder():
        texts()
        report(arguments)
