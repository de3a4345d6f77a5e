"""`repro` and `doctor` never take a step out of its sequence."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, cli

pytestmark = pytest.mark.slow

SOUND = '[executors.sound]\ncommand = "python3 -S stack.py"\n'
BUGGY = '[executors.buggy]\ncommand = "python3 -S stack.py buggy"\n'


def failed_run(steps, executors):
    """A step is an op, or an op with an item and a result."""
    shutil.copy(ROOT / "tests/support/stack.py", "stack.py")
    rows = [(step, None, None) if isinstance(step, str) else step for step in steps]
    records = [{"story": "s", "op": op, "item": item, "out": out} for op, item, out in rows]
    Path("steps.json").write_text(json.dumps(records))
    table = 'files = "steps.json"\nsequence = "{story}"\ninput = ["op", "item"]\nexpect = "out"\n'
    Path("testdriver.toml").write_text(f"[suites.stack]\n{table}{executors}")
    assert cli("run", "--out", "run").returncode == 1


def repro(*options):
    done = cli("repro", "run", "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def last_reply(line):
    return json.loads(subprocess.run(line, shell=True, capture_output=True).stdout.splitlines()[-1])


WRONG_SIZE = [("push", 1, None), "wait", "lock", ("push", 2, None), "wait", "clear", "wait", ("size", None, 0)]


def test_a_crash_is_shrunk_to_the_steps_that_it_needs():
    waits = 100 * ["wait"]
    failed_run([*waits, "load", *waits, "aim", *waits, "fire"], BUGGY)
    found = repro("--shrink")
    assert [step["op"] for step in [*found["earlier"], found["input"]]] == ["load", "aim", "fire"]
    assert subprocess.run(found["reproductions"][0]["command"], shell=True, capture_output=True).returncode == 3
    assert "# shrunk to 3 of 303 steps" in cli("repro", "run", "--shrink").stdout


def test_a_disagreement_is_shrunk_to_the_steps_that_it_needs():
    failed_run(WRONG_SIZE, BUGGY + SOUND)
    found = repro("--shrink")
    assert sorted(step["op"] for step in found["earlier"]) == ["clear", "lock", "push"]
    assert [last_reply(each["command"])["result"] for each in found["reproductions"]] == [1, 0]
    assert cli("repro", "run", "--shrink", "--markdown").stdout.count('"op"') == 4


def test_a_wrong_answer_is_shown_after_all_its_earlier_steps():
    failed_run(WRONG_SIZE, BUGGY)
    [found] = repro()["reproductions"]
    assert (found["confirmed"], len(found["labels"]), last_reply(found["command"])["result"]) == (True, 8, 2)
    assert json.loads(cli("repro", "run", "--debug").stdout.splitlines()[-1])["result"] == 2
    assert "two executors" in cli("repro", "run", "--shrink").stderr


def test_doctor_does_not_take_a_sequence_for_a_dependence_on_order():
    failed_run(WRONG_SIZE, '[executors.count]\nonce = "ops = []"\npython = "ops.append(op) or len(ops)"')
    done = cli("doctor", "--exec", "count")
    assert (done.returncode, "depend on their order" in done.stdout) == (0, True), done.stdout
