"""One connected client, and the steps that it has published."""

import asyncio
import math
import time
import uuid
from itertools import count
from typing import Any

from testdriver.core.exactjson import dumps
from testdriver.scenarios.context import as_text
from testdriver.scenarios.definitions import Call, Definition
from testdriver.scenarios.messages import VOID_RESULT, PublishStep, Reply, StepFailed
from testdriver.scenarios.patterns import StepPattern
from testdriver.scenarios.status import Status, StepEnded
from testdriver.transport.channel import Channel, ChannelClosed

# Clients expect a whole number of seconds that fits Java's int.
_NO_TIMEOUT = 2**31 - 1
# Ids look like UUIDs. They need not be secret, since only the client that was asked can answer.
_ID_PREFIX = str(uuid.uuid4())[:24]
_serial = count()
_PREMATURE = (
    "{client} replied with {result}, which is how a promise looks. chorus-js does not wait for an async step, so"
    " its outcome is unknown. Make the step synchronous, and give it a retryDuration if it has to wait."
    ' A client that does wait can add "awaited": true to STEP_SUCCEEDED.'
)


def _new_id() -> str:
    return f"{_ID_PREFIX}{next(_serial):012x}"


class Client:
    """`timeout` is in seconds, 0 for none."""

    def __init__(self, name: str, channel: Channel, timeout: float) -> None:
        self.name = name
        self.steps: dict[str, RemoteStep] = {}
        self.is_aligned = False
        self.gone = asyncio.Event()
        self._channel = channel
        self._timeout = timeout
        self._announced_timeout = min(math.ceil(timeout) or _NO_TIMEOUT, _NO_TIMEOUT)
        self._awaited: dict[str, asyncio.Future[Reply | ChannelClosed]] = {}

    def deliver(self, answer: Reply) -> None:
        """A reply that is late, repeated or meant for another client's step finds nobody waiting."""
        waiting = self._awaited.get(answer.execution_id)
        if waiting and not waiting.done():
            waiting.set_result(answer)

    def disconnect(self, closed: ChannelClosed) -> None:
        self.gone.set()
        for waiting in self._awaited.values():
            if not waiting.done():
                waiting.set_result(closed)

    async def execute(self, request: dict[str, Any]) -> Reply:
        execution = request["executionId"] = _new_id()
        request["timeoutPeriodSeconds"] = self._announced_timeout
        self._awaited[execution] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(self._timeout or None):
                await self._channel.send(dumps(request).decode())
                answer = await self._awaited[execution]
        except TimeoutError:
            problem = f"no reply from {self.name} within {self._timeout:g} s (--timeout sets the limit)"
            raise StepEnded(problem, Status.TIMEOUT) from None
        except ChannelClosed as closed:
            answer = closed
        finally:
            del self._awaited[execution]
        if isinstance(answer, ChannelClosed):
            raise StepEnded(f"{self.name} disconnected ({answer})", Status.DISCONNECTED)
        return answer


class RemoteStep(Definition):
    is_remote = True

    def __init__(self, client: Client, published: PublishStep) -> None:
        """Raises BadPattern."""
        self.pattern = StepPattern(published.pattern)
        self.owner = client.name
        self.description = published.technical_description
        self.pending = published.pending_message if published.is_pending else None
        self._client = client
        self._id = published.step_id
        self._interval = (published.retry_interval or 0) / 1000
        duration = (published.retry_duration or 0) / 1000
        self._duration = duration if 0 < self._interval < duration else 0

    async def run(self, call: Call) -> str:
        """Attempts start one interval apart. The first that starts at or after the expiry is the last."""
        token, started = _new_id(), time.monotonic()
        offset = 0.0
        while True:
            try:
                return await self._attempt(call, token)
            except StepEnded as ended:
                if offset >= self._duration or ended.status in (Status.DISCONNECTED, Status.UNAWAITED):
                    raise
            elapsed = time.monotonic() - started
            offset = max(elapsed, min(call.attempts * self._interval, self._duration))
            await self._pause(offset - elapsed)
            call.attempts += 1

    async def _pause(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self._client.gone.wait()
        except TimeoutError:
            return
        raise StepEnded(f"{self.owner} disconnected between two attempts", Status.DISCONNECTED)

    async def _attempt(self, call: Call, token: str) -> str:
        reply = await self._client.execute(
            {
                "type": "EXECUTE_STEP",
                "chorusClientId": self.owner,
                "stepId": self._id,
                "stepTokenId": token,
                "pattern": self.pattern.source,
                "arguments": call.arguments,
                "contextVariables": call.context,
            }
        )
        if isinstance(reply, StepFailed):
            raise StepEnded(as_text(reply.description or "no reason was given"), detail=as_text(reply.error_text or ""))
        if not isinstance(reply.context_variables, dict):
            raise StepEnded(f"{self.owner} sent STEP_SUCCEEDED without the object contextVariables")
        if reply.is_premature:
            raise StepEnded(_PREMATURE.format(client=self.owner, result=as_text(reply.result)), Status.UNAWAITED)
        call.context = reply.context_variables
        result = reply.result
        if result == VOID_RESULT:
            return ""
        shown = "" if result is None else as_text(result)
        # As in Chorus, numbers and booleans become strings.
        call.context["lastResult"] = shown if isinstance(result, int | float) else result
        return shown
