"""Turns what passes on a link into messages."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from lxml import etree

from testdriver.files.xml import MAX_DEPTH, TOO_DEEP, Element, safe_parser, syntax_problem
from testdriver.monitor.traffic.messages import (
    Batch,
    Broken,
    add_json,
    first_byte,
    from_soap,
    new_message,
    parse_json,
    xml_text,
)
from testdriver.monitor.xmlfile import MAX_MESSAGE_BYTES, NO_DOCTYPE, TOO_LARGE, local_name

_NAMING_MEMBERS = ("type", "method", "event")


class Observer:
    """Converts bodies to messages. Its XML parser must not be shared between threads."""

    def __init__(self) -> None:
        self._parser = safe_parser()
        self._is_too_deep = etree.XPath(f"boolean({'/'.join('*' * MAX_DEPTH)})")

    def read(self, header: Mapping[str, str], body: bytes, media_type: str | None, names_itself: bool) -> Batch:
        """Convert one body. `header` has the attributes that the body does not give itself.

        Without a media type, the first byte tells the format. With `names_itself`, a JSON member may name the message.
        """
        if len(body) > MAX_MESSAGE_BYTES:
            return Broken(TOO_LARGE)
        first = first_byte(body)
        kind = (media_type or "").partition(";")[0].strip().lower()
        try:
            if first and (kind.endswith("xml") or (not kind and first == b"<")):
                return [self._from_xml(header, body)]
            if first and (kind.endswith("json") or (not kind and first == b"{")):
                return [_from_json(header, parse_json(body), names_itself)]
        except etree.XMLSyntaxError as error:
            return Broken(syntax_problem(error))
        except ValueError as error:
            return Broken(str(error))
        return [_from_other(header, body)]

    def _from_xml(self, header: Mapping[str, str], body: bytes) -> Element:
        root = etree.fromstring(body.lstrip(), self._parser)
        if root.getroottree().docinfo.doctype:
            raise ValueError(NO_DOCTYPE)
        if local_name(root) == "Envelope":
            message = from_soap(root)
        elif local_name(root) == "message":
            message = root
        else:
            message = new_message({"name": local_name(root)})
            message.append(root)
        if self._is_too_deep(message):
            raise ValueError(TOO_DEEP)
        for name, value in header.items():
            # One clock for the whole stream: ours.
            if name == "time" or name not in message.attrib:
                message.set(name, xml_text(value))
        return message


def _from_json(header: Mapping[str, str], value: Any, names_itself: bool) -> Element:
    message = new_message(header)
    if names_itself and isinstance(value, dict):
        names = (value[member] for member in _NAMING_MEMBERS if isinstance(value.get(member), str))
        message.set("name", xml_text(next(names, header["name"])))
    add_json(message, value)
    return message


def _from_other(header: Mapping[str, str], body: bytes) -> Element:
    try:
        # JSON is often sent under another media type: it is what `curl -d` does.
        if first_byte(body) in (b"{", b"["):
            return _from_json(header, parse_json(body), False)
    except ValueError:
        pass
    message = new_message(header)
    if body:
        try:
            tag, text = "text", xml_text(body.decode())
        except UnicodeDecodeError:
            tag, text = "binary", b64encode(body).decode()
        etree.SubElement(message, tag).text = text
    return message
