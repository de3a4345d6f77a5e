"""The JSON Schema Test Suite: groups of instances, each valid or not under the group's schema."""

from pathlib import Path
from typing import Any

import msgspec

from testdriver.authoring.importers.imported_tests import ImportedTests, slug
from testdriver.authoring.importers.shapes import shaped

_LONGEST_SLUG = 100


class _Case(msgspec.Struct):
    description: str
    data: Any
    valid: bool


class _Group(msgspec.Struct):
    description: str
    schema: Any
    tests: list[_Case]


def read_schema_cases(path: Path, document: Any) -> ImportedTests:
    imported = ImportedTests("json_schema", path, licence="MIT")
    # The optional folder repeats the names of the main one.
    prefix = "/".join([*(part for part in path.resolve().parts[-3:-1] if part in ("optional", "format")), path.stem])
    for group in shaped(document, list[_Group], path):
        for case in group.tests:
            imported.add(
                f"{prefix}/{slug(group.description, _LONGEST_SLUG)}/{slug(case.description, _LONGEST_SLUG)}",
                {"schema": group.schema, "instance": case.data, "verify": case.valid},
            )
    return imported
