"""Decides whether a record asks for a rejection or allows one, by `reject_if`, `may_reject_if` and `reject_code`."""

from collections.abc import Mapping
from typing import Any

from testdriver.core.comparisons import or_rejected
from testdriver.core.errors import DataError
from testdriver.core.text import show_value
from testdriver.suites.declared.entries import REJECTED, Remarks
from testdriver.suites.declared.fields import Record, as_text, field_of, has_content
from testdriver.suites.declared.marks import Mark
from testdriver.suites.table import SuiteTable


def expects_rejection(expectation: Mapping[str, Any]) -> bool:
    return expectation.get("compare") == REJECTED["compare"]


class Rejections:
    def __init__(self, table: SuiteTable, remarks: Remarks) -> None:
        self._table = table
        self._must, self._may = Mark("reject_if", table, remarks), Mark("may_reject_if", table, remarks)
        self.marks = {"reject_if": self._must, "may_reject_if": self._may}
        self.is_in_use = bool(self._must.condition or self._may.condition or table.reject_code)

    def _code_of(self, record: Record) -> bool | str:
        """The code as a text, True if the record says only that there is one, or False."""
        name = self._table.reject_code
        code = field_of(record.fields, name) if name else None
        if not has_content(code):
            return False
        if isinstance(code, dict | list):
            hint = f'A dotted name reaches into it, as in reject_code = "{name}.code".'
            raise DataError(record.place, f"`reject_code` needs a text or a number, not {show_value(code)}", hint=hint)
        return code is True or as_text(code)

    def applied_to(
        self, expectation: dict[str, Any], record: Record, facts: Mapping[str, Any], has_only_text: bool
    ) -> dict[str, Any]:
        """What the record expects, given the result that it names. `facts` is what conditions may ask about."""
        # A format that has `false` needs no word for no, and a record without a result can only ask for a rejection.
        any_word_marks = not (has_only_text and has_content(expectation.get("verify")))
        must = self._must.holds(facts, record.place, has_only_text, any_word_marks)
        # This mark makes a test easier to pass, so an unclear word never counts.
        may = self._may.holds(facts, record.place, has_only_text, any_word_marks=False)
        if not self._must.condition and not may:
            must = bool(self._code_of(record))
        if must:
            return REJECTED | {"verify": self._code_of(record) or True}
        if not may:
            return expectation
        compare = expectation.get("compare", self._table.comparison) if expectation else "accepted"
        return expectation | {"compare": or_rejected(compare, self._code_of(record) or True)}
