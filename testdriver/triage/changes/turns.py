"""Says in which version of an implementation each group of tests began or ceased to fail, and what had changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from testdriver.core.identity import Identity
from testdriver.core.results import FAILURES, Outcome
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Section
from testdriver.triage.answers import same_answer
from testdriver.triage.changes.matching import UNMATCHED, Matching, match_tests
from testdriver.triage.groups.explain import Group, explain

Direction = Literal["began", "ceased"]
Cause = Literal["implementation", "data", "both"]

_MOST_GROUPS = 6


@dataclass(frozen=True)
class Turn:
    """A group of tests that began or ceased to fail between two neighbouring versions."""

    type: str
    before: Identity
    after: Identity
    direction: Direction
    cause: Cause
    group: Group

    def as_json(self) -> dict[str, Any]:
        return {
            "type": self.type,
            "implementation": self.after.implementation,
            "version": self.after.version,
            "previous": self.before.version,
            "direction": self.direction,
            "cause": self.cause,
            "description": self.group.description,
            "count": self.group.count,
            "example": self.group.example.as_json(),
        }


def turns_in(sections: Sequence[Section]) -> list[Turn]:
    """The sections are of one type. Only executors with a declared version count; of equal ones, the last."""
    versions = {identity: section for section in sections if (identity := section.info.identity) and identity.version}
    return [
        turn
        for before, after in pairwise(sorted(versions, key=lambda identity: identity.order))
        if before.implementation == after.implementation
        for turn in _between(before, versions[before], after, versions[after])
    ]


def _cause(old: Section, new: Section, matching: Matching, index: int) -> Cause:
    if matching.old_of[index] == UNMATCHED or matching.revision(index).other_input:
        return "data"
    if not matching.revision(index).other_expectation:
        return "implementation"
    (was,), (now,) = old.results_at([matching.old_of[index]]), new.results_at([index])
    return "data" if same_answer(was, now) else "both"


def _between(before: Identity, old: Section, after: Identity, new: Section) -> Iterator[Turn]:
    """A test that one of the two did not run says nothing, and only a pass ends a failure."""
    matching = match_tests(old.suite, new.suite)
    began: dict[Cause, bytearray] = defaultdict(lambda: bytearray(new.total))
    ceased: dict[Cause, bytearray] = defaultdict(lambda: bytearray(old.total))
    for index in new.indices(FAILURES):
        earlier = matching.old_of[index]
        is_added = earlier == UNMATCHED and not old.is_partial
        if is_added or (earlier != UNMATCHED and OUTCOMES[old.codes[earlier]] in (Outcome.PASS, Outcome.UNSUPPORTED)):
            began[_cause(old, new, matching, index)][index] = 1
    failed = set(old.indices(FAILURES))
    for index, earlier in matching.pairs():
        if earlier in failed and OUTCOMES[new.codes[index]] is Outcome.PASS:
            ceased[_cause(old, new, matching, index)][earlier] = 1
    sides: list[tuple[Direction, Section, dict[Cause, bytearray]]] = [("began", new, began), ("ceased", old, ceased)]
    for direction, section, masks in sides:
        for cause, mask in sorted(masks.items()):
            for group in explain(section, _MOST_GROUPS, mask):
                yield Turn(new.type, before, after, direction, cause, group)
