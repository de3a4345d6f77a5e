"""What has been learnt from the hits so far: examples, and the findings that tell them. No I/O.

An *example* is a shrunk hit with its pattern and its marks. It is the unit of evidence: it has a test of its own in
the record, and only a known issue for that test excuses the hits that are counted for it.

A *finding* is the unit of telling. A lone carriage return may break a parser in five places, which gives five
examples with five patterns. All have one thing that the suite lacks, the carriage return, and that is their *trigger*.
Examples with one symptom are told as one finding if they share a trigger or most of their input.
The smallest is told, and the others are its *variants*. That is a guess, but a wrong guess excuses nothing.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from testdriver.core.exactjson import dumps
from testdriver.explore.fields import Input
from testdriver.explore.hits import Hit
from testdriver.explore.marks import Marks, beyond
from testdriver.explore.traits import Sort, Traits, fields_in, has

_NO_SIGN = re.compile(r"[^\W_]| ")


def size_of(given: Input) -> tuple[int, bytes]:
    text = dumps(given)
    return len(text), text


@dataclass(eq=False)
class Example:
    """`pattern` has the traits that it needs, the rarest first.

    `count` is how many hits it stands for. It is `in_suite` if one of them was a test of the suite, and `is_confirmed`
    once new processes have repeated it.
    """

    hit: Hit
    pattern: Traits
    trigger: Traits
    marks: Marks
    is_confirmed: bool = False
    count: int = 0
    in_suite: bool = False

    @property
    def hits(self) -> int:
        """The hit that it was shrunk from may have been counted for another example, but it is a hit itself."""
        return max(1, self.count)

    def is_triggered_by(self, traits: Traits) -> bool:
        return bool(self.trigger) and has(traits, self.trigger)

    def is_extended_by(self, hit: Hit, pattern: Traits) -> bool:
        """Whether a hit needs all that this example needs, in the same fields, and shows some of its marks too."""
        needs_more = has(pattern, self.pattern) and fields_in(pattern) == fields_in(self.pattern)
        has_marks = hit.kinds == self.hit.kinds and not self.marks.isdisjoint(hit.marks - hit.outline)
        return bool(self.trigger) and needs_more and has_marks

    def has_symptom_of(self, other: "Example") -> bool:
        return self.hit.referee.is_alone or self.hit.symptom == other.hit.symptom

    def shares_trigger_with(self, other: "Example") -> bool:
        """Whether one needs the other's trigger, and both show the same difference."""
        pairs = ((self, other), (other, self))
        if not any(one.is_triggered_by(two.pattern) for one, two in pairs):
            return False
        # One class of characters holds others, whose bugs are their own.
        classes = [{trait for trait in each.trigger if trait.sort is Sort.CLASS} for each in (self, other)]
        if all(classes) and classes[0].isdisjoint(classes[1]):
            return False
        return self.has_symptom_of(other) or any(not beyond(one.marks, two.marks) for one, two in pairs)

    def covers(self, other: "Example") -> bool:
        """Whether the other needs all that this one needs."""
        return bool(self.trigger) and has(other.pattern, self.pattern)

    @cached_property
    def _signs(self) -> str:
        texts = (value if isinstance(value, str) else "" for value in self.hit.input.values())
        return _NO_SIGN.sub("", "".join(texts))

    def has_signs_of(self, other: "Example") -> bool:
        """Whether the texts of the two inputs differ only in words and spaces, as `[a]:)` and `[0]: )` do."""
        return len(self._signs) > 1 and self._signs == other._signs


@dataclass(eq=False)
class Finding:
    """The simplest example comes first and is told. The `founder` is the earliest, with which new ones are compared."""

    founder: Example
    examples: list[Example]

    @property
    def hit(self) -> Hit:
        return self.examples[0].hit

    @property
    def count(self) -> int:
        return sum(example.hits for example in self.examples)

    @property
    def in_suite(self) -> bool:
        return any(example.in_suite for example in self.examples)


def finding_for(example: Example, relatives: Collection[Example], findings: Sequence[Finding]) -> Finding | None:
    """The finding of which a new example is a variant. A small step of shrinking turns it into its `relatives`."""
    comparable = [finding for finding in findings if finding.hit.kinds == example.hit.kinds]
    for finding in comparable:
        is_near = any(own in relatives or own.has_signs_of(example) for own in finding.examples)
        if (is_near and finding.founder.has_symptom_of(example)) or finding.founder.shares_trigger_with(example):
            return finding
    # One bug may have another symptom in another setting.
    return next((each for each in comparable if each.founder.covers(example) or example.covers(each.founder)), None)


def accounting_for(marks: Marks, traits: Traits, examples: Sequence[Example]) -> tuple[list[Example], Marks]:
    """The examples whose patterns an input has and that account for some of its marks, and the marks that are left.

    An example with a larger pattern is asked first, and no more examples are named than it takes.
    """
    matching = [example for example in examples if has(traits, example.pattern)]
    matching.sort(key=lambda example: (len(beyond(marks, example.marks)), -len(example.pattern)))
    needed: list[Example] = []
    left = marks
    known: Marks = frozenset()
    for example in matching:
        if not left:
            break
        known |= example.marks
        if (fewer := beyond(marks, known)) != left:
            left = fewer
            needed.append(example)
    return needed, left
