"""Doubts the tests that take any error, and passed with the very error that valid tests failed with.

An executor that works may still throw in its own code for some tests. This check reads the record, so it sees the
results from before a `--resume`, and those of all shards after a `merge`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from testdriver.core.doubts import Doubt
from testdriver.core.results import Outcome
from testdriver.core.text import plural, show_value
from testdriver.record.reader import Record, Section
from testdriver.record.writer import RecordWriter

_REMEDY = (
    "If that is the implementation refusing the input, answer `rejected`, "
    "or say so in its table with `rejects` or `errors_are_rejections = true`."
)


def _error_replies(section: Section, outcome: Outcome) -> Iterator[tuple[int, str]]:
    """The tests with this outcome whose reply was an `error`, each with its message."""
    for index in section.indices([outcome]):
        verdict = section.verdicts.get(index, {})
        is_other_reply = verdict.get("protocol_error") or "rejected" in verdict.get("details", ())
        if verdict.get("message") and not is_other_reply:
            yield index, verdict["message"]


def _doubts(sections: Sequence[Section]) -> Iterator[Doubt]:
    """For the sections of one executor."""
    failed = Counter(message for section in sections for _, message in _error_replies(section, Outcome.ERROR))
    for section in sections if failed else ():
        suspects = (index for index, message in _error_replies(section, Outcome.PASS) if message in failed)
        # A test that names its message has said which error it means.
        passed = Counter(test.message for test in section.results_at(suspects) if not isinstance(test.expected, str))
        for message, count in passed.most_common(1):
            cause = (
                f"it passed {plural(count, 'test')} of {section.type} with the same error that it failed "
                f"{failed[message]:,} with, so its own code may be what throws: {show_value(message, 200)}"
            )
            yield Doubt(section.executor, cause, _REMEDY, section.executor, unless_failed=True)


def doubt_shared_errors(writer: RecordWriter) -> None:
    """Adds the doubts for all results that have been written so far."""
    sections = [section for section in Record(writer.folder).sections if section.is_data]
    for executor in dict.fromkeys(section.executor for section in sections):
        for doubt in _doubts([section for section in sections if section.executor == executor]):
            writer.doubt(doubt)
