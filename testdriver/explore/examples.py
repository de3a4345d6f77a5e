"""The examples that the hits have been shrunk to, and which of them account for a later hit. No I/O.

An *example* is a shrunk hit with its pattern and its marks. It is the unit of evidence: it has a test of its own in
the record, and only a known issue for that test excuses the hits that are counted for it. Its *trigger* is the part of
its pattern that no test of the suite has, such as a carriage return.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz.distance import Levenshtein

from testdriver.core.characters import tokens_of
from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING
from testdriver.explore.fields import Input
from testdriver.explore.hits import Hit
from testdriver.explore.marks import Marks, beyond, unquoted
from testdriver.explore.traits import Trait, Traits, fields_in, has

_LONGEST_COMPARED = 1000


def size_of(given: Input) -> tuple[int, bytes]:
    text = dumps(given)
    return len(text), text


def _text_of(value: object) -> str:
    return value if isinstance(value, str) else dumps(value).decode()


def _tokens(text: str) -> list[str]:
    """Characters that cannot be seen are all one token, since a library that mistakes one mostly mistakes several."""
    return [token if token.isprintable() or token in "\t\n\r" else "\0" for token in tokens_of(text)]


def _any_filler(token: str) -> str:
    """Shrinking leaves a number or a single letter where any would do."""
    return "0" if token.isdigit() else "a" if len(token) == 1 and token.isalpha() else token


def _said(hit: Hit) -> list[str]:
    return [_text_of(answer.message if answer.actual is MISSING else answer.actual) for answer in hit.answers]


def _surplus(hit: Hit) -> Counter[tuple[int, str]]:
    """The characters that one of two answers has more often than the other, each with the column of that answer."""
    counts = list(map(Counter, _said(hit)))
    sides = (side for pair in hit.kinds for side in (pair, pair[::-1]))
    return Counter({(one, piece): n for one, other in sides for piece, n in (counts[one] - counts[other]).items()})


def only_passes_through(hit: Hit, smaller: Hit) -> bool:
    """Whether what a hit has beyond a smaller one shows in every answer, and changes nothing in how they differ.

    `a=)#` gives `)#` and `)`, and `a=#` gives `#` and nothing. The bracket takes no part in that bug.
    """
    columns = {column for pair in hit.kinds for column in pair}
    said, said_before = _said(hit), _said(smaller)
    is_in_all = all(said[column] != said_before[column] for column in columns)
    return hit.kinds == smaller.kinds and is_in_all and _surplus(hit) == _surplus(smaller)


@dataclass(eq=False)
class Example:
    """`pattern` has the traits that it needs, the rarest first.

    `count` is how many hits it stands for. If one of them was a test of the suite, `suite_test` is its label. It
    `is_confirmed` once new processes have repeated it. One step of shrinking turns it into a hit of each of its
    `relatives`.

    An example that only `repeats` another is not told, and its hits are counted for that one. It is there for its
    pattern, so that hits like it need not be shrunk.
    """

    hit: Hit
    pattern: Traits
    trigger: Traits
    marks: Marks
    is_confirmed: bool = False
    count: int = 0
    suite_test: str = ""
    relatives: list["Example"] = field(default_factory=list)
    repeats: "Example | None" = None

    @property
    def told_as(self) -> "Example":
        return self.repeats or self

    @property
    def hits(self) -> int:
        """The hit that it was shrunk from may have been counted for another example, but it is a hit itself."""
        return max(1, self.count)

    def note_suite_test(self, label: str) -> None:
        self.suite_test = self.suite_test or label

    def is_triggered_by(self, traits: Traits) -> bool:
        return bool(self.trigger) and has(traits, self.trigger)

    def is_extended_by(self, hit: Hit, pattern: Traits) -> bool:
        """Whether a hit needs all that this example needs, in the same fields, and shows some of its marks too."""
        needs_more = has(pattern, self.pattern) and fields_in(pattern) == fields_in(self.pattern)
        has_marks = hit.kinds == self.hit.kinds and not self.marks.isdisjoint(hit.marks - hit.outline)
        return bool(self.trigger) and needs_more and has_marks

    @cached_property
    def complexity(self) -> tuple[int, tuple[int, bytes]]:
        """A bug that needs fewer fields is the simpler one, and then that with the smaller input."""
        return len(fields_in(self.pattern)), size_of(self.hit.input)

    @cached_property
    def tokens(self) -> list[str]:
        """Those of the fields that matter. Shrinking leaves the others alike in all examples."""
        mattering = {name.partition(".")[0] for name in fields_in(self.pattern)}
        values = (value for name, value in self.hit.input.items() if name.partition(".")[0] in mattering)
        return _tokens("\n".join(map(_text_of, values)))

    @cached_property
    def answer_tokens(self) -> list[list[str]]:
        """For each executor. Of a message, that is the first line without what it quotes."""
        answers = zip(self.hit.answers, _said(self.hit), strict=True)
        texts = (unquoted(text.partition("\n")[0]) if answer.actual is MISSING else text for answer, text in answers)
        return [list(map(_any_filler, _tokens(text[:_LONGEST_COMPARED]))) for text in texts]

    @cached_property
    def edits(self) -> set[tuple[object, ...]]:
        """Each short row of tokens at a place where two answers part, with the column of the answer that has it."""
        rows: set[tuple[object, ...]] = set()
        for one, other in self.hit.kinds:
            for edit in Levenshtein.opcodes(self.answer_tokens[one], self.answer_tokens[other]):
                sides = ((one, edit.src_start, edit.src_end), (other, edit.dest_start, edit.dest_end))
                for column, start, end in sides if edit.tag != "equal" else ():
                    tokens = ["", *self.answer_tokens[column][max(0, start - 1) : end + 1], ""]
                    rows.update((column, *tokens[at : at + size]) for at in range(len(tokens)) for size in (1, 2, 3))
        return rows


class Examples:
    """The examples of one suite, in the order in which they were made."""

    def __init__(self) -> None:
        self.all: list[Example] = []
        # An input can have a pattern only if it has its rarest trait. None stands for an empty pattern.
        self._by_rarest_trait: dict[Trait | None, list[Example]] = defaultdict(list)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.all)

    def add(self, example: Example) -> None:
        self.all.append(example)
        self._with_same_rarest_trait(example).append(example)

    def remove(self, example: Example) -> None:
        self.all.remove(example)
        self._with_same_rarest_trait(example).remove(example)

    def widen(self, example: Example, pattern: Traits) -> None:
        """The dictionary stays the same one, since the list of fatal patterns may hold it too."""
        self._with_same_rarest_trait(example).remove(example)
        example.pattern.clear()
        example.pattern.update(pattern)
        self._with_same_rarest_trait(example).append(example)

    def _with_same_rarest_trait(self, example: Example) -> list[Example]:
        return self._by_rarest_trait[next(iter(example.pattern), None)]

    def accounting_for(self, marks: Marks, traits: Traits) -> tuple[list[Example], Marks]:
        """The examples whose patterns an input has and that account for some of its marks, and the marks that are left.

        An example with a larger pattern is asked first, and no more examples are named than it takes.
        """
        possible = (example for trait in (None, *traits) for example in self._by_rarest_trait.get(trait, ()))
        matching = [example for example in possible if has(traits, example.pattern)]
        matching.sort(key=lambda each: (len(beyond(marks, each.marks)), -len(each.pattern), each.complexity))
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
