"""`explore` puts the steps of sequences into new orders."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, cli

pytestmark = pytest.mark.slow

STORIES = {
    "locks": [{"op": "lock"}, {"op": "push", "item": 1}, {"op": "size", "out": 1}],
    "clears": [{"op": "push", "item": 1}, {"op": "clear"}, {"op": "size", "out": 0}],
    "names": [
        {"op": "name", "item": 5, "out": {"size": 0}, "keep": {"id": "id"}},
        {"op": "look up", "item": "${id}", "out": 5},
    ],
}


def explore(other, *options):
    """The suite passes on both executors. Its ids are random, and so always differ between them."""
    shutil.copy(ROOT / "tests/support/stack.py", "stack.py")
    steps = [{"story": name, "item": None, "out": None, **step} for name, own in STORIES.items() for step in own]
    Path("steps.json").write_text(json.dumps(steps))
    Path("testdriver.toml").write_text(f"""[suites.stack]
files = "steps.json"
sequence = "{{story}}"
input = ["op", "item"]
expect = "out"
save = "keep"
compare = "subset"
[executors.sound]
command = "python3 -S stack.py"
[executors.other]
command = "python3 -S stack.py {other}"
""")
    assert (done := cli("run")).returncode == 0, done.stdout + done.stderr
    return cli("explore", "--count", 150, "--out", "run", "--json", *options)


def test_a_fault_that_takes_steps_of_two_sequences_is_found_shrunk_and_can_be_accepted():
    done = explore("buggy")
    assert done.returncode == 1, done.stderr
    findings = json.loads(done.stdout)["findings"]
    assert {tuple(sorted(step["op"] for step in each["earlier"])) for each in findings} == {("clear", "lock", "push")}

    shown = json.loads(cli("repro", "run", findings[0]["label"], "--json").stdout)["reproductions"]
    replies = (subprocess.run(each["command"], shell=True, capture_output=True).stdout for each in shown)
    assert len({reply.splitlines()[-1] for reply in replies}) == 2

    assert cli("accept", "run", "--known", "known.toml").returncode == 0
    assert explore("buggy", "--known", "known.toml").returncode == 0


def test_equal_executors_give_no_finding():
    done = explore("")
    assert (done.returncode, json.loads(done.stdout)["findings"]) == (0, []), done.stderr
    assert json.loads(done.stdout)["compared"] >= 150
