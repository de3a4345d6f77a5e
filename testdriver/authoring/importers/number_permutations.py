"""ICU's numberpermutationtest.txt: a skeleton, then locales, each with its outputs for three fixed inputs."""

import re
from pathlib import Path
from typing import Any

from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.authoring.importers.textfiles import content_lines, read_source
from testdriver.core.errors import DataError

_INPUTS = ("0", "91827.3645", "-0.22222")
_LOCALE = re.compile(r"[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2})?")
_SKELETON = re.compile(r"(?:[a-z]{4}|\.[0#]|@)[!-~]*(?: +[!-~]+)+")

# ECMA-402's options, and DDT's names for what ECMA-402 lacks.
_OPTIONS: dict[str, dict[str, Any]] = {
    "compact-short": {"notation": "compact", "compactDisplay": "short"},
    "scientific/+ee/sign-always": {"notation": "scientific", "conformanceExponent": "+ee", "conformanceSign": "always"},
    "percent": {"style": "unit", "unit": "percent"},
    "currency/EUR": {"style": "currency", "currency": "EUR"},
    "measure-unit/length-furlong": {"style": "unit", "unit": "furlong"},
    "unit-width-narrow": {"unitDisplay": "narrow", "currencyDisplay": "narrowSymbol"},
    "unit-width-full-name": {"unitDisplay": "long", "currencyDisplay": "name"},
    "precision-integer": {"minimumFractionDigits": 0, "maximumFractionDigits": 0},
    ".000": {"minimumFractionDigits": 3, "maximumFractionDigits": 3},
    ".##/@@@+": {
        "minimumFractionDigits": 0,
        "maximumFractionDigits": 2,
        "maximumSignificantDigits": 3,
        "roundingPriority": "morePrecision",
    },
    "@@": {"minimumSignificantDigits": 2, "maximumSignificantDigits": 2},
    "rounding-mode-floor": {"roundingMode": "floor"},
    "integer-width/##00": {"minimumIntegerDigits": 2, "maximumIntegerDigits": 4},
    "scale/0.5": {"conformanceScale": "0.5"},
    "group-on-aligned": {"useGrouping": True},
    "latin": {"numberingSystem": "latn"},
    "sign-accounting-except-zero": {"signDisplay": "exceptZero", "currencySign": "accounting"},
    "decimal-always": {"conformanceDecimalAlways": True},
}


def _settings(terms: list[str]) -> dict[str, Any]:
    """A skeleton with a term that is not in the table gets no options, rather than wrong ones."""
    settings: dict[str, Any] = {"skeleton": " ".join(terms)}
    if all(term in _OPTIONS for term in terms):
        # ICU's defaults are not ECMA-402's.
        options: dict[str, Any] = {"roundingMode": "halfEven"}
        for term in terms:
            options |= _OPTIONS[term]
        if not options.keys() & {"maximumFractionDigits", "maximumSignificantDigits", "compactDisplay", "currency"}:
            options["maximumFractionDigits"] = 6
        settings["options"] = options
    return settings


def read_number_permutations(path: Path) -> ImportedTests:
    imported = ImportedTests("number_fmt", path)
    terms: list[str] = []
    awaited: list[str] = []
    locale, locale_line = "", 0
    for number, line in content_lines(read_source(path), trailing_comments=False):
        if _LOCALE.fullmatch(line) and terms and not awaited:
            locale, awaited, locale_line = line, list(_INPUTS), number
        elif awaited and any(character.isdecimal() for character in line) and not _SKELETON.fullmatch(line):
            value = awaited.pop(0)
            label = f"permutation/{','.join(terms)}/{locale}/{value}"
            imported.add(label, {"locale": locale, "input": value, **_settings(terms), "verify": line})
        elif awaited:
            break
        elif _SKELETON.fullmatch(line):
            terms = line.split()
        else:
            raise DataError(path, "expected a skeleton, or a locale under one", number)
    if awaited:
        raise DataError(path, f"expected {len(_INPUTS)} outputs under {locale}", locale_line)
    return imported
