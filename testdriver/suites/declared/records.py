"""A suite that is a list of records, in any of the formats of documents.py. Its table names their fields."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from testdriver.core.comparisons import comparison_of, one_of_by
from testdriver.core.conditions import EXPECTED, TAGS, meets
from testdriver.core.errors import DataError
from testdriver.core.paths import parse_path, path_text, value_at, without_paths
from testdriver.core.results import MISSING
from testdriver.core.tags import Annotation, all_tags
from testdriver.core.text import did_you_mean
from testdriver.files.locations import relative
from testdriver.suites.declared.entries import NO_ANNOTATION, REJECTED, Entry, Remarks, is_glob, matching_files
from testdriver.suites.declared.fields import as_text, field_of, has_content, row_as_record
from testdriver.suites.readers.formats import LongList, documents_of, plugin_digest, reader_for
from testdriver.suites.table import RESERVED_FIELDS, SuiteTable

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# The fields that a record gets from where it stands, unless it has its own of that name.
FILE, KEY = "file", "key"
_MOST_REPEATS = 5
_MOST_NAMES = 1000


def _fixed_folder(pattern: str) -> str:
    """The folders of a pattern, up to its first wildcard."""
    return "/".join(takewhile(lambda part: not is_glob(part), Path(pattern).as_posix().split("/")[:-1]))


class _Header(dict[str, Any]):
    """The fields beside the records at the top level of a document."""


def _group(value: dict[str, Any], parts: Collection[str], where: str) -> dict[str, Any]:
    """The fields that the tests in its `parts` inherit."""
    fields = {name: item for name, item in value.items() if name not in parts}
    return fields if where else _Header(fields)


class _Walk:
    """Finds the records of one file. Each is its own fields, then those of the groups around it."""

    def __init__(self, path: Path, table: SuiteTable, remarks: Remarks) -> None:
        self._path, self._table, self._remarks = path, table, remarks
        self._outcome_fields = table.outcome_fields
        self._test_fields = [*table.inputs.values(), *self._outcome_fields]
        self._read_fields = {name.partition(".")[0] for name in (*self._test_fields, *table.tags)}
        self._takes_rows = any(name.partition(".")[0].isdecimal() for name in self._test_fields)
        self._has_keyed_records = False
        self._unread_list = self._list_off_path = self._unread_record = ""

    def records(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        steps = parse_path(self._table.records) if self._table.records else []
        reader = reader_for(self._path, self._table)
        for line, document in documents_of(self._path, self._table, self._remarks.doubts):
            place = str(self._path) if line is None else f"{self._path}:{line}"
            read = self._item if reader.has_record_in_each_document else self._descend
            for where, layers in read(document, steps, [], ""):
                yield f"{place}: {where.lstrip('.')}" if where else place, layers
        if self._unread_list:
            self._remarks.warnings.append(
                f"{self._path}: {self._unread_list} seems to hold tests, which are not read, since the object "
                "around them has an expectation of its own"
            )
        if self._list_off_path:
            self._remarks.warnings.append(
                f"{self._path}: {self._list_off_path} seems to hold tests, which are not read, since `records` "
                "names another list. A `*` in its place takes both"
            )
        if self._unread_record:
            self._remarks.warnings.append(f"{self._path}: {self._unread_record}")
        if self._has_keyed_records:
            lost = islice(reader.repeated_keys(self._path), _MOST_REPEATS)
            self._remarks.warnings += (f"{problem}, and only the last is read" for problem in lost)

    def _item(
        self, value: Any, steps: Sequence[str], outer: list[dict[str, Any]], where: str
    ) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Reads an item of a list. If the table names positions, a list among the records is one itself: a row."""
        if not steps and isinstance(value, list) and value:
            if self._takes_rows:
                return iter([(where, [row_as_record(value), *outer])])
            if not self._unread_record and not any(isinstance(item, dict | list) for item in value):
                hint = 'To read lists as tests, name their positions, as in input = "0"'
                self._unread_record = f"{where.lstrip('.') or 'a line'} is a list, and is passed over. {hint}"
        return self._descend(value, steps, outer, where)

    def _descend(
        self, value: Any, steps: Sequence[str], outer: list[dict[str, Any]], where: str
    ) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        if isinstance(value, list | LongList):
            read, rest = (self._descend, steps[1:]) if steps and steps[0] == "*" else (self._item, steps)
            for number, item in enumerate(value):
                yield from read(item, rest, outer, f"{where}[{number}]")
        elif not isinstance(value, dict):
            self._remarks.passed_over += 1
        elif not steps:
            yield from self._record_or_group(value, outer, where)
        elif steps[0] == "*":
            self._has_keyed_records = True
            for key, item in value.items():
                yield from self._descend(item, steps[1:], [{KEY: key}, *outer], f"{where}.{key}")
        elif steps[0] in value:
            group = _group(value, steps[:1], where)
            self._list_off_path = self._list_off_path or self._list_of_tests(group, where)
            yield from self._descend(value[steps[0]], steps[1:], [group, *outer], f"{where}.{steps[0]}")
        elif where and not self._holds_test(value):
            self._remarks.passed_over += 1
        else:
            problem = f"{where.lstrip('.') or 'the top level'} has no field '{steps[0]}', which `records` names"
            hint = did_you_mean(steps[0], list(value)) or f"Its fields are {', '.join(list(value)[:20])}."
            raise DataError(self._path, problem, hint=hint)

    def _record_or_group(
        self, value: dict[str, Any], outer: list[dict[str, Any]], where: str
    ) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        if _has_any(value, self._outcome_fields):
            self._unread_list = self._unread_list or self._list_of_tests(value, where)
            yield where, [value, *outer]
        elif parts := self._parts_with_tests(value):
            group = _group(value, parts, where)
            for name, part in parts.items():
                keyed = [{KEY: name}] if isinstance(part, dict) else []
                self._has_keyed_records |= bool(keyed)
                yield from self._descend(part, [], [*keyed, group, *outer], f"{where}.{name}")
        elif _has_any(value, self._test_fields) or (value and not self._table.inputs):
            yield where, [value, *outer]
        else:
            self._remarks.passed_over += 1
            # A comment has one field. More are likely to be a test whose fields have other names.
            if len(value) > 1 and not self._unread_record:
                self._unread_record = (
                    f"{where.lstrip('.') or 'an object'} is passed over, since it has none of the fields that the "
                    f"suite names. It has {', '.join(list(value)[:20])}"
                )

    def _list_of_tests(self, fields: dict[str, Any], where: str) -> str:
        """The place of a list among these fields that holds expectations and is not read. Empty if there is none."""
        # Without `input`, any list is sent, and so is not left out.
        for name, part in fields.items() if self._table.input else ():
            is_unread = type(part) is list and name not in self._read_fields
            if is_unread and any(isinstance(item, dict) and _has_any(item, self._outcome_fields) for item in part):
                return f"{where}.{name}".lstrip(".")
        return ""

    def _parts_with_tests(self, value: dict[str, Any]) -> dict[str, Any]:
        """Of an object that expects nothing itself. If it has an input, only its lists count."""
        kinds = list if _has_any(value, self._test_fields) else list | dict
        parts = {name: part for name, part in value.items() if isinstance(part, kinds)}
        return {name: part for name, part in parts.items() if name not in self._test_fields and self._holds_test(part)}

    def _holds_test(self, value: Any) -> bool:
        """Whether there is an object with an input or an expectation in it, at any depth."""
        if isinstance(value, dict):
            return _has_any(value, self._test_fields) or any(map(self._holds_test, value.values()))
        return isinstance(value, list) and any(map(self._holds_test, value))


