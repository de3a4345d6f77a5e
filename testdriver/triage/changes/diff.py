"""What changed between two runs, and whether the data or the implementation did it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from testdriver.core.exactjson import equal
from testdriver.core.results import BAD, FAILURES, Outcome, Result
from testdriver.record.layout import CODES, OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.triage.answers import same_answer
from testdriver.triage.changes.matching import UNMATCHED, Matching, Revision, match_tests, no_matches
from testdriver.triage.groups.explain import Group, explain

# What marks the same executor, from the surest sign to the weakest. The last leaves only the type to go by.
_SIGNS: tuple[Callable[[Section], Hashable], ...] = (
    lambda section: section.info.executor.get("command") or section.info.command,
    lambda section: str(section.version.get("platform", "")),
    lambda section: True,
)


def pair_sections(old: Record, new: Record) -> list[tuple[Section | None, Section | None]]:
    """Pairs by executor and type; then by another sign, where that leaves no choice. The rest has no partner."""
    left = list(old.sections)
    partners: dict[int, Section] = {}
    for section in new.sections:
        if same := [s for s in left if (s.executor, s.type) == (section.executor, section.type)]:
            partners[section.id] = same[0]
            left = [s for s in left if s is not same[0]]
    for sign in _SIGNS:
        single = [section for section in new.sections if section.id not in partners]
        for section in filter(sign, single):
            key = (section.type, sign(section))
            same = [s for s in left if (s.type, sign(s)) == key]
            if len(same) == 1 == sum((s.type, sign(s)) == key for s in single):
                partners[section.id] = same[0]
                left = [s for s in left if s is not same[0]]
    return [*((partners.get(section.id), section) for section in new.sections), *((s, None) for s in left)]


class Kind(StrEnum):
    NEWLY_FAILING = "newly_failing"
    CHANGED_ANSWER = "changed_answer"
    NEWLY_UNSUPPORTED = "newly_unsupported"
    FIXED = "fixed"
    ADDED = "added"
    REMOVED = "removed"
    OTHER_OUTCOME = "other_outcome"

    @property
    def words(self) -> str:
        return self.replace("_", " ")


class Change(NamedTuple):
    """`old` and `new` are positions. `cause` is `implementation`, `data` or `both`."""

    kind: Kind
    old: int | None
    new: int | None
    cause: str
    regression: bool


@dataclass
class SectionDiff:
    """One of `old` and `new` is None if only one run has the section. `still_failing` holds new positions.

    `ignored_fields` are those in which the tests that still fail differ from the old ones.
    """

    old: Section | None
    new: Section | None
    changes: list[Change] = field(default_factory=list)
    still_failing: list[int] = field(default_factory=list)
    ignored_fields: set[str] = field(default_factory=set)
    renumbered: int = 0
    edited: int = 0
    answers_otherwise: bool = False

    @property
    def section(self) -> Section:
        section = self.new or self.old
        assert section
        return section

    @property
    def counts(self) -> dict[Kind, int]:
        counted = Counter(change.kind for change in self.changes)
        return {kind: counted[kind] for kind in Kind}

    @property
    def data_changed(self) -> bool:
        """Another selection from the same files is no change of the data."""
        if not (self.old and self.new):
            return False
        digest = self.old.suite.info.digest
        same_files = bool(digest) and digest == self.new.suite.info.digest
        resized = any(change.kind in (Kind.ADDED, Kind.REMOVED) for change in self.changes)
        return bool(self.edited or self.renumbered or (resized and not same_files))

    @property
    def implementation_changed(self) -> bool:
        if not (self.old and self.new):
            return False
        return self.old.version != self.new.version or self.answers_otherwise

    def results(self, changes: Sequence[Change]) -> list[tuple[Result | None, Result | None]]:
        """The old and the new result of each of these changes."""
        old = _fetch(self.old, [change.old for change in changes])
        new = _fetch(self.new, [change.new for change in changes])
        return [(old.get(change.old), new.get(change.new)) for change in changes]

    def groups(self, kind: Kind) -> list[Group]:
        """The groups of the changes of one kind that fail in the new run."""
        if not self.new:
            return []
        mask = bytearray(self.new.total)
        for change in self.changes:
            if change.kind is kind and change.new is not None:
                mask[change.new] = OUTCOMES[self.new.codes[change.new]] in FAILURES
        return explain(self.new, mask=mask)

    def as_json(self) -> dict[str, Any]:
        changes = [
            change._asdict() | {"old": old and old.as_json(), "new": new and new.as_json()}
            for change, (old, new) in zip(self.changes, self.results(self.changes), strict=True)
        ]
        return {
            "executor": self.section.executor,
            "type": self.section.type,
            "old_version": self.old and self.old.version,
            "new_version": self.new and self.new.version,
            **{
                name: getattr(self, name) for name in ("data_changed", "implementation_changed", "renumbered", "edited")
            },
            "changes": changes,
            "groups": [{"kind": kind} | group.as_json() for kind in Kind for group in self.groups(kind)],
        }


@dataclass
class Diff:
    sections: list[SectionDiff]

    @property
    def counts(self) -> dict[Kind, int]:
        counts = [section.counts for section in self.sections]
        return {kind: sum(counted[kind] for counted in counts) for kind in Kind}

    @property
    def regressions(self) -> int:
        return sum(change.regression for section in self.sections for change in section.changes)

    def totals(self) -> dict[str, Any]:
        return {
            "regressions": self.regressions,
            "changes": {kind.value: count for kind, count in self.counts.items()},
            "data_changed": any(section.data_changed for section in self.sections),
            "implementation_changed": any(section.implementation_changed for section in self.sections),
        }


def _fetch(section: Section | None, indices: Sequence[int | None]) -> dict[int | None, Result]:
    wanted = sorted(index for index in indices if index is not None)
    return {result.index: result for result in section.results_at(wanted)} if section else {}


def _is_listed(section: Section, index: int) -> bool:
    """A known-issues file excuses a change. An earlier comparison with some baseline does not."""
    return index in section.known and "baseline" not in section.known[index]


def _kind(before: Result, after: Result) -> Kind | None:
    if before.outcome is after.outcome:
        return None if same_answer(before, after) else Kind.CHANGED_ANSWER
    if after.outcome in FAILURES:
        return Kind.CHANGED_ANSWER if before.outcome in FAILURES else Kind.NEWLY_FAILING
    if after.outcome is Outcome.NOT_RUN:
        return Kind.NEWLY_FAILING if before.outcome is Outcome.PASS else Kind.OTHER_OUTCOME
    if after.outcome is Outcome.UNSUPPORTED:
        return Kind.NEWLY_UNSUPPORTED
    return Kind.FIXED if after.outcome is Outcome.PASS and before.outcome in FAILURES else Kind.OTHER_OUTCOME


def _cause(before: Result, after: Result, revision: Revision) -> str:
    if revision.other_input:
        return "data"
    if revision.other_expectation:
        return "data" if same_answer(before, after) else "both"
    return "implementation"


def _is_only_judged_otherwise(before: Result, after: Result) -> bool:
    """A run that stopped early, or verified nothing, is no evidence of another implementation."""
    outcomes = (before.outcome, after.outcome)
    return Outcome.NOT_RUN in outcomes or (Outcome.INCONCLUSIVE in outcomes and same_answer(before, after))


def _worth_reading(old: Section, new: Section, matching: Matching) -> Iterator[int]:
    """Most tests pass in both runs with the very value that is expected, and are never unpacked."""
    edited = [revision.other_expectation and not revision.other_input for revision in matching.revisions]
    for index, old_index in matching.pairs():
        outcome = OUTCOMES[new.codes[index]]
        may_have_other_value = (
            edited[matching.kinds[index]] if outcome is Outcome.PASS else outcome is Outcome.INCONCLUSIVE
        )
        if new.codes[index] != old.codes[old_index] or outcome in FAILURES or may_have_other_value:
            yield index


def _fails_alike(old: Section, new: Section, matching: Matching, index: int) -> bool:
    """Whether the journals alone show the same wrong value, as they do for most failures."""
    old_index = matching.old_of[index]
    is_plain = index in new.actuals and old_index in old.actuals
    is_plain = is_plain and index not in new.verdicts and old_index not in old.verdicts
    both_fail = new.codes[index] == old.codes[old_index] == CODES[Outcome.FAIL]
    is_same_test = not matching.revision(index).other_input
    return is_plain and both_fail and is_same_test and equal(new.actuals[index], old.actuals[old_index])


def _added(section: Section, indices: Iterable[int]) -> Iterator[Change]:
    for index in indices:
        is_bad = OUTCOMES[section.codes[index]] in BAD and not _is_listed(section, index)
        yield Change(Kind.ADDED, None, index, "data", is_bad)


def diff_sections(old: Section | None, new: Section | None) -> SectionDiff:
    found = SectionDiff(old, new)
    totals = (section.total if section else 0 for section in (old, new))
    matching = match_tests(old.suite, new.suite) if old and new else no_matches(*totals)
    if old and new:
        found.renumbered = matching.count(lambda revision: revision.renumbered)
        found.edited = matching.count(lambda revision: revision.other_input or revision.other_expectation)
        indices: list[int] = []
        for index in _worth_reading(old, new, matching):
            (found.still_failing if _fails_alike(old, new, matching, index) else indices).append(index)
        earlier = _fetch(old, [matching.old_of[index] for index in indices])
        for after in new.results_at(indices):
            before, revision = earlier[matching.old_of[after.index]], matching.revision(after.index)
            # Under a reused label, another test has failed, however alike the answers are.
            is_other_failure = revision.other_input and after.outcome in FAILURES
            if kind := Kind.NEWLY_FAILING if is_other_failure else _kind(before, after):
                lost_support = kind is Kind.NEWLY_UNSUPPORTED and before.outcome is Outcome.PASS
                is_bad = (after.outcome in BAD or lost_support) and not _is_listed(new, after.index)
                cause = _cause(before, after, revision)
                found.changes.append(Change(kind, before.index, after.index, cause, is_bad))
                found.answers_otherwise |= cause != "data" and not _is_only_judged_otherwise(before, after)
            elif after.outcome in FAILURES:
                found.still_failing.append(after.index)
        found.ignored_fields = {name for index in found.still_failing for name in matching.revision(index).ignored}
    if new:
        found.changes += _added(new, (index for index, found in enumerate(matching.old_of) if found == UNMATCHED))
    if old:
        gone = (index for index, taken in enumerate(matching.taken) if not taken)
        found.changes += (Change(Kind.REMOVED, index, None, "data", False) for index in gone)
    return found


def _passed_in(sections: Sequence[Section], new: Section) -> set[int]:
    """The positions of the tests of `new` that passed in any of `sections`."""
    return {
        index
        for old in sections
        for index, old_index in match_tests(old.suite, new.suite, by_label_too=old.type == new.type).pairs()
        if old.codes[old_index] == CODES[Outcome.PASS]
    }


def _add_lost_support(found: SectionDiff, candidates: Sequence[Section]) -> None:
    """A section without a partner may be any of the `candidates` under a new name, so it must do what each did."""
    new = found.section
    if unsupported := {index for index in new.indices([Outcome.UNSUPPORTED]) if not _is_listed(new, index)}:
        lost = unsupported & _passed_in(candidates, new)
        found.changes = [change._replace(regression=True) if change.new in lost else change for change in found.changes]


def _count_as_new(found: SectionDiff) -> None:
    """Failures under injected faults are no evidence that a test failed without them."""
    if found.old and found.new and found.still_failing:
        old_of = match_tests(found.old.suite, found.new.suite).old_of
        found.changes += (
            Change(Kind.NEWLY_FAILING, old_of[index], index, "implementation", not _is_listed(found.new, index))
            for index in found.still_failing
        )
        found.still_failing = []


def diff(old: Record, new: Record) -> Diff:
    """A regression is a bad outcome that `old` does not have in just that way, or a pass that became unsupported."""
    sections = [diff_sections(*pair) for pair in pair_sections(old, new)]
    unpaired = [found.section for found in sections if found.new is None]
    for found in sections:
        if found.old is None:
            _add_lost_support(found, unpaired)
        elif old.notes("fault") and not new.notes("faults"):
            _count_as_new(found)
    return Diff(sections)
