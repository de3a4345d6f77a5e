"""Edits the records that were found, before they are mapped to tests. The steps come in this order:

    carry      a field holds for the records after it, as a heading does
    fallback   a field that is blank takes the value of another
    for_each   a record with a list becomes one record for each item
    replace    edits the text of each field
    columns    gives fields their types
    where      takes a part of the records

`carry` works on documents, since a heading is no record. The other steps copy what they change: records share the
fields of their groups, and in YAML one object may be several records.
"""

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import readable_json
from testdriver.core.paths import Steps, parse_path
from testdriver.core.results import MISSING
from testdriver.core.text import show_value
from testdriver.suites.declared.columns import NoSuchFile, Types, hint_for, is_absent
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.fields import Flaw, Record, field_of, filled_in
from testdriver.suites.declared.marks import Mark
from testdriver.suites.misspelling import in_another_case
from testdriver.suites.table import ColumnType, SuiteTable, template_parts

_Edit = Callable[[Any], Any]
# The name of a field, that name as a path, and its types.
_Column = tuple[str, Steps, list[ColumnType]]


def replacer(replacements: Mapping[str, str]) -> Callable[[str], str]:
    """Makes all the replacements in one pass, so that none edits what another wrote. The longest text wins."""
    if not replacements:
        return str
    texts = sorted(replacements, key=len, reverse=True)
    return partial(re.compile("|".join(map(re.escape, texts))).sub, lambda found: replacements[found[0]])


def in_step(lists: Mapping[str, list[Any]], place: str) -> Iterator[dict[str, Any]]:
    """The first item of each list by the list's name, then the second of each, and so on."""
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"'{name}' has {len(items)}" for name, items in lists.items())
        raise DataError(place, f"the lists that `for_each` names differ in length: {lengths}")
    return (dict(zip(lists, items, strict=True)) for items in zip(*lists.values(), strict=True))


def _copy(fields: dict[str, Any]) -> dict[str, Any]:
    """Keeps the class, which says where the fields come from."""
    return fields.copy() if type(fields) is dict else copy.copy(fields)


