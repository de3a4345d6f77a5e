"""Reads a file of local properties. Whatever can be wrong with one is found here, before any message is."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from testdriver.core.doubts import Doubt
from testdriver.core.text import did_you_mean, shorten
from testdriver.files.xml import Element
from testdriver.monitor.language.expressions import (
    Binary,
    Call,
    Expression,
    Filter,
    Steps,
    Text,
    kind_of,
    parameter_kinds,
    parts,
)
from testdriver.monitor.language.syntax import ExpressionError, Parser
from testdriver.monitor.language.xpath import CANDIDATE, anchor, compile_xpath, context_variable
from testdriver.monitor.xmlfile import XmlFile, local_name, text_of

HEADERS = ("name", "source", "destination", "direction")
MAX_CONTEXT_EVENTS = 100
_MAX_PARTS = 2000
_ATTRIBUTES = ("name", "type", "distance", "usedInGlobalProperty", "timeLimit", "key")


@dataclass(frozen=True)
class Event:
    """One event of a context or a consequence. `header` has only the attributes that a message must match.

    `paths` and `predicate` are as written. `values` and `condition` are the same, anchored to messages as `xpath.py`
    describes. `is_optional` says that a correct run may lack such a message or its fields.
    """

    place: str
    is_optional: bool
    header: Mapping[str, str]
    paths: Mapping[str, str]
    predicate_text: str
    predicate: Expression
    values: Mapping[str, Expression]
    condition: Expression

    @property
    def heading(self) -> str:
        name = self.header.get("name", "message")
        parties = (("from", self.header.get("source")), ("to", self.header.get("destination")))
        words = [name, *(f"{word} {party}" for word, party in parties if party)]
        words += [f"({self.header['direction']})"] if "direction" in self.header else []
        return " ".join(words)

    def __str__(self) -> str:
        heading = self.heading if "name" in self.header else f"any {self.heading}"
        return heading if self.predicate_text == "true" else f"{heading} with {self.predicate_text}"


@dataclass(frozen=True)
class Property:
    """A local property. `distance` is never negative, and infinite if unbounded. `time_limit` is in microseconds."""

    name: str
    positive: bool
    distance: float
    looks_back: bool
    time_limit: int | None
    key: str | None
    context: tuple[Event, ...]
    consequence: tuple[Event, ...]
    namespaces: Mapping[str, str]

    @property
    def window(self) -> str:
        side = "previous" if self.looks_back else "next"
        if self.distance == math.inf:
            messages = f"the messages {'before' if self.looks_back else 'after'} it"
        else:
            messages = f"the {side} message" if self.distance == 1 else f"the {side} {self.distance} messages"
        return messages + ("" if self.time_limit is None else f", within {self.time_limit / 1e6:g} s")

    def __str__(self) -> str:
        context, wanted = ", then ".join(map(str, self.context)), ", or ".join(map(str, self.consequence))
        return f"{self.name}: for each {context}, {'expect' if self.positive else 'forbid'} {wanted} in {self.window}"


@dataclass(frozen=True)
class PropertyFile:
    path: Path
    properties: tuple[Property, ...]
    doubts: tuple[Doubt, ...]


def named_properties(file: XmlFile) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in file.some(file.root, "property"):
        name = file.attribute(element, "name")
        if found.setdefault(name, element) is not element:
            raise file.error(element, f"a property named '{name}' is already on line {found[name].sourceline}")
    return found


def is_positive(file: XmlFile, element: Element) -> bool:
    """Without a type a property is negative, as in Prop-tester."""
    kind = element.get("type")
    if kind is None:
        cause = f"'{element.get('name')}' has no type, so it forbids its consequence"
        file.doubt(element, cause, 'Add type="positive" or type="negative".')
        return False
    if kind not in ("positive", "negative"):
        raise file.error(element, f"the type '{kind}' is neither 'positive' nor 'negative'")
    return kind == "positive"


def _check_anchored(expression: Expression, namespaces: Mapping[str, str]) -> None:
    for count, part in enumerate(parts(expression)):
        if count > _MAX_PARTS:
            raise ExpressionError(f"with its data paths it has more than {_MAX_PARTS} parts")
        must_be_nodes: list[Expression] = []
        match part:
            case Call(_, arguments):
                must_be_nodes = [a for a, kind in zip(arguments, parameter_kinds(part), strict=True) if kind == "nodes"]
            case Binary("|", left, right):
                must_be_nodes = [left, right]
            case Filter(nodes):
                must_be_nodes = [nodes]
            case Steps(start, steps):
                must_be_nodes = [] if isinstance(start, str) else [start]
                for prefix, colon, _ in (step.test.partition(":") for step in steps):
                    if colon and prefix not in (*namespaces, "xml"):
                        raise ExpressionError(f"the prefix '{prefix}' is not declared in <namespaces>")
        for operand in must_be_nodes:
            if kind_of(operand) != "nodes":
                raise ExpressionError(f"a {kind_of(operand)} stands where nodes are needed")
    try:
        compile_xpath(expression, namespaces)
    except etree.XPathSyntaxError:
        raise ExpressionError("it is not XPath 1.0") from None


def _orders_text(expression: Expression) -> bool:
    orderings = (p for p in parts(expression) if isinstance(p, Binary) and p.operator.startswith(("<", ">")))
    texts = (side.value for each in orderings for side in (each.left, each.right) if isinstance(side, Text))
    return any(not re.fullmatch(r"\s*-?[0-9.]+\s*", text) for text in texts)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.file = file = XmlFile(path, "properties")
        self._declared: set[str] = set()
        file.allow(file.root, ("namespaces", "property"))
        self._namespaces = {
            file.attribute(element, "prefix"): file.attribute(element, "uri")
            for element in file.root.iterfind("{*}namespaces/{*}namespace")
        }

    def read(self, name: str, element: Element) -> Property:
        file = self.file
        if element.find("{*}context/{*}name") is not None:
            raise file.error(element, f"'{name}' is a global property", "Use it with `testdriver monitor global`.")
        file.allow(element, ("context", "consequence"), _ATTRIBUTES)
        self._declared, values, context = set(), dict[str, Expression](), []
        for number, candidate in enumerate(self._candidates(element, "context")):
            if number == MAX_CONTEXT_EVENTS:
                raise file.error(candidate, f"a context can have at most {MAX_CONTEXT_EVENTS} events")
            context.append(self._event(candidate, context_variable(number), values))
            values |= context[-1].values
        consequence = [self._event(c, CANDIDATE, values) for c in self._candidates(element, "consequence")]
        key = element.get("key")
        if key is not None and key not in values:
            raise file.error(element, f"the key '{key}' is not a variable of the context", did_you_mean(key, [*values]))
        time_limit = self._time_limit(element)
        distance = element.get("distance", "").strip() or ("unbounded" if time_limit is not None else "")
        if not (found := re.fullmatch(r"([-+]?)([0-9]{1,15}|unbounded)", distance)):
            problem = f"the distance '{distance}' is not valid" if distance else f"'{name}' needs a distance"
            raise file.error(element, problem, "Give a number of messages, 'unbounded' or '-unbounded'.")
        size = math.inf if found[2] == "unbounded" else int(found[2])
        positive = is_positive(file, element)
        looks_back = found[1] == "-" and size > 0
        if not (size or positive):
            file.doubt(element, f"'{name}' forbids something in no message, so it cannot fail", "Raise its distance.")
        return Property(
            name, positive, size, looks_back, time_limit, key, tuple(context), tuple(consequence), self._namespaces
        )

    def _time_limit(self, element: Element) -> int | None:
        text = element.get("timeLimit")
        if text is not None and not re.fullmatch(r"\s*[0-9]{1,9}(\.[0-9]+)?\s*", text):
            raise self.file.error(element, f"the timeLimit '{text}' is not a number of seconds, such as 2.5")
        return None if text is None else round(float(text) * 1e6)

    def _candidates(self, element: Element, name: str) -> list[Element]:
        group = self.file.one(element, name)
        self.file.allow(group, ("candidateEvent",))
        return self.file.some(group, "candidateEvent")

    def _event(self, candidate: Element, message: str, earlier: Mapping[str, Expression]) -> Event:
        file = self.file
        file.allow(candidate, ("event", "predicate"))
        event, predicate = file.one(candidate, "event"), file.one(candidate, "predicate")
        file.allow(event, ("data",), (*HEADERS, "optional"))
        if (optional := event.get("optional", "false")) not in ("true", "false"):
            raise file.error(event, f"optional is '{optional}', which is neither 'true' nor 'false'")
        header = {name: value for name in HEADERS if (value := event.get(name))}
        direction = header.pop("direction", "").lower()
        if direction in ("sending", "reception"):
            header["direction"] = direction
        elif direction not in ("", "interaction"):
            cause = f"the direction '{direction}' is unknown, so it matches both"
            file.doubt(event, cause, "Write 'sending' or 'reception', or leave it out.")
        paths, values = {}, {}
        for field in event.iterfind("{*}data/*"):
            name = local_name(field)
            if name in self._declared:
                raise file.error(field, f"the variable '{name}' is declared twice in this property")
            self._declared.add(name)
            paths[name], values[name] = text_of(field), self._expression(field, message, None)[1]
        parsed, condition = self._expression(predicate, message, {**earlier, **values})
        text = " ".join(text_of(predicate).split())
        return Event(file.place_of(event), optional == "true", header, paths, text, parsed, values, condition)

    def _expression(
        self, element: Element, message: str, values: Mapping[str, Expression] | None
    ) -> tuple[Expression, Expression]:
        """Return the expression as it is written, and anchored to its message. `values` is None for a data path."""
        self.file.allow(element, (), element.keys())
        text, what = text_of(element), "data path" if values is None else "predicate"
        if not text:
            raise self.file.error(element, f"the {what} is empty", "" if values is None else "Write true to match all.")
        try:
            parser = Parser(text, values)
            anchored = anchor(parser.expression, message, values or {})
            _check_anchored(anchored, self._namespaces)
        except ExpressionError as error:
            shown = shorten(" ".join(text.split()), 100)
            raise self.file.error(element, f"in the {what} '{shown}': {error.problem}", error.hint) from None
        if parser.mixes_or_and:
            cause = "'a or b and c' means 'a or (b and c)' here, and '(a or b) and c' in Prop-tester"
            self.file.doubt(element, cause, "Add parentheses.")
        if _orders_text(parser.expression):
            cause = "< and > compare numbers here, unlike in Prop-tester, so with this text they never hold"
            self.file.doubt(element, cause, "Make numbers of both sides, as in translate(day, '-', '') > 20260131.")
        return parser.expression, anchored


def read_properties(path: Path) -> PropertyFile:
    reader = _Reader(path)
    properties = tuple(reader.read(name, element) for name, element in named_properties(reader.file).items())
    return PropertyFile(path, properties, tuple(reader.file.doubts))
