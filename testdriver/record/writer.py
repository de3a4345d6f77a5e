"""Writes a run record as results arrive.

The journal is append-only, one unbuffered write per line, so a killed run leaves a readable record.
The tests are written before their results, and a later verdict for a test replaces an earlier one.
Every line goes through the run's mask, so no producer needs to keep secrets out by itself.
Every method may be called from any thread.
"""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from testdriver import __version__
from testdriver.core.block import BLOCK_TESTS, Block, pack_cases
from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings, SectionInfo, SuiteInfo
from testdriver.core.ranges import as_ranges
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.files.guard import check_targets
from testdriver.files.locking import Locked, locked
from testdriver.record.folders import note_folders
from testdriver.record.layout import FORMAT, JOURNAL, KNOWN, LOCK, RUNS, TESTS
from testdriver.record.masking import hide_line, hide_tests, mask_of
from testdriver.record.own_folder import keep_out_of_git
from testdriver.record.reader import Record
from testdriver.record.stored_suite import StoredSuite
from testdriver.record.targets import record_targets


class RecordWriteError(UserError):
    """The disk is full, or the folder cannot be written."""


def new_run_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    RUNS.mkdir(parents=True, exist_ok=True)
    keep_out_of_git(RUNS)
    for attempt in count():
        folder = RUNS / (f"{stamp}-{attempt}" if attempt else stamp)
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
    raise AssertionError


class RecordWriter:
    """An open record. As a context manager it writes the end mark: `complete`, or `aborted` after an exception."""

    def __init__(
        self, folder: Path | None, mask: Mask, start: str, *, append: bool = False, tentative: bool = False
    ) -> None:
        self.mask = mask
        self._start = start
        self._suites: list[StoredSuite] = []
        self._suite_of_section: list[StoredSuite] = []
        self._lock = threading.Lock()
        self._ended = False
        self._torn = False
        # Whether an executor has answered some test with an error that it did not expect.
        self.has_errors = False
        self._held: list[bytes] | None = [] if tentative else None
        try:
            self.folder = folder or new_run_folder()
            check_targets(record_targets(self.folder))
            self.folder.mkdir(parents=True, exist_ok=True)
            keep_out_of_git(self.folder)
            with ExitStack() as files:
                files.enter_context(locked(self.folder / LOCK, wait=False))
                self._journal = files.enter_context((self.folder / JOURNAL).open("a+b", buffering=0))
                self._tests = files.enter_context((self.folder / TESTS).open("ab", buffering=0))
                self._journal.seek(0)
                kept = self._journal.readall() if append else b""
                kept = kept[: kept.rfind(b"\n") + 1]
                if not tentative:
                    self._cut_back(len(kept))
                self._files = files.pop_all()
        except Locked:
            raise UserError(f"another run is writing to {self.folder}") from None
        except OSError as error:
            raise RecordWriteError(f"cannot write the run record: {error}") from None

    def _cut_back(self, journal_bytes: int) -> None:
        (self.folder / KNOWN).unlink(missing_ok=True)
        self._journal.truncate(journal_bytes)
        if not journal_bytes:
            self._tests.truncate(0)

    @classmethod
    def create(
        cls,
        folder: Path | None,
        producer: str,
        settings: RunSettings | None = None,
        tentative: bool = False,
        mask: Mask | None = None,
    ) -> Self:
        """Replaces any record in `folder`. Without a `mask`, it gets one that knows only the `settings`.

        A `tentative` one does so only once it gets a suite; if it ends first, nothing has changed.
        """
        settings = settings or RunSettings()
        writer = cls(folder, mask or mask_of(settings), settings.folder, tentative=tentative)
        note_folders(writer.mask.folders, writer.folder)
        writer._line(
            kind="run",
            format=FORMAT,
            testdriver=__version__,
            producer=producer,
            started=time.time(),
            settings=settings.as_json(),
        )
        return writer

    @classmethod
    def reopen(cls, earlier: Record) -> Self:
        """Continues a record, dropping a line that was cut off in mid-write."""
        writer = cls(earlier.folder, earlier.mask, earlier.settings.folder, append=True)
        writer._suites = list(earlier.suites)
        writer._suite_of_section = [section.suite for section in earlier.sections]
        writer._line(kind="resume", started=time.time())
        return writer

    def add_suite(self, test_type: str, blocks: Iterable[Block] = (), info: SuiteInfo | None = None) -> int:
        """Plans a list of tests, which several sections can share. Returns its id."""
        info = info or SuiteInfo()
        with self._lock:
            if (held := self._held) is not None:
                self._held = None
                self._cut_back(0)
                self._write(b"\n".join(held))
            suite = len(self._suites)
            self._write(self._encoded({"kind": "suite", "id": suite, "type": test_type, "about": info.as_json()}))
            self._suites.append(StoredSuite(self.folder / TESTS, suite, test_type, SuiteInfo(digest=info.digest)))
        self.add_tests(suite, blocks)
        return suite

    def add_tests(self, suite: int, blocks: Iterable[Block]) -> None:
        stored = self._suites[suite]
        for block in blocks:
            frames = (block if stored.info.digest else hide_tests(block, self.mask)).frames
            with self._lock:
                offset = os.fstat(self._tests.fileno()).st_size
                self._write_all(self._tests, b"".join(frames))
                *sizes, annotations = map(len, frames)
                line = {"kind": "tests", "suite": suite, "count": block.count, "at": offset, "sizes": sizes}
                if annotations:
                    line["annotations"] = annotations
                self._write(dumps(line))
                stored.add_block(line)

    def add_section(self, executor: str, suite: int, info: SectionInfo | None = None) -> "SectionWriter":
        """Opens one executor's results for one suite."""
        about = info.as_json() if info else {}
        with self._lock:
            section = len(self._suite_of_section)
            line = {"kind": "section", "id": section, "executor": executor, "suite": suite, "about": about}
            self._write(self._encoded(line))
            self._suite_of_section.append(self._suites[suite])
        return SectionWriter(self, section)

    def add_cases(
        self, executor: str, test_type: str, cases: Sequence[Case] = (), info: SectionInfo | None = None
    ) -> "CaseWriter":
        """A section with tests of its own, for producers that have no prepared suite."""
        suite = self.add_suite(test_type)
        writer = CaseWriter(self, self.add_section(executor, suite, info).id, suite, test_type)
        writer.plan(cases)
        return writer

    def note(self, topic: str, **fields: Any) -> None:
        """Anything about the run as a whole. Reports print the `message` of a `warning` or an `error`.

        An `error` gives exit status 2, and a `failure` gives 1.
        """
        self._line(kind="note", topic=topic, **fields)

    def doubt(self, doubt: Doubt) -> None:
        self.note(**doubt.as_note())

    def end(self, status: str = "complete", reason: str = "", signal: int | None = None) -> None:
        """`status` is `complete`, `stopped`, `interrupted` or `aborted`. Only the first call counts."""
        if self._ended:
            return
        self._ended = True
        try:
            self._line(kind="end", status=status, reason=reason, signal=signal, finished=time.time())
        finally:
            is_unused = self._held is not None and not os.fstat(self._journal.fileno()).st_size
            self._files.close()
            if is_unused:
                self._remove_if_empty()

    def _remove_if_empty(self) -> None:
        """Windows removes no open file, so the lock is taken anew, and another run may have come in between."""
        with suppress(Locked, OSError):
            with locked(self.folder / LOCK, wait=False):
                if (self.folder / JOURNAL).stat().st_size:
                    return
                for name in (JOURNAL, TESTS):
                    (self.folder / name).unlink()
            (self.folder / LOCK).unlink()
            self.folder.rmdir()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.end("complete" if error is None else "aborted", str(error or ""))

    def _test_at(self, section: int, index: int) -> bytes:
        return self._suite_of_section[section].test_at(index)

    def _encoded(self, line: dict[str, Any]) -> bytes:
        return dumps(hide_line(line, self.mask, self._start, self._test_at))

    def _line(self, **fields: Any) -> None:
        line = self._encoded(fields)
        with self._lock:
            self._write(line)

    def _write(self, line: bytes) -> None:
        if self._held is None:
            self._write_all(self._journal, line + b"\n")
        else:
            self._held.append(line)

    def _write_all(self, file: Any, data: bytes) -> None:
        # Nothing may follow a half-written line, or the journal would be damaged instead of cut off.
        if not self._torn:
            try:
                rest = memoryview(data)
                while rest:
                    rest = rest[file.write(rest) :]
                return
            except OSError as error:
                self._torn, self._problem = True, error.strerror
        raise RecordWriteError(
            f"cannot write the run record in {self.folder}: {self._problem}",
            "The run was stopped. The record keeps the results that were written.",
        )


