"""What changed between two runs, and whether the data or the implementation did it.

`pair_sections` finds the old counterpart of each executor and suite, and `matching.py` that of each test. Then
`judge_pair` judges each pair. It is the definition of "what changed". It takes only outcomes and a few marks, so that
whatever keeps results without a record can use it too.

Nearly all tests pass in both runs, or fail with the same value. The journals alone show that, so such tests are never
unpacked.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from itertools import compress, count
from operator import attrgetter, not_, or_
from typing import Any, NamedTuple

from testdriver.core.exactjson import equal
from testdriver.core.results import BAD, FAILURES, MISSING, UNVERIFIED, Outcome, Result
from testdriver.record.layout import CODES, OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.transport.cores import in_parts, on_all_cores
from testdriver.triage.answers import recorded_value, same_answer
from testdriver.triage.changes.matching import UNMATCHED, Matching, match_tests
from testdriver.triage.groups.explain import Group, explain

# What marks the same executor, from the surest sign to the weakest. The last leaves only the type to go by.
_SIGNS: tuple[Callable[[Section], Hashable], ...] = (
    lambda section: section.info.executor.get("command") or section.info.command,
    lambda section: str(section.version.get("platform", "")),
    lambda section: True,
)
# With these outcomes, a test may answer otherwise than before and keep its outcome.
_WITH_OWN_ANSWER = frozenset(CODES[outcome] for outcome in (*FAILURES, Outcome.INCONCLUSIVE))
_INCONCLUSIVE = CODES[Outcome.INCONCLUSIVE]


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


def _kind_of_change(before: Outcome, after: Outcome, is_same_answer: bool) -> Kind | None:
    """How a test that both runs have has changed, if at all. The answers count only if the outcomes are equal."""
    if before is after:
        return None if is_same_answer else Kind.CHANGED_ANSWER
    if after in FAILURES:
        return Kind.CHANGED_ANSWER if before in FAILURES else Kind.NEWLY_FAILING
    if after is Outcome.NOT_RUN and before is Outcome.PASS:
        return Kind.NEWLY_FAILING
    if after is Outcome.UNSUPPORTED:
        return Kind.NEWLY_UNSUPPORTED
    return Kind.FIXED if after is Outcome.PASS and before in FAILURES else Kind.OTHER_OUTCOME


def is_regression(before: Outcome | None, after: Outcome) -> bool:
    """Whether a change is for the worse. `before` is None for a test that was added."""
    return after in BAD or (before is Outcome.PASS and after in UNVERIFIED)


class Change(NamedTuple):
    """`old` and `new` are positions. `cause` is `implementation`, `data` or `both`."""

    kind: Kind
    old: int | None
    new: int | None
    cause: str
    regression: bool


@dataclass
class SectionDiff:
    """One of `old` and `new` is None if only one run has the section. `still_failing` holds new positions."""

    old: Section | None
    new: Section | None
    changes: list[Change] = field(default_factory=list)
    still_failing: list[int] = field(default_factory=list)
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
        counted = Counter(map(attrgetter("kind"), self.changes))
        return {kind: counted[kind] for kind in Kind}

    @property
    def data_changed(self) -> bool:
        """Another selection from the same files is no change of the data."""
        if not (self.old and self.new):
            return False
        digest = self.old.suite.info.digest
        same_files = bool(digest) and digest == self.new.suite.info.digest
        resized = not {Kind.ADDED, Kind.REMOVED}.isdisjoint(map(attrgetter("kind"), self.changes))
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
        return sum(sum(map(attrgetter("regression"), section.changes)) for section in self.sections)

    def totals(self) -> dict[str, Any]:
        return {
            "regressions": self.regressions,
            "changes": {kind.value: count for kind, count in self.counts.items()},
            "data_changed": any(section.data_changed for section in self.sections),
            "implementation_changed": any(section.implementation_changed for section in self.sections),
        }


def _fetch(section: Section | None, indices: Iterable[int | None]) -> dict[int | None, Result]:
    wanted = sorted(index for index in indices if index is not None)
    return {result.index: result for result in section.results_at(wanted)} if section else {}


def _is_listed(section: Section, index: int) -> bool:
    """A known-issues file excuses a change. An earlier comparison with some baseline does not."""
    return index in section.known and "baseline" not in section.known[index]


def _with_same_answer(old: Section, new: Section, indices: Iterable[int], old_of: Sequence[int]) -> set[int]:
    """Those of the new positions at which the answer is the same as in the old section."""
    same, unread = set(), []
    for index in indices:
        before, after = recorded_value(old, old_of[index]), recorded_value(new, index)
        if before is MISSING or after is MISSING:
            unread.append(index)
        elif equal(before, after):
            same.add(index)
        elif new.suite.info.compare:
            # The comparison may overlook what differs.
            unread.append(index)

    def read(part: Sequence[int]) -> list[int]:
        earlier = _fetch(old, map(old_of.__getitem__, part))
        return [now.index for now in new.results_at(part) if same_answer(earlier[old_of[now.index]], now)]

    return same.union(*on_all_cores(read, in_parts(unread)))


class Pair(NamedTuple):
    """All that decides how a test has changed. Very many tests have the same."""

    before: Outcome
    after: Outcome
    is_same_answer: bool
    other_input: bool
    other_expectation: bool
    lost_expectation: bool


class _Judgement(NamedTuple):
    kind: Kind | None
    cause: str = ""
    is_worse: bool = False
    has_edited_skip: bool = False
    answers_otherwise: bool = False


def judge_pair(pair: Pair, is_data: bool, unproven: Collection[Outcome]) -> _Judgement:
    """An old failure with an `unproven` outcome does not show that the test failed."""
    before, after = outcomes = pair.before, pair.after
    # Another question may well have another answer.
    kind = _kind_of_change(before, after, pair.is_same_answer or pair.other_input)
    is_worse = is_regression(before, after)
    if after in FAILURES and (pair.other_input or (not kind and before in unproven)):
        kind = Kind.NEWLY_FAILING
    elif before is after is Outcome.PASS and pair.lost_expectation:
        kind, is_worse = Kind.OTHER_OUTCOME, True
    # In a data suite, only the suite itself skips a test.
    if is_data and Outcome.SKIPPED in outcomes and Outcome.NOT_RUN not in outcomes:
        return _Judgement(kind, "data", is_worse, has_edited_skip=not (pair.other_input or pair.other_expectation))
    if pair.other_input or (pair.other_expectation and pair.is_same_answer):
        return _Judgement(kind, "data", is_worse)
    # A run that stopped early, or verified nothing, is no evidence of another implementation.
    answers_otherwise = not pair.is_same_answer and Outcome.NOT_RUN not in outcomes
    cause = "both" if pair.other_expectation else "implementation"
    return _Judgement(kind, cause, is_worse, answers_otherwise=answers_otherwise)


def _add_changes(
    found: SectionDiff, old: Section, new: Section, matching: Matching, unproven: Collection[Outcome]
) -> None:
    """Judges the tests that both runs have."""
    other_input, other_expectation, old_of = matching.other_input, matching.other_expectation, matching.old_of
    old_codes, new_codes = old.codes, new.codes
    unsettled = [
        index
        for index, (old_index, code) in enumerate(zip(old_of, new_codes, strict=True))
        if old_index != UNMATCHED
        if code != old_codes[old_index] or code in _WITH_OWN_ANSWER or other_expectation[index]
    ]
    # Under one expectation, a pass and a failure cannot have the same answer, so they need not be read.
    answer_matters = [
        index
        for index in unsettled
        if old_codes[old_of[index]] in (new_codes[index], _INCONCLUSIVE)
        or new_codes[index] == _INCONCLUSIVE
        or other_expectation[index]
        if not other_input[index]
    ]
    same = _with_same_answer(old, new, answer_matters, old_of)

    @cache
    def judged(before: int, after: int, *marks: int) -> _Judgement:
        return judge_pair(Pair(OUTCOMES[before], OUTCOMES[after], *map(bool, marks)), new.is_data, unproven)

    for index in unsettled:
        old_index, code = old_of[index], new_codes[index]
        marks = index in same, other_input[index], other_expectation[index], matching.lost_expectation[index]
        kind, cause, is_worse, has_edited_skip, answers_otherwise = judged(old_codes[old_index], code, *marks)
        if kind:
            found.edited += has_edited_skip
            found.answers_otherwise |= answers_otherwise
            found.changes.append(Change(kind, old_index, index, cause, is_worse and not _is_listed(new, index)))
        elif OUTCOMES[code] in FAILURES:
            found.still_failing.append(index)


def diff_sections(old: Section | None, new: Section | None, unproven: Collection[Outcome] = ()) -> SectionDiff:
    """The changes of one suite. An old failure with an `unproven` outcome does not show that the test failed."""
    found = SectionDiff(old, new)
    if old and new:
        matching = match_tests(old.suite, new.suite)
        found.renumbered = matching.renumbered.count(True)
        found.edited = sum(map(or_, matching.other_input, matching.other_expectation))
        _add_changes(found, old, new, matching, unproven)
    else:
        matching = Matching(old.total if old else 0, new.total if new else 0)
    if new:
        for index in compress(count(), map(not_, matching.new_paired)):
            is_worse = is_regression(None, OUTCOMES[new.codes[index]]) and not _is_listed(new, index)
            found.changes.append(Change(Kind.ADDED, None, index, "data", is_worse))
    gone = compress(count(), map(not_, matching.old_paired))
    found.changes += (Change(Kind.REMOVED, index, None, "data", False) for index in gone)
    return found


def _unproven(old: Record, before: Section, new: Record, after: Section) -> Collection[Outcome]:
    """The failures that the old run's own harshness may have caused: injected faults, or a shorter time limit."""
    if old.notes("fault") and not new.notes("faults"):
        return FAILURES
    old_limit, new_limit = old.time_limit(before), new.time_limit(after)
    return [Outcome.TIMEOUT] if old_limit and new_limit and old_limit < new_limit else []


