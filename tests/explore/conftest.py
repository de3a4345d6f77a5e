"""A suite that doubles numbers, with a sound executor and one that is wrong from 900 on."""

import pytest
from support import write_suite
from support.exploring import executor


@pytest.fixture
def twice_suite(own_folder):
    tests = [{"n": n, "word": word} for n, word in zip([7, 3, 40, 5, 12], ["a b", "c d", "e", "f g", "h"], strict=True)]
    write_suite("twice.jsonl", [{"label": str(t["n"]), **t, "verify": 2 * t["n"]} for t in tests])


@pytest.fixture
def good(twice_suite):
    return executor("good", "return 2 * t['n']")


@pytest.fixture
def bad(twice_suite):
    return executor("bad", "return 2 * t['n'] + (t['n'] >= 900)")
