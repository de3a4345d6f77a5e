"""A feature as it will run: Background, outlines and macros are already written out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from testdriver.core.doubts import Doubt

MAX_FILE_BYTES = 8 << 20
WEB_SOCKETS, CONTEXT, TIMERS = "Web Sockets", "Chorus Context", "Timers"
PROCESSES, SELENIUM = "Processes", "Selenium"
HANDLERS = (WEB_SOCKETS, CONTEXT, TIMERS, PROCESSES, SELENIUM)
FEATURE, SCENARIO = "FEATURE", "SCENARIO"
# The name in a property that stands for every process or browser.
DEFAULT = "default"
DIRECTIVE = "#!"

# Takes a doubt, or the text of a warning.
Tell = Callable[[Doubt | str], None]


@dataclass(frozen=True, slots=True)
class Step:
    """One step. Patterns do not see its `keyword`. A step with `children` is the call of a macro.

    `remark` is an ending such as ` #general`, which may be the rest of the text or a comment; see `comments.py`.
    """

    keyword: str
    text: str
    path: Path
    line: int
    remark: str = ""
    children: tuple["Step", ...] = ()

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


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
    """The properties `selenium.NAME.`. `doubt` is raised when the browser is opened, if they ask for another one."""

    flags: tuple[str, ...]
    scope: str | None
    doubt: Doubt | None = None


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
    """One configuration of one file. `left_out` are the scenarios that were not selected.

    `step_like` are the lines of its description that start as a step does.
    """

    name: str
    path: Path
    handlers: frozenset[str]
    start: tuple[Step, ...]
    scenarios: tuple[Scenario, ...]
    end: tuple[Step, ...]
    settings: Settings
    configuration: str = ""
    left_out: tuple[Scenario, ...] = ()
    step_like: tuple[Step, ...] = ()
