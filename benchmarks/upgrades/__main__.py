"""The yardstick of `explore`: how many of the real changes between two releases of a library it finds.

    python -m benchmarks.upgrades [--untouched | --only NAME...] [--time SECONDS | --count N] [--seed N] [--atheris]

The suite's tests on which the old and the new release differ are real bugs or changes. They are taken out, and
`explore` gets the rest and those two releases. Every release between them then answers the tests that were taken out,
and the input of each finding. A release in which the answer to such a test changes is a *cause*, and it is found if
the answer to a finding changes in it too.

A release may hold several changes, so this counts too few causes, and too many findings for each.

It needs the public suites in TESTDRIVER_SHARED_DATA, and pip, npm and Go. The first run installs about 350 releases.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import chdir
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.upgrades.libraries import LIBRARIES, Input, Library
from testdriver.core.exactjson import canonical
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.record.reader import Record

LEAST_FOUND, MOST_FINDINGS_FOR_A_CAUSE = 0.85, 1.3
# The harness cannot run a library that imports its own modules within functions, as marko does.
_FUZZED = "python-jsonpath"
_FUZZER = Path(__file__).with_name("atheris_harness.py")


class Score(NamedTuple):
    """`telling` findings have one of the `found` causes. `releases` counts all in which a finding's answer changes."""

    inputs: int
    causes: int
    found: int
    telling: int
    findings: int
    releases: int


def _testdriver(*arguments: object) -> str:
    done = subprocess.run([sys.executable, "-m", "testdriver", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"testdriver {arguments} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def _write_project(library: Library, releases: Sequence[str], inputs: Sequence[Input]) -> None:
    keys = {**library.keys, "versions": list(releases)}
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    Path("testdriver.toml").write_text(f"[executors.{library.name}]\n{table}", "utf-8")
    # No answer is this one, so the record keeps them all.
    tests = ({"label": str(number), **given, "verify": "never"} for number, given in enumerate(inputs))
    Path("suite.jsonl").write_text("".join(json.dumps(test) + "\n" for test in tests), "utf-8")


def _answer(result: Result) -> object:
    """As `explore` compares them: all refusals are alike, and so are all results with no JSON form."""
    if result.protocol_error:
        return "unusable"
    if result.actual is not MISSING:
        return canonical(result.actual)
    return result.outcome if result.outcome in (Outcome.CRASH, Outcome.TIMEOUT) else "refused"


def _answers(library: Library, releases: Sequence[str], inputs: Sequence[Input]) -> list[tuple[object, ...]]:
    """For each input, the answer of each release."""
    _write_project(library, releases, inputs)
    folder = json.loads(_testdriver("run", "--data", "suite.jsonl", "--timeout", 5, "--json"))["record"]
    sections = {section.executor: section for section in Record(Path(folder)).sections}
    columns = [list(map(_answer, sections[f"{library.name}@{release}"].results())) for release in releases]
    return list(zip(*columns, strict=True))


def _changing_releases(library: Library, inputs: Sequence[Input]) -> list[set[str]]:
    """For each input, the releases that change its answer. There are none if the first and the last agree."""
    changes = []
    for row in _answers(library, library.releases, inputs):
        answered = zip(library.releases, row, strict=True)
        changed = {release for (_, before), (release, answer) in pairwise(answered) if answer != before}
        changes.append(changed if row[0] != row[-1] else set())
    return changes


def _score(inputs: int, causes: set[str], findings: Sequence[set[str]]) -> Score:
    changed = set().union(*findings)
    telling = sum(not causes.isdisjoint(releases) for releases in findings)
    return Score(inputs, len(causes), len(causes & changed), telling, len(findings), len(changed))


def _fuzzed(library: Library, seeds: Sequence[Input], options: argparse.Namespace) -> tuple[int, list[Input]]:
    """How many inputs Atheris tried, and every one on which the two releases differ."""
    for folder, packages in (
        ("tools", "atheris"),
        ("old", library.keys["packages"].format(version=library.releases[0])),
        ("new", library.keys["packages"].format(version=library.releases[-1])),
    ):
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, packages], check=True)
    job = {"once": library.keys["once"], "python": library.keys["python"], "seeds": seeds}
    Path("job.json").write_text(json.dumps(job), "utf-8")
    limit = f"-runs={options.count}" if options.count else f"-max_total_time={options.time:.0f}"
    words = [sys.executable, _FUZZER, limit, f"-seed={options.seed + 1}", "-print_final_stats=1"]
    log = subprocess.run(words, capture_output=True, text=True, errors="replace").stderr
    tried = log.rpartition("stat::number_of_executed_units:")[2].split()[0]
    if not tried.isdigit():
        sys.exit(f"Atheris did not finish:\n{log[-2000:]}")
    return int(tried), list(map(json.loads, dict.fromkeys(Path("hits.jsonl").read_text("utf-8").splitlines())))


