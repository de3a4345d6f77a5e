"""CLDR's tests of locale identifiers: likelySubtags.txt and localeDisplayName.txt."""

from pathlib import Path

from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.authoring.importers.textfiles import content_lines, read_source
from testdriver.core.errors import DataError

_OPERATIONS = ("maximize", "minimizeFavorScript", "minimizeFavorRegion")


def read_likely_subtags(path: Path) -> ImportedTests:
    imported = ImportedTests("likely_subtags", path)
    for number, line in content_lines(read_source(path)):
        locale, *columns = (column.strip() for column in line.split(";"))
        if len(columns) != len(_OPERATIONS) or not locale or not columns[0]:
            raise DataError(path, "expected 'source ; maximized ; favouring script ; favouring region'", number)
        expected = ""
        for operation, column in zip(_OPERATIONS, columns, strict=True):
            # Where no subtags are likely, ICU and ECMA-402 give the input back.
            expected = locale if column == "FAIL" else column or expected
            imported.add(f"likely/{locale}/{operation}", {"locale": locale, "option": operation, "verify": expected})
    return imported


def read_locale_names(path: Path) -> ImportedTests:
    imported = ImportedTests("lang_names", path)
    state = {"locale": "", "languageDisplay": "standard"}
    for number, line in content_lines(read_source(path), trailing_comments=False):
        if line.startswith("@"):
            setting, _, value = (part.strip() for part in line[1:].partition("="))
            if setting not in state or not value:
                raise DataError(path, "expected '@locale=...' or '@languageDisplay=...'", number)
            state[setting] = value
            continue
        tag, _, name = (part.strip(" \t") for part in line.partition(";"))
        locale, display = state.values()
        if not (tag and name and locale):
            raise DataError(path, "expected 'tag; name' after a line '@locale=...'", number)
        imported.add(
            f"names/{locale}/{display}/{tag}",
            {"language_label": tag, "locale_label": locale, "languageDisplay": display, "verify": name},
        )
    return imported
