"""Guesses what each field of some records is: an input, the expectation, a mark, or something about the test."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from testdriver.suites.case_table import RESERVED_FIELDS
from testdriver.suites.declared.fields import KEY, has_content
from testdriver.suites.declared.name_parts import says_expectation
from testdriver.suites.declared.usual_names import EXPECTATION_NAMES, is_usual_for_input
from testdriver.suites.guessing import verdicts
from testdriver.suites.guessing.names import called, has_word, names_refused_inputs, snake_case
from testdriver.suites.guessing.verdicts import Records

# For each key, the names that its field tends to have. The keys choose in this order.
_ABOUT_THE_TEST = {
    "label": "label name test_?name @id id tc_?id title example description desc comment",
    "tags": "tags? flags section category",
    "note": "note desc description comment purpose",
}
_SKIPS = "skip(ped)? disabled"
_RESULTS = f"{EXPECTATION_NAMES} exp results outputs answers"
# A name with one of these words is likely to be that of an answer, or of something about the test.
_NOT_INPUT = re.compile(
    r"expect|result|output|answer|canonical|(^|_)(exp|out|want(ed)?|valid|errors?|fails?)(_|$)"
    r"|(^|_)(line|desc|description|comments?|section)$|^@"
)
_ORDER_OF_KEYS = (
    "label",
    "input",
    "expect",
    "expect_one_of",
    "compare",
    "reject_if",
    "fallback",
    "may_reject_if",
    "skip_if",
)


class GuessedFields(NamedTuple):
    """The `keys` of a table. They are evident if some name in the data says what is expected.

    `outcome_fields` say what a record expects. `unclear` counts the fields that stand in their place in other records.
    """

    keys: dict[str, Any]
    is_evident: bool
    left_out: list[str]
    inputs: list[str]
    outcome_fields: list[str]
    unclear: dict[str, int]


def _named_result(fields: Sequence[str], records: Records) -> str | None:
    """The field with the most usual name for a result, unless it is rare beside another that is no mere flag."""
    names = called(_RESULTS, fields)
    counts = {name: sum(record.get(name) is not None for record in records) for name in names}
    values = (name for name in names if not all(isinstance(record.get(name), bool | None) for record in records))
    most = max(map(counts.__getitem__, values), default=0)
    return next((name for name in names if 2 * counts[name] >= most), None)


def _likeness_to_result(name: str, records: Records) -> tuple[bool, bool, bool, int]:
    is_ever_filled = any(record.get(name, "") != "" for record in records)
    is_hinted = says_expectation(name) or has_word(name, "decoded|parsed")
    return not is_usual_for_input(name), is_ever_filled, is_hinted, sum(name in record for record in records)


def _may_be_input(fields: Sequence[str]) -> list[str]:
    return [name for name in fields if not _NOT_INPUT.search(snake_case(name))]


def _surely_input(fields: Sequence[str], records: Records) -> list[str]:
    """The fields that are named as inputs are, and those up to the first that is not the same in all records."""
    candidates = _may_be_input(fields) or list(fields)
    is_varied = [len({repr(record.get(name)) for record in records}) > 1 for name in candidates]
    first = is_varied.index(True) if any(is_varied) else 0
    if "0" in candidates:
        # Before the first cell of a row come the fields of its group.
        first = max(first, candidates.index("0"))
    return [name for place, name in enumerate(candidates) if place <= first or is_usual_for_input(name)]


def _name_to_send(name: str) -> str:
    """A position in a row needs a name, to be a variable in the user's code."""
    if name.isdecimal():
        return "input" if name == "0" else f"input_{name}"
    return f"my_{name}" if name in RESERVED_FIELDS else name


