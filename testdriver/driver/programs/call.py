"""`call`: a host script, run by the user's own interpreter, turns one function into an executor."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from testdriver.core.errors import UserError
from testdriver.core.programs import Call

_HOSTS = {"python": ("python3", "python_host.py"), "node": ("node", "node_host.cjs")}
_SPEC = re.compile(r"(python|node):(.+):((?:[\w$]+(?:\(\))?\.)*[\w$]+)")


def parse_call(spec: str, args: Sequence[str] | None = None, rejects: Sequence[str] = ()) -> Call:
    found = _SPEC.fullmatch(spec)
    if not found:
        raise UserError(f"'{spec}' does not name a function", "Write python:MODULE:FUNCTION or node:MODULE:FUNCTION.")
    language, module, function = found.groups()
    fields = None if args is None else tuple(args)
    return Call("python" if language == "python" else "node", module, function, fields, tuple(rejects))


def host_words(call: Call) -> list[str]:
    """The command of the host, which speaks the protocol. Given a test's file as well, it runs only that test."""
    interpreter, script = _HOSTS[call.language]
    return [interpreter, str(Path(__file__).with_name(script)), msgspec.json.encode(call).decode()]
