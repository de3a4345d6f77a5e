"""Status 0 always means that the truth is green, whatever happened to the run.

Each seed makes a suite, an earlier executor that may serve as the baseline, and a later one with at most one flaw.
The truth comes from what the executors were told to do, never from a record.
"""

import json
import random
import shlex
import sys
from itertools import product
from pathlib import Path

import pytest
from support import ROOT, write_suite
from support.killing import kill_on_opening

from testdriver.api import Error, open_run
from testdriver.cli.main import cli as commands

pytestmark = pytest.mark.slow

# The acts that pass a test with each comparison.
PASSING = {"exact": ["answers"], "error": ["throws", "rejects"], "rejected": ["rejects"]}
ACTS = ["answers", "errs", "throws", "rejects", "declines", "crashes", "hangs"]
FLAWS = [(compare, act) for compare, act in product(PASSING, ACTS) if act not in PASSING[compare]]
CHANGES = [*FLAWS, *["edited test"] * 2, *[None] * 5]
LABELS = [f"t{number}" for number in range(8)]


def status_of(*arguments):
    try:
        return commands.main(["run", *map(str, arguments)], standalone_mode=False)
    except Error:
        return 2


def executor(name, acts, rng):
    Path(f"{name}.json").write_text(json.dumps({label: [act, rng.random() < 0.5] for label, act in acts.items()}))
    return shlex.join([sys.executable, "-SE", str(ROOT / "tests/support/acting_executor.py"), f"{name}.json"])


def write_tests(compares, numbers):
    tests = [{"label": label, "word": f"{label}!", "n": numbers[label]} for label in LABELS]
    for test in tests:
        compare = compares[test["label"]]
        test |= {"verify": 2 * test["n"]} if compare == "exact" else {"compare": compare}
    write_suite("demo.jsonl", tests)


def is_green(compares, acts, baseline_acts, edited):
    def is_acceptable(label):
        before = baseline_acts.get(label)
        if acts[label] == "declines":
            return before not in PASSING[compares[label]]
        return acts[label] in PASSING[compares[label]] or (acts[label] == before and label != edited)

    return all(map(is_acceptable, LABELS))


def cut_off(rng):
    """Leaves what SIGKILL would, since the journal is only appended to. True if the plan survived."""
    journal = Path("run/run.jsonl").read_bytes()
    kept = journal[: rng.randrange(journal.index(b"\n") + 1, len(journal))]
    Path("run/run.jsonl").write_bytes(kept)
    Path("run/known.json").unlink(missing_ok=True)
    return b'"planned"}\n' in kept


@pytest.mark.parametrize("seed", range(2 * len(CHANGES)))
def test_status_0_means_that_the_truth_is_green(seed):
    rng, change = random.Random(seed), CHANGES[seed % len(CHANGES)]
    has_baseline = seed >= len(CHANGES)
    flawed, old_failure = rng.sample(LABELS, 2)
    compares = {label: rng.choice(list(PASSING)) for label in LABELS}
    compares[flawed] = change[0] if change in FLAWS else "exact"
    numbers = {label: 10 * position for position, label in enumerate(LABELS)}
    before = {label: rng.choice(PASSING[compares[label]]) for label in LABELS}
    if has_baseline:
        before[old_failure] = rng.choice(["errs", "crashes", "declines"])
    if change == "edited test":
        before[flawed] = "errs"
    write_tests(compares, numbers)
    earlier = ["--exec", executor("earlier", before, rng), "--data", "demo.jsonl"]
    status_of(*earlier, "--out", "baseline" if has_baseline else "run")

    acts = before | ({flawed: change[1]} if change in FLAWS else {})
    edited = flawed if change == "edited test" else None
    if edited:
        write_tests(compares, numbers | {edited: numbers[edited] + 1})
    truth = is_green(compares, acts, before if has_baseline else {}, edited)

    arguments = ["--exec", executor("later", acts, rng), "--data", "demo.jsonl", "--out", "run"]
    arguments += ["--jobs", rng.randint(1, 2), *(["--baseline", "baseline"] if has_baseline else [])]
    has_faults = rng.random() < 0.3
    if has_faults:
        arguments += ["--failure-model", f"({seed}, 20, 5)", "--failure-mode", rng.choice(["drop", "delay", "kill"])]
    # On a loaded machine, a short limit can only turn a run red.
    is_hurried = has_faults or "hangs" in acts.values()
    arguments += ["--timeout", 0.3 if is_hurried else 60]

    interruption = rng.choice(["none", "cut off", "cut off" if has_baseline else "killed at the start"])
    statuses = []
    if interruption == "killed at the start":
        kill_on_opening("demo.jsonl", *arguments)
    else:
        statuses.append(status_of(*arguments))
    if interruption == "cut off" and cut_off(rng):
        Path("lenient.py").write_text("def judge(test, expected, actual):\n    return True\n")
        statuses.append(
            status_of("--resume", "run", *rng.choice([["--no-verify"], ["--custom-verifier", "lenient:judge"]]))
        )
    if interruption != "none":
        assert not open_run("run").ok
        statuses.append(status_of("--resume", "run"))
    statuses.append(open_run("run").exit_status)

    assert truth or 0 not in statuses
    if truth and not is_hurried:
        assert statuses[-2:] == [0, 0]
