"""CLDR's datetime.json."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from testdriver.authoring.importers.imported_tests import ImportedTests, fingerprint
from testdriver.authoring.importers.shapes import shaped
from testdriver.core.errors import DataError

_ZONED = re.compile(r"(?P<moment>[^\[]+)\[(?P<zone>[^\]]+)\]")
_OPTION_NAMES = {"dateLength": "dateStyle", "timeLength": "timeStyle", "classicalSkeleton": "skeleton"}


def _test(entry: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError."""
    for name in ("locale", "input", "expected"):
        if not isinstance(entry.get(name), str):
            raise ValueError(f"'{name}' is missing, or is not a string")
    zoned = _ZONED.fullmatch(entry["input"])
    moment = zoned and datetime.fromisoformat(zoned["moment"])
    if not zoned or not moment or (offset := moment.utcoffset()) is None:
        raise ValueError("'input' must look like 2024-03-16T17:00-07:00[America/Los_Angeles]")
    options = {"timeZone": zoned["zone"]}
    for name in sorted(entry.keys() - {"locale", "input", "expected"}):
        options[_OPTION_NAMES.get(name, name)] = entry[name]
    if options.get("calendar") == "gregorian":
        options["calendar"] = "gregory"
    if "hourCycle" in options:
        options["hourCycle"] = str(options["hourCycle"]).lower()
    return {
        "locale": entry["locale"],
        "input_string": moment.astimezone(UTC).isoformat().replace("+00:00", "Z"),
        "original_input": entry["input"],
        "tz_offset_secs": int(offset.total_seconds()),
        "options": options,
        "verify": entry["expected"],
    }


def read_datetimes(path: Path, document: Any) -> ImportedTests:
    imported = ImportedTests("datetime_fmt", path)
    for number, entry in enumerate(shaped(document, list[dict[str, Any]], path), 1):
        try:
            test = _test(entry)
        except (ValueError, OverflowError) as error:
            raise DataError(path, f"entry number {number}: {error}") from None
        imported.add(f"datetime/{test['locale']}/{fingerprint(test['original_input'], test['options'])}", test)
    return imported
