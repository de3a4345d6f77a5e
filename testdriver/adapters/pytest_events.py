"""Reads the events that `injected/pytest_bridge.py` passes on. Tests are told apart by pytest's node ids."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

from testdriver.adapters.model import Reported, explained, read_events
from testdriver.core.results import Outcome, Verdict
from testdriver.record.result import EXPECTED_FAILURE

# pytest-xdist reports a worker's death in a phase of another name.
_FAILED_IN = {"setup": Outcome.ERROR, "call": Outcome.FAIL, "teardown": Outcome.ERROR}
_SUMMARY = re.compile(r"contains \d+ failed subtests?")
_DEATH = {"subtest": None, "message": "pytest's process ended during this test", "trace": "", "printed": ("", "", "")}
_MOST_PRINTED = 20_000


@dataclass
class _Run:
    """One run of a test: pytest's reports on its set-up, its call, each subtest and its teardown."""

    reports: list[dict[str, Any]] = field(default_factory=list)
    worker: str | None = None

    @property
    def has_ended(self) -> bool:
        return any(report["when"] == "teardown" for report in self.reports[-1:])

    def verdict(self, process_died: bool) -> Verdict:
        own = [report for report in self.reports if report["subtest"] is None]
        seconds = round(sum(report["seconds"] for report in own), 3)
        failed = [report for report in self.reports if report["outcome"] == "failed"]
        failed = [report for report in failed if not _SUMMARY.fullmatch(report["message"])] or failed
        if process_died and not self.has_ended:
            return _failure(Outcome.CRASH, [*failed, _DEATH], None)
        if failed:
            return _failure(_FAILED_IN.get(failed[0]["when"], Outcome.CRASH), failed, seconds)
        if skipped := next((report for report in own if report["outcome"] == "skipped"), None):
            was_called = skipped["is_expected"] and not skipped["message"].startswith("[NOTRUN]")
            details = {EXPECTED_FAILURE: True} if was_called else {}
            return Verdict(Outcome.SKIPPED, reason=skipped["message"].strip(), seconds=seconds, details=details)
        if self.has_ended and any(report["when"] == "call" and report["outcome"] == "passed" for report in own):
            return Verdict(Outcome.PASS, seconds=seconds)
        return Verdict(Outcome.NOT_RUN, reason="collected, but pytest ended without its result")


def _failure(outcome: Outcome, failed: list[dict[str, Any]], seconds: float | None) -> Verdict:
    """The reason names every failure, so that a known one cannot excuse another."""
    messages = (": ".join(filter(None, [report["subtest"], report["message"]])) for report in failed)
    verdict = explained(outcome, "\n".join(messages), "\n\n".join(report["trace"] for report in failed), seconds)
    # Each report also holds what the phases before it printed.
    stdout, stderr, log = (text[-_MOST_PRINTED:] for text in failed[-1]["printed"])
    verdict.diagnostics, verdict.stderr = [*stdout.splitlines(), *log.splitlines()], stderr.strip()
    return verdict


def read_pytest_events(folder: Path, was_stopped: bool) -> tuple[list[Reported], list[str]]:
    """The results, and the failures that belong to no test."""
    runs: dict[str, list[_Run]] = defaultdict(list)
    skipped_modules, problems, end = [], [], None
    for event in read_events(folder / "events.jsonl"):
        if event["event"] == "start":
            runs[event["id"]].append(_Run())
        elif event["event"] == "report":
            _run_of(event, runs[event["id"]]).reports.append(event)
        elif event["event"] == "end":
            end = event
        elif event["outcome"] == "failed":
            problems.append(f"pytest cannot collect {event['name']}:\n{event['trace']}")
        else:
            skipped_modules.append(Reported(event["name"], Verdict(Outcome.SKIPPED, reason="collection skipped")))
    collection = folder / "collected.json"
    collected = json.loads(collection.read_bytes()) if collection.exists() else []
    if collection.exists() and end is None:
        problems.append("pytest's process ended before its session did")
    elif end and end["other_failures"] > 0:
        problems.append("pytest counts a failure that belongs to no test, such as a coverage threshold")
    return _results(collected, runs, end is None and not was_stopped) + skipped_modules, problems


def _run_of(report: dict[str, Any], runs: list[_Run]) -> _Run:
    """With pytest-xdist, several workers may run the same test at once. The report of a death names no worker."""
    run = next((run for run in reversed(runs) if report["worker"] in (None, run.worker) and not run.has_ended), None)
    run = run or next((run for run in runs if not run.reports), None)
    if run is None:
        runs.append(run := _Run())
    run.worker = report["worker"]
    return run


def _results(collected: list[tuple[str, Any]], runs: dict[str, list[_Run]], process_died: bool) -> list[Reported]:
    """A result for each run, and for each collected test that had none. A plugin may run a test several times."""
    tests: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for node_id, fields in collected:
        tests[node_id].append(fields)
    results = []
    for node_id in tests | runs:
        described = tests.get(node_id) or [{"name": node_id}]
        # pytest-rerunfailures gives the outcome `rerun` to an attempt that it repeats.
        final = [run for run in runs[node_id] if all(report["outcome"] != "rerun" for report in run.reports)]
        verdicts = [run.verdict(process_died) for run in final]
        for verdict in verdicts:
            verdict.flaky = verdict.outcome is Outcome.PASS and len(final) < len(runs[node_id])
        verdicts += [_Run().verdict(False) for _ in described[len(verdicts) :]]
        results += [Reported(verdict=verdict, **fields) for verdict, fields in zip(verdicts, cycle(described))]
    return results
