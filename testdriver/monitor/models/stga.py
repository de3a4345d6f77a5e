"""Reads a symbolic transition graph with assignments (STGA), in Prop-tester's format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.text import shorten
from testdriver.files.xml import Element
from testdriver.monitor.language.expressions import TRUE, Binary, Expression, Number, parts, variables_in
from testdriver.monitor.language.syntax import ExpressionError, Parser
from testdriver.monitor.spelling import is_slip
from testdriver.monitor.xmlfile import XmlFile, local_name, text_of

_DIRECTIONS = ("sending", "reception", "interaction")


@dataclass(frozen=True)
class Transition:
    """`header` is None for a silent step. `fields` gives the variable that each label of its data carries."""

    line: int | None
    source: str
    destination: str
    header: Mapping[str, str] | None
    fields: Mapping[str, str]
    guard: Expression
    actions: tuple[tuple[str, Expression], ...]


@dataclass(frozen=True)
class Model:
    path: Path
    initial: str
    # The free variables of each state.
    states: Mapping[str, tuple[str, ...]]
    variables: tuple[str, ...]
    transitions: tuple[Transition, ...]
    warnings: tuple[str, ...]
    doubts: tuple[Doubt, ...]

    @property
    def has_fractions(self) -> bool:
        """Whether an action can compute something other than an integer."""
        computed = [part for each in self.transitions for _, value in each.actions for part in parts(value)]
        divides = any(isinstance(part, Binary) and part.operator == "div" for part in computed)
        return divides or any(isinstance(part, Number) and "." in part.digits for part in computed)

    def inputs(self) -> list[set[str]]:
        """For each transition, the variables to which its event gives a new, arbitrary value.

        Those are what it receives, and whatever else it carries that nothing has given a value.
        """
        given = {name for each in self.transitions for name, _ in each.actions}
        receptions = [each for each in self.transitions if each.header and each.header["direction"] == "reception"]
        given.update(name for each in receptions for name in each.fields.values())
        known = {state: set(self.variables) for state in self.states} | {self.initial: set(self.states[self.initial])}
        is_settled = False
        while not is_settled:
            is_settled = True
            for each in self.transitions:
                carried = known[each.source] | set(each.fields.values()) | set(self.states[each.destination])
                if not known[each.destination] <= carried:
                    known[each.destination] &= carried
                    is_settled = False
        return [
            set(each.fields.values()) - (set() if each in receptions else given | known[each.source])
            for each in self.transitions
        ]


def _expression(file: XmlFile, element: Element, text: str, variables: Collection[str]) -> Expression:
    try:
        return Parser(text, variables, is_open=True).expression
    except ExpressionError as error:
        raise file.error(element, f"in '{shorten(text, 100)}': {error.problem}", error.hint) from None


def _assignment(file: XmlFile, element: Element) -> tuple[str, str]:
    name, sign, value = text_of(element).partition(":=")
    if not (sign and name.strip()):
        raise file.error(element, "an action is written like 'total := n * 5'")
    return name.strip(), value


def _state(file: XmlFile, element: Element, name: str, states: Collection[str]) -> str:
    if name not in states:
        raise file.error(element, f"there is no state '{name}'")
    return name


def _header(file: XmlFile, event: Element) -> dict[str, str] | None:
    kind = file.attribute(event, "type")
    if kind not in ("internal", "external"):
        raise file.error(event, f"the type '{kind}' is neither 'internal' nor 'external'")
    if kind == "internal":
        return None
    file.allow(event, ("name", "sender", "receiver", "direction", "data"), ("type",))
    name, sender, receiver, direction = (
        text_of(file.one(event, n)) for n in ("name", "sender", "receiver", "direction")
    )
    if direction.lower() not in _DIRECTIONS:
        raise file.error(event, f"the direction '{direction}' is not one of {', '.join(_DIRECTIONS)}")
    return {"name": name, "source": sender, "destination": receiver, "direction": direction.lower()}


def _transition(file: XmlFile, element: Element, states: Collection[str], variables: Collection[str]) -> Transition:
    file.allow(element, ("source", "destination", "event", "guard", "actions"), [*element.attrib])
    source, destination = (file.one(element, name) for name in ("source", "destination"))
    event = file.one(element, "event")
    guard = None if element.find("{*}guard") is None else file.one(element, "guard")
    actions = [(action, *_assignment(file, action)) for action in element.iterfind("{*}actions/*")]
    return Transition(
        element.sourceline,
        _state(file, source, text_of(source), states),
        _state(file, destination, text_of(destination), states),
        _header(file, event),
        {text_of(field): local_name(field) for field in event.iterfind("{*}data/*")},
        _expression(file, guard, text_of(guard), variables) if guard is not None and text_of(guard) else TRUE,
        tuple((name, _expression(file, action, value, variables)) for action, name, value in actions),
    )


def read_model(path: Path) -> Model:
    file = XmlFile(path, "STGA")
    states = {
        file.attribute(state, "name"): tuple(map(text_of, state.iterfind("{*}freeVariables/{*}variable")))
        for state in file.some(file.one(file.root, "states"), "state")
    }
    listed = file.one(file.root, "transitions")
    file.allow(listed, ("transition",), listed.keys())
    elements = file.some(listed, "transition")
    names = [name for free in states.values() for name in free]
    for element in elements:
        names += map(local_name, element.iterfind("{*}event/{*}data/*"))
        names += (_assignment(file, action)[0] for action in element.iterfind("{*}actions/*"))
    variables = tuple(dict.fromkeys(names))
    initial = _state(file, file.root, file.attribute(file.root, "initstate"), states)
    transitions = tuple(_transition(file, element, states, variables) for element in elements)
    # Prop-tester's own models test a `time` that they never declare.
    undeclared = {
        name: f"{path}:{each.line}"
        for each in reversed(transitions)
        for expression in (each.guard, *(value for _, value in each.actions))
        for name in variables_in(expression)
        if name not in variables
    }
    warnings, doubts = [], []
    for name, place in undeclared.items():
        cause = f"'{name}' is never given a value, so it stands for any integer"
        if meant := next((each for each in variables if is_slip(name, each)), None):
            doubts.append(Doubt(place, cause, f"Did you mean '{meant}'? If not, make it a free variable of the state."))
        else:
            # What holds for every value of the name also holds for the one that was meant.
            warnings.append(f"{place}: {cause}")
    return Model(path, initial, states, (*variables, *undeclared), transitions, tuple(warnings), tuple(doubts))
