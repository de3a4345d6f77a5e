"""CLDR's JSON packages, as npm installs them: which they are, and which locales to read from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testdriver.authoring.importers.imported_tests import UNICODE_LICENCE, ImportedTests
from testdriver.core.errors import DataError, UserError
from testdriver.files.reading import read_json


def member(path: Path, *keys: str) -> dict[str, Any]:
    value = read_json(path)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    if not isinstance(value, dict):
        raise DataError(path, f"expected an object at {'.'.join(keys) or 'the top'}")
    return value


@dataclass(frozen=True)
class CldrPackage:
    """Without `wanted` locales, it offers those with modern coverage, which every implementation ships."""

    folder: Path
    wanted: Sequence[str] = ()

    def imported(self, test_type: str) -> ImportedTests:
        about = member(self.folder / "package.json")
        version = f"CLDR {about['version']}" if "version" in about else ""
        return ImportedTests(test_type, self.folder, version, about.get("license", UNICODE_LICENCE))

    def core(self, file: str, *keys: str) -> dict[str, Any]:
        core = self.folder.resolve().with_name("cldr-core")
        if not core.is_dir():
            raise UserError(f"{self.folder} needs the package cldr-core beside it", "Run: npm install cldr-core")
        return member(core / file, *keys)

    def each_locale(self, imported: ImportedTests, file: str, *keys: str) -> Iterator[tuple[str, dict[str, Any]]]:
        present = {path.parent.name for path in self.folder.glob(f"main/*/{file}")}
        if "ALL" in self.wanted:
            chosen = present
        elif self.wanted:
            chosen = {locale.replace("_", "-") for locale in self.wanted}
            if unknown := chosen - {path.name for path in self.folder.glob("main/*")}:
                raise UserError(f"{self.folder} has no locale '{min(unknown)}'")
        else:
            levels = self.core("coverageLevels.json", "coverageLevels")
            chosen = {locale for locale, level in levels.items() if level == "modern"}
        imported.leave_out("the file of a locale that was not chosen; see --locale", len(present - chosen))
        for locale in sorted(present & chosen):
            yield locale, member(self.folder / "main" / locale / file, "main", locale, *keys)