def _lost_since(unpaired: Sequence[Section], new: Section) -> set[int]:
    """A section without a counterpart may be any of the `unpaired` ones under a new name, so it is held against all."""
    has_unverified = any(new.counts[outcome] for outcome in UNVERIFIED)
    return {
        change.new
        for old in unpaired
        if has_unverified or old.type == new.type
        for change in diff_sections(old, new).changes
        # Two suites may have the same labels by chance.
        if change.regression and change.new is not None and (old.type == new.type or change.cause != "data")
    }


def _set_regression(found: SectionDiff, indices: Collection[int], regression: bool) -> None:
    found.changes = [c._replace(regression=regression) if c.new in indices else c for c in found.changes]


def diff(old: Record, new: Record) -> Diff:
    """A regression is a bad outcome that `old` does not have in just that way, or a pass that verifies nothing now."""
    pairs = pair_sections(old, new)
    unpaired = [before for before, after in pairs if before and not after]
    sections = []
    for before, after in pairs:
        found = diff_sections(before, after, _unproven(old, before, new, after) if before and after else ())
        sections.append(found)
        if after and not before:
            _set_regression(found, _lost_since(unpaired, after), True)
        if after and (after.suite.info.property or not new.verified):
            # A monitor's verdict is inconclusive if the traffic ends early, and a dry run's always is.
            _set_regression(found, set(after.indices([Outcome.INCONCLUSIVE])), False)
    return Diff(sections)
