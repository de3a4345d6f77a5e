"""A feature as it will run: Background, outlines and macros are already written out."""

from dataclasses import dataclass, field
from pathlib import Path

MAX_FILE_BYTES = 8 << 20
WEB_SOCKETS, CONTEXT, TIMERS = "Web Sockets", "Chorus Context", "Timers"
PROCESSES, SELENIUM = "Processes", "Selenium"
HANDLERS = (WEB_SOCKETS, CONTEXT, TIMERS, PROCESSES, SELENIUM)
FEATURE, SCENARIO = "FEATURE", "SCENARIO"
# The name in a property that stands for every process or browser.
DEFAULT = "default"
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
class ProcessSettings:
    """The properties `processes.NAME.`. Times are in seconds, and `command` is empty if they name no program."""

    command: str
    scope: str | None
    is_enabled: bool
    check_delay: float
    read_timeout: float
    end_timeout: float
    logs_stdout: bool
    logs_stderr: bool
    log_folder: Path
    appends_to_logs: bool
    makes_log_folder: bool


@dataclass(frozen=True)
class BrowserSettings:
    """The properties `selenium.NAME.`."""

    flags: tuple[str, ...]
    scope: str | None


@dataclass(frozen=True)
class Settings:
    """What properties files can set. `scope` is FEATURE or SCENARIO; None leaves it to where the server starts."""

    port: int = 9080
    step_timeout: float = 60
    connect_timeout: float = 60
    scope: str | None = None
    context: dict[str, str] = field(default_factory=dict)
    processes: dict[str, ProcessSettings] = field(default_factory=dict)
    browsers: dict[str, BrowserSettings] = field(default_factory=dict)


@dataclass(frozen=True)
class Feature:
    """One configuration of one file. `left_out` are the scenarios that were not selected."""

    name: str
    path: Path
    handlers: frozenset[str]
    start: tuple[Step, ...]
    scenarios: tuple[Scenario, ...]
    end: tuple[Step, ...]
    settings: Settings
    configuration: str = ""
    left_out: tuple[Scenario, ...] = ()
