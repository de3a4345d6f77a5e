"""Turns a function into an executor. Public API; it needs only the standard library.

from testdriver.executor import serve

def answer(test):
    return test["text"].upper()

serve(answer)
"""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from typing import Any

__all__ = ["Rejected", "Unsupported", "serve"]

Handler = Callable[[dict[str, Any]], Any]
_Exceptions = tuple[type[Exception], ...]

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Unsupported(Exception):
    """Raise it, with the reason, for a test that the implementation has no way to express."""


class Rejected(Exception):
    """Raise it, with a code or the reason, when the implementation refuses the input."""


def _traceback(error: Exception) -> str:
    """From the handler on."""
    import traceback

    start = error.__traceback__ and error.__traceback__.tb_next
    return "".join(traceback.format_exception(type(error), error, start)).rstrip()


def _integer(text: str) -> float:
    # An int has no negative zero.
    return -0.0 if text == "-0" else int(text)


def _answer(test: dict[str, Any], handlers: Handler | Mapping[str, Handler], rejects: _Exceptions) -> dict[str, Any]:
    handler = handlers if callable(handlers) else handlers.get(str(test.get("test_type")))
    if handler is None:
        return {"unsupported": f"no handler for the test type {test.get('test_type')}"}
    try:
        return {"result": handler(test)}
    except Unsupported as reason:
        return {"unsupported": str(reason) or True}
    except Rejected as reason:
        return {"rejected": str(reason) or True, "traceback": _traceback(reason)}
    except Exception as error:
        key = "rejected" if isinstance(error, rejects) else "error"
        return {key: f"{type(error).__name__}: {error}", "traceback": _traceback(error)}


def _reply(line: bytes, handlers: Handler | Mapping[str, Handler], rejects: _Exceptions) -> str:
    try:
        test = json.loads(line, parse_int=_integer) if b"-0" in line else json.loads(line)
        label = test["label"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        return f"! not a test: {_encode(repr(error))}"
    answer = _answer(test, handlers, rejects)
    try:
        return _encode({"label": label, **answer})
    except Exception as error:
        # Not an error, which a test may expect: the implementation accepted the input.
        return _encode({"label": label, "unusable": f"the result has no JSON form: {error}"})


def serve(
    handlers: Handler | Mapping[str, Handler],
    *,
    rejects: type[Exception] | Iterable[type[Exception]] = (),
    **version: str,
) -> None:
    """Answers tests from stdin until `#EXIT` or the end of input.

    `handlers` is one function, or one for each test type. It takes the test and returns the result.
    `rejects` are the exceptions, with their subclasses, by which the implementation refuses an input; any other
    becomes that test's error. Further keyword arguments add to the `#VERSION` reply.
    """
    refusals = (rejects,) if isinstance(rejects, type) else tuple(rejects)
    if not all(isinstance(kind, type) for kind in refusals):
        raise TypeError(f"rejects takes exception classes, not {rejects!r}")
    about = {"platform": "Python", "platformVersion": sys.version.split()[0], **version}
    replies = sys.stdout
    # A stray print in a handler must not be taken for a reply.
    with redirect_stdout(sys.stderr):
        for raw in sys.stdin.buffer:
            line = raw.strip()
            if line.startswith(b"#EXIT"):
                return
            if line == b"#VERSION":
                replies.write(_encode(about) + "\n")
            elif line.startswith(b"#"):
                replies.write("# unknown command\n")
            elif line:
                replies.write(_reply(line, handlers, refusals) + "\n")
            replies.flush()
