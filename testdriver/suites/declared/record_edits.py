"""Puts new expectations into the files of a suite of records.

The reader of a file makes its new text. That text is then read like the suite itself, and is used only if it gives the
same tests with just the wanted expectations. So an answer that would break the file, such as one that holds the
delimiter of a `pattern`, is never written, whatever the reader or the table does with it.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.results import MISSING
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.records import Records
from testdriver.suites.declared.shaping import replacer
from testdriver.suites.edits import NOT_READ_BACK, Change, Edits, Wanted, is_same, stored_like
from testdriver.suites.table import SuiteTable


def _part(expectation: Any, key: str | None) -> Any:
    if key is None:
        return expectation
    return expectation.get(key, MISSING) if isinstance(expectation, dict) else MISSING


class _FileEditor:
    """Edits one file. `entries` are all of its tests, by their labels."""

    def __init__(self, records: Records, name: str, table: SuiteTable, entries: dict[str, Entry]) -> None:
        self._path, self._name = records.root / name, name
        self._table, self._records, self._entries = table, records, entries
        self._reader = records.reader_of(name)

    def _changes(self, label: str, wanted: Wanted) -> Iterator[Change]:
        _, document, steps = self._entries[label].origin
        if self._reader.has_whole_tests:
            yield Change(document, steps, "verify", wanted.new)
        for key, field in self._table.fields_of_expectation.items():
            value = _part(wanted.new, key)
            if not is_same(_part(wanted.old, key), value):
                if isinstance(value, str):
                    inverse = {new: old for old, new in self._table.replacements_in(field).items() if new}
                    value = replacer(inverse)(value)
                yield Change(document, steps, field, value)

    def _is_read_back(self, content: bytes, wanted: Mapping[str, Wanted]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, self._path.name)
            draft.write_bytes(content)
            again = self._records.entries(Remarks(self._table), {self._name: draft})
            for (label, before), after in zip(self._entries.items(), again, strict=True):
                # A whole test is named by its line, which may move.
                has_other_name = before.name != after.name and not self._reader.has_whole_tests
                if has_other_name or (before.input, before.annotation) != (after.input, after.annotation):
                    return False
                if label not in wanted and before.expectation != after.expectation:
                    return False
                if label in wanted and not is_same(wanted[label].new, after.expectation.get("verify", MISSING)):
                    return False
        return True

    def content_with(self, wanted: Mapping[str, Wanted]) -> bytes | None:
        """None if the file cannot hold all of them."""
        changes = [change for label, own in wanted.items() for change in self._changes(label, own)]
        try:
            text = self._reader.rewritten(self._path, self._table, changes)
            content = stored_like(self._path, text, self._table.encoding)
            return content if self._is_read_back(content, wanted) else None
        except (ValueError, UserError):
            return None

    def unwritable(self, wanted: Mapping[str, Wanted]) -> list[str]:
        """Finds by halves the tests to blame, where the file cannot hold all of `wanted`."""
        labels = list(wanted)
        if len(labels) == 1:
            return labels
        middle = len(labels) // 2
        halves = ({label: wanted[label] for label in half} for half in (labels[:middle], labels[middle:]))
        return [label for half in halves if self.content_with(half) is None for label in self.unwritable(half)]


def record_edits(
    records: Records, table: SuiteTable, tests: Sequence[tuple[str, Entry]], wanted: Mapping[str, Wanted]
) -> Edits:
    """`tests` are all of the suite's, each after its label."""
    by_file: dict[str, dict[str, Entry]] = {}
    for label, entry in tests:
        by_file.setdefault(entry.origin[0], {})[label] = entry
    edits = Edits()
    for name, entries in by_file.items():
        if not (own := {label: wanted[label] for label in entries if label in wanted}):
            continue
        editor = _FileEditor(records, name, table, entries)
        if (content := editor.content_with(own)) is None:
            edits.refuse(editor.unwritable(own), NOT_READ_BACK)
            own = {label: each for label, each in own.items() if label not in edits.refused}
            content = editor.content_with(own) if own else None
        if content is None:
            edits.refuse(own, NOT_READ_BACK)
        else:
            edits.contents[records.root / name] = content
            edits.files_of |= {label: [records.root / name] for label in own}
    return edits
