"""`[suites.NAME]`: the table that says where a published suite lies, and how its files are read as tests."""

from typing import Any, Literal

from msgspec import Struct

from testdriver.core.comparisons import comparison_of
from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import EXPECTED, TAGS, Condition
from testdriver.core.errors import KeyProblem
from testdriver.core.paths import path_text

ColumnType = Literal["text", "integer", "number", "boolean", "json"]
# The driver's own fields, which no input may be called.
RESERVED_FIELDS = ("label", "test_type", "verify", "compare")
_FOR_RECORDS = (
    "format", "records", "label", "input", "expect", "expect_one_of", "reject_if", "skip_if", "tags", "note", "columns",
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
    format: str | None = None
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
            comparison_of(self.compare)
        self.condition("reject_if")
        self.condition("skip_if")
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
        return list(dict.fromkeys([*_listed(self.expect), *_listed(self.expect_one_of), *self.flags("reject_if")]))

    def condition(self, key: Literal["reject_if", "skip_if"]) -> Condition:
        """The condition under that key, which is empty if there is none."""
        if not (text := getattr(self, key)):
            return ()
        try:
            return parse_condition(text)
        except ValueError as error:
            raise KeyProblem([key], f"`{key}`: {error}") from None

    def flags(self, key: Literal["reject_if", "skip_if"]) -> list[str]:
        """The fields that only exist for that condition, as `valid` does in `valid is false`. They are no input.

        A field whose size or content the condition looks into, as in `n is at least 10`, is an ordinary one.
        """
        clauses = [clause for clause in self.condition(key) if clause.path[0] not in (TAGS, EXPECTED)]
        return [path_text(c.path) for c in clauses if c.test in ("yes", "in", "set", "unset") and not c.of_size]


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
