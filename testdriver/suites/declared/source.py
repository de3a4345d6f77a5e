"""Declared suites: those that a `[suites.NAME]` table describes, and that are read where they lie."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from testdriver.core.comparisons import comparison_of
from testdriver.core.declaration import Declaration
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import MAX_NESTING, dumps_ascii, loads_as_written
from testdriver.core.metadata import SuiteInfo
from testdriver.core.tags import Annotation
from testdriver.core.text import plural
from testdriver.files.functions import with_imported_files
from testdriver.suites.declared.alike import as_objects
from testdriver.suites.declared.archived_tree import ArchivedTree
from testdriver.suites.declared.entries import Entry, Followers, Remarks
from testdriver.suites.declared.globs import is_glob
from testdriver.suites.declared.labels import Labeller
from testdriver.suites.declared.lacking import settling_unusable
from testdriver.suites.declared.origin import origin_of, without_credentials
from testdriver.suites.declared.records import Records
from testdriver.suites.declared.repository import Repository, part_needed_by
from testdriver.suites.declared.surroundings import OtherSuite, Surroundings
from testdriver.suites.declared.tree import Tree
from testdriver.suites.edits import Edits, Wanted, cannot_update
from testdriver.suites.packing.prepare import SuiteBuilder
from testdriver.suites.suite import Suite, SuiteSource, add_content
from testdriver.suites.table import SuiteTable
from testdriver.suites.types import current_name

# Fewer than a native block holds, since a published suite's tests tend to be larger.
_TESTS_AT_ONCE = 1024
_NOT_SHAPING = ("use", "git", "rev", "root", "source", "count")
_IF_ANY_RESULT_WILL_DO = 'If such a test only asks that its input is not refused, give the suite compare = "accepted".'


def declare(tables: Mapping[str, SuiteTable], folder: Path, other_files: Sequence[Path] = ()) -> list[SuiteSource]:
    """The sources of some tables, whose paths start from `folder`. `other_files` are the rest of the project's."""
    declarations = []
    for name, table in tables.items():
        stored = msgspec.to_builtins(table)
        listed_as = current_name(table.type or name)
        declarations.append(Declaration(name, listed_as, str(folder), stored, _verifier(table, folder)))
    return [source_of(declaration, declarations, other_files) for declaration in declarations]


def _verifier(table: SuiteTable, folder: Path) -> str:
    """With `.py` if the module is a file beside the config, however it was written."""
    module, _, function = (table.verifier or "").rpartition(":")
    file = f"{module.removesuffix('.py')}.py"
    return f"{file}:{function}" if (folder / file).is_file() else table.verifier or ""


def source_of(
    declaration: Declaration, all_suites: Sequence[Declaration] = (), other_files: Sequence[Path] = ()
) -> SuiteSource:
    table = _table(declaration)
    root = _root_of(table, declaration)
    is_one_file = len(table.files) == 1 and not is_glob(table.files[0])
    tests = root / table.files[0] if is_one_file else root
    others = [other for other in all_suites if other.name != declaration.name]
    return DeclaredSource(table.type or declaration.name, tests, others, other_files, declaration=declaration)


def _table(declaration: Declaration) -> SuiteTable:
    try:
        return msgspec.convert(declaration.table, SuiteTable)
    except (msgspec.ValidationError, UserError) as error:
        raise UserError(f"the suite '{declaration.name}': {error}") from None


def _repository(table: SuiteTable, declaration: Declaration) -> Repository | None:
    if not (table.git and table.rev):
        return None
    return Repository(table.git, table.rev, Path(declaration.folder), part_needed_by(table))


def _root_of(table: SuiteTable, declaration: Declaration) -> Path:
    repository = _repository(table, declaration)
    return (repository.folder if repository else Path(declaration.folder)) / table.root


def input_file(info: SuiteInfo, label: str, run_folder: Path = Path()) -> Path | None:
    """The file that holds a test's input, if its suite is a tree that is still there. It may have changed since."""
    if not info.declaration or not (table := _table(info.declaration)).cases:
        return None
    try:
        return Tree(run_folder / info.root, table, Surroundings()).file_of(label)
    except UserError:
        return None


def _files_of(declaration: Declaration) -> Iterable[Path]:
    return source_of(declaration).files()


