"""What a step can mean, and finding the one meaning of a step's text."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from testdriver.core.text import shorten
from testdriver.scenarios.context import Context
from testdriver.scenarios.patterns import TOO_SLOW, StepPattern
from testdriver.scenarios.status import Status, StepEnded

_SYNTAX = re.compile(r"\\.|\[[^\]]*\]|\?:|[.*+?^$(){}]")
_COMPARED_CHARACTERS = 200
_RIVALS_SHOWN = 10


@dataclass(slots=True)
class Call:
    """One use of a definition. The definition counts its `attempts`, and may change `context`."""

    arguments: Sequence[str | None]
    context: Context
    attempts: int = 1


class Definition(ABC):
    """`owner` is a client's id or a handler's name. `pending` is the message of a step that is not written yet.

    A step that is `for_clients` may start or await clients, so a dry run needs it.
    """

    pattern: StepPattern
    owner: str
    is_remote = False
    for_clients = False
    description: str | None = None
    pending: str | None = None

    @abstractmethod
    async def run(self, call: Call) -> str:
        """Returns what to show beside the step, or raises StepEnded."""

    def __str__(self) -> str:
        source = f"{self.owner}, {shorten(self.description, 100)}" if self.description else self.owner
        return f"/{shorten(self.pattern.source, 300)}/ of {source}"


# A definition, and the groups of its pattern.
Found = tuple[Definition, Sequence[str | None]]


async def find(text: str, definitions: Iterable[Definition], warn: Callable[[str], None]) -> Found | None:
    """The only match, with its groups. A pattern that runs out of time does not stand in another's way."""
    matches, too_slow = [], None
    for definition in definitions:
        try:
            if match := definition.pattern.match(text):
                matches.append((definition, match.groups()))
        except TimeoutError:
            too_slow = f"the pattern {definition} {TOO_SLOW}"
            warn(too_slow)
            # Lets Ctrl-C and the scenario's time limit in.
            await asyncio.sleep(0.001)
    if len(matches) > 1:
        rivals = "".join(f"\n{definition}" for definition, _ in matches[:_RIVALS_SHOWN])
        raise StepEnded(f"{len(matches)} patterns match:{rivals}", Status.AMBIGUOUS)
    if too_slow and not matches:
        raise StepEnded(too_slow, Status.UNDEFINED)
    return matches[0] if matches else None


def nearest(text: str, definitions: Iterable[Definition], least: float = 0) -> Definition | None:
    """`least` is the likeness that it must have, from 0 to 1."""
    matcher = SequenceMatcher(b=text[:_COMPARED_CHARACTERS].lower(), autojunk=False)

    def likeness(definition: Definition) -> float:
        matcher.set_seq1(_SYNTAX.sub("", definition.pattern.source)[:_COMPARED_CHARACTERS].lower())
        return matcher.ratio()

    best = max(definitions, key=likeness, default=None)
    return best if best and likeness(best) >= least else None
