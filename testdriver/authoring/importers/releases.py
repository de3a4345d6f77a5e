"""Where Unicode publishes the sources that belong to a CLDR release."""

from dataclasses import dataclass

from testdriver.core.errors import UserError

_GITHUB = "https://raw.githubusercontent.com/unicode-org"
_CLDR_FILES = (
    "uca/CollationTest_CLDR_NON_IGNORABLE_SHORT.txt",
    "uca/CollationTest_CLDR_SHIFTED_SHORT.txt",
    "supplemental/plurals.xml",
    "supplemental/ordinals.xml",
    "testData/localeIdentifiers/likelySubtags.txt",
    "testData/localeIdentifiers/localeDisplayName.txt",
    "testData/datetime/datetime.json",
)
_ICU_FILES = ("collationtest.txt", "numberpermutationtest.txt", "dcfmtest.txt")
_BREAK_KINDS = ("Grapheme", "Word", "Sentence", "Line")


@dataclass(frozen=True)
class _Release:
    icu: str
    unicode: str
    ldml: str
    message_tests: tuple[str, ...]
    message_functions: tuple[str, ...]


_RELEASES = {
    "48": _Release(
        "78.1",
        "17.0.0",
        "48.2",
        ("bidi", "data-model-errors", "fallback", "pattern-selection", "syntax", "syntax-errors", "u-options"),
        ("currency", "date", "datetime", "integer", "number", "offset", "percent", "string", "time"),
    ),
}


def published_sources(cldr: str) -> dict[str, str]:
    """The address of each file, with the version that it has there."""
    if cldr not in _RELEASES:
        raise UserError(
            f"the sources of CLDR {cldr} are not known; those of {', '.join(_RELEASES)} are",
            "Download the files of another release yourself, and import their folder.",
        )
    release = _RELEASES[cldr]
    messages = [*release.message_tests, *(f"functions/{name}" for name in release.message_functions)]
    places = (
        (f"CLDR {cldr}", f"{_GITHUB}/cldr/release-{cldr}/common/{{}}", _CLDR_FILES),
        (f"ICU {release.icu}", f"{_GITHUB}/icu/release-{release.icu}/icu4c/source/test/testdata/{{}}", _ICU_FILES),
        (
            f"Unicode {release.unicode}",
            f"https://www.unicode.org/Public/{release.unicode}/ucd/auxiliary/{{}}BreakTest.txt",
            _BREAK_KINDS,
        ),
        (f"LDML {release.ldml}", f"{_GITHUB}/message-format-wg/LDML{release.ldml}/test/tests/{{}}.json", messages),
    )
    return {address.format(name): version for version, address, names in places for name in names}
