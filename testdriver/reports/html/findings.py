"""The page of a run of `explore`. Its rows are findings, each with the answers of all executors."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from testdriver.core.results import FAILURES, Result
from testdriver.core.tags import VARIANT
from testdriver.core.text import input_text, shorten
from testdriver.record.reader import Record, Section
from testdriver.record.result import KNOWN
from testdriver.reports.analysis import Analysis, issue_of
from testdriver.reports.bug_report import bug_report
from testdriver.reports.html.listing import Tally, tally_of
from testdriver.reports.html.rows import Row, dispute_fields, row_of, short_fields, steps_before

_LONGEST_INPUT_LINE = 400


@dataclass(frozen=True)
class Explored:
    """One suite of the run. Each of `findings` has the position of its test, and then those of its variants."""

    type: str
    sections: list[Section]
    findings: list[list[int]]
    messages: list[str]


def explored_suites(record: Record) -> list[Explored]:
    found = []
    for suite in record.suites:
        sections = [section for section in record.sections if section.suite is suite]
        findings: list[list[int]] = []
        for index, case in suite.cases(sorted({index for section in sections for index in section.indices(FAILURES)})):
            if VARIANT in case.tags and findings:
                findings[-1].append(index)
            else:
                findings.append([index])
        messages = [note["message"] for note in record.notes("explored") if note.get("type") == suite.type]
        found.append(Explored(suite.type, sections, findings, messages))
    return found


class FindingListing:
    """Takes the place of a `Listing`."""

    noun = "finding"

    def __init__(self, analysis: Analysis) -> None:
        self._record, self._issue_ids = analysis.record, {issue[:2]: issue.id for issue in analysis.known_issues}
        self.sections = list(analysis.record.sections)
        self.field_names: Counter[str] = Counter()
        self._rows = [
            self._finding(explored.sections, indices)
            for explored in explored_suites(self._record)
            for indices in explored.findings
        ]

    def _finding(self, sections: list[Section], indices: list[int]) -> Row:
        tests = zip(*(section.results_at(indices) for section in sections), strict=True)
        row, *variants = (self._example(list(zip(sections, results, strict=True))) for results in tests)
        # A known finding must not hide a variant that no issue excuses.
        kind = next((each["kind"] for each in (row, *variants) if each["kind"] != KNOWN), KNOWN)
        brief = [{name: variant[name] for name in ("label", "wanted", "answers", "bugReport")} for variant in variants]
        return row | {"kind": kind, "variants": brief}

    def _example(self, answers: list[tuple[Section, Result]]) -> Row:
        # It stands under an unexpected failure, if it has one.
        ranked = sorted(answers, key=lambda each: (each[1].outcome not in FAILURES, each[1].known is not None))
        section, result = ranked[0]
        row = row_of(self._record, section, result) | dispute_fields(answers, result.expected, result)
        if result.known is not None:
            row["known"] = self._issue_ids[issue_of(result.known)]
        # What most executors answered is no expectation.
        for name in ("expected", "actual", "compare"):
            row.pop(name, None)
        self.field_names.update(name for name, _ in short_fields(result.input))
        given = ["input", "s" + shorten(input_text(result), _LONGEST_INPUT_LINE)]
        earlier = [case.input for _, case in section.suite.cases(section.suite.earlier_steps(result.index))]
        row |= steps_before(section, [result.index]).get(result.index, {})
        return row | {"wanted": [given], "bugReport": bug_report(self._record, ranked, earlier)}

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def tallies(self) -> Counter[Tally]:
        return Counter(map(tally_of, self._rows))
