"""Looks for signs that a property does not fit the traffic, so that it could not have failed.

"No `refund` above 100" passes if there was no refund. It also passes if refunds are called `Refund`, if their amount
is `<m:amount>`, or if it reads `€120`. The matcher cannot tell those apart, so a lookout watches each event of a
property, and at the end of the stream it raises a doubt in these cases:

- No message had the event's name and parties, but one nearly did.
- No message of the event had a field, but one had a field of nearly that name, or of that name in another place.
- A pass rests on the value of a field that no message of the event had.
- A pass rests on a number that was other text in some message.

A forbidden message that never comes is no such sign, since every correct run lacks it. Neither is a field that is only
tested for existence.

Once a header or a field has been seen, the lookout spends no more time on it. Only numbers are checked throughout.
"""

from collections.abc import Iterator

from lxml import etree

from testdriver.core.doubts import Doubt
from testdriver.core.text import shorten, show_value
from testdriver.files.xml import Element
from testdriver.monitor.language.expressions import Binary, Call, Filter, Step, Steps
from testdriver.monitor.language.fields import Field, fields_in
from testdriver.monitor.language.properties import Event, Property
from testdriver.monitor.language.xpath import CANDIDATE, compile_xpath, context_variable, looks_outward
from testdriver.monitor.spelling import is_slip
from testdriver.monitor.testers.matching import alone, strings_of
from testdriver.monitor.testers.message_window import MessageWindow

_OPTIONAL = 'If a correct run may lack it, add optional="true" to this <event>.'
_ITSELF = Steps("context", (Step("self", "node()"),))
# NaN is the one number that differs from itself. An empty field counts as missing.
_IS_NO_NUMBER = Binary(
    "and",
    Binary("!=", Call("number", (_ITSELF,)), Call("number", (_ITSELF,))),
    Call("normalize-space", (_ITSELF,)),
)


class _FieldWatch:
    """Watches one field in the messages of one event. `is_relied_on` says that a pass needs its value."""

    def __init__(self, field: Field, prop: Property, is_relied_on: bool, is_number: bool) -> None:
        self.field, self.is_relied_on = field, is_relied_on
        self.is_found = False
        self.similar = self.bad_number = ""
        self._nodes = compile_xpath(field.path, prop.namespaces, field.message)
        bad_numbers = Filter(field.path, _IS_NO_NUMBER)
        self._bad_numbers = compile_xpath(bad_numbers, prop.namespaces, field.message) if is_number else None
        self._needs_copies = looks_outward(field.path)
        names = [step.test for step in field.path.steps if not step.test.endswith(("*", ")"))]
        self._name = names[-1].rpartition(":")[2] if names else ""

    @property
    def is_done(self) -> bool:
        return self.is_found and not self._bad_numbers

    def see(self, messages: list[Element]) -> None:
        if self._needs_copies:
            messages = list(map(alone, messages))
        self.is_found = self.is_found or any(map(self._nodes, messages))
        if self._name and not (self.is_found or self.similar):
            self.similar = next((found for message in messages for found in self._similar_in(message)), "")
        if self._bad_numbers and (nodes := next(filter(None, map(self._bad_numbers, messages)), None)):
            self.bad_number, self._bad_numbers = strings_of(nodes)[0], None

    def _similar_in(self, message: Element) -> Iterator[str]:
        for name in message.keys():  # noqa: SIM118 (to iterate over an element gives its children)
            if is_slip(self._name, name):
                yield f"the attribute @{name}"
        for element in message.iterdescendants():
            for name in element.keys():  # noqa: SIM118
                if name == self._name:
                    yield f"the attribute @{name} of {_describe(element, message)}"
            if is_slip(self._name, str(element.tag).rpartition("}")[2]):
                yield _describe(element, message)


def _describe(element: Element, message: Element) -> str:
    line = [element, *element.iterancestors()]
    path = "/".join(etree.QName(each).localname for each in reversed(line[: line.index(message)]))
    namespace = etree.QName(element).namespace
    return shorten(f"{path} in the namespace {namespace}" if namespace else path, 200)


