"""What clients send: text in, typed messages out, with no I/O. Unknown fields are ignored."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from testdriver.core.exactjson import MAX_NESTING, loads, too_deep
from testdriver.core.text import shorten

# What Java clients send for an ordinary step, and for the result of a void method.
_NOT_PENDING = "org.chorusbdd.chorus.annotations.Step.NO_PENDING_MESSAGE"
VOID_RESULT = "STEP_INVOKER_VOID_RESULT"
# In JSON, a native promise is `{}`. Those of Bluebird and of Angular's zone.js have these keys.
_PROMISE_KEYS = ({"isFulfilled", "isRejected"}, {"__zone_symbol__state"})

_Id = Annotated[str, Meta(max_length=256)]
_Milliseconds = Annotated[float, Meta(le=2**53)]


class _Message(Struct, tag_field="type", rename="camel"):
    chorus_client_id: _Id


class Connect(_Message, tag="CONNECT"):
    pass


class PublishStep(_Message, tag="PUBLISH_STEP"):
    step_id: _Id
    pattern: str
    technical_description: str | None = None
    pending_message: str | None = None
    retry_duration: _Milliseconds | None = 0
    retry_interval: _Milliseconds | None = 100

    @property
    def is_pending(self) -> bool:
        return self.pending_message not in (None, _NOT_PENDING)


class StepsAligned(_Message, tag="STEPS_ALIGNED"):
    pass


class StepSucceeded(_Message, tag="STEP_SUCCEEDED"):
    execution_id: str
    result: Any = None
    context_variables: Any = None
    awaited: bool = False

    @property
    def is_premature(self) -> bool:
        """Whether the result is a promise, or a list with one. chorus-js replies without waiting for a promise.

        A client that does wait says so with `awaited`, because its `{}` looks the same.
        """
        items = self.result if isinstance(self.result, list) else [self.result]
        return not self.awaited and any(map(_looks_like_a_promise, items))


def _looks_like_a_promise(value: Any) -> bool:
    return isinstance(value, dict) and (not value or any(keys <= value.keys() for keys in _PROMISE_KEYS))


class StepFailed(_Message, tag="STEP_FAILED"):
    execution_id: str
    description: Any = None
    error_text: Any = None


Reply = StepSucceeded | StepFailed
Message = Connect | PublishStep | StepsAligned | Reply
_decode = msgspec.json.Decoder(Message).decode


class BadMessage(Exception):
    pass


def parse_message(data: str | bytes) -> Message:
    if not isinstance(data, str):
        raise BadMessage("it is binary, not text")
    message: Message
    try:
        try:
            message = _decode(data)
        except (msgspec.DecodeError, RecursionError):
            # The quick decoder refuses lone surrogates, which JavaScript strings can hold.
            message = msgspec.convert(loads(data.encode()), Message)
    except msgspec.ValidationError as error:
        raise BadMessage(shorten(str(error).replace("$.", ""), 200)) from None
    except ValueError as error:
        raise BadMessage(f"it is not JSON ({shorten(str(error), 200)})") from None
    if len(data) > 2 * MAX_NESTING and too_deep(list(msgspec.structs.astuple(message))):
        raise BadMessage(f"it is nested more than {MAX_NESTING} levels deep")
    return message
