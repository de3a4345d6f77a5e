"""What the runner and an adapter tell each other."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testdriver.core.results import Case, Outcome, Verdict


@dataclass(frozen=True)
class Entry:
    """One requested test. A part that is None matches anything; an empty suite matches only tests outside suites."""

    name: str | None
    suite: str | None = None
    file: str | None = None

    def __str__(self) -> str:
        parts = [self.file or "", self.suite or "", self.name or ""]
        return "#".join(parts[0 if self.file else 1 if self.suite else 2 :])


@dataclass(frozen=True)
class Request:
    """No `tests` means all. A report is wanted if `report_format` is set."""

    tests: tuple[Entry, ...] = ()
    report_format: str | None = None
    report_folder: Path = Path()
    report_name: str | None = None

    def report_path(self, usual_name: str = "junit.xml") -> Path | None:
        return self.report_folder / (self.report_name or usual_name) if self.report_format == "default" else None


@dataclass(frozen=True)
class Reported:
    """One test from the framework's report. `file` is relative to the project.

    The `other_` fields hold what else an entry may call it, such as a name without its parameters.
    `case`, `executor` and `type` are for frameworks whose tests have inputs and types of their own.
    """

    name: str
    verdict: Verdict
    suite: str = ""
    file: str = ""
    other_names: Collection[str] = ()
    other_suites: Collection[str] = ()
    other_files: Collection[str] = ()
    case: Case | None = None
    executor: str = ""
    type: str = ""

    @property
    def entry(self) -> Entry:
        return Entry(self.name, self.suite, self.file or None)

    def answers(self, entry: Entry) -> bool:
        return (
            (entry.name in (None, self.name) or entry.name in self.other_names)
            and (entry.suite in (None, self.suite) or entry.suite in self.other_suites)
            and (entry.file in (None, self.file) or entry.file in self.other_files)
        )


@dataclass(frozen=True)
class Output:
    """What a run of the framework gave. `results` is None if the adapter cannot tell which tests ran.

    `problems` are failures that belong to no test, such as a file that does not compile.
    `unproven` says why the failed tests may not be the only cause of `exit_code`. They are then not excused.
    `failure_code` is the exit code with which the framework reports failed tests.
    Unless `wrote_report` is set, the runner writes a requested report from the results.
    """

    exit_code: int
    results: Sequence[Reported] | None = None
    problems: Sequence[str] = ()
    wrote_report: bool = False
    unproven: Sequence[str] = ()
    failure_code: int = 1


def explained(outcome: Outcome, message: str, trace: str, seconds: float | None) -> Verdict:
    """Known issues pin the reason, so paths and line numbers, which change, are kept apart from it."""
    has_more = outcome is not Outcome.SKIPPED and trace.strip() not in message
    details = {"trace": trace.strip()} if has_more else {}
    return Verdict(outcome, reason=message.strip(), seconds=seconds, details=details)


def read_events(path: Path) -> list[Any]:
    """The JSON lines that injected code wrote. The last may be cut off, if the framework died."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


def miscount(counter: str, what: str, theirs: int, ours: int) -> list[str]:
    """A problem if one of the framework's own totals is not ours."""
    return [] if theirs == ours else [f"{counter} counts {what}: {theirs:,}, but {ours:,} could be read"]


def without_colours(text: str) -> str:
    return re.sub(r"\x1b(\[[\d;]*m|\(B)", "", text)


def endings(parts: Sequence[str], separator: str) -> list[str]:
    """Each way to name a nested suite from the inside: `a.b.C`, `b.C`, `C`."""
    return [separator.join(parts[start:]) for start in range(len(parts))]
