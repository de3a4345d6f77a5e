"""The methods of the control server. A request only ever names a program; its command comes from the config."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar

import msgspec

from testdriver import __version__
from testdriver.core.errors import UserError
from testdriver.faults.environment import VARIABLE
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.faults.model import FailureModel
from testdriver.proxy.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, Method, RpcError
from testdriver.proxy.network import Network
from testdriver.proxy.spawning import FaultyPrograms
from testdriver.transport.programs import NotReady

T = TypeVar("T")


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


class _Link(msgspec.Struct, forbid_unknown_fields=True):
    id: str


class _Slow(ImpairmentOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str


def _read(params: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(params, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RpcError(INVALID_PARAMS, str(error)) from None


def _failure_model(model: _Model) -> FailureModel:
    try:
        return FailureModel(model.seed, model.MTBF, model.MFD)
    except ValueError as error:
        raise RpcError(INVALID_PARAMS, f"failureModel: {error}") from None


def _with_rpc_errors(method: Callable[[Any], Awaitable[Any]]) -> Method:
    async def call(params: Any) -> Any:
        try:
            return await method(params)
        except NotReady as error:
            data = None if error.output is None else {"output": error.output}
            raise RpcError(INTERNAL_ERROR, error.message, data) from None
        except UserError as error:
            raise RpcError(INVALID_REQUEST, error.message) from None

    return call


class Control:
    """What a client may do to a network. `say` hears what was done."""

    def __init__(self, network: Network, faulty: FaultyPrograms, say: Callable[[str], None]) -> None:
        self._network = network
        self._faulty = faulty
        self._say = say
        methods = {"ping": self._ping, "spawn": self._spawn, "kill": self._kill}
        methods |= {"cut": self._cut, "slow": self._slow, "restore": self._restore}
        self.methods = {name: _with_rpc_errors(method) for name, method in methods.items()}

    async def _ping(self, params: Any) -> dict[str, Any]:
        programs, urls = self._network.programs, self._network.urls
        running = list(filter(programs.is_running, programs.declared))
        links = {"links": urls} if urls else {}
        return {"testdriver": __version__, "programs": list(programs.declared), "running": running, **links}

    async def _spawn(self, params: Any) -> dict[str, Any]:
        request = _read(params, _Spawn)
        name = request.id
        if request.failure_model:
            model = _failure_model(request.failure_model)
            pid = await self._faulty.start(name, model)
            self._say(f"Started {name} with faults: {VARIABLE}={model}")
        else:
            await self._faulty.hits_once_ended(name)
            pid = await self._network.start(name)
            self._say(f"Started {name}")
        return {"id": name, "pid": pid}

    async def _kill(self, params: Any) -> dict[str, Any]:
        request = _read(params, _Kill)
        status = await self._network.stop(request.id, request.signal)
        self._say(f"Stopped {request.id}")
        hits = await self._faulty.hits_once_ended(request.id)
        return {"id": request.id, "status": status} | ({} if hits is None else {"faults": hits})

    async def _cut(self, params: Any) -> dict[str, Any]:
        name = _read(params, _Link).id
        await self._network.cut(name)
        return self._state_of(name)

    async def _slow(self, params: Any) -> dict[str, Any]:
        if isinstance(params, dict):
            params = {key: each if key == "id" or isinstance(each, list) else [each] for key, each in params.items()}
        request = _read(params, _Slow)
        given = ImpairmentOptions(*(getattr(request, name) for name in ImpairmentOptions.__struct_fields__))
        await self._network.slow(request.id, given)
        return self._state_of(request.id)

    async def _restore(self, params: Any) -> dict[str, Any]:
        name = _read(params, _Link).id
        await self._network.restore(name)
        return self._state_of(name)

    def _state_of(self, name: str) -> dict[str, Any]:
        state = str(self._network.link(name).state)
        self._say(f"The link to {name}: {state}")
        return {"id": name, "state": state}