class _EventWatch:
    """Watches the messages that have one event's header. `own_names` are those that the property uses on purpose."""

    def __init__(self, event: Event, fields: list[_FieldWatch], own_names: set[str | None]) -> None:
        self._event, self._fields, self._own_names = event, fields, own_names
        self._has_messages = False
        self._near_miss = ""

    def see(self, arrived: MessageWindow) -> None:
        fields = [each for each in self._fields if not each.is_done]
        if self._has_messages and not fields:
            return
        if messages := [arrived.messages[index] for index in arrived.matching(self._event.header)]:
            self._has_messages = True
            for each in fields:
                each.see(messages)
        elif not (self._has_messages or self._near_miss):
            self._near_miss = next(self._near_misses(arrived), "")

    def _near_misses(self, arrived: MessageWindow) -> Iterator[str]:
        """Describe each message whose header differs from the event's only by slips and by missing attributes."""
        header = self._event.header
        wanted = header.get("name")
        for name, indices in arrived.by_name.items():
            if wanted and name and name != wanted and (name in self._own_names or not is_slip(wanted, name)):
                continue
            for index in indices:
                actual = {key: arrived.messages[index].get(key) for key in header}
                wrong = {key: value for key, value in actual.items() if value != header[key]}
                if all(value is None or is_slip(header[key], value) for key, value in wrong.items()):
                    has = (f"the {key} {show_value(value)}" if value else f"no {key}" for key, value in wrong.items())
                    yield f"message {arrived.base + index} has {' and '.join(has)}"

    def doubts(self, name: str, has_passed: bool) -> Iterator[Doubt]:
        event = self._event
        for cause, remedy in () if event.is_optional else self._what_is_missing(has_passed):
            yield Doubt(event.place, f"'{name}' {cause}", f"{remedy} {_OPTIONAL}")
        for each in self._fields:
            if each.bad_number and has_passed:
                cause = f"'{name}' takes {each.field} for a number, but a message has {show_value(each.bad_number, 80)}"
                remedy = "Convert it with translate(). To let such a message match nothing, put number() around it."
                yield Doubt(event.place, cause, remedy)

    def _what_is_missing(self, has_passed: bool) -> Iterator[tuple[str, str]]:
        if not self._has_messages:
            if self._near_miss:
                yield f"found no {self._event.heading}, but {self._near_miss}", "Spell the event as the messages do."
            return
        for each in self._fields:
            if not each.is_found and (each.similar or (each.is_relied_on and has_passed)):
                cause = f"reads {each.field}, which no {self._event.heading} had"
                cause += f"; one had {each.similar}" if each.similar else ""
                yield cause, "Correct the path. An element in a namespace needs a prefix from <namespaces>."


class Lookout:
    """Watches all events of one property."""

    def __init__(self, prop: Property) -> None:
        self._name = prop.name
        own_names = {event.header.get("name") for event in (*prop.context, *prop.consequence)}
        in_context = [field for event in prop.context for field in fields_in(event.condition)]
        in_consequence = [fields_in(event.condition) for event in prop.consequence]
        all_in_consequence = [field for fields in in_consequence for field in fields]
        self._watches = []
        for number, event in enumerate(prop.context):
            watches = _watch_fields(prop, context_variable(number), in_context, all_in_consequence)
            self._watches.append(_EventWatch(event, watches, own_names))
        for event, fields in zip(prop.consequence, in_consequence, strict=True):
            # A positive property fails by itself if its consequence is misspelt, unless a function hides that.
            watched = [field for field in fields if field.in_call] if prop.positive else fields
            if watched or not prop.positive:
                self._watches.append(_EventWatch(event, _watch_fields(prop, CANDIDATE, [], watched), own_names))

    def see(self, arrived: MessageWindow) -> None:
        for watch in self._watches:
            watch.see(arrived)

    def doubts(self, has_passed: bool) -> list[Doubt]:
        return [doubt for watch in self._watches for doubt in watch.doubts(self._name, has_passed)]


def _watch_fields(
    prop: Property, message: str, in_context: list[Field], in_consequence: list[Field]
) -> list[_FieldWatch]:
    """Return a watch for each field of one message. The lists say how the two parts of the property use it."""
    decisive = [field for field in in_consequence if field.use != "existence" and (field.in_call or not prop.positive)]
    watches = []
    for path, field in {field.path: field for field in (*in_context, *in_consequence)}.items():
        if field.message == message and path.steps:
            uses = {each.use for each in decisive if each.path == path}
            watches.append(_FieldWatch(field, prop, is_relied_on=bool(uses), is_number=uses == {"number"}))
    return watches
