"""Sets executors side by side by what they answered, whether or not anything was expected.

The tests are lined up in rows by their input. The outcomes alone settle most rows: all pass, or all but one. Only the
other rows are unpacked, to sort their answers into camps. Of each row, no more than its number is kept.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from heapq import merge
from itertools import compress, count, islice, repeat
from typing import Any, NamedTuple

import msgspec

from testdriver.core.replies import Verifier
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.stand_ins import STAND_IN, plain_stand_in
from testdriver.core.text import with_texts
from testdriver.record.fingerprints import are_same
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section
from testdriver.transport.cores import in_parts, on_all_cores
from testdriver.triage.changes.matching import UNMATCHED, match_tests
from testdriver.triage.disputes import Agreement, Dispute, DisputedTest, dispute_by_answers, dispute_by_outcomes
from testdriver.triage.groups.explain import Group, contrast
from testdriver.triage.saved_values import Counterparts

_MOST_GROUPS = 6


class DisputeGroup(NamedTuple):
    """Disputes with the same camps. `group` tells how the last camp's answers differ, and for which inputs.

    If the last camp alone is right, it tells that of the first.
    """

    agreement: Agreement
    camps: list[list[int]]
    group: Group


@dataclass
class SideBySide:
    """The executors that ran one type, as a table with a column for each and a row for each distinct input.

    `positions` has each row's position in each column's section, or UNMATCHED. `rows` has the rows of each dispute, in
    ascending order. Results are unpacked only when they are asked for.
    """

    type: str
    names: list[str]
    sections: list[Section]
    positions: list[Sequence[int]] = field(default_factory=list)
    rows: dict[Dispute, Sequence[int]] = field(default_factory=dict)

    @cached_property
    def counts(self) -> Counter[Agreement]:
        counts: Counter[Agreement] = Counter()
        for dispute, rows in self.rows.items():
            counts[dispute.agreement] += len(rows)
        return counts

    @property
    def disagreements(self) -> int:
        return self.counts[Agreement.OUTLIER] + self.counts[Agreement.ONE_RIGHT] + self.counts[Agreement.SPLIT]

    @cached_property
    def _renamed(self) -> list[dict[str, str]]:
        return _stand_ins_apart(self.sections)

    def column_at(self, column: int, rows: Iterable[int]) -> list[Result | None]:
        """One executor's results in these rows."""
        indices = list(map(self.positions[column].__getitem__, rows))
        results = self.sections[column].results_at(sorted(set(indices) - {UNMATCHED}))
        if renamed := self._renamed[column]:
            results = (_with_stand_ins(result, renamed) for result in results)
        return list(map({result.index: result for result in results}.get, indices))

    def results_in(self, rows: Sequence[int]) -> Iterator[Sequence[Result | None]]:
        return zip(*(self.column_at(column, rows) for column in range(len(self.sections))), strict=True)

    def disputed_tests(self, agreements: Collection[Agreement], most: int | None = None) -> Iterator[DisputedTest]:
        """The first `most` tests with one of these agreements, in the order of the rows."""
        own = (zip(rows, repeat(d)) for d, rows in self.rows.items() if d.camps and d.agreement in agreements)
        for part in map(dict, in_parts(list(islice(merge(*own), most)))):
            for dispute, results in zip(part.values(), self.results_in(list(part)), strict=True):
                given = next(result.input for result in results if result)
                yield DisputedTest(given, results, dispute.listed_camps, dispute.agreement)

    @cached_property
    def disputes(self) -> list[DisputedTest]:
        """Every test on which not all is well."""
        return list(self.disputed_tests(set(Agreement)))

    def groups(self) -> list[DisputeGroup]:
        """Largest first, with each dispute in exactly one."""
        found = [
            DisputeGroup(dispute.agreement, dispute.listed_camps, group)
            for dispute in self.rows
            if dispute.camps
            for group in self._explained(dispute)
        ]
        return sorted(found, key=lambda entry: -entry.group.count)

    def _mask(self, column: int, rows: Iterable[int]) -> bytearray:
        """Marks the positions of these rows in a column's section."""
        mask = bytearray(self.sections[column].total)
        for index in map(self.positions[column].__getitem__, rows):
            if index != UNMATCHED:
                mask[index] = True
        return mask

    def _explained(self, dispute: Dispute) -> list[Group]:
        usual, odd = dispute.camps[0][0], dispute.camps[-1][0]
        if dispute.agreement is Agreement.ONE_RIGHT:
            usual, odd = odd, usual
        section, marked = self.sections[odd], self._mask(odd, self.rows[dispute])
        row_of = _inverse(self.positions[odd], section.total)

        def read(indices: Iterable[int]) -> Iterator[Result]:
            rows = list(map(row_of.__getitem__, indices))
            disputed = [row for row in rows if marked[self.positions[odd][row]]] if usual != odd else []
            others = dict(zip(disputed, self.column_at(usual, disputed), strict=True))
            results = filter(None, self.column_at(odd, rows))
            return map(_held_against, results, map(others.get, rows))

        agreed = self._mask(odd, self.rows.get(Dispute(Agreement.AGREE), ()))
        return contrast(section, read, marked, marked, agreed, _MOST_GROUPS)

    def standing_alone(self, wanted: Agreement) -> Counter[str]:
        """How often each executor is the outlier, or the one that is right."""
        alone: Counter[str] = Counter()
        for (agreement, camps), rows in self.rows.items():
            if agreement == wanted:
                alone[self.names[camps[1][0]]] += len(rows)
        return alone

    def as_json(self) -> dict[str, Any]:
        disputes = [
            {
                "agreement": dispute.agreement,
                "label": dispute.test.label,
                "camps": [[self.names[column] for column in camp] for camp in dispute.camps],
                "results": [result and result.as_json() for result in dispute.answers],
            }
            for dispute in self.disputes
        ]
        return {
            "type": self.type,
            "executors": self.names,
            "counts": {agreement.value: self.counts[agreement] for agreement in Agreement},
            "outliers": self.standing_alone(Agreement.OUTLIER),
            "one_right": self.standing_alone(Agreement.ONE_RIGHT),
            "disputes": disputes,
            "groups": [
                {
                    "agreement": agreement,
                    "camps": [[self.names[column] for column in camp] for camp in camps],
                    **{name: getattr(group, name) for name in ("description", "difference", "condition", "count")},
                    "label": group.example.label,
                }
                for agreement, camps, group in self.groups()
            ],
        }


