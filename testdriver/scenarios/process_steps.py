"""The steps of `Uses: Processes`: programs that a feature starts, reads, writes to and stops."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from testdriver.core.errors import UserError
from testdriver.core.text import did_you_mean, plural, show_value
from testdriver.files.guard import Target
from testdriver.scenarios.builtin_steps import BuiltIn, compiled
from testdriver.scenarios.definitions import Call, Definition
from testdriver.scenarios.model import DEFAULT, FEATURE, PROCESSES, Feature, ProcessSettings
from testdriver.scenarios.patterns import TOO_SLOW, BadPattern, StepPattern
from testdriver.scenarios.process_log import LOG_KIND, ProcessLog
from testdriver.scenarios.process_names import (
    NAME,
    START_LISTED,
    START_NAMED,
    START_UNNAMED,
    listed,
    names_given,
    numbered,
)
from testdriver.scenarios.server import ServerSetup, StepServer
from testdriver.scenarios.status import Status, StepEnded
from testdriver.transport.dialer import URL_VARIABLE
from testdriver.transport.piped_service import PipedService, UnreadOutput
from testdriver.transport.process import describe_status
from testdriver.transport.program import Program
from testdriver.transport.programs import Programs

MATCH_VARIABLE = "ProcessesHandler.match"
_PROCESS = f"(?:the process )?(?:named )?{NAME}"
_READ = rf".*read (the line )?'(.*)' from (?:the )?{NAME} process( std error)?(?: within (\d{{1,9}}) seconds?)?"
_POLL_SECONDS = 0.02
_STOP_CHECK_SECONDS = 5


@dataclass(frozen=True)
class _Process:
    config: str
    settings: ProcessSettings
    scope: str
    service: PipedService


async def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
    return condition()


class Processes:
    """The processes of one feature. `scope` is that of a process whose properties give none.

    `status_elsewhere` has the exit status, or None, of each process of a name that was started in another way.
    """

    def __init__(
        self,
        feature: Feature,
        server: StepServer,
        setup: ServerSetup,
        on_line: Callable[[str, str], None],
        status_elsewhere: Callable[[str], list[int | None]],
    ) -> None:
        self.scope = FEATURE
        self._status_elsewhere = status_elsewhere
        self._feature, self._server, self._setup = feature, server, setup
        self._programs = Programs({}, setup.folder, on_line, PipedService)
        self._started: dict[str, _Process] = {}
        self._logged: set[str] = set()

    def steps(self) -> list[Definition]:
        def step(pattern: str, action: Callable[..., Awaitable[str | None]], for_clients: bool = False) -> BuiltIn:
            return BuiltIn(PROCESSES, pattern, action, for_clients)

        return [
            step(START_UNNAMED, self._start_unnamed, for_clients=True),
            step(START_NAMED, self._start, for_clients=True),
            step(START_LISTED, self._start_listed, for_clients=True),
            step(f".*stop (?:the )?process (?:named )?{NAME}.*", self._stop, for_clients=True),
            step(r"Processes connect [\w, -]+", self._refuse_remoting),
            step(f".*?{_PROCESS} is running", self._check_running),
            step(f".*?{_PROCESS} is not running", self._check_not_running),
            step(f".*?{_PROCESS} (?:is|has) (?:stopped|terminated).*", self._check_stopped),
            step(rf".*wait for (?:(?:up to )?(\d{{1,9}}) seconds for )?{_PROCESS} to (?:stop|terminate).*", self._wait),
            step(f".*write (the line )?'(.*)' to (?:the )?{NAME} process", self._write),
            _ReadStep(self.read),
        ]

    async def end(self, scope: str) -> None:
        """Stop and forget the processes of this scope."""
        names = [name for name, process in self._started.items() if process.scope == scope]
        await asyncio.gather(*(asyncio.to_thread(self._started.pop(name).service.stop) for name in names))
        if scope == FEATURE:
            # Also any whose start was cut short.
            await self._programs.stop_all()

    async def _start_unnamed(self, config: str) -> str | None:
        earlier = Counter(process.config for process in self._started.values())[config]
        return await self._start(config, numbered(config, earlier))

    async def _start_listed(self, names: str) -> None:
        for config, name in listed(names):
            await self._start(config, name)

    async def _start(self, config: str, name: str) -> str | None:
        all_settings = self._feature.settings.processes
        settings = all_settings.get(config) or all_settings[DEFAULT]
        if not settings.is_enabled:
            return f"not started, since {config} is not enabled"
        self._programs.declared[name] = self._program(config, settings)
        # Faults are injected at our end, where they are recorded; a client of ours would add its own.
        variables = {URL_VARIABLE: self._server.url, "WS_FAILURE_MODEL": ""} if self._server.address else {}
        try:
            service = await self._programs.start(name, variables)
        except UserError as error:
            raise StepEnded(error.message, detail=error.hint) from None
        assert isinstance(service, PipedService)
        self._started[name] = _Process(config, settings, settings.scope or self.scope, service)
        if settings.logs_stdout:
            self._log(service.stdout, f"{name}-out", settings)
        if settings.logs_stderr:
            self._log(service.stderr, f"{name}-err", settings)
        if await _comes_true(lambda: service.status is not None, settings.check_delay) and service.status:
            status = await asyncio.to_thread(service.stop)
            raise StepEnded(f"{name} {describe_status(status)}", detail="\n".join(service.last_lines))
        return None

    def _program(self, config: str, settings: ProcessSettings) -> Program:
        if config in self._setup.programs and (config not in self._feature.settings.processes or not settings.command):
            return self._setup.programs[config]
        if not settings.command:
            hint = did_you_mean(config, [*self._feature.settings.processes, *self._setup.programs])
            places = f"processes.{config}.pathToExecutable, processes.{config}.mainclass nor [programs.{config}]"
            raise StepEnded(f"there is neither {places}. {hint}".strip())
        self._setup.mask.add_command(settings.command)
        return Program(settings.command)

    def _log(self, output: UnreadOutput, name: str, settings: ProcessSettings) -> None:
        feature = self._feature
        path = settings.log_folder / ("-".join(filter(None, [feature.path.stem, feature.configuration, name])) + ".log")
        if not settings.makes_log_folder and not settings.log_folder.is_dir():
            raise StepEnded(f"the logDirectory {settings.log_folder} does not exist, and createLogDir is false")
        try:
            # A restart must not wipe out what led to it.
            log = Target(path, LOG_KIND).open(append=settings.appends_to_logs or name in self._logged)
        except UserError as error:
            self._setup.warn(error.message)
            return
        self._logged.add(name)
        output.copy_to(ProcessLog(log, self._setup.mask))

    def _named(self, name: str) -> _Process:
        if name in self._started:
            return self._started[name]
        if self._status_elsewhere(name):
            raise StepEnded(f"{name} was not started by `start a {name} process`, which this step needs")
        raise StepEnded(f"no process named {name} was started. {did_you_mean(name, list(self._started))}".strip())

    def _status_of(self, name: str) -> list[int | None]:
        """The exit status, or None, of each process of this name, however it was started. There must be one."""
        elsewhere = self._status_elsewhere(name)
        return elsewhere if elsewhere and name not in self._started else [self._named(name).service.status, *elsewhere]

    def _known_names(self) -> set[str]:
        """Return the names that the feature, its properties or the project give to a process."""
        feature = self._feature
        steps = [step for scenario in (*feature.scenarios, *feature.left_out) for step in scenario.steps]
        given = names_given([*feature.start, *steps, *feature.end], Counter())
        configs = feature.settings.processes.keys() - {DEFAULT}
        return {*given, *configs, *self._setup.programs, *self._programs.declared}

    async def _stop(self, name: str) -> None:
        await asyncio.to_thread(self._named(name).service.stop)
        # Lets the server see its connection close, so that the next step does not find it still there.
        await asyncio.sleep(_POLL_SECONDS)

    async def _refuse_remoting(self) -> None:
        raise StepEnded("`Processes connect` needs Remoting, which is not supported", Status.UNDEFINED)

    async def _check_running(self, name: str) -> None:
        statuses = self._status_of(name)
        if None not in statuses:
            raise StepEnded(f"{name} {describe_status(statuses[0] or 0)}")

    async def _check_not_running(self, name: str) -> str | None:
        if name in self._started or self._status_elsewhere(name):
            await self._check_stopped(name)
            return None
        # Chorus lets any name pass, and so a misspelt one.
        if name not in (known := self._known_names()):
            problem = f"no step, property or [programs.{name}] names a process {name}"
            raise StepEnded(f"{problem}. {did_you_mean(name, sorted(known))}".strip())
        return f"no process named {name} was started"

    async def _check_stopped(self, name: str) -> None:
        await self._wait(str(_STOP_CHECK_SECONDS), name)

    async def _wait(self, seconds: str | None, name: str) -> None:
        settings = self._started[name].settings if name in self._started else self._feature.settings.processes[DEFAULT]
        limit = int(seconds) if seconds else settings.end_timeout
        if not await _comes_true(lambda: None not in self._status_of(name), limit):
            raise StepEnded(f"{name} is still running after {limit:g} s")

    async def _write(self, as_line: str | None, text: str, name: str) -> None:
        await self._check_running(name)
        try:
            await asyncio.to_thread(self._named(name).service.write, f"{text}\n" if as_line else text)
        except OSError as error:
            raise StepEnded(f"cannot write to {name}: {error.strerror}") from None

    async def read(self, as_line: str | None, source: str, name: str, stderr: str | None, seconds: str | None) -> str:
        """The first unread line that matches."""
        process = self._named(name)
        output = process.service.stderr if stderr else process.service.stdout
        limit = int(seconds) if seconds else process.settings.read_timeout
        try:
            return await _first_match(output, StepPattern(source), bool(as_line), limit)
        except BadPattern as error:
            raise StepEnded(f"the pattern is invalid: {error}") from None
        except TimeoutError:
            raise StepEnded(f"the pattern {TOO_SLOW}") from None


async def _first_match(output: UnreadOutput, pattern: StepPattern, is_whole_line: bool, seconds: float) -> str:
    matches = pattern.match if is_whole_line else pattern.search
    deadline, last = time.monotonic() + seconds, None
    while True:
        has_ended, pause_at = output.has_ended, time.monotonic() + _POLL_SECONDS
        while (line := output.take_line()) is not None:
            if matches(line):
                return line
            last = line
            if time.monotonic() > pause_at:
                break
        if not is_whole_line and (prompt := output.take_unfinished(matches)):
            return prompt
        is_exhausted = has_ended and line is None
        if is_exhausted or time.monotonic() >= deadline:
            facts = ["the output ended without a match" if is_exhausted else f"nothing matched within {seconds:g} s"]
            facts += [] if last is None else [f"the last line was {show_value(last, 200)}"]
            facts += [f"{plural(output.dropped, 'line')} went unread past the limit"] if output.dropped else []
            raise StepEnded("; ".join(facts))
        await asyncio.sleep(_POLL_SECONDS if line is None else 0)


class _ReadStep(Definition):
    """The step that reads a process's output. It needs a class of its own because it sets a variable."""

    owner = PROCESSES

    def __init__(self, read: Callable[..., Awaitable[str]]) -> None:
        self.pattern = compiled(_READ)
        self._read = read

    async def run(self, call: Call) -> str:
        line = call.context[MATCH_VARIABLE] = await self._read(*call.arguments)
        return line
