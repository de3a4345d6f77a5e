"""CLDR's JSON packages, in miniature and with made-up data."""

import json
import shutil

import pytest
from support.importing import import_all, write_source

from testdriver.core.errors import UserError

LIST = {"2": "{0}+{1}", "start": "<{0},{1}", "middle": "{0};{1}", "end": "{1}&{0}>"}
DAY = {
    "displayName": "sun",
    "relative-type--1": "before",
    "relativeTime-type-past": {f"relativeTimePattern-count-{n}": f"{{0}} {n} ago" for n in ("one", "many", "other")},
}
RULES = {"one": "i = 1 @integer 1", "many": "v != 0 @decimal 0.5", "other": " @integer 0, 2~9, …"}


def write(path, value, *keys):
    for key in reversed(keys):
        value = {key: value}
    write_source(path, json.dumps(value))


@pytest.fixture(autouse=True)
def packages(own_folder):
    write("cldr-core/coverageLevels.json", {"xx": "modern", "yy": "basic"}, "coverageLevels")
    rules = {f"pluralRule-count-{name}": rule for name, rule in RULES.items()}
    write("cldr-core/supplemental/plurals.json", rules, "supplemental", "plurals-type-cardinal", "xx")
    aliases = {"languageAlias": {"old": {}}, "territoryAlias": {}, "scriptAlias": {}}
    write("cldr-core/supplemental/aliases.json", aliases, "supplemental", "metadata", "alias")
    files = {
        "misc/listPatterns": ({"listPattern-type-or-short": LIST}, "listPatterns"),
        "dates/dateFields": ({"day-narrow": DAY, "mon": {}}, "dates", "fields"),
        "localenames/languages": ({"aa": "A", "old": "O", "aa-alt-menu": "M"}, "localeDisplayNames", "languages"),
        "localenames/territories": ({"AA": "Land", "AA-alt-short": "L."}, "localeDisplayNames", "territories"),
        "localenames/scripts": ({"Aaaa": "Runes"}, "localeDisplayNames", "scripts"),
        "localenames/localeDisplayNames": ({"gregorian": "G"}, "localeDisplayNames", "types", "calendar"),
        "numbers/currencies": ({"AAA": {"displayName": "Coin"}, "BBB": {"symbol": "B"}}, "numbers", "currencies"),
    }
    for place, (value, *keys) in files.items():
        package, file = place.split("/")
        write(f"cldr-{package}-full/package.json", {"version": "99.0.0", "license": "Unicode-3.0"})
        for locale in ("xx", "yy"):
            write(f"cldr-{package}-full/main/{locale}/{file}.json", value, "main", locale, *keys)


def expectations(suite):
    return {label: test["verify"] for label, test in suite[1].items()}


def test_list_patterns_are_applied_from_the_end():
    suite = import_all("sources/cldr-misc-full")["list_fmt"]
    assert expectations(suite) == {
        "list/xx/disjunction/short/2": "A+B",
        "list/xx/disjunction/short/3": "<A,C&B>",
        "list/xx/disjunction/short/4": "<A,B;D&C>",
    }
    assert suite[0]["version"] == "CLDR 99.0.0"
    assert suite[0]["imported"][0]["left_out"] == {"the file of a locale that was not chosen; see --locale": 1}


def test_each_relative_pattern_gets_a_count_of_its_plural_category():
    suite = import_all("sources")["rdt_fmt"]
    assert expectations(suite) == {
        "relative/xx/day/narrow/auto/-1": "before",
        "relative/xx/day/narrow/always/-1": "1 one ago",
        "relative/xx/day/narrow/always/-2": "2 other ago",
    }
    assert sum(suite[0]["imported"][0]["left_out"].values()) == len(["yy", "mon", "many"])


def test_names_come_from_three_packages():
    suite = import_all("sources", types=["display_names"])["display_names"]
    assert expectations(suite) == {
        "dateTimeField/xx/day/narrow": "sun",
        "language/xx/aa": "A",
        "region/xx/AA": "Land",
        "region/xx/AA/short": "L.",
        "script/xx/Aaaa": "Runes",
        "calendar/xx/gregory": "G",
        "currency/xx/AAA": "Coin",
    }
    short = {"locale": "xx", "input": "AA", "options": {"type": "region", "style": "short"}, "verify": "L."}
    assert suite[1]["region/xx/AA/short"] == short


@pytest.mark.parametrize(("locales", "wanted"), [(["yy"], {"yy"}), (["ALL"], {"xx", "yy"})])
def test_locales_can_be_chosen(locales, wanted):
    _, tests = import_all("sources/cldr-misc-full", locales=locales)["list_fmt"]
    assert {test["locale"] for test in tests.values()} == wanted


def test_what_is_missing_is_named():
    with pytest.raises(UserError, match="has no locale 'zz'"):
        import_all("sources", locales=["zz"])
    shutil.rmtree("sources/cldr-core")
    with pytest.raises(UserError, match="needs the package cldr-core"):
        import_all("sources")
