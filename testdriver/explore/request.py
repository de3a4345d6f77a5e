"""What `explore` is asked to do, beyond the executors and suites that any data run names."""

from pathlib import Path

from msgspec import Struct

DEFAULT_COUNT = 10_000


class ExploreOptions(Struct, frozen=True):
    """The options as they were given. `count` and `seconds` are for all suites together."""

    count: int | None = None
    seconds: float | None = None
    vary: tuple[str, ...] = ()
    fix: tuple[str, ...] = ()
    generate: str | None = None
    keep: Path | None = None
    reference: str | None = None
    state: Path | None = None
