"""Sorts the thousands of hits of a search into a few findings, and lets no new cause pass for a known one.

Shrinking a hit costs hundreds of requests, so few can be shrunk. The others are counted for an example (examples.py),
but only on evidence. Say that one library drops accents:

1. Nothing is known when the hit `"Café au lait"` comes. It is shrunk to `"é"`, which new processes confirm. That is
   the first example. Its pattern (traits.py) is "has a character outside ASCII", and its one mark (marks.py) is that
   only the first answer has such characters.
2. The hit `"naïve"` has that pattern and no other mark. So the trigger is taken out, and `"naave"` is sent. The
   executors agree on it, and the hit is counted for the example.
3. With `"naïve #1"` they still disagree once the trigger is out. What is left, `"naave #1"`, takes the hit's place.
4. The hit `"naïve"` is answered with `NAVE`. It has the pattern, but also marks that the example lacks, so it is not
   counted. It is shrunk, and each step must keep a mark that no example accounts for. It therefore ends at `"aé"`, a
   new example, and cannot slide into `"é"`.

A pattern may be too narrow, and then shrinking stops one step short of a known hit. If what that step would take out
merely passes through all executors, the new example only repeats the known one, and is not told.

A hit that is not counted by the end stays *unsorted*, and fails the run. There are two exceptions. A late reply that
new processes show to be merely slow was never a hit. And a hit that a known issue describes (described.py) is known as
it stands. It is still shrunk if there is time, since it may hold another bug too.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from testdriver.core.results import Outcome
from testdriver.explore.examples import Example, Examples, only_passes_through, size_of
from testdriver.explore.fields import Input
from testdriver.explore.grouping import Finding, Grouping
from testdriver.explore.hits import Hit
from testdriver.explore.marks import Marks, beyond, in_general
from testdriver.explore.panel import Panel
from testdriver.explore.reduction import Reducer, is_large
from testdriver.explore.removal import without
from testdriver.explore.traits import Traits, has, traits_of
from testdriver.explore.usual import Usual

_MOST_WAITING = 2000
_MOST_REMOVALS = 100
# A bolder step of shrinking may well land on another bug.
_BYTES_OF_SMALL_STEP = 8
_MOST_UNCONFIRMED = 5
# After so many hits of one kind have given no new finding, the next is not expected to.
_IDLE_TURNS = 2


class Promise(Enum):
    """What shrinking a hit is likely to bring. A hang or a large input is `DEAR`: one may take as long as a hundred."""

    NEWS = auto()
    A_VARIANT = auto()
    DEAR = auto()


@dataclass(eq=False)
class _Open:
    """A hit that is not counted yet. If its input was a test of the suite, `suite_test` is that test's label.

    After `removals` of triggers, `hit` is what is left of the `whole`. Its `kind` is its marks without their
    particulars. It `is_familiar` if it has the trigger of an example, and so is likely to give a mere variant.
    """

    hit: Hit
    traits: Traits
    suite_test: str
    whole: Hit
    removals: int = 0
    is_familiar: bool = False
    is_described: bool = False
    size: int = field(init=False)
    kind: Marks = field(init=False)
    is_dear: bool = field(init=False)

    def __post_init__(self) -> None:
        self.size, self.kind = size_of(self.hit.input)[0], in_general(self.hit.marks)
        self.is_dear = is_large(self.hit) or _hangs(self.hit)


def _hangs(hit: Hit) -> bool:
    return any(answer.outcome is Outcome.TIMEOUT for answer in hit.answers)


class Findings:
    """The findings of one suite. `unconfirmed` are hits that new processes did not repeat.

    `rechecked` counts the examples of earlier runs that are still hits.
    """

    def __init__(self, panel: Panel, reducer: Reducer, usual: Usual, is_described: Callable[[Hit], bool]) -> None:
        self._panel, self._reducer, self._usual, self._is_described = panel, reducer, usual, is_described
        self.examples = Examples()
        self._grouping = Grouping()
        # Open hits that some examples seem to account for, and those that have to be shrunk.
        self._to_check: list[tuple[_Open, list[Example]]] = []
        self._to_shrink: list[_Open] = []
        # For each kind of hit, how often shrinking one gave no new finding.
        self._idle_turns: Counter[Marks] = Counter()
        self._failed_confirmations: Counter[Marks] = Counter()
        self.unconfirmed: list[Hit] = []
        self.rechecked = 0
        self._uncounted = 0
        self._shrinks, self._seconds_shrinking, self.seconds_on_dear = 0, 0.0, 0.0

    @property
    def unsorted(self) -> int:
        return self._uncounted - sum(each.is_described for each in self._to_shrink)

    @property
    def seconds_to_sort(self) -> float:
        """How long the waiting hits would take at the pace so far, if each had to be shrunk."""
        waiting = sum(not each.is_described for each in self._to_shrink)
        return waiting * self._seconds_shrinking / max(1, self._shrinks)

    @property
    def all(self) -> list[Finding]:
        return self._grouping.findings

    @property
    def waiting(self) -> list[Input]:
        """The inputs of the unsorted hits that are remembered, the smallest first."""
        return sorted((each.hit.input for each in self._to_shrink if not each.is_described), key=size_of)

    def add(self, hit: Hit, suite_test: str = "") -> None:
        self._uncounted += 1
        self._file(_Open(hit, traits_of(hit.input, self._reducer.fields), suite_test, hit))

    def adopt(self, inputs: Sequence[Input], on_each: Callable[[], None]) -> None:
        """Makes examples of those of an earlier run that are still hits, unshrunk, so that they keep their labels."""
        for hit in filter(None, self._hits(inputs)):
            self.rechecked += 1
            on_each()
            is_made = any(repr(example.hit.input) == repr(hit.input) for example in self.examples)
            if not is_made and not self._make_example(hit):
                self.add(hit)

    def sort_out(self, can_afford: Callable[[Promise], bool], after_each: Callable[[], object] = lambda: None) -> None:
        """Counts or shrinks the open hits. `after_each` is called when one has been shrunk."""
        self._check()
        while self._to_shrink:
            next_up = min(self._to_shrink, key=self._rank)
            # The first hit of its kind is shrunk whatever that costs, so that no run ends with nothing to show.
            if not can_afford(self._promise(next_up)) and not self._is_first_of_its_kind(next_up.hit):
                break
            self._to_shrink.remove(next_up)
            findings_before, began = len(self.all), time.monotonic()
            self._shrink(next_up)
            after_each()
            if next_up.is_dear:
                self.seconds_on_dear += time.monotonic() - began
            else:
                self._shrinks += 1
                self._seconds_shrinking += time.monotonic() - began
            if len(self.all) == findings_before:
                self._idle_turns[next_up.kind] += 1
            self._check()
        # Memory stays flat. A hit that is forgotten stays unsorted.
        self._to_shrink.sort(key=self._rank)
        self._uncounted -= sum(each.is_described for each in self._to_shrink[_MOST_WAITING:])
        del self._to_shrink[_MOST_WAITING:]

    def _promise(self, each: _Open) -> Promise:
        is_minor = each.is_familiar or each.is_described or self._idle_turns[each.kind] >= _IDLE_TURNS
        return Promise.DEAR if each.is_dear else Promise.A_VARIANT if is_minor else Promise.NEWS

    def _rank(self, each: _Open) -> tuple[bool, bool, bool, int, int]:
        """Hits that keep giving variants must not starve the others."""
        return each.is_described, each.is_dear, each.is_familiar, self._idle_turns[each.kind], each.size

    def confirm_all(self) -> None:
        """Asks new processes about all examples at once, the latest first, and drops those that they do not repeat."""
        examples = [each for each in reversed(self.examples.all) if not (each.is_confirmed or each.repeats)]
        self._panel.restart()
        for example, hit in zip(examples, self._hits([example.hit.input for example in examples]), strict=True):
            if not hit:
                self._note_unconfirmed(example.hit)
                self.examples.remove(example)
        self._grouping.regroup([example for example in self.examples if not example.repeats])

    # Counting on evidence.

    def _file(self, each: _Open) -> None:
        examples, left = self.examples.accounting_for(each.hit.marks, each.traits)
        if left:
            each.is_familiar = any(example.is_triggered_by(each.traits) for example in self.examples)
            each.is_described = each.is_described or self._is_described(each.hit)
            self._to_shrink.append(each)
        else:
            self._to_check.append((each, examples))

    def _without_trigger(self, given: Input, example: Example) -> Input:
        """Unchanged if the bug needs nothing that an input could do without."""
        for trait, amount in example.pattern.items():
            changed = without(given, self._reducer.fields, trait, amount)
            if repr(changed) != repr(given) and self._reducer.schema.allows(changed):
                return changed
        return given

    def _hits(self, inputs: Sequence[Input]) -> list[Hit | None]:
        hits: list[Hit | None] = []
        while len(hits) < len(inputs):
            hits += self._panel.hits(inputs[len(hits) :])
        return hits

    def _check(self) -> None:
        """Counts each hit that seems accounted for, if the executors agree once the trigger is taken out of it."""
        while self._to_check:
            batch, self._to_check = self._to_check, []
            asked: list[tuple[_Open, Example, Input]] = []
            for each, (example, *_) in batch:
                rest = self._without_trigger(each.hit.input, example)
                if rest is each.hit.input:
                    self._count(each, example)
                elif each.removals == _MOST_REMOVALS:
                    self._tell_unshrunk(each)
                else:
                    asked.append((each, example, rest))
            for (each, example, _), hit in zip(asked, self._hits([rest for *_, rest in asked]), strict=True):
                if hit:
                    example.told_as.note_suite_test(each.suite_test)
                    traits = traits_of(hit.input, self._reducer.fields)
                    self._file(_Open(hit, traits, each.suite_test, each.whole, each.removals + 1))
                else:
                    self._count(each, example)

    def _tell_unshrunk(self, each: _Open) -> None:
        """Taking one trigger out keeps putting another in. No more time would sort this hit, so a user must."""
        made = (example for example in self.examples if repr(example.hit.input) == repr(each.whole.input))
        if example := next(made, None) or self._make_example(each.whole):
            self._count(each, example)
        else:
            self._note_unconfirmed(each.whole)

    def _count(self, each: _Open, example: Example) -> None:
        self._uncounted -= 1
        example.told_as.count += 1
        example.told_as.note_suite_test(each.suite_test)

    # Making new examples.

    def _is_first_of_its_kind(self, hit: Hit) -> bool:
        return all(set(finding.hit.kinds.values()) != set(hit.kinds.values()) for finding in self.all)

    def _accounted(self, hit: Hit) -> tuple[list[Example], Marks]:
        return self.examples.accounting_for(hit.marks, traits_of(hit.input, self._reducer.fields))

    def _shrink(self, each: _Open) -> None:
        if self._failed_confirmations[each.hit.outline] >= _MOST_UNCONFIRMED:
            return
        # With three executors or more, other disagreements may go, so that each is told by itself.
        pair = min(mark.pair for mark in self._accounted(each.hit)[1])
        known_steps: list[tuple[Hit, Hit]] = []

        def stays_new(old: Hit, new: Hit) -> bool:
            outline = {mark for mark in old.outline if mark.pair == pair}
            if not (outline <= new.outline and new.kinds.keys() <= old.kinds.keys()):
                return False
            if any(mark.pair == pair for mark in self._accounted(new)[1]):
                return True
            known_steps.append((old, new))
            return False

        small = self._reducer.shrunk(each.hit, stays_new)
        least = size_of(small.input)[0] - _BYTES_OF_SMALL_STEP
        steps = [new for old, new in known_steps if old is small and size_of(new.input)[0] >= least]
        relatives = [self._accounted(new)[0][0] for new in steps]
        example = self._widened(relatives, small) or self._make_example(small, self._repeated(small, steps))
        if not example and small is not each.hit:
            example = self._make_example(each.hit)
        if example:
            self._file(each)
        elif _hangs(small):
            self._panel.be_more_patient()
            self._uncounted -= 1
        else:
            self._failed_confirmations[each.hit.outline] += 1
            self._note_unconfirmed(small)

    def _widened(self, relatives: Sequence[Example], small: Hit) -> Example | None:
        """The relative whose pattern was too narrow for this hit, if there is one. Its pattern is wider now.

        If 41 letters are refused, the pattern may ask for letters. A hit with 40 letters and a digit shows that it
        should not. That takes the same marks, and that the executors were never seen to agree on the wider pattern.
        """
        traits = traits_of(small.input, self._reducer.fields)
        for example in dict.fromkeys(relatives):
            wider = {trait: amount for trait, amount in example.pattern.items() if traits.get(trait, 0) >= amount}
            is_same = small.kinds == example.hit.kinds and not beyond(small.marks, example.marks)
            if is_same and wider and not self._usual.disproves(wider, small):
                self.examples.widen(example, wider)
                self._file_again(example)
                return example
        return None

    def _repeated(self, small: Hit, known_steps: Sequence[Hit]) -> Example | None:
        """The example whose bug this hit shows, with the same difference and nothing else that matters."""
        for step in () if small.is_fatal else known_steps:
            example = self._accounted(step)[0][0]
            if not beyond(small.marks, example.marks) and only_passes_through(small, step):
                rest = self._without_trigger(small.input, example)
                if rest is not small.input and not self._hits([rest])[0]:
                    return example.told_as
        return None

    def _note_unconfirmed(self, hit: Hit) -> None:
        if all(other.kinds != hit.kinds for other in self.unconfirmed):
            self.unconfirmed.append(hit)

    def _make_example(self, hit: Hit, repeats: Example | None = None) -> Example | None:
        """None if new processes do not repeat the hit.

        New processes are dear, so only a crash, a hang and the first hit of its kind get their own.
        """
        needs_confirming = hit.is_fatal or self._is_first_of_its_kind(hit)
        if needs_confirming:
            confirmed = self._panel.confirm(hit.input)
            if not confirmed or confirmed.kinds != hit.kinds:
                return None
            hit = confirmed
        pattern, marks = self._reducer.generalised(hit, self._usual, lambda other: bool(self._accounted(other)[1]))
        if extended := next((other for other in self.examples if other.is_extended_by(hit, pattern)), None):
            # It shows more of what a known trigger does. Each other setting that shows the same needs no example.
            pattern = dict(extended.pattern)
        example = Example(hit, *self._usual.ranked(pattern), marks, is_confirmed=needs_confirming, repeats=repeats)
        if hit.is_fatal:
            self._reducer.fatal_patterns.append(example.pattern)
        if not repeats:
            for smaller in self._reducer.smaller_hits(hit):
                example.relatives += [known.told_as for known in self._accounted(smaller)[0][:1]]
            self._grouping.add(example)
        self.examples.add(example)
        self._file_again(example)
        return example

    def _file_again(self, example: Example) -> None:
        waiting, self._to_shrink = self._to_shrink, []
        for each in waiting:
            if has(each.traits, example.pattern):
                self._file(each)
            else:
                each.is_familiar = each.is_familiar or example.is_triggered_by(each.traits)
                self._to_shrink.append(each)
