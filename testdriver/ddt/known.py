"""The known issues in the reports of DDT's verifier, so that `accept` can write them into a file of ours.

DDT has no list of known issues. Its verifier moves failures aside by rules in its code, and some of those excuse any
answer at all. So we carry over what the rules came to: a failure is known if a report lists the same answer of the same
platform to the same test. Labels are positions that move between versions of the data, so they are not compared.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from testdriver.core.errors import DataError
from testdriver.core.results import Outcome, Result
from testdriver.files.reading import read_json
from testdriver.record.reader import Section
from testdriver.suites.types import current_name

_REPORT = "verifier_test_report.json"
_NO_PART_OF_THE_INPUT = ("label", "hexhash", "test_type")
# Most of its rules record no reason.
_USUAL_REASON = "a known issue of DDT's verifier"


class _KnownIssue(Struct):
    input_data: dict[str, Any]
    expected: Any = None
    result: Any = None
    error: Any = None
    known_issue_id: str = ""


class _Environment(Struct):
    test_type: str


class _Report(Struct):
    platform: dict[str, Any]
    test_environment: _Environment
    known_issues: list[_KnownIssue]


def _key(version: dict[str, Any], test_type: str, given: dict[str, Any], expected: Any, answer: Any) -> str:
    """`answer` is None for an error."""
    fields = {name: value for name, value in given.items() if name not in _NO_PART_OF_THE_INPUT}
    parts = [version.get("platform"), current_name(test_type), fields, expected, answer]
    return json.dumps(parts, sort_keys=True, default=str)


def _read_report(path: Path) -> _Report:
    try:
        return msgspec.convert(read_json(path), _Report)
    except msgspec.ValidationError as error:
        raise DataError(path, f"not a report of DDT's verifier: {error}") from None


@dataclass(frozen=True)
class DdtKnownIssues:
    _reasons: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From all reports under the folder, such as `TEMP_DATA/testReports`."""
        paths = sorted(folder.rglob(_REPORT))
        if not paths:
            raise DataError(folder, f"it holds no {_REPORT}", hint="Name the testReports folder of DDT's verifier.")
        reasons = {}
        for report in map(_read_report, paths):
            for issue in report.known_issues:
                answer = None if issue.error else issue.result
                key = _key(report.platform, report.test_environment.test_type, issue.input_data, issue.expected, answer)
                reasons[key] = issue.known_issue_id or _USUAL_REASON
        return cls(reasons)

    def reason_for(self, section: Section, result: Result) -> str | None:
        """Why DDT excuses this failure, or None if it does not. It never excuses a crash or a timeout."""
        if result.outcome not in (Outcome.FAIL, Outcome.ERROR) or not isinstance(result.input, dict):
            return None
        answer = result.actual if result.outcome is Outcome.FAIL else None
        return self._reasons.get(_key(section.version, section.type, result.input, result.expected, answer))
