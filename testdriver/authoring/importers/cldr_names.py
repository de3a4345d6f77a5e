"""display_names from CLDR's names of languages, regions, scripts, calendars and currencies."""

from testdriver.authoring.importers.cldr_packages import CldrPackage
from testdriver.authoring.importers.imported_tests import ImportedTests

# ECMA-402's type, CLDR's file, and CLDR's table of replaced codes.
_NAME_FILES = (
    ("language", "languages", "languageAlias"),
    ("region", "territories", "territoryAlias"),
    ("script", "scripts", "scriptAlias"),
)
_CALENDAR_CODES = {"gregorian": "gregory", "ethiopic-amete-alem": "ethioaa"}
_OTHER_FORM = "a variant, menu or stand-alone form, which no option asks for"


def add_name(imported: ImportedTests, locale: str, kind: str, code: str, name: str, style: str = "long") -> None:
    options = {"type": kind, "style": style} | ({"languageDisplay": "dialect"} if kind == "language" else {})
    label = f"{kind}/{locale}/{code}" + ("" if style == "long" else f"/{style}")
    imported.add(label, {"locale": locale, "input": code, "options": options, "verify": name})


def read_locale_parts(package: CldrPackage) -> list[ImportedTests]:
    imported = package.imported("display_names")
    aliases = package.core("supplemental/aliases.json", "supplemental", "metadata", "alias")
    for kind, table, alias_table in _NAME_FILES:
        for locale, names in package.each_locale(imported, f"{table}.json", "localeDisplayNames", table):
            for key, name in names.items():
                code = key.removesuffix("-alt-short")
                if "-alt-" in code or "-menu-" in code:
                    imported.leave_out(_OTHER_FORM)
                elif code in aliases[alias_table]:
                    imported.leave_out("a code that is replaced by another before its name is looked up")
                else:
                    add_name(imported, locale, kind, code, name, "long" if code == key else "short")
    for locale, names in package.each_locale(imported, "localeDisplayNames.json", "localeDisplayNames"):
        for key, name in names.get("types", {}).get("calendar", {}).items():
            if key == "core" or "-alt-" in key:
                imported.leave_out(_OTHER_FORM)
            else:
                add_name(imported, locale, "calendar", _CALENDAR_CODES.get(key, key), name)
    return [imported]


def read_currencies(package: CldrPackage) -> list[ImportedTests]:
    imported = package.imported("display_names")
    for locale, currencies in package.each_locale(imported, "currencies.json", "numbers", "currencies"):
        for code, currency in currencies.items():
            if "displayName" in currency:
                add_name(imported, locale, "currency", code, currency["displayName"])
            else:
                imported.leave_out("a currency with a symbol and no name")
    return [imported]
