"""Finds an adapter by name or path. Built-in adapters get no special treatment: each is an entry point."""

import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from importlib import util
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from testdriver.adapters import builtin
from testdriver.adapters.context import Context
from testdriver.adapters.errors import RunnerError, Status
from testdriver.adapters.javascript import javascript_adapter
from testdriver.adapters.model import Output, Reported, Request
from testdriver.core.errors import UserError
from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import did_you_mean

GROUP = "testdriver.adapters"
Execute = Callable[[Request], Output]


def installed_adapters() -> dict[str, EntryPoint]:
    names = [module.name for module in pkgutil.iter_modules(builtin.__path__)]
    own = [EntryPoint(name, f"{builtin.__name__}.{name}", GROUP) for name in names]
    return {point.name: point for point in (*entry_points(group=GROUP), *own)}


@contextmanager
def load_adapter(name: str, context: Context) -> Iterator[Execute]:
    installed = installed_adapters()
    is_path = name.startswith((".", "/")) or Path(name).is_absolute()
    if is_path and name.endswith((".py", ".js", ".cjs", ".mjs")) and not (context.cwd / name).is_file():
        raise RunnerError(Status.CANNOT_LOAD, f"cannot load the adapter {name}: there is no such file")
    if name in installed:
        yield _python_adapter(name, installed[name].load, context)
    elif is_path and name.endswith(".py"):
        yield _python_adapter(name, lambda: _import_file(context.cwd / name), context)
    else:
        suggestion = did_you_mean(name, [*installed, f"./{name}"] if (context.cwd / name).is_file() else [*installed])
        hint = f"{suggestion} Installed adapters: {', '.join(sorted(installed))}.".strip()
        with javascript_adapter(name, context, "" if is_path else hint) as execute:
            yield execute


def _import_file(path: Path) -> Any:
    specification = util.spec_from_file_location(f"testdriver_local_adapter_{path.stem}", path)
    assert specification and specification.loader
    module = sys.modules[specification.name] = util.module_from_spec(specification)
    # As for a script, its neighbours can be imported.
    sys.path.append(str(path.parent))
    specification.loader.exec_module(module)
    return module


@contextmanager
def _foreign_code(status: Status, what: str, context: Context) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr) if context.stdout_is_taken else nullcontext():
            yield
    except (UserError, BrokenPipeError):
        raise
    except (Exception, SystemExit) as error:
        context.log.say("debug", traceback.format_exc())
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = "" if isinstance(error, SyntaxError) else f" ({frame.filename}:{frame.lineno})"
        raise RunnerError(status, f"{what}: {type(error).__name__}: {error}{place}") from None


def _python_adapter(name: str, load: Callable[[], Any], context: Context) -> Execute:
    with _foreign_code(Status.CANNOT_LOAD, f"cannot load the adapter {name}", context):
        adapter = load()

    def execute(request: Request) -> Output:
        if not callable(getattr(adapter, "execute_tests", None)):
            raise RunnerError(Status.ADAPTER_FAILED, f"the adapter {name} has no function execute_tests")
        with _foreign_code(Status.ADAPTER_FAILED, f"the adapter {name} failed", context):
            output = adapter.execute_tests(request, context)
            if inspect.iscoroutine(output):
                import asyncio

                output = asyncio.run(output)
        if output is None:
            raise RunnerError(Status.ADAPTER_FAILED, f"the adapter {name} returned nothing")
        if not isinstance(output, Output) or type(output.exit_code) is not int:
            hint = "Return testdriver.adapters.Output(exit_code)."
            raise RunnerError(Status.NO_EXIT_CODE, f"the adapter {name} returned no exit code", hint)
        if output.results is not None and not _are_results(output.results):
            hint = "Give a list of Reported(name, Verdict(Outcome.PASS))."
            raise RunnerError(Status.ADAPTER_FAILED, f"the adapter {name} returned results of another form", hint)
        return output

    return execute


def _are_results(results: object) -> bool:
    return isinstance(results, Sequence) and all(
        isinstance(test, Reported) and isinstance(test.verdict, Verdict) and isinstance(test.verdict.outcome, Outcome)
        for test in results
    )