def _edited(value: Any, path: Steps, edit: _Edit) -> Any:
    """A copy with the part at `path` edited, or the value itself if it has no such part. `*` is any one step.

    An edit that returns MISSING removes its field.
    """
    if not path:
        return edit(value)
    if isinstance(value, list):
        return [_edited(item, path[1:], edit) if path[0] in ("*", str(at)) else item for at, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if ".".join(path) in value:
        path = (".".join(path),)
    if path[0] != "*" and path[0] not in value:
        return value
    fields = _copy(value)
    for name in value if path[0] == "*" else path[:1]:
        fields[name] = _edited(value[name], path[1:], edit)
        if fields[name] is MISSING:
            del fields[name]
    return fields


def _edit_field(record: Record, name: str, path: Steps, edit: _Edit) -> None:
    """Edits the innermost layer that has the field, since that hides the others."""
    for at, layer in enumerate(record.layers):
        if name in layer or path[0] in layer or path[0] == "*":
            record.set_layers([*record.layers[:at], _edited(layer, path, edit), *record.layers[at + 1 :]])
            return


def _inherited(columns: list[_Column], heir: str, source: str) -> list[_Column]:
    """The columns of the field `source` and of its parts, as those of `heir`. None if that has its own."""
    if any(f"{name}.".startswith(f"{heir}.") for name, _, _ in columns):
        return []
    names = {
        heir + name.removeprefix(source): kinds for name, _, kinds in columns if f"{name}.".startswith(f"{source}.")
    }
    return [(name, parse_path(name), kinds) for name, kinds in names.items()]


class Shaper:
    """Shapes the records of one file. `count` is how many it had, and `typed` which of the `columns` they had."""

    def __init__(self, table: SuiteTable, types: Types, has_only_text: bool, remarks: Remarks) -> None:
        self._table, self.types, self._has_only_text, self._remarks = table, types, has_only_text, remarks
        self._blanks = (MISSING, "") if has_only_text else (MISSING,)
        self._columns = [(name, parse_path(name), kinds) for name, kinds in table.column_types.items()]
        # With those that the present record has inherited.
        self._record_columns = self._columns
        self._fallbacks = {name: list(map(template_parts, others)) for name, others in table.fallback.items()}
        self._replacer_for = cache(lambda field: replacer(table.replacements_in(field)))
        self._where = Mark("where", table, remarks)
        self._carried: dict[str, Any] = {}
        self._empty_lists: list[str] = []
        self.leaves_out = bool(table.where or table.for_each)
        self.count = 0
        self.typed: set[str] = set()

    def with_carried(self, document: Any) -> Any:
        """Fills in the fields of `carry`. Returns MISSING for a document that only sets them."""
        if not isinstance(document, dict):
            return document
        respelt = in_another_case(document, self._table.carry)
        filled = {respelt.get(name, name): item for name, item in document.items() if item not in self._blanks}
        self._carried |= {name: filled[name] for name in self._table.carry if name in filled}
        if filled and filled.keys() <= self._carried.keys():
            return MISSING
        document = _copy(document)
        document.update({name: item for name, item in self._carried.items() if name not in filled})
        return document

    def shaped(self, records: Iterable[Record]) -> Iterator[Record]:
        table = self._table
        for found in records:
            self.count += 1
            found.number = self.count
            if table.fallback:
                self._fall_back(found)
            for record in self._for_each(found) if table.for_each else (found,):
                if table.replace:
                    record.set_layers(list(map(self._replaced, record.layers)))
                if self._columns:
                    self._give_types(record)
                yield record
        self.types.finish()

    def takes(self, record: Record) -> bool:
        """Whether the record that `shaped` has just given is to be a test."""
        table = self._table
        if table.where and not self._where.holds(record.fields, record.place, self._has_only_text, False):
            return False
        for name in self._empty_lists:
            condition = " and ".join(filter(None, [table.where, f"{name} is not []"]))
            remedy = f"If that is as you mean it, set where = {readable_json(condition)}."
            self._remarks.doubt(record.place, f"it gives no test, since its list '{name}' is empty", remedy)
        return not self._empty_lists

    def _fall_back(self, record: Record) -> None:
        """A field that has no type of its own gets that of the field which it falls back on."""
        record.set_layers([_copy(record.layers[0]), *record.layers[1:]])
        self._record_columns = self._columns
        for name, templates in self._fallbacks.items():
            if field_of(record.fields, name) not in self._blanks:
                continue
            for parts in templates:
                values = [field_of(record.fields, field) for field in parts[1::2]]
                if any(value in self._blanks for value in values):
                    continue
                if parts[::2] == ["", ""]:
                    record.layers[0][name] = values[0]
                    self._record_columns = self._record_columns + _inherited(self._record_columns, name, parts[1])
                    break
                if None not in values:
                    record.layers[0][name] = "".join(filled_in(parts, record, ""))
                    break

    def _for_each(self, record: Record) -> Iterator[Record]:
        """Several lists go in step. A field that is no list is the same in each test."""
        values = {name: field_of(record.fields, name) for name in self._table.for_each}
        lists = {name: value for name, value in values.items() if isinstance(value, list)}
        self._empty_lists = [name for name, items in lists.items() if not items]
        if not any(lists.values()):
            yield record
        for items in in_step(lists, record.place):
            each = copy.copy(record)
            for name, item in items.items():
                _edit_field(each, name, parse_path(name), partial(lambda new, _: new, item))
            yield each

    def _replaced(self, fields: dict[str, Any]) -> dict[str, Any]:
        replaced = _copy(fields)
        replaced.update(
            {name: self._replacer_for(name)(value) for name, value in fields.items() if isinstance(value, str)}
        )
        return replaced

    def _give_types(self, record: Record) -> None:
        record.set_layers([_copy(record.layers[0]), *record.layers[1:]])
        for name, path, kinds in self._record_columns:
            own = record.layers[0]
            # Most columns are the record's own fields, which need no search and no further copy.
            if name not in own:
                _edit_field(record, name, path, partial(self._typed_value, name, kinds, record))
            elif (value := self._typed_value(name, kinds, record, own[name])) is MISSING:
                del own[name]
            else:
                own[name] = value

    def _typed_value(self, name: str, kinds: Sequence[ColumnType], record: Record, value: Any) -> Any:
        """A value that is not of its type stays, so that a condition can still leave its record out."""
        self.typed.add(name)
        if is_absent(value, kinds):
            return MISSING
        try:
            return self.types.convert(value, kinds, record.place)
        except NoSuchFile as error:
            flaw = Flaw(name, f"{error}, which {show_value(name)} names", is_missing=True)
        except ValueError as error:
            cause = f"`columns` gives {show_value(name)} the type {' and '.join(kinds)}"
            detail = f": {error}" if str(error) and kinds[-1] != "number" else ""
            flaw = Flaw(name, f"{cause}, which {show_value(value)} is not{detail}", hint_for(kinds, value))
        record.flaws = [*record.flaws, flaw]
        return value
