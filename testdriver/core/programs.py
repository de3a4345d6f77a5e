"""Programs that do not speak the protocol, as the user declared them and as a record keeps them."""

from typing import Literal

from msgspec import Struct

Stdout = Literal["text", "json", "bytes"]


class Each(Struct, frozen=True, tag="each", tag_field="kind", omit_defaults=True):
    """A command that is started for each test. `words` may name fields; the statuses in `reject` refuse the input."""

    words: tuple[str, ...]
    stdin: str | None = None
    stdout: Stdout = "text"
    reject: tuple[int, ...] = ()


class Call(Struct, frozen=True, tag="call", tag_field="kind", omit_defaults=True):
    """A function that is called with the fields `args`. The exceptions in `rejects` refuse the input."""

    language: Literal["python", "node"]
    module: str
    function: str
    args: tuple[str, ...] | None = None
    rejects: tuple[str, ...] = ()


class Member(Struct, frozen=True, omit_defaults=True):
    """One of a chain's two executors. `command` is as the user wrote it."""

    name: str
    command: str
    program: Each | Call | None = None
    folder: str = ""
    environment: dict[str, str] = {}


class Chain(Struct, frozen=True, tag="chain", tag_field="kind"):
    """Two executors, of which the second is given the first one's result."""

    first: Member
    second: Member


AnyProgram = Each | Call | Chain
