"""The many plain tests of a large run, in batches that cost almost nothing for each test.

A full row takes over a hundred microseconds, mostly for its difference and its repro line. A batch has each test's
lines just as the record has them, and the page takes them apart when they are shown or searched.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from testdriver.core.exactjson import readable_json
from testdriver.core.results import MISSING, Outcome
from testdriver.record.layout import CODES
from testdriver.record.reader import Section
from testdriver.reports.html.differences import Differences
from testdriver.reports.html.rows import Row

# Together these bound how far one batch can take the page past its size.
_LONGEST_TEST, _MOST_TESTS = 1000, 100
_PLAIN_FIELDS = frozenset(["outcome", "actual", "reason"])
_FAIL = CODES[Outcome.FAIL]


class BriefRows:
    """Makes the batches of one section."""

    def __init__(self, section: Section) -> None:
        self._section = section
        self._differences = Differences(section.suite.info.compare)

    def _tests(self, indices: Sequence[int], unsuited: list[int]) -> Iterator[tuple[object, ...]]:
        section = self._section
        for index, request, expected, annotation in section.suite.annotated_lines(indices):
            verdict = section.verdicts.get(index, {})
            actual, reason = verdict.get("actual", section.actuals.get(index, MISSING)), verdict.get("reason", "")
            text = "" if actual is MISSING else readable_json(actual)
            size = len(request) + len(expected) + len(annotation) + len(text) + len(reason)
            # A test that was not run, whose code is 0, has its reason elsewhere.
            if size > _LONGEST_TEST or not section.codes[index] or not _PLAIN_FIELDS.issuperset(verdict):
                unsuited.append(index)
                continue
            is_wrong_answer = section.codes[index] == _FAIL and text
            lines = self._differences.lines(request, expected, actual) if is_wrong_answer else None
            yield index, request.decode(), expected.decode(), annotation.decode(), text, reason, lines

    def batches(self, shared: Row, indices: Sequence[int], unsuited: list[int]) -> Iterator[Row]:
        """`shared` has the fields that these tests have in common. Those that need a full row go to `unsuited`."""
        tests = self._tests(indices, unsuited)
        while batch := list(islice(tests, _MOST_TESTS)):
            yield shared | {"batch": batch}
