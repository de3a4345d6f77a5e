"""Finds a property's contexts, and the candidates for its consequence, among new messages.

Headers are compared in Python, and each predicate is one compiled XPath. The predicates of all context events are
joined by `and`, so one call into lxml decides a whole run of messages.
"""

from collections.abc import Callable, Hashable
from copy import copy
from functools import reduce
from typing import Any

from testdriver.files.xml import Element
from testdriver.monitor.language.expressions import TRUE, Binary, Call, Expression, conjuncts, kind_of, variables_in
from testdriver.monitor.language.properties import Event, Property
from testdriver.monitor.language.xpath import CANDIDATE, compile_xpath, context_variable, looks_outward
from testdriver.monitor.testers.message_window import MessageWindow, has_header

# Messages by the names of their variables.
Bound = dict[str, Element]
Test = Callable[..., Any]


def alone(message: Element) -> Element:
    """Return a copy in a document of its own, which neither sees nor keeps alive the messages that it came with."""
    copied = copy(message)
    copied.tail = None
    return copied


def strings_of(value: Any) -> list[str]:
    """The string values of a node-set, or of a string."""
    items = value if isinstance(value, list) else [value]
    return ["".join(item.itertext()) if isinstance(item, Element) else str(item) for item in items]


def compile_test(condition: Expression, prop: Property, current: str) -> Test:
    boolean = condition if kind_of(condition) == "boolean" else Call("boolean", (condition,))
    return compile_xpath(boolean, prop.namespaces, current)


class Alternative:
    """One event of a consequence. If its predicate demands that two fields be equal, those can be looked up."""

    def __init__(self, number: int, event: Event, prop: Property) -> None:
        self.number = number
        self.header = event.header
        self.test = compile_test(event.condition, prop, CANDIDATE)
        self.needs_itself = f"${CANDIDATE}" in getattr(self.test, "path", "")
        self._join: tuple[Test, Test] | None = None
        for part in conjuncts(event.condition):
            if isinstance(part, Binary) and part.operator == "=":
                for own, other in ((part.left, part.right), (part.right, part.left)):
                    are_text = {kind_of(own), kind_of(other)} <= {"nodes", "string"}
                    others = variables_in(other)
                    if are_text and variables_in(own) == [CANDIDATE] and others and CANDIDATE not in others:
                        self._join = compile_xpath(own, prop.namespaces), compile_xpath(other, prop.namespaces)

    def keys_of_candidate(self, message: Element) -> list[Hashable]:
        """A candidate can only match a context with which it shares a key."""
        return self._keys(self._join and self._join[0](message, **{CANDIDATE: message}))

    def keys_of_context(self, bound: Bound) -> list[Hashable]:
        return self._keys(self._join and self._join[1](bound[context_variable(0)], **bound))

    def _keys(self, value: Any) -> list[Hashable]:
        return [self.number] if value is None else [(self.number, text) for text in set(strings_of(value))]

    def matches(self, message: Element, bound: Bound) -> bool:
        return bool(self.test(message, c=message, **bound) if self.needs_itself else self.test(message, **bound))


class Matcher:
    def __init__(self, prop: Property) -> None:
        self._headers = [event.header for event in prop.context]
        self._variables = [context_variable(number) for number in range(len(prop.context))]
        condition = reduce(lambda left, right: Binary("and", left, right), (e.condition for e in prop.context))
        self._test = None if condition == TRUE else compile_test(condition, prop, self._variables[-1])
        self._needs_variables = "$" in getattr(self._test, "path", "")
        events = (*prop.context, *prop.consequence)
        self.isolates = any(looks_outward(part) for e in events for part in (e.condition, *e.values.values()))
        self.alternatives = [Alternative(number, event, prop) for number, event in enumerate(prop.consequence)]
        self.names = frozenset(event.header.get("name") for event in (prop.context[-1], *prop.consequence))
        values = {name: value for event in prop.context for name, value in event.values.items()}
        self._key = compile_xpath(Call("string", (values[prop.key],)), prop.namespaces) if prop.key else None

    def key_of(self, bound: Bound) -> str:
        return str(self._key(bound[self._variables[0]], **bound)).strip() if self._key else ""

    def contexts(self, arrived: MessageWindow) -> list[tuple[int, Bound]]:
        """Return the occurrences that end in a new message, each with the index of that message."""
        messages, test, size = arrived.messages, self._test, len(self._headers)
        ends = arrived.matching(self._headers[-1])
        if size == 1 and not self.isolates and not self._needs_variables:
            name = self._variables[0]
            return [(end, {name: messages[end]}) for end in ends if test is None or test(messages[end])]
        found = []
        for end in ends:
            run = messages[max(0, end + 1 - size) : end + 1]
            if len(run) == size and all(map(has_header, run[:-1], self._headers)):
                run = list(map(alone, run)) if self.isolates else run
                bound = dict(zip(self._variables, run, strict=True))
                if test is None or test(run[-1], **bound):
                    found.append((end, bound))
        return found

    def candidates(self, arrived: MessageWindow) -> list[tuple[int, Alternative]]:
        """The new messages whose header fits the consequence, in order."""
        found = [(index, each) for each in self.alternatives for index in arrived.matching(each.header)]
        return found if len(self.alternatives) == 1 else sorted(found, key=lambda pair: pair[0])
