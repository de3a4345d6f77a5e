"""Reads JUnit XML, with Surefire's additions for repeated tests and pytest's for expected failures."""

from pathlib import Path

from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.model import Reported, endings, explained
from testdriver.core.errors import DataError
from testdriver.core.results import Outcome, Verdict
from testdriver.files.xml import Element, read_xml
from testdriver.record.result import EXPECTED_FAILURE

_OUTCOMES = {"failure": Outcome.FAIL, "error": Outcome.ERROR, "skipped": Outcome.SKIPPED}


def _seconds(case: Element) -> float | None:
    try:
        return float(case.get("time", "").replace(",", ""))
    except ValueError:
        return None


def _verdict(case: Element) -> Verdict:
    for tag, outcome in _OUTCOMES.items():
        if found := case.findall(tag):
            # The reason names every failure, so that a known one cannot excuse another.
            found += case.findall("error") if tag == "failure" else []
            traces = [(each.text or "").strip() for each in found]
            messages = [
                each.get("message") or trace.partition("\n")[0] for each, trace in zip(found, traces, strict=True)
            ]
            verdict = explained(outcome, "\n".join(messages), "\n\n".join(traces), _seconds(case))
            if found[0].get("type") == "pytest.xfail" and not messages[0].startswith("[NOTRUN]"):
                verdict.details[EXPECTED_FAILURE] = True
            return verdict
    # GoogleTest and CTest mark a disabled test only by this attribute.
    if case.get("status") in ("notrun", "disabled"):
        return Verdict(Outcome.SKIPPED, reason="disabled")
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
    return read_cases(read_report(path))


def read_cases(report: Element) -> list[Reported]:
    results = []
    for case in report.iter("testcase"):
        suite = case.get("classname", "")
        others = endings(suite.split("."), ".")
        results.append(Reported(case.get("name", ""), _verdict(case), suite, case.get("file", ""), other_suites=others))
    return results
