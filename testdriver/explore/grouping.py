"""Tells the examples that seem to have one cause as one finding. No I/O.

One bug gives many examples. If a Markdown library misses empty list items, `- `, `* ` and `> - ` are all shrunk as far
as they go, and each has a difference of its own. Nothing outside the library proves that they have one cause, so
evidence is weighed for each two examples. Their answers are alike as far as:

- they have the same marks;
- the same edits turn one answer into the other, such as `<li>` in the place of `<p>`.

Their inputs are alike as far as:

- they have the same pattern, and the same tokens in the fields that matter;
- one needs the other's trigger, such as a carriage return that no test of the suite has;
- they differ only in which signs they use, and so do their answers, as with `- ` and `* `;
- one step of shrinking turns one into a hit that the other accounts for, as from `> - ` to `- `. That counts half,
  since nearly any input can be shrunk to some small bug.

The two are multiplied, since neither is enough: many bugs turn `true` into `false`, and many need a backslash. An
example joins a finding by the mean of its evidence with the first example and with the nearest one. With the nearest
alone, a chain of small steps would lead from one cause to the next.

The result is still a guess, but a wrong guess excuses nothing: a known issue covers one example, never a finding.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from testdriver.explore.examples import Example
from testdriver.explore.hits import Hit

# With less, the tuned libraries of benchmarks/upgrades lose causes among the variants. With more, causes are repeated.
_ENOUGH_EVIDENCE = 1.6
# One bug may show in answers that have nothing in common.
_EVIDENCE_OF_ANY_ANSWERS = 0.5
_NEAREST, _MOST_SWAPS = 16, 2


@dataclass(eq=False)
class Finding:
    """The first of its examples is the simplest, and is told. The others are its variants."""

    examples: list[Example]

    @property
    def hit(self) -> Hit:
        return self.examples[0].hit

    @property
    def count(self) -> int:
        return sum(example.hits for example in self.examples)

    @property
    def suite_test(self) -> str:
        """The label of a test of the suite that shows it, if there is one."""
        return next(filter(None, (example.suite_test for example in self.examples)), "")


def _share_in_common(one: Set[object], other: Set[object], by_chance: int = 0) -> float:
    """Sets no larger than `by_chance` may be equal for no reason, so they get half of the share at most."""
    common = len(one & other)
    return common / (len(one) + len(other) - common + by_chance) if one or other else 1


def _differ_only_in_signs(example: Example, other: Example) -> bool:
    if len(example.tokens) != len(other.tokens):
        return False
    swaps = {pair for pair in zip(example.tokens, other.tokens, strict=True) if pair[0] != pair[1]}
    swapped = {token for pair in swaps for token in pair}
    if len(swaps) > _MOST_SWAPS or any(token.isalpha() or token.isspace() for token in swapped):
        return False

    def rest(answers: Sequence[Sequence[str]]) -> list[list[str]]:
        return [[token for token in answer if token not in swapped] for answer in answers]

    return rest(example.answer_tokens) == rest(other.answer_tokens)


def _evidence(example: Example, other: Example) -> float:
    in_answers = (
        _EVIDENCE_OF_ANY_ANSWERS
        + _share_in_common(example.hit.marks, other.hit.marks)
        + _share_in_common(example.edits, other.edits, by_chance=10)
    )
    in_inputs = (
        _share_in_common(example.pattern.keys(), other.pattern.keys())
        + Levenshtein.normalized_similarity(example.tokens, other.tokens)
        + other.is_triggered_by(example.pattern)
        + _differ_only_in_signs(example, other)
        + (other in example.relatives or example in other.relatives) / 2
    )
    return in_answers * in_inputs


class Grouping:
    """`findings` holds the examples that were added."""

    def __init__(self) -> None:
        self._finding_of: dict[Example, Finding] = {}
        self.findings: list[Finding] = []

    def add(self, example: Example) -> None:
        with_one = cache(partial(_evidence, example))
        evidence = {
            other: (with_one(other) + with_one(self._finding_of[other].examples[0])) / 2
            for other in self._candidates(example)
        }
        nearest = max(evidence, key=evidence.__getitem__, default=None)
        if nearest and evidence[nearest] >= _ENOUGH_EVIDENCE:
            finding = self._finding_of[nearest]
        else:
            self.findings.append(finding := Finding([]))
        finding.examples.append(example)
        finding.examples.sort(key=lambda each: each.complexity)
        self._finding_of[example] = finding

    def regroup(self, examples: Sequence[Example]) -> None:
        """Starts afresh with the simplest example, so that the order in which they were found does not matter."""
        self._finding_of, self.findings = {}, []
        for example in sorted(examples, key=lambda each: each.complexity):
            self.add(example)

    def _candidates(self, example: Example) -> list[Example]:
        """Of those on which the same executors disagree, the ones with the nearest inputs and the related ones.

        Their kinds of answer must be the same too, unless they share a trigger: a carriage return that is taken for a
        letter gives a wrong result in one place, and a refusal in another.
        """

        def is_comparable(other: Example) -> bool:
            if other.hit.kinds == example.hit.kinds:
                return True
            is_fatal = example.hit.is_fatal or other.hit.is_fatal
            same_executors = other.hit.kinds.keys() == example.hit.kinds.keys()
            return same_executors and not is_fatal and other.is_triggered_by(example.pattern)

        others = list(filter(is_comparable, self._finding_of))
        tokens = [other.tokens for other in others]
        nearest = process.extract(example.tokens, tokens, scorer=Levenshtein.distance, limit=_NEAREST)
        related = (other for other in others if other in example.relatives or other.is_triggered_by(example.pattern))
        twins = (other for other in others if _differ_only_in_signs(example, other))
        return [*(others[place] for *_, place in nearest), *islice(related, _NEAREST), *twins]
