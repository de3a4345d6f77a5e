"""Each case runs in a process of its own, since one that has other threads is never copied."""

import subprocess
import sys

import pytest

START = """
import os, signal, threading, time
from testdriver.transport import cores
from testdriver.transport.cores import on_all_cores
cores.system.allowed_cores = lambda: 3
me = os.getpid()
"""
CASES = {
    "results come in order, from several copies": """
found = list(on_all_cores(lambda n: (n, "x" * 100_000, os.getpid()), range(10)))
assert [n for n, _, _ in found] == list(range(10))
assert len({pid for _, _, pid in found} - {me}) == 3
""",
    "an error is raised in the caller, after the results before it": """
seen = []
try:
    seen.extend(on_all_cores(lambda n: 12 // (4 - n), range(10)))
except ZeroDivisionError:
    seen.append("raised")
assert seen == [3, 4, 6, 12, "raised"]
""",
    "the parts of a copy that is killed are not lost": """
def work(n):
    if n == 4 and os.getpid() != me:
        os.kill(os.getpid(), signal.SIGKILL)
    return n
assert list(on_all_cores(work, range(10))) == list(range(10))
""",
    "the copies end when the caller stops asking": """
assert next(on_all_cores(lambda n: time.sleep(600 * n), range(10))) is None
""",
    "a process with another thread does the work itself": """
threading.Thread(target=time.sleep, args=[600], daemon=True).start()
assert set(on_all_cores(lambda n: os.getpid(), range(10))) == {me}
""",
}
END = """
try:
    os.wait()
except ChildProcessError:
    print("no copy is left")
"""


@pytest.mark.parametrize("case", CASES)
def test_work_on_all_cores(case):
    done = subprocess.run([sys.executable, "-c", START + CASES[case] + END], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("no copy is left\n", "")
