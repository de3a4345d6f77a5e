"""Explores a suite of sequences: it puts their steps into new orders, and keeps the orders that show a difference.

The steps themselves are never changed. A new order starts from one sequence, and has a few steps dropped, repeated,
moved, or brought in from another sequence. Its set-up steps stay first.

Each hit is shrunk to the fewest steps, and so becomes an example. That takes many processes. So a later hit is first
held against the examples, and counts for one if it has all of its steps and vanishes when one of those is taken out.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from random import Random

from testdriver.core.exactjson import canonical
from testdriver.core.results import Verdict
from testdriver.core.sequences import read_annotation
from testdriver.core.shrink import Budget
from testdriver.driver.jobs.sequences.alone import Step
from testdriver.explore.examples import Example
from testdriver.explore.grouping import Finding
from testdriver.explore.hits import NO_ANSWER, RESULT, UNUSABLE, Hit, kind_of
from testdriver.explore.search import SuiteTrial, Tally
from testdriver.explore.step_panel import StepPanel

_MOST_EXAMPLES = 30
_SHRINKING = Budget(seconds=10)
# Of the steps that only read, a new order has a sample. A process costs more than this many steps do.
_MOST_READS, _FEWEST_STEPS = 200, 30


def _with_values(steps: Sequence[Step]) -> Iterator[Step]:
    """Leaves out each step that uses a value which no step before it saves."""
    saved: set[str] = set()
    for step in steps:
        annotation = read_annotation(step[2])
        if saved.issuperset(annotation.uses):
            saved.update(annotation.save)
            yield step


def _own_steps(sequence: Sequence[Step], chance: Random) -> list[Step]:
    """Those that are no set-up, with a sample in place of very many reads."""
    own = [(step, read_annotation(step[2])) for step in sequence]
    share = _MOST_READS / max(1, sum(annotation.only_reads for _, annotation in own))
    return [step for step, about in own if not about.setup and (not about.only_reads or chance.random() < share)]


def recombined(sequences: Sequence[Sequence[Step]], chance: Random) -> list[Step]:
    base = chance.choice(sequences)
    steps = _own_steps(base, chance)
    for _ in range(chance.randint(1, 4) + max(0, _FEWEST_STEPS - len(steps)) // 2):
        place, edit = chance.randint(0, len(steps)), chance.choice(["drop", "move", "add", "add", "add"])
        if edit == "add":
            donor = chance.choice(sequences)
            start = chance.randrange(len(donor))
            added = donor[start : start + chance.randint(1, 4)]
            steps[place:place] = [step for step in added if not read_annotation(step[2]).setup]
        elif steps:
            taken = steps.pop(chance.randrange(len(steps)))
            if edit == "move":
                steps.insert(place, taken)
    return list(_with_values([*(step for step in base if read_annotation(step[2]).setup), *steps]))


class StepSearch:
    """It ends at `deadline`, a time of the monotonic clock, or with a new hit once it has many examples.

    A hit that it has no time or room for is `unsorted`, unless it `is_described` by a known issue.
    """

    def __init__(self, panel: StepPanel, is_described: Callable[[Hit], bool], deadline: float) -> None:
        self.tally, self.suite_trial = Tally(), SuiteTrial()
        self.unsorted = 0
        self._panel, self._is_described, self._deadline = panel, is_described, deadline
        self._examples: dict[tuple[bytes, ...], Example] = {}

    @property
    def findings(self) -> list[Finding]:
        """Examples are told together if they differ alike, and their steps begin with the same words."""
        groups: dict[object, list[Example]] = {}
        for _, example in sorted(self._examples.items(), key=lambda each: sum(map(len, each[0]))):
            words = sorted(map(self._first_word, example.hit.steps))
            groups.setdefault((*example.hit.kinds.items(), example.hit.symptom, *words), []).append(example)
        return [Finding(examples) for examples in groups.values()]

    def _first_word(self, step: Step) -> str:
        return str(next(iter(self._panel.case_of(step).input.values()), "")).strip().partition(" ")[0]

    def _inputs(self, steps: Sequence[Step]) -> tuple[bytes, ...]:
        return tuple(canonical(self._panel.case_of(step).input) for step in steps)

    @property
    def _is_over(self) -> bool:
        return self.unsorted > 0 or time.monotonic() >= self._deadline

    def run(self, sequences: Sequence[Sequence[Step]], count: float, seed: str) -> None:
        """Tries the sequences as they are, and then new orders until it has sent `count` steps."""
        chance = Random(seed)
        tried: list[Sequence[Step]] = []
        for sequence in sequences:
            if tried and self._is_over:
                break
            self._panel.calibrate(sequence)
            self._note_trial(sequence, self._try(sequence, self.suite_trial.tally))
            tried.append(sequence)
        self.suite_trial.cases = self.suite_trial.tried
        while self.tally.total < count and not self._is_over:
            self._try(recombined(tried, chance) or tried[0], self.tally)

    def _note_trial(self, sequence: Sequence[Step], agreed: Sequence[Verdict | None]) -> None:
        """If the sequence stopped at a step that all refused, nobody gave a result to the later steps either."""
        if agreed and (last := agreed[-1]) and last.refuses:
            agreed = [*agreed, *repeat(last, len(sequence) - len(agreed))]
        for step, answer in zip(sequence, agreed, strict=False):
            self.suite_trial.tried.append(case := self._panel.case_of(step))
            if answer:
                self.suite_trial.note_agreement(case, answer)

    def _try(self, steps: Sequence[Step], tally: Tally) -> list[Verdict | None]:
        """For each step that ran, the answer on which the executors agreed, if they did."""
        agreed: list[Verdict | None] = []
        tally.total += len(steps)
        for step, answers, hit in self._panel.judged(steps):
            case = self._panel.case_of(step)
            tally.note_who_answered(case.input, answers)
            present = [answer for answer in answers if kind_of(answer) not in (NO_ANSWER, UNUSABLE)]
            # A lone executor is only searched for crashes and hangs, so its one answer is all that there is.
            is_compared = len(present) >= min(2, len(answers))
            tally.compared += bool(hit) or is_compared
            agreed.append(present[0] if is_compared and not hit else None)
            if hit:
                tally.hits += 1
                self._sort(hit, "" if tally is self.tally else case.label)
            elif is_compared and kind_of(present[0]) == RESULT:
                tally.note_agreement(case.input, answers, present[0].actual)
        return agreed

    def _sort(self, hit: Hit, suite_test: str) -> None:
        in_time = (each for each in self._examples.values() if not self._is_over)
        example = next((each for each in in_time if self._counts_for(hit, each.hit)), None)
        if example is None:
            if self._is_over or len(self._examples) >= _MOST_EXAMPLES:
                self.unsorted += not self._is_described(hit)
                return
            smallest = self._panel.shrunk(hit, _SHRINKING)[0]
            new = Example(smallest, {}, {}, frozenset(), is_confirmed=True)
            example = self._examples.setdefault(self._inputs(smallest.steps), new)
        example.count += 1
        example.note_suite_test(suite_test)

    def _counts_for(self, hit: Hit, known: Hit) -> bool:
        if not (hit.input == known.input and hit.is_like(known)):
            return False
        *needed, _ = self._inputs(known.steps)
        if not needed:
            return hit.marks == known.marks
        earlier = self._inputs(hit.steps[:-1])
        remaining = iter(earlier)
        if not all(step in remaining for step in needed):
            return False
        # The rarest of its steps is the likeliest to be its trigger, and taking that out changes least.
        trigger = min(needed, key=earlier.count)
        without = [step for step, given in zip(hit.steps, earlier, strict=False) if given != trigger]
        return self._panel.hit_on_last([*without, hit.steps[-1]]) is None
