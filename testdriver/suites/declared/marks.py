"""Holds `reject_if`, `may_reject_if` and `skip_if` against records.

A condition speaks of JSON values, but people write their marks as text: `N`, `off`, `FALSCH`, or a `12` in a file that
has no numbers. So a text is first read as the kind of value that its clause asks about. A text that cannot be read so
is a doubt, and does not mark its test.
"""

from collections.abc import Mapping, Sequence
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
_NEGATIONS = ("no", "not", "don't", "never")
_ORDER_TESTS = ("least", "most", "more", "less")


class _Unclear(Exception):
    """A text may or may not mark its test. `args[0]` says why, and `args[1]` is a clause that would be clear."""


class Mark:
    """The condition under one of those keys."""

    def __init__(self, key: MarkKey, table: SuiteTable, remarks: Remarks) -> None:
        self.condition = table.condition(key)
        self.has_marked = False
        # The clauses that may ask for a value which the records never use, such as `status is "eror"`.
        self._unconfirmed = {clause for clause in self.condition if clause.test != "yes"}
        self._key, self._table, self._remarks = key, table, remarks
        # In an input or a result, `no` is just a text.
        self._data_fields = {*table.inputs.values(), *table.result_fields}

    @property
    def may_be_mistaken(self) -> bool:
        """Whether it has marked no record so far, and the reason may be in its own words."""
        return bool(self._unconfirmed) and not self.has_marked

    def holds(self, facts: Mapping[str, Any], place: str, has_only_text: bool, any_word_marks: bool) -> bool:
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
                self._unconfirmed.clear()
                return False
            if isinstance(value, bool) and self._asks_yes_or_no(clause):
                self._unconfirmed.discard(clause)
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

    def _asks_yes_or_no(self, clause: Clause) -> bool:
        """Whether it holds a field that is only a mark against `true` or `false`."""
        is_comparison = clause.test in ("in", "not") and not clause.of_size
        return is_comparison and _BOOLEANS.issuperset(_operands(clause)) and self._is_flag(clause)

    def _is_flag(self, clause: Clause) -> bool:
        return path_text(clause.path) not in self._data_fields

    def _line(self, unclear: Clause, clear: str) -> str:
        clauses = (clear if clause is unclear else clause.words() for clause in self.condition)
        return f"{self._key} = {readable_json(' and '.join(clauses))}"

    def _read(self, text: str, clause: Clause, has_only_text: bool, any_word_marks: bool) -> Any:
        if clause.test == "yes":
            answer = _answer_in(text, clause.path[-1])
            if answer is None and not any_word_marks:
                raise _Unclear("it is no word for yes or no", Clause(clause.path, "in", (key_of(True), text)).words())
            return answer is not False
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
        operands = _operands(clause)
        if text in operands:
            return text
        is_flag = self._is_flag(clause)
        spelt = _spelt_values(text, is_flag)
        asks_yes_or_no = self._asks_yes_or_no(clause)
        if asks_yes_or_no and (answer := yes_or_no(text)) is not None:
            return answer
        if has_only_text and (found := [value for value in spelt if key_of(value) in operands]):
            return found[0]
        listed = Clause(clause.path, "in", (*operands, text)).words() if clause.test == "in" else ""
        clear = listed or Clause(clause.path, "not", text).words()
        if is_flag and any(key_of(value) in operands for value in spelt if text):
            raise _Unclear("it is a text, and the condition asks for another kind of value", clear)
        if is_flag and any(isinstance(each, str) and each.casefold() == text.strip().casefold() for each in operands):
            raise _Unclear("it differs in its case or its spaces", clear)
        if asks_yes_or_no and has_only_text:
            if not text.strip():
                return MISSING
            raise _Unclear("it is no word for yes or no", clear)
        return text


def _operands(clause: Clause) -> Sequence[Any]:
    operands: Sequence[Any] = clause.operand if clause.test == "in" else (clause.operand,)
    return operands


def _answer_in(text: str, field: str) -> bool | None:
    """Whether a text in a field that stands by itself marks its test. None if it could mean either."""
    words, name = text.casefold().rstrip(".! ").split(), field.casefold()
    if not words:
        return None if text.strip() else False
    if len(words) == 1:
        # `skip` in the column `skip` says yes.
        return True if words == [name] else yes_or_no(words[0])
    if words[-2] in _NEGATIONS and words[-1].startswith(name) and words[:-2] in ([], ["do"]):
        # As in `no error` or `not skipped`.
        return False
    if yes_or_no(words[0].rstrip(",;:.")) is False and not (words[0].isalpha() and words[1][0].isalnum()):
        # `No, fixed in 2.0` may be an answer. `No support for dates` is a reason, as other texts of several words are.
        return None
    return True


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
