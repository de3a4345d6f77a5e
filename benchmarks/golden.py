"""Golden tests beside turnt: the same files and the same command, checked and then updated.

    pip install turnt
    python benchmarks/golden.py

The command is `cat`, so that the figures show the cost of the runner. Each runs one process at a time. Before an
update, every expected file is made wrong. Figures are medians.
"""

import argparse
from functools import partial
from pathlib import Path

from measuring import Case, Sample, in_turns, scratch_folder, testdriver, timed

CONFIG = """
[suites.cli]
cases = [{ input = "tests/*.in", stdout = "{stem}.out", stderr = "{stem}.err", status = "{stem}.status" }]

[executors.cat]
each = "cat {input:path}"
"""


def write_tests(count: int, are_right: bool) -> list[str]:
    """Returns the names of the inputs."""
    Path("tests").mkdir(exist_ok=True)
    for number in range(count):
        text = "".join(f"line {line} of test {number}\n" for line in range(20))
        Path(f"tests/{number}.in").write_text(text, encoding="utf-8")
        Path(f"tests/{number}.out").write_text(text if are_right else text.replace("line 7", "old"), encoding="utf-8")
    return [f"tests/{number}.in" for number in range(count)]


def measure(runner: str, count: int, updates: bool) -> Sample:
    inputs = write_tests(count, are_right=not updates)
    if runner == "turnt":
        sample = timed(["turnt", "--save", *inputs], status=1) if updates else timed(["turnt", *inputs])
    else:
        sample = testdriver("run", "--update", status=1) if updates else testdriver("run")
    assert all(Path(name).read_bytes() == Path(name).with_suffix(".out").read_bytes() for name in inputs)
    return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print("| Tests | Work | Seconds | Ratio | CPU ratio |\n|--:|---|--:|--:|--:|")
    for count in (20, 2000):
        with scratch_folder():
            Path("testdriver.toml").write_text(CONFIG, encoding="utf-8")
            Path("turnt.toml").write_text('command = "cat {filename}"\n', encoding="utf-8")
            for work, updates in (("Check", False), ("Update all", True)):
                cases: dict[str, Case] = {name: partial(measure, name, count, updates) for name in ("ours", "turnt")}
                ours, theirs = in_turns(cases, rounds).values()
                ratios = f"{ours.seconds / theirs.seconds:.2f} | {ours.cpu_seconds / theirs.cpu_seconds:.2f}"
                print(f"| {count:,} | {work} | {ours.seconds:.2f} to {theirs.seconds:.2f} | {ratios} |")


if __name__ == "__main__":
    main()
