"""`go test`. A suite is a package, and a subtest is named as Go names it: `TestAdd/small`.

A failed test can hide a second cause: TestMain may exit with 1 anyway, and a parent's silent `t.Fail()` looks like the
failure of its subtest. If failures may be excused, a package in which that is possible is run once more without its
failed tests. It must then pass.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from testdriver.adapters.classes import read_source
from testdriver.adapters.context import Context
from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.fresh import files_under
from testdriver.adapters.go_events import GoEvents
from testdriver.adapters.matching import within
from testdriver.adapters.model import Entry, Output, Reported, Request, endings
from testdriver.core.results import Outcome, Verdict

_TEST_FUNCTION = re.compile(r"^[ \t]*func\s+((?:Test|Example|Fuzz|Benchmark)\w*)\s*\(", re.MULTILINE)
_FAIL_FAST = re.compile(r"--?(?:test\.)?failfast(?:=(\w+))?")
_PLAIN_MAIN = re.compile(r"func\s+TestMain\((\w+) \*testing\.M\)\s*\{\s*(os\.Exit\(\1\.Run\(\)\)|\1\.Run\(\))\s*\}")
_SILENT_FAILURE = re.compile(r"\.Fail(?:Now)?\b(?!\(\s*[^\s)])")
# After a failed test, Go does not report a race outside the tests, nor run benchmarks or fuzzing.
_FLAG_WITH_OWN_FAILURES = re.compile(r"--?(?:test\.)?(race|bench|fuzz)(?:=.*)?")
# A second run must not replace the files that the first has written.
_FLAG_WITH_FILE = re.compile(r"--?(?:test\.)?(\w+profile|trace)(?:=.*)?")


@dataclass(frozen=True)
class _Package:
    """`file_of` has the file of each test function. `has_own_main` says that a TestMain does more than run them."""

    path: str
    suites: list[str]
    file_of: dict[str, str]
    has_own_main: bool = False

    def names_for(self, entry: Entry) -> Iterator[str]:
        if entry.suite in (None, *self.suites):
            functions = [entry.name.partition("/")[0]] if entry.name else filterfalse(_is_benchmark, self.file_of)
            for function in functions:
                if function in self.file_of and entry.file in (None, self.file_of[function]):
                    yield entry.name or function

    def reported(self, name: str, verdict: Verdict, requested: Sequence[str]) -> Reported:
        """A subtest answers to the tests around it."""
        other_names = [wanted for wanted in requested if f"{name}/".startswith(f"{_as_go_spells(wanted)}/")]
        file = self.file_of.get(name.partition("/")[0], "")
        return Reported(name, verdict, self.path, file, other_names, self.suites)

    def skipped(self) -> Iterator[Reported]:
        """Yield its tests as skipped, for a TestMain that returns or exits without running them."""
        for name in self.file_of:
            if name.startswith("Test") and name != "TestMain":
                verdict = Verdict(Outcome.SKIPPED, reason="the package ended with status 0 before its first test")
                yield self.reported(name, verdict, ())


def _is_benchmark(name: str) -> bool:
    return name.startswith("Benchmark")


def _as_go_spells(name: str) -> str:
    return re.sub(r"\s", "_", name)


def execute_tests(request: Request, context: Context) -> Output:
    go = context.find("go", "Install Go (go.dev/dl; Debian: apt install golang).")
    packages = _list_packages(go, context)
    # One pattern holds for all the packages of a command, so those that differ get a command each.
    commands: dict[tuple[str, ...], list[str]] = defaultdict(list)
    requested: dict[str, list[str]] = {}
    for path, package in packages.items():
        requested[path] = sorted({name for entry in request.tests for name in package.names_for(entry)})
        if requested[path]:
            commands[_selection(requested[path])].append(path)
    events, code, problems = GoEvents(context.show), 0, []
    for arguments in [[*flags, *paths] for flags, paths in commands.items()] if request.tests else [["./..."]]:
        if not context.stop.requested:
            # With -count, Go does not replay a cached result.
            command = [go, "test", "-json", "-count=1", *arguments, *context.extra_args]
            ended_before = set(events.endings)
            own_code = context.follow(command, events.feed)
            if own_code and not any(end == "fail" for path, end in events.endings.items() if path not in ended_before):
                problems.append(f"go exited with status {own_code}, although no package failed")
            code = max(code, own_code)
    results = []
    for path, name, verdict in events.verdicts():
        names = requested.get(path, [])
        test = packages.get(path, _Package(path, [], {})).reported(name, verdict, names)
        only_on_the_way = not test.other_names and any(_as_go_spells(each).startswith(f"{name}/") for each in names)
        if not (only_on_the_way and verdict.outcome is Outcome.PASS):
            results.append(test)
    unbegun = (packages[path] for path in events.left_before_tests() if path in packages)
    results += [test for package in unbegun for test in package.skipped()]
    problems = events.problems + problems
    failed: dict[str, list[str]] = defaultdict(list)
    for test in results:
        if test.verdict.outcome is Outcome.FAIL:
            failed[test.suite].append(test.name)
    if not failed or context.stop.requested:
        return Output(code, results, problems)
    flags = [*"".join(context.ask([go, "env", "GOFLAGS"])[1]).split(), *context.extra_args]
    if _fails_fast(flags):
        problems.append("go stopped at the first failure (-failfast), so later tests may not have run")
    unproven = []
    for path, suspect in _suspects([packages[path] for path in failed if path in packages], events, flags, context):
        if not context.may_excuse:
            unproven.append(f"in the package {path}, {suspect} may have failed too")
        elif not problems:
            selection = _selection(requested[path]) if request.tests else ()
            if printed := _failure_without(failed[path], [go, "test", "-count=1", *selection, path], flags, context):
                problems.append(f"the package {path} fails even without its failed tests, as {suspect} can:\n{printed}")
    return Output(code, results, problems, unproven=unproven)


def _suspects(
    packages: list[_Package], events: GoEvents, flags: list[str], context: Context
) -> Iterator[tuple[str, str]]:
    """Yield each of these failed packages that may have a second cause, and what that could be."""
    flag = next(filter(None, map(_FLAG_WITH_OWN_FAILURES.fullmatch, flags)), None)
    parents = [package for package in packages if events.has_failed_subtest(package.path)]
    # The call may be in a helper of any package.
    sources = map(read_source, files_under(context.cwd, "*.go") if parents else ())
    may_fail_silently = any(map(_SILENT_FAILURE.search, sources))
    for package in packages:
        if package.has_own_main:
            yield package.path, "TestMain"
        elif may_fail_silently and package in parents:
            yield package.path, "a parent test's t.Fail()"
        elif flag:
            yield package.path, f"-{flag[1]}"


def _failure_without(names: list[str], start: list[str], flags: list[str], context: Context) -> str:
    """Run a package without these tests. Return the end of its output if it fails, and else the empty text."""
    skipped = [*filter(None, [context.option("-skip", "--skip")]), *map(_pattern, names)]
    files = [f"-{found[1]}={context.scratch / found[1]}" for found in map(_FLAG_WITH_FILE.fullmatch, flags) if found]
    # Whatever follows -args goes to the test program.
    extra = context.extra_args
    end = next((at for at, argument in enumerate(extra) if argument in ("-args", "--args")), len(extra))
    lines: list[str] = []
    code = context.follow([*start, *extra[:end], *files, f"-skip={'|'.join(skipped)}", *extra[end:]], lines.append)
    return ("".join(lines[-20:]).strip() or f"exit status {code}") if code else ""


def _fails_fast(flags: list[str]) -> bool:
    """Go says nothing of the tests that it then leaves out. The last mention of the flag counts."""
    values = [found[1] or "true" for flag in flags if (found := _FAIL_FAST.fullmatch(flag))]
    return bool(values) and values[-1].lower() in ("1", "t", "true")


def _selection(names: Sequence[str]) -> tuple[str, ...]:
    tests = "|".join(map(_pattern, filterfalse(_is_benchmark, names)))
    benchmarks = "|".join(map(_pattern, filter(_is_benchmark, names)))
    return (f"-run={tests or '^$'}", *([f"-bench={benchmarks}"] if benchmarks else []))


def _pattern(name: str) -> str:
    """Go splits a pattern at | and then at /, and matches each part against one level of the name."""
    parts = _as_go_spells(name).split("/")
    return "/".join("^" + re.sub(r"\W", lambda found: f"\\x{{{ord(found[0]):X}}}", part) + "$" for part in parts)


def _list_packages(go: str, context: Context) -> dict[str, _Package]:
    tags = context.option("-tags", "--tags")
    fields = "-json=Dir,ImportPath,Name,TestGoFiles,XTestGoFiles"
    code, lines = context.ask([go, "list", "-e", fields, *([f"-tags={tags}"] if tags else []), "./..."])
    if code:
        raise FrameworkError("go cannot list the packages here")
    packages = {}
    for text in re.findall(r"^\{$.*?^\}$", "".join(lines), re.MULTILINE | re.DOTALL):
        listed = json.loads(text)
        if "Dir" not in listed:
            raise FrameworkError(f"{context.cwd} is not in a Go module", "Run the tests in the folder of go.mod.")
        paths = [Path(listed["Dir"], name) for key in ("TestGoFiles", "XTestGoFiles") for name in listed.get(key, ())]
        sources = {within(context.cwd, path): read_source(path) for path in paths}
        file_of = {name: file for file, source in sources.items() for name in _TEST_FUNCTION.findall(source)}
        has_own_main = "TestMain" in file_of and not _PLAIN_MAIN.search(sources[file_of["TestMain"]])
        suites = [*endings(listed["ImportPath"].split("/"), "/"), listed.get("Name", "")]
        packages[listed["ImportPath"]] = _Package(listed["ImportPath"], suites, file_of, has_own_main)
    return packages
