"""`each` beside toml-test's own runner: the same decoder, the same tests, as many processes at once.

    go install github.com/toml-lang/toml-test/v2/cmd/toml-test@v2.2.0
    go install github.com/BurntSushi/toml/cmd/toml-test-decoder@v1.6.0
    python benchmarks/each.py

The tests are the TOML 1.0 ones that the runner has built in. The commands take turns, after one round that fills
the suite cache and checks that both pass as many tests. Figures are medians; CPU time includes the decoder's.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

CONFIG = """
[suites.toml]
root = "tests"
compare = "toml-test"
cases = [{ input = "valid/**/*.toml", expect = "{stem}.json" }, { input = "invalid/**/*.toml", reject = true }]

[executors.burntsushi]
each = "toml-test-decoder"
stdout = "json"
reject = [1]
"""


def commands(jobs: int) -> dict[str, list[str]]:
    theirs = ["toml-test", "test", "-toml=1.0", "-decoder=toml-test-decoder", f"-parallel={jobs}", "-timeout=10s"]
    return {"toml-test": theirs, "testdriver": [sys.executable, "-m", "testdriver", "run", f"--jobs={jobs}"]}


def check_same_work(folder: Path) -> int:
    """Returns the number of tests."""
    theirs, ours = (
        json.loads(subprocess.run([*words, "--json"], cwd=folder, capture_output=True).stdout)
        for words in commands(os.cpu_count() or 1).values()
    )
    passed = theirs["passed_valid"] + theirs["passed_invalid"]
    total: int = passed + theirs["failed_valid"] + theirs["failed_invalid"]
    assert (ours["counts"]["pass"], ours["total"]) == (passed, total), (ours["counts"], passed, total)
    return total


def measure(words: list[str], folder: Path) -> tuple[float, float]:
    def clocks() -> tuple[float, float]:
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    done = subprocess.run(words, cwd=folder, capture_output=True)
    after = clocks()
    assert done.returncode in (0, 1), done.stderr.decode()
    return after[0] - before[0], after[1] - before[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(["toml-test", "copy", "-toml=1.0", folder / "tests"], check=True, capture_output=True)
        (folder / "testdriver.toml").write_text(CONFIG)
        print(f"{check_same_work(folder)} tests\n")
        print("| Processes | Seconds | Ratio | CPU seconds | CPU ratio |\n|--:|--:|--:|--:|--:|")
        for jobs in sorted({1, os.cpu_count() or 1}):
            times = [[measure(words, folder) for words in commands(jobs).values()] for _ in range(rounds)]
            theirs, ours = ([*map(median, zip(*own, strict=True))] for own in zip(*times, strict=True))
            cells = (f"{own:.2f} to {other:.2f} | {own / other:.2f}" for own, other in zip(ours, theirs, strict=True))
            print(f"| {jobs} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
