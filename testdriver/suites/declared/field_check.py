"""Holds the fields that a table names against those that its records have.

A misspelt name, in the table or in one record, would quietly drop an input, an expectation or a mark.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from testdriver.core.results import MISSING
from testdriver.core.text import did_you_mean
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.fields import FILE, NUMBER, Record, field_of
from testdriver.suites.declared.usual_names import is_usual_for_expectation
from testdriver.suites.misspelling import is_slip_of
from testdriver.suites.table import SuiteTable

_MOST_NAMES = 1000
_NAMES_SHOWN = 20
# The keys whose fields only describe a test, and so cannot change a verdict.
_DESCRIBING = ("label", "note")


class FieldCheck:
    """`look_at` each record of a suite, and then `finish`."""

    def __init__(self, table: SuiteTable, remarks: Remarks) -> None:
        self._table, self._remarks = table, remarks
        self._named_fields = table.named_fields
        by_key = table.fields_by_key
        by_key["label"] = [name.removeprefix("group.") for name in by_key["label"] if name not in (FILE, NUMBER)]
        # Each field that no record has had so far, with the first key that names it.
        self._unseen = {name: key for key, names in reversed(by_key.items()) for name in names}
        self.has_seen(table.shared_results)
        # Every test gets the fields of `shared`, whether `input` lists them or not.
        self.has_seen([name for name in table.shared if self._unseen.get(name) == "input"])
        self._present: dict[str, None] = {}
        deciding = [name for key, names in by_key.items() if key not in _DESCRIBING for name in names]
        # For the record itself, which is "", and for each object in it: the names that the table looks for there.
        self._wanted_in: dict[str, set[str]] = {}
        for steps in (name.split(".") for name in deciding):
            for depth, step in enumerate(steps):
                self._wanted_in.setdefault(".".join(steps[:depth]), set()).add(step)
        # Most records have the same keys as the one before.
        self._slips = lru_cache(maxsize=256)(self._find_slips)

    def has_seen(self, names: Iterable[str]) -> None:
        for name in names:
            self._unseen.pop(name, None)

    def has_seen_all_of(self, key: str) -> bool:
        return self._unseen.keys().isdisjoint(self._table.fields_by_key[key])

    def look_at(self, record: Record) -> None:
        if self._unseen:
            self._note_present(record.fields)
        for parent in self._wanted_in:
            if parent:
                self._doubt_slips(field_of(record.fields, parent), parent, record)
                continue
            self._doubt_slips(record.layers[0], "", record)
            if len(record.layers) > 1:
                self._doubt_slips(record.fields, "", record)

    def _note_present(self, fields: Mapping[str, Any]) -> None:
        self.has_seen([name for name in self._unseen if field_of(fields, name) is not MISSING])
        if len(self._present) < _MOST_NAMES:
            self._present |= dict.fromkeys(fields)
            for parent in {name.rpartition(".")[0] for name in self._unseen if "." in name}:
                if isinstance(inner := field_of(fields, parent), dict):
                    self._present |= dict.fromkeys(f"{parent}.{key}" for key in inner)

    def _find_slips(self, parent: str, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        """Each key of an object that nothing names and that is close to a field which the object lacks."""
        prefix, wanted = f"{parent}." if parent else "", self._wanted_in[parent]
        strangers = [key for key in keys if key not in wanted and prefix + key not in self._named_fields]
        lacking = sorted(wanted.difference(keys))
        return [(prefix + key, prefix + name) for key in strangers for name in lacking if is_slip_of(key, name)]

    def _doubt_slips(self, fields: Any, parent: str, record: Record) -> None:
        for written, meant in self._slips(parent, tuple(fields)) if hasattr(fields, "keys") else ():
            cause = f"it has the field '{written}', and the table names '{meant}'"
            advice = "Correct the one or the other. If both are meant,"
            self._remarks.doubt_unlisted(record.place, cause, advice, "unused", [written])

    def look_for_expectation(self, record: Record) -> None:
        """For a record that has no expectation of its own. It may have one under another name."""
        for name in filter(is_usual_for_expectation, record.layers[0].keys() - self._named_fields):
            cause = f"it expects nothing, but has the field '{name}'"
            advice = f"If that is its result, call it '{self._table.result_fields[0]}'. If not,"
            self._remarks.doubt_unlisted(record.place, cause, advice, "unused", [name])

    def finish(self, place: Path, has_skipped: bool) -> None:
        # Without its tags or its marks to skip, a test only runs when it need not.
        harmless = (*_DESCRIBING, "tags") if has_skipped else (*_DESCRIBING, "tags", "skip_if")
        present = list(self._present)
        for name, key in sorted(self._unseen.items()) if present else ():
            cause = f"no record has the field '{name}', which `{key}` names"
            hint = did_you_mean(name, present) or f"The records have {', '.join(present[:_NAMES_SHOWN])}."
            if key in harmless:
                self._remarks.warnings.append(f"{cause}. {hint}")
            else:
                self._remarks.doubt(place, cause, f"{hint} Correct '{name}' in `{key}`, or take it out.")
