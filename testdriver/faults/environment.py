"""WS_FAILURE_MODEL, for programs that have no command line of ours and no record."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from testdriver.faults.model import FailureModel, parse_model
from testdriver.transport.channel import Channel, ChannelInfo

VARIABLE = "WS_FAILURE_MODEL"
_APPLIED = "TESTDRIVER_FAULTS_APPLIED"


def model_from_environment() -> FailureModel | None:
    """An empty variable counts as unset. Raises UserError for a malformed one."""
    text = os.environ.get(VARIABLE, "")
    return parse_model(text, VARIABLE) if text else None


def model_to_apply() -> FailureModel | None:
    """The variable's model, unless the testdriver that started this process applies it already."""
    return None if os.environ.get(VARIABLE) == os.environ.get(_APPLIED) else model_from_environment()


def already_applied(model: str) -> dict[str, str]:
    """The variable that keeps a child from applying `model` a second time, where no record would see it."""
    return {_APPLIED: model}


@contextmanager
def exported(variables: Mapping[str, str]) -> Iterator[None]:
    """Sets variables in our own environment for a while, since clients and programs are started in many places."""
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)


def wrap_from_environment(channel: Channel, info: ChannelInfo) -> Channel:
    """Drops messages as the variable says, if it is set. Call as the connection opens, in its event loop."""
    if (model := model_to_apply()) is None:
        return channel
    from testdriver.faults.channel import faulty_channel
    from testdriver.faults.injector import Injector, Seeded

    print(f"warning: {VARIABLE}={model} injects faults: {info} drops messages in bursts", file=sys.stderr)
    return faulty_channel(channel, Injector(Seeded(model)).link(info))
