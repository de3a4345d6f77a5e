"""Maven with Surefire. Its plain patterns match by ending and cannot be escaped, so each test is a %regex[...]."""

import re
from collections import Counter
from collections.abc import Iterator

from testdriver.adapters.classes import ClassFiles, method_of
from testdriver.adapters.context import Context
from testdriver.adapters.fresh import FreshFiles
from testdriver.adapters.model import Entry, Output, Request, miscount, without_colours
from testdriver.adapters.surefire import SurefireReports
from testdriver.core.results import FAILURES

_FAILED_GOAL = re.compile(r"\[ERROR\] (Failed to execute goal .*)")
# Surefire gives no message if tests threw exceptions, but none failed an assertion.
_TESTS_FAILED = re.compile(r"maven-(surefire|failsafe)-plugin:.* on project \S+:( There are test failures.*)?$")
_OLD_SUREFIRE = re.compile(r"--- (maven-)?surefire(-plugin)?:2\.(1[0-8]|\d)[.:]")
# A module's closing line. That of one class goes on with its time.
_TOTALS = re.compile(
    r"(?:\[[A-Z]+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: \d+(?:, Flakes: \d+)?$"
)
_SKIPPED_MODULE = re.compile(r"\[INFO\] (.+?) \.* ?SKIPPED$")


def execute_tests(request: Request, context: Context) -> Output:
    maven = context.find("mvn", "Install Maven (Debian: apt install maven), or add its wrapper, mvnw.", ["mvnw"])
    files = ClassFiles(request.tests, context.cwd, "$")
    patterns = dict.fromkeys(pattern for entry in request.tests for pattern in _patterns(entry, files))
    if request.tests and not patterns:
        return Output(1, [])
    # A module with none of the tests is no error. The runner says which tests no module had.
    selection = [f"-Dtest={','.join(patterns)}", "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    reports = FreshFiles(context.cwd, "TEST-*.xml")
    problems, skipped = [], []
    totals: Counter[str] = Counter()

    def watch(line: str) -> None:
        context.show(line)
        text = without_colours(line).rstrip()
        if (failed := _FAILED_GOAL.match(text)) and not _TESTS_FAILED.search(text):
            problems.append(failed[1])
        elif "The forked VM terminated" in text and not problems:
            problems.append("a test ended the JVM, so later tests did not run")
        elif patterns and _OLD_SUREFIRE.search(text):
            problems.append("selecting tests needs Surefire 2.19 or later; set its version in pom.xml")
        elif module := _SKIPPED_MODULE.match(text):
            skipped.append(module[1])
        elif total := _TOTALS.match(text):
            totals.update({"tests": int(total[1]), "failed tests": int(total[2]) + int(total[3])})

    code = context.follow([maven, *(selection if patterns else ()), "test", *context.extra_args], watch)
    if skipped:
        advice = "To go on after a failed test, pass -Dmaven.test.failure.ignore=true."
        problems.append(f"Maven did not reach the modules {', '.join(skipped)}.\n{advice}")
    surefire = SurefireReports(context.cwd, files)
    results = [test for path in reports.written() for test in surefire.read(path)]
    failures = sum(test.verdict.outcome in FAILURES for test in results)
    # A quiet Maven prints no totals for a module that passes, so only a shortfall of ours tells anything.
    for what, ours in (("tests", len(results)), ("failed tests", failures)):
        if ours < totals[what]:
            problems += miscount("Maven", what, totals[what], ours)
    return Output(code or int(failures > 0), results, problems)


def _literal(text: str) -> str:
    """In code points, since Surefire splits at commas and at # before it reads a regular expression."""
    return re.sub(r"[^\w/]", lambda found: f"\\x{{{ord(found[0]):X}}}", text)


def _patterns(entry: Entry, files: ClassFiles) -> Iterator[str]:
    if entry.file:
        classes = [_literal(name.replace(".", "/")) for name in files.classes_for(entry)]
    elif entry.suite and "." in entry.suite:
        classes = [_literal(entry.suite.replace(".", "/"))]
    else:
        classes = [f"(.*[/$])?{_literal(entry.suite)}" if entry.suite else ".*"]
    # JUnit 4 adds the parameters to the name of the method.
    method = rf"#{_literal(method_of(entry.name))}(\x5B.*)?" if entry.name else ""
    return (f"%regex[{name}\\.class{method}]" for name in classes)
