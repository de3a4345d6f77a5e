"""Serves one Python function as an executor: `python3 python_host.py CALL [FILE]`, where CALL is JSON.

It runs in the user's own Python, 3.8 or later, and so imports nothing from testdriver. With FILE it answers only
the test in that, and leaves the terminal to the function.
"""

from __future__ import annotations

import base64
import datetime
import decimal
import enum
import importlib
import importlib.util
import json
import math
import os
import sys
import traceback
from collections.abc import Awaitable, Iterator, Mapping, MappingView, Sequence, Set
from pathlib import Path
from typing import Any

_CANNOT_START = 127


class NoJsonForm(Exception):
    pass


def read_test(line: bytes) -> Any:
    # An int has no negative zero.
    return json.loads(line, parse_int=(lambda text: -0.0 if text == "-0" else int(text)) if b"-0" in line else None)


def as_json(value: Any) -> Any:
    """The value in the JSON form that docs/programs.md gives."""
    if isinstance(value, enum.Enum):
        return as_json(value.value)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, (bytes, bytearray, memoryview)):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        entries = {_as_key(key): as_json(item) for key, item in value.items()}
        if len(entries) < len(value):
            raise NoJsonForm("two keys of a mapping are the same in JSON")
        return entries
    if isinstance(value, (Sequence, Iterator, MappingView)):
        return [as_json(item) for item in value]  # type: ignore[union-attr]
    if isinstance(value, Set):
        return sorted((as_json(item) for item in value), key=json.dumps)
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, kind):
            return {kind.__name__: value.isoformat()}
    if isinstance(value, decimal.Decimal):
        return {"decimal": str(value)}
    if hasattr(type(value), "__dataclass_fields__"):
        import dataclasses

        return {field.name: as_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise NoJsonForm(f"it holds a {type(value).__qualname__}")


def _as_key(key: Any) -> str:
    form = as_json(key)
    return form if isinstance(form, str) else json.dumps(form, separators=(",", ":"))


def as_argument(value: Any) -> Any:
    if isinstance(value, dict) and list(value) == ["base64"]:
        try:
            return base64.b64decode(value["base64"], validate=True)
        except (TypeError, ValueError):
            pass
    return value


def import_module(name: str) -> Any:
    """A module by its name, or by the path of its file."""
    if not name.endswith(".py"):
        return importlib.import_module(name)
    path = Path(name).absolute()
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return module


def package_of(module: Any) -> tuple[str, str] | None:
    """The name and the version of the package that a module belongs to."""
    top = module.__name__.partition(".")[0]
    if top in getattr(sys, "stdlib_module_names", ()):
        return None
    own = getattr(sys.modules.get(top), "__version__", None)
    if isinstance(own, str):
        return top, own
    if not {"site-packages", "dist-packages"} & set(Path(getattr(module, "__file__", None) or "").parts):
        return None
    from importlib import metadata

    for name in getattr(metadata, "packages_distributions", dict)().get(top, [top]):
        try:
            return name, metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return None


class Host:
    """The function that `call` names, ready for tests."""

    def __init__(self, call: dict[str, Any]) -> None:
        self._args: list[str] | None = call.get("args")
        self._rejects = set(call.get("rejects", ()))
        self._loop: Any = None
        self._module = self._function = import_module(call["module"])
        for step in call["function"].split("."):
            self._function = getattr(self._function, step.rstrip("()"))
            if step.endswith("()"):
                self._function = self._function()
        if not callable(self._function):
            raise TypeError(f"{call['function']} is not a function")

    def version(self) -> dict[str, str]:
        python = sys.version.split()[0]
        if package := package_of(self._module):
            return {"platform": package[0], "platformVersion": package[1], "pythonVersion": python}
        return {"platform": "Python", "platformVersion": python}

    def reply(self, test: dict[str, Any]) -> dict[str, Any]:
        own = [name for name in test if name not in ("label", "test_type")]
        names = self._args if self._args is not None else ["input"] if "input" in test else own
        if names and not any(name in test for name in names):
            return {"unusable": f"the test has no field '{names[0]}'; it has {', '.join(test)}"}
        try:
            result = self._function(*[as_argument(test.get(name)) for name in names])
            if isinstance(result, Awaitable):
                result = self._await(result)
            if isinstance(result, Iterator):
                result = list(result)
        except SystemExit as error:
            # Not an error, which a test may expect: the library would have ended its caller.
            if self._is_rejection(SystemExit):
                return self._raised(error)
            return {"crashed": f"the function called sys.exit({error.code!r})"}
        except Exception as error:
            return self._raised(error)
        try:
            return {"result": as_json(result)}
        except Exception as error:
            return {"unusable": f"the result has no JSON form: {error}"}

    def _await(self, result: Awaitable[Any]) -> Any:
        import asyncio

        # One loop for all tests, since the module may keep objects that are bound to it.
        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(result)

    def _raised(self, error: BaseException) -> dict[str, Any]:
        theirs = error.__traceback__.tb_next if error.__traceback__ else None
        trace = "".join(traceback.format_exception(type(error), error, theirs)).rstrip()
        key = "rejected" if any(self._is_rejection(kind) for kind in type(error).__mro__) else "error"
        return {key: type(error).__name__, "error_detail": str(error), "traceback": trace}

    def _is_rejection(self, kind: type) -> bool:
        """`json.JSONDecodeError` names the class too, though it is defined in `json.decoder`."""
        for name in self._rejects:
            module, _, own = name.rpartition(".")
            if own == kind.__name__ and (not module or f"{kind.__module__}.".startswith(f"{module}.")):
                return True
        return False


def start(call: dict[str, Any]) -> Host:
    # Python has put this script's folder first, where the executor's own belongs.
    sys.path[:] = [str(Path.cwd()), *(place for place in sys.path if place != str(Path(__file__).resolve().parent))]
    try:
        return Host(call)
    except Exception as error:
        traceback.print_exc()
        problem = f"{type(error).__name__}: {error}".replace("\n", " ")
        print(f"{sys.executable} cannot load {call['module']}:{call['function']}: {problem}", file=sys.stderr)
        sys.exit(_CANNOT_START)


def answer_one(call: dict[str, Any], test: dict[str, Any]) -> None:
    reply = start(call).reply(test)
    if "traceback" in reply:
        print(reply.pop("traceback"), file=sys.stderr)
    print(json.dumps({"label": test["label"], **reply}))


def serve(call: dict[str, Any]) -> None:
    # The protocol moves to descriptors of its own, so that nothing the function reads or prints can disturb it.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    host = start(call)
    for line in requests:
        if line.startswith(b"#EXIT"):
            return
        if line.startswith(b"#VERSION"):
            print(json.dumps(host.version()), file=replies, flush=True)
        elif line.startswith(b"{"):
            test = read_test(line)
            reply = {"label": test["label"], **host.reply(test)}
            print(json.dumps(reply, separators=(",", ":")), file=replies, flush=True)


def main() -> None:
    call, *files = sys.argv[1:]
    # A module may read its arguments when it is imported.
    del sys.argv[1:]
    if files:
        answer_one(json.loads(call), read_test(Path(files[0]).read_bytes()))
    else:
        serve(json.loads(call))


if __name__ == "__main__":
    main()
