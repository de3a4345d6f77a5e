"""DDT's test and verify files. Their labels are kept, since known issues and old results refer to them."""

import re

from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.core.errors import UserError
from testdriver.suites.suite import SuiteSource
from testdriver.suites.writer import tests_of


def read_pair(source: SuiteSource) -> ImportedTests:
    *_, suite = source.read()
    if suite.unverifiable:
        raise UserError(suite.unverifiable)
    folder = re.fullmatch(r"icu(\d+)", source.tests.resolve().parent.name)
    icu = suite.info.other.get("icuVersion") or (folder and folder[1])
    imported = ImportedTests(suite.type, source.tests, f"ICU {icu}" if icu else "", "", suite.info.compare)
    for test in tests_of(suite):
        imported.add(test.pop("label"), test)
    if orphans := suite.info.other.get("expectations_without_test"):
        imported.leave_out("an expectation without a test", orphans)
    return imported
