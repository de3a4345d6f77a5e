"""Times commands, and reads their peak memory. Needs Linux."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
# Other installed plugins would add their own start to every figure.
PYTEST = ("env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-q", "-p", "pytest_testdriver")
_REPORTING_ITS_PEAK = """
from testdriver.cli.main import main
try:
    main()
finally:
    with open("/proc/self/status") as status, open("status", "w") as copy:
        copy.write(status.read())
"""


@dataclass
class Sample:
    """`cpu_seconds` include those of child processes. `megabytes` is the peak resident size of testdriver alone."""

    seconds: float
    cpu_seconds: float
    megabytes: float = 0.0


Case = Callable[[], Sample]


@contextmanager
def scratch_folder() -> Iterator[None]:
    # As an installer does, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(ROOT / "testdriver", quiet=1)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        yield


def timed(command: str | Sequence[str], status: int = 0) -> Sample:
    """Ends the benchmark unless the command exits with `status`."""
    started, before = time.perf_counter(), os.times()
    done = subprocess.run(command, shell=isinstance(command, str), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds, after = time.perf_counter() - started, os.times()
    if done.returncode != status:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stderr.decode(errors='replace')}")
    return Sample(seconds, sum(after[2:4]) - sum(before[2:4]))


def use_cache(is_empty: bool) -> None:
    """Chooses the cache of suites for the commands that follow."""
    shutil.rmtree("fresh-cache", ignore_errors=True)
    os.environ["TESTDRIVER_CACHE"] = "fresh-cache" if is_empty else "cache"


def testdriver(*arguments: object, first_read: bool = False, status: int = 0) -> Sample:
    """Runs testdriver; for a `first_read`, with an empty cache."""
    use_cache(is_empty=first_read)
    sample = timed([sys.executable, "-c", _REPORTING_ITS_PEAK, *map(str, arguments)], status)
    peak = Path("status").read_text(encoding="utf-8").split("VmHWM:")[1].split()[0]
    sample.megabytes = int(peak) * 1024 / 1e6
    return sample


def in_turns(cases: Mapping[str, Case], rounds: int) -> dict[str, Sample]:
    """Each round runs every case once, so that a change in the machine's load touches all alike.

    Times are medians, and memory is the largest.
    """
    samples = defaultdict(list)
    for number in range(1, rounds + 1):
        for name, case in cases.items():
            sample = case()
            samples[name].append(sample)
            figures = f"{sample.seconds:.2f} s, {sample.cpu_seconds:.2f} s of CPU, {sample.megabytes:.0f} MB"
            print(f"round {number} of {rounds}, {name}: {figures}", file=sys.stderr)
    return {
        name: Sample(
            median(sample.seconds for sample in taken),
            median(sample.cpu_seconds for sample in taken),
            max(sample.megabytes for sample in taken),
        )
        for name, taken in samples.items()
    }
