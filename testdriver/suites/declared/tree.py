"""A suite that is a tree of files: each input is one file, and its expectation lies beside it."""

# The tests of os.path say no where those of Path raise, as for a name that is too long. And for a small file, making a
# Path takes longer than reading it.
# ruff: noqa: PTH112, PTH113, PTH118

import glob
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.streams import STDOUT
from testdriver.core.text import show_value
from testdriver.files.reading import read_text
from testdriver.suites.archives import ARCHIVE_NEEDS_FILES, is_archive
from testdriver.suites.case_table import CaseTable
from testdriver.suites.declared.columns import Types, file_content
from testdriver.suites.declared.entries import REJECTED, Entry, FilesOfTest, Remarks
from testdriver.suites.declared.fields import Flaw
from testdriver.suites.declared.globs import Search, glob_beside, name_beside
from testdriver.suites.declared.golden_files import GoldenFiles, inputs_among, orphans_to_look_for
from testdriver.suites.declared.lacking import doubt_if_all_lack, settle, settle_misnamed
from testdriver.suites.declared.lookalikes import Lookalike, Misnamed, Neighbours, misnamed_in_case
from testdriver.suites.declared.name_parts import says_expectation
from testdriver.suites.declared.shaping import replacer
from testdriver.suites.declared.surroundings import Surroundings
from testdriver.suites.declared.tree_items import items_of
from testdriver.suites.declared.unread import UnreadFiles
from testdriver.suites.file_names import stems_of
from testdriver.suites.readers.base import as_result
from testdriver.suites.readers.formats import documents_of, plugin_digest, reader_for
from testdriver.suites.readers.json_documents import LongList
from testdriver.suites.repeated_keys import repeated_key
from testdriver.suites.table import SuiteTable

_FOR_A_FOLDER = "For the files that a command writes, use a golden test with `written`."


def _templates(case: CaseTable) -> list[str]:
    """The names of the files that may lie beside an input."""
    return [
        template
        for template in (case.expect, case.reject, *case.beside.values(), *orphans_to_look_for(case))
        if template and isinstance(template, str)
    ]


def _rejection_file(name: str, case: CaseTable) -> str | None:
    return name_beside(name, case.reject, case) if case.reject and isinstance(case.reject, str) else None


def _expectation_file(root: Path, name: str, case: CaseTable) -> str:
    """The file that says what an input must give. Empty if there is to be none."""
    if (marker := _rejection_file(name, case)) and os.path.isfile(os.path.join(root, marker)):
        return marker
    return name_beside(name, case.expect, case) if case.expect else ""


def _listed(root: Path, only: str) -> Iterator[str]:
    for number, line in enumerate(read_text(root / only).split("\n"), 1):
        if (name := line.strip()) and not name.startswith("#"):
            if not os.path.isfile(root / name):
                raise DataError(root / only, f"it lists {name}, and {root} has no such file", number)
            yield posixpath.normpath(name)


def _flaw(error: ValueError | DataError) -> Flaw:
    if not isinstance(error, JSONDecodeError):
        return Flaw("expect", f"its expectation cannot be read: {error}")
    if error.msg == "Extra data" or not error.doc.strip():
        hint = 'To expect the list of the values in each file, use columns = { expect = "json-values" }.'
        return Flaw("expect", "its expectation is not one JSON value", hint)
    return Flaw("expect", f"its expectation is invalid JSON at column {error.colno}: {error.msg}")