def _held_against(odd: Result, usual: Result | None) -> Result:
    """The last camp's result, as a failure. It is held against the first camp's value, if both have one."""
    if usual is None or odd.actual is MISSING:
        return odd
    if usual.actual is MISSING:
        reason = f"a value, where others have the outcome {usual.outcome}"
        return msgspec.structs.replace(odd, outcome=Outcome.FAIL, actual=MISSING, reason=reason)
    return msgspec.structs.replace(odd, outcome=Outcome.FAIL, expected=usual.actual, compare=None)


def _inverse(places: Iterable[int], size: int) -> "array[int]":
    """For each place below `size`, where it stands in `places`, or UNMATCHED."""
    inverse = array("i", [UNMATCHED]) * size
    for at, place in enumerate(places):
        if place != UNMATCHED:
            inverse[place] = at
    return inverse


def _lined_up(sections: Sequence[Section]) -> tuple[list[Sequence[int]], bytearray]:
    """The `positions` of the table, and a mask of the rows in which the sections expect different things.

    A test joins the row of its input in an earlier section. If there is none, it starts a new row.
    """
    rows_of: list[Sequence[int]] = [range(sections[0].total)]
    expects_otherwise = bytearray(sections[0].total)
    for section in sections[1:]:
        rows, is_filled = array("i", [UNMATCHED]) * section.total, bytearray(len(expects_otherwise))
        for other, other_rows in zip(sections, rows_of, strict=False):
            if UNMATCHED not in rows:
                break
            matching = match_tests(other.suite, section.suite, by_label_too=False)
            for index, match in matching.pairs():
                if rows[index] == UNMATCHED and not is_filled[row := other_rows[match]]:
                    rows[index], is_filled[row] = row, True
                    expects_otherwise[row] |= matching.other_expectation[index]
        for index in compress(count(), map(UNMATCHED.__eq__, rows)):
            rows[index] = len(expects_otherwise)
            expects_otherwise.append(False)
        rows_of.append(rows)
    return [_inverse(rows, len(expects_otherwise)) for rows in rows_of], expects_otherwise


