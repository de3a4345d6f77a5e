"""Tells the examples that seem to have one cause as one finding. No I/O.

One bug gives many examples. If a Markdown library misses empty list items, `- `, `* ` and `> - ` are all shrunk as far
as they go, and each has a difference of its own. Nothing outside the library proves that they have one cause, so six
kinds of evidence are weighed, each from 0 to 1. An example is a *variant* of the one with which it has the most:

1. The answers differ alike: the share of their marks that both have.
2. The answers lose and gain the same tokens, such as `<li>`.
3. They need the same: the share of their patterns that both have.
4. The fields that matter are alike, token by token.
5. It needs the other's trigger, such as a carriage return that no test of the suite has.
6. One step of shrinking turns it into a hit that the other accounts for, as from `> - ` to `- `.

No two kinds are enough. Nearly any input can be shrunk to some small bug, and many bugs turn `true` into `false`.
The one exception is the same marks from inputs that differ in a single sign, as `+.a` and `&.a` do.
The result is still a guess, but a wrong guess excuses nothing: a known issue covers one example, never a finding.
"""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from testdriver.explore.examples import Example
from testdriver.explore.hits import Hit

# With less, the tuned libraries of benchmarks/upgrades lose causes among the variants. With more, causes are repeated.
_ENOUGH_EVIDENCE = 2.8
_NEAREST = 16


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


def _share_in_common(one: Set[object], other: Set[object]) -> float:
    return len(one & other) / len(one | other) if one or other else 1


def _differ_in_a_sign(example: Example, other: Example) -> bool:
    if example.hit.marks != other.hit.marks or len(example.tokens) != len(other.tokens):
        return False
    unlike = [pair for pair in zip(example.tokens, other.tokens, strict=True) if pair[0] != pair[1]]
    return len(unlike) == 1 and not any(token.isalnum() or token.isspace() for token in unlike[0])


def _evidence(example: Example, other: Example) -> float:
    if _differ_in_a_sign(example, other):
        return math.inf
    return (
        _share_in_common(example.hit.marks, other.hit.marks)
        + _share_in_common(example.uneven_tokens, other.uneven_tokens)
        + _share_in_common(example.pattern.keys(), other.pattern.keys())
        + Levenshtein.normalized_similarity(example.tokens, other.tokens)
        + other.is_triggered_by(example.pattern)
        + (other in example.relatives)
    )


class Grouping:
    """`findings` holds the examples that were added."""

    def __init__(self) -> None:
        self._finding_of: dict[Example, Finding] = {}
        self.findings: list[Finding] = []

    def add(self, example: Example) -> None:
        evidence = {other: _evidence(example, other) for other in self._candidates(example)}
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
        return [*(others[place] for *_, place in nearest), *islice(related, _NEAREST)]
