"""Finds the programs and links of a project that an executor needs.

Its `needs` says so. Without that key, it needs each one whose address it mentions, in its table or in a script that the
table names. The address of `[programs.db]` with `port = 6379` is mentioned by `6379`, `TESTDRIVER_PORT_DB` or `://db`.
A link brings the program that it leads to, and a program brings what it mentions in turn.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.servers import Servers, link_variable, port_variable
from testdriver.driver.sources import SCRIPT_SUFFIXES
from testdriver.project.config import ConfigFile
from testdriver.project.network import network_of
from testdriver.transport.program import Program


def _text_of(table: Any, files: Iterable[Path]) -> str:
    texts = [msgspec.json.encode(table, enc_hook=lambda _: None).decode()]
    for file in files:
        with suppress(OSError, ValueError):
            if file.suffix in SCRIPT_SUFFIXES:
                texts.append(file.read_text("utf-8", errors="replace"))
    return "\n".join(texts)


def _mentions(text: str, variable: str, port: int | None) -> bool:
    signs = [variable, str(port)] if port else [variable]
    return re.search(rf"(?<![\w.])(?:{'|'.join(signs)})(?!\w)", text) is not None


class _Search:
    """Collects what is needed. A program comes after those that it needs itself."""

    def __init__(self, project: ConfigFile) -> None:
        self._project = project
        self._plan = network_of(project)
        self._visited: set[str] = set()
        self.programs: dict[str, Program] = {}
        self.links: dict[str, Any] = {}

    def add_executor(self, executor: Executor) -> None:
        for member in executor.members:
            self.add_executor(member)
        for name in executor.needs or ():
            self._add_named(name, executor)
        if executor.needs is None and not executor.members:
            self._add_mentioned(_text_of(executor, executor.source_files()))

    def _names(self) -> Iterator[str]:
        yield from self._project.config.links
        yield from self._plan.programs

    def _add_named(self, name: str, executor: Executor) -> None:
        if name in self._project.config.links:
            self._add_link(name)
        elif name in self._plan.programs:
            self._add_program(name)
        else:
            problem = f"the executor '{executor.name}' needs '{name}', which is neither a program nor a link"
            raise DataError(self._project.path, problem, hint=did_you_mean(name, list(self._names())))

    def _add_mentioned(self, text: str) -> None:
        links, hosts = self._project.config.links, set(re.findall(r"://(?:[^\s/@]*@)?([\w.-]+)(?![\w.:-])", text))
        for name, link in links.items():
            if name in hosts or _mentions(text, link_variable(name), link.listen):
                self._add_link(name)
        for name, program in self._plan.programs.items():
            is_host = name in hosts and name not in links
            if program.port is not None and (is_host or _mentions(text, port_variable(name), program.port)):
                self._add_program(name)

    def _add_link(self, name: str) -> None:
        self.links[name] = msgspec.to_builtins(self._project.config.links[name])
        if program := next(link.program for link in self._plan.links if link.name == name):
            self._add_program(program)

    def _add_program(self, name: str) -> None:
        if name not in self._visited:
            self._visited.add(name)
            program = self._plan.programs[name]
            self._add_mentioned(_text_of(program, program.source_files()))
            self.programs[name] = program


def with_servers(executor: Executor, project: ConfigFile) -> Executor:
    search = _Search(project)
    search.add_executor(executor)
    is_alone = not (search.programs or search.links)
    return executor if is_alone else executor.changed(servers=Servers(search.programs, search.links))