def _tests_after(
    leader: Entry, followers: Followers, labeller: Labeller, shared: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    count = len(followers.names)
    identities = as_objects({name: followers.inputs[name] for name in leader.identity}, count)
    labels = labeller.label_all(followers.names, identities)
    same = {name: repeat(value) for name, value in shared.items()}
    return as_objects({"label": labels, **same, **followers.inputs, "verify": followers.expected}, count)


@dataclass(frozen=True)
class DeclaredSource(SuiteSource):
    """A suite that a table describes. Its files are listed once, when they are first needed."""

    other_suites: Sequence[Declaration] = field(compare=False)
    other_files: Sequence[Path] = field(compare=False)
    is_judged: bool = True

    @cached_property
    def _declaration(self) -> Declaration:
        assert self.declaration
        return self.declaration

    @cached_property
    def _table(self) -> SuiteTable:
        return _table(self._declaration)

    def unjudged(self) -> SuiteSource:
        return replace(self, is_judged=False)

    @cached_property
    def _root(self) -> Path:
        return _root_of(self._table, self._declaration)

    @cached_property
    def _repository(self) -> Repository | None:
        return _repository(self._table, self._declaration)

    @cached_property
    def _layout(self) -> Tree | ArchivedTree | Records:
        # A suite from another repository has none of these files, and must not be fetched to find that out.
        near = (each for each in self.other_suites if _repository(_table(each), each) in (None, self._repository))
        suites = [OtherSuite(partial(_files_of, each), each.table.get("records", "")) for each in near]
        table, surroundings = self._table, Surroundings(suites, self.other_files)
        with self._naming_suite():
            if self._repository:
                self._repository.fetch(table.use)
            if not table.cases:
                return Records(self._root, table, surroundings, Path(self._declaration.folder))
            return (ArchivedTree if table.files else Tree)(self._root, table, surroundings)

    def _in_suite(self, message: str) -> str:
        """Several suites may read the same file, so a message about it says whose table is meant."""
        ending = f" (in the suite '{self._declaration.name}')"
        return message if message.endswith(ending) else message + ending

    @contextmanager
    def _naming_suite(self) -> Iterator[None]:
        try:
            try:
                yield
            except RecursionError:
                raise DataError(self.tests, f"nested more than {MAX_NESTING} levels deep") from None
        except UserError as error:
            error.message = self._in_suite(error.message)
            raise

    def _doubts_in(self, remarks: Remarks) -> list[Doubt]:
        return [msgspec.structs.replace(doubt, cause=self._in_suite(doubt.cause)) for doubt in remarks.doubts]

    def size(self) -> None:
        return None

    def digest(self) -> str:
        """It covers the content of the files, and the recipe: the keys that shape the tests, and the files' names."""
        shaping = {key: value for key, value in self._declaration.table.items() if key not in _NOT_SHAPING}
        recipe, content = xxhash.xxh3_128(dumps_ascii(shaping)), xxhash.xxh3_128()
        with self._naming_suite():
            for name in self._layout.files():
                recipe.update(name.encode(errors="surrogateescape") + b"\0")
                add_content(content, os.path.join(self._root, name))  # noqa: PTH118 (a Path costs more)
            recipe.update(self._layout.code_digest())
            for path in self._other_files():
                add_content(content, path)
        return xxhash.xxh3_128_hexdigest(recipe.digest() + content.hexdigest().encode())

    def context(self) -> str:
        # Tests in a field that this suite does not read are a doubt or not, by what the others read.
        return repr([self.is_judged, *(other.table for other in self.other_suites if other.table.get("records"))])

    def places(self) -> Iterator[str]:
        return (entry.place for entry in self.entries())

    def files(self) -> Iterator[Path]:
        yield from (self._root / name for name in self._layout.files())
        yield from self._other_files()

    def _other_files(self) -> Iterator[Path]:
        if isinstance(self._layout, Records):
            yield from self._layout.other_files
        if file := self._declaration.verifier_file:
            yield from with_imported_files(file)

    def entries(self) -> Iterator[Entry]:
        return self._layout.entries(Remarks(self._table))

    def check_editable(self) -> None:
        from testdriver.suites.declared.editing import obstacle_to_editing

        obstacle = "it is fetched with `git`" if self._repository else obstacle_to_editing(self._layout, self._table)
        if obstacle:
            raise cannot_update(self._declaration.name, obstacle)

    def edits(self, wanted: Mapping[str, Wanted]) -> Edits:
        from testdriver.suites.declared.editing import edits_of

        return edits_of(self._layout, self._table, self.entries(), wanted)

    def read(self) -> Iterator[Suite]:
        labeller = Labeller()
        with self._naming_suite():
            while True:
                remarks = Remarks(self._table, self.is_judged)
                builder = self._build(labeller, remarks)
                if not labeller.learn_repeats():
                    break
            suite = builder.finish()
            # A misspelt field is the likely cause of an error, and the run will end before it shows its doubts.
            doubts = list(map(str, remarks.doubts))
            if not suite.total:
                left_out = [f"`where` may take no record: {self._table.where}"] if self._table.where else []
                raise DataError(self.tests, "the suite has no tests", hint="\n".join([*doubts, *left_out]))
        if self._table.verifier and not self._table.result_fields:
            suite.unverifiable = ""
        if suite.unverifiable:
            looked_for = ", ".join(map(repr, self._table.outcome_fields)) or "no `expect` is given"
            problem = self._in_suite(suite.unverifiable.replace("('verify')", f"({looked_for})"))
            suite.unverifiable = "\n".join([problem, *doubts, _IF_ANY_RESULT_WILL_DO])
        counted = {"passed_over": remarks.passed_over} if remarks.passed_over else {}
        warnings = (f"the suite '{self._declaration.name}': {warning}" for warning in remarks.warnings)
        remarks.doubts += suite.info.doubts
        suite.info = suite.info.changed(other=counted, warning="\n".join(warnings), doubts=self._doubts_in(remarks))
        yield suite

    def _build(self, labeller: Labeller, remarks: Remarks) -> SuiteBuilder:
        table, layout = self._table, self._layout
        if comparison_of(table.comparison).checks_expected:
            # Not in runs, since each entry has to be looked at.
            entries = settling_unusable(layout.entries(remarks), self.tests, remarks)
        else:
            entries = layout.entries(remarks, in_runs=True) if isinstance(layout, Records) else layout.entries(remarks)
        header = {} if table.comparison is None else {"compare": table.comparison}
        shared = loads_as_written(table.shared_as_written.encode()) if table.shared_as_written else table.shared
        shared = {name: value for name, value in shared.items() if name not in table.shared_results}
        builder = SuiteBuilder(self, header, lambda at: next(islice(self.entries(), at, None)).place)
        tests: list[dict[str, Any]] = []
        annotations: list[Annotation] = []
        for entry in entries:
            label = labeller.label(entry.name, entry.identity)
            tests.append({"label": label, **shared, **entry.input, **entry.expectation})
            annotations.append(entry.annotation)
            if entry.followers:
                tests += _tests_after(entry, entry.followers, labeller, shared)
                annotations += entry.followers.annotations
            while len(tests) >= _TESTS_AT_ONCE:
                builder.add(tests[:_TESTS_AT_ONCE], annotations[:_TESTS_AT_ONCE])
                del tests[:_TESTS_AT_ONCE], annotations[:_TESTS_AT_ONCE]
        builder.add(tests, annotations)
        return builder

    def _as_recorded(self) -> Declaration:
        address = {"git": without_credentials(self._table.git)} if self._table.git else {}
        return msgspec.structs.replace(self._declaration, table=self._declaration.table | address)

    def describe(self, suite: Suite) -> None:
        """Adds the suite's name, where it lies and comes from, and doubts about files that its digest leaves out."""
        remarks = Remarks(self._table)
        with self._naming_suite():
            self._layout.doubt_other_files(remarks)
        if self._table.count not in (None, suite.total):
            cause = f"it has {plural(suite.total, 'test')}, and `count` says {self._table.count:,}"
            remedy = f"If the suite has changed so, set count = {suite.total}"
            if self._table.use:
                remedy = f'The copy may be of another version, or lack files. {remedy} beside use = "{self._table.use}"'
            remarks.doubt(self.tests, cause, f"{remedy}.")
        suite.info = suite.info.changed(doubts=[*suite.info.doubts, *self._doubts_in(remarks)])
        about = suite.info.other | (self._repository.origin() if self._repository else origin_of(self.tests))
        # Only then is an object such as {"base64": ...} within an input sure to mean bytes.
        about |= {"has_bytes": True} if self._table.has_bytes or self._table.reader else {}
        about |= {"source": self._table.source} if self._table.source else {}
        suite.type = self._declaration.listed_as
        suite.info = suite.info.changed(other=about, root=str(self._layout.root), declaration=self._as_recorded())
