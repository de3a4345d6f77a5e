"""Puts an adapter's results into the run record, and reads back the ones to repeat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from msgspec.structs import replace

from testdriver.adapters.model import Entry, Reported
from testdriver.core.errors import UserError
from testdriver.core.metadata import SectionInfo
from testdriver.core.results import BAD, Case, Verdict
from testdriver.core.stand_ins import STAND_IN
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter

TYPE = "tests"
NOTE = "adapter"

# The shell line that runs one test, if there is one.
Repro = Callable[[Entry], str | None]


def record_results(
    record: RecordWriter, adapter: str, results: Sequence[Reported], seconds: float, partial: bool, repro: Repro
) -> None:
    sections: dict[tuple[str, str], list[Reported]] = defaultdict(list)
    for test in results:
        sections[test.executor or adapter, test.type or TYPE].append(test)
    for (executor, test_type), tests in sections.items():
        info = SectionInfo(adapter=adapter, partial=partial, seconds=round(seconds, 3) if len(sections) == 1 else None)
        seen: Counter[str] = Counter()
        rows = [(_case(test, seen), _verdict(test, repro)) for test in tests]
        record.add_cases(executor, test_type, (), info).append(rows)


def _case(test: Reported, seen: Counter[str]) -> Case:
    if test.case:
        return test.case
    # Labels must be unique, but most frameworks let two tests share a name.
    label = str(test.entry)
    seen[label] += 1
    place = {key: value for key, value in (("file", test.file), ("suite", test.suite)) if value}
    return Case(label if seen[label] == 1 else f"{label} ({seen[label]})", place)


def _verdict(test: Reported, repro: Repro) -> Verdict:
    if test.verdict.outcome not in BAD:
        return test.verdict
    # A label cannot be parsed back: a name may hold `#` or `|`.
    details = {"entry": astuple(test.entry)} | test.verdict.details
    line = repro(Entry(*details["entry"]))
    return replace(test.verdict, details=details | ({"repro": line} if line else {}))


def _revealed(parts: Sequence[str | None], earlier: Record) -> list[Any]:
    """Put back the values that the record has hidden. A stand-in must not reach the framework as a name or argument."""
    revealed: list[Any] = earlier.mask.reveal(parts)
    if hidden := next(filter(None, (STAND_IN.search(part or "") for part in revealed)), None):
        hint = "Set the variable again, or give the framework's arguments after --."
        raise UserError(f"{earlier.folder} does not hold the value of {hidden[0]}", hint)
    return revealed


def what_to_repeat(earlier: Record, adapter: str, extra: Sequence[str]) -> tuple[tuple[Entry, ...], tuple[str, ...]]:
    """Return the failed tests, but for known issues, and the extra arguments: `extra`, or else those of that run.

    If some failure has no name, such as a file that did not compile, the whole earlier selection is repeated.
    """
    notes = [note for note in earlier.notes(NOTE) if note["adapter"] == adapter]
    if len(notes) != 1:
        raise UserError(f"{earlier.folder} holds {'several runs' if notes else 'no run'} of the adapter {adapter}")
    (note,) = notes
    if earlier.status != "complete" or not note["itemised"]:
        entries = [Entry(*_revealed(parts, earlier)) for parts in note["tests"]]
    else:
        sections = [section for section in earlier.sections if section.info.adapter == adapter]
        failed = (result for section in sections for result in section.results(BAD) if result.unexpected)
        entries = [Entry(*_revealed(result.details["entry"], earlier)) for result in failed]
        if not entries:
            raise UserError(f"{earlier.folder} has no failed test to run again")
    return tuple(entries), tuple(extra or _revealed(note["arguments"], earlier))
