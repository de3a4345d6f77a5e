"""Spreads a computation over the cores, by forking. The copies see all that this process has read, at no cost.

`on_all_cores(work, parts)` gives what `map(work, parts)` gives. With two copies, the first works on parts 0, 2, 4 and
the second on parts 1, 3, 5, and each sends its results through a pipe.

The copies only save time. If there can be none, or one ends early for whatever reason, this process does the work
itself. So an error in `work` is raised here, in the usual way.
"""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, TypeVar

from testdriver.transport.system import system

Part = TypeVar("Part")
Done = TypeVar("Done")
Batch = TypeVar("Batch", bound=tuple[object, Sized])

# With more copies than this, they would wait for the one process that takes their results.
_MOST_COPIES = 8
# So many tests are worth sending to another core, and their results take little memory.
_PART_TESTS = 4096
# Where two suites have their tests in different orders, each part of one unpacks all blocks of the other.
_MOST_PARTS = 128


def in_parts(items: Sequence[Part]) -> list[Sequence[Part]]:
    """The parts depend on the items alone, so that no result depends on the number of cores."""
    size = max(_PART_TESTS, len(items) // _MOST_PARTS)
    return [items[start : start + size] for start in range(0, len(items), size)]


def gathered(batches: Iterable[Batch], size: int) -> Iterator[list[Batch]]:
    """Puts batches together until they have `size` items. A batch is a pair: whose items they are, and the items."""
    part, total = [], 0
    for batch in batches:
        part.append(batch)
        if (total := total + len(batch[1])) >= size:
            yield part
            part, total = [], 0
    if part:
        yield part


def _send(work: Callable[[Part], Done], parts: Sequence[Part], pipe: IO[bytes]) -> None:
    for part in parts:
        pipe.write(pickle.dumps(work(part), pickle.HIGHEST_PROTOCOL))
        pipe.flush()


def on_all_cores(work: Callable[[Part], Done], parts: Sequence[Part]) -> Iterator[Done]:
    """The result of `work` for each part, in order. `work` must change nothing, and give a value that pickles."""
    copies = min(system.allowed_cores(), len(parts), _MOST_COPIES)
    # A lock that another thread holds would stay locked in a copy for ever.
    if copies < 2 or threading.active_count() > 1:
        yield from map(work, parts)
        return
    finished = 0
    with ExitStack() as stack:
        pipes = []
        with suppress(OSError):
            pipes = [stack.enter_context(system.forked(partial(_send, work, parts[n::copies]))) for n in range(copies)]
        while pipes and finished < len(parts):
            try:
                done = pickle.load(pipes[finished % copies])
            except (EOFError, pickle.UnpicklingError):
                break
            finished += 1
            yield done
    yield from map(work, parts[finished:])
