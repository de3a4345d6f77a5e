"""`explore` puts the steps of sequences into new orders."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, cli
from support.exploring import executor

from testdriver.cli.testing.explore import command
from testdriver.explore import step_search

pytestmark = pytest.mark.slow

COUNTS = '[suites.counts]\nfiles = "steps.json"\nsequence = "{story}"\ninput = "n"\nexpect = "out"\n'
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


def explore_slip(slip):
    """Both executors have the same slip in their glue, as two releases of one library would."""
    steps = [{"story": name, "out": number, "n": number} for name in "ab" for number in range(1, 5)]
    Path("steps.json").write_text(json.dumps(steps))
    Path("testdriver.toml").write_text(COUNTS)
    return cli("explore", "--exec", executor("one", slip), executor("two", slip), "--count", 60, "--json")


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ("return None", "every result was null"),
        ("return {'error': 'no such table'} if t['n'] > 1 else 1", "6 of the 8 tests"),
        ("return {'unsupported': True}", "no new input got two answers"),
    ],
)
def test_agreement_that_shows_nothing_is_a_doubt(slip, cause):
    done = explore_slip(slip)
    assert done.returncode == 2, done.stdout + done.stderr
    assert any(cause in doubt["cause"] for doubt in json.loads(done.stdout)["doubts"])


def test_sound_executors_of_the_same_steps_raise_no_doubt():
    assert explore_slip("return t['n']").returncode == 0


@pytest.mark.parametrize(("described_below", "status"), [(3, 1), (6, 0)])
def test_a_search_that_has_no_room_for_more_examples_is_green_only_if_the_other_hits_are_known(
    monkeypatch, described_below, status
):
    """The steps 0 to 2 differ by themselves, and fill the search. 3 to 5 differ only in a new order."""
    monkeypatch.setattr(step_search, "_MOST_EXAMPLES", 3)
    Path("steps.json").write_text(
        json.dumps([{"story": f"s{n}", "n": n, "out": n} for n in (*range(6), *range(90, 94))])
    )
    Path("testdriver.toml").write_text(COUNTS)
    entry = f'labels = "finding-*"\nwhere = "n is less than {described_below}"\nreason = "off by one"'
    Path("known.toml").write_text(f"format = 3\n[[issue]]\n{entry}\n")
    remembering = ("seen = globals().setdefault('seen', [])", "seen.append(t)")
    buggy = executor("buggy", *remembering, "return t['n'] + (t['n'] < 3 or (t['n'] < 6 and len(seen) > 1))")
    arguments = ["--exec", executor("sound", "return t['n']"), buggy, "--known", "known.toml", "--count", "200"]
    done = CliRunner().invoke(command, [*arguments, "--json"], standalone_mode=False, catch_exceptions=False)
    found = json.loads(done.stdout)
    assert (done.return_value, found["unsorted"]) == (status, status)
    assert all(finding["known"] for finding in found["findings"])


def test_a_breakdown_that_all_executors_share_is_a_finding_in_a_sequence_too():
    steps = [{"story": name, "n": n, "out": n} for name, own in (("a", (1, 2)), ("b", (3, 4))) for n in own]
    Path("steps.json").write_text(json.dumps(steps))
    code = 'once = "seen = []"\nrejects = "ValueError"\n'
    code += 'python = "seen.append(n) or ([][0] if seen[-2:] == [2, 3] else n)"\n'
    Path("testdriver.toml").write_text(f"{COUNTS}[executors.one]\n{code}[executors.two]\n{code}")
    done = cli("explore", "--count", 150, "--json")
    findings = json.loads(done.stdout)["findings"]
    assert (done.returncode, [(each["earlier"], each["input"]) for each in findings]) == (1, [([{"n": 2}], {"n": 3})])
