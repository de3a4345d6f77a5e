"""Turns the times at which an executor ran a suite into its figures.

The runs are taken from the oldest to the newest, and each test keeps its newest result that was measured. So a whole
run replaces everything before it, and a run with gaps replaces only what it measured:

    day 1, whole          a: pass   b: fail   c: fail       1 of 3
    day 2, --label b                b: pass                 2 of 3, and not 1 of 1
    day 3, interrupted    a: fail   b: -      c: -          1 of 3

Runs after which nothing has changed share one figure.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from msgspec.structs import asdict, replace

from testdriver.core.identity import Identity
from testdriver.site.archive import Archive
from testdriver.site.folder import id_of
from testdriver.site.history import Runs, Summary
from testdriver.site.listing import Lines, StoredList, store_lines, with_compare
from testdriver.site.sheets import UNMEASURED, Sheet, count_letters, count_stopped, read_sheet

_MIXED = "{} for some tests, and another version for the rest"


class Figure(Summary, frozen=True, kw_only=True):
    """How an executor stood on a suite after each run from the time `first` to the time `last`.

    `id` names the results.
    """

    id: str
    first: float
    last: float


@dataclass(frozen=True)
class Series:
    """One executor's figures for one suite, oldest first.

    `confirmed` is the time of its last whole run, or of its last run if none was whole.
    """

    identity: Identity
    suite: str
    figures: list[Figure]
    confirmed: float

    @property
    def latest(self) -> Figure:
        return self.figures[-1]

    def at(self, time: float) -> Figure | None:
        return next((figure for figure in reversed(self.figures) if figure.first <= time), None)


def _carry(source: Sheet, target: Sheet, places: dict[int, int]) -> None:
    """Copies results. `places` has the position in the target for each test of the source that is to be copied."""
    replaced = set(places.values())
    groups: dict[str, list[int]] = defaultdict(list)
    for description, indices in target.groups.items():
        groups[description] += (index for index in indices if index not in replaced)
    for description, indices in source.groups.items():
        groups[description] += (places[index] for index in indices if index in places)
    target.groups = {text: own for text, own in sorted(groups.items(), key=lambda each: -len(each[1])) if own}
    for index, place in places.items():
        target.letters[place] = source.letters[index]
        target.answers.pop(place, None)
        if index in source.answers:
            target.answers[place] = source.answers[index]


def _measured(tests: StoredList, sheet: Sheet, into: StoredList) -> Iterator[tuple[int, str, Lines]]:
    """The position, label and lines of each test that has a result, with the lines as the list `into` needs them."""
    for index, (label, lines) in zip(count(), tests.lines()):
        if sheet.letters[index] != UNMEASURED:
            is_alike = tests.info.compare == into.info.compare
            yield index, label, lines if is_alike else with_compare(lines, tests.info.compare)


def _fill_gaps(old_tests: StoredList, old: Sheet, tests: StoredList, new: Sheet) -> None:
    """Gives a test that was not run its earlier result, if it is still the same test."""
    gaps = {lines[:2]: index for index, (_, lines) in enumerate(tests.lines()) if new.letters[index] == UNMEASURED}
    found = _measured(old_tests, old, tests)
    _carry(old, new, {index: gaps[lines[:2]] for index, _, lines in found if lines[:2] in gaps})


def _lay_over(archive: Archive, tests: StoredList, old: Sheet, new_tests: StoredList, new: Sheet) -> str:
    """Puts a selection's tests and results in place of those with the same labels. Returns the id of the list."""
    measured = {label: (index, lines) for index, label, lines in _measured(new_tests, new, tests)}
    listed, places, is_edited = [], {}, False
    for place, (label, lines) in enumerate(tests.lines()):
        if label in measured:
            index, own = measured.pop(label)
            is_edited |= own != lines
            places[index], lines = place, own
        listed.append(lines)
    for index, lines in measured.values():
        places[index] = len(listed)
        listed.append(lines)
        old.letters.append(UNMEASURED)
    _carry(new, old, places)
    return store_lines(archive.folder, listed, tests.info) if is_edited or measured else tests.id


def _marks(sheet: Sheet) -> dict[int, tuple[str, object, float]]:
    return {index: (answer.mark, answer.issue, answer.limit) for index, answer in sheet.answers.items()}


def _combine(archive: Archive, old_id: str, new_id: str) -> str:
    """The id of the results that stand after a run with gaps."""
    earlier, later = archive.history.results[old_id], archive.history.results[new_id]
    old, new = read_sheet(archive.folder, old_id), read_sheet(archive.folder, new_id)
    before = old.letters.copy(), _marks(old)
    old_tests, new_tests = archive.tests(earlier.tests), archive.tests(later.tests)
    if later.is_selection:
        tests = _lay_over(archive, old_tests, old, new_tests, new)
        doubts = tuple(dict.fromkeys(earlier.doubts + later.doubts))
        sheet, summary = old, replace(earlier, tests=tests, doubts=doubts)
    else:
        _fill_gaps(old_tests, old, new_tests, new)
        sheet, summary = new, later
    summary = replace(summary, counts=count_letters(sheet.letters), stopped=count_stopped(sheet.letters))
    # A figure must not pass for that of a version which gave only a few of its results.
    is_mixed = later.told != earlier.told and summary.measured > later.measured
    summary = replace(summary, told=_MIXED.format(later.told or "this version") if is_mixed else later.told)
    if summary == earlier and (sheet.letters, _marks(sheet)) == before:
        return old_id
    archive.add_sheet(combined := id_of(old_id, new_id), summary, sheet)
    return combined


def _after_run(archive: Archive, old_id: str, new_id: str) -> str:
    results = archive.history.results
    if not (results[new_id].has_gaps and results[old_id].tests and results[new_id].tests):
        return new_id
    return archive.memo(("combined", old_id, new_id), str, lambda: _combine(archive, old_id, new_id))


def series_of(archive: Archive, runs: Runs, identity: Identity) -> Series:
    results = archive.history.results
    figures: list[Figure] = []
    for time, run_id in runs.times:
        standing = _after_run(archive, figures[-1].id, run_id) if figures else run_id
        if not figures or standing != figures[-1].id:
            figures.append(Figure(**asdict(results[standing]), id=standing, first=time, last=time))
        elif not results[run_id].has_gaps:
            # Only a whole run confirms a figure.
            figures[-1] = replace(figures[-1], last=time)
    whole = [time for time, run_id in runs.times if not results[run_id].has_gaps]
    return Series(identity, runs.suite, figures, whole[-1] if whole else runs.times[-1][0])


def all_series(archive: Archive) -> list[Series]:
    """By implementation, with the oldest version first."""
    after: dict[Identity, set[str]] = defaultdict(set)
    for runs in archive.history.runs:
        after[runs.identity].update(runs.after)

    def in_order(identity: Identity) -> Identity:
        """A config may since have dropped a version, so what came before its earlier versions came before it too."""
        earlier: set[str] = set()
        waiting = set(after[identity])
        while waiting:
            earlier |= waiting
            waiting = {name for own in waiting for name in after[Identity(identity.implementation, own)]} - earlier
        return replace(identity, after=tuple(sorted(earlier)))

    found = [series_of(archive, runs, in_order(runs.identity)) for runs in archive.history.runs]
    return sorted(found, key=lambda series: (series.identity.order, series.identity.version, series.suite))
