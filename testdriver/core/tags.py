"""A test's tags and note: what a suite says about a test, for people and for selecting."""

from collections.abc import Iterable
from typing import Any, Self

from msgspec import Struct

# `explore` gives this tag to a further example of the finding that stands before it in the record.
VARIANT = "variant"
# The label of each test that `explore` has found starts like this.
FINDING = "finding-"


class Annotation(Struct, frozen=True):
    """What a suite says about a test, and the executor is not told. `skip` is the reason why it is not to run.
    `only_for` and `not_for` name executors, in lower case.

    A step has the name of its `sequence`, and may be a `setup` step. `save` has a name for each path in its result,
    and `uses` are the names of the values that it takes from earlier steps. One that `only_reads` leaves the state
    as it was.
    """

    tags: tuple[str, ...] = ()
    note: str = ""
    skip: str = ""
    only_for: tuple[str, ...] = ()
    not_for: tuple[str, ...] = ()
    sequence: str = ""
    setup: bool = False
    save: dict[str, str] = {}
    uses: tuple[str, ...] = ()
    only_reads: bool = False

    @classmethod
    def of(cls, tags: Any = None, note: Any = None) -> Self:
        """From the values of two fields. `tags` is a text or a list of texts.

        Any other value is passed over, since a field called `tags` or `note` may be ordinary input.
        """
        listed = tags if isinstance(tags, list | tuple) else [tags]
        texts = dict.fromkeys(tag for tag in listed if tag and isinstance(tag, str))
        return cls(tuple(texts), note if isinstance(note, str) else "")


def all_tags(label: str, tags: Iterable[str]) -> tuple[str, ...]:
    """A test's own tags, then the folders of its label: `valid/array/empty` has `valid` and `array`."""
    folders = filter(None, label.split("/")[:-1])
    return tuple(dict.fromkeys([*tags, *folders]))
