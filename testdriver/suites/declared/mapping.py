"""Makes a test of a record: the suite's table says which fields are its label, input, expectation, tags and note."""

from collections import ChainMap
from itertools import chain
from typing import Any

from msgspec import Struct

from testdriver.core.comparisons import comparison_of, one_of_by
from testdriver.core.conditions import EXPECTED, TAGS
from testdriver.core.errors import DataError
from testdriver.core.paths import parse_path, without_paths
from testdriver.core.results import MISSING
from testdriver.core.tags import Annotation, all_tags
from testdriver.core.text import did_you_mean, show_value
from testdriver.suites.case_table import RESERVED_FIELDS
from testdriver.suites.declared.entries import NO_ANNOTATION, UNJUDGED, Entry, Remarks
from testdriver.suites.declared.expected_streams import expected_streams
from testdriver.suites.declared.fields import FILE, KEY, Flaw, Header, Record, as_text, field_of, filled_in, has_content
from testdriver.suites.declared.lacking import settle
from testdriver.suites.declared.marks import Mark
from testdriver.suites.declared.rejections import Rejections, expects_rejection
from testdriver.suites.golden_keys import streams_named_by
from testdriver.suites.readers.base import Reader, as_result
from testdriver.suites.repeated_keys import repeated_key
from testdriver.suites.table import SuiteTable


class RecordFile(Struct, frozen=True):
    """The file that a record is from. `stem` is its short name, and `is_one_of_several` puts that in the labels."""

    stem: str
    is_one_of_several: bool
    reader: Reader


def _from_header(record: Record) -> set[str]:
    """The fields that only the outermost object has, if that is the file's top level."""
    *inner, outermost = record.layers
    return set(outermost).difference(*inner) if isinstance(outermost, Header) else set()


