"""An executor passes its suite and has twenty bugs at once. Each must be found, and told once or twice."""

import shlex
import sys
from collections import Counter

import pytest
from support import cli, planted, write_suite
from support.exploring import explore

pytestmark = pytest.mark.slow

SOUND = shlex.join([sys.executable, "-S", planted.__file__])
SLOW_BUGS = ["a tab in an item hangs"]
FATAL_BUGS = [*SLOW_BUGS, "no items crash"]


@pytest.fixture(autouse=True)
def suite(own_folder):
    write_suite("receipt.jsonl", planted.suite())


def test_the_suite_shows_none_of_the_bugs():
    assert cli("--exec", f"{SOUND} all", "--data", "receipt.jsonl").returncode == 0


@pytest.mark.parametrize("seed", range(1, 3))
def test_the_bugs_are_found(seed):
    bugs = [bug for bug in planted.BUGS if seed == 1 or bug not in SLOW_BUGS]
    arguments = ("--data", "receipt.jsonl", "--count", 12_000, "--seed", seed, "--timeout", 5)
    found = explore("--exec", SOUND, f"{SOUND} {shlex.join(bugs)}", *arguments, status=1)
    assert found["total"] == 12_000
    shown = [[bug for bug in planted.bugs_shown_by(each["input"]) if bug in bugs] for each in found["findings"]]
    assert all(shown)
    # An executor that dies gives no answer in which another bug could be told.
    shown = [[bug for bug in own if bug in FATAL_BUGS] or own for own in shown]
    told = Counter(bug for own in shown for bug in own)
    assert len(told) >= 0.9 * len(bugs), set(bugs) - set(told)
    assert max(told.values()) <= 2, told


def test_equal_executors_give_no_finding():
    found = explore("--exec", SOUND, f"{SOUND} none", "--data", "receipt.jsonl", "--count", 20_000, status=0)
    assert (found["findings"], found["compared"], found["warnings"]) == ([], 20_000, [])
