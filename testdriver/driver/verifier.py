"""Loads the user's functions that judge results: that of --custom-verifier, and those that suites name."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from testdriver.core.declaration import Declaration
from testdriver.core.errors import DataError, UserError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import SuiteVerifier, Verifier
from testdriver.files.reading import read_text


def load_verifier(reference: str | None) -> Verifier | None:
    """From `MODULE:FUNCTION`, where the module may be a path."""
    if reference is None:
        return None
    module, _, name = reference.rpartition(":")
    if not module:
        raise UserError(f"--custom-verifier takes MODULE:FUNCTION, not '{reference}'")
    folder, module = os.path.split(module.removesuffix(".py"))
    sys.path.append(folder or ".")
    try:
        verifier: Verifier = getattr(import_module(module), name)
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot load the custom verifier {reference}: {error}") from None
    if not callable(verifier):
        raise UserError(f"the custom verifier {reference} is not a function")
    return verifier


@cache
def _module(path: Path, source: str) -> ModuleType:
    """Under a name of its own, since the files of two suites may both be called judge.py."""
    module = ModuleType(f"testdriver_verifier_{abs(hash((path, source)))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))
    exec(compile(source, path, "exec"), module.__dict__)
    return module


@dataclass(frozen=True)
class _FileVerifier:
    """A function of a Python file. It holds the file's text, so that a Dask worker need not have the file."""

    path: Path
    source: str
    function: str

    def __call__(self, test: dict[str, Any], expected: Any, actual: Any) -> bool | str:
        verifier: Verifier = getattr(_module(self.path, self.source), self.function)
        return verifier(test, expected, actual)


def _load(declaration: Declaration) -> Verifier | None:
    file, function = declaration.verifier_file, declaration.verifier.rpartition(":")[2]
    if file is None:
        return load_verifier(declaration.verifier or None)
    verifier = _FileVerifier(file.absolute(), read_text(file), function)
    try:
        module = _module(verifier.path, verifier.source)
    except (Exception, SystemExit) as error:
        raise DataError(file, f"cannot load the verifier of the suite '{declaration.name}': {error!r}") from None
    if not callable(getattr(module, function, None)):
        raise DataError(file, f"it has no function '{function}', which the suite '{declaration.name}' names")
    return verifier


def verifier_of(suite: SuiteInfo, run_folder: Path = Path()) -> Verifier | None:
    """None if the suite has no verifier. Raises UserError if it cannot be loaded."""
    function = _load(suite.declaration.seen_from(run_folder)) if suite.declaration else None
    return SuiteVerifier(function) if function else None
