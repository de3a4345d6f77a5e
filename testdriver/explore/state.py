"""`--state`: what a search has learnt, in a file from which the next run goes on."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from testdriver.core.errors import DataError
from testdriver.core.exactjson import dumps
from testdriver.explore.fields import Input
from testdriver.files.guard import FileKind, Target
from testdriver.files.reading import read_json
from testdriver.files.writing import replacing

_FORMAT = 1
_ON = " on "
_STATE = FileKind("state file", rb'(\xef\xbb\xbf)?\s*\{\s*"explore_state"')


class SuiteState(Struct, frozen=True):
    """It holds only inputs. Their answers are asked for again, since the executors may have changed.

    `runs` varies the seed. `examples` are those of the findings, and `unsorted` the hits that were left over.
    """

    runs: int = 0
    examples: list[Input] = []
    unsorted: list[Input] = []
    promising: list[Input] = []


class _File(Struct):
    explore_state: int
    suites: dict[str, SuiteState]


def key_for(test_type: str, executors: Sequence[str]) -> str:
    """Other executors agree on other inputs, so a run with them must not replace what these have found."""
    return f"{test_type}{_ON}{', '.join(sorted(executors))}"


def state_under(key: str, states: dict[str, SuiteState]) -> SuiteState:
    """Executors that are new together start with the examples of all others, which so keep their labels."""
    if key in states:
        return states[key]
    others = (state for own, state in states.items() if own.partition(_ON)[0] == key.partition(_ON)[0])
    return SuiteState(examples=[given for state in others for given in state.examples])


def target_of(path: Path) -> Target:
    return Target(path, _STATE)


def read_state(path: Path) -> dict[str, SuiteState]:
    """By the keys of `key_for`. It is empty before the first run."""
    target_of(path).check()
    if not path.is_file() or not path.stat().st_size:
        return {}
    try:
        stored = msgspec.convert(read_json(path), _File)
    except msgspec.ValidationError as error:
        raise DataError(path, f"this state file is damaged: {error}", hint="Delete it to start afresh.") from None
    if stored.explore_state != _FORMAT:
        raise DataError(path, "this state file is from a newer testdriver")
    return stored.suites


def write_state(path: Path, suites: dict[str, SuiteState]) -> None:
    stored = {name: msgspec.structs.asdict(state) for name, state in suites.items()}
    target_of(path).check()
    with replacing(path) as file:
        file.write(dumps({"explore_state": _FORMAT, "suites": stored}) + b"\n")
