"""Serves one Python function as an executor: `python3 python_host.py CALL [FILE]`, where CALL is JSON.

It runs in the user's own Python, 3.8 or later, which need not have testdriver. So it imports nothing from there, and
takes the protocol from the file of `testdriver.executor`. With FILE it answers only the test in that, and leaves the
terminal to the function.
"""

# ruff: noqa: E402
from __future__ import annotations

import os
import sys

# While the host imports what it needs, the standard library comes first, even before PYTHONPATH.
_MODULES_AT_START = frozenset(sys.modules)
_STANDARD_FOLDER = os.path.dirname(os.__file__)  # noqa: PTH120
_PATH_AT_START = list(sys.path)
_STANDARD_PLACE = sys.path.index(_STANDARD_FOLDER) if _STANDARD_FOLDER in sys.path else 0
sys.path[:] = sys.path[_STANDARD_PLACE:] + sys.path[:_STANDARD_PLACE]

import base64
import datetime
import decimal
import enum
import importlib
import importlib.util
import json
import math
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping, MappingView, Sequence, Set
from contextlib import contextmanager
from importlib import machinery
from json import dumps
from pathlib import Path
from typing import Any

_CANNOT_START = 127
_HERE = Path(__file__).resolve().parent


class FreshLoader(machinery.SourceFileLoader):
    """Python takes cached bytecode for a source of the same size and second, and so can run the code before an edit.

    This loader compiles again if the source was saved after its bytecode, within that second.
    """

    def get_data(self, path: str) -> bytes:
        if path.endswith(".pyc") and 0 < os.stat(self.path).st_mtime - os.stat(path).st_mtime < 1:  # noqa: PTH116
            raise FileNotFoundError(path)
        return super().get_data(path)


