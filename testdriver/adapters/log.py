"""The protocol's JSON log, and the runner's messages on stderr."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from testdriver.adapters.targets import LOG_KIND
from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.core.text import visible_lines
from testdriver.files.guard import Target
from testdriver.record.folders import folders_of_run

LEVELS = ("debug", "info", "warn", "error")


class Log:
    """`mask` hides what is private in the saved log. A run replaces it by its own, which knows more."""

    def __init__(self, level: str = "info") -> None:
        self.level = level
        self.mask = Mask(folders_of_run(str(Path.cwd())))
        self._events: list[dict[str, Any]] = []

    def say(self, level: str, message: str) -> None:
        if LEVELS.index(level) >= LEVELS.index(self.level):
            print(f"[{level.upper()}] [run-tests]: {visible_lines(message)}", file=sys.stderr, flush=True)

    def event(self, kind: str, data: Any = None, level: str = "INFO") -> None:
        event = {"timestamp": time.time_ns() // 1_000_000, "level": level, "type": kind}
        self._events.append(event if data is None else event | {"data": data})

    def custom(self, kind: str, data: Any = None) -> None:
        self.event("CUSTOM", {"type": kind} if data is None else {"type": kind, "data": data}, "DEBUG")

    def fatal(self, message: str) -> None:
        self.event("MESSAGE", message, "ERROR")
        self.say("error", message)

    def save(self, path: Path) -> None:
        events = self.mask.hide(self._events)
        try:
            Target(path, LOG_KIND).write(json.dumps({"logs": events}, indent=2).encode() + b"\n")
        except UserError as error:
            self.say("warn", error.message)
        except OSError as error:
            self.say("warn", f"cannot write the log {path}: {error.strerror}")
