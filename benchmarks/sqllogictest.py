"""testdriver beside sqllogictest-rs: python benchmarks/sqllogictest.py FOLDER --rs COMMAND

FOLDER holds SQLite's scripts, such as its `test/random`. COMMAND is the program of `cargo install sqllogictest-bin`.
Both tools get the same files and the same engine, and run one process of it at a time. The files are rewritten so that
sqllogictest-rs can read them: only the records for SQLite, with the engine's own texts, a row on each line.
Needs Linux.
"""

import argparse
import json
import shlex
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

from executors.sqlite_engine import rows_of
from measuring import ROOT, in_turns, scratch_folder, testdriver, timed

from testdriver.suites.readers.base import WholeTest
from testdriver.suites.readers.sqllogictest import SqlLogicTest
from testdriver.suites.table import SuiteTable

ENGINE = shlex.join([sys.executable, str(ROOT / "benchmarks/executors/sqlite_engine.py")])
CONFIG = f"""
[suites.sql]
files = "*.slt"

[executors.sqlite]
command = {json.dumps(ENGINE)}
"""


def _tests_for_sqlite(script: Path) -> Iterator[WholeTest]:
    for _, test in (
        found for found in SqlLogicTest().read(script, SuiteTable(files=("",))) if isinstance(found, tuple)
    ):
        marks = test.annotation
        if not marks.skip and "sqlite" not in marks.not_for and "sqlite" in (marks.only_for or ["sqlite"]):
            yield test


def _record(test: WholeTest, rows: list[list[str]]) -> str:
    if not test.annotation.only_reads:
        return f"statement ok\n{test.input['sql']}\n\n"
    types = test.expectation["compare"]["types"]
    lines = "".join(" ".join(row) + "\n" for row in sorted(rows))
    return f"query {types} rowsort\n{test.input['sql']}\n----\n{lines}\n"


def prepare(folder: Path) -> int:
    """Writes the scripts, and the requests of each for the engine alone. Returns how many statements they have."""
    statements = 0
    for number, script in enumerate(sorted(folder.rglob("*.test"))):
        database, tests = sqlite3.connect(":memory:", isolation_level=None), list(_tests_for_sqlite(script))
        records = (_record(test, rows_of(database, test.input["sql"])) for test in tests)
        Path(f"{number}.slt").write_text("".join(records), encoding="utf-8")
        Path(f"{number}.requests").write_text(
            "".join(f"{json.dumps(test.input)}\n" for test in tests), encoding="utf-8"
        )
        statements += len(tests)
    Path("testdriver.toml").write_text(CONFIG, encoding="utf-8")
    return statements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--rs", required=True)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    theirs = [*shlex.split(options.rs), "--engine", "external", "--external-engine-command-template"]
    with scratch_folder():
        statements = prepare(options.folder)
        testdriver("run", "--out", "run")
        cases = {
            "sqllogictest-rs": lambda: timed([*theirs, f"{ENGINE} --external", "*.slt"]),
            "testdriver": lambda: testdriver("run", "--out", "run"),
            "testdriver, first read": lambda: testdriver("run", "--out", "run", first_read=True),
            "The engine alone": lambda: timed(f"for file in *.requests; do {ENGINE} < $file; done"),
        }
        samples = in_turns(cases, options.rounds)
    print(f"| {statements:,} statements | Seconds | Times as fast | CPU seconds |\n|---|--:|--:|--:|")
    for name, sample in samples.items():
        ratio = samples["sqllogictest-rs"].seconds / sample.seconds
        print(f"| {name} | {sample.seconds:.2f} | {ratio:.1f} | {sample.cpu_seconds:.2f} |")


if __name__ == "__main__":
    main()
