"""One of the `cases` of a `[suites.NAME]` table."""

import json
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import astuple

from testdriver.core.errors import KeyProblem
from testdriver.core.streams import HIGHEST_STATUS
from testdriver.suites.file_names import between_stars
from testdriver.suites.golden_keys import check_files_of_streams, refuse_beside_streams, streams_named_by

# The driver's own fields, which no input may be called.
RESERVED_FIELDS = ("label", "test_type", "verify", "compare")


class CaseTable(Struct, frozen=True, omit_defaults=True):
    """One kind of test in a tree: a glob of input files, and the name of the expectation beside each.

    `reject` is true for all of them, or the name of a file whose presence marks one. `beside` names the files of more
    inputs, and `shared` has inputs that are the same for all. The other keys are those of golden tests, which
    `declared/golden_files.py` reads.
    """

    input: str
    expect: str | None = None
    reject: bool | str = False
    beside: dict[str, str] = {}
    shared: dict[str, Any] = {}

    stdout: str | None = None
    stderr: str | None = None
    status: str | Annotated[int, Meta(ge=0, le=HIGHEST_STATUS)] | None = None
    written: str | None = None
    args: str | None = None
    environment: str | None = None
    stdin: str | None = None
    folder: str | None = None

    def __post_init__(self) -> None:
        refuse_beside_streams(self, ["expect"], ["cases"])
        check_files_of_streams(self)
        if self.input.endswith("/"):
            hint = 'If each folder is a test, name a file in it: { input = "tests/*/main.txt", folder = ".", ... }'
            raise KeyProblem(["cases"], "`input` names files, and not folders", hint)
        for key in () if streams_named_by(self) else ("args", "environment", "stdin", "folder"):
            if getattr(self, key):
                raise KeyProblem(["cases"], f"`{key}` needs `stdout`, `stderr`, `status` or `written` in its case")
        self._check_stars()
        if self.expect and self.reject is True:
            raise KeyProblem(["cases"], "each of the `cases` takes `expect` or `reject = true`, not both")
        for name in (name for name in (*RESERVED_FIELDS, "input", "expect") if name in {**self.beside, **self.shared}):
            raise KeyProblem(["cases"], f"an input in `beside` or `shared` cannot be called `{name}`")
        try:
            json.dumps(self.shared, allow_nan=False, default=str)
        except ValueError:
            raise KeyProblem(["cases"], "`shared` has NaN or infinity, and JSON has no such numbers") from None

    def _check_stars(self) -> None:
        for template in (each for each in (*astuple(self)[1:], *self.beside.values()) if isinstance(each, str)):
            if "**" in template or template.count("*") >= len(between_stars(self.input)):
                problem = f"'{template}' has a * that stands for no * in the file name of '{self.input}'"
                hint = 'Its path starts from the folder of each input: input = "**/*_in.txt", expect = "*_out.txt"'
                raise KeyProblem(["cases"], problem, hint)
