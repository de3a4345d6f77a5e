"""Reads what `cargo test` prints: Cargo's JSON messages, then libtest's text, which is all that stable Rust offers."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from testdriver.adapters.model import explained, miscount, without_colours
from testdriver.core.results import Outcome, Verdict

_MODE_AND_REST = r"(?: - (?:should panic|compile fail|compile))? \.\.\. ?(?P<rest>.*)"
# It may follow, on the same line, what a test printed without a newline.
_TEST = re.compile(rf"test (?P<name>\S+|\S+ - .*?\(line \d+\)){_MODE_AND_REST}")
_TEST_WITH_SPACES = re.compile(rf"test (?P<name>.+?){_MODE_AND_REST}")
_RUNNING = re.compile(r"running (\d+) tests?")
_TOTALS = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured")
_OTHER_ENDING = re.compile(r"process didn't exit successfully: .*\((?!exit (?:status|code): 101\))[^`]*\)$")
_LISTED = re.compile(r"(.+): test")
_SECTION = re.compile(r"---- (.+) stdout ----")
_PANIC = re.compile(r"panicked at [^\n]*:\n(.*?)(?:\nnote: run with|\nstack backtrace:|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Target:
    """`flags` make Cargo test this target alone. `root` is its top source file."""

    package: str
    name: str
    flags: tuple[str, ...]
    root: Path

    @property
    def is_doc(self) -> bool:
        return self.flags == ("--doc",)


@dataclass
class Harness:
    """The output of one test program. `names`, if known, are the tests that it was to run."""

    target: Target
    lines: list[str] = field(default_factory=list)
    names: list[str] | None = None

    def listed(self) -> list[str]:
        return [found[1] for line in self.lines if (found := _LISTED.fullmatch(line))]

    @property
    def announced(self) -> int | None:
        """How many tests libtest set out to run. None for a program without libtest."""
        return next((int(found[1]) for line in self.lines if (found := _RUNNING.fullmatch(line))), None)

    @property
    def totals(self) -> Counter[Outcome] | None:
        """libtest's closing counts. None if it did not get that far; a test may print such a line too."""
        for line in reversed(self.lines):
            if found := _TOTALS.match(line):
                passed, failed, ignored, measured = map(int, found.groups())
                totals = Counter({Outcome.PASS: passed + measured, Outcome.FAIL: failed, Outcome.SKIPPED: ignored})
                if totals.total() == self.announced:
                    return totals
        return None

    @property
    def has_failed(self) -> bool:
        return any("test failed, to rerun pass" in line for line in self.lines)

    @property
    def adds_up(self) -> bool:
        return self.totals == Counter(verdict.outcome for verdict in self.verdicts().values())

    def verdicts(self) -> dict[str, Verdict]:
        """A test's output can push its `ok` off the line, so the closing list of failures has the last word."""
        said: dict[str, str] = {}
        printed: dict[str, list[str]] = {}
        section: list[str] | None = None
        for line in self.lines:
            if found := _SECTION.fullmatch(line):
                section = printed[found[1]] = []
            elif section is not None:
                section = [] if line in ("failures:", "successes:") else section
                section.append(line)
            elif found := _TEST.search(line) or _TEST_WITH_SPACES.fullmatch(line):
                said[found["name"]] = found["rest"]
        totals = self.totals
        failed = self._closing_failures() if totals and totals[Outcome.FAIL] else set()
        return {
            name: _verdict(said.get(name), name in failed, totals is not None, "\n".join(printed.get(name, ())))
            for name in ({*said, *failed} if self.names is None else self.names)
        }

    def _closing_failures(self) -> set[str]:
        start = max((number for number, line in enumerate(self.lines) if line == "failures:"), default=len(self.lines))
        return {line.strip() for line in takewhile(lambda line: line.startswith("    "), self.lines[start + 1 :])}

    def problems(self) -> list[str]:
        program, totals = f"the test program of {self.target.name}", self.totals
        afterwards = list(takewhile(lambda line: not _TOTALS.match(line), reversed(self.lines)))
        cargo_saw_failure = any("test failed, to rerun pass" in line for line in afterwards)
        if totals is None:
            is_cut_short = self.announced is not None or cargo_saw_failure
            return [f"{program} ended abnormally, so some tests may not have run"] if is_cut_short else []
        # Cargo spells out the program's ending unless it is the status with which libtest reports failed tests.
        has_other_ending = any(map(_OTHER_ENDING.search, afterwards))
        if cargo_saw_failure and (has_other_ending or not totals[Outcome.FAIL]):
            return [f"{program} failed after its last test"]
        ours = Counter(verdict.outcome for verdict in self.verdicts().values())
        return [line for kind in totals for line in miscount(program, f"`{kind}`", totals[kind], ours[kind])]


def _verdict(said: str | None, failed: bool, finished: bool, printed: str) -> Verdict:
    if failed or (said == "FAILED" and not finished):
        panic = _PANIC.search(printed)
        return explained(Outcome.FAIL, panic[1] if panic else printed, printed, None)
    if said is None:
        return Verdict(Outcome.NOT_RUN, reason="listed, but cargo printed no result for it")
    if said == "ignored" or said.startswith("ignored, "):
        return Verdict(Outcome.SKIPPED, reason=said.partition(", ")[2])
    return Verdict(Outcome.PASS if finished or said == "ok" else Outcome.CRASH)


class CargoOutput:
    def __init__(self, show: Callable[[str], None]) -> None:
        self.harnesses: list[Harness] = []
        self._show = show
        self._by_program: dict[str, Target] = {}
        self._docs: dict[str, Target] = {}

    def feed(self, line: str) -> None:
        if line.startswith('{"reason":') and not self.harnesses:
            self._on_message(line)
            return
        self._show(line)
        text = without_colours(line).rstrip("\r\n")
        if target := self._target_announced(text):
            self.harnesses.append(Harness(target))
        elif self.harnesses:
            last = self.harnesses[-1]
            # Since edition 2024, rustdoc runs a crate's doc tests in two batches.
            if last.target.is_doc and _RUNNING.fullmatch(text) and last.totals is not None:
                self.harnesses.append(Harness(last.target))
            self.harnesses[-1].lines.append(text)

    def _target_announced(self, text: str) -> Target | None:
        # The program before may have ended without a newline.
        if "   Doc-tests " in text:
            return self._docs.get(text.rpartition(" ")[2].replace("-", "_"))
        if "     Running " in text:
            return next((target for program, target in self._by_program.items() if program in text), None)
        return None

    def _on_message(self, line: str) -> None:
        message = json.loads(line)
        if message["reason"] != "compiler-artifact":
            return
        about, package = message["target"], message["package_id"]
        kind, name, root = about["kind"][0], about["name"], Path(about["src_path"])
        if about["doctest"]:
            self._docs[name.replace("-", "_")] = Target(package, name, ("--doc",), root)
        if message["executable"] and message["profile"]["test"]:
            flags = (f"--{kind}={name}",) if kind in ("bin", "test", "example", "bench") else ("--lib",)
            self._by_program[Path(message["executable"]).name] = Target(package, name, flags, root)
