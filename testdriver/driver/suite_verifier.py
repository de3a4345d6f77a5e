"""A suite's own verifier: the function that its `[suites.NAME]` table names."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from testdriver.core.declaration import Declaration
from testdriver.core.errors import DataError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import SuiteVerifier, Verifier
from testdriver.driver.verifier import load_verifier
from testdriver.files.reading import read_text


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
