"""The test files of the MessageFormat working group.

A reply is a result or an error, never both. So a case that expects errors and also a fallback text is two tests.
"""

from pathlib import Path
from typing import Any

import msgspec

from testdriver.authoring.importers.imported_tests import ImportedTests, fingerprint
from testdriver.authoring.importers.shapes import shaped

_ANY_TEXT = {"compare": "regex", "verify": "(?s).*"}
_ANY_ERROR = {"compare": "error", "verify": True}
_PASSED_ON = ("locale", "src", "params", "bidiIsolation", "description", "tags")


class _File(msgspec.Struct, rename="camel"):
    tests: list[dict[str, Any]]
    default_test_properties: dict[str, Any] = {}


class _Case(msgspec.Struct, rename="camel"):
    src: str
    locale: str
    exp: str | None = None
    exp_errors: list[Any] | bool = False


def read_messages(path: Path, document: Any) -> ImportedTests:
    imported = ImportedTests("message_fmt2", path)
    file = shaped(document, _File, path)
    for number, own in enumerate(file.tests, 1):
        properties = file.default_test_properties | own
        case = shaped(properties, _Case, path, f"test number {number}")
        fields = {name: properties[name] for name in _PASSED_ON if name in properties}
        label = f"mf2/{path.stem}/{fingerprint(case.locale, case.src, fields.get('params'))}"
        if case.exp_errors:
            imported.add(f"{label}/error", {**fields, "errorHandling": "strict", **_ANY_ERROR})
            if case.exp is not None:
                imported.add(f"{label}/fallback", {**fields, "errorHandling": "fallback", "verify": case.exp})
        else:
            expectation = _ANY_TEXT if case.exp is None else {"verify": case.exp}
            imported.add(label, {**fields, "errorHandling": "strict", **expectation})
        imported.leave_out("a case's expParts: only its text is compared", int("expParts" in properties))
    return imported
