"""The clauses that are worth trying on one field of some tests, each with the tests that meet it.

A set of tests is an integer with one bit for each, so trying a clause costs two ANDs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from testdriver.core.alignment import shared_start
from testdriver.core.characters import CharacterClass, tokens_of
from testdriver.core.conditions import SCANNED_CHARACTERS, TAGS, Clause, Key, classes_in, key_of, parts_of
from testdriver.core.paths import Steps

# A clause, and the tests that meet it.
Candidate = tuple[Clause, int]

_FEW_VALUES = 8
_MOST_CHOICES = 500
_QUOTED_CHARACTERS = 60
_MOST_PHRASES = 200
# Phrases are taken from the start of a document, and then looked for in all of it.
_PHRASED_CHARACTERS = 20_000
# Any few documents share some word, so a phrase must come from more of them than that.
FEWEST_DOCUMENTS = 5
_PHRASE = re.compile(r"[^\W\d_]{2,30}|[^\w\s]{2,3}")
_SIGN = re.compile(r"[^\w \n]")
# These nearly repeat other classes, which are easier to read.
_TOO_FINE = {
    ("class", name) for name in (CharacterClass.WHITE_SPACE, CharacterClass.NOT_LATIN_1, CharacterClass.THREE_BYTES)
}
_RUNS = ("[0-9]+", "[a-z]+", "[A-Z]+")
_SHAPE = re.compile("|".join(f"({run})" for run in _RUNS) + "|.", re.DOTALL)


def _is_quotable(key: Key) -> bool:
    return not isinstance(key, str | bytes) or len(key) <= _QUOTED_CHARACTERS


def _shape(text: str) -> str:
    """The pattern of all texts that are built like this one: `[0-9]+[.][0-9]+` for `1.50`."""

    def pattern(found: re.Match[str]) -> str:
        if found.lastindex:
            return _RUNS[found.lastindex - 1]
        return f"[{found[0]}]" if found[0] in ".$*+?(){}|" else "\\" * (found[0] in "\\^[]") + found[0]

    return _SHAPE.sub(pattern, text)


def _features(text: str, is_document: bool) -> list[tuple[str, str]]:
    """Clauses that hold for a text, each once, as its test and its operand."""
    parts = [] if is_document else parts_of(text)
    found = [*zip(repeat("class"), classes_in(text)), *zip(repeat("part"), set(parts))]
    return [*found, ("matches", _shape(text)), ("ends", parts[-1])] if parts and _is_quotable(text) else found


def _common_edge(texts: list[str], test: str) -> str:
    """The whole tokens with which all the texts start, or end."""
    step = 1 if test == "starts" else -1
    edges = [text[::step][:_QUOTED_CHARACTERS] for text in texts]
    first = tokens_of(min(edges))
    return "".join(first[: shared_start(first, tokens_of(max(edges)))])[::step]


@dataclass
class Column:
    """The tests that have each value of one field, or of its size. `items` are the same for the items of lists."""

    path: Steps
    of_size: bool
    values: dict[Key, int] = field(default_factory=lambda: defaultdict(int))
    items: dict[Key, int] = field(default_factory=lambda: defaultdict(int))
    present: int = 0
    # The tests within each bound that was tried. Searches among like members come to the same bounds.
    _within: dict[Clause, int] = field(default_factory=dict)

    def add(self, value: Any, bit: int) -> None:
        self.present |= bit
        self.values[key_of(value)] |= bit
        for item in value if isinstance(value, list) else ():
            self.items[key_of(item)] |= bit

    @property
    def holds_documents(self) -> bool:
        long = sum(isinstance(key, str) and ("\n" in key or len(key) > SCANNED_CHARACTERS) for key in self.values)
        return 4 * long > len(self.values)

    def fixed_clauses(self, everything: int, failures: int) -> Iterator[Candidate]:
        """Those that do not depend on which of the `failures` are being explained."""
        for item, rows in self.items.items():
            if rows.bit_count() > 1 and _is_quotable(item):
                yield Clause(self.path, "includes", item), rows
        if self.of_size or self.path == (TAGS,):
            return
        present = self.present
        yield Clause(self.path, "set"), present
        yield Clause(self.path, "unset"), everything ^ present
        for key, rows in self.values.items():
            if rows.bit_count() > 1 and _is_quotable(key):
                yield Clause(self.path, "in", (key,)), rows
                if len(self.values) <= _FEW_VALUES:
                    yield Clause(self.path, "not", key), present ^ rows
        yield from self._text_clauses(failures)

    def _text_clauses(self, failures: int) -> Iterator[Candidate]:
        texts = {key: rows for key, rows in self.values.items() if isinstance(key, str)}
        shared: dict[tuple[str, str], int] = {}
        # What only one value has says no more than that value does.
        telling = set()
        are_documents = self.holds_documents
        for text, rows in texts.items():
            for feature in _features(text, are_documents):
                if feature in shared:
                    shared[feature] |= rows
                    telling.add(feature)
                else:
                    shared[feature] = rows
        if are_documents:
            failing = (text[:_PHRASED_CHARACTERS] for text, rows in texts.items() if rows & failures)
            phrases = Counter(p for text in failing for p in sorted({*_PHRASE.findall(text), *_SIGN.findall(text)}))
            for phrase, count in phrases.most_common(_MOST_PHRASES):
                if count >= FEWEST_DOCUMENTS:
                    shared["contains", phrase] = sum(rows for text, rows in texts.items() if phrase in text)
                    telling.add(("contains", phrase))
        # A text may end with another's last token although its own is longer.
        for length in {len(ending) for test, ending in telling if test == "ends"}:
            for text, rows in texts.items():
                if (feature := ("ends", text[-length:])) in telling:
                    shared[feature] |= rows
        for feature in sorted(telling - _TOO_FINE):
            if shared[feature] & failures:
                yield Clause(self.path, *feature), shared[feature]

    def fitted_clauses(self, members: int) -> Iterator[Candidate]:
        """Those that are cut to hold for all of `members`."""
        if members & ~self.present or self.path == (TAGS,):
            return
        keys = [key for key, rows in self.values.items() if rows & members]
        if len(keys) < 2 - self.of_size:
            return
        is_choice = len(keys) <= min(_MOST_CHOICES, members.bit_count() // 3) and all(map(_is_quotable, keys))
        if is_choice and not self.of_size:
            yield Clause(self.path, "in", tuple(sorted(keys, key=str))), sum(self.values[key] for key in keys)
        bounds: list[tuple[str, Key]] = []
        if len(numbers := [key for key in keys if isinstance(key, int | float)]) == len(keys):
            bounds = [("least", min(numbers)), ("most", max(numbers))]
        elif len(texts := [key for key in keys if isinstance(key, str)]) == len(keys):
            bounds = [(test, edge) for test in ("starts", "ends") if (edge := _common_edge(texts, test))]
        for test, operand in bounds:
            clause = Clause(self.path, test, operand, self.of_size)
            if clause not in self._within:
                self._within[clause] = sum(rows for key, rows in self.values.items() if clause.accepts(key))
            yield clause, self._within[clause]
