"""Sets executors side by side by what they answered, whether or not anything was expected."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import compress, count, islice
from typing import Any, NamedTuple

import msgspec

from testdriver.core.block import BLOCK_TESTS
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import canonical
from testdriver.core.mask import STAND_IN, plain_stand_in, with_texts
from testdriver.core.replies import Verifier, rejection_in
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.driver.executors.kinds import described_executor
from testdriver.record.fingerprints import are_same
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section
from testdriver.triage.answers import answer_of
from testdriver.triage.changes.matching import UNMATCHED, match_tests
from testdriver.triage.disagreement import Disagreement, are_alike, camps_of
from testdriver.triage.groups.explain import Group, contrast

_MOST_GROUPS = 6
# Results are unpacked a part at a time, so that memory grows only with the disputes.
_MOST_PARTS = 256
_ANSWERED = frozenset(CODES[outcome] for outcome in (*FAILURES, Outcome.PASS, Outcome.INCONCLUSIVE))


class Agreement(StrEnum):
    """Executors that all fail in one way are `AGAINST_EXPECTATION` only if that casts doubt on the test."""

    AGAINST_EXPECTATION = "against_expectation"
    OUTLIER = "outlier"
    SPLIT = "split"
    FAIL_ALIKE = "fail_alike"
    AGREE = "agree"
    TOO_FEW_ANSWERS = "too_few_answers"


@dataclass(frozen=True)
class DisputedTest(Disagreement[Result | None]):
    """A recorded test on which not all is well."""

    agreement: Agreement

    def answer_of(self, camp: Sequence[int]) -> Result:
        result = self.answers[camp[0]]
        assert result
        return result

    @property
    def test(self) -> Result:
        """The result of the largest camp."""
        return self.answer_of(self.camps[0])


class DisputeGroup(NamedTuple):
    """Disputes with the same camps. `group` tells how the last camp's answers differ, and for which inputs."""

    agreement: Agreement
    camps: list[list[int]]
    group: Group


@dataclass
class SideBySide:
    """The executors that ran one type, as columns. Tests on which all is well are only counted.

    `agreed` marks those tests in each column.
    """

    type: str
    names: list[str]
    sections: list[Section]
    counts: Counter[Agreement] = field(default_factory=Counter)
    disputes: list[DisputedTest] = field(default_factory=list)
    agreed: list[bytearray] = field(default_factory=list)

    @property
    def disagreements(self) -> int:
        return self.counts[Agreement.OUTLIER] + self.counts[Agreement.SPLIT]

    def groups(self) -> list[DisputeGroup]:
        """Largest first, with each dispute in exactly one."""
        alike: dict[tuple[Agreement, str], list[DisputedTest]] = defaultdict(list)
        for dispute in self.disputes:
            alike[dispute.agreement, str(dispute.camps)].append(dispute)
        found = [
            DisputeGroup(disputes[0].agreement, disputes[0].camps, group)
            for disputes in alike.values()
            for group in self._explained(disputes)
        ]
        return sorted(found, key=lambda entry: -entry.group.count)

    def _explained(self, disputes: Sequence[DisputedTest]) -> list[Group]:
        column = disputes[0].camps[-1][0]
        section, marked = self.sections[column], bytearray(self.sections[column].total)
        odd = {result.index: result for result in map(_odd_one_out, disputes)}
        for index in odd:
            marked[index] = True

        def read(indices: Iterable[int]) -> Iterator[Result]:
            return (odd.get(result.index, result) for result in section.results_at(indices))

        return contrast(section, read, marked, marked, self.agreed[column], _MOST_GROUPS)

    @property
    def outliers(self) -> Counter[str]:
        """How often each executor stands alone against all the others."""
        return Counter(self.names[d.camps[1][0]] for d in self.disputes if d.agreement is Agreement.OUTLIER)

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
            "outliers": self.outliers,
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


def _odd_one_out(dispute: DisputedTest) -> Result:
    """The last camp's result, as a failure. It is held against the first camp's value, if both have one."""
    odd, usual = dispute.answer_of(dispute.camps[-1]), dispute.test
    if odd is usual or odd.actual is MISSING:
        return odd
    if usual.actual is MISSING:
        reason = f"a value, where others have the outcome {usual.outcome}"
        return msgspec.structs.replace(odd, outcome=Outcome.FAIL, actual=MISSING, reason=reason)
    return msgspec.structs.replace(odd, outcome=Outcome.FAIL, expected=usual.actual, compare=None)


def _rows(section: Section, earlier: Iterable[tuple[Section, Sequence[int]]], height: int) -> Sequence[int]:
    """Each test's row: that of its input in an `earlier` section, or else a new one, from `height` on."""
    rows, is_filled = array("i", [UNMATCHED]) * section.total, bytearray(height)
    for other, other_rows in earlier:
        if UNMATCHED in rows:
            for index, match in match_tests(other.suite, section.suite, by_label_too=False).pairs():
                if rows[index] == UNMATCHED and not is_filled[row := other_rows[match]]:
                    rows[index], is_filled[row] = row, True
    for row, index in enumerate(compress(count(), map(UNMATCHED.__eq__, rows)), height):
        rows[index] = row
    return rows


def _positions(sections: Sequence[Section]) -> "Iterator[array[int]]":
    """For each section, the position in it of each distinct input, or UNMATCHED."""
    height = sections[0].total
    rows_of: list[Sequence[int]] = [range(height)]
    for section in sections[1:]:
        rows_of.append(_rows(section, zip(sections, rows_of, strict=False), height))
        height = max(height, max(rows_of[-1], default=UNMATCHED) + 1)
    while rows_of:
        column = array("i", [UNMATCHED]) * height
        for index, row in enumerate(rows_of.pop(0)):
            column[row] = index
        yield column


