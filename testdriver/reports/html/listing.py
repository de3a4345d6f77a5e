"""The order in which tests claim room in the page, for a run that has more than fit.

First comes a taste of everything. Then the unexpected failures, with all groups taking turns, so that a
huge group cannot crowd out a small one. Then changes and disputes, known failures, and some of the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, starmap
from typing import Any

from testdriver.core.results import BAD, FAILURES
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Section
from testdriver.record.result import KNOWN
from testdriver.reports.analysis import Analysis, issue_of
from testdriver.reports.html.brief_rows import BriefRows
from testdriver.reports.html.rows import Row, baseline_fields, dispute_fields, row_of, short_fields, steps_before
from testdriver.reports.shares import fair_share
from testdriver.transport.cores import gathered, on_all_cores
from testdriver.triage.changes.diff import Change, Kind, SectionDiff
from testdriver.triage.disputes import Agreement, DisputedTest

# Passes, and other outcomes that are no failures, over all sections.
_MOST_UNREMARKABLE = 10_000
_MOST_ADDED = 1000
_MOST_FULL_ROWS = 2000
_PART_ROWS = 250
_TASTE = 5
_LONGEST_TURN = 1000

Queue = tuple[Section, Sequence[int]]
Key = tuple[int, int]
# A full row, and the names of its input's fields.
_RowAndFields = tuple[Row, list[str]]
# The fields of a row that the page's menus filter by, and the values that a row has in them.
TALLIED = ("section", "kind", "flaky", "known", "group", "change", "agreement")
Tally = tuple[Any, ...]
REMOVED = Kind.REMOVED.value


def tally_of(row: Row) -> Tally:
    return tuple(row.get(name) for name in TALLIED)


def _turns(queues: Sequence[Queue]) -> Iterator[Queue]:
    start, end = 0, 5 * _TASTE
    while queues := [queue for queue in queues if len(queue[1]) > start]:
        yield from ((section, indices[start:end]) for section, indices in queues)
        start, end = end, end + min(end, _LONGEST_TURN)


class Listing:
    noun = "test"

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        # After the run's own come those of the baseline that lost tests.
        self.sections = list(analysis.record.sections)
        self.field_names: Counter[str] = Counter()
        self._removed: dict[int, list[int]] = {}
        # By section, the group of each failure.
        self._group_of: dict[int, dict[int, str]] = defaultdict(dict)
        for cause in analysis.causes:
            for section, group in cause.parts:
                self._group_of[section.id].update(dict.fromkeys(group.indices, cause.id))
        self._brief_rows = {section.id: BriefRows(section) for section in self.sections}
        self._issue_ids = {issue[:2]: issue.id for issue in analysis.known_issues}
        self._diffs: dict[int, SectionDiff] = {}
        self._changes: dict[Key, Change] = {}
        self._disputes: dict[Key, tuple[Sequence[Section], DisputedTest]] = {}
        # One result stands for each dispute, so that the list has as many rows as the overview counts.
        self._odd_ones: set[Key] = set()
        self._remarkable: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._note_changes()
        self._note_disputes()

    def _note_changes(self) -> None:
        for part in self._analysis.diff.sections if self._analysis.diff else ():
            if part.old and (removed := [c.old for c in part.changes if c.new is None and c.old is not None]):
                self._removed[len(self.sections)] = removed
                self.sections.append(replace(part.old, id=len(self.sections), executor=part.section.executor))
            for change in part.changes:
                if part.new and change.new is not None:
                    self._diffs[part.new.id] = part
                    self._changes[part.new.id, change.new] = change
                    alike = self._remarkable[part.new.id, change.kind]
                    if change.kind is not Kind.ADDED or len(alike) < _MOST_ADDED:
                        alike.append(change.new)

    def _note_disputes(self) -> None:
        for comparison in self._analysis.comparisons:
            for dispute in comparison.disputes:
                pairs = enumerate(zip(comparison.sections, dispute.answers, strict=True))
                keys = {column: (section.id, result.index) for column, (section, result) in pairs if result}
                self._disputes |= dict.fromkeys(keys.values(), (comparison.sections, dispute))
                columns = [camp[0] for camp in reversed(dispute.camps)]
                failing = (c for c in columns if keys[c][1] in self._group_of[keys[c][0]])
                # An executor that stands alone stands for its dispute, also where it alone is right.
                is_alone = dispute.agreement in (Agreement.OUTLIER, Agreement.ONE_RIGHT)
                section, index = keys[columns[0] if is_alone else next(failing, columns[0])]
                self._odd_ones.add((section, index))
                self._remarkable[section, dispute.agreement].append(index)

    def _tiers(self) -> list[list[Queue]]:
        sections, causes = self._analysis.record.sections, self._analysis.causes
        remarkable: list[Queue] = [(sections[number], indices) for (number, _), indices in self._remarkable.items()]
        remarkable += [(self.sections[number], indices) for number, indices in self._removed.items()]
        others = [(s, o, count) for s in sections for o, count in s.counts.items() if count and o not in FAILURES]
        share = fair_share([count for _, _, count in others], _MOST_UNREMARKABLE)
        return [
            [(section, group.indices) for cause in causes if not cause.is_known for section, group in cause.parts],
            [*remarkable, *((section, section.flaky) for section in sections)],
            [(section, group.indices) for cause in causes if cause.is_known for section, group in cause.parts],
            [(section, list(islice(section.indices([outcome]), share))) for section, outcome, _ in others],
        ]

    def _batches(self) -> Iterator[Queue]:
        tiers = self._tiers()
        yield from ((cause.section, [cause.group.example.index]) for cause in self._analysis.causes)
        yield from ((section, indices[:_TASTE]) for tier in tiers for section, indices in tier)
        for tier in tiers:
            yield from _turns(tier)

    def _marks(self, section: Section, index: int) -> Row:
        """The fields of TALLIED that only some tests have."""
        key = section.id, index
        marks: Row = {}
        if key in self._odd_ones:
            marks["agreement"] = self._disputes[key][1].agreement
        if index in section.known:
            marks["known"] = self._issue_ids[issue_of(section.known[index])]
        if index in self._group_of[section.id]:
            marks["group"] = self._group_of[section.id][index]
        if key in self._changes:
            marks["change"] = self._changes[key].kind
        return marks

    def _tallied_fields(self, section: Section, index: int) -> Row:
        outcome = OUTCOMES[section.codes[index]]
        kind = {"kind": KNOWN, "outcome": outcome} if index in section.known and outcome in BAD else {"kind": outcome}
        return {"section": section.id, **kind, **self._marks(section, index)}

    def tallies(self) -> Counter[Tally]:
        """How many tests, listed or not, have each combination of values in TALLIED."""
        found: Counter[Tally] = Counter()
        marked: dict[int, set[int]] = defaultdict(set)
        for number, index in (*self._changes, *self._odd_ones):
            marked[number].add(index)
        for section in self._analysis.record.sections:
            flaky, groups = set(section.flaky), self._group_of[section.id]
            special = marked[section.id].union(flaky, section.known)
            for index in special:
                found[tally_of(self._tallied_fields(section, index) | {"flaky": index in flaky or None})] += 1
            # The others differ only in their outcome and their group, so they are counted in bulk.
            rest = Counter(zip(section.codes, map(groups.get, range(section.total)), strict=True))
            rest.subtract((section.codes[index], groups.get(index)) for index in special)
            for (code, group), count in (+rest).items():
                found[tally_of({"section": section.id, "kind": OUTCOMES[code], "group": group})] += count
        for number, indices in self._removed.items():
            found[tally_of({"section": number, "kind": REMOVED, "change": REMOVED})] = len(indices)
        return found

    def _unlisted(self) -> Iterator[tuple[Section, list[int]]]:
        """The batches, each without the tests that an earlier one has."""
        listed: dict[int, set[int]] = defaultdict(set)
        for section, indices in self._batches():
            fresh = sorted(set(indices) - listed[section.id])
            listed[section.id].update(fresh)
            yield section, fresh

    def rows(self) -> Iterator[Row]:
        """The first tests get full rows, which are made on all cores. After them, plain tests come in batches."""
        turns = self._unlisted()
        first = next(gathered(turns, _MOST_FULL_ROWS), [])
        pieces = [(s, own[at : at + _PART_ROWS]) for s, own in first for at in range(0, len(own), _PART_ROWS)]
        for made in on_all_cores(lambda part: list(chain(*starmap(self._rows, part))), [*gathered(pieces, _PART_ROWS)]):
            yield from self._noting_fields(made)
        for section, indices in turns:
            if section.id in self._removed or section.suite.sequences:
                yield from self._noting_fields(self._rows(section, indices))
            else:
                yield from self._batched_rows(section, indices)

    def _noting_fields(self, made: Iterable[_RowAndFields]) -> Iterator[Row]:
        for row, names in made:
            self.field_names.update(names)
            yield row

    def _batched_rows(self, section: Section, indices: list[int]) -> Iterator[Row]:
        groups, full = self._group_of[section.id], []
        alike: dict[tuple[int, str | None, int], list[int]] = defaultdict(list)
        for index in indices:
            if (section.id, index) in self._changes or (section.id, index) in self._disputes:
                full.append(index)
            else:
                # The tests of one known issue share one object.
                alike[section.codes[index], groups.get(index), id(section.known.get(index))].append(index)
        for own in alike.values():
            yield from self._brief_rows[section.id].batches(self._tallied_fields(section, own[0]), own, full)
        yield from self._noting_fields(self._rows(section, sorted(full)))

    def _removed_rows(self, section: Section, indices: list[int]) -> Iterator[_RowAndFields]:
        assert self._analysis.baseline
        for result in section.results_at(indices):
            row = row_of(self._analysis.baseline, section, result)
            row.pop("flaky", None)
            yield row | {"kind": REMOVED, "change": REMOVED, "outcome": result.outcome}, []

    def _rows(self, section: Section, indices: list[int]) -> Iterator[_RowAndFields]:
        if section.id in self._removed:
            yield from self._removed_rows(section, indices)
            return
        changes = [self._changes[section.id, index] for index in indices if (section.id, index) in self._changes]
        pairs = self._diffs[section.id].results(changes) if changes else []
        before = {new.index: old for old, new in pairs if new}
        earlier = steps_before(section, indices) if section.suite.sequences else {}
        for result in section.results_at(indices):
            row = row_of(self._analysis.record, section, result) | self._marks(section, result.index)
            row |= earlier.get(result.index, {})
            if old := before.get(result.index):
                row |= baseline_fields(old, result)
            if (section.id, result.index) in self._disputes:
                columns, dispute = self._disputes[section.id, result.index]
                answers = [(s, answer) for s, answer in zip(columns, dispute.answers, strict=True) if answer]
                row |= dispute_fields(answers, dispute.test.actual, result)
            yield row, [name for name, _ in short_fields(result.input)]
