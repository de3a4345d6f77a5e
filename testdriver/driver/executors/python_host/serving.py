"""Starts the user's code, and makes a reply of what it does with each test."""

from __future__ import annotations

import ast
import json
import sys
import traceback
from collections.abc import AsyncIterator, Awaitable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from .calls import Call
from .forms import json_text, with_bytes
from .imports import AtStart, Imports, package_of
from .rejects import Rejects, code_of, similar_exception
from .snippets import Code, Snippet
from .tracebacks import their_traceback
from .work import CannotStart, Unusable, Work

protocol: Any = import_module(".executor", __package__)

_CANNOT_START = 127
_PLAIN = frozenset({str, bool, int, float, list, dict, tuple, type(None)})


async def _listed(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


class Host:
    """The user's code, ready for tests."""

    def __init__(self, settings: dict[str, Any], imports: Imports) -> None:
        self._imports = imports
        self._library: dict[str, str] | None = settings.get("installed")
        self._code_path: list[str] = settings.get("code_path", [])
        self._has_bytes = "has_bytes" in settings
        self._loop: Any = None
        # A real module, since dataclasses and pickle look for the module of a class.
        module = sys.modules["testdriver_code"] = type(sys)("testdriver_code")
        scope = vars(module)
        scope.update(Rejected=protocol.Rejected, Unsupported=protocol.Unsupported)
        imported = self._run_once(Snippet(settings["once"]), scope) if "once" in settings else []
        self._work: Work = Call(settings["call"], imports) if "call" in settings else Code(settings, scope, imported)
        self._rejects = Rejects(settings["rejects"], scope)
        for name in self._rejects.unknown() if "rejects_at" in settings else ():
            with imports.standard():
                similar = similar_exception(name)
            hint = f"did you mean {similar}?" if similar else "if it is defined later, import it in `once`"
            raise CannotStart(f"{settings['rejects_at']}: `rejects` has {name}, and no exception is called so; {hint}")

    def _run_once(self, once: Snippet, scope: dict[str, Any]) -> list[Any]:
        pending = eval(once.compiled(once.tree, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), scope)
        if pending is not None:
            self._await(pending)
        return once.imported()

    def version(self) -> dict[str, str]:
        python = sys.version.split()[0]
        if self._library:
            return {
                "platform": self._library["name"],
                "platformVersion": self._library["version"],
                "pythonVersion": python,
            }
        with self._imports.standard():
            package = next(filter(None, map(package_of, self._work.modules)), None)
        if package:
            return {"platform": package[0], "platformVersion": package[1], "pythonVersion": python}
        return {"platform": "Python", "platformVersion": python}

    def reply(self, test: dict[str, Any]) -> dict[str, Any]:
        try:
            result = self._work.run(with_bytes(test) if self._has_bytes else test)
            if type(result) in _PLAIN:
                return {"result": result}
            result = self._completed(result)
        except Unusable as problem:
            return {"unusable": str(problem)}
        except SystemExit as error:
            # Not an error, which a test may expect: the library would have ended its caller.
            if self._rejects.includes(SystemExit):
                return self._raised(error)
            return {"crashed": f"the function called sys.exit({error.code!r})"}
        except Exception as error:
            mistake = self._work.own_mistake(error, test)
            return {"unusable": mistake} if mistake else self._raised(error)
        if isinstance(result, (protocol.Rejected, protocol.Unsupported)):
            return self._raised(result)
        return {"result": result}

    def _completed(self, result: Any) -> Any:
        """Lets the library finish what it has put off, so that an exception in that counts as its own."""
        if isinstance(result, Awaitable):
            result = self._await(result)
        if isinstance(result, AsyncIterator):
            return self._await(_listed(result))
        return list(result) if isinstance(result, Iterator) else result

    def _await(self, result: Awaitable[Any]) -> Any:
        # One loop for all tests, since the module may keep objects that are bound to it.
        if self._loop is None:
            with self._imports.standard():
                import asyncio
            self._loop = asyncio.new_event_loop()
        return self._loop.run_until_complete(result)

    def _raised(self, error: BaseException) -> dict[str, Any]:
        if isinstance(error, protocol.Unsupported):
            return {"unsupported": str(error) or True}
        if isinstance(error, protocol.Rejected):
            return {"rejected": str(error) or True}
        key = "rejected" if self._rejects.includes(type(error)) else "error"
        code = code_of(error, self._code_path) if key == "rejected" else None
        reply = {key: code or type(error).__name__, "error_detail": str(error)}
        with self._imports.standard():
            return {**reply, "traceback": their_traceback(error)}


def _why_not_started(error: BaseException, settings: dict[str, Any]) -> str:
    problem = f"{type(error).__name__}: {error}".replace("\n", " ")
    file = settings.get("once", {}).get("file")
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    if lines:
        return f"{file}:{lines[-1]}: {problem} (in {sys.executable})"
    call = settings.get("call")
    return f"{sys.executable} cannot load {call['module']}:{call['function']}: {problem}" if call else problem


def measure(folder: str, code: list[str]) -> None:
    """Measures the coverage of the modules and packages in `code`, until the process ends."""
    names = [Path(place).stem for place in code if place.endswith(".py") or Path(place).is_dir()]
    file = str(Path(folder, ".coverage"))
    coverage = import_module("coverage").Coverage(
        file, True, auto_data=True, branch=True, config_file=False, source_pkgs=names
    )
    # The process that is only asked for its version may measure nothing.
    coverage.set_option("run:disable_warnings", ["module-not-imported", "no-data-collected"])
    coverage.start()


def start(settings: dict[str, Any], at_start: AtStart) -> Host:
    """If the code cannot start, this ends the process, and the last line of stderr says why."""
    module = settings.get("call", {}).get("module", "")
    folders = [Path(module).absolute().parent] if module.endswith(".py") else []
    imports = Imports([*map(str, folders), str(Path.cwd())], at_start, "installed" in settings)
    if settings.get("installed", {}).get("originals"):
        # A checkout may be used in place, and is to get no __pycache__.
        sys.pycache_prefix = str(Path(settings["installed"]["folder"], "bytecode"))
    if "coverage" in settings:
        measure(settings["coverage"], list(settings["installed"]["originals"]))
    imports.swap()
    try:
        return Host(settings, imports)
    except CannotStart as mistake:
        print(mistake, file=sys.stderr)
    except Exception as error:
        with imports.standard():
            print(their_traceback(error), _why_not_started(error, settings), sep="\n", file=sys.stderr)
    sys.exit(_CANNOT_START)


def answer_one(host: Host, line: bytes) -> None:
    def answer(test: dict[str, Any]) -> dict[str, Any]:
        reply = host.reply(test)
        if "traceback" in reply:
            print(reply.pop("traceback"), file=sys.stderr)
        return reply

    print(protocol._reply(line.strip(), answer, json_text), end="")


def main(at_start: AtStart) -> None:
    settings, files = json.loads(sys.argv[1]), sys.argv[2:]
    # A module may read its arguments when it is imported.
    del sys.argv[1:]
    if files:
        line = Path(files[0]).read_bytes()
        answer_one(start(settings, at_start), line)
        return
    # Before the code starts, since that may print.
    with protocol._own_streams() as (requests, replies):
        host = start(settings, at_start)
        protocol._converse(requests, replies, host.version, host.reply, json_text)