def measure(library: Library, suites: Path, options: argparse.Namespace) -> dict[str, Score]:
    ends = [library.releases[0], library.releases[-1]]
    inputs = list(library.inputs(suites))
    differs = [old != new for old, new in _answers(library, ends, inputs)]
    bugs = [given for given, is_bug in zip(inputs, differs, strict=True) if is_bug]
    seeds = [given for given, is_bug in zip(inputs, differs, strict=True) if not is_bug]

    _write_project(library, ends, seeds)
    limit = ("--count", options.count) if options.count else ("--time", options.time)
    arguments = ("--data", "suite.jsonl", "--seed", options.seed, "--jobs", 2, "--timeout", 5, "--json")
    found: dict[str, Any] = json.loads(_testdriver("explore", *limit, *arguments))
    told = [finding["input"] for finding in found["findings"]]
    has_rival = options.atheris and library.name == _FUZZED
    tried, hits = _fuzzed(library, seeds, options) if has_rival else (0, [])

    changes = _changing_releases(library, [*bugs, *told, *hits])
    of_bugs, of_findings = changes[: len(bugs)], changes[len(bugs) : len(bugs) + len(told)]
    causes = set().union(*of_bugs)
    tests, findings = (Counter(release for own in each for release in own) for each in (of_bugs, of_findings))
    for release in filter(causes.__contains__, library.releases):
        print(f"{library.name} {release}: {tests[release]} tests, {findings[release]} findings", file=sys.stderr)
    scores = {"explore": _score(found["total"], causes, of_findings)}
    if has_rival:
        scores["Atheris"] = _score(tried, causes, changes[len(bugs) + len(told) :])
    return scores


def _row(names: Sequence[str], score: Score) -> str:
    share, each = score.found / max(1, score.causes), score.telling / max(1, score.found)
    figures = (f"{score.inputs:,}", score.causes, f"{score.found} ({share:.0%})", f"{each:.1f}", *score[-2:])
    return f"| {' | '.join(map(str, [*names, *figures]))} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--untouched", action="store_true", help="only the libraries that explore was not tuned on")
    parser.add_argument("--only", nargs="+", choices=[library.name for library in LIBRARIES], metavar="NAME")
    parser.add_argument("--time", type=float, default=60, help="seconds for each library")
    parser.add_argument("--count", type=int, help="so many inputs in place of a time, which a busy machine needs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--atheris", action="store_true", help=f"also run Atheris on {_FUZZED}")
    options = parser.parse_args()
    if "TESTDRIVER_SHARED_DATA" not in os.environ:
        parser.error("set TESTDRIVER_SHARED_DATA to the folder of the public suites; see docs/architecture.md")
    suites = Path(os.environ["TESTDRIVER_SHARED_DATA"], "suites").absolute()

    rows, untouched = [], []
    for library in LIBRARIES:
        if (options.untouched and library.is_tuned) or (options.only and library.name not in options.only):
            continue
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            scores = measure(library, suites, options)
        name = f"{library.name} {library.releases[0]} to {library.releases[-1]} ({library.language}, {library.suite})"
        rows += [_row([name, "yes" if library.is_tuned else "no", tool], score) for tool, score in scores.items()]
        if not library.is_tuned:
            untouched.append(scores["explore"])

    print("| Library | Tuned on | Tool | Inputs | Causes | Found | Findings for a cause | All findings | Releases |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|", *rows, sep="\n")
    if not untouched:
        return 0
    total = Score(*map(sum, zip(*untouched, strict=True)))
    print(_row(["All untouched", "no", "explore"], total))
    return int(total.found < LEAST_FOUND * total.causes or total.telling > MOST_FINDINGS_FOR_A_CAUSE * total.found)


if __name__ == "__main__":
    sys.exit(main())
