"""sqllogictest-rs. Both tools get the same scripts and the same engine, and run one process of it at a time.

SQLite's scripts are rewritten so that sqllogictest-rs can read them: only the records for SQLite, with the engine's own
texts, a row on each line.
"""

import json
import shlex
import sqlite3
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from executors.sqlite_engine import rows_of
from measuring import ROOT, testdriver, timed

from peers import Contest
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
    """Writes the scripts, and returns how many statements they have."""
    statements = 0
    for number, script in enumerate(sorted(folder.rglob("*.test"))):
        database, tests = sqlite3.connect(":memory:", isolation_level=None), list(_tests_for_sqlite(script))
        records = (_record(test, rows_of(database, test.input["sql"])) for test in tests)
        Path(f"{number}.slt").write_text("".join(records), encoding="utf-8")
        statements += len(tests)
    Path("testdriver.toml").write_text(CONFIG, encoding="utf-8")
    testdriver("run")  # It fills the cache.
    return statements


def contests(folder: Path) -> list[Contest]:
    job = f"{prepare(folder):,} SQL statements"
    options = ["--engine", "external", "--external-engine-command-template", f"{ENGINE} --external"]
    theirs = partial(timed, ["sqllogictest", *options, "*.slt"])
    return [
        Contest(job, "sqllogictest-rs", theirs, lambda: testdriver("run")),
        Contest(f"{job}, first read", "sqllogictest-rs", theirs, lambda: testdriver("run", first_read=True)),
    ]
