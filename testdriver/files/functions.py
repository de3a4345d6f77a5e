"""Loads a function that the user names as FILE.py:FUNCTION or MODULE:FUNCTION, such as a verifier.

The user's own files win, as they would for a script. `numbers:same` means `numbers.py` if the folder has one, and if
that file says `import helper`, it gets the `helper.py` beside it. Putting the folder first on `sys.path` would do
that too, but then a user's `base64.py` would replace the standard module for testdriver itself, and two suites could
not each have a `judge.py`. So each such file is run as a module with a private name, and its `import` statements
look for a file beside it first. Everything else, such as a package, is imported in the ordinary way.
"""

import ast
import builtins
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from testdriver.core.errors import DataError, UserError
from testdriver.files.reading import read_bytes


class _File(NamedTuple):
    """A Python file of the user's. Its imports start from `home`, and `package` is its dotted place below that."""

    path: Path
    source: bytes
    home: Path
    package: str = ""


_loaded: dict[_File, ModuleType] = {}


def _import_for(file: _File, name: str, own: Any = None, scope: Any = None, names: Any = (), level: int = 0) -> Any:
    """What an `import` statement does in a user's file. It has the signature of `__import__`."""
    beside = file.home / f"{name}.py"
    if level or beside == file.path or not beside.is_file():
        return builtins.__import__(name, own, scope, names, level)
    return _run(_File(beside, read_bytes(beside), file.home))


def _run(file: _File) -> ModuleType:
    """The module of a file, which is run only once."""
    if file in _loaded:
        return _loaded[file]
    module = ModuleType(f"{file.path.stem}_{abs(hash(file)):x}")
    own_builtins = vars(builtins) | {"__import__": partial(_import_for, file)}
    vars(module).update(__file__=str(file.path), __package__=file.package, __builtins__=own_builtins)
    if str(file.home) not in sys.path:
        sys.path.append(str(file.home))
    _loaded[file] = sys.modules[module.__name__] = module
    try:
        exec(compile(file.source, file.path, "exec"), vars(module))
    except BaseException:
        del _loaded[file]
        raise
    return module


def _forget_if_edited() -> None:
    """A process that makes several runs must see an edit, also one to a file that is only imported."""
    if any(not file.path.is_file() or read_bytes(file.path) != file.source for file in _loaded):
        _loaded.clear()


class UserFunction:
    """A loaded function. It is pickled with its file's text, so that a Dask worker need not have the file."""

    def __init__(self, origin: _File | str, name: str) -> None:
        self._origin = origin
        self._name = name
        self.module = import_module(origin) if isinstance(origin, str) else _run(origin)
        self.function: Any = getattr(self.module, name, None)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return UserFunction, (self._origin, self._name)


def _origin_of(module: str, folder: Path) -> _File | str:
    """The user's file for the part of a reference before its colon, or else the name of an installed module."""
    way, name = os.path.split(module)
    home = (folder / way).absolute()
    if name.endswith(".py"):
        return _File(home / name, read_bytes(folder / module), home)
    place = home.joinpath(*name.split("."))
    for path, package in ((place / "__init__.py", name), (Path(f"{place}.py"), name.rpartition(".")[0])):
        if path.is_file():
            return _File(path, read_bytes(path), home, package)
    return name


def _line_of(error: BaseException, path: Path) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return error.lineno
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return lines[-1] if lines else None


def load_function(reference: str, folder: Path, role: str) -> UserFunction:
    """The function that `reference` names, with paths from `folder`. Raises UserError.

    `role` says in a message what the function is for, as in "the verifier of the suite 'toml'".
    """
    module, _, name = reference.rpartition(":")
    if not module or not name:
        raise UserError(f"{role} must be FILE.py:FUNCTION or MODULE:FUNCTION, not '{reference}'")
    _forget_if_edited()
    origin = _origin_of(module, folder)
    place = folder / module if isinstance(origin, _File) else module
    try:
        loaded = UserFunction(origin, name)
    except (Exception, SystemExit) as error:
        line = _line_of(error, origin.path) if isinstance(origin, _File) else None
        raise DataError(place, f"cannot load {role}: {type(error).__name__}: {error}", line) from None
    if not callable(loaded.function):
        raise DataError(place, f"it has no function '{name}' to be {role}")
    return loaded


def _imported_places(file: Path, home: Path) -> Iterator[Path]:
    """Where each module that a file imports would lie, if it were the user's own. The file is not run."""
    try:
        statements = ast.walk(ast.parse(read_bytes(file)))
    except (SyntaxError, ValueError, RecursionError):
        return
    for statement in statements:
        if isinstance(statement, ast.Import):
            start, names = home, [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            start = file.parents[min(statement.level, len(file.parents)) - 1] if statement.level else home
            names = [f"{statement.module or ''}.{alias.name}".lstrip(".") for alias in statement.names]
        else:
            continue
        for steps in (name.split(".") for name in names):
            yield from (start.joinpath(*steps[:length]) for length in range(1, len(steps) + 1))


def with_imported_files(file: Path) -> list[Path]:
    """A Python file, and then the modules and packages beside it that it imports, directly or not."""
    files = [file]
    for importer in files:
        for place in _imported_places(importer, file.parent):
            candidates = (Path(f"{place}.py"), place / "__init__.py")
            files += [other for other in candidates if other not in files and other.is_file()]
    return [file, *sorted(files[1:])]


def code_files(function: Callable[..., Any]) -> list[Path]:
    """The file of a function's module, and the user's other files that it imports."""
    module = function.module if isinstance(function, UserFunction) else inspect.getmodule(function)
    name = getattr(module, "__file__", None)
    return with_imported_files(Path(name)) if name and Path(name).is_file() else []
