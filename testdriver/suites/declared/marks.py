"""Holds `reject_if` and `skip_if` against records.

A condition speaks of JSON values, but people write their marks as text: `N`, `off`, `FALSCH`, or a `12` in a file that
has no numbers. So a text is first read as the kind of value that its clause asks about. A text that cannot be read so
is a doubt, and does not mark its test.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from testdriver.core.conditions import Clause, key_of
from testdriver.core.exactjson import loads, number_as_written, readable_json
from testdriver.core.paths import path_text, value_at
from testdriver.core.results import MISSING
from testdriver.core.text import show_value
from testdriver.core.yes_and_no import yes_or_no
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.table import MarkKey, SuiteTable

_BOOLEANS = {key_of(True), key_of(False)}
_ORDER_TESTS = ("least", "most", "more", "less")


class _Unclear(Exception):
    """A text may or may not mark its test. `args[0]` says why, and `args[1]` is a clause that would be clear."""


class Mark:
    """The condition under one of those two keys."""

    def __init__(self, key: MarkKey, table: SuiteTable, remarks: Remarks) -> None:
        self.condition = table.condition(key)
        self.has_marked = False
        self._key, self._table, self._remarks = key, table, remarks
        # In an input or a result, `no` is just a text.
        self._data_fields = {*table.inputs.values(), *table.result_fields}

    def holds(self, facts: Mapping[str, Any], place: str, has_only_text: bool, any_word_marks: bool = False) -> bool:
        """`any_word_marks` is for a record in which a word such as `TypeError` can mean nothing else."""
        for clause in self.condition:
            value = value_at(facts, clause.path)
            try:
                if isinstance(value, str) and not clause.of_size:
                    value = self._read(value, clause, has_only_text, any_word_marks)
            except _Unclear as unclear:
                cause, clear = unclear.args
                cause = f"`{self._key}` cannot tell whether {show_value(value)} marks the test: {cause}"
                self._remarks.doubt(place, cause, f"Correct it, or set {self._line(clause, clear)}.")
                return False
            if not clause.holds_for(value):
                return False
        self.has_marked = bool(self.condition)
        return self.has_marked

    def reason(self, facts: Mapping[str, Any]) -> str:
        """Why a test is skipped. The field that marks it may say, as in `"skip": "not decided"`."""
        first = self.condition[0]
        given = value_at(facts, first.path) if first.test in ("yes", "set", "in") else None
        if isinstance(given, str) and given and yes_or_no(given) is None:
            return given
        return f"the suite marks it '{getattr(self._table, self._key)}'"

    def _line(self, unclear: Clause, clear: str) -> str:
        clauses = (clear if clause is unclear else clause.words() for clause in self.condition)
        return f"{self._key} = {readable_json(' and '.join(clauses))}"

    def _read(self, text: str, clause: Clause, has_only_text: bool, any_word_marks: bool) -> Any:
        if clause.test == "yes":
            word = text.strip().casefold()
            # Several words are a reason, and `skip` in the column `skip` says yes.
            is_clear = len(word.split()) != 1 or yes_or_no(word) is not None or word == clause.path[-1].casefold()
            if not (is_clear or any_word_marks):
                raise _Unclear("it is no word for yes or no", Clause(clause.path, "in", (key_of(True), text)).words())
            return text
        if clause.test in ("in", "not"):
            return self._read_as_one_of(text, clause, has_only_text)
        if has_only_text and clause.test in ("set", "unset", *_ORDER_TESTS) and not text:
            return MISSING
        if has_only_text and clause.test in _ORDER_TESTS:
            try:
                return number_as_written(text.strip())
            except ValueError:
                raise _Unclear("it is no number", Clause(clause.path, "in", (text,)).words()) from None
        return text

    def _read_as_one_of(self, text: str, clause: Clause, has_only_text: bool) -> Any:
        """The text itself, or the value among the clause's operands that it spells."""
        operands = clause.operand if clause.test == "in" else (clause.operand,)
        if text in operands:
            return text
        is_flag = path_text(clause.path) not in self._data_fields
        spelt = _spelt_values(text, is_flag)
        if has_only_text and (found := [value for value in spelt if key_of(value) in operands]):
            return found[0]
        listed = Clause(clause.path, "in", (*operands, text)).words() if clause.test == "in" else ""
        clear = listed or Clause(clause.path, "not", text).words()
        if is_flag and any(key_of(value) in operands for value in spelt if text):
            raise _Unclear("it is a text, and the condition asks for another kind of value", clear)
        if is_flag and any(isinstance(each, str) and each.casefold() == text.strip().casefold() for each in operands):
            raise _Unclear("it differs in its case or its spaces", clear)
        if is_flag and has_only_text and _BOOLEANS.issuperset(operands):
            if not text.strip():
                return MISSING
            if yes_or_no(text) is None:
                raise _Unclear("it is no word for yes or no", clear)
        return text


def _spelt_values(text: str, is_flag: bool) -> list[Any]:
    """The values other than texts that a text may stand for."""
    values: list[Any] = [] if text else [None]
    with suppress(ValueError):
        values.append(loads(text.lower().encode()))
    with suppress(ValueError):
        values.append(number_as_written(text.strip()))
    if is_flag and (answer := yes_or_no(text)) is not None:
        values.append(answer)
    return [value for value in values if not isinstance(value, str)]
