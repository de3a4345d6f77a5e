"""The options that check or save the traffic of a run. Every run imports this, so nothing heavy belongs here."""

from pathlib import Path

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.files.guard import FileKind, Target

MAX_OPEN = 100_000
MAX_EXPLAINED = 1000
WAIT_SECONDS = 10.0
MODEL_DEPTH = 12


def too_many_open(name: str, limit: int) -> UserError:
    return UserError(
        f"more than {limit:,} obligations are open, most of them for '{name}'; checking was stopped",
        "Bound the property with a distance or a timeLimit, or raise --max-open.",
    )


TRACE_KIND = FileKind("trace", rb'<observation format="')
PARTIES = ("client", "server")


class WatchOptions(Struct, frozen=True):
    """The options for watching a run, as they were given. `observe` is a port."""

    properties: Path | None = None
    trace: Path | None = None
    max_open: int = MAX_OPEN
    observe: int | None = None
    parties: tuple[str, str] = PARTIES

    @property
    def is_wanted(self) -> bool:
        return bool(self.properties or self.trace or self.observe is not None)

    def targets(self) -> list[Target]:
        return [Target(self.trace, TRACE_KIND)] if self.trace else []
