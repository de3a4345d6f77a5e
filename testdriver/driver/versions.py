"""Holds an executor's declared version against its reply to #VERSION, so that no result bears a wrong version."""

import re
from collections.abc import Mapping
from typing import Any

from testdriver.core.programs import Call, Chain, Each
from testdriver.driver.executor import Executor

_RUNTIMES = ("Python", "NodeJS")


def _tells(reply: Mapping[str, Any], version: str) -> bool:
    """`20` fits `v20.20.2`, and `1.2.0` fits `1.2`."""
    shortest = re.sub(r"(\.0)+$", "", version.removeprefix("v"))
    zeros = r"(\.0)*(?!\.?\d)"
    pattern = rf"(?<![\d.])({re.escape(version.removeprefix('v'))}(?!\d)|{re.escape(shortest)}{zeros})"
    return re.search(pattern, str(reply.get("platformVersion", ""))) is not None


def _can_tell(executor: Executor, reply: Mapping[str, Any]) -> bool:
    """For a program that does not speak the protocol, testdriver answers, and may know nothing of the library."""
    if isinstance(executor.program, Each | Chain):
        return False
    if isinstance(executor.program, Call) and reply.get("platform") in _RUNTIMES:
        return False
    return "platformVersion" in reply and re.match(r"v?\d", executor.required_version) is not None


def wrong_version(executor: Executor, reply: Mapping[str, Any]) -> str:
    """Why the executor must not run, if it says that it has another version."""
    if executor.required_version and _can_tell(executor, reply) and not _tells(reply, executor.required_version):
        return f"its platformVersion is {reply['platformVersion']}, not {executor.required_version}"
    return ""


def is_unconfirmed(executor: Executor, reply: Mapping[str, Any]) -> bool:
    """Whether a version number was declared, and the reply does not show it."""
    return re.match(r"v?\d", executor.required_version) is not None and not _tells(reply, executor.required_version)
