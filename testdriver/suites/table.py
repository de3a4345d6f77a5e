"""`[suites.NAME]`: the table that says where a published suite lies, and how its files are read as tests."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Annotated, Any, Literal, cast, get_args

from msgspec import Struct
from msgspec.structs import astuple

from testdriver.core.comparisons import comparison_of
from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import EXPECTED, TAGS, Condition
from testdriver.core.errors import KeyProblem
from testdriver.core.paths import path_text
from testdriver.core.tables import INTERNAL, Positive
from testdriver.core.text import did_you_mean
from testdriver.suites.case_table import RESERVED_FIELDS, CaseTable
from testdriver.suites.golden_keys import golden_comparison, refuse_beside_streams, streams_named_by

ColumnType = Literal[
    "text", "integer", "number", "boolean", "json", "json-values", "yaml", "lines", "words", "escaped", "code-points",
    "bytes", "hex", "base64", "file", "json-file",
]  # fmt: skip
Meaning = Literal["skip", "accept", "reject"]
MarkKey = Literal["where", "reject_if", "may_reject_if", "skip_if"]
_FOR_RECORDS = (
    "reader", "pattern", "between", "encoding", "header", "separator", "comment", "quotes", "trim",
    "records", "row_length", "unused", "carry", "fallback", "where",
    "label", "input", "expect", "expect_one_of", "reject_if", "skip_if", "tags", "note",
    "may_reject_if", "reject_code", "sequence", "steps", "setup", "save",
    "stdout", "stderr", "status", "written",
)  # fmt: skip
# The value of `between` that covers any text.
IGNORE = "ignore"
# Git would take a leading dash for an option, and a colon for the name of a branch to write.
_REVISION = re.compile(r"\w[\w./@+-]*")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class SuiteTable(Struct, frozen=True, omit_defaults=True):
    """A suite of records has `files`, and a tree has `cases`. With both, the tree is in the archives in `files`.

    Paths start from `root`. That starts from the config's folder, or with `git` from the top of the repository.
    """

    # The recipe that gave the keys which the user left out.
    use: str | None = None
    git: str | None = None
    rev: str | None = None
    root: str = "."
    count: Positive | None = None
    exclude: tuple[str, ...] = ()
    type: str | None = None
    source: str | None = None
    shared: dict[str, Any] = {}
    # `shared` as JSON, if it has a number whose spelling would be lost otherwise, such as 1.10.
    shared_as_written: Annotated[str, INTERNAL] = ""
    compare: Any = None
    masks: Any = None
    line_ends: Literal["exact", "any"] | None = None
    verifier: str | None = None
    if_missing: Meaning | None = None
    if_broken: Meaning | None = None

    # How files become documents.
    files: tuple[str, ...] = ()
    format: str | None = None
    reader: str | None = None
    pattern: str | None = None
    between: str | None = None
    encoding: str | None = None
    header: Positive | bool | list[str] | None = None
    separator: str | None = None
    comment: tuple[str, ...] = ()
    quotes: bool | None = None
    trim: bool | None = None

    # How records are edited, and which of them are taken.
    carry: tuple[str, ...] = ()
    fallback: dict[str, tuple[str, ...]] = {}
    for_each: tuple[str, ...] = ()
    replace: dict[str, str | dict[str, str]] = {}
    columns: dict[str, str | list[str]] = {}
    where: str | None = None

    # Where the records are in a document, and what their fields are.
    records: str = ""
    row_length: Positive | None = None
    unused: tuple[str, ...] = ()
    label: str | None = None
    input: str | list[str] | dict[str, str] | None = None
    expect: str | list[str] | None = None
    expect_one_of: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    status: str | None = None
    written: str | None = None
    reject_if: str | None = None
    may_reject_if: str | None = None
    reject_code: str | None = None
    skip_if: str | None = None
    tags: tuple[str, ...] = ()
    note: str | None = None

    # Which records are the steps of one sequence; see declared/sequences.py.
    sequence: str | None = None
    steps: str | None = None
    setup: str | None = None
    save: str | None = None

    cases: tuple[CaseTable, ...] = ()
    only: str | None = None

    def __post_init__(self) -> None:
        if not (self.files or self.cases):
            raise KeyProblem([], "a suite takes either `files`, for records, or `cases`, for a tree of files")
        for key in _FOR_RECORDS if self.cases else ():
            if getattr(self, key):
                hint = "To take a part of a tree, use `exclude` or `only`." if key in ("where", "skip_if") else ""
                raise KeyProblem([key], f"`{key}` is for records, and does not go with `cases`", hint)
        if self.only and not self.cases:
            raise KeyProblem(["only"], "`only` goes with `cases`, not with `files`")
        if self.verifier is not None and not all(self.verifier.rpartition(":")):
            raise KeyProblem(["verifier"], "`verifier` takes FILE:FUNCTION, such as judge.py:same")
        refuse_beside_streams(self, ["expect", "expect_one_of", "reject_if", "may_reject_if", "reject_code"], [])
        if len({bool(streams_named_by(case)) for case in self.cases}) > 1:
            problem = "either all of the `cases` have `stdout`, `stderr` or `status`, or none"
            raise KeyProblem(["cases"], problem, "Make two suites of them.")
        masks_alone = golden_comparison(None, (), self.masks, None)
        for key, declaration in (("masks", masks_alone), ("compare", self.comparison)):
            try:
                comparison_of(declaration)
            except ValueError as error:
                raise KeyProblem([key], f"`{key}`: {error}") from None
        for key in ("sequence", "steps"):
            if getattr(self, key) == "":
                raise KeyProblem([key], f"`{key}` is empty")
        for key in (key for key in ("setup", "save") if getattr(self, key) and not (self.sequence or self.steps)):
            raise KeyProblem([key], f"`{key}` goes with `sequence` or `steps`")
        self._check_encoding()
        self._check_names()
        self._check_repository()
        self._check_patterns()
        self._check_reading()
        self._check_columns()

    def _check_reading(self) -> None:
        if self.reader is not None and not all(self.reader.rpartition(":")):
            raise KeyProblem(["reader"], "`reader` takes FILE:FUNCTION, such as read.py:records")
        for key in (key for key in ("format", "pattern", "encoding") if self.reader and getattr(self, key)):
            raise KeyProblem([key], f"`{key}` does not go with `reader`, which reads the files itself")
        for key, marks in (("separator", [self.separator]), ("comment", self.comment)):
            if any(mark is not None and mark.splitlines() != [mark] for mark in marks):
                raise KeyProblem([key], f"`{key}` must have a character, and no line end")

    def _check_columns(self) -> None:
        known = get_args(ColumnType)
        for name, kinds in self.columns.items():
            for kind in (kind for kind in _listed(kinds) or [""] if kind not in known):
                hint = did_you_mean(kind, list(known)) or f"The types are {', '.join(known)}."
                raise KeyProblem(["columns"], f"`columns` gives '{name}' the type '{kind}', which is unknown", hint)
        in_tree = ["input", "expect", *(name for case in self.cases for name in case.beside)]
        for key in ("columns", "for_each", "replace") if self.cases else ():
            for name in (name for name in self.fields_by_key[key] if name not in in_tree):
                raise KeyProblem([key], f"`{key}` names '{name}', and the tests have {', '.join(in_tree)}")

    def _check_repository(self) -> None:
        if self.git and not self.rev:
            raise KeyProblem(["git"], "`git` needs `rev`", "Name a commit or a tag, so that the tests stay the same.")
        if self.rev and not self.git:
            raise KeyProblem(["rev"], "`rev` goes with `git`", "A local copy in `root` is read as it is.")
        if self.rev and not _REVISION.fullmatch(self.rev):
            raise KeyProblem(["rev"], f"`rev` takes a commit, a tag or a branch, not '{self.rev}'")
        if self.git and (PurePath(self.root).anchor or ".." in PurePath(self.root).parts):
            hint = "To read a local copy, take out `git` and `rev`."
            raise KeyProblem(["root"], "with `git`, `root` is a folder within the repository", hint)

    def _check_patterns(self) -> None:
        if any("" in self.replacements_in(name) for name in ("", *self.replace)):
            raise KeyProblem(["replace"], "`replace` cannot replace the empty text")
        if self.pattern is None:
            if self.between:
                raise KeyProblem(["between"], "`between` goes with `pattern`")
            return
        from testdriver.core.patterns import compile_pattern

        for key in ("between", "pattern"):
            try:
                compile_pattern(getattr(self, key) or "")
            except ValueError as error:
                raise KeyProblem([key], f"cannot read `{key}`: {error}") from None
        if not compile_pattern(self.pattern).groupindex:
            raise KeyProblem(["pattern"], "`pattern` names no field", "Write each field as (?P<name>...).")
        for key in (key for key in ("format", "records") if getattr(self, key)):
            raise KeyProblem([key], f"`{key}` does not go with `pattern`, whose matches are the records")

    def _check_encoding(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            hint = 'Name one that Python knows, such as "cp1252" or "utf-16".'
            raise KeyProblem(["encoding"], f"there is no `encoding` '{self.encoding}'", hint) from None

    def _check_names(self) -> None:
        self.condition("reject_if")
        self.condition("may_reject_if")
        self.condition("skip_if")
        self.condition("where")
        for key in (key for key, names in self.paths_by_key.items() if "\0" in "".join(names)):
            raise KeyProblem([key], f"a path in `{key}` has a null character")
        for key, names in (("input", self.inputs), ("shared", self.shared)):
            for name in (name for name in RESERVED_FIELDS if name in names):
                hint = f'Rename it: input = {{ my_{name} = "{name}" }}'
                raise KeyProblem([key], f"`{key}`: an input cannot be called `{name}`", hint)

    @property
    def paths_by_key(self) -> dict[str, Sequence[str]]:
        return {
            "git": _listed(self.git),
            "root": [self.root],
            "files": self.files,
            "only": _listed(self.only),
            "cases": [str(value) for case in self.cases for value in astuple(case)],
            "beside": [name for case in self.cases for name in case.beside.values()],
        }

    @property
    def inputs(self) -> dict[str, str]:
        """The name under which each input is sent, and the field that it comes from."""
        if isinstance(self.input, dict):
            return self.input
        return {name: name for name in _listed(self.input)}

    @property
    def column_types(self) -> dict[str, list[ColumnType]]:
        """For each field in `columns`, the types that apply to it in turn."""
        return {name: cast("list[ColumnType]", _listed(kinds)) for name, kinds in self.columns.items()}

    @property
    def replaced_fields(self) -> list[str]:
        """The fields that have replacements of their own."""
        return [name for name, own in self.replace.items() if isinstance(own, dict)]

    def replacements_in(self, field: str) -> dict[str, str]:
        """Those for all fields, and those for that one."""
        own = self.replace.get(field)
        general = {old: new for old, new in self.replace.items() if isinstance(new, str)}
        return general | own if isinstance(own, dict) else general

    def has_type(self, *kinds: ColumnType) -> bool:
        return any(kind in own for own in self.column_types.values() for kind in kinds)

    @property
    def has_bytes(self) -> bool:
        return self.has_type("bytes", "hex", "base64", "yaml")

    def _fallback_fields(self, name: str) -> list[str]:
        return [field for template in self.fallback.get(name, ()) for field in template_parts(template)[1::2]]

    def with_sources(self, names: Iterable[str]) -> list[str]:
        """Some fields, and those that a record has in their place until `fallback` and `for_each` have edited it."""
        found = list(names)
        for name in found:
            sources = [*self._fallback_fields(name), *(each for each in self.for_each if name.startswith(f"{each}."))]
            found += [source for source in sources if source not in found]
        return found

    @property
    def result_fields(self) -> list[str]:
        """The fields that hold an expected result."""
        return [*self.fields_of_expectation.values(), *_listed(self.expect_one_of)]

    @property
    def shared_results(self) -> list[str]:
        """The fields of `shared` that are the expectation of a record without one, and so are not sent."""
        return [name for name in _listed(self.expect) if name in self.shared and name not in self.inputs]

    @property
    def fields_of_expectation(self) -> dict[str | None, str]:
        """The field for each key of the expected object. Under None is the field that holds all of the value."""
        if isinstance(self.expect, str):
            return {None: self.expect}
        return {name: name for name in self.expect or ()} or dict(streams_named_by(self).items())

    @property
    def streams(self) -> list[str]:
        """The parts of a command's answer that some test checks. Empty unless the tests are golden ones."""
        return list(dict.fromkeys(name for holder in (self, *self.cases) for name in streams_named_by(holder)))

    @property
    def comparison(self) -> Any:
        """The declaration of the suite's comparison: `compare`, with what the keys of golden tests add."""
        return golden_comparison(self.compare, self.streams, self.masks, self.line_ends)

    @property
    def outcome_fields(self) -> list[str]:
        """The fields that say what a test expects: a result, or a rejection."""
        about_rejection = [*self.flags("reject_if"), *self.flags("may_reject_if"), *_listed(self.reject_code)]
        return list(dict.fromkeys([*self.result_fields, *about_rejection]))

    @property
    def label_parts(self) -> list[str]:
        """The texts of the label, with the name of a field between each two."""
        return template_parts("{label}" if self.label is None else self.label)

    @property
    def step_fields(self) -> dict[str, list[str]]:
        """For each key about sequences, the fields that it names."""
        in_name = template_parts(self.sequence)[1::2] if self.sequence else []
        fields = {"sequence": [name.removeprefix("group.") for name in in_name if name != "file"]}
        return fields | {key: _listed(getattr(self, key)) for key in ("steps", "setup", "save")}

    @property
    def fields_by_key(self) -> dict[str, list[str]]:
        """For each key that names fields of the records, those fields."""
        return {
            "input": list(self.inputs.values()),
            "expect": _listed(self.expect),
            "expect_one_of": _listed(self.expect_one_of),
            **{stream: [field] for stream, field in streams_named_by(self).items()},
            "reject_if": [path_text(clause.path) for clause in self._clauses_on_fields("reject_if")],
            "may_reject_if": [path_text(clause.path) for clause in self._clauses_on_fields("may_reject_if")],
            "reject_code": _listed(self.reject_code),
            "skip_if": [path_text(clause.path) for clause in self._clauses_on_fields("skip_if")],
            "where": [path_text(clause.path) for clause in self.condition("where")],
            "for_each": list(self.for_each),
            "carry": list(self.carry),
            "fallback": [source for name in self.fallback for source in self._fallback_fields(name)],
            "replace": self.replaced_fields,
            "columns": list(self.columns),
            "tags": list(self.tags),
            "note": _listed(self.note),
            "label": self.label_parts[1::2] if self.label else [],
            **self.step_fields,
        }

    @property
    def named_fields(self) -> set[str]:
        """The names that the table looks for among an object's own keys: `a.b` stands for itself, and for `a`."""
        names = {name for names in self.fields_by_key.values() for name in names}.union(self.fallback, self.unused)
        return names | {name.partition(".")[0] for name in names}

    def condition(self, key: MarkKey) -> Condition:
        """The condition under that key, which is empty if there is none."""
        if not (text := getattr(self, key)):
            return ()
        try:
            return parse_condition(text)
        except ValueError as error:
            raise KeyProblem([key], f"`{key}`: {error}") from None

    def _clauses_on_fields(self, key: MarkKey) -> Condition:
        return tuple(clause for clause in self.condition(key) if clause.path[0] not in (TAGS, EXPECTED))

    def flags(self, key: MarkKey) -> list[str]:
        """The fields that only exist for that condition, as `valid` does in `valid is false`. They are no input.

        A field whose size or content the condition looks into, as in `n is at least 10`, is an ordinary one.
        """
        clauses = self._clauses_on_fields(key)
        return [path_text(c.path) for c in clauses if c.test in ("yes", "in", "set", "unset") and not c.of_size]


def template_parts(template: str) -> list[str]:
    """The texts of a template, with the name of a field between each two. One without braces is just a name."""
    parts = _PLACEHOLDER.split(template)
    return parts if len(parts) > 1 else ["", *parts, ""]


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
