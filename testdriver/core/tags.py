"""A test's tags and note: what a suite says about a test, for people and for selecting."""

from collections.abc import Iterable
from typing import Any, Self

from msgspec import Struct


class Annotation(Struct, frozen=True):
    """The tags and the note of one test. `skip` is the reason why its suite does not want it run."""

    tags: tuple[str, ...] = ()
    note: str = ""
    skip: str = ""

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
