"""The peak memory of loading a large CSV file and a large tree, against one of a tenth of the size.

python benchmarks/declared_suites.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

LOAD = """
import resource
from testdriver.project.project import Project
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite

load_suite(*find_suites(Project.open().data()).values())
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def write_rows(folder: Path, rows: int) -> str:
    with (folder / "tests.csv").open("w") as file:
        file.write("label,text,upper\n")
        file.writelines(f"test-{number},word {number},WORD {number}\n" for number in range(rows))
    return 'files = "tests.csv"\ninput = "text"\nexpect = "upper"'


def write_files(folder: Path, files: int) -> str:
    for number in range(files // 2):
        path = folder / str(number // 500) / f"test-{number}.in"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"word {number}\n" * 50)
        path.with_suffix(".out").write_text(f"WORD {number}\n" * 50)
    return 'cases = [{ input = "**/*.in", expect = "{stem}.out" }]'


def peak_megabytes(folder: Path, table: str) -> float:
    (folder / "testdriver.toml").write_text(f"[suites.words]\n{table}\n")
    environment = os.environ | {"TESTDRIVER_CACHE": str(folder / ".cache")}
    return int(subprocess.check_output([sys.executable, "-c", LOAD], cwd=folder, env=environment)) / 1024


def main() -> None:
    for unit, write, size in (("rows", write_rows, 1_000_000), ("files", write_files, 100_000)):
        peaks = []
        for count in (size // 10, size):
            with tempfile.TemporaryDirectory() as scratch:
                peaks.append(peak_megabytes(Path(scratch), write(Path(scratch), count)))
        print(f"{size:,} {unit}: {peaks[1]:.0f} MB, {peaks[1] / peaks[0]:.1f} times that of {size // 10:,}")


if __name__ == "__main__":
    main()
