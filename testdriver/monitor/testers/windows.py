"""Decides each occurrence of a context from the messages after it, or before it.

A forward window keeps the occurrences that await a verdict, and tries each new candidate on them. An occurrence is
closed by a match, or when its distance or its time is used up. A backward window keeps the candidates that a later
context could still reach, and decides each occurrence at once.

A window of up to 16 messages is searched. A longer one has an index: if the predicate has `reply == id`, occurrences
and candidates are filed under that value, and only those that share one are compared. A long window also keeps copies
of its messages, since a message that stays where it was parsed keeps hundreds of others in memory.
"""

import math
from bisect import bisect_right
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from testdriver.files.xml import Element
from testdriver.monitor.language.properties import Property
from testdriver.monitor.testers.matching import Alternative, Bound, Matcher, alone
from testdriver.monitor.testers.message_window import MessageWindow

_SHORT_WINDOW = 16


class Occurrence(Struct, gc=False):
    """One match of a context, in the messages numbered `start` to `end`.

    `witness` is the candidate that matched the consequence, or else the last one that was tried.
    """

    start: int
    end: int
    time: int
    bound: Bound
    keys: Sequence[Hashable] = ()
    witness: tuple[int, Element] | None = None


class _Candidate(Struct, gc=False):
    position: int
    time: int
    message: Element
    alternative: Alternative
    keys: Sequence[Hashable] = ()


# Takes the occurrence, the number of the deciding message, and whether a match was found: None if nobody can tell.
Decide = Callable[[Occurrence, int, bool | None], None]
T = TypeVar("T")


class _Index(Generic[T]):
    def __init__(self) -> None:
        self._entries: dict[Hashable, dict[int, T]] = {}

    def add(self, position: int, entry: T, keys: Iterable[Hashable]) -> None:
        for key in keys:
            self._entries.setdefault(key, {})[position] = entry

    def remove(self, position: int, keys: Iterable[Hashable]) -> None:
        for key in keys:
            del self._entries[key][position]
            if not self._entries[key]:
                del self._entries[key]

    def having(self, keys: Sequence[Hashable]) -> list[T]:
        """Return the entries of each key in turn, oldest first."""
        return [entry for key in keys if key in self._entries for entry in self._entries[key].values()]

    def newest_having(self, keys: Sequence[Hashable]) -> Iterator[T]:
        return (entry for key in keys if key in self._entries for entry in reversed(self._entries[key].values()))


class _Window:
    def __init__(self, prop: Property, matcher: Matcher, decide: Decide) -> None:
        self._matcher, self._decide = matcher, decide
        self._size = len(prop.context)
        self._distance = prop.distance
        self._time_limit = math.inf if prop.time_limit is None else prop.time_limit
        self._is_long = prop.distance > _SHORT_WINDOW


class Forward(_Window):
    def __init__(self, prop: Property, matcher: Matcher, decide: Decide) -> None:
        super().__init__(prop, matcher, decide)
        self.kept: OrderedDict[int, Occurrence] = OrderedDict()
        self._index: _Index[Occurrence] = _Index()

    def feed(self, arrived: MessageWindow) -> None:
        base, times, back = arrived.base, arrived.times, self._size - 1
        contexts = self._matcher.contexts(arrived)
        arriving = deque([Occurrence(base + i - back, base + i, times[i], bound) for i, bound in contexts])
        if arriving or self.kept:
            self._meet_candidates(arrived, arriving)
        self._expire(arrived, arrived.last, times[-1])
        if self._is_long:
            for occurrence in reversed(self.kept.values()):
                if occurrence.end < base + arrived.fresh:
                    break
                occurrence.bound = {name: alone(message) for name, message in occurrence.bound.items()}

    def _meet_candidates(self, arrived: MessageWindow, arriving: deque[Occurrence]) -> None:
        kept, base, times, is_long = self.kept, arrived.base, arrived.times, self._is_long
        copies = is_long or self._matcher.isolates
        for index, alternative in self._matcher.candidates(arrived):
            position = base + index
            while arriving and arriving[0].end < position:
                self._open(arriving.popleft())
            if not kept:
                continue
            self._expire(arrived, position - 1, times[index])
            message = alone(arrived.messages[index]) if copies else arrived.messages[index]
            for occurrence in (
                self._index.having(alternative.keys_of_candidate(message)) if is_long else [*kept.values()]
            ):
                if occurrence.end in kept:
                    occurrence.witness = position, message
                    if alternative.matches(message, occurrence.bound):
                        self._close(occurrence, position, True)
        for occurrence in arriving:
            self._open(occurrence)

    def _open(self, occurrence: Occurrence) -> None:
        self.kept[occurrence.end] = occurrence
        if self._is_long:
            alternatives = self._matcher.alternatives
            occurrence.keys = [key for each in alternatives for key in each.keys_of_context(occurrence.bound)]
            self._index.add(occurrence.end, occurrence, occurrence.keys)

    def _close(self, occurrence: Occurrence, position: int, found: bool | None) -> None:
        del self.kept[occurrence.end]
        if occurrence.keys:
            self._index.remove(occurrence.end, occurrence.keys)
        self._decide(occurrence, position, found)

    def _expire(self, arrived: MessageWindow, seen: int, time: int) -> None:
        """Closes the windows that end with message `seen`, or before `time`."""
        while self.kept:
            oldest = next(iter(self.kept.values()))
            full_at, deadline = oldest.end + self._distance, oldest.time + self._time_limit
            if full_at > seen and deadline >= time:
                return
            first_late = arrived.base + bisect_right(arrived.times, deadline)
            self._close(oldest, int(min(full_at, first_late)), False)

    def wait_until(self, arrived: MessageWindow, time: int) -> None:
        self._expire(arrived, arrived.last, time)

    def cut_off(self, position: int) -> None:
        for occurrence in list(self.kept.values()):
            self._close(occurrence, position, None)