class FieldMapping:
    def __init__(self, table: SuiteTable, remarks: Remarks) -> None:
        self._table, self._remarks = table, remarks
        self._inputs, self._streams = table.inputs, streams_named_by(table)
        self._shared_results = {name: table.shared[name] for name in table.shared_results}
        self._label_parts = table.label_parts
        self._has_file_in_label = FILE in self._label_parts[1::2]
        self.rejections, self.skip = Rejections(table, remarks), Mark("skip_if", table, remarks)
        comparison = comparison_of(table.comparison)
        can_do_without = comparison.takes_any_result or comparison.expects_refusal
        self._needs_expectation = bool(table.result_fields) and not can_do_without
        looked_for = ", ".join(map(repr, table.outcome_fields))
        self._no_expectation = Flaw("", f"it has no expectation ({looked_for})", is_missing=True)
        self._result_roots = {name.partition(".")[0] for name in table.with_sources(table.result_fields)}
        self.flawed_field, self.has_read_result = "", False
        self._has_bytes = table.has_bytes
        self._has_json_columns = table.has_type("json", "json-values", "json-file")
        about_tests = [*table.outcome_fields, *table.tags, *table.flags("skip_if"), *table.unused]
        # The object that holds a code would give the answer away.
        about_tests += filter(None, [table.note, (table.reject_code or "").partition(".")[0]])
        about_tests += table.with_sources(table.outcome_fields) if not self._inputs else ()
        about_tests += chain.from_iterable(table.step_fields.values())
        self._not_input = {*about_tests, "label", "test_type"}
        self._inner_not_input = [parse_path(name) for name in about_tests if "." in name]

    def entry(self, record: Record, file: RecordFile) -> Entry:
        name, annotation = self.name_of(record, file), self.annotation_of(record, file)
        from_header = () if self._inputs else _from_header(record)
        expectation = self._expectation(record)
        entry = Entry(record.place, name, self._input(record), expectation, annotation, from_header)
        if self.rejections.is_in_use or self.skip.condition:
            self._apply_marks(entry, record, file.reader.has_only_text)
        if entry.annotation.skip:
            # A test that is skipped may be unfinished.
            entry.expectation = entry.expectation or UNJUDGED
        else:
            self._check(entry, record, file.reader)
        if (file.reader.has_bytes or self._has_bytes) and not expects_rejection(entry.expectation):
            entry.expectation = as_result(entry.expectation)
        return entry

    def settle_if_missing(self, entry: Entry) -> None:
        """For an entry that is left with no expectation."""
        if self._needs_expectation or self._table.if_missing:
            settle(entry, self._no_expectation, entry.place, self._remarks)

    def _settle_flaws(self, entry: Entry, record: Record) -> None:
        """A flaw in an expectation costs only its test. One in another field is an error."""
        for flaw in record.flaws:
            if flaw.field.partition(".")[0] not in self._result_roots or flaw.field in self._table.with_sources(
                self._inputs.values()
            ):
                raise DataError(record.place, flaw.cause, hint=flaw.hint)
        if not expects_rejection(entry.expectation):
            self.flawed_field = record.flaws[0].field
            settle(entry, record.flaws[0], record.place, self._remarks)

    def _check(self, entry: Entry, record: Record, reader: Reader) -> None:
        if record.flaws:
            self._settle_flaws(entry, record)
        elif "verify" in entry.expectation and not expects_rejection(entry.expectation):
            self.has_read_result = True
        one_of = self._table.expect_one_of
        if one_of and one_of != self._table.expect and not expects_rejection(entry.expectation):
            choices = field_of(record.fields, one_of)
            if has_content(choices) and not isinstance(choices, list):
                hint = "If it holds either one result or a list of them, name it in `expect` too."
                raise DataError(record.place, f"'{one_of}' must be a list, since `expect_one_of` names it", hint=hint)
        if (self._has_json_columns or not reader.has_only_text) and (
            key := repeated_key([*entry.input.values(), *entry.expectation.values()])
        ):
            cause = f"the key {show_value(key)} is given twice in this test, and only the last is read"
            self._remarks.doubt(record.place, cause, "Remove one, or leave the test out with `skip_if`.")

    def _apply_marks(self, entry: Entry, record: Record, has_only_text: bool) -> None:
        tags, note = entry.annotation.tags, entry.annotation.note
        expected = entry.expectation.get("verify", MISSING)
        facts = {TAGS: list(all_tags(entry.name, tags)), EXPECTED: expected, **record.fields}
        entry.expectation = self.rejections.applied_to(entry.expectation, record, facts, has_only_text)
        # A record that cannot be judged can only be meant to be skipped.
        if self.skip.holds(facts, record.place, has_only_text, self._needs_expectation and not entry.expectation):
            entry.annotation = Annotation(tags, note, self.skip.reason(facts))

    def name_of(self, record: Record, file: RecordFile) -> str:
        return self._start_of_names(file) + self._label(record, file.stem)

    def names_from(self, texts: list[str], file: RecordFile) -> list[str]:
        """The names of records whose label is just one field, which holds these texts."""
        start = self._start_of_names(file)
        return [start + text.strip() for text in texts]

    def _start_of_names(self, file: RecordFile) -> str:
        return f"{file.stem}/" if file.is_one_of_several and not self._has_file_in_label else ""

    def _label(self, record: Record, stem: str) -> str:
        """Empty if the record has none of the label's fields."""
        groups = record.layers[1:]
        if self._table.label is None and "label" not in record.fields:
            return "/".join(as_text(layer[KEY]) for layer in reversed(groups) if layer.keys() == {KEY})
        parts = filled_in(self._label_parts, record, stem)
        return "".join(parts).strip() if any(parts[1::2]) else ""

    def _input(self, record: Record) -> dict[str, Any]:
        if not self._inputs:
            fields = {name: value for name, value in record.fields.items() if name not in self._not_input}
            for name in fields.keys() & RESERVED_FIELDS:
                hint = f'Name the inputs, as in input = {{ my_{name} = "{name}" }}.'
                if name == "verify":
                    hint = "A native suite needs no table, so name the file in `data`. Or else set expect = 'verify'."
                raise DataError(record.place, f"an input cannot be called '{name}'", hint=hint)
            return dict(without_paths(fields, self._inner_not_input))
        fields = {}
        for sent_as, name in self._inputs.items():
            if (value := field_of(record.fields, name)) is not MISSING:
                fields[sent_as] = value
        if not fields:
            wanted = list(self._inputs.values())
            hint = did_you_mean(wanted[0], list(record.fields)) or f"It has {', '.join(record.fields)}."
            raise DataError(record.place, f"the record has no input ({', '.join(wanted)})", hint=hint)
        return fields

    def _expectation(self, record: Record) -> dict[str, Any]:
        table = self._table
        if self._streams:
            return {"verify": expected_streams(record, self._streams)}
        choices = field_of(record.fields, table.expect_one_of) if table.expect_one_of else None
        if choices and isinstance(choices, list):
            return {"compare": one_of_by(table.comparison), "verify": choices}
        fields = ChainMap(*record.layers, self._shared_results) if self._shared_results else record.fields
        if isinstance(table.expect, str):
            expected = field_of(fields, table.expect)
        else:
            values = {name: field_of(fields, name) for name in table.expect or ()}
            expected = {name: value for name, value in values.items() if value is not MISSING} or MISSING
        return {} if expected is MISSING else {"verify": expected}

    def annotation_of(self, record: Record, file: RecordFile) -> Annotation:
        table = self._table
        tags = [file.stem] if file.is_one_of_several and self._has_file_in_label else []
        if not (table.tags or table.note or tags):
            return NO_ANNOTATION
        for value in (field_of(layer, name) for layer in record.layers for name in table.tags):
            tags += [as_text(tag) for tag in (value if isinstance(value, list) else [value]) if has_content(tag)]
        return Annotation.of(tags, field_of(record.fields, table.note) if table.note else None)
