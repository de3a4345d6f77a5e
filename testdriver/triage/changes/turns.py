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
from testdriver.triage.changes.diff import Kind, diff_sections
from testdriver.triage.groups.explain import Group, explain

Direction = Literal["began", "ceased"]

_MOST_GROUPS = 6
_DID_NOT_FAIL = (Outcome.PASS, Outcome.UNSUPPORTED)


@dataclass(frozen=True)
class Turn:
    """A group of tests that began or ceased to fail between two neighbouring versions."""

    type: str
    before: Identity
    after: Identity
    direction: Direction
    cause: str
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


def _between(before: Identity, old: Section, after: Identity, new: Section) -> Iterator[Turn]:
    """A test that one of the two did not run says nothing, and only a pass ends a failure."""
    began: dict[str, bytearray] = defaultdict(lambda: bytearray(new.total))
    ceased: dict[str, bytearray] = defaultdict(lambda: bytearray(old.total))
    for kind, old_index, index, cause, _ in diff_sections(old, new).changes:
        if kind is Kind.FIXED and old_index is not None:
            ceased[cause][old_index] = 1
        elif index is not None and OUTCOMES[new.codes[index]] in FAILURES:
            is_added = old_index is None and not old.is_partial
            if is_added or (old_index is not None and OUTCOMES[old.codes[old_index]] in _DID_NOT_FAIL):
                began[cause][index] = 1
    sides: list[tuple[Direction, Section, dict[str, bytearray]]] = [("began", new, began), ("ceased", old, ceased)]
    for direction, section, masks in sides:
        for cause, mask in sorted(masks.items()):
            for group in explain(section, _MOST_GROUPS, mask):
                yield Turn(new.type, before, after, direction, cause, group)