def _key(result: Result) -> object:
    """The same for equal answers. The wording of a rejection counts only where the test asks for a text."""
    if (why := rejection_in(result)) is not None:
        asks_for_text = comparison_to_show(result.compare).expects_refusal and isinstance(result.expected, str)
        return "rejected", why if asks_for_text else ""
    value, _ = answer_of(result)
    return result.outcome if value is MISSING else canonical(value)


def _are_alike(one: Result, other: Result, verifier: Verifier | None) -> bool:
    """Whether two values are one answer. A value that passed is never like one that failed."""
    outcomes = {one.outcome, other.outcome}
    if MISSING in (answer_of(one)[0], answer_of(other)[0]) or outcomes == {Outcome.PASS, Outcome.FAIL}:
        return False
    return are_alike(one.actual, other.actual, one.input, one.compare, verifier)


def _camps(results: Sequence[Result | None], verifier: Verifier | None) -> list[list[int]]:
    answers = {c: r for c, r in enumerate(results) if r and CODES[r.outcome] in _ANSWERED}
    keys = {column: _key(result) for column, result in answers.items()}
    # Values that pass one expectation, such as two within a tolerance, are one answer.
    passing = [column for column, result in answers.items() if result.outcome is Outcome.PASS]
    one_expectation = len({canonical(answers[column].expected) for column in passing}) == 1
    alike = {keys[column] for column in passing} if one_expectation else set()
    camps: dict[object, list[int]] = defaultdict(list)
    for column, key in keys.items():
        camps[Outcome.PASS if key in alike else key].append(column)
    return camps_of(camps.values(), lambda one, other: _are_alike(answers[one], answers[other], verifier))


def _doubts_the_test(results: Sequence[Result], sections: Sequence[Section]) -> bool:
    """Only answers to a question count, and only from implementations that cannot share a bug by descent."""
    are_answers = all(answer_of(r)[0] is not MISSING or rejection_in(r) is not None for r in results)
    names = {section.info.identity_of(section.executor).implementation for section in sections}
    platforms = {str(section.version.get("platform") or id(section)) for section in sections}
    # An executor that we start for a command or a function reports only its language.
    executors = filter(None, (described_executor(section.info) for section in sections))
    are_programs = any(not executor.speaks_protocol for executor in executors)
    was_judged = any(result.outcome is Outcome.FAIL for result in results)
    return are_answers and was_judged and len(names) > 1 and (len(platforms) > 1 or are_programs)


def _judge(results: list[Result | None], sections: Sequence[Section], verifier: Verifier | None) -> DisputedTest:
    camps = _camps(results, verifier)
    given = next(result.input for result in results if result)
    if len(camps) == 1:
        answers = [result for column, result in enumerate(results) if result and column in camps[0]]
        outcomes = {result.outcome for result in answers}
        if Outcome.PASS in outcomes or outcomes.isdisjoint(FAILURES):
            return DisputedTest(given, results, camps, Agreement.AGREE)
        is_doubted = _doubts_the_test(answers, [sections[column] for column in camps[0]])
        return DisputedTest(
            given, results, camps, Agreement.AGAINST_EXPECTATION if is_doubted else Agreement.FAIL_ALIKE
        )
    stands_alone = len(camps) == 2 and len(camps[0]) > 1 == len(camps[1])
    return DisputedTest(given, results, camps, Agreement.OUTLIER if stands_alone else Agreement.SPLIT)


def _agree(comparison: SideBySide, row: Sequence[int]) -> None:
    comparison.counts[Agreement.AGREE] += 1
    for marks, index in zip(comparison.agreed, row, strict=True):
        if index != UNMATCHED:
            marks[index] = True


def _doubtful_rows(comparison: SideBySide) -> Iterator[tuple[int, ...]]:
    """Counts the tests whose outcomes settle the matter, and yields the positions of the others."""
    sections, passed = comparison.sections, CODES[Outcome.PASS]
    one_suite = len({(s.suite.info.digest or id(s.suite)) for s in sections}) == 1
    for row in zip(*_positions(sections), strict=True):
        codes = [s.codes[i] for s, i in zip(sections, row, strict=True) if i != UNMATCHED and s.codes[i] in _ANSWERED]
        if len(codes) < 2:
            comparison.counts[Agreement.TOO_FEW_ANSWERS] += 1
        elif one_suite and codes.count(passed) == len(codes):
            _agree(comparison, row)
        else:
            yield row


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

    if renamed:
        result.actual, result.reason = with_texts(result.actual, change, also_keys=True), change(result.reason)
    return result


def _fill(comparison: SideBySide, verifier: Verifier | None) -> None:
    sections = comparison.sections
    comparison.agreed = [bytearray(section.total) for section in sections]
    doubtful, renamed = _doubtful_rows(comparison), _stand_ins_apart(sections)
    while rows := list(islice(doubtful, max(BLOCK_TESTS, sections[0].total // _MOST_PARTS))):
        columns = [
            {
                result.index: _with_stand_ins(result, own)
                for result in section.results_at(sorted(set(indices) - {UNMATCHED}))
            }
            for section, own, indices in zip(sections, renamed, zip(*rows, strict=True), strict=True)
        ]
        for row in rows:
            results = [column.get(index) for column, index in zip(columns, row, strict=True)]
            if (dispute := _judge(results, sections, verifier)).agreement is Agreement.AGREE:
                _agree(comparison, row)
            else:
                comparison.counts[dispute.agreement] += 1
                comparison.disputes.append(dispute)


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