def _has_any(record: dict[str, Any], names: Sequence[str]) -> bool:
    return any(field_of(record, name) is not MISSING for name in names)


def _from_header(layers: list[dict[str, Any]]) -> set[str]:
    """The fields that only the outermost object has, if that is the file's top level."""
    *inner, outermost = layers
    return set(outermost).difference(*inner) if isinstance(outermost, _Header) else set()


class _Unseen:
    """The fields that a table names and no record has had so far. A misspelt one would quietly select nothing."""

    def __init__(self, names: Iterable[str | None]) -> None:
        self.names = set(filter(None, names))
        self._present: dict[str, None] = {}

    def look_in(self, record: Mapping[str, Any]) -> None:
        self.names = {name for name in self.names if field_of(record, name) is MISSING}
        if len(self._present) < _MOST_NAMES:
            self._present |= dict.fromkeys(record)
            for parent in {name.rpartition(".")[0] for name in self.names}:
                if isinstance(inner := field_of(record, parent), dict):
                    self._present |= dict.fromkeys(f"{parent}.{key}" for key in inner)

    def warnings(self) -> Iterator[str]:
        present = list(self._present)
        for name in sorted(self.names) if present else ():
            hint = did_you_mean(name, present) or f"The records have {', '.join(present[:20])}."
            yield f"no record has the field '{name}'. {hint}"


