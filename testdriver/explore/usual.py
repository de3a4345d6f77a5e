"""Inputs on which the executors agree. Whatever one of those has is not enough for a bug. No I/O."""

from collections.abc import Sequence

from testdriver.core.characters import CharacterClass
from testdriver.explore.fields import Field, Input
from testdriver.explore.hits import REFUSAL, Hit
from testdriver.explore.traits import Sort, Trait, Traits, shared, traits_of

_MOST_INPUTS = 1500
# Classes that hold many others, and so say little.
_BREADTH: dict[str, int] = {CharacterClass.THREE_BYTES: 1, CharacterClass.NOT_LATIN_1: 2, CharacterClass.NOT_ASCII: 3}


class _Sample:
    """Some inputs, in which patterns can be looked up."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = fields
        self._inputs: list[Input] = []
        self._read = 0
        # For each trait, its amount in each input that has it. It is filled only once there is a hit.
        self._amounts: dict[Trait, dict[int, int]] = {}

    def add(self, given: Input) -> None:
        if len(self._inputs) < _MOST_INPUTS:
            self._inputs.append(given)

    def _amounts_of(self, trait: Trait) -> dict[int, int]:
        for number in range(self._read, len(self._inputs)):
            for own, amount in traits_of(self._inputs[number], self._fields).items():
                self._amounts.setdefault(own, {})[number] = amount
        self._read = len(self._inputs)
        return self._amounts.get(trait, {})

    def having(self, pattern: Traits) -> set[int]:
        """The numbers of the inputs that have the pattern."""
        left = set(range(len(self._inputs)))
        for trait in sorted(pattern, key=lambda trait: len(self._amounts_of(trait))):
            amounts = self._amounts_of(trait)
            left = {number for number in left & amounts.keys() if amounts[number] >= pattern[trait]}
        return left


class Usual:
    """The *usual* inputs are the suite's. Some new inputs are kept too, those with a result apart from the refused."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._suite, self._accepted, self._refused = _Sample(fields), _Sample(fields), _Sample(fields)
        self._stride, self._seen = 1, 0

    def expect(self, count: int) -> None:
        """Of a large suite, a sample from all over it is kept."""
        self._stride = count // _MOST_INPUTS + 1

    def add(self, given: Input, is_refused: bool, in_suite: bool) -> None:
        if not in_suite:
            (self._refused if is_refused else self._accepted).add(given)
            return
        if self._seen % self._stride == 0:
            self._suite.add(given)
        self._seen += 1

    def disproves(self, pattern: Traits, hit: Hit) -> bool:
        """Whether the executors agree on some input that has the pattern. Refusals say nothing of wrong results."""
        samples = [self._suite, self._accepted]
        if any(REFUSAL in kinds for kinds in hit.kinds.values()):
            samples.append(self._refused)
        return any(sample.having(pattern) for sample in samples)

    def widened(self, pattern: Traits, others: Sequence[Traits]) -> Traits:
        """What the pattern shares with other inputs that show the same bug.

        A bug that needs `*` or `-` would so lose both, and seem to need any sign. So an input with other characters, or
        with its signs in another order, counts only if no usual input has what is then left.
        """
        characters = [trait for trait in pattern if trait.sort in (Sort.CHARACTER, Sort.SIGNS)]
        for other in sorted(others, key=lambda other: sum(trait not in other for trait in characters)):
            wider = shared(pattern, other)
            keeps_characters = all(trait in wider for trait in characters if trait in pattern)
            if keeps_characters or not self._suite.having(wider):
                pattern = wider
        return pattern

    def ranked(self, pattern: Traits) -> tuple[Traits, Traits]:
        """The pattern with its rarest traits first, and its trigger: as few of them as no input has together.

        There is no trigger if some input has them all.
        """
        having = {trait: self._suite.having({trait: amount}) for trait, amount in pattern.items()}
        order = sorted(
            pattern, key=lambda t: (len(having[t]), t.sort, _BREADTH.get(t.detail, 0), len(t.place), len(t.detail), t)
        )
        trigger: Traits = {}
        left = self._suite.having({})
        while order and (left or not trigger):
            trait = min(order, key=lambda trait: len(left & having[trait]))
            order.remove(trait)
            trigger[trait] = pattern[trait]
            left &= having[trait]
        # Breaking a row of signs leaves more of an input than taking a sign out everywhere.
        by_rarity = sorted(
            pattern, key=lambda t: (len(having[t]), t.sort not in (Sort.ROW, Sort.SIGNS), t.sort, -len(t.place), t)
        )
        return {trait: pattern[trait] for trait in by_rarity}, {} if left else trigger
