"""Reads XML as JSON values. The document is the root element, and names have no namespace.

    <test id="1"><in>a</in><in>b</in><out kind="text">c</out></test>

gives `{"id": "1", "in": ["a", "b"], "out": {"kind": "text", "#text": "c"}}`. An attribute that has the name of a child
gets an `@` before it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from testdriver.core.errors import DataError
from testdriver.files.xml import Element, read_xml
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.table import SuiteTable

TEXT = "#text"


def _local(name: Any) -> str:
    return str(name).rpartition("}")[2]


def _value_of(element: Element, path: Path) -> Any:
    children: dict[str, list[Any]] = {}
    for child in element:
        if isinstance(child, etree._Entity):
            hint = "Expand it first, as `xmllint --noent` does, or name the files that it stands for."
            raise DataError(path, f"the entity {child.text} is not read", element.sourceline, hint)
        children.setdefault(_local(child.tag), []).append(_value_of(child, path))
    if not children and not element.attrib:
        return element.text or ""
    fields: dict[str, Any] = {}
    for name, value in element.attrib.items():
        fields[f"@{_local(name)}" if _local(name) in children else _local(name)] = value
    fields |= {name: values if len(values) > 1 else values[0] for name, values in children.items()}
    if not children or any(text and text.strip() for text in (element.text, *(child.tail for child in element))):
        fields[TEXT] = "".join(map(str, element.itertext()))
    return fields


class Xml(Reader):
    has_only_text = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        yield None, _value_of(read_xml(path), path)
