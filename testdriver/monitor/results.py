"""Puts findings into a run record: a section for each property, and a test for each verdict.

Findings are written a few thousand at a time, and a pass never becomes more than its label.
"""

import time
from collections import Counter
from collections.abc import Iterable, Mapping

from testdriver.core.block import BLOCK_TESTS, pack_lines
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import Outcome
from testdriver.monitor.testers.findings import Finding
from testdriver.record.writer import RecordWriter

_FLUSH_SECONDS = 1.0
_MOST_NOTES = 20


class _Section:
    def __init__(self, record: RecordWriter, executor: str, name: str, description: str) -> None:
        self.counts: Counter[Outcome] = Counter()
        self.pending: list[Finding] = []
        self._record = record
        # Which tests there are depends on the traffic, so a known issue that meets none is not stale.
        self._suite = record.add_suite(name, info=SuiteInfo(property=description, partial=True))
        self._writer = record.add_section(executor, self._suite)
        self._name = dumps_ascii(name)
        self._repeats: Counter[int] = Counter()

    def _label(self, finding: Finding) -> bytes:
        """Return the label as JSON. It has no message number, which unrelated traffic would change from run to run."""
        if not finding.start:
            return dumps_ascii(f"{finding.property}@{finding.key}") if finding.key else self._name
        if not finding.key:
            # Counted by outcome, so that one more pass does not rename a failure.
            return b'%b (%b %d)"' % (self._name[:-1], finding.outcome.encode(), self.counts[finding.outcome])
        self._repeats[hash(finding.key)] += 1
        count = self._repeats[hash(finding.key)]
        return dumps_ascii(f"{finding.property}[{finding.key}]" + (f" ({count})" if count > 1 else ""))

    def _note(self, finding: Finding) -> bytes:
        """Return a note with the number of the context's first message. A known issue may give it as the label."""
        return b'{"note":%b@%d"}' % (self._name[:-1], finding.start) if finding.start else b""

    def flush(self) -> None:
        while findings := self.pending[:BLOCK_TESTS]:
            del self.pending[:BLOCK_TESTS]
            labels, name, first = [], self._name, self.counts.total()
            for finding in findings:
                self.counts[finding.outcome] += 1
                labels.append(self._label(finding))
            requests = [b'{"label":%b,"test_type":%b}' % (label, name) for label in labels]
            expected_lines = [b' {"label":%b}' % label for label in labels]
            self._record.add_tests(self._suite, [pack_lines(requests, expected_lines, list(map(self._note, findings)))])
            outcomes = [finding.outcome for finding in findings]
            self._writer.passed([at for at, outcome in enumerate(outcomes, first) if outcome is Outcome.PASS])
            others = [(at, f) for at, f in enumerate(findings, first) if f.outcome is not Outcome.PASS]
            self._writer.verdicts((at, finding.verdict) for at, finding in others if finding.verdict)
            unexplained = [at for at, finding in others if not finding.verdict]
            self._writer.actuals(Outcome.FAIL, unexplained, [None] * len(unexplained))


class Results:
    """The part of a record that one tester writes. `properties` gives a description for each name."""

    def __init__(self, record: RecordWriter, executor: str, properties: Mapping[str, str]) -> None:
        self._record = record
        self._sections = {name: _Section(record, executor, name, text) for name, text in properties.items()}
        self._flushed_at = time.monotonic()
        self._broken = 0

    def add(self, findings: Iterable[Finding]) -> None:
        """Call it now and then with nothing, so that the record keeps up with a quiet stream."""
        sections = self._sections
        for finding in findings:
            section = sections[finding.property]
            section.pending.append(finding)
            if len(section.pending) == BLOCK_TESTS:
                section.flush()
        if time.monotonic() > self._flushed_at + _FLUSH_SECONDS:
            self._flush()

    def _flush(self) -> None:
        self._flushed_at = time.monotonic()
        for section in self._sections.values():
            section.flush()

    def warn(self, message: str) -> None:
        self._record.note("warning", message=message)

    def doubt(self, doubt: Doubt) -> None:
        self._record.doubt(doubt)

    def broken(self, message: str) -> None:
        self._broken += 1
        if self._broken <= _MOST_NOTES:
            self.error(message)

    def error(self, message: str) -> None:
        self._record.note("error", message=message)

    def finish(self) -> dict[str, Counter[Outcome]]:
        self._flush()
        if self._broken > _MOST_NOTES:
            self.error(f"{self._broken - _MOST_NOTES:,} more messages are broken")
        return {name: section.counts for name, section in self._sections.items()}
