import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.slow


def run_example(*options):
    done = subprocess.run([sys.executable, ROOT / "examples/travel/run.py", *options], capture_output=True, text=True)
    assert not done.stderr
    return done


def test_it_is_green_as_written():
    done = run_example()
    assert (done.returncode, done.stdout.count("4 tests: 4 pass in")) == (0, 4)


def test_the_hotels_bug_is_found_by_its_local_tester():
    done = run_example("--bug", "hotel")
    assert (done.returncode, done.stdout.count("FAIL")) == (1, 1)
    assert 'book id = "103", nights = "7"' in done.stdout
    assert 'fee = "300"' in done.stdout


def test_the_agencys_bug_is_found_only_by_the_global_tester():
    done = run_example("--bug", "agency")
    assert (done.returncode, done.stdout.count("FAIL")) == (1, 1)
    assert "confirmed and priced passed for the key 102, but paid did not" in done.stdout
