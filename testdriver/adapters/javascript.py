"""Runs an adapter written for universal-test-runner, in a Node process that `bridge.cjs` steers."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from testdriver.adapters.context import Context
from testdriver.adapters.errors import FrameworkError, RunnerError, Status
from testdriver.adapters.model import Entry, Output, Request
from testdriver.files.writing import replacing

_BRIDGE = Path(__file__).with_name("bridge.cjs")
# Only code given with -e resolves package names from the working folder, for both kinds of module.
_START = "require(process.argv[1])(require, (name) => import(name))"


def _spell(entry: Entry) -> dict[str, str]:
    parts = {"suiteName": entry.suite, "filepath": entry.file}
    return {"testName": entry.name or ""} | {key: value for key, value in parts.items() if value}


def _arguments(request: Request, context: Context) -> list[dict[str, Any]]:
    given: dict[str, Any] = {"testsToRun": list(map(_spell, request.tests))}
    if request.report_format:
        given["reportFormat"] = request.report_format
    return [given, {"cwd": str(context.cwd), "extraArgs": context.extra_args, "logLevel": context.log_level}]


def _answer(path: Path) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {"error": "Node ended first"}
    return answer


@contextmanager
def javascript_adapter(name: str, context: Context, hint: str) -> Iterator[Callable[[Request], Output]]:
    try:
        node = context.find("node", "")
    except FrameworkError:
        message = f"cannot load the adapter {name}: install Node.js if it is a JavaScript adapter"
        raise RunnerError(Status.CANNOT_LOAD, message, hint) from None
    loaded, finished = context.scratch / "loaded.json", context.scratch / "finished.json"
    # Talking through files leaves stdin, stdout and stderr to the tests.
    with context.started([node, "-e", _START, str(_BRIDGE), name, str(context.scratch)]) as poll:

        def execute(request: Request) -> Output:
            with replacing(context.scratch / "arguments.json") as file:
                file.write(json.dumps(_arguments(request, context)).encode())
            code = context.wait(poll)
            if context.stop.requested or (code and not finished.exists()):
                return Output(code)
            answer = _answer(finished)
            if "error" in answer:
                raise RunnerError(Status.ADAPTER_FAILED, f"the adapter {name} failed: {answer['error']}")
            if type(answer.get("exitCode")) is not int:
                raise RunnerError(Status.NO_EXIT_CODE, f"the adapter {name} returned no exitCode")
            return Output(answer["exitCode"], wrote_report=True)

        context.wait(poll, until=loaded.exists)
        if not context.stop.requested and (problem := _answer(loaded).get("error")):
            raise RunnerError(Status.CANNOT_LOAD, f"cannot load the adapter {name}: {problem}", hint)
        yield execute
