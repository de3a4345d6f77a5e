"""Jest 29 and 30. Its name pattern ignores case and file, so a wrapper around its test runner selects instead."""

import json
import re
from dataclasses import astuple
from pathlib import Path
from typing import Any

from testdriver.adapters import injected
from testdriver.adapters.classes import read_source
from testdriver.adapters.context import Context
from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.fresh import stamp
from testdriver.adapters.matching import requested_files, within
from testdriver.adapters.model import (
    Output,
    Reported,
    Request,
    endings,
    explained,
    miscount,
    read_events,
    without_colours,
)
from testdriver.core.results import Outcome

_OUTCOMES = {"passed": Outcome.PASS, "failed": Outcome.FAIL}
_UNMET_THRESHOLD = re.compile(r"Jest: (.* threshold |Coverage data for .* was not found)")
_INJECTED = Path(injected.__file__).parent
_EXPORT = re.compile(r"^export\b", re.MULTILINE)
_NO_REPORT = "jest ended without its report, so some tests may not have run"


def execute_tests(request: Request, context: Context) -> Output:
    jest = context.find("jest", "Install it with: npm install --save-dev jest", ["node_modules/.bin/jest"])
    files = requested_files(request.tests, context.cwd)
    if files == []:
        return Output(1, [])
    own_report = context.option("--outputFile", "--output-file")
    report = context.cwd / (own_report or context.scratch / "jest.json")
    events, causes = context.scratch / "events.jsonl", context.scratch / "causes.jsonl"
    arguments = ["--runTestsByPath", *files] if files else []
    config = _read_config(jest, context)
    settings = config.get("globalConfig", {})
    if circus := _find_circus(config, context, is_needed=bool(request.tests)):
        arguments.insert(0, f"--testRunner={_INJECTED / 'jest_bridge.cjs'}")
    arguments += context.extra_args
    for_bridge = context.scratch / "request.json"
    for_runner = {"entries": list(map(astuple, request.tests)), "circus": circus, "events": str(events)}
    watch = _watch_of_causes(settings, context)
    for_bridge.write_text(json.dumps({"folder": str(context.cwd), "causes": str(causes), **for_runner, **watch}))
    command = [jest, "--json", *([] if own_report else [f"--outputFile={report}"])]
    if watch:
        command.append(f"--testSequencer={_INJECTED / 'jest_sequencer.cjs'}")
    before = stamp(report)
    code, unmet = _run([*command, *arguments], settings, {"TESTDRIVER_JEST_REQUEST": str(for_bridge)}, context)
    unproven = []
    if code and not watch:
        unproven.append("with this test sequencer, an error of jest's reporters cannot be seen")
    if code and settings.get("testResultsProcessor"):
        unproven.append("jest's testResultsProcessor may have failed the run too")
    failure_code = int(settings.get("testFailureExitCode", 1))
    others = unmet + list(dict.fromkeys(read_events(causes) if code else ()))
    written = None if stamp(report) == before else json.loads(report.read_bytes())
    # --listTests writes a list of files in place of the report.
    if isinstance(written, dict):
        results, problems = _read(written["testResults"], context.cwd)
        problems += _beyond_tests(written, results) + others
        return Output(code, results, problems, unproven=unproven, failure_code=failure_code)
    # Jest writes no report when `bail` or a test ends it.
    finished = read_events(events)
    results, problems = _read(finished, context.cwd)
    if events.exists() and not context.stop.requested:
        # A file may belong to several projects, and Jest lists it once.
        if len(config["configs"]) == 1 and 0 < settings["bail"] <= _count_failures(results):
            problems += _unfinished_files([jest, "--listTests", "--json", *arguments], finished, context)
        else:
            problems.append(_NO_REPORT)
    return Output(code, results, problems + others, unproven=unproven, failure_code=failure_code)


def _run(
    command: list[str], settings: dict[str, Any], environment: dict[str, str], context: Context
) -> tuple[int, list[str]]:
    """Jest's exit code, and the coverage thresholds that were not met. Jest tells those only on the console."""
    if not (settings.get("collectCoverage") and settings.get("coverageThreshold")):
        return context.run(command, environment), []
    unmet = []

    def watch(line: str) -> None:
        context.show(line)
        if _UNMET_THRESHOLD.match(text := without_colours(line).rstrip()):
            unmet.append(text)

    code = context.follow(command, watch, environment=environment)
    return code, unmet if code else []


