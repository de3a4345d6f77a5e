"""Reads the stream of `go test -json`.

A test starts with the action `run`, and ends with `pass`, `fail` or `skip`. One that has no ending died with its
process. Go also fails each parent of a failed subtest, so a parent gets a result only if it failed on its own account,
which shows in what it printed. A package that does not get as far as its closing `PASS` or `FAIL` is a problem.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from testdriver.adapters.model import explained
from testdriver.core.results import Outcome, Verdict

_OUTCOMES = {"pass": Outcome.PASS, "fail": Outcome.FAIL, "skip": Outcome.SKIPPED}
_FRAME = re.compile(r"\s*(=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS)|--- (PASS|FAIL|SKIP):) ")
# A benchmark that fails after its first round has the number of processors added to its name.
_PROCESSORS = re.compile(r"-\d+$")
_PLACE = re.compile(r"^\s*\S+\.go:\d+: ", re.MULTILINE)


@dataclass
class _Test:
    # What a test is left with if its process dies.
    outcome: Outcome = Outcome.CRASH
    seconds: float | None = None
    printed: list[str] = field(default_factory=list)
    subtests: list["_Test"] = field(default_factory=list)

    @property
    def says_nothing_new(self) -> bool:
        """A test with subtests counts only if it failed on its own account."""
        if self.outcome is Outcome.FAIL:
            return not self.printed and any(subtest.outcome is Outcome.FAIL for subtest in self.subtests)
        return bool(self.subtests) and self.outcome is Outcome.PASS


def _is_frame(output: str, name: str) -> bool:
    """Whether Go printed the line, and not the test. A benchmark's own lines start with its name."""
    return bool(_FRAME.match(output)) or (name.startswith("Benchmark") and output.startswith(name))


class GoEvents:
    def __init__(self, show: Callable[[str], None]) -> None:
        self.problems: list[str] = []
        # The last action of each package: `pass`, `fail` or `skip`.
        self.endings: dict[str, str] = {}
        self._show = show
        self._started: list[tuple[str, str, _Test]] = []
        self._latest: dict[tuple[str, str], _Test] = {}
        self._finished_packages: set[str] = set()
        self._open_benchmarks: dict[str, list[tuple[str, _Test]]] = defaultdict(list)

    def feed(self, line: str) -> None:
        if not line.startswith(('{"Time":', '{"ImportPath":')):
            self._show(line)
            return
        event = json.loads(line)
        action, package, name = event["Action"], event.get("Package", ""), event.get("Test")
        output = event.get("Output", "")
        self._show(output)
        if name is None:
            self._on_package(action, package, output)
        elif action == "run":
            self._start(package, name)
        elif test := self._latest.get((package, name)) or self._latest.get((package, _PROCESSORS.sub("", name))):
            if action in _OUTCOMES:
                test.outcome, test.seconds = _OUTCOMES[action], event.get("Elapsed")
            elif output and not _is_frame(output, name):
                test.printed.append(output)

    def _start(self, package: str, name: str) -> None:
        self._end_benchmarks(package, name)
        test = self._latest[package, name] = _Test()
        if name.startswith("Benchmark"):
            self._open_benchmarks[package].append((name, test))
        self._started.append((package, name, test))
        # A subtest's own name may have a slash in it.
        while name := name.rpartition("/")[0]:
            if parent := self._latest.get((package, name)):
                parent.subtests.append(test)
                return

    def _end_benchmarks(self, package: str, next_name: str = "") -> None:
        """Go has no event for a benchmark that passes. They run in turn, so one has ended when the run moves on."""
        running = self._open_benchmarks[package]
        while running and not next_name.startswith(f"{running[-1][0]}/"):
            _, benchmark = running.pop()
            if benchmark.outcome is Outcome.CRASH:
                benchmark.outcome = Outcome.PASS

    def _on_package(self, action: str, package: str, output: str) -> None:
        if output in ("PASS\n", "FAIL\n"):
            self._finished_packages.add(package)
            self._end_benchmarks(package)
        elif output.startswith(("panic: ", "fatal error: ")) and package in self._finished_packages:
            self.problems.append(f"the package {package} crashed after its last test")
        elif action in _OUTCOMES:
            self.endings[package] = action
            is_finished = package in self._finished_packages
            outcomes = {test.outcome for owner, _, test in self._started if owner == package}
            is_explained = is_finished and Outcome.FAIL in outcomes
            if action == "fail" and not outcomes:
                self.problems.append(f"the package {package} failed before its first test")
            elif Outcome.CRASH in outcomes or (outcomes and not is_finished) or (action == "fail" and not is_explained):
                self.problems.append(f"the package {package} ended abnormally, so some tests may not have run")

    def left_before_tests(self) -> list[str]:
        """The packages that Go calls ok, although their program ended before it began to test."""
        began = self._finished_packages | {package for package, _, _ in self._started}
        return [package for package, action in self.endings.items() if action == "pass" and package not in began]

    def has_failed_subtest(self, package: str) -> bool:
        return any(
            owner == package and test.outcome is Outcome.FAIL and test.says_nothing_new
            for owner, _, test in self._started
        )

    def verdicts(self) -> Iterator[tuple[str, str, Verdict]]:
        for package, name, test in sorted(self._started, key=lambda started: started[0]):
            if not test.says_nothing_new:
                printed = "" if test.outcome is Outcome.PASS else "".join(test.printed)
                message = _PLACE.sub("", printed.partition("\ngoroutine ")[0])
                yield package, name, explained(test.outcome, message, printed, test.seconds)
