"""A step client for `testdriver scenarios`, or for Chorus itself.

client = StepClient("shop")

@client.step(r".*add (\\d+) apples")
def add(count, context): ...

client.run()
"""

import asyncio
import inspect
import json
import os
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from testdriver.core.errors import UserError
from testdriver.faults.environment import wrap_from_environment
from testdriver.transport.channel import CannotConnect, Channel, ChannelClosed, ChannelInfo
from testdriver.transport.websocket import connect

__all__ = ["StepClient"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DEFAULT_URL = "ws://127.0.0.1:9080"
_REDIAL_SECONDS = 0.1
_POLICY_VIOLATION = 1008
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class _Step:
    function: Callable[..., Any]
    parameters: Mapping[str, inspect.Parameter]
    published: dict[str, Any]

    def call(self, groups: list[str | None], context: dict[str, Any]) -> Any:
        if "context" not in self.parameters:
            return self.function(*groups)
        position = list(self.parameters).index("context")
        if position <= len(groups) and self.parameters["context"].kind != inspect.Parameter.KEYWORD_ONLY:
            return self.function(*groups[:position], context, *groups[position:])
        return self.function(*groups, context=context)


class StepClient:
    """`name` is how features refer to this client."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._steps: dict[str, _Step] = {}

    def step(
        self, pattern: str, *, retry_duration: float = 0, retry_interval: float = 0.1, pending: str | None = None
    ) -> Callable[[_Function], _Function]:
        """Publishes a function, plain or async. Times are in seconds.

        It gets the pattern's groups as strings, and the variables as a dict if it has a parameter
        named `context`. It fails by raising. What it returns becomes `lastResult`.
        """
        if not isinstance(pattern, str):
            raise TypeError('a step needs a pattern: @client.step(r"...")')

        def publish(function: _Function) -> _Function:
            step_id = f"{self.name}-{len(self._steps) + 1}"
            published = {
                "stepId": step_id,
                "pattern": pattern,
                "technicalDescription": getattr(function, "__qualname__", None),
                "pendingMessage": pending,
                "retryDuration": round(1000 * retry_duration),
                "retryInterval": round(1000 * retry_interval),
            }
            self._steps[step_id] = _Step(function, inspect.signature(function).parameters, published)
            return function

        return publish

    def run(self, url: str | None = None, *, reconnect: bool = False) -> None:
        """`serve`, for a program that has no event loop. If it cannot connect, the program exits with a message."""
        try:
            asyncio.run(self.serve(url, reconnect=reconnect))
        except ConnectionError as error:
            raise SystemExit(f"error: {error}") from None

    async def serve(self, url: str | None = None, *, reconnect: bool = False) -> None:
        """Runs steps, one at a time, until the server closes the connection. Raises ConnectionError.

        `url` defaults to TESTDRIVER_URL, and then to port 9080 of this machine. With `reconnect`
        it waits for a server that is not there, and never returns.
        """
        url = url or os.environ.get("TESTDRIVER_URL") or _DEFAULT_URL
        numbers = count()
        while True:
            try:
                connection = await connect(url)
                await self._converse(wrap_from_environment(connection, ChannelInfo("step-client", next(numbers))))
            except ChannelClosed as closed:
                if closed.code == _POLICY_VIOLATION:
                    raise ConnectionError(f"the server refused the client {self.name}: {closed.reason}") from None
                if not reconnect:
                    return
            except UserError as error:
                if not (reconnect and isinstance(error, CannotConnect) and error.status is None):
                    raise ConnectionError(str(error)) from None
            await asyncio.sleep(_REDIAL_SECONDS)

    def _message(self, kind: str, **fields: Any) -> str:
        return _encode({"type": kind, "chorusClientId": self.name, **fields})

    async def _converse(self, channel: Channel) -> None:
        try:
            await channel.send(self._message("CONNECT"))
            for step in self._steps.values():
                await channel.send(self._message("PUBLISH_STEP", **step.published))
            await channel.send(self._message("STEPS_ALIGNED"))
            while True:
                request = json.loads(await channel.receive())
                if request.get("type") == "EXECUTE_STEP" and (reply := await self._answer(request)):
                    await channel.send(reply)
        finally:
            await channel.close()

    async def _answer(self, request: dict[str, Any]) -> str | None:
        """None for an async step that was cancelled because the server has stopped waiting for it."""
        ids = {"stepId": request["stepId"], "executionId": request["executionId"]}
        context, limit = request["contextVariables"], None
        try:
            result = self._steps[request["stepId"]].call(request["arguments"], context)
            if inspect.isawaitable(result):
                async with asyncio.timeout(request["timeoutPeriodSeconds"]) as limit:
                    result = await result
            # This tells `{}` from a JavaScript promise. Chorus refuses unknown fields, but also any such result.
            awaited = {"awaited": True} if isinstance(result, dict | list | tuple) else {}
            return self._message("STEP_SUCCEEDED", **ids, **awaited, result=result, contextVariables=context)
        # Not just Exception: the failures of pytest.raises and pytest.fail are none, nor is a cancelled subtask's.
        except BaseException as error:
            if _ends_the_client(error):
                raise
            if limit and limit.expired():
                return None
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
            return self._message(
                "STEP_FAILED",
                **ids,
                description=_describe(error, frames),
                errorText="".join(traceback.format_list(frames)),
            )


def _ends_the_client(error: BaseException) -> bool:
    if isinstance(error, asyncio.CancelledError):
        task = asyncio.current_task()
        return bool(task and task.cancelling())
    return isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit)


def _describe(error: BaseException, frames: list[traceback.FrameSummary]) -> str:
    if not isinstance(error, AssertionError):
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    return str(error) or (frames and frames[-1].line) or "assertion failed"
