"""Turns a function into an executor. Public API; it needs only the standard library.

from testdriver.executor import serve

def answer(test):
    return test["text"].upper()

serve(answer)
"""

# Users copy this file, and the host of `call` loads it, so it must run on Python 3.8.
from __future__ import annotations

import json
import os
import sys
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, BinaryIO, Callable, Dict  # noqa: UP035

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    _Exceptions = tuple[type[Exception], ...]

__all__ = ["Rejected", "Unsupported", "serve"]

Handler = Callable[[Dict[str, Any]], Any]  # noqa: UP006


def _no_json_form(value: object) -> None:
    raise TypeError(f"it holds a {type(value).__qualname__}")


def _integer(text: str) -> float:
    # An int has no negative zero.
    return -0.0 if text == "-0" else int(text)


# Our own, since the library under test may change the functions and the defaults of the module.
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_no_json_form).encode
_encode_text = json.encoder.encode_basestring_ascii
_decode = json.JSONDecoder().raw_decode
_decode_with_negative_zero = json.JSONDecoder(parse_int=_integer).raw_decode
_COMMAND_MARK = ord("#")


class Unsupported(Exception):
    """Raise it, with the reason, for a test that the implementation has no way to express."""


class Rejected(Exception):
    """Raise it, with a code or the reason, when the implementation refuses the input."""


def _traceback(error: Exception) -> str:
    """From the handler on."""
    import traceback

    start = error.__traceback__ and error.__traceback__.tb_next
    return "".join(traceback.format_exception(type(error), error, start)).rstrip()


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


def _reply(line: bytes, answer: Handler, as_text: Callable[[Any], str]) -> str:
    """The reply line, with its line end, for a stripped line that should be a test.

    `answer` gives the reply's fields, apart from the label, and `as_text` gives the JSON of a result.
    """
    try:
        text = line.decode("utf-8", "surrogatepass")
        test, end = (_decode_with_negative_zero if "-0" in text else _decode)(text)
        if end < len(text):
            raise ValueError("there is more after the JSON")
        label = test["label"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        return f"! not a test: {_encode(repr(error))}\n"
    fields = answer(test)
    try:
        if "result" in fields:
            written = _encode_text(label) if type(label) is str else _encode(label)
            return f'{{"label":{written},"result":{as_text(fields["result"])}}}\n'
        return _encode({"label": label, **fields}) + "\n"
    except Exception as error:
        # Not an error, which a test may expect: the implementation accepted the input.
        return _encode({"label": label, "unusable": f"the result has no JSON form: {error}"}) + "\n"


@contextmanager
def _own_streams() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Moves the protocol to descriptors that no child inherits. Others now read nothing, and print to stderr."""
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb", buffering=0) as replies:
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        # What was printed before, and is still in the buffer.
        sys.stdout.flush()
        try:
            with redirect_stdout(sys.stderr):
                yield requests, replies
        finally:
            os.dup2(requests.fileno(), 0)
            os.dup2(replies.fileno(), 1)


def _converse(
    requests: BinaryIO, replies: BinaryIO, about: Callable[[], object], answer: Handler, as_text: Callable[[Any], str]
) -> None:
    for line in filter(None, map(bytes.strip, requests)):
        if line[0] != _COMMAND_MARK:
            unsent = _reply(line, answer, as_text).encode()
        elif line.startswith(b"#EXIT"):
            return
        else:
            unsent = f"{_encode(about())}\n".encode() if line == b"#VERSION" else b"# unknown command\n"
        # At once, so that a slow test or a crash is put down to the right test. A signal can cut a long write short.
        while unsent:
            unsent = unsent[replies.write(unsent) :]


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

    def answer(test: dict[str, Any]) -> dict[str, Any]:
        return _answer(test, handlers, refusals)

    with _own_streams() as (requests, replies):
        # A library may have left a line unfinished when it was imported.
        replies.write(b"\n")
        _converse(requests, replies, lambda: about, answer, _encode)
