"""Where new inputs come from. To add a way of making them, write an `InputSource` and name it in `SOURCES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from testdriver.core.results import Verdict
from testdriver.explore.fields import Field, Input
from testdriver.explore.generation import Generator
from testdriver.explore.miniatures import Miniatures, miniatures_of
from testdriver.explore.schema import InputSchema


class InputSource(Protocol):
    def take(self, count: int) -> list[Input]:
        """So many new inputs. Fewer, or none, if it has run out."""

    def learn(self, given: Input, answer: Verdict) -> None:
        """Is told each input of the last round on which the executors agreed, whichever source made it."""

    def follow_up(self, given: Input) -> None:
        """Is told the smallest input of each new finding, since other bugs often lie near one."""

    @property
    def promising(self) -> Sequence[Input]:
        """Inputs that it has found worth changing further. `--state` keeps them for the next run."""


@dataclass(frozen=True)
class Material:
    """What a source may start from: inputs of the suite, the fields that may change, and what an earlier run kept."""

    parents: Sequence[Input]
    fields: Sequence[Field]
    schema: InputSchema
    seed: str
    promising: Sequence[Input] = ()


def _changed_tests(material: Material) -> InputSource | None:
    if not material.fields:
        return None
    return Generator(material.parents, material.fields, material.schema, material.seed, material.promising)


def _miniatures(material: Material) -> InputSource | None:
    """Those of the field that has the most."""
    each = {field: miniatures_of(material.parents, field) for field in material.fields if field.is_text}
    field = max(each, key=lambda field: len(each[field]), default=None)
    if not field or not (allowed := list(filter(material.schema.allows, each[field]))):
        return None
    return Miniatures(allowed, field, material.fields, material.schema, material.seed)


# Each gives None for a suite that it can do nothing with. The others share each round evenly.
SOURCES: list[Callable[[Material], InputSource | None]] = [_changed_tests, _miniatures]


def sources_for(material: Material) -> list[InputSource]:
    return [source for make in SOURCES if (source := make(material)) is not None]


def take_from(sources: Sequence[InputSource], count: int) -> list[Input]:
    """A source that gives less than its share leaves the rest to those before it."""
    inputs: list[Input] = []
    for left, source in reversed(list(enumerate(sources, 1))):
        inputs += source.take((count - len(inputs)) // left)
    return inputs
