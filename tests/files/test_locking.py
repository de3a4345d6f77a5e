"""Commands that edit one file take turns, whoever runs them."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTDRIVER
from support.sites import published, run_on

from testdriver.files.locking import editing

COUNTING = """
from pathlib import Path
from testdriver.files.locking import editing
for _ in range(300):
    with editing(Path("count")):
        Path("count").write_text(str(int(Path("count").read_text()) + 1))
"""


def all_at_once(commands):
    """Each has a cache of its own, as in separate containers."""
    processes = [
        subprocess.Popen(command, env=os.environ | {"TESTDRIVER_CACHE": f"../cache-{number}"})
        for number, command in enumerate(commands)
    ]
    assert [process.wait() for process in processes] == [0] * len(processes)


def test_any_user_may_take_the_lock_and_nothing_is_left():
    with editing(Path("known.toml")):
        (lock,) = Path().iterdir()
        assert stat.S_IMODE(lock.stat().st_mode) == 0o666
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_no_edit_is_lost():
    Path("count").write_text("0")
    all_at_once([[sys.executable, "-c", COUNTING]] * 4)
    assert (Path("count").read_text(), list(Path().iterdir())) == ("1200", [Path("count")])


@pytest.mark.slow
def test_publishes_and_accepts_from_separate_caches():
    names = ["ant", "bee", "cat", "dog"]
    runs = [run_on(1, {name: ".F.F"}) for name in names]
    all_at_once([[*TESTDRIVER, "publish", run, "--into", "site"] for run in runs])
    assert sorted(published()) == names
    all_at_once([[*TESTDRIVER, "accept", run, "--known", "known.toml"] for run in runs])
    assert all(f'executor = "{name}"' in Path("known.toml").read_text() for name in names)
