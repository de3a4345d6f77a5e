"""Sorts the thousands of hits of a search into a few findings, one for each cause.

A *hit* is an input on which the executors disagree, crash or hang. Its *split* says who agreed with whom. Its *traits*
are what is notable about the input, such as "text has a combining mark" (see traits.py). Its *marks* outline the
places where the results differ.

Shrinking a hit costs hundreds of requests, so few hits can be shrunk. Say that one library drops accents:

1. The hit `"Café au lait"` fits no finding, so it waits, and is then shrunk to `"é"`. New processes confirm that,
   and it becomes a *finding*. The traits that `"é"` cannot do without are the finding's *pattern*.
2. The hit `"naïve"` has the same split and every trait of that pattern. It is counted for the finding, unshrunk.
3. Such a hit could also hold a second bug. So a few counted hits are shrunk as *samples*, first of all those with
   marks that were not seen before. If one shrinks to something new, its count moves to a new finding.

The shrinker refuses a step that would make the input match an earlier finding's pattern. Otherwise a new bug could
shrink into a known one. `causes.py` decides whether a shrunk input is only a variant of a known finding, which then
gains another pattern.

Every hit ends up counted for a finding or stays *unsorted*. An unsorted hit fails the run, since nothing shows that
its cause is known.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from testdriver.core.exactjson import dumps
from testdriver.explore.causes import Finding, with_same_cause
from testdriver.explore.disputes import Hit, Mark, Split
from testdriver.explore.fields import Input
from testdriver.explore.panel import Panel
from testdriver.explore.reduction import Reducer
from testdriver.explore.traits import WORD, Traits, traits_of
from testdriver.triage.groups.differences import Symptom

_MOST_WAITING_OF_A_KIND, _MOST_KINDS_WAITING = 100, 300
# Hits with new marks are sampled until this many in a row gave nothing new, and after that one in so many hits.
_MOST_IDLE_SAMPLES, _HITS_FOR_A_SAMPLE = 25, 100
_MOST_UNCONFIRMED = 5

# A split and a symptom. The kinds take turns at being shrunk, so that a frequent one cannot starve a rare one.
HitKind = tuple[Split, Symptom | None]


@dataclass(frozen=True)
class _Waiting:
    dispute: Hit
    traits: Traits
    size: int
    in_suite: bool
    # The finding for which a sampled hit has been counted.
    counted_for: Finding | None = None


def _size(given: Input) -> tuple[int, bytes]:
    text = dumps(given)
    return len(text), text


class Findings:
    """The findings of one suite.

    `unconfirmed` are disputes that new processes did not repeat. `unsorted` hits belong to no finding so far.
    """

    def __init__(self, panel: Panel, reducer: Reducer) -> None:
        self._panel, self._reducer = panel, reducer
        self._by_split: dict[Split, list[Finding]] = {}
        self._waiting: dict[HitKind, list[_Waiting]] = {}
        self._turns: Counter[HitKind] = Counter()
        self._marks: set[tuple[Split, Mark]] = set()
        self._idle_samples = 0.0
        self._failed_confirmations: Counter[Split] = Counter()
        self.all: list[Finding] = []
        self.unconfirmed: list[Hit] = []
        self.unsorted = 0

    @property
    def smallest_unsorted(self) -> Input | None:
        """Of those that still wait to be shrunk."""
        waiting = (hit.dispute.input for hits in self._waiting.values() for hit in hits if not hit.counted_for)
        return min(waiting, key=_size, default=None)

    def _explaining(self, split: Split, traits: Traits) -> Finding | None:
        best = max(self._by_split.get(split, ()), key=lambda finding: finding.fit(traits), default=None)
        return best if best and best.fit(traits) >= 0 else None

    def add(self, dispute: Hit, in_suite: bool = False) -> None:
        self.unsorted += 1
        self._idle_samples = max(0, self._idle_samples - 1 / _HITS_FOR_A_SAMPLE)
        self._file(_Waiting(dispute, traits_of(dispute.input, self._reducer.fields), _size(dispute.input)[0], in_suite))

    def _new_marks(self, dispute: Hit) -> list[Mark]:
        return [mark for mark in dispute.marks if (dispute.split, mark) not in self._marks]

    def _file(self, hit: _Waiting) -> None:
        """Counts the hit for a finding that explains it. Else, or as a sample, it waits to be shrunk."""
        dispute = hit.dispute
        if finding := self._explaining(dispute.split, hit.traits):
            self._counted(hit, finding)
            # Sample when the count reaches a power of two. A pattern of one trait gets more samples.
            is_due = finding.count.bit_count() <= (1 if finding.fit(hit.traits) > 1 else 2)
            if dispute.is_fatal or not (is_due or self._new_marks(dispute)):
                return
            hit = replace(hit, counted_for=finding)
        self._waiting.setdefault((dispute.split, dispute.symptom), []).append(hit)

    def _forget_the_surplus(self) -> None:
        """Keeps memory flat. A hit that is forgotten before it was counted stays unsorted."""
        kinds = list(self._waiting.items())[:_MOST_KINDS_WAITING]
        most = _MOST_WAITING_OF_A_KIND
        self._waiting = {k: sorted(hits, key=self._rank)[:most] if len(hits) > 2 * most else hits for k, hits in kinds}

    def _kinds_due(self, is_affordable: bool) -> list[HitKind]:
        """The first hit of each split is due whatever it costs, so that none goes untold."""
        if not is_affordable:
            return [kind for kind in self._waiting if kind[0] not in self._by_split]
        unexplained = [kind for kind, hits in self._waiting.items() if not all(hit.counted_for for hit in hits)]
        is_sampling = self._idle_samples < _MOST_IDLE_SAMPLES
        return list(self._waiting) if is_sampling and not unexplained else unexplained

    def sort_out(self, can_afford: Callable[[], bool]) -> None:
        """Shrinks waiting hits, the smallest of each kind first."""
        while kinds := self._kinds_due(can_afford()):
            kind = min(kinds, key=self._turns.__getitem__)
            self._turns[kind] += 1
            waiting = self._waiting.pop(kind)
            if self._failed_confirmations[kind[0]] < _MOST_UNCONFIRMED:
                hit = min(waiting, key=self._rank)
                if rest := [other for other in waiting if other is not hit]:
                    self._waiting[kind] = rest
                findings_before = len(self.all)
                self._reduce(hit)
                self._idle_samples = (
                    0 if len(self.all) > findings_before else self._idle_samples + bool(hit.counted_for)
                )
        self._forget_the_surplus()

    def _rank(self, hit: _Waiting) -> tuple[bool, bool, bool, int]:
        return hit.counted_for is not None, not self._new_marks(hit.dispute), not hit.in_suite, hit.size

    def _shrunk(self, hit: _Waiting) -> Hit:
        dispute, fields = hit.dispute, self._reducer.fields
        # A crash hides whatever else an input shows, so a fatal one must stay clear of the patterns of every split.
        known = self.all if dispute.is_fatal else self._by_split.get(dispute.split, [])

        def gains_no_pattern(old: Hit, new: Hit) -> bool:
            before, after = traits_of(old.input, fields), traits_of(new.input, fields)
            gained = (finding for finding in known if finding.fit(after) >= 0 > finding.fit(before))
            return all(finding.is_latent_in(old, hit.traits, fields) for finding in gained)

        if hit.counted_for and (marks := self._new_marks(dispute)):
            # The input may show a second bug beside the known one. Shrinking that keeps the new mark keeps that bug.
            self._marks.add((dispute.split, marks[0]))
            dispute = self._reducer.shrunk(
                dispute, lambda old, new: marks[0] in new.marks and gains_no_pattern(old, new)
            )
        small = self._reducer.shrunk(dispute, gains_no_pattern)
        self._marks.update((small.split, mark) for mark in small.marks)
        return small

    def _reduce(self, hit: _Waiting) -> None:
        findings_before = len(self.all)
        finding = self._finding_for(self._shrunk(hit), hit)
        if finding and len(self.all) > findings_before and finding.fit(hit.traits) < 0:
            # The hit lacks the pattern that it shrank to, so it slid into another bug. That bug is known now, and
            # a second shrinking, which avoids it, finds the hit's own.
            hit = self._counted(hit, finding)
            finding = self._finding_for(self._shrunk(hit), hit)
        if finding:
            self._counted(hit, finding)
            finding.in_suite |= hit.in_suite
            if finding not in (known := self._by_split.setdefault(hit.dispute.split, [])):
                known.append(finding)
            self._file_again(hit.dispute.split)

    def _counted(self, hit: _Waiting, finding: Finding) -> _Waiting:
        finding.count += 1
        if not hit.counted_for:
            self.unsorted -= 1
        elif hit.counted_for.count > 1:
            hit.counted_for.count -= 1
        return replace(hit, counted_for=finding)

    def _file_again(self, split: Split) -> None:
        for kind in [kind for kind in self._waiting if kind[0] == split]:
            hits = self._waiting.pop(kind)
            if samples := [hit for hit in hits if hit.counted_for]:
                self._waiting[kind] = samples
            for hit in hits:
                if not hit.counted_for:
                    self._file(hit)

    def _finding_for(self, small: Hit, hit: _Waiting) -> Finding | None:
        """The known finding that the shrunk dispute belongs to, or a new one. None if it cannot be confirmed."""
        known = self._by_split.get(small.split, [])
        if same := next((finding for finding in known if repr(finding.dispute.input) == repr(small.input)), None):
            return same
        needed = self._reducer.needed_traits(small)
        if finding := next(with_same_cause(small, needed, known, self._reducer.fields), None):
            self._widen(finding, needed, small)
            return finding
        confirmed = self._panel.confirm(small.input)
        if not confirmed and small is not hit.dispute:
            confirmed = self._panel.confirm(hit.dispute.input)
        if not confirmed:
            self._not_confirmed(small, hit)
            return None
        finding = next((f for f in self.all if repr(f.dispute.input) == repr(confirmed.input)), None)
        if not finding:
            finding = Finding(confirmed, [needed])
            self.all.append(finding)
            if confirmed.is_fatal:
                self._reducer.fatal_patterns.append(needed)
        self._by_split.setdefault(small.split, []).append(finding)
        return finding

    def _widen(self, finding: Finding, needed: Traits, small: Hit) -> None:
        if finding.fit(needed) < 0:
            # The failure came back with a different word, so the word is not its cause.
            wordless = frozenset(trait for trait in needed if trait.sort != WORD)
            finding.patterns.append(wordless or needed)
            if small.is_fatal:
                self._reducer.fatal_patterns.append(needed)
        is_smaller = _size(small.input) < _size(finding.dispute.input) and len(needed) <= len(finding.patterns[0])
        if is_smaller and not small.is_fatal and (confirmed := self._panel.confirm(small.input)):
            finding.dispute = confirmed if confirmed.split == small.split else finding.dispute

    def _not_confirmed(self, dispute: Hit, hit: _Waiting) -> None:
        if any(kind == "timeout" for _, kind, _ in dispute.split):
            # It was only slow, so it is no hit.
            self._panel.be_more_patient()
            self.unsorted -= not hit.counted_for
            return
        self._failed_confirmations[dispute.split] += 1
        if self._failed_confirmations[dispute.split] == 1:
            self.unconfirmed.append(dispute)