class Records:
    """The tests in the files that a table names. With a glob or several files, a label starts with its file."""

    def __init__(self, root: Path, table: SuiteTable) -> None:
        self._root, self._table = root, table
        self._names = list(dict.fromkeys(name for pattern in table.files for name in matching_files(root, pattern)))
        self._has_several = len(table.files) > 1 or self._names != [Path(table.files[0]).as_posix()]
        self._common = posixpath.commonpath([(root / _fixed_folder(p)).resolve().as_posix() for p in table.files])
        self._inputs = table.inputs
        self._template = _PLACEHOLDER.split("{label}" if table.label is None else table.label)
        if len(self._template) == 1:
            self._template = ["", *self._template, ""]
        self._reject, self._skip = table.condition("reject_if"), table.condition("skip_if")
        self._about_tests = [*table.outcome_fields, *table.tags, *table.flags("skip_if"), *filter(None, [table.note])]
        self._not_input = {*self._about_tests, "label", "test_type"}
        self._inner_not_input = [parse_path(name) for name in self._about_tests if "." in name]
        self._unseen = _Unseen(())

    def files(self) -> Iterator[str]:
        return iter(self._names)

    def mistakes(self) -> Iterator[str]:
        for path in (self._root / name for name in self._names):
            yield from reader_for(path, self._table).repeated_keys(path)

    def code_digest(self) -> bytes:
        """Stands for the code of the plugins that read its files, so that a changed plugin finds no cached suite."""
        readers = {type(reader_for(self._root / name, self._table)): None for name in self._names}
        return b"".join(map(plugin_digest, readers))

    def entries(self, remarks: Remarks) -> Iterator[Entry]:
        table = self._table
        in_label = set(self._template[1::2]) if table.label else set()
        subjects = [path_text(clause.path) for clause in (*self._reject, *self._skip)]
        named = {*in_label, *self._inputs.values(), *self._about_tests, *subjects} - {TAGS, EXPECTED}
        self._unseen = _Unseen(named)
        rejects_any = False
        for name in self._names:
            path = self._root / name
            stem = posixpath.splitext(relative(path.parent.resolve() / path.name, self._common))[0]
            starts_with_file = self._has_several and FILE not in in_label
            own_tags = (stem,) if self._has_several and not starts_with_file else ()
            passed_over, is_empty = remarks.passed_over, True
            for place, layers in _Walk(path, table, remarks).records():
                is_empty = False
                record = layers[0] if len(layers) == 1 else ChainMap(*layers)
                if self._unseen.names:
                    self._unseen.look_in(record)
                label = (f"{stem}/" if starts_with_file else "") + self._name(layers, record, stem)
                annotation, expectation = self._annotation(layers, record, own_tags), self._expectation(record, place)
                if self._reject or self._skip:
                    facts = {TAGS: list(all_tags(label, annotation.tags)), EXPECTED: expectation.get("verify", MISSING)}
                    annotation, expectation = self._marked({**facts, **record}, annotation, expectation)
                rejects_any |= expectation is REJECTED
                yield Entry(
                    place,
                    label,
                    self._input(record, place),
                    # A test that is skipped may be unfinished.
                    expectation or ({"verify": None, "compare": "exact"} if annotation.skip else {}),
                    annotation,
                    () if self._inputs else _from_header(layers),
                )
            if is_empty and (remarks.passed_over > passed_over or self._has_several):
                remarks.warnings.append(f"{name} holds no record with the fields that the suite names")
        remarks.warnings += self._unseen.warnings()
        self._check_expectations(rejects_any, remarks)

    def _marked(
        self, facts: dict[str, Any], annotation: Annotation, expectation: dict[str, Any]
    ) -> tuple[Annotation, dict[str, Any]]:
        """A test's annotation and expectation, after `skip_if` and `reject_if` have been applied."""
        if self._skip and meets(facts, self._skip):
            # The field that marks a test may hold the reason, as in `"skip": "not decided"`.
            given = value_at(facts, self._skip[0].path) if self._skip[0].test == "yes" else None
            reason = given if isinstance(given, str) else f"the suite marks it '{self._table.skip_if}'"
            annotation = Annotation(annotation.tags, annotation.note, reason)
        return annotation, REJECTED if self._reject and meets(facts, self._reject) else expectation

    def _check_expectations(self, rejects_any: bool, remarks: Remarks) -> None:
        """A misspelt field or value leaves tests with no expectation, which under `accepted` would pass."""
        table = self._table
        is_idle = any(clause.test != "yes" for clause in self._reject) and not rejects_any
        if is_idle:
            remarks.warnings.append(f"`reject_if` marks no record: {table.reject_if}")
        if comparison_of(table.compare).takes_any_result and (is_idle or self._unseen.names & {*table.outcome_fields}):
            problem = "the table names an expectation that no record has, and any result would pass as `accepted`"
            raise DataError(self._root / table.files[0], problem, hint="\n".join(remarks.warnings))

    def _name(self, layers: list[dict[str, Any]], record: Mapping[str, Any], stem: str) -> str:
        """Empty if the record has none of the label's fields. `{group.NAME}` skips the record's own fields."""
        if self._table.label is None and "label" not in record:
            return "/".join(as_text(layer[KEY]) for layer in reversed(layers[1:]) if layer.keys() == {KEY})
        parts, has_field = self._template.copy(), False
        for index in range(1, len(parts), 2):
            name = parts[index]
            value = field_of(record, name)
            if value is MISSING and name.startswith("group."):
                value = field_of(ChainMap(*layers[1:]), name.removeprefix("group."))
            if value is MISSING and name == FILE:
                value = stem
            if value is not MISSING:
                self._unseen.names.discard(name)
            parts[index] = "" if value is MISSING or value is None else as_text(value)
            has_field = has_field or bool(parts[index])
        return "".join(parts).strip() if has_field else ""

    def _input(self, record: Mapping[str, Any], place: str) -> dict[str, Any]:
        if not self._inputs:
            fields = {name: value for name, value in record.items() if name not in self._not_input}
            for name in fields.keys() & RESERVED_FIELDS:
                hint = f'Name the inputs, as in input = {{ my_{name} = "{name}" }}.'
                raise DataError(place, f"an input cannot be called '{name}'", hint=hint)
            return dict(without_paths(fields, self._inner_not_input))
        fields = {}
        for sent_as, name in self._inputs.items():
            if (value := field_of(record, name)) is not MISSING:
                fields[sent_as] = value
        if not fields:
            wanted = list(self._inputs.values())
            hint = did_you_mean(wanted[0], list(record)) or f"It has {', '.join(record)}."
            raise DataError(place, f"the record has no input ({', '.join(wanted)})", hint=hint)
        return fields

    def _expectation(self, record: Mapping[str, Any], place: str) -> dict[str, Any]:
        table = self._table
        if table.expect_one_of and has_content(choices := field_of(record, table.expect_one_of)):
            if isinstance(choices, list):
                return {"compare": one_of_by(table.compare), "verify": choices}
            if table.expect_one_of != table.expect and not (self._reject and meets(record, self._reject)):
                hint = "If it holds either one result or a list of them, name it in `expect` too."
                problem = f"'{table.expect_one_of}' must be a list, since `expect_one_of` names it"
                raise DataError(place, problem, hint=hint)
        if isinstance(table.expect, str):
            expected = field_of(record, table.expect)
        else:
            values = {name: field_of(record, name) for name in table.expect or ()}
            expected = {name: value for name, value in values.items() if value is not MISSING} or MISSING
        return {} if expected is MISSING else {"verify": expected}

    def _annotation(
        self,
        layers: list[dict[str, Any]],
        record: Mapping[str, Any],
        own_tags: tuple[str, ...],
    ) -> Annotation:
        table = self._table
        if not (table.tags or table.note or own_tags):
            return NO_ANNOTATION
        tags = list(own_tags)
        for value in (field_of(layer, name) for layer in layers for name in table.tags):
            tags += [as_text(tag) for tag in (value if isinstance(value, list) else [value]) if has_content(tag)]
        note = field_of(record, table.note) if table.note else None
        return Annotation.of(tags, note)
