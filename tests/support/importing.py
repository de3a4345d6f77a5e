"""Made-up sources in the publishers' formats, and ways to import them."""

import json
from pathlib import Path

from testdriver.authoring.import_options import ImportOptions
from testdriver.authoring.importing import import_suites

SOURCES = {
    "CollationTest_SHIFTED_SHORT.txt": """\
# UCA Version: 9.9.9
0071 0021
D811 0021;\t# a lone surrogate
D811 DC00
1F600 0071
""",
    "collationtest.txt": r"""# comment
** test: First things
@ locale sv
% strength=primary
% reorder Grek  digit
* compare
<1 q\t  # a tab
=  \x1F
% reorder default
* compare
<2 \uD811z
** test: own rules
@ rules
&q<\u0072  # stays escaped
<s
* compare
<c \U0001F600\uD83D\uDE01
""",
    "likelySubtags.txt": "xx ;\txx-Latn-AA ;\txx ;\t\nqqq ;\tFAIL ;\t;\t\n",
    "localeDisplayName.txt": "@locale=xx_Latn\n@languageDisplay=dialect\nyy-AA; Name #1; more\nyy-AA; Name #1; more\n",
    "plurals.xml": """\
<?xml version="1.0" encoding="UTF-8" ?>
<supplementalData><plurals type="cardinal"><pluralRules locales="xx yy_AA">
<pluralRule count="one">i = 1 @integer 1 @decimal 0.9~1.1</pluralRule>
<pluralRule count="other"> @integer 0, 2~3, 1c6, …</pluralRule>
</pluralRules></plurals></supplementalData>
""",
    "numberpermutationtest.txt": "percent .000 latin\n  xx-AA\n    0 %\n    9\u00a0%\u00a0\n    -2 %\n",
    "dcfmtest.txt": """\
format 0.0# halfceiling "-1.005" "-1.0"
format 00.##E0 default "1234567" "12.35E5"
format 0.0 unnecessary "1.25" "Inexact"
parse "7" l "7"
""",
    "WordBreakTest.txt": "# WordBreakTest-9.9.9.txt\n÷ 0071 × 0072 ÷ 0020 ÷ 1F600 ÷\t# ÷ [0.2] q\n",
    "datetime.json": """[
{"locale": "xx", "input": "2031-01-01T01:30+02:00[Africa/Cairo]", "calendar": "gregorian", "dateLength": "long",
 "hourCycle": "H23", "expected": "New Year"}
]
""",
    "greetings.json": """{"defaultTestProperties": {"locale": "xx", "bidiIsolation": "none"}, "tests": [
{"src": "", "exp": ""},
{"src": "{", "expErrors": [{"type": "syntax-error"}]},
{"src": "{$who}", "exp": "{$who}", "expErrors": [{"type": "unresolved-variable"}], "locale": "yy"},
{"src": "{$n}", "params": [{"name": "n", "value": 1}], "expParts": []}
]}
""",
    "maximum.json": """[{"description": "At most", "schema": {"maximum": 0.12345678901234567890123}, "tests": [
{"description": "null is fine", "data": null, "valid": true}, {"description": "too big", "data": 1, "valid": false}
]}]
""",
}


def read_suite(path):
    """The header, and the tests by label."""
    header, *tests = map(json.loads, Path(path).read_bytes().removesuffix(b"\n").split(b"\n"))
    by_label = {test.pop("label"): test for test in tests}
    assert len(by_label) == len(tests)
    return header["suite"], by_label


def write_source(name, text=None):
    path = Path("sources", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = SOURCES[name] if text is None else text
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def import_all(*sources, out="suites", **options):
    """Without a process of its own, which would cost more than the import. Gives each type's header and tests."""
    bundles, _ = import_suites(ImportOptions(Path(out), list(map(Path, sources)), **options), print)
    return {bundle.type: read_suite(bundle.path) for bundle in bundles}


def imported(name, text=None):
    [suite] = import_all(write_source(name, text), force=True).values()
    return suite
