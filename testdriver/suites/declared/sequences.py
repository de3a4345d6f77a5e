"""Makes steps of records. A table says in one of two ways which records form a sequence:

- `sequence = "{story}"`: each record is a step, and those for which this gives the same name belong together.
- `steps = "steps"`: each record is a sequence, and that field holds its steps. They inherit its other fields.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from testdriver.core.errors import DataError
from testdriver.core.paths import parse_path, without_paths
from testdriver.core.results import MISSING
from testdriver.core.text import did_you_mean, show_value
from testdriver.core.yes_and_no import yes_or_no
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.fields import Record, as_text, field_of, filled_in, has_content
from testdriver.suites.declared.finding import Finder, RepeatedKey
from testdriver.suites.declared.labels import digest_of_input
from testdriver.suites.declared.mapping import RecordFile
from testdriver.suites.packing.steps import ANY_RESULT, values_to_save
from testdriver.suites.table import SuiteTable, template_parts


class _ListedStep(Record):
    """A step from a record's list. `title` is what that record is called, and `sequence` makes that unique."""

    __slots__ = ("is_setup", "sequence", "title")

    def __init__(self, step: Record, holder: Record, title: str, sequence: str, is_setup: bool) -> None:
        super().__init__(step.place, [*step.layers, *holder.layers], (*holder.where, *step.where))
        self.document = holder.document
        self.title = title
        self.sequence = sequence
        self.is_setup = is_setup


def table_of_holders(table: SuiteTable) -> SuiteTable:
    """The table by which the finder takes each object with a list of steps for a record."""
    # One that has only its name has lost its steps, and must not pass for a comment.
    names = ["name", *table.fields_by_key["label"], *table.step_fields["sequence"], *table.step_fields["setup"]]
    # What else the table names is the steps' business, and no sign of a test that was passed over.
    others = tuple(table.named_fields)
    return SuiteTable(
        files=table.files, records=table.records, input=names, expect=table.steps, unused=table.unused, tags=others
    )


class StepMapping:
    """Serves one reading of a suite."""

    def __init__(self, table: SuiteTable, remarks: Remarks) -> None:
        self._table, self._remarks = table, remarks
        self._name_parts = template_parts(table.sequence) if table.sequence else []
        self._step_finder = Finder(replace(table, records=""), remarks)
        self._holders: Counter[str] = Counter()
        self._steps: Counter[tuple[str, bool]] = Counter()

    def steps_in(self, holders: Iterable[Record], file: RecordFile) -> Iterator[Record]:
        table = self._table
        for holder in holders:
            if not has_content(field_of(holder.fields, table.steps or "")):
                self._remarks.doubt(
                    holder.place, f"it has no steps in '{table.steps}'", "Give it some, or take it out."
                )
                continue
            title = self._title_of(holder, file)
            name = _in_folder_of(file, title)
            sequence = name
            while self._holders[sequence]:
                self._holders[name] += 1
                sequence = f"{name} ({self._holders[name]})"
            self._holders[sequence] = 1
            for field, is_setup in ((table.setup, True), (table.steps, False)):
                for step in self._listed_in(holder, field) if field else ():
                    yield _ListedStep(step, holder, title, sequence, is_setup)

    def _title_of(self, holder: Record, file: RecordFile) -> str:
        if self._name_parts:
            return self._name_of(holder, file)
        for parts in (self._table.label_parts, template_parts("name")):
            if any((filled := filled_in(parts, holder, file.stem))[1::2]):
                return "".join(filled).strip()
        # Its name must outlast a change of what the steps expect.
        expecting = [parse_path(field) for field in self._table.outcome_fields]
        steps = field_of(holder.fields, self._table.steps or "")
        listed = steps if isinstance(steps, list) else [steps]
        return digest_of_input({"steps": [without_paths(step, expecting) for step in listed]})

    def _listed_in(self, holder: Record, field: str) -> Iterator[Record]:
        """A lone step may stand without a list, and a step of a suite with one input may be just its value."""
        listed, inputs = field_of(holder.fields, field), list(self._table.inputs.values())
        if not has_content(listed):
            return
        takes_rows = any(name.isdecimal() for name in inputs)
        for number, step in enumerate(listed if isinstance(listed, list) else [listed]):
            place = f"{holder.place}{'.' if ': ' in holder.place else ': '}{field}[{number}]"
            has_fields = isinstance(step, dict) or (takes_rows and isinstance(step, list))
            if not has_fields and len(inputs) != 1:
                raise DataError(place, "a step must be an object, unless `input` names just one field")
            fields = step if has_fields else {inputs[0]: step}
            try:
                for found in self._step_finder.records_in(fields, place, True, lambda _: False):
                    found.where = (*parse_path(field), *([number] if isinstance(listed, list) else []), *found.where)
                    yield found
            except RepeatedKey as repeated:
                raise DataError(place, f"the key {show_value(repeated.args[0])} is given twice") from None

    def _name_of(self, record: Record, file: RecordFile) -> str:
        parts = filled_in(self._name_parts, record, file.stem)
        for field, value in zip(self._name_parts[1::2], parts[1::2], strict=True):
            if not value.strip():
                hint = (
                    did_you_mean(field, [name for name in record.fields if name != field])
                    or "Each step must name its sequence."
                )
                raise DataError(record.place, f"the record has no '{field}', which `sequence` names", hint=hint)
        return "".join(parts).strip()

    def make_step(self, entry: Entry, record: Record, file: RecordFile) -> None:
        """Adds its sequence to the record's entry. A step without a name of its own is numbered there."""
        if isinstance(record, _ListedStep):
            title, sequence, is_setup = record.title, record.sequence, record.is_setup
        else:
            title = sequence = self._name_of(record, file)
            is_setup = self._is_marked_as_setup(record)
        self._steps[sequence, is_setup] += 1
        if entry.name in ("", title, f"{file.stem}/{title}") or entry.name.endswith("/"):
            number = self._steps[sequence, is_setup]
            entry.name = f"{_in_folder_of(file, sequence)}/{'setup ' if is_setup else ''}{number}"
        save = self._to_save(record)
        if not entry.expectation and (is_setup or save):
            entry.expectation = ANY_RESULT
        entry.annotation = replace(entry.annotation, sequence=sequence, setup=is_setup, save=save)

    def _is_marked_as_setup(self, record: Record) -> bool:
        mark: Any = field_of(record.fields, self._table.setup) if self._table.setup else MISSING
        if not has_content(mark):
            return False
        if (says := yes_or_no(as_text(mark))) is None:
            hint = "It can be a list of steps only in a table with `steps`."
            raise DataError(
                record.place, f"'{self._table.setup}' must say yes or no, since `setup` names it", hint=hint
            )
        return says

    def _to_save(self, record: Record) -> dict[str, str]:
        written = field_of(record.fields, self._table.save) if self._table.save else MISSING
        try:
            return {} if written is MISSING else values_to_save(written)
        except ValueError as error:
            raise DataError(record.place, str(error)) from None


def _in_folder_of(file: RecordFile, name: str) -> str:
    """Where a suite has several files, a label starts with its own."""
    is_there = f"{name}/".startswith(f"{file.stem}/")
    return f"{file.stem}/{name}" if file.is_one_of_several and not is_there else name
