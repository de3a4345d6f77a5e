"""Maven with Surefire. Its plain patterns match by ending and cannot be escaped, so each test is a %regex[...]."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from testdriver.adapters.classes import ClassFiles, method_of, read_source
from testdriver.adapters.context import Context
from testdriver.adapters.fresh import FreshFiles, files_under
from testdriver.adapters.model import Entry, Output, Request, miscount, without_colours
from testdriver.adapters.surefire import SurefireReports
from testdriver.core.results import FAILURES, Outcome

# The patterns go through this variable. On Windows mvn is a batch file, whose arguments must be short and without %.
_SELECTION = "TESTDRIVER_MAVEN_TESTS"
_LEVEL = r"\[(INFO|WARNING|ERROR)\] "
# What Maven's logger may be set to put before the level: a time, or the name of a thread.
_LOG_PREFIX = re.compile(rf"^(?!{_LEVEL}).{{1,60}}? (?={_LEVEL})")
_FAILED_GOAL = re.compile(r"\[ERROR\] (Failed to execute goal .*)")
# Surefire gives no message if tests threw exceptions, but none failed an assertion.
_TESTS_FAILED = re.compile(r"maven-(surefire|failsafe)-plugin:.* on project \S+:( There are test failures.*)?$")
_OLD_SUREFIRE = re.compile(r"--- (maven-)?surefire(-plugin)?:2\.(1[0-8]|\d)[.:]")
# A module's closing line. That of one class goes on with its time.
_TOTALS = re.compile(
    r"(?:\[[A-Z]+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: \d+(?:, Flakes: \d+)?$"
)
_SKIPPED_MODULE = re.compile(r"\[INFO\] (.+?) \.* ?SKIPPED$")
_RESUME_ADVICE = re.compile(r"\[ERROR\] +mvn .* -rf? ?")
# Surefire's other reasons to fail. It gives them in the same breath as failed tests.
_BEYOND_TESTS = re.compile(r"\[ERROR\] (There was .* in the fork.*|There .* failOnFlakeCount is set to .*)")
_PUBLISHING_GOAL = re.compile(r"install|deploy|site-deploy|\w[\w.-]*:.+")
_SKIP_AFTER_FAILURE = re.compile(r"skipAfterFailureCount[=>]\s*[1-9$]")


class _Console:
    """What Maven prints, and Surefire's reports do not say."""

    def __init__(self, show: Callable[[str], None], is_selecting: bool) -> None:
        self.problems: list[str] = []
        self.totals: Counter[str] = Counter()
        self._show, self._is_selecting = show, is_selecting
        self._skipped: list[str] = []
        self._stopped_at_tests = self._has_modules = self._has_summary = False

    def feed(self, line: str) -> None:
        self._show(line)
        text = _LOG_PREFIX.sub("", without_colours(line).rstrip())
        if failed := _FAILED_GOAL.match(text):
            if _TESTS_FAILED.search(text):
                self._stopped_at_tests = True
            else:
                self.problems.append(failed[1])
        elif "The forked VM terminated" in text and not self.problems:
            self.problems.append("a test ended the JVM, so later tests did not run")
        elif reason := _BEYOND_TESTS.match(text):
            self.problems.append(f"Surefire says: {reason[1]}")
        elif self._is_selecting and _OLD_SUREFIRE.search(text):
            self.problems.append("selecting tests needs Surefire 2.19 or later; set its version in pom.xml")
        elif module := _SKIPPED_MODULE.match(text):
            self._skipped.append(module[1])
        elif total := _TOTALS.match(text):
            self.totals.update({"tests": int(total[1]), "failed tests": int(total[2]) + int(total[3])})
        self._has_modules |= bool(_RESUME_ADVICE.match(text))
        self._has_summary |= text.startswith("[INFO] Reactor Summary")

    def ending(self, code: int, has_later_goals: bool) -> list[str]:
        """A problem if Maven stopped with work left, or for no known cause. A quiet Maven lists no modules."""
        if self._skipped:
            return [f"Maven did not reach the modules {', '.join(self._skipped)}"]
        if self._stopped_at_tests and (has_later_goals or (self._has_modules and not self._has_summary)):
            return ["Maven stopped at the failed tests, so later modules and goals may not have run"]
        if code and not (self._stopped_at_tests or self.problems):
            return [f"Maven exited with status {code}, and not because of failed tests"]
        return []


def execute_tests(request: Request, context: Context) -> Output:
    maven = context.find("mvn", "Install Maven (Debian: apt install maven), or add its wrapper, mvnw.", ["mvnw"])
    files = ClassFiles(request.tests, context.cwd, "$")
    patterns = dict.fromkeys(pattern for entry in request.tests for pattern in _patterns(entry, files))
    if request.tests and not patterns:
        return Output(1, [])
    # A module with none of the tests is no error. The runner says which tests no module had.
    selection = [f"-Dtest=${{env.{_SELECTION}}}", "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    # A known failure must not keep later tests from running. Nor must a build with failed tests be published.
    may_publish = any(map(_PUBLISHING_GOAL.fullmatch, context.extra_args))
    going_on = [] if may_publish else ["-Dmaven.test.failure.ignore=true"]
    reports, console = FreshFiles(context.cwd, "TEST-*.xml"), _Console(context.show, bool(patterns))
    command = [maven, *(selection if patterns else ()), *going_on, "test", *context.extra_args]
    code = context.follow(command, console.feed, environment={_SELECTION: ",".join(patterns)})
    problems = [*dict.fromkeys(console.problems), *console.ending(code, may_publish)]
    surefire = SurefireReports(context.cwd, files)
    results = [test for path in reports.written() for test in surefire.read(path)]
    failures = sum(test.verdict.outcome in FAILURES for test in results)
    # A quiet Maven prints no totals for a module that passes, so only a shortfall of ours tells anything.
    for what, ours in (("tests", len(results)), ("failed tests", failures)):
        if ours < console.totals[what]:
            problems += miscount("Maven", what, console.totals[what], ours)
    has_skips = any(test.verdict.outcome is Outcome.SKIPPED for test in results)
    if failures and has_skips and _skips_after_failure(context):
        problems.append("skipAfterFailureCount is set, so the skipped tests may be those after a failure")
    return Output(code or int(failures > 0), results, problems)


def _skips_after_failure(context: Context) -> bool:
    """Surefire reports such tests like any that are disabled."""
    settings = chain(context.extra_args, map(read_source, files_under(context.cwd, "pom.xml")))
    return any(map(_SKIP_AFTER_FAILURE.search, settings))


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
