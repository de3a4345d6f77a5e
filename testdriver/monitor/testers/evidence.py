"""Explains why an occurrence failed, with the messages and the values that took part."""

from typing import Any

from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import shorten, show_value
from testdriver.files.xml import Element
from testdriver.monitor.language.expressions import Call, kind_of
from testdriver.monitor.language.properties import Event, Property
from testdriver.monitor.language.xpath import CANDIDATE, compile_xpath
from testdriver.monitor.testers.matching import Bound, alone, strings_of
from testdriver.monitor.testers.message_window import MessageWindow, has_header
from testdriver.monitor.testers.windows import Occurrence
from testdriver.monitor.traffic.messages import serialize

WINDOW_SHOWN = 5
_SHOWN_CHARACTERS = 2000
_SHOWN_ITEMS = 10


def values_of(event: Event, prop: Property, message: Element, bound: Bound) -> dict[str, Any]:
    """Return the value of each variable of an event. A missing field is None, and a repeated one is a list."""
    values: dict[str, Any] = {}
    for name, expression in event.values.items():
        as_text = expression if kind_of(expression) == "nodes" else Call("string", (expression,))
        found = strings_of(compile_xpath(as_text, prop.namespaces)(message, **bound))
        texts = [shorten(text, 200) for text in found[:_SHOWN_ITEMS]]
        values[name] = texts if len(texts) > 1 else texts[0] if texts else None
    return values


def _row(role: str, position: int, message: Element, values: dict[str, Any]) -> dict[str, Any]:
    xml = shorten(serialize(message), _SHOWN_CHARACTERS)
    return {"message": position, "role": role, "name": message.get("name", ""), "values": values, "xml": xml}


def _window_rows(
    prop: Property, occurrence: Occurrence, decided_at: int, found: bool, arrived: MessageWindow
) -> list[dict[str, Any]]:
    shown = dict([occurrence.witness] if occurrence.witness else [])
    if not found:
        if prop.looks_back:
            positions = range(occurrence.start - int(min(prop.distance, WINDOW_SHOWN)), occurrence.start)
        else:
            positions = range(max(occurrence.end + 1, decided_at + 1 - WINDOW_SHOWN), decided_at + 1)
        shown |= {at: arrived.messages[at - arrived.base] for at in positions if arrived.base <= at <= arrived.last}
    rows = []
    for position, message in sorted(shown.items(), key=lambda pair: pair[0]):
        values: dict[str, Any] = {}
        own = alone(message)
        for event in prop.consequence:
            if has_header(message, event.header):
                values |= values_of(event, prop, own, {CANDIDATE: own})
            elif message.get("name") == event.header.get("name"):
                values |= {f"@{name}": own.get(name) for name, value in event.header.items() if own.get(name) != value}
        role = "forbidden" if found else "no match"
        if prop.time_limit is not None and position >= arrived.base and not found:
            is_outside = abs(arrived.times[position - arrived.base] - occurrence.time) > prop.time_limit
            role = ("too early" if prop.looks_back else "too late") if is_outside else role
        rows.append(_row(role, position, message, values))
    return rows


def _line(row: dict[str, Any]) -> str:
    values = ", ".join(f"{name} = {show_value(value, 80)}" for name, value in row["values"].items())
    return f"message {row['message']} ({row['role']}): {shorten(row['name'], 60) or 'unnamed'} {values}".strip()


def explain_failure(
    prop: Property, occurrence: Occurrence, decided_at: int, found: bool, arrived: MessageWindow
) -> Verdict:
    bound = occurrence.bound
    rows = [
        _row("context", position, message, values_of(event, prop, message, bound))
        for position, (event, message) in enumerate(zip(prop.context, bound.values(), strict=True), occurrence.start)
    ]
    rows += _window_rows(prop, occurrence, decided_at, found, arrived)
    rows.sort(key=lambda row: row["message"])
    wanted = ", or ".join(map(str, prop.consequence))
    headline = f"{'a forbidden' if found else 'no'} {wanted} in {prop.window}"
    return Verdict(Outcome.FAIL, reason="\n".join([headline, *map(_line, rows)]), details={"messages": rows})
