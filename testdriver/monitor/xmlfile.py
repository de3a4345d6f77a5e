"""XML files of properties and models, whose mistakes are named by line."""

from collections.abc import Collection
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean
from testdriver.files.xml import Element, read_xml

MAX_MESSAGE_BYTES = 8 << 20
TOO_LARGE = f"it is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
NO_DOCTYPE = "a DOCTYPE is not allowed, since entities and DTDs are never read"


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_of(element: Element | None) -> str:
    return "" if element is None else (element.text or "").strip()


class XmlFile:
    """A parsed file. What is wrong with it is raised as an `error`, and what may be wrong is kept in `doubts`."""

    def __init__(self, path: Path, root_name: str) -> None:
        self.path = path
        self.doubts: list[Doubt] = []
        self.root = read_xml(path)
        if self.root.getroottree().docinfo.doctype:
            raise DataError(path, NO_DOCTYPE)
        if local_name(self.root) != root_name:
            raise self.error(self.root, f"the root element is <{local_name(self.root)}>, not <{root_name}>")

    def error(self, element: Element, problem: str, hint: str = "") -> DataError:
        return DataError(self.path, problem, element.sourceline, hint)

    def place_of(self, element: Element) -> str:
        return f"{self.path}:{element.sourceline}"

    def doubt(self, element: Element, cause: str, remedy: str) -> None:
        self.doubts.append(Doubt(self.place_of(element), cause, remedy))

    def one(self, parent: Element, name: str) -> Element:
        found = parent.findall("{*}" + name)
        if len(found) != 1:
            raise self.error(parent, f"<{local_name(parent)}> needs one <{name}>, and has {len(found)}")
        return found[0]

    def some(self, parent: Element, name: str) -> list[Element]:
        if found := parent.findall("{*}" + name):
            return found
        raise self.error(parent, f"<{local_name(parent)}> needs at least one <{name}>")

    def attribute(self, element: Element, name: str) -> str:
        if value := element.get(name, "").strip():
            return value
        raise self.error(element, f"<{local_name(element)}> needs the attribute '{name}'")

    def allow(self, element: Element, children: Collection[str], attributes: Collection[str] = ()) -> None:
        """Refuse any other child or attribute. A mistyped one would be ignored, and change what is checked."""
        for child in element:
            if (name := local_name(child)) not in children:
                problem = f"<{name}> is not allowed in <{local_name(element)}>"
                raise self.error(child, problem, did_you_mean(name, list(children)))
        for name in element.attrib:
            if name not in attributes and not name.startswith("{"):
                problem = f"<{local_name(element)}> has no attribute '{name}'"
                raise self.error(element, problem, did_you_mean(name, list(attributes)))
