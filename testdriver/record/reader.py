"""Reads a run record. Counts come from the plan: a test without a verdict is `not_run`.

Opening reads only the journal. Tests are unpacked block by block when results are asked for.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from testdriver.core.block import unpack_case
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps, loads
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings, SectionInfo
from testdriver.core.results import BAD, FAILURES, MISSING, Outcome, Result
from testdriver.core.saved_values import filled_lines
from testdriver.core.sequences import SAVED
from testdriver.files.writing import replacing
from testdriver.record.layout import CODES, FORMAT, JOURNAL, KNOWN, OUTCOMES, TESTS
from testdriver.record.masking import (
    hide_line,
    mask_of,
    mask_of_record,
    section_with_paths,
    settings_with_paths,
    suite_with_paths,
)
from testdriver.record.migration import add_executors_of_format_1, from_format_1
from testdriver.record.next_run import read_next_run
from testdriver.record.stored_suite import StoredSuite

# A shard has nearly a range for each test, and only `merge` needs them. So they stay in the journal until then.
_PLACES = re.compile(rb'"shard":\{"whole":"\w+","places":\[([\[\],\d]*)\]')


@dataclass
class Section:
    """One executor's results for one suite."""

    id: int
    executor: str
    suite: StoredSuite
    info: SectionInfo
    mask: Mask
    codes: bytearray = field(default_factory=bytearray)
    actuals: dict[int, Any] = field(default_factory=dict)
    verdicts: dict[int, dict[str, Any]] = field(default_factory=dict)
    known: dict[int, dict[str, Any]] = field(default_factory=dict)

    @property
    def type(self) -> str:
        return self.suite.type

    @property
    def executor_as_given(self) -> str:
        """The executor's name without stand-ins, as far as they are known here. It must not be written anywhere."""
        name: str = self.mask.reveal(self.executor)
        return name

    @property
    def total(self) -> int:
        return self.suite.total

    @property
    def version(self) -> dict[str, Any]:
        """The executor's reply to #VERSION."""
        return self.info.version

    @property
    def is_data(self) -> bool:
        """Whether it ran a data suite, and not scenarios, properties or a framework's tests."""
        return bool(self.suite.info.digest)

    @property
    def is_partial(self) -> bool:
        """Whether a selection left tests out."""
        return self.info.partial or self.suite.info.partial or self.suite.info.shard is not None

    @property
    def counts(self) -> dict[Outcome, int]:
        return {outcome: self.codes.count(CODES[outcome]) for outcome in Outcome}

    @property
    def excused(self) -> dict[Outcome, int]:
        """How many tests of each bad outcome are known issues."""
        codes = bytes(map(self.codes.__getitem__, self.known))
        return {outcome: codes.count(CODES[outcome]) for outcome in BAD}

    @property
    def unexpected(self) -> int:
        return sum(self.codes.count(CODES[outcome]) - known for outcome, known in self.excused.items())

    @property
    def flaky(self) -> list[int]:
        return sorted(index for index, verdict in self.verdicts.items() if verdict.get("flaky"))

    @cached_property
    def last_words(self) -> set[str]:
        """What the processes wrote to stderr in which a test crashed."""
        return {self.verdicts.get(index, {}).get("stderr", "") for index in self.indices([Outcome.CRASH])} - {""}

    def indices(self, outcomes: Collection[Outcome]) -> Iterator[int]:
        mask = self.codes.translate(bytes(code < len(OUTCOMES) and OUTCOMES[code] in outcomes for code in range(256)))
        index = mask.find(1)
        while index >= 0:
            yield index
            index = mask.find(1, index + 1)

    def results(self, outcomes: Collection[Outcome] | None = None) -> Iterator[Result]:
        return self.results_at(range(self.total) if outcomes is None else self.indices(outcomes))

    def lines_as_sent(self, indices: Iterable[int]) -> Iterator[tuple[int, bytes, bytes, bytes]]:
        """The suite's annotated lines, with the values that earlier steps saved in their places."""
        for index, request, expected_reply, annotation in self.suite.annotated_lines(indices):
            if annotation and (saved := self.verdicts.get(index, {}).get("details", {}).get(SAVED)):
                request, expected_reply = filled_lines(request, expected_reply, saved)
            yield index, request, expected_reply, annotation

    def results_at(self, indices: Iterable[int]) -> Iterator[Result]:
        test_type, compare, not_run = self.type, self.suite.info.compare, Outcome.NOT_RUN
        reveal = self.mask.reveal
        for index, request, expected_reply, annotation in self.lines_as_sent(indices):
            case = unpack_case(request, expected_reply, compare, annotation)
            result = Result(
                OUTCOMES[self.codes[index]],
                executor=self.executor,
                type=test_type,
                index=index,
                label=case.label,
                input=case.input,
                expected=case.expected,
                compare=case.compare,
                tags=case.tags,
                note=case.note,
                known=self.known.get(index),
                request=request,
                reveal=reveal,
            )
            if index in self.verdicts:
                result = replace(result, **self.verdicts[index] | {"outcome": result.outcome})
            elif result.outcome is not_run:
                result.reason = self.info.not_run or "the run ended first"
            else:
                result.actual = self.actuals.get(index, case.expected)
            yield result

    def _apply(self, line: dict[str, Any]) -> None:
        self.codes.extend(bytes(self.total - len(self.codes)))
        if line["kind"] == "passed":
            total, passed = self.total, bytes([CODES[Outcome.PASS]])
            for start, end in line["ranges"]:
                if not 0 <= start < end <= total:
                    raise IndexError("a result for a test that was never planned")
                if self.codes.count(0, start, end) != end - start:
                    self._forget(range(start, end))
                self.codes[start:end] = passed * (end - start)
        elif line["kind"] == "answered":
            code = CODES[Outcome(line["outcome"])]
            for index in line["tests"]:
                if self.codes[index]:
                    self._forget([index])
                self.codes[index] = code
            self.actuals.update(zip(line["tests"], line["actual"], strict=True))
        else:
            for index, verdict in line["rows"]:
                self.codes[index] = CODES[Outcome(verdict["outcome"])]
                self.verdicts[index] = verdict

    def _forget(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.actuals.pop(index, MISSING)
            self.verdicts.pop(index, None)


class Record:
    """A run as its folder holds it. `end` is the end mark, or None if the run was cut off.

    With a `next_run`, the folder's latest run was cut off before it could replace these results.

    Its texts have stand-ins for what is private. `mask` knows the folders behind them. It knows the other values only
    if it is given here, by the run that writes the record.
    """

    def __init__(self, folder: Path, mask: Mask | None = None) -> None:
        self.folder = folder
        self.mask = mask or Mask()
        self.format = FORMAT
        self.producer = ""
        self.started = 0.0
        self.settings = RunSettings()
        self.end: dict[str, Any] | None = None
        self.suites: list[StoredSuite] = []
        self.sections: list[Section] = []
        self.seconds = 0.0
        self.known_report: dict[str, Any] = {}
        self._notes: list[dict[str, Any]] = []
        self._attempt_started = 0.0
        self._read_journal()
        self._read_known()
        self.next_run = read_next_run(folder, self.started)
        if self.next_run:
            self.end = None
            message = f"the results in {folder} are those of an earlier run: the latest one has written none"
            self._notes.append({"kind": "note", "topic": "warning", "message": message})

    @property
    def status(self) -> str:
        """`complete`, `stopped`, `interrupted`, `aborted` or `cut_off`."""
        return str(self.end["status"]) if self.end else "cut_off"

    @property
    def signal(self) -> int | None:
        """The signal that interrupted the run."""
        return self.end.get("signal") if self.end else None

    @property
    def total(self) -> int:
        return sum(section.total for section in self.sections)

    @property
    def counts(self) -> dict[Outcome, int]:
        counts: Counter[Outcome] = Counter()
        for section in self.sections:
            counts.update(section.counts)
        return {outcome: counts[outcome] for outcome in Outcome}

    @property
    def unexpected(self) -> int:
        return sum(section.unexpected for section in self.sections)

    @property
    def verified(self) -> int:
        return sum(number for outcome, number in self.counts.items() if outcome in FAILURES | {Outcome.PASS})

    def time_limit(self, section: Section) -> float:
        """The seconds that a test of the section could take, or 0 if the record does not say."""
        return float(section.info.executor.get("timeout", self.settings.timeout) or 0)

    def notes(self, topic: str | None = None) -> list[dict[str, Any]]:
        """The run's own notes, then those that known issues or a baseline gave."""
        return [note for note in self._notes + self.known_report.get("notes", []) if topic in (None, note["topic"])]

    @property
    def doubts(self) -> list[Doubt]:
        fields = Doubt.__struct_fields__
        found = (Doubt(**{name: note[name] for name in fields if name in note}) for note in self.notes("doubt"))
        return list(dict.fromkeys(found))

    def results(self, outcomes: Collection[Outcome] | None = None) -> Iterator[Result]:
        for section in self.sections:
            yield from section.results(outcomes)

    def save_known(self, report: dict[str, Any]) -> None:
        """Stores each section's `known` beside the journal, with what triage says about the entries."""
        self.known_report = report = self.mask.hide(report)
        # The tests of one issue share one object.
        issues = {id(issue): issue for section in self.sections for issue in section.known.values()}
        numbers = {key: number for number, key in enumerate(issues)}
        marks = [[(index, numbers[id(issue)]) for index, issue in section.known.items()] for section in self.sections]
        for issue in issues.values():
            issue.update(self.mask.hide(issue))
        stored = {"format": FORMAT, "issues": list(issues.values()), "marks": marks, "report": report}
        with replacing(self.folder / KNOWN) as file:
            file.write(dumps(stored))

    def _read_known(self) -> None:
        path = self.folder / KNOWN
        if path.exists():
            try:
                stored = loads(path.read_bytes())
                if stored["format"] == 1:
                    stored |= {part: self.mask.hide(stored[part]) for part in ("issues", "report")}
                for section, marks in zip(self.sections, stored["marks"], strict=True):
                    section.known = {index: stored["issues"][issue] for index, issue in marks}
                self.known_report = stored["report"]
            except (ValueError, LookupError, TypeError) as error:
                raise DataError(path, f"the record is damaged ({error})") from None

    def _read_journal(self) -> None:
        path = self.folder / JOURNAL
        if not path.is_file():
            raise UserError(f"{self.folder} is not a run record: it has no {JOURNAL}")
        with path.open("rb") as file:
            for number, text in enumerate(file, 1):
                if not text.endswith(b"\n"):
                    break
                try:
                    if text.startswith(b'{"kind":"suite",') and (found := _PLACES.search(text)):
                        start, end = found.span(1)
                        self._apply(loads(text[:start] + text[end:]))
                        self.suites[-1].places_extent = file.tell() - len(text) + start, end - start
                    else:
                        self._apply(loads(text))
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    raise DataError(path, f"the record is damaged ({error})", number) from None
        if not self.producer:
            raise DataError(path, "the record is empty")
        for section in self.sections:
            section.codes.extend(bytes(section.total - len(section.codes)))

    def _test_at(self, section: int, index: int) -> bytes:
        return self.sections[section].suite.test_at(index)

    def _migrated(self, line: dict[str, Any]) -> dict[str, Any]:
        line = from_format_1(line, self.settings)
        if line["kind"] == "run":
            self.mask = self.mask if self.mask.folders else mask_of(RunSettings.from_json(line["settings"]))
            add_executors_of_format_1(self.folder / JOURNAL, self.mask)
        return hide_line(line, self.mask, self.settings.folder, self._test_at)

    def _apply(self, line: dict[str, Any]) -> None:
        if (line["format"] if line["kind"] == "run" else self.format) == 1:
            line = self._migrated(line)
        match line["kind"]:
            case "run":
                if line["format"] > FORMAT:
                    raise UserError(
                        f"{self.folder} has record format {line['format']}; this release reads up to {FORMAT}",
                        "Upgrade testdriver.",
                    )
                self.mask = self.mask if self.mask.folders else mask_of_record(line["settings"], self.folder)
                self.producer, self.settings = line["producer"], settings_with_paths(line["settings"], self.mask)
                self.format = line["format"]
                self.started = self._attempt_started = line["started"]
            case "resume":
                self.end, self._attempt_started = None, line["started"]
                # What stopped the earlier attempt no longer decides the exit status.
                self._notes = [note for note in self._notes if note["topic"] != "error"]
            case "suite":
                info = suite_with_paths(line["about"], self.mask)
                mask = self.mask if self.format == 1 and not info.digest else None
                self.suites.append(StoredSuite(self.folder / TESTS, line["id"], line["type"], info, mask=mask))
            case "tests":
                self.suites[line["suite"]].add_block(line)
            case "section":
                suite, about = self.suites[line["suite"]], section_with_paths(line["about"], self.mask)
                self.sections.append(Section(line["id"], line["executor"], suite, about, self.mask))
            case "about":
                section = self.sections[line["section"]]
                section.info = section.info.updated(line["about"])
            case "passed" | "answered" | "verdicts":
                self.sections[line["section"]]._apply(line)
            case "note":
                self._notes.append(line)
            case "end":
                self.end = line
                self.seconds += line["finished"] - self._attempt_started
