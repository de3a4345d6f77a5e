"""Finds the same test in two suites, although labels were renumbered or bookkeeping fields have changed."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from testdriver.core.block import unpack_case
from testdriver.core.results import Case
from testdriver.record.reader import StoredSuite
from testdriver.triage.fields import bookkeeping, canonical, without

_SAMPLE = 2000
_FEWEST_WITNESSES = 3


@dataclass
class Matching:
    """`old_of` maps positions in the new suite to those in the old. The sets hold new positions.

    `ignored` has, for each test, the fields that changed but were taken for bookkeeping.
    """

    old_of: dict[int, int]
    renumbered: set[int] = field(default_factory=set)
    other_input: set[int] = field(default_factory=set)
    other_expectation: set[int] = field(default_factory=set)
    ignored: dict[int, list[str]] = field(default_factory=dict)


def _identical(old: StoredSuite, new: StoredSuite) -> bool:
    same_shape = old.starts == new.starts and old.total == new.total
    return same_shape and all(a == b for a, b in zip(old.blocks(), new.blocks(), strict=True))


def _cases(suite: StoredSuite, indices: range | list[int]) -> dict[int, Case]:
    compare = suite.info.compare
    return {index: unpack_case(request, answer, compare) for index, request, answer in suite.lines(indices)}


def _regenerated(old: list[Case], new: list[Case]) -> set[str]:
    """Fields with a value of their own for each test, and other values in each suite: random ids."""
    found = set()
    for name in old[0].input.keys() & new[0].input.keys():
        before, after = ({canonical(case.input.get(name)) for case in cases} for cases in (old, new))
        if len(before) == len(old) > 2 and len(after) == len(new) > 2 and before.isdisjoint(after):
            found.add(name)
    return found


def _ignorable(old: StoredSuite, new: StoredSuite) -> set[str]:
    samples = [list(_cases(s, range(0, s.total, max(1, s.total // _SAMPLE))).values()) for s in (old, new)]
    starts = [list(_cases(s, range(min(s.total, _SAMPLE))).values()) for s in (old, new)]
    suspects = _regenerated(*starts)
    return bookkeeping(samples[0], suspects) & bookkeeping(samples[1], suspects)


def match_tests(old: StoredSuite, new: StoredSuite, by_label_too: bool = True) -> Matching:
    """By input, and among equal inputs by label. With `by_label_too`, a test whose input was edited is found."""
    same_compare = old.info.compare == new.info.compare
    if same_compare and _identical(old, new):
        return Matching({index: index for index in range(new.total)})
    matching = Matching({})
    if same_compare:
        lines = {hash((request, answer)): index for index, request, answer in old.lines(range(old.total))}
        for index, request, answer in new.lines(range(new.total)):
            if (found := lines.pop(hash((request, answer)), None)) is not None:
                matching.old_of[index] = found
    old_left = sorted(set(range(old.total)).difference(matching.old_of.values()))
    new_left = [index for index in range(new.total) if index not in matching.old_of]
    if old_left and new_left:
        _match_rest(matching, _cases(old, old_left), _cases(new, new_left), _ignorable(old, new), by_label_too)
        _doubt_bookkeeping(matching)
    return matching


def _doubt_bookkeeping(matching: Matching) -> None:
    """Counts a change to a field that only looks like bookkeeping as another input.

    A real input may rise through a suite as a line number does. So the suites must show that the field does not
    matter: it changed in several tests, and most of them, this one included, expect what they did before.
    """
    kept: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    for index, names in matching.ignored.items():
        (changed if index in matching.other_expectation else kept).update(names)
    for index, names in matching.ignored.items():
        is_shown = all(kept[name] >= _FEWEST_WITNESSES and kept[name] > changed[name] for name in names)
        if index in matching.other_expectation or not is_shown:
            matching.other_input.add(index)


def _differing(names: set[str], before: Case, after: Case) -> list[str]:
    return [name for name in names if canonical(before.input.get(name)) != canonical(after.input.get(name))]


def _match_rest(
    matching: Matching, old: dict[int, Case], new: dict[int, Case], ignored: set[str], by_label_too: bool
) -> None:
    inputs = {id(case): without(case.input, ignored) for cases in (old, new) for case in cases.values()}
    # Producers without inputs, such as adapters, have only their labels to go by.
    keys: list[Callable[[Case], Hashable]] = [
        lambda case: (inputs[id(case)], case.label),
        lambda case: inputs[id(case)] if case.input else id(case),
    ]
    for key in [*keys, lambda case: case.label] if by_label_too else keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, case in old.items():
            waiting[key(case)].append(index)
        unmatched = {}
        matched = set()
        for index, case in new.items():
            if not (queue := waiting.get(key(case))):
                unmatched[index] = case
                continue
            matching.old_of[index] = queue.popleft()
            matched.add(matching.old_of[index])
            before = old[matching.old_of[index]]
            if before.label != case.label:
                matching.renumbered.add(index)
            if inputs[id(before)] != inputs[id(case)]:
                matching.other_input.add(index)
            elif names := _differing(ignored, before, case):
                matching.ignored[index] = names
            if canonical(before.expected) != canonical(case.expected) or before.compare != case.compare:
                matching.other_expectation.add(index)
        old, new = {index: case for index, case in old.items() if index not in matched}, unmatched
