"""rdt_fmt, and the display names of date fields, from CLDR's dateFields.json."""

from collections.abc import Iterator
from typing import Any

from testdriver.authoring.importers.cldr_names import add_name
from testdriver.authoring.importers.cldr_packages import CldrPackage
from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.authoring.importers.plurals import samples_of

_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_FIELD_CODES = {name: name for name in (*_UNITS, "era", "weekday")} | {
    "week": "weekOfYear",
    "dayperiod": "dayPeriod",
    "zone": "timeZoneName",
}


def _counts_by_category(rules_by_locale: dict[str, Any], locale: str) -> dict[str, int]:
    """A sample of each plural category. Whole numbers below 1,000 in Latin digits need no number formatter."""
    rules = rules_by_locale.get(locale) or rules_by_locale.get(locale.partition("-")[0], {})
    counts = {}
    for name, rule in rules.items():
        usable = [int(sample) for sample in samples_of(rule) if sample.isdecimal() and len(sample) <= 3]
        if usable:
            counts[name.removeprefix("pluralRule-count-")] = next(filter(None, usable), 0)
    return counts


def _phrases(field: dict[str, Any], counts: dict[str, int], imported: ImportedTests) -> Iterator[tuple[str, str, str]]:
    """The value of the option `numeric`, the count, and the phrase."""
    for key, value in field.items():
        if key.startswith("relative-type-"):
            yield "auto", key.removeprefix("relative-type-"), value
        elif key.startswith("relativeTime-type-"):
            sign = "-" if key.endswith("past") else ""
            for name, pattern in value.items():
                count = counts.get(name.removeprefix("relativeTimePattern-count-"))
                if count is None or (sign and count == 0):
                    imported.leave_out("a pattern that only fractions, large numbers or -0 select")
                else:
                    yield "always", f"{sign}{count}", pattern.replace("{0}", str(count))


def read_date_fields(package: CldrPackage) -> list[ImportedTests]:
    times, names = package.imported("rdt_fmt"), package.imported("display_names")
    rules = package.core("supplemental/plurals.json", "supplemental", "plurals-type-cardinal")
    for locale, fields in package.each_locale(times, "dateFields.json", "dates", "fields"):
        counts = _counts_by_category(rules, locale)
        for key, field in fields.items():
            unit, _, width = key.partition("-")
            style = width or "long"
            if unit not in _FIELD_CODES:
                times.leave_out("a field that ECMA-402 has no name for, such as 'next Sunday'")
                continue
            if "displayName" in field:
                add_name(names, locale, "dateTimeField", _FIELD_CODES[unit], field["displayName"], style)
            for numeric, count, phrase in _phrases(field, counts, times):
                options = {"style": style, "numeric": numeric, "numberingSystem": "latn"}
                times.add(
                    f"relative/{locale}/{unit}/{style}/{numeric}/{count}",
                    {"locale": locale, "unit": unit, "count": count, "options": options, "verify": phrase},
                )
    return [times, names]