def _read_config(jest: str, context: Context) -> dict[str, Any]:
    """Empty if the extra arguments, such as --help, make Jest do something else."""
    code, lines = context.ask([jest, "--showConfig", *context.extra_args])
    if code:
        raise FrameworkError("jest cannot read its configuration")
    return json.JSONDecoder().raw_decode("".join(lines[lines.index("{\n") :]))[0] if "{\n" in lines else {}


def _find_circus(config: dict[str, Any], context: Context, is_needed: bool) -> str | None:
    """The path of jest-circus, if every project runs its tests with that."""
    runners: list[str] = [project["testRunner"] for project in config.get("configs", ())]
    other = next((runner for runner in runners if "jest-circus" not in runner), None)
    if other and is_needed:
        raise FrameworkError(f"selecting tests needs Jest's default test runner, jest-circus, and not {other}")
    is_overruled = context.option("--testRunner", "--test-runner") and not is_needed
    return runners[0] if runners and not other and not is_overruled else None


def _watch_of_causes(settings: dict[str, Any], context: Context) -> dict[str, Any]:
    """Return what `jest_sequencer.cjs` must know. It is empty if that cannot extend the project's sequencer."""
    sequencer: str = settings.get("testSequencer", "")
    is_common_js = sequencer.endswith((".js", ".cjs")) and not _EXPORT.search(read_source(Path(sequencer)))
    if not is_common_js or context.option("--testSequencer", "--test-sequencer"):
        return {}
    # Jest's own reporters have names, and the others have paths.
    reporters = [name for name, _ in settings.get("reporters") or () if Path(name).is_absolute()]
    exits_at_once = bool(settings.get("forceExit") or settings.get("bail"))
    return {"sequencer": sequencer, "reporters": reporters, "exitsAtOnce": exits_at_once}


def _count_failures(results: list[Reported]) -> int:
    return sum(test.verdict.outcome is Outcome.FAIL for test in results)


def _read(files: list[dict[str, Any]], folder: Path) -> tuple[list[Reported], list[str]]:
    results, problems = [], []
    for of_file in sorted(files, key=lambda of_file: of_file["name"]):
        file, tests = within(folder, of_file["name"]), of_file["assertionResults"]
        results += [_reported(test, file) for test in tests]
        message = without_colours(of_file["message"]).strip()
        has_failed_test = any(test["status"] == "failed" for test in tests)
        if of_file["status"] == "failed" and (not has_failed_test or "● Test suite failed to run" in message):
            problems.append(f"jest cannot run {file}:\n{message}")
    return results, problems


def _beyond_tests(report: dict[str, Any], results: list[Reported]) -> list[str]:
    """What the totals of Jest's report say, and its tests do not."""
    problems = miscount("jest", "test files", report["numTotalTestSuites"], len(report["testResults"]))
    problems += miscount("jest", "tests", report["numTotalTests"], len(results))
    problems += miscount("jest", "failed tests", report["numFailedTests"], _count_failures(results))
    snapshots = report["snapshot"]
    if snapshots["failure"] and (snapshots["unchecked"] or snapshots["filesRemoved"]):
        problems.append("jest fails because of obsolete snapshots; its option -u removes them")
    if error := report.get("runExecError"):
        problems.append(f"jest failed outside the tests: {error.get('message', '')}")
    return problems


def _unfinished_files(list_command: list[str], finished: list[dict[str, Any]], context: Context) -> list[str]:
    _, lines = context.ask(list_command)
    listed = next((json.loads(line) for line in lines if line.startswith('["')), None)
    if listed is None:
        return [_NO_REPORT]
    unfinished = sorted(within(context.cwd, file) for file in set(listed) - {each["name"] for each in finished})
    return [f"jest ended before it had finished {file}" for file in unfinished]


def _reported(test: dict[str, Any], file: str) -> Reported:
    trace = without_colours("\n".join(test["failureMessages"] or ()))
    seconds = None if test.get("duration") is None else test["duration"] / 1000
    verdict = explained(_OUTCOMES.get(test["status"], Outcome.SKIPPED), re.split(r"\n +at ", trace)[0], trace, seconds)
    verdict.flaky = verdict.outcome is Outcome.PASS and test.get("invocations", 1) > 1
    titles = test["ancestorTitles"]
    return Reported(test["title"], verdict, " ".join(titles), file, other_suites=endings(titles, " "))
