"""The traceback that goes with an error or a rejection.

Python takes longer to write one than a parser takes to refuse an input. But a library raises at few places, so the
text of the frames is kept, and only the message is written anew.
"""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType

_OWN_FOLDER = str(Path(__file__).parent)
_MOST_KEPT = 1000
_frames_at: dict[tuple[tuple[str, int, int], ...], str] = {}


def _places(trace: TracebackType | None) -> Iterator[tuple[str, int, int]]:
    while trace:
        yield trace.tb_frame.f_code.co_filename, trace.tb_lineno, trace.tb_lasti
        trace = trace.tb_next


def their_traceback(error: BaseException) -> str:
    """From the user's code on."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename.startswith(_OWN_FOLDER):
        trace = trace.tb_next
    tells_of_others = error.__cause__ or error.__context__ or hasattr(error, "exceptions")
    if tells_of_others or not trace:
        return "".join(traceback.format_exception(type(error), error, trace)).rstrip()
    places = tuple(_places(trace))
    if places not in _frames_at:
        if len(_frames_at) == _MOST_KEPT:
            _frames_at.clear()
        _frames_at[places] = "".join(["Traceback (most recent call last):\n", *traceback.format_tb(trace)])
    return "".join([_frames_at[places], *traceback.format_exception_only(type(error), error)]).rstrip()
