"""`[suites.NAME]`: the table that says where a published suite lies, and how its files are read as tests."""

from typing import Any, Literal

from msgspec import Struct

from testdriver.core import compare
from testdriver.suites.fields import Mark

ColumnType = Literal["text", "integer", "number", "boolean", "json"]
# The driver's own fields, which no input may be called.
RESERVED_FIELDS = ("label", "test_type", "verify", "compare")
_FOR_RECORDS = (
    "records", "label", "input", "expect", "expect_one_of", "reject_if", "skip_if", "tags", "note", "columns",
)  # fmt: skip


class CaseTable(Struct, frozen=True, omit_defaults=True):
    """One kind of test in a tree: a glob of input files, and the name of the expectation beside each.

    `reject` is true for all of them, or the name of a file whose presence marks one.
    """

    input: str
    expect: str | None = None
    reject: bool | str = False

    def __post_init__(self) -> None:
        if self.expect and self.reject is True:
            raise ValueError("a case takes `expect` or `reject = true`, not both")


class SuiteTable(Struct, frozen=True, omit_defaults=True):
    """A suite of records has `files`, and a tree has `cases`. Paths start from `root`, and that from the config."""

    root: str = "."
    type: str | None = None
    source: str | None = None
    shared: dict[str, Any] = {}
    compare: Any = None
    verifier: str | None = None

    files: tuple[str, ...] = ()
    records: str = ""
    label: str | None = None
    input: str | list[str] | dict[str, str] | None = None
    expect: str | list[str] | None = None
    expect_one_of: str | None = None
    reject_if: str | None = None
    skip_if: str | None = None
    tags: tuple[str, ...] = ()
    note: str | None = None
    columns: dict[str, ColumnType] = {}

    cases: tuple[CaseTable, ...] = ()
    only: str | None = None

    def __post_init__(self) -> None:
        if bool(self.files) == bool(self.cases):
            raise ValueError("a suite takes either `files`, for records, or `cases`, for a tree of files")
        if self.cases and (misplaced := [key for key in _FOR_RECORDS if getattr(self, key)]):
            raise ValueError(f"`{misplaced[0]}` goes with `files`, not with `cases`")
        if self.files and self.only:
            raise ValueError("`only` goes with `cases`, not with `files`")
        if self.verifier is not None and not all(self.verifier.rpartition(":")):
            raise ValueError("`verifier` takes FILE:FUNCTION, such as judge.py:same")
        if self.compare is not None:
            compare.check_declaration(self.compare)
        for name in RESERVED_FIELDS:
            if name in self.inputs or name in self.shared:
                raise ValueError(f'an input cannot be called `{name}`; rename it: input = {{ my_{name} = "{name}" }}')

    @property
    def inputs(self) -> dict[str, str]:
        """The name under which each input is sent, and the field that it comes from."""
        if isinstance(self.input, dict):
            return self.input
        return {name: name for name in _listed(self.input)}

    @property
    def outcome_fields(self) -> list[str]:
        """The fields that say what a test expects."""
        marked = [mark.field] if (mark := self.reject_mark) else []
        return list(dict.fromkeys([*_listed(self.expect), *_listed(self.expect_one_of), *marked]))

    @property
    def reject_mark(self) -> Mark | None:
        return Mark.parse(self.reject_if) if self.reject_if else None

    @property
    def skip_mark(self) -> Mark | None:
        return Mark.parse(self.skip_if) if self.skip_if else None


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
