"""What `compare` prints about the versions of an implementation."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from testdriver.core.text import plural, visible
from testdriver.triage.turns import Turn

_CAUSES = {"implementation": "the implementation", "data": "the data", "both": "the data and the implementation"}


def print_turns(console: Console, turns: Sequence[Turn]) -> None:
    for _, alike in groupby(turns, lambda turn: (turn.type, turn.after, turn.direction, turn.cause)):
        own = list(alike)
        first, tests = own[0], plural(sum(turn.group.count for turn in own), "test")
        what = f"{tests} {first.direction} to fail after {first.before.version}; {_CAUSES[first.cause]} changed"
        console.print(Text(visible(f"{first.after} · {first.type}: {what}"), "bold"))
        for turn in own:
            console.print(Text(f"{turn.group.count:>9,}  {turn.group.description}"))
