"""The files of a run directory. docs/reference/record.md describes their contents."""

from pathlib import Path

from testdriver.core.results import Outcome

FORMAT = 2
RUNS = Path(".testdriver", "runs")
JOURNAL = "run.jsonl"
TESTS = "tests.bin"
KNOWN = "known.json"
LOCK = ".testdriver-lock"
NEXT_RUN = ".testdriver-next-run.json"

# One byte per test in memory; a test that no line mentions was not run.
OUTCOMES = (Outcome.NOT_RUN, *(outcome for outcome in Outcome if outcome is not Outcome.NOT_RUN))
CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}
