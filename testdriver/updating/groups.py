"""Sorts new expectations into the groups that `--review` asks about.

`explain` groups failures by their first difference. Here the tests of a group must share every one of theirs, since a
second change would otherwise be taken unseen.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from testdriver.core.exactjson import equal, readable_json
from testdriver.core.results import MISSING, Result
from testdriver.core.streams import STDOUT
from testdriver.core.text import plural
from testdriver.suites.edits import Wanted
from testdriver.triage.groups.differences import Place, Sort, Symptom
from testdriver.triage.groups.edits import edits_between
from testdriver.triage.groups.wording import symptom_in_words

_SYMPTOMS_NAMED = 4


class Proposal(NamedTuple):
    """A failed test of the run's `section`, and the expectation that would make it pass."""

    section: int
    result: Result
    wanted: Wanted

    @property
    def is_new(self) -> bool:
        old = self.wanted.old
        return old is MISSING or (isinstance(old, dict) and old.get(STDOUT, "") is None)


class Group(NamedTuple):
    description: str
    proposals: list[Proposal]

    def __str__(self) -> str:
        return f"{plural(len(self.proposals), 'test')}: {self.description}"


def _symptoms(old: Any, new: Any, place: Place = ()) -> Iterator[Symptom]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key in old and key in new:
                yield from _symptoms(old[key], new[key], (*place, key))
            elif key in old:
                yield Symptom(Sort.KEY, (key, True), place)
            else:
                yield Symptom(Sort.BECAME, ("nothing", readable_json(new[key])), (*place, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for old_item, new_item in zip(old, new, strict=True):
            yield from _symptoms(old_item, new_item, (*place, None))
    elif isinstance(old, str) and isinstance(new, str):
        yield from (Symptom(Sort.EDITS, (edit,), place) for edit in edits_between(old, new))
    elif not equal(old, new):
        yield Symptom(Sort.BECAME, (readable_json(old), readable_json(new)), place)


def _in_words(symptoms: Sequence[Symptom]) -> str:
    named = [symptom_in_words(symptom) for symptom in symptoms[:_SYMPTOMS_NAMED]]
    if len(symptoms) > len(named):
        named.append(f"and {plural(len(symptoms) - len(named), 'more change')}")
    return "; ".join(named) or "there is no expectation yet"


def groups_of(proposals: Sequence[Proposal]) -> list[Group]:
    """The largest comes first. All new tests make one group."""
    groups: dict[frozenset[Symptom], Group] = {}
    for proposal in proposals:
        symptoms = [] if proposal.is_new else list(dict.fromkeys(_symptoms(proposal.wanted.old, proposal.wanted.new)))
        key = frozenset(symptoms)
        if key not in groups:
            groups[key] = Group(_in_words(symptoms), [])
        groups[key].proposals.append(proposal)
    return sorted(groups.values(), key=lambda group: -len(group.proposals))
