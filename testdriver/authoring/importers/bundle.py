"""Joins the imports of one type into one suite file, with a header that says where each part is from."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.core.errors import DataError, UserError
from testdriver.core.text import show_value
from testdriver.suites.native import read_header
from testdriver.suites.types import traits_of
from testdriver.suites.writer import FORCE_HINT, check_nothing_is_lost, labels_in, suite_path, write_suite

_MOST_SOURCES_NAMED = 4


def _listed(values: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(values))


@dataclass(frozen=True)
class Bundle:
    type: str
    path: Path
    imports: Sequence[ImportedTests]

    @property
    def total(self) -> int:
        return sum(len(imported.lines) for imported in self.imports)

    @property
    def left_out(self) -> Counter[str]:
        return sum((imported.left_out for imported in self.imports), Counter())

    @property
    def source(self) -> str:
        names = [imported.path.resolve().name for imported in self.imports]
        return _listed(names) if len(names) <= _MOST_SOURCES_NAMED else f"{names[0]} and {len(names) - 1} more files"

    @property
    def version(self) -> str:
        """Sources that name no version are identified by the tests that they gave."""
        stated = [imported.version for imported in self.imports if imported.version]
        unnamed = [line for imported in self.imports if not imported.version for line in imported.lines.values()]
        return _listed(
            [*stated, f"content {hashlib.sha256(b''.join(unnamed)).hexdigest()[:12]}"] if unnamed else stated
        )

    def check(self, force: bool, is_partial: bool = False) -> None:
        """`is_partial` says that only some of the sources' tests were asked for."""
        owners: dict[str, Path] = {}
        for imported in self.imports:
            if shared := imported.lines.keys() & owners.keys():
                label = min(shared)
                raise UserError(
                    f"{owners[label]} and {imported.path} both give the {self.type} test {show_value(label)}",
                    "Import them into separate folders.",
                )
            owners |= dict.fromkeys(imported.lines, imported.path)
            if self._compare_of(imported) != self._compare_of(self.imports[0]):
                raise UserError(f"{self.imports[0].path} and {imported.path} declare different comparisons")
        if self.path.is_file() and not force:
            self._check_replaceable(is_partial)

    def _compare_of(self, imported: ImportedTests) -> Any:
        return traits_of(self.type).compare if imported.compare is None else imported.compare

    def _check_replaceable(self, is_partial: bool) -> None:
        parts = (read_header(self.path) or {}).get("imported")
        if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
            raise DataError(self.path, "this suite was not made by `import`, and would be lost", hint=FORCE_HINT)
        names = [imported.path.resolve().name for imported in self.imports]
        if lost := [part.get("file") for part in parts if part.get("file") not in names]:
            raise DataError(
                self.path, f"its tests from {lost[0]} would be lost", hint=f"Name that source too. {FORCE_HINT}"
            )
        # A newer source may drop tests. An edit by hand, or a narrower choice of locales, is another matter.
        was_edited = len(labels_in(self.path)) != sum(part.get("tests", 0) for part in parts)
        if was_edited or is_partial:
            check_nothing_is_lost(self.path, [label for imported in self.imports for label in imported.lines])

    def write(self) -> None:
        header: dict[str, Any] = {"type": self.type, "source": self.source, "version": self.version}
        header["licence"] = _listed(imported.licence or "not stated" for imported in self.imports)
        if (compare := self._compare_of(self.imports[0])) != traits_of(self.type).compare:
            header["compare"] = compare
        header["imported"] = [
            {"file": imported.path.resolve().name, "tests": len(imported.lines)}
            | ({"version": imported.version} if imported.version else {})
            | ({"left_out": dict(imported.left_out)} if imported.left_out else {})
            for imported in self.imports
        ]
        write_suite(self.path, header, (line for imported in self.imports for line in imported.lines.values()))


def bundles_of(imports: Sequence[ImportedTests], folder: Path) -> list[Bundle]:
    by_type: dict[str, list[ImportedTests]] = {}
    for imported in imports:
        if not imported.lines:
            raise DataError(imported.path, f"no {imported.type} tests in it")
        by_type.setdefault(imported.type, []).append(imported)
    return [Bundle(name, suite_path(folder, name), parts) for name, parts in sorted(by_type.items())]
