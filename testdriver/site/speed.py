"""What `bench` measured: the file that it writes, and that `publish` takes."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from testdriver.core.errors import DataError
from testdriver.core.identity import Identity
from testdriver.core.text import plural
from testdriver.files.guard import FileKind
from testdriver.files.reading import read_json

BENCH_FILE = FileKind("bench file", rb'\{\s*"testdriver_bench":')

Verdict = Literal["fastest", "same", "slower", "unclear"]


class Pace(Struct, frozen=True):
    """One executor's time, and its ratio to the fastest one's: the median of all heats, and an interval for that."""

    identity: Identity
    seconds_per_test: float
    start_seconds: float
    ratio: float
    low: float
    high: float
    verdict: Verdict


class Speed(Struct, frozen=True):
    """The executors of one suite, fastest first, on `tests` tests that all of them pass."""

    suite: str
    time: int
    tests: int
    paces: Annotated[list[Pace], Meta(min_length=1)]


class BenchFile(Struct, frozen=True):
    testdriver_bench: Literal[1]
    speeds: list[Speed]


def settled(speed: Speed) -> Speed:
    """No executor is called the fastest while another is too noisy to be told from it."""
    first, *others = speed.paces
    if any(pace.verdict == "unclear" for pace in others):
        first = replace(first, verdict="unclear")
    return replace(speed, paces=[first, *others])


def read_speeds(path: Path) -> list[Speed]:
    try:
        return msgspec.convert(read_json(path), BenchFile).speeds
    except msgspec.ValidationError as error:
        hint = "publish takes the folders of runs, and files from `testdriver bench --out`."
        raise DataError(path, f"not a bench file that this release reads: {error}", hint=hint) from None


def fine_duration(seconds: float) -> str:
    """To three digits, since a test may take a microsecond."""
    if seconds < 0.0009995:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def print_speed(console: Console, speed: Speed) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("executor", overflow="fold")
    for heading in ("a test", "start-up", "ratio", "spread"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("verdict")
    for pace in speed.paces:
        times = fine_duration(pace.seconds_per_test), fine_duration(pace.start_seconds)
        spread = "" if pace is speed.paces[0] else f"{pace.low:.2f}-{pace.high:.2f}"
        table.add_row(Text(str(pace.identity)), *times, f"{pace.ratio:.2f}", spread, pace.verdict)
    console.print(Text(f"{speed.suite}: {plural(speed.tests, 'test')} that all pass", "bold"))
    console.print(table, "", soft_wrap=False)