class Tree:
    """The tests under `root`. A file that several cases match belongs to the first."""

    def __init__(self, root: Path, table: SuiteTable, surroundings: Surroundings) -> None:
        from testdriver.suites.declared.tree_index import TreeIndex

        if not os.path.isdir(root):
            raise DataError(
                root, "`root` names no such folder", hint=ARCHIVE_NEEDS_FILES if is_archive(root.name) else ""
            )
        self.root, self._cases, self._only = root, table.cases, table.only
        self._table, self._columns = table, table.column_types
        self._may_expect_bytes = table.has_bytes or bool(table.format)
        self._is_at_top = Path(table.root) == Path()
        self._search, self._surroundings = Search(root, table), surroundings
        self._neighbours = Neighbours(root)
        self._index = TreeIndex(
            (name, number, _expectation_file(root, name, case))
            for number, case in enumerate(table.cases)
            for name in self._inputs_of(case)
        )
        self._golden = GoldenFiles(root, table, self._tests) if table.streams else None
        for number, case in enumerate(table.cases):
            if isinstance(case.reject, str) and not any(
                own == number and beside == _rejection_file(name, case) for name, own, beside, _ in self._index
            ):
                raise DataError(root / case.input, f"no input has a file {case.reject} beside it, which `reject` names")
        if table.only:
            self._index.keep_only(_listed(root, table.only))

    def _inputs_of(self, case: CaseTable) -> Iterable[str]:
        names = self._search.required(case.input, "cases")
        return inputs_among(names, case) if self._table.streams else names

    def _tests(self) -> Iterator[tuple[str, CaseTable]]:
        return ((name, self._cases[number]) for name, number, _, _ in self._index)

    def files(self) -> Iterator[str]:
        # An expectation may be missing.
        yield from (name for name in self._index.files() if os.path.isfile(os.path.join(self.root, name)))
        if any(case.beside for case in self._cases):
            for name, number, _, _ in self._index:
                yield from self._more_inputs(name, self._cases[number]).values()
        if self._golden:
            yield from self._golden.files()

    def doubt_other_files(self, remarks: Remarks) -> None:
        """Doubts the files that look like part of a test and are not read. A list in `only` says which those are."""
        search = self._search
        unread = UnreadFiles(self.root, search, self._surroundings, remarks)
        if self._table.if_missing in ("accept", "reject") or self._table.compare == "accepted":
            for name, (file, remedy) in self._misnamed.items():
                remarks.doubt(
                    self.root / name, f"it is not compared with {file}, which looks like its expectation", remedy
                )
        if self._only:
            listed = (name for name in self._index.listed_in_vain() if not search.is_excluded(name))
            unread.doubt(listed, f"{self._only} lists it, but no case takes it")
            return
        globs = {glob_beside(template, case) for case in self._cases for template in _templates(case)}
        # With `if_missing`, nothing else would notice an expectation whose name has a slip.
        expectations = (name for pattern in globs for name in search.matches(pattern, bool(self._table.if_missing)))
        orphans = self._without_variants(self._strangers(expectations))
        unread.doubt_orphans(orphans, self._neighbours, lambda names: list(self._strangers(names)))
        unread.doubt_near_misses(self._strangers(search.near_misses))
        # An input with an expectation leaves that behind if it is renamed. One without leaves only itself.
        for number, case in enumerate(self._cases):
            if not (case.expect or self._golden) and (
                others := list(self._strangers(search.with_other_suffix(case.input)))
            ):
                unread.doubt_odd_ones(others, partial(self._stands_alone_in, self._folders_of(number)))

    def _without_variants(self, orphans: Iterable[str]) -> Iterator[str]:
        """`sorted/a.out` and `sorted/b.out` are what `a.in` and `b.in` give with another option. No test is lost."""
        by_folder = defaultdict(list)
        for name in orphans:
            by_folder[posixpath.dirname(name)].append(name)
        with_inputs = {posixpath.dirname(name) for name, _ in self._tests()} if by_folder else set()
        for folder, own in by_folder.items():
            above = (posixpath.join(posixpath.dirname(folder), posixpath.basename(name)) for name in own)
            if len(own) == 1 or folder in with_inputs or not all(map(self._index.has_expectation, above)):
                yield from own

    @cached_property
    def _misnamed(self) -> dict[str, Misnamed]:
        found: dict[str, Misnamed] = {}
        for number, case in enumerate(self._cases):
            if case.stdout or not self._golden:
                lacking, having = self._judged_inputs(number, False), partial(self._judged_inputs, number, True)
                found |= misnamed_in_case(case, lacking, having, self._neighbours, self._unclaimed)
        return found

    def _judged_inputs(self, case_number: int, has_file: bool) -> Iterator[str]:
        """Those inputs of a case that need not be refused, and that have or lack the file with their result."""
        case = self._cases[case_number]
        for name, number, beside, _ in self._index:
            if number == case_number and case.reject is not True and beside != _rejection_file(name, case):
                file = name_beside(name, case.stdout, case) if case.stdout else beside
                if bool(file and os.path.isfile(os.path.join(self.root, file))) == has_file:
                    yield name

    def _unclaimed(self, lookalikes: list[Lookalike]) -> set[str]:
        """A glob that is too wide makes a test of `a_result.x` and `a_result.y`. That accounts for neither."""
        wanted = [like for like in lookalikes if not self._search.is_excluded(like.file)]
        marked = (like.file for like in wanted if says_expectation(like.kind[1].mark, rather_than=like.kind[0]))
        mistaken = [file for file in marked if self._index.has_stem(posixpath.splitext(file)[0])]
        strangers = list(self._strangers(like.file for like in wanted))
        return set(self._surroundings.unexplained(self.root, [*mistaken, *strangers]))

    def _is_misnamed(self, entry: Entry, name: str, wanted: str, remarks: Remarks) -> bool:
        """Settles a test that lacks the file `wanted`, if another seems to be meant."""
        if misnamed := self._misnamed.get(name):
            lack = f"there is no file {wanted}" if wanted else "its case has no `expect`"
            settle_misnamed(entry, f"{lack}, but {misnamed.file} looks like its expectation", misnamed.remedy, remarks)
        return bool(misnamed and entry.annotation.skip)

    def _folders_of(self, case_number: int) -> set[str]:
        """Those that hold a case's inputs. The config's is left out, since all kinds of files lie there."""
        folders = {posixpath.dirname(name) for name, number, _, _ in self._index if number == case_number}
        return folders - {""} if self._is_at_top else folders

    def _stands_alone_in(self, folders: set[str], name: str) -> bool:
        """A file that is named after an input goes with that input."""
        return posixpath.dirname(name) in folders and not any(map(self._index.has_stem, stems_of(name)))

    def _strangers(self, names: Iterable[str]) -> Iterator[str]:
        return self._index.strangers(names, self._files_beside_inputs())

    def _files_beside_inputs(self) -> Iterator[str]:
        """Those that the index may not know: an expectation that a rejection overrides, or whose input is excluded."""
        for name, number, beside, _ in self._index:
            case = self._cases[number]
            if case.expect and beside == _rejection_file(name, case):
                yield name_beside(name, case.expect, case)
            yield from (name_beside(name, template, case) for template in case.beside.values())
        if self._golden:
            yield from self._golden.files(even_absent=True)
        for case in self._cases:
            yield from (
                name_beside(name, template, case) for name in self._search.excluded for template in _templates(case)
            )

    def code_digest(self) -> bytes:
        return plugin_digest(type(reader_for(self.root, self._table))) if self._table.format else b""

    def file_of(self, label: str) -> Path | None:
        return next((self.root / name for name, _, _, own in self._index if own == label), None)

    def _value(self, field: str, name: str) -> Any:
        """The content of a file, as the value of that field. Raises ValueError, or DataError from a reader."""
        kinds = self._columns.get(field)
        if field == "expect" and self._table.format and not kinds:
            return self._document(self.root / name)
        if not kinds and field != "input" and name.lower().endswith(".json"):
            kinds = ["json"]
        value: Any = file_content(os.path.join(self.root, name))
        if self._table.replace and isinstance(value, str):
            value = replacer(self._table.replacements_in(field))(value)
        if not kinds:
            return value
        path = self.root / name
        return Types(path, self.root).convert(value, kinds, str(path))

    def _document(self, path: Path) -> Any:
        documents = [value for _, value in documents_of(path, reader_for(path, self._table), self._table, [])]
        if len(documents) != 1:
            raise ValueError(f"it holds {len(documents)} values")
        return list(documents[0]) if isinstance(documents[0], LongList) else documents[0]

    def _input(self, name: str, case: CaseTable) -> dict[str, Any]:
        fields = {}
        for field, file in {"input": name, **self._more_inputs(name, case)}.items():
            try:
                fields[field] = self._value(field, file)
            except ValueError as error:
                raise DataError(self.root / file, f"it cannot be read as `{field}`: {error}") from None
        return fields | case.shared

    def _more_inputs(self, name: str, case: CaseTable) -> dict[str, str]:
        """The files of `beside` that this input has."""
        files = {field: name_beside(name, template, case) for field, template in case.beside.items()}
        return {field: file for field, file in files.items() if os.path.isfile(self.root / file)}

    def _add_expectation(self, entry: Entry, name: str, beside: str, remarks: Remarks) -> bool:
        """Returns whether the file could be read."""
        if not os.path.isfile(os.path.join(self.root, beside)):
            if os.path.isdir(os.path.join(self.root, beside)):
                entry.origin = entry.origin._replace(obstacle=f"{beside} is a folder")
                flaw = Flaw("expect", "it is a folder, and `expect` names a file", _FOR_A_FOLDER)
                settle(entry, flaw, str(self.root / beside), remarks)
            elif not self._is_misnamed(entry, name, beside, remarks):
                settle(entry, Flaw("expect", f"there is no file {beside}", is_missing=True), entry.place, remarks)
            return False
        try:
            expected = self._value("expect", beside)
        except (ValueError, DataError) as error:
            path = self.root / beside
            place = f"{path}:{error.lineno}" if isinstance(error, JSONDecodeError) else str(path)
            settle(entry, _flaw(error), place, remarks)
            return False
        if key := repeated_key(expected):
            cause = f"the key {show_value(key)} is given twice, and only the last is read"
            remarks.doubt_unlisted(self.root / beside, cause, "Remove one, or", "exclude", [glob.escape(name)])
        entry.expectation = {"verify": as_result(expected) if self._may_expect_bytes else expected}
        return True

    def entries(self, remarks: Remarks) -> Iterator[Entry]:
        has_any_read: defaultdict[str, bool] = defaultdict(bool)
        unseen = {field for case in self._cases for field in case.beside}
        for name, number, beside, label in self._index:
            case = self._cases[number]
            entry = Entry(str(self.root / name), label, self._input(name, case), {})
            unseen.difference_update(entry.input)
            entry.origin = FilesOfTest(
                [name, *self._more_inputs(name, case).values()], {None: beside} if beside else {}
            )
            if self._golden:
                if self._golden.complete(entry, name, case, remarks):
                    self._is_misnamed(entry, name, entry.origin.expectations[STDOUT], remarks)
            elif case.reject is True or beside == _rejection_file(name, case):
                entry.expectation = REJECTED
            elif beside:
                has_any_read[str(case.expect)] |= self._add_expectation(entry, name, beside, remarks)
            elif self._table.if_missing:
                settle(entry, Flaw("expect", "", is_missing=True), entry.place, remarks)
            elif self._table.compare is None and not self._table.verifier:
                self._is_misnamed(entry, name, "", remarks)
            yield from items_of(entry, self._table.for_each, remarks) if self._table.for_each else [entry]
        for template in (template for template, is_read in has_any_read.items() if not is_read):
            doubt_if_all_lack(self.root, template, remarks)
        for field in sorted(unseen):
            remarks.doubt(
                self.root,
                f"no input has the file that `beside` names for '{field}'",
                f"Correct '{field}', or take it out.",
            )