_FIND_FRESH = machinery.FileFinder.path_hook(
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (FreshLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def run_file(path: Path, name: str) -> Any:
    """The module of a file. Others can import it as `name`, if that is free."""
    spec = importlib.util.spec_from_file_location(name, path, loader=FreshLoader(name, str(path)))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


protocol = run_file(_HERE.parents[1] / "executor.py", "testdriver_executor")


class Imports:
    """Keeps the user's imports apart from the host's.

    The user's code imports as a script in `folders` would: if there is a `base64.py`, it gets that file, although the
    host has loaded the standard module. The host needs the standard one, also in what it imports later. So each side
    has its own `sys.path` and its own modules of such names, and `swap` changes from one side to the other.
    """

    def __init__(self, folders: list[str]) -> None:
        self._other_path = [*folders, *(place for place in _PATH_AT_START if Path(place).resolve() != _HERE)]
        self._other_modules: dict[str, Any] = {}
        standard = (_names_in(_STANDARD_FOLDER) | set(sys.modules)) - _MODULES_AT_START
        self._contested = {
            name
            for folder in (*folders, *_PATH_AT_START[:_STANDARD_PLACE])
            for name in _names_in(folder) & standard
            if Path(folder, f"{name}.py").is_file() or Path(folder, name, "__init__.py").is_file()
        }

    def swap(self) -> None:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._contested]
        leaving = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(self._other_modules)
        self._other_modules = leaving
        sys.path, self._other_path = self._other_path, sys.path

    @contextmanager
    def standard(self) -> Iterator[None]:
        """For code of the host's that may import something, once the user's side has its turn."""
        if not self._contested:
            yield
            return
        self.swap()
        try:
            yield
        finally:
            self.swap()


def _names_in(folder: str) -> set[str]:
    """The names of its files and folders, without suffixes."""
    try:
        return {name.partition(".")[0] for name in os.listdir(folder)}  # noqa: PTH208
    except OSError:
        return set()


class NoJsonForm(Exception):
    pass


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
        return sorted((as_json(item) for item in value), key=dumps)
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, kind):
            return {kind.__name__: value.isoformat()}
    if isinstance(value, decimal.Decimal):
        return {"decimal": str(value)}
    if hasattr(type(value), "__dataclass_fields__"):
        import dataclasses

        return {field.name: as_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise NoJsonForm(f"it holds a value of the type {type(value).__qualname__}")


def _as_key(key: Any) -> str:
    form = as_json(key)
    return form if isinstance(form, str) else dumps(form, separators=(",", ":"))


def as_argument(value: Any) -> Any:
    if isinstance(value, dict) and list(value) == ["base64"]:
        try:
            return base64.b64decode(value["base64"], validate=True)
        except (TypeError, ValueError):
            pass
    return value


def own_file(module: str) -> Path | None:
    """The user's file that a module's name or path stands for."""
    path = Path(module if module.endswith(".py") else f"{module}.py").absolute()
    # `import` would not look at the file if the module is loaded already, or is built in.
    is_hidden = module in sys.modules or module in sys.builtin_module_names
    return path if module.endswith(".py") or (is_hidden and path.is_file()) else None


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


def _is_annotation(name: str, value: Any) -> bool:
    """Whether a field is what it is called: the test's tags or its note. Any other value in it is input."""
    texts = value if name == "tags" and isinstance(value, list) else [value]
    return value is None or all(isinstance(text, str) for text in texts)


class NoCall(Exception):
    """It would take a guess to make arguments of the test's fields."""


class Caller:
    """Calls a function with a test's fields, by the rules in docs/programs.md.

    `args` names the fields. Without it, `order` has the inputs as the suite declares them, and `aside` those of `tags`
    and `note` that are no input.
    """

    def __init__(self, function: Callable[..., Any], call: dict[str, Any]) -> None:
        self._function = function
        self._args: list[str] | None = call["args"]
        self._order: list[str] = call["order"]
        self._aside: list[str] = call["aside"]
        # Each parameter's default, or None if it has none.
        self._positional: dict[str, Any] = {}
        self._keyword_only: list[str] = []
        self._required: list[str] = []
        if self._args is None:
            self._read_signature()

    def _read_signature(self) -> None:
        import inspect

        try:
            parameters = inspect.signature(self._function).parameters
        except (TypeError, ValueError):
            return
        for name, parameter in parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            is_required = parameter.default is parameter.empty
            if is_required:
                self._required.append(name)
            if parameter.kind is parameter.KEYWORD_ONLY:
                self._keyword_only.append(name)
            else:
                self._positional[name] = None if is_required else parameter.default

    def arguments(self, test: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The positional arguments and the keywords. Raises NoCall."""
        if self._args is not None:
            if self._args and test.keys().isdisjoint(self._args):
                raise NoCall(f"the test has no field '{self._args[0]}'; it has {', '.join(test)}")
            return [as_argument(test.get(name)) for name in self._args], {}
        own = {name: as_argument(value) for name, value in test.items() if name not in ("label", "test_type")}
        for name in self._aside:
            if name in own and _is_annotation(name, own[name]):
                del own[name]
        if not own and self._required:
            raise NoCall("the test has no input")
        parameters = {*self._positional, *self._keyword_only}
        if parameters.issuperset([*own, *self._order]):
            return self._by_name(own)
        if all(name in self._order for name in own):
            return [own.get(name) for name in self._order], {}
        if "input" in own and parameters.isdisjoint(own.keys() - {"input"}):
            return [own["input"]], {}
        if len(own) == 1:
            return list(own.values()), {}
        listed = dumps(list(own), ensure_ascii=False)
        raise NoCall(f"the test's fields are not the function's parameters; give their order, as in args = {listed}")

    def _by_name(self, own: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        names = list(self._positional)
        while names and names[-1] not in own and names[-1] not in self._required:
            names.pop()
        keywords = {name: own.get(name) for name in self._keyword_only if name in own or name in self._required}
        return [own.get(name, self._positional[name]) for name in names], keywords


class Host:
    """The function that `call` names, ready for tests."""

    def __init__(self, call: dict[str, Any], imports: Imports) -> None:
        self._imports = imports
        self._rejects = set(call["rejects"])
        self._loop: Any = None
        file = own_file(call["module"])
        self._module = run_file(file, file.stem) if file else importlib.import_module(call["module"])
        self._function: Any = self._module
        for step in call["function"].split("."):
            self._function = getattr(self._function, step.rstrip("()"))
            if step.endswith("()"):
                self._function = self._function()
        if not callable(self._function):
            raise TypeError(f"{call['function']} is not a function")
        with imports.standard():
            self._caller = Caller(self._function, call)

    def version(self) -> dict[str, str]:
        python = sys.version.split()[0]
        with self._imports.standard():
            package = package_of(self._module)
        if package:
            return {"platform": package[0], "platformVersion": package[1], "pythonVersion": python}
        return {"platform": "Python", "platformVersion": python}

    def reply(self, test: dict[str, Any]) -> dict[str, Any]:
        try:
            arguments, keywords = self._caller.arguments(test)
        except NoCall as problem:
            return {"unusable": str(problem)}
        try:
            result = self._function(*arguments, **keywords)
            if type(result) in (str, bool):
                return {"result": result}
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
            if isinstance(error, TypeError) and (misfit := self._misfit(arguments, keywords)):
                return {"unusable": f"the test's fields do not fit the function: {misfit}; name them in `args`"}
            return self._raised(error)
        try:
            return {"result": as_json(result)}
        except Exception as error:
            return {"unusable": f"the result has no JSON form: {error}"}

    def _misfit(self, arguments: list[Any], keywords: dict[str, Any]) -> str:
        """Why the function cannot be called so, if it cannot. Python's refusal must not pass for the library's."""
        with self._imports.standard():
            import inspect

            try:
                signature = inspect.signature(self._function, follow_wrapped=False)
            except (TypeError, ValueError):
                return ""
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as problem:
            return str(problem)
        return ""

    def _await(self, result: Awaitable[Any]) -> Any:
        # One loop for all tests, since the module may keep objects that are bound to it.
        if self._loop is None:
            with self._imports.standard():
                import asyncio
            self._loop = asyncio.new_event_loop()
        return self._loop.run_until_complete(result)

    def _raised(self, error: BaseException) -> dict[str, Any]:
        theirs = error.__traceback__.tb_next if error.__traceback__ else None
        key = "rejected" if any(self._is_rejection(kind) for kind in type(error).__mro__) else "error"
        reply = {key: type(error).__name__, "error_detail": str(error)}
        with self._imports.standard():
            return {**reply, "traceback": "".join(traceback.format_exception(type(error), error, theirs)).rstrip()}

    def _is_rejection(self, kind: type) -> bool:
        """`json.JSONDecodeError` names the class too, though it is defined in `json.decoder`."""
        for name in self._rejects:
            module, _, own = name.rpartition(".")
            if own == kind.__name__ and (not module or f"{kind.__module__}.".startswith(f"{module}.")):
                return True
        return False


def start(call: dict[str, Any]) -> Host:
    folders = [Path(call["module"]).absolute().parent] if call["module"].endswith(".py") else []
    sys.path_hooks.insert(0, _FIND_FRESH)
    sys.path_importer_cache.clear()
    imports = Imports([*map(str, folders), str(Path.cwd())])
    imports.swap()
    try:
        return Host(call, imports)
    except Exception as error:
        with imports.standard():
            traceback.print_exc()
        problem = f"{type(error).__name__}: {error}".replace("\n", " ")
        print(f"{sys.executable} cannot load {call['module']}:{call['function']}: {problem}", file=sys.stderr)
        sys.exit(_CANNOT_START)


def answer_one(call: dict[str, Any], line: bytes) -> None:
    def answer(test: dict[str, Any]) -> dict[str, Any]:
        reply = start(call).reply(test)
        if "traceback" in reply:
            print(reply.pop("traceback"), file=sys.stderr)
        return reply

    print(protocol._reply(line, answer))


def serve(call: dict[str, Any]) -> None:
    # Before the module is loaded, since that may print.
    with protocol._own_streams() as (requests, replies):
        host = start(call)
        protocol._converse(requests, replies, host.version, host.reply)


def main() -> None:
    call, *files = sys.argv[1:]
    # A module may read its arguments when it is imported.
    del sys.argv[1:]
    if files:
        answer_one(json.loads(call), Path(files[0]).read_bytes())
    else:
        serve(json.loads(call))


if __name__ == "__main__":
    main()
