"""list_fmt from CLDR's list patterns, applied as UTS #35 part 2 describes."""

import re

from testdriver.authoring.importers.cldr_packages import CldrPackage
from testdriver.authoring.importers.imported_tests import ImportedTests

_TYPES = {"standard": "conjunction", "or": "disjunction", "unit": "unit"}
_PATTERN_NAME = re.compile(r"listPattern-type-(standard|or|unit)(?:-(short|narrow))?")
# Spanish and Hebrew change the conjunction before some words, by rules that are not in the data. These set off none.
_ITEMS = {"he": ["א", "ב", "ג", "ד"]}
_PLAIN_ITEMS = ["A", "B", "C", "D"]


def _fill(pattern: str, *items: str) -> str:
    return re.sub(r"\{(\d)\}", lambda place: items[int(place[1])], pattern)


def _join(patterns: dict[str, str], items: list[str]) -> str:
    if whole := patterns.get(str(len(items))):
        return _fill(whole, *items)
    tail = _fill(patterns["end"], *items[-2:])
    for item in reversed(items[1:-2]):
        tail = _fill(patterns["middle"], item, tail)
    return _fill(patterns["start"], items[0], tail)


def read_lists(package: CldrPackage) -> list[ImportedTests]:
    imported = package.imported("list_fmt")
    for locale, lists in package.each_locale(imported, "listPatterns.json", "listPatterns"):
        for name, patterns in lists.items():
            if not (known := _PATTERN_NAME.fullmatch(name)):
                imported.leave_out("a list type that ECMA-402 has no name for")
                continue
            kind, style = _TYPES[known[1]], known[2] or "long"
            options = {"type": kind, "list_type": kind, "style": style}
            for count in (2, 3, 4):
                items = _ITEMS.get(locale, _PLAIN_ITEMS)[:count]
                imported.add(
                    f"list/{locale}/{kind}/{style}/{count}",
                    {"locale": locale, "input_list": items, "options": options, "verify": _join(patterns, items)},
                )
    return [imported]
