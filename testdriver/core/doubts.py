"""A doubt is a reason to think that a verdict is wrong, or that a test was not judged.

A file that was not read is one, and so is a field that the config names and the data lacks. The tests that can run
still do, but the run has status 2 while a doubt is open, and every report shows it at the top. No switch silences
doubts: the user settles each one by saying what is meant. What cannot change a verdict is a warning instead.
"""

from typing import Any

import msgspec
from msgspec import Struct


class Doubt(Struct, frozen=True, omit_defaults=True):
    """`place` is where to look, such as `tests.csv:12`. `cause` says what is wrong there.

    `remedy` says what would settle the doubt, if possible as the line of config to add. `executor` is set if the
    doubt concerns only that executor's results. `unless_failed` marks a doubt of the passes alone, such as faults that
    hit nothing: a run that fails all the same has shown a true failure, and keeps its status 1.
    """

    place: str
    cause: str
    remedy: str = ""
    executor: str = ""
    unless_failed: bool = False

    def __str__(self) -> str:
        return "\n".join(filter(None, [f"{self.place}: {self.cause}", self.remedy]))

    def as_note(self) -> dict[str, Any]:
        """The form in which a record keeps it."""
        return {"topic": "doubt", **msgspec.structs.asdict(self)}


# The reasons for which a test is skipped if it cannot be judged.
NO_EXPECTATION, BROKEN_EXPECTATION = "it has no expectation", "its expectation cannot be read"


class UnjudgedTests(Doubt, frozen=True):
    """A doubt about the tests that are skipped for those reasons. It does not concern a run that selects none."""