class Backward(_Window):
    def __init__(self, prop: Property, matcher: Matcher, decide: Decide) -> None:
        super().__init__(prop, matcher, decide)
        self.kept: deque[_Candidate] = deque()
        self._index: _Index[_Candidate] = _Index()
        # The last broken message, and the latest time that it can have had.
        self._hole: tuple[int, float] | None = None

    def feed(self, arrived: MessageWindow) -> None:
        base, times, back = arrived.base, arrived.times, self._size - 1
        if self._hole and self._hole[1] == math.inf:
            self._hole = self._hole[0], times[arrived.fresh]
        arriving = deque(self._matcher.candidates(arrived))
        for index, bound in self._matcher.contexts(arrived):
            while arriving and arriving[0][0] < index:
                self._keep(arrived, *arriving.popleft())
            self._look_back(Occurrence(base + index - back, base + index, times[index - back], bound))
        for index, alternative in arriving:
            self._keep(arrived, index, alternative)
        earliest = max(0, len(times) - self._size)
        self._forget(base + earliest, times[earliest])

    def _keep(self, arrived: MessageWindow, index: int, alternative: Alternative) -> None:
        message = arrived.messages[index]
        message = alone(message) if self._is_long or self._matcher.isolates else message
        candidate = _Candidate(arrived.base + index, arrived.times[index], message, alternative)
        self.kept.append(candidate)
        if self._is_long:
            candidate.keys = alternative.keys_of_candidate(message)
            self._index.add(candidate.position, candidate, candidate.keys)

    def _forget(self, start: int, time: int) -> None:
        """Drop the candidates that are out of reach for a context at this position and time, or any later one."""
        first, earliest = start - self._distance, time - self._time_limit
        while self.kept and (self.kept[0].position < first or self.kept[0].time < earliest):
            candidate = self.kept.popleft()
            self._index.remove(candidate.position, candidate.keys)

    def _look_back(self, occurrence: Occurrence) -> None:
        start, bound = occurrence.start, occurrence.bound
        self._forget(start, occurrence.time)
        candidates: Iterable[_Candidate] = reversed(self.kept)
        if self._is_long:
            keys = [key for each in self._matcher.alternatives for key in each.keys_of_context(bound)]
            candidates = self._index.newest_having(keys)
        for candidate in candidates:
            if candidate.position < start:
                found = candidate.alternative.matches(candidate.message, bound)
                if found or occurrence.witness is None:
                    occurrence.witness = candidate.position, candidate.message
                if found:
                    self._decide(occurrence, occurrence.end, True)
                    return
        hole = self._hole
        reaches_hole = hole and hole[0] >= start - self._distance and hole[1] >= occurrence.time - self._time_limit
        self._decide(occurrence, occurrence.end, None if reaches_hole else False)

    def wait_until(self, arrived: MessageWindow, time: int) -> None:
        """Do nothing, since a window that looks back is never left open."""

    def cut_off(self, position: int) -> None:
        self._hole = position, math.inf
        # Nobody knows how many messages the broken one stands for, and so how far back these lie.
        if self._distance < math.inf:
            self.kept, self._index = deque(), _Index()
