"""Gradle. `--tests` selects, and an init script passes on the results that Gradle tells its test listeners."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from testdriver.adapters import injected
from testdriver.adapters.classes import ClassFiles, declared_classes, method_of, read_source
from testdriver.adapters.context import Context
from testdriver.adapters.fresh import files_under
from testdriver.adapters.matching import Wanted
from testdriver.adapters.model import (
    Entry,
    Output,
    Reported,
    Request,
    explained,
    miscount,
    read_events,
    without_colours,
)
from testdriver.core.results import Outcome, Verdict

_DEBUG_PREFIX = re.compile(r"^\S+ \[[A-Z]+\] \[[\w.]+\] ")
_OUTCOMES = {"SUCCESS": Outcome.PASS, "FAILURE": Outcome.FAIL, "SKIPPED": Outcome.SKIPPED, "CUT_OFF": Outcome.NOT_RUN}


def execute_tests(request: Request, context: Context) -> Output:
    gradle = context.find("gradle", "Install Gradle (gradle.org/install), or add its wrapper, gradlew.", ["gradlew"])
    files = ClassFiles(request.tests, context.cwd, "$")
    patterns = dict.fromkeys(name + _method(entry) for entry in request.tests for name in _classes(entry, files))
    if request.tests and not patterns:
        return Output(1, [])
    excluded = _unwanted_nested_classes(request.tests, files, context.cwd)
    (context.scratch / "excluded.json").write_text(json.dumps(excluded))
    script = Path(injected.__file__).with_name("listener.gradle")
    selection = [f"--tests={pattern}" for pattern in patterns]
    problems: list[str] = []
    previous, blames_tests = "", False

    def watch(line: str) -> None:
        """Each of Gradle's reasons to fail is a problem, unless its cause is failed tests."""
        nonlocal previous, blames_tests
        context.show(line)
        text = _DEBUG_PREFIX.sub("", without_colours(line)).strip()
        if previous == "* What went wrong:":
            problems.append(text)
        elif text.startswith("> There were failing tests") and problems[-1:] == [previous]:
            problems.pop()
            blames_tests = True
        previous = text

    start = [gradle, f"--init-script={script}", f"-Dtestdriver.folder={context.scratch}", "--continue"]
    code = context.follow([*start, "test", *selection, *context.extra_args], watch)
    events = read_events(context.scratch / "events.jsonl")
    results = [_reported(event, files) for event in events if event["result"] in _OUTCOMES]
    failures = sum(test.verdict.outcome is Outcome.FAIL for test in results)
    # With status 0, such lines came from a test that runs a build of its own.
    problems = (problems if code else []) + _beyond_tests(events, len(results), failures)
    unproven = ["Gradle does not say that it failed because of tests"] if code and not blames_tests else []
    return Output(code or int(failures > 0), results, problems, unproven=unproven)


def _beyond_tests(events: list[dict[str, Any]], tests: int, failures: int) -> list[str]:
    """What the events of Gradle's tasks and JVMs say, and those of its tests do not."""
    if any(event["result"] == "JVM_ENDED" for event in events):
        return ["a test JVM ended early, so later tests did not run"]
    totals = [event for event in events if event["result"] == "TOTALS"]
    problems = miscount("Gradle", "tests", sum(each["tests"] for each in totals), tests)
    problems += miscount("Gradle", "failed tests", sum(each["failed"] for each in totals), failures)
    failed_tasks = {each["task"] for each in totals if each["failed"]}
    ended_tasks = {each["task"] for each in totals}
    for event in events:
        is_left = event["result"] == "PLANNED" and event["task"] not in ended_tasks
        if is_left and (causes := sorted(failed_tasks.intersection(event["after"]))):
            problems.append(f"Gradle did not run {event['task']}, since tests of {causes[0]} failed")
    return problems


def _classes(entry: Entry, files: ClassFiles) -> list[str]:
    # Gradle cannot escape its wildcard, and no class or method has one in its name.
    if "*" in f"{entry.suite}{method_of(entry.name or '')}":
        return []
    if entry.file:
        return files.classes_for(entry)
    if entry.suite and "." in entry.suite:
        return [entry.suite]
    return [entry.suite, f"*.{entry.suite}", f"*${entry.suite}"] if entry.suite else ["*"]


def _method(entry: Entry) -> str:
    return f".{method_of(entry.name)}" if entry.name else ""


def _unwanted_nested_classes(entries: Sequence[Entry], files: ClassFiles, folder: Path) -> list[str]:
    """`Outer.adds` also runs `Outer$Inner.adds`, and Gradle can rule that out only for the whole inner class."""
    places = Wanted(replace(entry, name=None) for entry in entries)
    outer_names = {entry.suite.rpartition(".")[2].partition("$")[0] for entry in entries if entry.suite}
    unwanted = []
    for path in files_under(folder, "*") if outer_names else ():
        if path.stem in outer_names and path.suffix in (".java", ".kt", ".groovy"):
            nested = [name for name in declared_classes(read_source(path), "$") if "$" in name]
            wanted = [name for name in nested if files.reported(name, "", Verdict(Outcome.NOT_RUN)) in places]
            unwanted += [name for name in nested if not any(f"{each}$".startswith(f"{name}$") for each in wanted)]
    return unwanted


def _reported(event: dict[str, Any], files: ClassFiles) -> Reported:
    verdict = explained(_OUTCOMES[event["result"]], event["message"], event["trace"], event["milliseconds"] / 1000)
    return files.reported(event["class"], event["name"].removesuffix("()"), verdict)
