"""A feature as it will run: Background, outlines and macros are already written out."""

from dataclasses import dataclass, field
from pathlib import Path

MAX_FILE_BYTES = 8 << 20
WEB_SOCKETS, CONTEXT, TIMERS = "Web Sockets", "Chorus Context", "Timers"
HANDLERS = (WEB_SOCKETS, CONTEXT, TIMERS)
DIRECTIVE = "#!"


@dataclass(frozen=True, slots=True)
class Step:
    """Patterns see `text` alone. A step with `children` is the call of a macro."""

    keyword: str
    text: str
    path: Path
    line: int
    children: tuple["Step", ...] = ()


@dataclass(frozen=True)
class Scenario:
    name: str
    tags: tuple[str, ...]
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Settings:
    """What properties files can set. `scope` is FEATURE or SCENARIO; None leaves it to where the server starts."""

    port: int = 9080
    step_timeout: float = 60
    connect_timeout: float = 60
    scope: str | None = None
    context: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Feature:
    """One configuration of one file."""

    name: str
    path: Path
    handlers: frozenset[str]
    start: tuple[Step, ...]
    scenarios: tuple[Scenario, ...]
    end: tuple[Step, ...]
    settings: Settings
