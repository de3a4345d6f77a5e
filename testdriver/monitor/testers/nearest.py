"""Explains why a context never occurred, by the message that came nearest to it and how that one differs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from testdriver.core.text import shorten, show_value
from testdriver.files.xml import Element
from testdriver.monitor.language.properties import Event, Property
from testdriver.monitor.language.xpath import context_variable
from testdriver.monitor.testers.evidence import values_of
from testdriver.monitor.testers.matching import Bound, alone, compile_test
from testdriver.monitor.testers.message_window import MessageWindow, has_header

_MOST_NAMES = 100
_SAMPLES_OF_A_NAME = 10
_LONGEST_RUN = 5


@dataclass(frozen=True, order=True)
class _Miss:
    """A message that failed to be the context's next event. Misses sort by how near they came, nearest first."""

    events_left: int
    distance: float
    position: int
    text: str = field(compare=False)


class Samples:
    """Keeps the first messages of each name, each with the few that came before it.

    `context` is the number of events in the longest context.
    """

    def __init__(self, context: int) -> None:
        self._run_length = min(context, _LONGEST_RUN)
        self._taken: Counter[str | None] = Counter()
        self._runs: dict[int, list[Element]] = {}

    def add(self, arrived: MessageWindow) -> None:
        for name, indices in arrived.by_name.items():
            if name in self._taken or len(self._taken) < _MOST_NAMES:
                for index in indices[: _SAMPLES_OF_A_NAME - self._taken[name]]:
                    self._taken[name] += 1
                    run = arrived.messages[max(0, index + 1 - self._run_length) : index + 1]
                    self._runs[arrived.base + index] = list(map(alone, run))

    def nearest(self, prop: Property) -> str:
        """Describe the nearest miss for a verdict's reason. The text is empty if there was no message."""
        miss = min(self._misses(prop), default=None)
        return miss.text if miss else ""

    def _misses(self, prop: Property) -> Iterator[_Miss]:
        names = [context_variable(number) for number in range(min(len(prop.context), _LONGEST_RUN))]
        tests = [compile_test(event.condition, prop, name) for event, name in zip(prop.context, names, strict=False)]
        for position, run in self._runs.items():
            for length in range(1, min(len(names), len(run)) + 1):
                bound = dict(zip(names, run[-length:], strict=False))
                fits = [
                    has_header(message, event.header) and test(message, **bound)
                    for message, event, test in zip(bound.values(), prop.context, tests, strict=False)
                ]
                if all(fits[:-1]) and not fits[-1]:
                    yield _miss(prop, length - 1, position, bound)


def _miss(prop: Property, matched: int, position: int, bound: Bound) -> _Miss:
    event, message = prop.context[matched], bound[context_variable(matched)]
    wrong = {name: message.get(name) for name, wanted in event.header.items() if message.get(name) != wanted}
    distance = sum(_unlikeness(name, actual or "", event) for name, actual in wrong.items())
    differences = [
        f"its {name} is {'missing' if actual is None else show_value(actual, 80)}, not {show_value(event.header[name])}"
        for name, actual in wrong.items()
    ]
    if not wrong:
        values = values_of(event, prop, message, bound)
        facts = [f"{name} {'is missing' if v is None else f'= {show_value(v, 80)}'}" for name, v in values.items()]
        differences = [f"{event.predicate_text} is false" + (f", where {', '.join(facts)}" if facts else "")]
    after = f", which follows a match of {', then '.join(map(str, prop.context[:matched]))}" if matched else ""
    heading = f"the nearest is message {position}, {shorten(message.get('name', ''), 60) or 'unnamed'}{after}:"
    return _Miss(len(prop.context) - matched, distance, position, f"{heading} {'; '.join(differences)}")


def _unlikeness(attribute: str, actual: str, event: Event) -> float:
    """Weigh a wrong attribute. A slip of case or spelling weighs little, and a name weighs more than a party."""
    likeness = SequenceMatcher(a=actual[:100].lower(), b=event.header[attribute][:100].lower()).ratio()
    return 1 + (1 - likeness) * (10 if attribute == "name" else 1)
