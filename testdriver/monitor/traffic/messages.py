"""A message is a `<message>` element: attributes say what it is, and its children are the payload.

SOAP envelopes and JSON are converted to that form.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from lxml import etree

from testdriver.core.exactjson import MAX_NESTING, too_deep
from testdriver.files.xml import Element
from testdriver.monitor.xmlfile import local_name

_JSON_HEADERS = ("name", "source", "destination", "direction", "tstamp", "time")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Broken:
    """Stands in a stream where a message could not be read."""

    problem: str
    line: int | None = None


Batch = list[Element] | Broken


def first_byte(data: bytes) -> bytes:
    """Return the byte that tells the format: the first after a byte order mark and white space, if there is one yet."""
    return b"" if BOM_UTF8.startswith(data) else data.removeprefix(BOM_UTF8).lstrip()[:1]


def xml_text(text: str) -> str:
    """Spell out the characters that XML cannot hold. Dropping them would make different strings equal."""
    return text if text.isprintable() else _NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def new_message(header: Mapping[str, str]) -> Element:
    return etree.Element("message", {name: xml_text(value) for name, value in header.items()})


def from_soap(envelope: Element) -> Element:
    """Convert a SOAP envelope to a message. Raises ValueError."""
    body, info = envelope.find("{*}Body"), envelope.find("{*}Header/{*}Info")
    if body is None:
        raise ValueError("the SOAP envelope has no Body")
    header = {"name": local_name(body[0])} if len(body) else {}
    if info is not None:
        header |= {name.rpartition("}")[2]: value for name, value in info.attrib.items()}
    message = new_message(header)
    message.extend(body)
    return message


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not JSON")


# Numbers stay as they are written, like any other text in XML.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_refuse_constant).decode


def parse_json(data: bytes) -> Any:
    """Parse JSON, and keep its numbers as text. Raises ValueError."""
    deep = ValueError(f"it is nested more than {MAX_NESTING} levels deep")
    try:
        value = _decode(data.decode("utf-8-sig"))
    except json.JSONDecodeError as error:
        raise ValueError(f"invalid JSON at column {error.colno}: {error.msg}") from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None
    except RecursionError:
        raise deep from None
    if data.count(b"[") + data.count(b"{") > MAX_NESTING and too_deep(value):
        raise deep
    return value


@lru_cache(4096)
def _is_element_name(key: str) -> bool:
    try:
        return key[:1] != "{" and bool(etree.QName(key))
    except ValueError:
        return False


def add_json(parent: Element, value: Any) -> None:
    """Add a JSON value to an element. Members become children, and an array repeats the element of its member."""
    if isinstance(value, dict):
        for key, member in value.items():
            tag, attributes = (key, None) if _is_element_name(key) else ("field", {"name": xml_text(key)})
            for item in member if isinstance(member, list) else (member,):
                add_json(etree.SubElement(parent, tag, attributes), item)
    elif isinstance(value, list):
        add_json(parent, {"item": value})
    elif value is None:
        parent.set("null", "true")
    else:
        parent.text = xml_text(value) if isinstance(value, str) else str(value).lower()


def from_json_line(line: bytes) -> Element:
    """Convert a line of JSON to a message. Raises ValueError."""
    if not (first_byte(line) == b"{" and line.rstrip().endswith(b"}")):
        raise ValueError("it is not one whole JSON object, which each line must be")
    fields = parse_json(line)
    message = new_message({name: fields.pop(name) for name in _JSON_HEADERS if isinstance(fields.get(name), str)})
    add_json(message, fields["data"] if list(fields) == ["data"] and isinstance(fields["data"], dict) else fields)
    return message


def serialize(message: Element) -> str:
    return etree.tostring(message, encoding="unicode", with_tail=False)
