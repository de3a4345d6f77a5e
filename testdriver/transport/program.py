"""The table `[programs.NAME]`. It stands apart from `programs`, since reading a config must not load asyncio."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from testdriver.core.commands import Command, words_of

PORT_MARK = "{port}"


class Program(Struct):
    """How to start a program, and its signs of readiness, which it must give within `timeout` seconds.

    `ready` is text that it prints, and `port` is where it accepts connections; 0 picks a free one.
    A program that `reads_failure_model` injects the faults of WS_FAILURE_MODEL by itself.
    """

    command: Command
    folder: Path | None = None
    environment: dict[str, str] = {}
    ready: str = ""
    timeout: Annotated[float, Meta(ge=0, le=1e9)] = 30
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    reads_failure_model: bool = False

    def source_files(self) -> list[Path]:
        """Files that may hold its code. Those that do not exist are passed over."""
        return [(self.folder or Path()) / word for word in words_of(self.command) or self.command.split()]

    @property
    def is_told_its_port(self) -> bool:
        return any(PORT_MARK in text for text in (str(self.command), *self.environment.values()))
