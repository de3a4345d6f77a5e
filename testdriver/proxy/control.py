"""The methods of the control server. A request only ever names a program; its command comes from the config."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from testdriver import __version__
from testdriver.core.text import show_value
from testdriver.faults.environment import VARIABLE
from testdriver.faults.model import FailureModel
from testdriver.proxy.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, Method, RpcError
from testdriver.transport.process import describe_status
from testdriver.transport.service import Program, Service

T = TypeVar("T")
_POLL_SECONDS = 0.01


class _Model(msgspec.Struct, forbid_unknown_fields=True):
    seed: int
    MTBF: int
    MFD: int


class _Spawn(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    id: str
    failure_model: _Model | None = None


class _Kill(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    signal: Literal["SIGTERM", "SIGINT", "SIGKILL"] = "SIGTERM"


def _read(params: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(params, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RpcError(INVALID_PARAMS, str(error)) from None


def _variables(model: _Model | None) -> dict[str, str]:
    try:
        return {VARIABLE: str(FailureModel(model.seed, model.MTBF, model.MFD))} if model else {}
    except ValueError as error:
        raise RpcError(INVALID_PARAMS, f"failureModel: {error}") from None


class Control:
    """The programs that the server may start, by default in `folder`. `say` hears what they print."""

    def __init__(self, programs: Mapping[str, Program], folder: Path, say: Callable[[str], None]) -> None:
        self._programs = programs
        self._folder = folder
        self._say = say
        self._started: dict[str, Service] = {}
        self.methods: dict[str, Method] = {"ping": self._ping, "spawn": self._spawn, "kill": self._kill}

    async def stop_all(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(service.stop) for service in self._started.values()))

    def _is_running(self, name: str) -> bool:
        return name in self._started and self._started[name].status is None

    def _program(self, name: str) -> Program:
        if name not in self._programs:
            raise RpcError(INVALID_REQUEST, f"the configuration file names no program {show_value(name, 80)}")
        return self._programs[name]

    async def _ping(self, params: Any) -> dict[str, Any]:
        running = list(filter(self._is_running, self._programs))
        return {"testdriver": __version__, "programs": list(self._programs), "running": running}

    async def _spawn(self, params: Any) -> dict[str, Any]:
        request = _read(params, _Spawn)
        name, variables = request.id, _variables(request.failure_model)
        program = self._program(name)
        if self._is_running(name):
            raise RpcError(INVALID_REQUEST, f"{name} is already running")
        is_ready = not program.ready

        def on_line(line: str) -> None:
            nonlocal is_ready
            is_ready = is_ready or program.ready in line
            self._say(f"[{name}] {line}")

        if ended := self._started.get(name):
            # What it left behind may hold its port.
            ended.stop("SIGKILL")
        try:
            service = Service(program.command, program.folder or self._folder, program.environment | variables, on_line)
        except (OSError, ValueError) as error:
            problem = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
            raise RpcError(INTERNAL_ERROR, f"{name} cannot start: {problem}") from None
        self._started[name] = service
        self._say(f"Started {name}" + (f" with faults: {VARIABLE}={variables[VARIABLE]}" if variables else ""))
        deadline = time.monotonic() + (program.timeout or math.inf)
        while not is_ready and service.status is None and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        if not is_ready:
            status = service.status
            await asyncio.to_thread(service.stop)
            if status is None or not is_ready:
                how = f"ran for {program.timeout:g} s" if status is None else describe_status(status)
                problem = f"{name} {how} without printing {show_value(program.ready)}"
                raise RpcError(INTERNAL_ERROR, problem, {"output": service.last_lines})
        return {"id": name, "pid": service.pid}

    async def _kill(self, params: Any) -> dict[str, Any]:
        request = _read(params, _Kill)
        self._program(request.id)
        if not self._is_running(request.id):
            raise RpcError(INVALID_REQUEST, f"{request.id} is not running")
        status = await asyncio.to_thread(self._started[request.id].stop, request.signal)
        self._say(f"Stopped {request.id}")
        return {"id": request.id, "status": status}
