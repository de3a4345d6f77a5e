"""Named programs, such as those of the `[programs.NAME]` tables: started, awaited and stopped by name."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from testdriver.core.commands import join_words, words_of
from testdriver.core.errors import UserError
from testdriver.core.text import did_you_mean, show_value
from testdriver.transport.process import describe_status
from testdriver.transport.program import PORT_MARK, Program
from testdriver.transport.service import Service
from testdriver.transport.tcp import accepts_connections, free_port

_POLL_SECONDS = 0.01


class WrongProgram(UserError):
    """There is no program of that name, or it already is as it was asked to become."""


class NotReady(UserError):
    """A program did not start, or gave no sign of readiness. `output` has its last lines, if it ran at all."""

    def __init__(self, message: str, output: Sequence[str] | None = None) -> None:
        super().__init__(message, "\n".join(output or ()))
        self.output = output


class Programs:
    """The programs that may be started, by default in `folder`. End with `stop_all`.

    `on_line` hears a program's name and each line that it prints, from another thread. Each runs as a `service_type`.
    """

    def __init__(
        self,
        declared: Mapping[str, Program],
        folder: Path,
        on_line: Callable[[str, str], None],
        service_type: type[Service] = Service,
    ) -> None:
        self._service_type = service_type
        self.declared = dict(declared)
        self._folder = folder
        self._on_line = on_line
        self._started: dict[str, Service] = {}
        self._ports: dict[str, int] = {}

    def program(self, name: str) -> Program:
        if name not in self.declared:
            problem = f"the configuration file names no program {show_value(name, 80)}"
            raise WrongProgram(problem, did_you_mean(name, list(self.declared)))
        return self.declared[name]

    def port(self, name: str) -> int | None:
        """Where it listens. For `port = 0` a free port is chosen once, so that a restart keeps it."""
        declared = self.program(name).port
        if declared == 0 and name not in self._ports:
            self._ports[name] = free_port()
        return self._ports.get(name, declared)

    def service(self, name: str) -> Service | None:
        """Its latest process, which may have ended."""
        return self._started.get(name)

    def is_running(self, name: str) -> bool:
        return name in self._started and self._started[name].status is None

    async def start(self, name: str, variables: Mapping[str, str] | None = None, port: int | None = None) -> Service:
        """Returns once it is ready. `variables` add to its own, and `port` stands in for its own.

        Raises WrongProgram and NotReady.
        """
        program, port = self.program(name), port or self.port(name)
        # Another server on its port would pass for it, with whatever state that one has.
        is_port_taken = not self.is_running(name) and port is not None and await self._is_port_taken(name, port)
        if self.is_running(name):
            raise WrongProgram(f"{name} is already running")
        if is_port_taken:
            raise NotReady(f"{name} cannot start: something else listens on its port {port}")
        if ended := self._started.get(name):
            ended.stop()
        has_printed = not program.ready

        def on_line(line: str) -> None:
            nonlocal has_printed
            has_printed = has_printed or program.ready in line
            self._on_line(name, line)

        async def missing_sign() -> str:
            if not has_printed:
                return f"printing {show_value(program.ready)}"
            return "" if port is None or await accepts_connections(port) else f"listening on port {port}"

        service = self._started[name] = self._launch(name, variables or {}, port, on_line)
        deadline = time.monotonic() + (program.timeout or math.inf)
        while missing := await missing_sign():
            status = service.status
            if status is not None or time.monotonic() >= deadline:
                await asyncio.to_thread(service.stop)
                # A program that has ended may have printed its sign last of all.
                if status is not None and not await missing_sign():
                    break
                how = f"ran for {program.timeout:g} s" if status is None else describe_status(status)
                raise NotReady(f"{name} {how} without {missing}", service.last_lines)
            await asyncio.sleep(_POLL_SECONDS)
        return service

    def launch(self, name: str, variables: Mapping[str, str]) -> Service:
        """Starts a program that is a client, and so waits for no sign. The caller stops it."""
        return self._launch(name, variables, self.port(name), lambda line: self._on_line(name, line))

    async def stop(self, name: str, signal_name: str = "SIGTERM") -> int:
        """Sends it this signal, and returns its exit status once it has ended. Raises WrongProgram."""
        self.program(name)
        if not self.is_running(name):
            raise WrongProgram(f"{name} is not running")
        return await asyncio.to_thread(self._started[name].stop, signal_name)

    async def stop_all(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(service.stop) for service in self._started.values()))

    async def _is_port_taken(self, name: str, port: int) -> bool:
        if ended := self._started.get(name):
            # What it left behind may hold the port.
            await asyncio.to_thread(ended.stop)
        return await accepts_connections(port)

    def _launch(
        self, name: str, variables: Mapping[str, str], port: int | None, on_line: Callable[[str], None]
    ) -> Service:
        program = self.program(name)

        def filled(text: str) -> str:
            return text if port is None else text.replace(PORT_MARK, str(port))

        words = words_of(program.command)
        command = join_words(list(map(filled, words))) if words else filled(program.command)
        environment = {key: filled(value) for key, value in program.environment.items()} | dict(variables)
        try:
            return self._service_type(command, program.folder or self._folder, environment, on_line)
        except (OSError, ValueError) as error:
            problem = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
            raise NotReady(f"{name} cannot start: {problem}") from None