def _stored(verdict: Verdict) -> dict[str, Any]:
    stored = verdict.as_json()
    if verdict.protocol_error:
        stored["protocol_error"] = True
    if verdict.message:
        stored["message"] = verdict.message
    return stored


class SectionWriter:
    """Writes one section's results. Tests are named by their position in the section's suite."""

    def __init__(self, record: RecordWriter, section: int) -> None:
        self.record = record
        self.id = section

    def describe(self, info: SectionInfo) -> None:
        """Adds the fields that are set to what is known of the section."""
        self.record._line(kind="about", section=self.id, about=info.as_json())

    def passed(self, indices: Sequence[int]) -> None:
        """Tests whose actual value is identical to the expected one."""
        if indices:
            self.record._line(kind="passed", section=self.id, ranges=as_ranges(indices))

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        """Tests of which only the outcome and the actual value are known."""
        if indices:
            self.record._line(kind="answered", section=self.id, outcome=outcome, tests=indices, actual=actuals)

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        if rows := [(index, _stored(verdict)) for index, verdict in verdicts]:
            if any(row["outcome"] == Outcome.ERROR and "message" in row for _, row in rows):
                self.record.has_errors = True
            self.record._line(kind="verdicts", section=self.id, rows=rows)

    def verdict(self, index: int, verdict: Verdict) -> None:
        self.verdicts([(index, verdict)])


class CaseWriter(SectionWriter):
    def __init__(self, record: RecordWriter, section: int, suite: int, test_type: str) -> None:
        super().__init__(record, section)
        self._suite = suite
        self._type = test_type
        self.planned = 0

    def plan(self, cases: Sequence[Case]) -> range:
        """Adds tests, which count as `not_run` until they get a verdict. Returns their positions."""
        starts = range(0, len(cases), BLOCK_TESTS)
        self.record.add_tests(self._suite, (pack_cases(cases[s : s + BLOCK_TESTS], self._type) for s in starts))
        self.planned += len(cases)
        return range(self.planned - len(cases), self.planned)

    def append(self, results: Sequence[tuple[Case, Verdict]]) -> None:
        """For tests that only become known together with their verdicts."""
        positions = self.plan([case for case, _ in results])
        self.verdicts(zip(positions, (verdict for _, verdict in results), strict=True))
