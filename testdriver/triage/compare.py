"""Sets executors side by side by what they answered, whether or not anything was expected."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from testdriver.core.compare import MUST_FAIL, kind_of
from testdriver.core.errors import UserError
from testdriver.core.replies import Verifier, rejection_in
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.text import visible
from testdriver.driver.suite_verifier import verifier_of
from testdriver.files.stderr import say
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section
from testdriver.triage.alike import are_alike
from testdriver.triage.answers import answer_of
from testdriver.triage.fields import canonical
from testdriver.triage.matching import match_tests

_ANSWERED = frozenset(CODES[outcome] for outcome in (*FAILURES, Outcome.PASS, Outcome.INCONCLUSIVE))


class Agreement(StrEnum):
    AGAINST_EXPECTATION = "against_expectation"
    OUTLIER = "outlier"
    SPLIT = "split"
    AGREE = "agree"
    TOO_FEW_ANSWERS = "too_few_answers"


@dataclass(frozen=True)
class Dispute:
    """`results` has one item for each column. `camps` are the columns with equal answers, largest first."""

    agreement: Agreement
    results: list[Result | None]
    camps: list[list[int]]

    @property
    def test(self) -> Result:
        result = self.results[self.camps[0][0]]
        assert result
        return result


@dataclass
class Comparison:
    """The executors that ran one type, as columns. Tests on which all is well are only counted."""

    type: str
    names: list[str]
    sections: list[Section]
    counts: Counter[Agreement] = field(default_factory=Counter)
    disputes: list[Dispute] = field(default_factory=list)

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
                "results": [result and result.as_json() for result in dispute.results],
            }
            for dispute in self.disputes
        ]
        return {
            "type": self.type,
            "executors": self.names,
            "counts": {agreement.value: self.counts[agreement] for agreement in Agreement},
            "outliers": self.outliers,
            "disputes": disputes,
        }


def _rows(sections: Sequence[Section]) -> list[list[int | None]]:
    """For each distinct input, its position in each section."""
    rows: list[list[int | None]] = []
    row_of: list[dict[int, int]] = []
    for column, section in enumerate(sections):
        places: dict[int, int] = {}
        for earlier, earlier_places in zip(sections, row_of, strict=False):
            if len(places) < section.total:
                for index, match in match_tests(earlier.suite, section.suite, by_label_too=False).old_of.items():
                    if index not in places and rows[row := earlier_places[match]][column] is None:
                        places[index], rows[row][column] = row, index
        for index in range(section.total):
            if index not in places:
                places[index] = len(rows)
                rows.append([None] * len(sections))
                rows[-1][column] = index
        row_of.append(places)
    return rows


def _key(result: Result) -> object:
    """The same for equal answers. The wording of a rejection counts only where the test asks for a text."""
    if (why := rejection_in(result)) is not None:
        asks_for_text = kind_of(result.compare) in MUST_FAIL and isinstance(result.expected, str)
        return "rejected", why if asks_for_text else ""
    value, _ = answer_of(result)
    return result.outcome if value is MISSING else canonical(value)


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
    joined: list[list[int]] = []
    for camp in camps.values():
        for earlier in joined:
            if all(are_alike(answers[one], answers[other], verifier) for one in earlier for other in camp):
                earlier[:] = sorted(earlier + camp)
                break
        else:
            joined.append(camp)
    return sorted(joined, key=len, reverse=True)


def _judge(results: list[Result | None], verifier: Verifier | None) -> Dispute:
    camps = _camps(results, verifier)
    if len(camps) == 1:
        outcomes = {result.outcome for c, result in enumerate(results) if result and c in camps[0]}
        all_fail = Outcome.PASS not in outcomes and not outcomes.isdisjoint(FAILURES)
        return Dispute(Agreement.AGAINST_EXPECTATION if all_fail else Agreement.AGREE, results, camps)
    stands_alone = len(camps) == 2 and len(camps[0]) > 1 == len(camps[1])
    return Dispute(Agreement.OUTLIER if stands_alone else Agreement.SPLIT, results, camps)


def _fill(comparison: Comparison, verifier: Verifier | None) -> None:
    sections, passed = comparison.sections, CODES[Outcome.PASS]
    one_suite = len({(s.suite.info.digest or id(s.suite)) for s in sections}) == 1
    doubtful = []
    for row in _rows(sections):
        codes = [s.codes[i] for s, i in zip(sections, row, strict=True) if i is not None and s.codes[i] in _ANSWERED]
        if len(codes) < 2:
            comparison.counts[Agreement.TOO_FEW_ANSWERS] += 1
        elif one_suite and codes.count(passed) == len(codes):
            comparison.counts[Agreement.AGREE] += 1
        else:
            doubtful.append(row)
    columns: list[dict[int | None, Result]] = [
        {result.index: result for result in section.results_at(sorted(i for i in indices if i is not None))}
        for section, indices in zip(sections, zip(*doubtful, strict=True), strict=False)
    ]
    for row in doubtful:
        dispute = _judge([column.get(index) for column, index in zip(columns, row, strict=True)], verifier)
        comparison.counts[dispute.agreement] += 1
        if dispute.agreement is not Agreement.AGREE:
            comparison.disputes.append(dispute)


def _verifier(record: Record, section: Section) -> Verifier | None:
    """The suite's. Without it, answers that are equal by value count as different, which hides nothing."""
    try:
        return verifier_of(section.suite.info, Path(record.settings.folder))
    except UserError as error:
        say(f"warning: {section.type} is compared without its verifier: {visible(error.message)}")
        return None


def compare(records: Sequence[Record], with_verifiers: bool = False) -> list[Comparison]:
    """One comparison for each type that two or more sections have. A verifier is code, so it runs only if asked."""
    by_type: dict[str, list[tuple[Record, Section]]] = defaultdict(list)
    for record in records:
        for section in record.sections:
            by_type[section.type].append((record, section))
    comparisons = []
    for test_type, columns in by_type.items():
        if len(columns) > 1:
            uses = Counter(section.executor for _, section in columns)
            names = [s.executor if uses[s.executor] == 1 else f"{s.executor} ({r.folder})" for r, s in columns]
            comparisons.append(Comparison(test_type, names, [section for _, section in columns]))
            _fill(comparisons[-1], _verifier(*columns[0]) if with_verifiers else None)
    return comparisons