class _Roles:
    """Gives the fields their roles, from the surest on. `free` are those that have none yet."""

    def __init__(self, records: Records, file_name: str) -> None:
        # A record with one field among larger ones is a heading, such as `{"section": "Numbers"}`.
        self.records = [record for record in records if len(record) > 1] or records
        self.accepted = self.records
        self.free = list(dict.fromkeys(name for record in self.records for name in record))
        self.keys: dict[str, Any] = {}
        self.left_out: list[str] = []
        self.outcome_fields: list[str] = []
        self.unclear: dict[str, int] = {}
        self._is_file_of_refusals = names_refused_inputs(file_name)

    @property
    def is_judged(self) -> bool:
        return bool(self.keys.keys() & {"expect", "expect_one_of", "reject_if"})

    def _take(self, key: str, name: str | None, value: str | None = None) -> None:
        """The last free field is kept, to be the input."""
        if name and len(self.free) > 1:
            self.free.remove(name)
            self.keys[key] = value or name
            self.outcome_fields += [name] if key in ("expect", "expect_one_of", "reject_if") else []

    def take_marks(self) -> None:
        self._take("may_reject_if", verdicts.allowed_refusal(self.free))
        result = next(iter(called(_RESULTS, self.free)), None)
        if refusal := verdicts.refusal_by_mark(self.records, self.free, result):
            self._take("reject_if", refusal.field, refusal.condition)
            self.accepted = refusal.accepted
            is_flag = self.keys.get("reject_if") == refusal.field
            if is_flag and result and (others := verdicts.other_flags(self.accepted, self.free, result)):
                self.keys["fallback"] = {refusal.field: others}
                self.outcome_fields += others
                self.free = [name for name in self.free if name not in others]
                self.accepted = [record for record in self.accepted if not any(map(record.get, others))]
        # A number or a list by such a name is an input, as in `{"skip": 2, "take": 1}`.
        skips = (name for name in called(_SKIPS, self.free) if verdicts.is_flag_or_reason(name, self.records))
        marking_some = (name for name in skips if not all(has_content(record.get(name)) for record in self.records))
        self._take("skip_if", next(marking_some, None))

    def take_named_results(self) -> None:
        surely_choices = verdicts.field_of_choices(self.accepted, self.free, None)
        result = _named_result([name for name in self.free if name != surely_choices], self.accepted)
        parts = [name for name in called("expect(ed)?_.*", self.free) if verdicts.is_in_all(name, self.accepted)]
        if result in parts and 1 < len(parts) < len(self.free):
            # With `expected_host` alone, a wrong `expected_port` would pass.
            self.keys["expect"] = parts
            self.outcome_fields += parts
            self.free = [name for name in self.free if name not in parts]
            return
        self._take("expect", result)
        self._take("expect_one_of", verdicts.field_of_choices(self.accepted, self.free, result))

    def take_descriptions(self) -> None:
        """A test needs an input and an expectation more than it needs a name."""
        needed = 1 if self.is_judged or self._is_file_of_refusals else 2
        for key, usual in _ABOUT_THE_TEST.items():
            if len(self.free) > needed:
                self._take(key, next(iter(called(usual, self.free)), None))

    def take_unclear_results(self) -> None:
        """A field that only the records without an expectation have may say what those expect, so it is no input."""
        if "expect" not in self.keys:
            return
        judged = {name for record in self.records if record.keys() & self.outcome_fields for name in record}
        others = [name for name in self.free if name not in judged]
        if len(others) < len(self.free):
            self.unclear = {name: sum(name in record for record in self.records) for name in others}
            self.free = [name for name in self.free if name in judged]

    def take_unnamed_results(self) -> None:
        """For records in which no field has a usual name for a result."""
        if self.keys.keys() & {"expect", "expect_one_of"} or not self.accepted:
            return
        is_row = "1" in self.free
        if self._is_file_of_refusals and not (self.is_judged or is_row):
            self.keys["compare"] = "rejected"
        elif len(self.free) == 1:
            return
        elif 0 < len(results := verdicts.only_in(self.accepted, self.records, self.free)) < len(self.free):
            self.keys["expect"] = results if len(results) > 1 else results[0]
            self.free = [name for name in self.free if name not in results]
        else:
            self._take("expect", max(reversed(self.free), key=lambda name: _likeness_to_result(name, self.accepted)))
            # Nothing says which field is the answer, so several may be.
            inputs = _surely_input(self.free, self.records)
            self.left_out = [name for name in self.free if name not in inputs]
            self.free = inputs

    def read_results(self) -> None:
        """The result itself may stand for a refusal, or list several right answers."""
        if not isinstance(result := self.keys.get("expect"), str):
            return
        if "reject_if" not in self.keys and (
            refusal := verdicts.refusal_by_result(self.records, result, self._is_file_of_refusals)
        ):
            self.keys["reject_if"], self.accepted = refusal.condition, refusal.accepted
        if "expect_one_of" not in self.keys and verdicts.mixes_results_and_choices(self.accepted, result):
            self.keys["expect_one_of"] = result


def guess_fields(records: Records, file_name: str) -> GuessedFields:
    """`input` is always among the keys, so that no other field is sent. A `file_name` may say that all are invalid."""
    roles = _Roles(records, file_name)
    roles.take_marks()
    roles.take_named_results()
    roles.take_descriptions()
    has_named_outcome = roles.is_judged
    roles.take_unclear_results()
    roles.take_unnamed_results()
    roles.read_results()
    inputs = _may_be_input(roles.free) or roles.free[:1]
    sent_as = {_name_to_send(name): name for name in inputs}
    keys = roles.keys | {"input": inputs if list(sent_as) == inputs else sent_as}
    if "label" in keys:
        keys["label"] = f"{{{keys['label']}}}"
    ordered = {key: keys[key] for key in _ORDER_OF_KEYS if key in keys} | keys
    left_out = [name for name in (*roles.free, *roles.left_out) if name not in (*inputs, KEY)]
    is_evident = has_named_outcome or "compare" in keys
    return GuessedFields(ordered, is_evident, left_out, inputs, roles.outcome_fields, roles.unclear)
