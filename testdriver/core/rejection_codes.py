"""Finds the code of a rejection in a reply, where the executor's `reject_code` says it is.

A reply's `rejected` is its code, unless the executor's table names another place in one of two ways. A regular
expression with a group, such as `error (E\\d+)`, is searched for in the message. A dotted name, such as `error.code`,
is looked up in a message that is JSON. A host that runs the user's code looks such a name up in the exception, and
sends what it finds as `rejected`.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from testdriver.core.errors import KeyProblem
from testdriver.core.exactjson import dumps_as_written, loads
from testdriver.core.paths import Steps, parse_path, value_at
from testdriver.core.results import MISSING


def code_path(place: str) -> Steps:
    """The steps of a dotted name. Empty for a regular expression."""
    return parse_path(place) if place and "(" not in place else ()


def check_place(place: str) -> None:
    """Raises KeyProblem."""
    if not place or code_path(place):
        return
    from testdriver.core.patterns import compile_pattern

    try:
        groups = compile_pattern(place).groups
    except ValueError as error:
        raise KeyProblem(["reject_code"], f"cannot read `reject_code`: {error}") from None
    if groups != 1:
        raise KeyProblem(["reject_code"], "a pattern in `reject_code` has one group, which takes the code")


def _at_path(message: Any, path: Steps) -> str | None:
    if isinstance(message, str):
        with suppress(ValueError):
            message = loads(message.encode())
    code = value_at(message, path)
    if code is MISSING or code is None:
        return None
    return code if isinstance(code, str) else dumps_as_written(code).decode()


def _by_pattern(message: Any, pattern: str) -> str | None:
    from testdriver.core.patterns import MATCH_SECONDS, compile_pattern

    with suppress(TimeoutError):
        if isinstance(message, str) and (found := compile_pattern(pattern).search(message, timeout=MATCH_SECONDS)):
            return found[1]
    return None


def code_in(reply: Mapping[str, Any], place: str) -> str | None:
    """None if the place holds no code."""
    if not place:
        return None
    path = code_path(place)
    messages = (reply[key] for key in ("error_detail", "rejected", "error") if key in reply)
    codes = (_at_path(message, path) if path else _by_pattern(message, place) for message in messages)
    return next(filter(None, codes), None)
