"""Reads JUnit XML, with Surefire's additions for repeated tests and pytest's for expected failures."""

from pathlib import Path

from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.model import EXPECTED_FAILURE, Reported, endings, explained
from testdriver.core.errors import DataError
from testdriver.core.results import Outcome, Verdict
from testdriver.files.xml import Element, read_xml

_OUTCOMES = {"failure": Outcome.FAIL, "error": Outcome.ERROR, "skipped": Outcome.SKIPPED}


def _seconds(case: Element) -> float | None:
    try:
        return float(case.get("time", "").replace(",", ""))
    except ValueError:
        return None


def _verdict(case: Element) -> Verdict:
    for tag, outcome in _OUTCOMES.items():
        if (found := case.find(tag)) is not None:
            message, trace = found.get("message", ""), (found.text or "").strip()
            verdict = explained(outcome, message or trace.partition("\n")[0], trace, _seconds(case))
            if found.get("type") == "pytest.xfail" and not message.startswith("[NOTRUN]"):
                verdict.details[EXPECTED_FAILURE] = True
            return verdict
    flaky = any(child.tag in ("flakyFailure", "flakyError") for child in case)
    return Verdict(Outcome.PASS, seconds=_seconds(case), flaky=flaky)


def read_report(path: Path) -> Element:
    """The root of a framework's XML report."""
    try:
        return read_xml(path, huge=True)
    except DataError as error:
        raise FrameworkError(f"cannot read the test report {error}") from None


def read_junit(path: Path) -> list[Reported]:
    """Each test's suite is its `classname`, which an entry may give without the package."""
    results = []
    for case in read_report(path).iter("testcase"):
        suite = case.get("classname", "")
        others = endings(suite.split("."), ".")
        results.append(Reported(case.get("name", ""), _verdict(case), suite, case.get("file", ""), other_suites=others))
    return results
