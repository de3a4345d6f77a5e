"""The project's programs and links that an executor needs. served.py starts them, and project/needs.py finds them."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from testdriver.transport.program import Program


def _variable(prefix: str, name: str) -> str:
    return prefix + re.sub(r"\W", "_", name, flags=re.ASCII).upper()


def link_variable(name: str) -> str:
    """The environment variable that has the address of a link."""
    return _variable("TESTDRIVER_LINK_", name)


def port_variable(name: str) -> str:
    """The environment variable that has the port of a program."""
    return _variable("TESTDRIVER_PORT_", name)


class Servers(Struct, frozen=True, omit_defaults=True):
    """`programs` are in the order in which they start. `links` holds the `[links.NAME]` tables as JSON."""

    programs: dict[str, Program] = {}
    links: dict[str, dict[str, Any]] = {}

    @property
    def with_fixed_port(self) -> list[str]:
        """The names of those that cannot run twice at once."""
        programs = [name for name, program in self.programs.items() if program.port != 0]
        return [*programs, *(name for name, link in self.links.items() if link["listen"])]

    def source_files(self) -> list[Path]:
        return [file for program in self.programs.values() for file in program.source_files()]
