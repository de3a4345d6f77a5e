"""Finds the sources under the paths that the user names, and hands each to its importer."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from testdriver.authoring.importers.breaks import read_breaks
from testdriver.authoring.importers.cldr_date_fields import read_date_fields
from testdriver.authoring.importers.cldr_lists import read_lists
from testdriver.authoring.importers.cldr_names import read_currencies, read_locale_parts
from testdriver.authoring.importers.cldr_packages import CldrPackage
from testdriver.authoring.importers.datetimes import read_datetimes
from testdriver.authoring.importers.ddt_pairs import read_pair
from testdriver.authoring.importers.decimal_patterns import read_decimal_patterns
from testdriver.authoring.importers.icu_collation import read_icu_collation
from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.authoring.importers.json_schema import read_schema_cases
from testdriver.authoring.importers.locale_ids import read_likely_subtags, read_locale_names
from testdriver.authoring.importers.message_format import read_messages
from testdriver.authoring.importers.number_permutations import read_number_permutations
from testdriver.authoring.importers.plurals import read_plurals
from testdriver.authoring.importers.uca import read_uca
from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads_as_written
from testdriver.files.reading import read_bytes, read_json
from testdriver.suites import ddt

_BY_FILE_NAME: dict[str, Callable[[Path], ImportedTests]] = {
    r"CollationTest_(CLDR_)?(SHIFTED|NON_IGNORABLE)(_SHORT)?\.txt": read_uca,
    r"collationtest\.txt": read_icu_collation,
    r"likelySubtags\.txt": read_likely_subtags,
    r"localeDisplayName\.txt": read_locale_names,
    r"(plurals|ordinals)\.xml": read_plurals,
    r"numberpermutationtest\.txt": read_number_permutations,
    r"dcfmtest\.txt": read_decimal_patterns,
    r"(Grapheme|Word|Sentence|Line)BreakTest(-[\d.]+)?\.txt": read_breaks,
}
_BY_PACKAGE_NAME: dict[str, Callable[[CldrPackage], list[ImportedTests]]] = {
    "cldr-misc": read_lists,
    "cldr-dates": read_date_fields,
    "cldr-localenames": read_locale_parts,
    "cldr-numbers": read_currencies,
    # The others read what they need of it.
    "cldr-core": lambda package: [],
}
_DDT_TESTS = re.compile(r"(.*_)?tests?(_\w+)?\.json")
_KNOWN = (
    "Known sources: CollationTest_*.txt, collationtest.txt, likelySubtags.txt, localeDisplayName.txt, plurals.xml,\n"
    "ordinals.xml, numberpermutationtest.txt, dcfmtest.txt, *BreakTest.txt, datetime.json, MessageFormat 2 tests,\n"
    "the JSON Schema Test Suite, a DDT test file with its verify file, and CLDR's JSON packages."
)


def _first_keys(entries: Any) -> set[str]:
    return set(entries[0]) if isinstance(entries, list) and entries and isinstance(entries[0], dict) else set()


def _read_by_shape(path: Path) -> ImportedTests | None:
    try:
        document = loads_as_written(read_bytes(path))
    except ValueError:
        document = read_json(path)  # raises, naming the line
    if isinstance(document, dict):
        keys = _first_keys(document.get("tests"))
        is_messages = "defaultTestProperties" in document or ("src" in keys and "label" not in keys)
        return read_messages(path, document) if is_messages else None
    if _first_keys(document) >= {"schema", "tests"}:
        return read_schema_cases(path, document)
    if path.name == "datetime.json" or _first_keys(document) >= {"locale", "input", "calendar"}:
        return read_datetimes(path, document)
    return None


class Discovery:
    """`passed_over` collects the files in folders that no importer knows."""

    def __init__(self, locales: Sequence[str] = ()) -> None:
        self._locales = locales
        self._seen: set[Path] = set()
        self.passed_over: list[Path] = []

    def read_all(self, paths: Sequence[Path]) -> list[ImportedTests]:
        found: list[ImportedTests] = []
        for path in paths:
            if not path.exists():
                raise DataError(path, "no such file or folder")
            found += self._walk(path)
        # A verify file is known only through its test file, which may come later.
        self.passed_over = [path for path in self.passed_over if path.resolve() not in self._seen]
        for path in paths:
            if not any(seen.is_relative_to(path.resolve()) for seen in self._seen):
                raise DataError(path, "nothing to import here" if path.is_dir() else "not a known source", hint=_KNOWN)
        return found

    def _walk(self, path: Path) -> Iterator[ImportedTests]:
        if path.resolve() in self._seen:
            return
        if not path.is_dir():
            if imported := self._read_file(path):
                self._seen.add(path.resolve())
                yield imported
            else:
                self.passed_over.append(path)
        elif read := _BY_PACKAGE_NAME.get(path.resolve().name.removesuffix("-full").removesuffix("-modern")):
            self._seen.add(path.resolve())
            try:
                yield from read(CldrPackage(path, self._locales))
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise DataError(path, f"not laid out as CLDR's JSON packages are: {error!r}") from None
        else:
            for entry in sorted(entry for entry in path.iterdir() if not entry.name.startswith(".")):
                if entry.is_symlink() and path.resolve().is_relative_to(entry.resolve()):
                    continue
                yield from self._walk(entry)

    def _read_file(self, path: Path) -> ImportedTests | None:
        for pattern, read in _BY_FILE_NAME.items():
            if re.fullmatch(pattern, path.name, re.IGNORECASE):
                return read(path)
        if path.suffix != ".json":
            return None
        if not _DDT_TESTS.fullmatch(path.name) or read_bytes(path).lstrip().startswith(b"["):
            return _read_by_shape(path)
        source = ddt.source_of(path)
        if not source.expectations:
            # If it is DDT's after all, its reader says that the verify file is missing.
            return _read_by_shape(path) or read_pair(source)
        self._seen.add(source.expectations.resolve())
        return read_pair(source)