def _stand_ins_apart(sections: Sequence[Section]) -> list[dict[str, str]]:
    """For each section, new names for those of its stand-ins that stood for another value in an earlier record."""
    seen: dict[str, list[str]] = defaultdict(list)
    renamed: list[dict[str, str]] = []
    for section in sections:
        renamed.append({})
        for stand_in, own in section.info.fingerprints.items():
            values = seen[stand_in]
            number = next((n for n, other in enumerate(values) if are_same(own, other) is not False), len(values))
            if number == len(values):
                values.append(own)
            if number:
                renamed[-1][stand_in] = f"{stand_in[:-1]}, value {number + 1}»"
    return renamed


def _with_stand_ins(result: Result, renamed: Mapping[str, str]) -> Result:
    def change(text: str) -> str:
        return STAND_IN.sub(lambda found: renamed.get(plain_stand_in(found), found[0]), text)

    result.actual, result.reason = with_texts(result.actual, change, also_keys=True), change(result.reason)
    return result


def _fill(comparison: SideBySide, verifier: Verifier | None) -> None:
    sections = comparison.sections
    comparison.positions, expects_otherwise = _lined_up(sections)
    # UNMATCHED is the last position, where a code is added for it.
    codes = [section.codes + bytes([CODES[Outcome.NOT_RUN]]) for section in sections]
    columns = (map(own.__getitem__, positions) for own, positions in zip(codes, comparison.positions, strict=True))
    by_dispute: dict[Dispute | None, array[int]] = defaultdict(lambda: array("i"))
    rows_like = cache(lambda outcomes: by_dispute[dispute_by_outcomes(*outcomes)])
    for row, rows in enumerate(map(rows_like, zip(expects_otherwise, *columns, strict=True))):
        rows.append(row)

    @cache
    def saved_in(one: int, sequence: range, other: int, other_sequence: range) -> Counterparts | None:
        return Counterparts.between(sections[one], sequence, sections[other], other_sequence)

    def saved_at(one: int, index: int, other: int, other_index: int) -> Counterparts | None:
        sequence = sections[one].suite.sequence_at(index)
        return saved_in(one, sequence, other, sections[other].suite.sequence_at(other_index)) if sequence else None

    def judge(part: Sequence[int]) -> dict[Dispute, list[int]]:
        found = defaultdict(list)
        for row, results in zip(part, comparison.results_in(part), strict=True):
            found[dispute_by_answers(results, sections, saved_at, verifier)].append(row)
        return found

    unsettled, joined = in_parts(by_dispute.pop(None, ())), set()
    # A verifier is the user's code, which may keep a file or a process of its own.
    for judged in map(judge, unsettled) if verifier else on_all_cores(judge, unsettled):
        for dispute, own in judged.items():
            by_dispute[dispute].extend(own)
            joined.add(dispute)
    for dispute in joined:
        by_dispute[dispute] = array("i", sorted(by_dispute[dispute]))
    in_order = sorted(by_dispute.items(), key=lambda entry: entry[1][0])
    comparison.rows = {dispute: rows for dispute, rows in in_order if dispute}


def compare(
    records: Sequence[Record],
    verifier_for: Callable[[Section], Verifier | None] = lambda section: None,
    executors: Collection[str] = (),
    types: Collection[str] = (),
) -> list[SideBySide]:
    """One comparison for each type that two or more sections have, or for those `executors` and `types` alone.

    A verifier is code, and a record may come from anyone. So none runs but those that `verifier_for` gives.
    """
    by_type: dict[str, list[tuple[Record, Section]]] = defaultdict(list)
    for record in records:
        for section in record.sections:
            if (not executors or section.executor in executors) and (not types or section.type in types):
                by_type[section.type].append((record, section))
    comparisons = []
    for test_type, columns in by_type.items():
        if len(columns) > 1:
            uses = Counter(section.executor for _, section in columns)
            names = [s.executor if uses[s.executor] == 1 else f"{s.executor} ({r.folder})" for r, s in columns]
            comparisons.append(SideBySide(test_type, names, [section for _, section in columns]))
            _fill(comparisons[-1], verifier_for(columns[0][1]))
    return comparisons
