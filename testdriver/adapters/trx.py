"""Reads TRX, the report of `dotnet test`."""

from collections.abc import Iterator
from pathlib import Path

from testdriver.adapters.classes import ClassFiles
from testdriver.adapters.junit import read_report
from testdriver.adapters.model import Reported, explained, miscount
from testdriver.core.results import Outcome
from testdriver.files.xml import Element

_OUTCOMES = {
    "Passed": Outcome.PASS,
    "PassedButRunAborted": Outcome.PASS,
    "Warning": Outcome.PASS,
    "Failed": Outcome.FAIL,
    "NotExecuted": Outcome.SKIPPED,
    "Inconclusive": Outcome.INCONCLUSIVE,
    "Timeout": Outcome.TIMEOUT,
    "Aborted": Outcome.CRASH,
}


def _leaves(results: list[Element]) -> Iterator[Element]:
    """MSTest nests the rows of a data-driven test under a result that sums them up."""
    for result in results:
        rows = result.findall("{*}InnerResults/{*}UnitTestResult")
        yield from _leaves(rows) if rows else [result]


def _seconds(duration: str | None) -> float | None:
    if not duration:
        return None
    hours, minutes, seconds = duration.split(":")
    days, _, hours = hours.rpartition(".")
    return ((int(days or 0) * 24 + int(hours)) * 60 + int(minutes)) * 60 + float(seconds)


def read_trx(path: Path, files: ClassFiles) -> tuple[list[Reported], list[str]]:
    """The results, and the failures that belong to no test, such as a test host that died."""
    root = read_report(path)
    methods = {test.get("id"): test.find("{*}TestMethod") for test in root.findall("{*}TestDefinitions/{*}UnitTest")}
    results = []
    for result in _leaves(root.findall("{*}Results/{*}UnitTestResult")):
        method = methods.get(result.get("testId"))
        defined = {} if method is None else dict(method.items())
        # Older reports add the assembly after a comma.
        class_name = defined.get("className", "").partition(", ")[0]
        shown = result.get("testName", "").removeprefix(f"{class_name}.")
        # Each row of a data-driven test has a name of its own, but a free display name cannot be selected.
        name = defined.get("name", shown)
        name = shown if shown.startswith((f"{name}(", f"{name} (")) else name
        message, trace = (result.findtext(f".//{{*}}ErrorInfo/{{*}}{tag}", "") for tag in ("Message", "StackTrace"))
        outcome = _OUTCOMES.get(result.get("outcome", ""), Outcome.ERROR)
        verdict = explained(outcome, message, trace, _seconds(result.get("duration")))
        results.append(files.reported(class_name, name, verdict))
    remarks = root.findall("{*}ResultSummary/{*}RunInfos/{*}RunInfo")
    # .NET 7 spells the outcome Error as Min.
    errors = [remark.findtext("{*}Text", "").strip() for remark in remarks if remark.get("outcome") in ("Error", "Min")]
    # xUnit logs an error for each failed test, too.
    problems = [error for error in errors if not error.endswith("[FAIL]")]
    for counters in root.findall("{*}ResultSummary/{*}Counters"):
        # Some versions count the result that sums up a test's rows.
        found = len(root.findall(".//{*}UnitTestResult"))
        if found < (total := int(counters.get("total", "0"))):
            problems += miscount(path.name, "tests", total, found)
    return results, problems
