"""Finds the records in a document, and accounts for everything else in it.

The walk follows the path in `records`, and goes into every list on its way. Each object where it ends is one of:

- A record, if it has an expectation: a field that `expect`, `expect_one_of` or `reject_if` names.
- A group, if it has none itself but holds records. They inherit its other fields.
- A record without an expectation, if it has an input. The suite's comparison decides whether that will do.
- A comment, if it holds a single text under a name such as `comment` or `title`. Texts, numbers and nulls among the
  records are comments too, unless such a text has fields as a record does: `- in:a out:A` in YAML.

Anything else is a doubt. So are tests in a field that the walk does not go into, such as `invalid` in
`{"tests": [...], "invalid": [...]}`. The table settles either by naming those fields in `unused`, and a field
from which another suite takes its records needs no settling.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.paths import parse_path
from testdriver.core.text import did_you_mean, show_value
from testdriver.suites.declared.alike import Runs
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.fields import KEY, WHOLE, Header, Record, Where, has_any, row_as_record
from testdriver.suites.misspelling import in_another_case, is_slip_of
from testdriver.suites.readers.json_documents import LongList
from testdriver.suites.repeated_keys import WithRepeat
from testdriver.suites.table import SuiteTable

_Fields = dict[str, Any]
_FIELDS_SHOWN = 20
_NAME_OF_COMMENT = re.compile(
    r"[\W_]*(comments?|notes?|desc|description|doc|title|heading|section|group|name|todo|)[\W_\d]*", re.IGNORECASE
)


def _path_text(where: Where) -> str:
    return "".join([f"[{step}]" if type(step) is int else f".{step}" for step in where]).removeprefix(".")


class RepeatedKey(Exception):
    """A record or a group has the key `args[0]` twice."""


class Finder:
    """Finds the records of one suite. In its methods, `outer` are the groups around a value, from the innermost, and
    `where` is its path in the document, such as `("tests", 3)`.
    """

    def __init__(self, table: SuiteTable, remarks: Remarks, runs: Runs | None = None) -> None:
        self._table, self._remarks, self.runs = table, remarks, runs
        self._steps = parse_path(table.records) if table.records else ()
        self._inputs = table.with_sources(table.inputs.values())
        self._outcome_fields = table.with_sources(table.outcome_fields)
        self._where_fields = table.fields_by_key["where"]
        self._test_fields = [*self._inputs, *self._outcome_fields]
        self._named_fields = table.named_fields
        self._takes_rows = any(name.partition(".")[0].isdecimal() for name in self._test_fields)
        self._takes_values = WHOLE in self._test_fields
        # With the key as its input, a list is one expectation. Otherwise it is a list of tests.
        self._expects_values = WHOLE in self._outcome_fields and bool(self._steps)
        # Most records have the same keys as the one before.
        self._respellings = lru_cache(maxsize=256)(lambda keys: in_another_case(keys, self._named_fields))
        self._document_place = ""
        self._has_other_suite: Callable[[str], bool] = lambda _: False

    def records_in(
        self, document: Any, place: str, is_one_record: bool, has_other_suite: Callable[[str], bool]
    ) -> Iterator[Record]:
        """`has_other_suite` says whether the records in a field of this document are another suite's."""
        self._document_place, self._has_other_suite = place, has_other_suite
        return (self._item if is_one_record else self._descend)(document, self._steps, [], ())

    def _place(self, where: Where) -> str:
        return f"{self._document_place}: {_path_text(where)}" if where else self._document_place

    def _respelt(self, fields: _Fields) -> _Fields:
        """The object, with `Input` under the name `input` if the table spells it so."""
        if not (respelt := self._respellings(tuple(fields))):
            return fields
        return {respelt.get(name, name): value for name, value in fields.items()}

    def _item(self, value: Any, steps: Sequence[str], outer: list[_Fields], where: Where) -> Iterator[Record]:
        """Reads an item of a list. If the table names positions, a list among the records is one itself: a row."""
        if not steps and self._takes_values:
            return iter([Record(self._place(where), [{WHOLE: value}, *outer], where)])
        if not steps and isinstance(value, list) and value:
            if self._takes_rows:
                return iter([Record(self._place(where), [row_as_record(value), *outer], where)])
            if not any(isinstance(item, dict | list) for item in value):
                self._pass_over(row_as_record(value), where, 'To read a list as a test, set input = "0" and so on.')
                return iter(())
        return self._descend(value, steps, outer, where)

    def _descend(self, value: Any, steps: Sequence[str], outer: list[_Fields], where: Where) -> Iterator[Record]:
        if isinstance(value, WithRepeat) and value.is_own:
            raise RepeatedKey(value.key)
        if not steps and self._takes_values and (not isinstance(value, list | LongList) or self._expects_values):
            yield from self._item(value, steps, outer, where)
        elif not steps and self._table.row_length and isinstance(value, list | LongList):
            yield from self._rows_in(list(value), self._table.row_length, outer, where)
        elif isinstance(value, dict):
            if steps:
                yield from self._follow(value, steps, outer, where)
            else:
                yield from self._record_or_group(self._respelt(value), outer, where)
        elif isinstance(value, list | LongList):
            read, rest = (self._descend, steps[1:]) if steps and steps[0] == "*" else (self._item, steps)
            for number, item in self.runs.numbered(value) if self.runs else enumerate(value):
                yield from read(item, rest, outer, (*where, number))
        elif isinstance(value, str) and self._spells_record(value):
            remedy = "Correct its punctuation. If it is a comment, word it otherwise."
            self._remarks.doubt(self._place(where), f"a record is a text, and is not read: {show_value(value)}", remedy)
        else:
            self._remarks.passed_over += 1

    def _rows_in(self, items: list[Any], length: int, outer: list[_Fields], where: Where) -> Iterator[Record]:
        if len(items) % length:
            raise DataError(self._place(where), f"a list of {len(items)} items cannot be cut by `row_length`")
        for start in range(0, len(items), length):
            yield Record(self._place((*where, start)), [row_as_record(items[start : start + length]), *outer], where)

    def _spells_record(self, text: str) -> bool:
        keys = re.findall(r"""(?<![\w-])([\w-]+)["']?\s?[:=]""", text)
        return len(set(keys).intersection(self._test_fields)) > 1

    def _follow(self, value: _Fields, steps: Sequence[str], outer: list[_Fields], where: Where) -> Iterator[Record]:
        """Takes the next step of `records` in an object."""
        step, rest = steps[0], steps[1:]
        if step == "*":
            for key, item in value.items():
                if key not in self._table.unused:
                    yield from self._descend(item, rest, [{KEY: key}, *outer], (*where, key))
        elif (key := next(iter(in_another_case(value, [step])), step)) in value:
            group = self._group(value, [key], where)
            yield from self._descend(value[key], rest, [group, *outer], (*where, key))
        elif where and not self._holds_test(value):
            self._pass_over(value, where)
        else:
            problem = f"{_path_text(where) or 'the top level'} has no field '{step}', which `records` names"
            hint = did_you_mean(step, list(value)) or f"Its fields are {', '.join(list(value)[:_FIELDS_SHOWN])}."
            raise DataError(self._document_place, problem, hint=hint)

    def _record_or_group(self, value: _Fields, outer: list[_Fields], where: Where) -> Iterator[Record]:
        expects = has_any(value, self._outcome_fields)
        if not expects and (parts := self._parts_with_tests(value)):
            group = self._group(value, parts, where)
            for name, part in parts.items():
                keyed = [{KEY: name}] if isinstance(part, dict) else []
                yield from self._descend(part, (), [*keyed, group, *outer], (*where, name))
        elif expects or self._has_input(value) or has_any(value, self._where_fields):
            self._doubt_tests_in(value, where, in_record=True)
            record = Record(self._place(where), [value, *outer], where)
            if self.runs and value is self.runs.leader:
                record.followers = self.runs.followers
            yield record
        else:
            self._pass_over(value, where)

    def _has_input(self, fields: _Fields) -> bool:
        return has_any(fields, self._inputs) if self._inputs else bool(fields.keys() - self._table.unused)

    def _parts_with_tests(self, value: _Fields) -> _Fields:
        """The fields that make an object a group. If it has an input, only its lists and its whole tests count."""
        kinds = list if has_any(value, self._inputs) else list | dict
        return {
            name: part
            for name, part in value.items()
            if (isinstance(part, kinds) or self._is_whole_test(part))
            and name not in self._test_fields
            and name not in self._table.unused
            and self._holds_test(part)
        }

    def _is_whole_test(self, value: Any) -> bool:
        return isinstance(value, dict) and has_any(value, self._outcome_fields) and self._has_input(value)

    def _holds_test(self, value: Any) -> bool:
        """Whether there is an object with an input or an expectation in it, at any depth."""
        if isinstance(value, dict):
            return has_any(self._respelt(value), self._test_fields) or any(map(self._holds_test, value.values()))
        return isinstance(value, list) and any(map(self._holds_test, value))

    def _group(self, value: _Fields, parts: Collection[str], where: Where) -> _Fields:
        """The fields that the tests in the `parts` of an object inherit."""
        fields = self._respelt({name: item for name, item in value.items() if name not in parts})
        self._doubt_tests_in(fields, where, in_record=False)
        return fields if where else Header(fields)

    def _pass_over(self, value: _Fields, where: Where, advice: str = "") -> None:
        """Counts an object that has no field of a test, and doubts it unless it is a comment."""
        self._remarks.passed_over += 1
        names = [name for name in value if name not in self._table.unused]
        if not names or (len(names) == 1 and not advice and self._is_comment(names[0], value[names[0]])):
            return
        shown = names[:_FIELDS_SHOWN]
        cause = f"it is not read, since it has no input and no expectation. Its fields are {', '.join(shown)}"
        self._remarks.doubt_unlisted(self._place(where), cause, f"{advice} If it is no test,".strip(), "unused", shown)

    def _is_comment(self, name: str, value: Any) -> bool:
        lines = value if isinstance(value, list) else [value]
        is_text = not any(isinstance(line, dict | list) for line in lines)
        is_slip = any(is_slip_of(name, field) for field in self._test_fields)
        return is_text and bool(_NAME_OF_COMMENT.fullmatch(name)) and not is_slip

    def _doubt_tests_in(self, fields: _Fields, where: Where, in_record: bool) -> None:
        """Looks for tests in the fields of a record or a group that the table does not name."""
        for name, part in fields.items():
            if not isinstance(part, dict | list) or name in self._named_fields:
                continue
            if self._looks_like_tests(part, fields, in_record) and not self._has_other_suite(name):
                advice = "Move them out of this test." if in_record else "A `*` in `records` takes every field."
                advice += " If they are not for this suite, or no tests,"
                cause = "it seems to hold tests, which are not read"
                self._remarks.doubt_unlisted(self._place((*where, name)), cause, advice, "unused", [name])

    def _looks_like_tests(self, value: Any, holder: _Fields, in_record: bool, is_item: bool = False) -> bool:
        """Stricter than `_holds_test`, since the data of a test may well have a key such as `result`."""
        if isinstance(value, list):
            if self._takes_rows and is_item and not in_record:
                return bool(value)
            return any(self._looks_like_tests(item, holder, in_record, is_item=True) for item in value)
        if not isinstance(value, dict):
            return False
        fields = self._respelt(value)
        expects = has_any(fields, self._outcome_fields)
        if self._inputs:
            is_test = (expects or has_any(fields, self._inputs)) if is_item else expects and self._has_input(fields)
        else:
            is_test = expects and len(fields.keys() & holder.keys() if in_record else fields) > 1
        return is_test or any(self._looks_like_tests(item, holder, in_record) for item in fields.values())
