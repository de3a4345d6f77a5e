"""What a probe found."""

from typing import Any, Literal

import msgspec

from testdriver.core.text import shorten
from testdriver.driver.exchange import Exchange
from testdriver.transport.process import describe_status

_LINES_SHOWN = 10
_TRACE_LINES_SHOWN = 3
_CHARACTERS_SHOWN = 200


class Finding(msgspec.Struct):
    """One probe's result. `summary` is what holds, what is wrong, or why it was skipped. `about` names tests."""

    probe: str
    status: Literal["ok", "fault", "skipped"]
    summary: str
    sent: list[str] = []
    received: list[str] = []
    stderr: list[str] = []
    process: str = ""
    mend: str = ""
    about: dict[str, Any] = {}


def excerpt(data: bytes) -> list[str]:
    lines = data.removesuffix(b"\n").split(b"\n") if data else []
    shown = [shorten(line.decode(errors="backslashreplace"), _CHARACTERS_SHOWN) for line in lines[:_LINES_SHOWN]]
    return shown + ["(more lines)"] * (len(lines) > _LINES_SHOWN)


def _both_ends(trace: bytes) -> list[str]:
    """Python names the cause of a crash last, and most other languages first."""
    lines = trace.split(b"\n")
    if len(lines) > 2 * _TRACE_LINES_SHOWN + 1:
        lines[_TRACE_LINES_SHOWN:-_TRACE_LINES_SHOWN] = [b"(more lines)"]
    return excerpt(b"\n".join(lines))


def fault(probe: str, problem: str, exchange: Exchange, mend: str) -> Finding:
    return Finding(
        probe,
        "fault",
        problem,
        sent=excerpt(exchange.sent) + ["(end of input)"] * exchange.input_ended,
        received=excerpt(exchange.output),
        stderr=_both_ends(exchange.stderr.strip()),
        process="" if exchange.status is None else describe_status(exchange.status),
        mend=mend,
    )
