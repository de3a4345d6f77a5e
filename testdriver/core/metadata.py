"""What a run record says about a run, a suite and a section: typed views of its `settings` and `about` objects."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec
from msgspec import Struct

from testdriver.core.declaration import Declaration
from testdriver.core.doubts import Doubt
from testdriver.core.identity import Identity


class _Metadata(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`other` keeps what has no field here, such as a suite's own header fields, so that nothing is dropped."""

    other: dict[str, Any] = {}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        known: dict[str, Any] = {}
        other: dict[str, Any] = {}
        for key, value in stored.items():
            try:
                known[key] = msgspec.convert(value, cls.__annotations__[key])
            except (KeyError, msgspec.ValidationError, UnicodeError):
                other[key] = value
        return cls(**known, other=other)

    def as_json(self) -> dict[str, Any]:
        """The fields that are set."""
        fields: dict[str, Any] = msgspec.to_builtins(self.changed(other={}))
        return self.other | fields

    def changed(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)

    def updated(self, stored: Mapping[str, Any]) -> Self:
        return self.from_json(self.as_json() | dict(stored))


class RunSettings(_Metadata, frozen=True, kw_only=True):
    """How a run was made.

    `arguments` are the words after the command, for lines that repeat it. `options` are the same as values, from
    which `--resume` goes on. `timeout` is the limit that was in effect for an executor without one of its own.
    Where a field from `timeout` on is None, the record does not say. `os` is the operating system. Two runs with the
    same `scope` were asked for all the suites of the same places; see `project/scope.py`.

    `folder` is where the run was started, and `config` is the file that it read. `fingerprints` has one for each
    stand-in in `arguments` and `options`; see record/fingerprints.py.
    """

    arguments: list[str] | None = None
    options: dict[str, Any] | None = None
    folder: str = "."
    config: str | None = None
    fingerprints: dict[str, str] = {}
    shard: tuple[int, int] | None = None
    verify: bool = True
    verifier: str | None = None
    timeout: float | None = None
    verifier_digest: str | None = None
    retries: int | None = None
    faults: str | None = None
    properties_digest: str | None = None
    os: str | None = None
    scope: str | None = None


class ShardInfo(Struct, frozen=True):
    """A shard's part of a suite: its `places` in the unsharded run, and a digest of that `whole` selection.

    In a record that was read, `places` is empty, and `StoredSuite.places` gives them.
    """

    whole: str
    places: list[list[int]]
    partial: bool


class SuiteInfo(_Metadata, frozen=True, kw_only=True):
    """A list of planned tests. Only a data suite has a `digest` and `files`. It is `partial` if tests were left out.

    A suite from a `[suites.NAME]` table has that `declaration`, and `root`, the folder from which its paths start.
    `bookkeeping` names the input fields that the suite declares to be no part of a test's identity.
    `sent_as` is the type of a file whose results go under its own name.
    """

    digest: str = ""
    files: list[str] = []
    compare: Any = None
    bookkeeping: list[str] = []
    partial: bool = False
    shard: ShardInfo | None = None
    warning: str = ""
    doubts: list[Doubt] = []
    property: str = ""
    root: str = ""
    declaration: Declaration | None = None
    sent_as: str = ""


class SlowTest(Struct, frozen=True):
    label: str
    seconds: float


class SectionInfo(_Metadata, frozen=True, kw_only=True):
    """One executor's run of one suite.

    `executor` is what `Executor.as_json` gave, from which it can be started again, and `command` says what it runs, for
    people. `version` is its reply to #VERSION, and `not_run` the reason for the tests without a result.
    In a record, `executor` has stand-ins for its variables and its set-up command, and `fingerprints` has one for each.
    `sources` has one or more digests, with spaces between them, for each file of its code; see `driver/sources.py`.
    """

    identity: Identity | None = None
    command: str = ""
    executor: dict[str, Any] = {}
    fingerprints: dict[str, str] = {}
    sources: dict[str, str] = {}
    raw_utf8: bool = False
    version: dict[Any, Any] = {}
    seconds: float | None = None
    slowest: list[SlowTest] = []
    not_run: str = ""
    adapter: str = ""
    partial: bool = False
    feature_start: list[Any] = []
    feature_end: list[Any] = []

    def identity_of(self, executor: str) -> Identity:
        """An executor that has only its command line for a name is called by its `platform`."""
        if self.identity:
            return self.identity
        return Identity(str(self.version.get("platform") or executor) if executor == self.command else executor)
