"""`--update` for a declared suite: hands the work to the module for its layout."""

from collections.abc import Iterable, Mapping

from testdriver.core.results import MISSING
from testdriver.suites.archives import ARCHIVES
from testdriver.suites.declared.archive_edits import packed_edits
from testdriver.suites.declared.archived_tree import ArchivedTree
from testdriver.suites.declared.entries import Entry
from testdriver.suites.declared.labels import Labeller
from testdriver.suites.declared.record_edits import record_edits
from testdriver.suites.declared.records import Records
from testdriver.suites.declared.tree import Tree
from testdriver.suites.declared.tree_edits import tree_edits
from testdriver.suites.edits import OTHER_FORMAT, Edits, Wanted, is_same
from testdriver.suites.table import SuiteTable

Layout = Tree | ArchivedTree | Records
_WRITABLE_TYPES = ("text", "integer", "number", "boolean", "json")


def obstacle_to_editing(layout: Layout, table: SuiteTable) -> str:
    """Why no expectation can be written back. Empty if there is no such reason."""
    if isinstance(layout, Records):
        if not (table.fields_of_expectation or all(layout.reader_of(name).has_whole_tests for name in layout.files())):
            return "its table has no `expect` or `stdout`"
        kinds = (kind for field in table.fields_of_expectation.values() for kind in table.column_types.get(field, ()))
        if kind := next((kind for kind in kinds if kind not in _WRITABLE_TYPES), None):
            return f"it cannot spell an answer as the type '{kind}' in `columns`"
        return next((f"{name} {OTHER_FORMAT}" for name in layout.files() if not layout.reader_of(name).can_rewrite), "")
    if table.format and table.format not in ARCHIVES:
        return f"it {OTHER_FORMAT}"
    if table.for_each:
        return "with `for_each`, a file holds the expectations of many tests"
    if not table.streams and (table.replace or table.column_types.get("expect", ["json"]) != ["json"]):
        return "what `replace` or `columns` does to its expectations cannot be undone"
    return ""


def _labelled(entries: list[Entry]) -> list[tuple[str, Entry]]:
    labeller = Labeller()
    while True:
        tests = [(labeller.label(entry.name, entry.identity), entry) for entry in entries]
        if not labeller.learn_repeats():
            return tests


def edits_of(layout: Layout, table: SuiteTable, entries: Iterable[Entry], wanted: Mapping[str, Wanted]) -> Edits:
    tests = _labelled(list(entries))
    # Another suite may have read the same files, and updated them first.
    now = {label: entry.expectation.get("verify", MISSING) for label, entry in tests if label in wanted}
    wanted = {label: wanted[label] for label in now if is_same(now[label], wanted[label].old)}
    if isinstance(layout, Records):
        return record_edits(layout, table, tests, wanted)
    edits = tree_edits(layout.root, table, tests, wanted)
    return packed_edits(layout, edits) if isinstance(layout, ArchivedTree) else edits
