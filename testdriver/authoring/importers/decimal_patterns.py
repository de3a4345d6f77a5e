"""ICU's dcfmtest.txt: decimal patterns and rounding modes.

Every test has its pattern. It also gets a skeleton, and ECMA-402 options, where they can say exactly the same.
"""

import re
from pathlib import Path
from typing import Any

from testdriver.authoring.importers.imported_tests import ImportedTests, fingerprint
from testdriver.authoring.importers.textfiles import content_lines, read_source
from testdriver.core.errors import DataError

_FORMAT = re.compile(r'format\s+(\S+)\s+(\w+)\s+"([^"]*)"\s+"([^"]*)"\s*(?:#.*)?')
# Each mode's name in options, and in a skeleton.
_MODES = {
    "default": ("halfEven", "half-even"),
    "halfeven": ("halfEven", "half-even"),
    "halfodd": ("halfOdd", "half-odd"),
    "halfup": ("halfExpand", "half-up"),
    "halfdown": ("halfTrunc", "half-down"),
    "halfceiling": ("halfCeil", "half-ceiling"),
    "halffloor": ("halfFloor", "half-floor"),
    "up": ("expand", "up"),
    "down": ("trunc", "down"),
    "ceiling": ("ceil", "ceiling"),
    "floor": ("floor", "floor"),
    "unnecessary": ("unnecessary", "unnecessary"),
}
_MAX_OPTION_DIGITS = 21

Translation = tuple[list[str], dict[str, Any]]


def _translate_digits(pattern: str) -> Translation | None:
    if re.fullmatch(r"@+#*", pattern):
        return [pattern], {"minimumSignificantDigits": pattern.count("@"), "maximumSignificantDigits": len(pattern)}
    # A lone `#` shows a zero too, unless the fraction has a fixed digit.
    fixed = re.fullmatch(r"#*(0*[025]|#(?!\.0))(?:\.(0*#*))?", pattern)
    if not fixed:
        return None
    integer, fraction = fixed[1], fixed[2] or ""
    terms = [f".{fraction}" if fraction else "precision-integer"]
    options = {
        "minimumIntegerDigits": len(integer),
        "minimumFractionDigits": fraction.count("0"),
        "maximumFractionDigits": len(fraction),
    }
    if integer[-1] in "25":
        if fraction:
            return None
        terms, options["roundingIncrement"] = [f"precision-increment/{integer[-1]}"], int(integer[-1])
    if len(integer) > 1:
        terms.append(f"integer-width/+{'0' * len(integer)}")
    return terms, options


def _translate(pattern: str) -> Translation | None:
    mantissa = pattern.removesuffix("E0")
    digits = _translate_digits(mantissa)
    if mantissa == pattern or digits is None:
        return digits
    # Other mantissas shift the exponent in ways that only a pattern can ask for.
    if not re.fullmatch(r"@+#*|0\.[0#]+", mantissa):
        return None
    return ["scientific", *digits[0]], {"notation": "scientific", **digits[1]}


def _settings(pattern: str, mode: str) -> dict[str, Any]:
    option_mode, skeleton_mode = _MODES[mode]
    settings: dict[str, Any] = {"pattern": pattern, "roundingMode": option_mode}
    if translation := _translate(pattern):
        terms, options = translation
        settings["skeleton"] = " ".join([*terms, "group-off", f"rounding-mode-{skeleton_mode}"])
        if all(count <= _MAX_OPTION_DIGITS for name, count in options.items() if name.endswith("Digits")):
            settings["options"] = options | {"useGrouping": False, "roundingMode": option_mode}
    return settings


def read_decimal_patterns(path: Path) -> ImportedTests:
    imported = ImportedTests("number_fmt", path)
    for number, line in content_lines(read_source(path), trailing_comments=False):
        if line.split()[:1] == ["parse"]:
            imported.leave_out("a test of parsing, and number_fmt only formats")
            continue
        if not (test := _FORMAT.fullmatch(line)):
            raise DataError(path, 'expected: format PATTERN MODE "number" "result"', number)
        pattern, mode, value, expected = test.groups()
        if mode not in _MODES:
            raise DataError(path, f"unknown rounding mode '{mode}'", number)
        expectation = {"compare": "error", "verify": True} if expected == "Inexact" else {"verify": expected}
        imported.add(
            f"dcfmtest/{mode}/{fingerprint(pattern, value)}",
            {"locale": "en-US", "op": "format", "input": value, **_settings(pattern, mode), **expectation},
        )
    return imported
