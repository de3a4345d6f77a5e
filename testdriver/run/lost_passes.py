"""Holds a run against the `[[passed]]` tables of its known issues, and words what it has lost or cannot show."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.text import plural, show_value
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.triage.identity import declared_bookkeeping, how_to_declare
from testdriver.triage.known.issues import executor_names, storable
from testdriver.triage.known.passed import Loss, Passed, is_whole, loss_of

_LABELS_NAMED = 3
_IF_INTENDED = "If that is intended, run `testdriver accept`."


def _described(section: Section, loss: Loss) -> str:
    counts = Counter(f"now {OUTCOMES[section.codes[index]]}" for index in loss.unverified)
    counts["now without an expectation"] = len(loss.unexpecting)
    parts = [f"{count:,} {state}" for state, count in counts.items() if count]
    if examples := [*loss.unverified, *loss.unexpecting][:_LABELS_NAMED]:
        parts[-1] += f" (such as {', '.join(show_value(test.label, 80) for test in section.results_at(examples))})"
    if loss.gone:
        parts.append(f"{loss.gone:,} no longer in the suite, or edited")
    return ", ".join(parts)


def _failure(table: Passed, executor: str, number: int, how: str) -> dict[str, Any]:
    lost = f"{executor} has lost {plural(number, 'test')} of {table.type} that passed"
    return {"topic": "failure", "executor": executor, "message": f"{table.place}: {lost}: {how}. {_IF_INTENDED}"}


def _doubt_about_newcomer(record: Record, section: Section, unused: Sequence[Passed]) -> Doubt | None:
    """A section without a table may be that of an `unused` one, after its executor or its suite was renamed."""
    for table in unused:
        is_same_type = table.type == storable(section.type)
        if is_same_type or table.executor in executor_names(section):
            # Another suite has other tests, so only the same one can show that some are gone.
            loss = loss_of(table, section, section.known, is_same_type and is_whole(record, section))
            if loss.total:
                cause = (
                    f"{section.executor} on {section.type} has no [[passed]] table. If it is {table.executor} on "
                    f"{table.type} under a new name, it has lost what passed: {_described(section, loss)}"
                )
                remedy = "Put the new name in this table, or give it a table of its own with `testdriver accept`."
                return Doubt(table.place, cause, remedy, section.executor)
    return None


def notes_on_ignored_fields(
    section: Section, ignored: Mapping[str, Collection[str]], tables: Sequence[Passed]
) -> Iterator[dict[str, Any]]:
    """Doubt the fingerprints that leave out a field which the suite does not declare as bookkeeping.

    `ignored` has the fields of each entry, by its place. They are safe only on the very data that was accepted, and
    only a `[[passed]]` table can show that.
    """
    digests = {table.data for table in tables if table.is_about(section)}
    if digests == {section.suite.info.digest}:
        return
    state = "has changed" if any(digests) else "may have changed"
    for place, names in ignored.items():
        if names and (fields := sorted(set(names).difference(declared_bookkeeping(section.suite)))):
            cause = f"the data {state}, and this entry holds for tests whatever their {', '.join(fields)}"
            remedy = f"{how_to_declare(section.suite, fields)}. Otherwise check the run, and run `testdriver accept`."
            yield Doubt(place, cause, remedy, section.executor).as_note()


def notes_on_passes(record: Record, tables: Sequence[Passed], unused: Sequence[Passed]) -> Iterator[dict[str, Any]]:
    """The `unused` ones of the tables are about no section of the run."""
    for table in unused:
        if table.count and table.has_vanished_from(record):
            yield _failure(table, table.executor, table.count, "the run no longer has that suite")
    for section in record.sections:
        own = [table for table in tables if table.is_about(section)]
        for table in own:
            if (loss := loss_of(table, section, section.known, is_whole(record, section))).total:
                yield _failure(table, section.executor, loss.total, _described(section, loss))
        yield from notes_on_ignored_fields(section, {table.place: table.ignore for table in own}, own)
        if not own and not section.suite.info.property and (doubt := _doubt_about_newcomer(record, section, unused)):
            yield doubt.as_note()
