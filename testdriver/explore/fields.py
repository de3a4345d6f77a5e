"""What a suite's tests show of each field: its kind, its values and its vocabulary."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum
from functools import cached_property
from itertools import combinations
from typing import Any

from testdriver.core.characters import tokens_of
from testdriver.core.paths import Steps, value_at
from testdriver.core.results import MISSING
from testdriver.core.smaller import NUMBER_TEXT, smaller, smaller_documents, smaller_lists, smaller_numbers
from testdriver.explore.byte_spellings import is_bytes, spelling_of
from testdriver.explore.constructs import Grammar
from testdriver.explore.lexicon import NO_SOURCE, Lexicon

Input = dict[str, Any]

_NAME = re.compile(r"[A-Za-z][\w./+-]{0,39}", re.ASCII)
_FEW_VALUES = 12
_MOST_KEYS = 40
_DEEPEST = 3
_MOST_USUAL = 40
_MOST_TEXTS_READ = 3000
# Fields go together only if each of their combinations occurs this often; fewer may be chance.
_TIMES_TOGETHER = 3


class Kind(Enum):
    OPTION = "one of a few values"
    NUMBER = "a number"
    TEXT = "text"
    STRUCTURE = "a list or a document"
    LABEL = "a label or hash"


def is_number(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and NUMBER_TEXT.fullmatch(value) is not None)


def _are_records(values: Sequence[Any]) -> bool:
    """Whether the values are objects whose keys are names that recur, and not data."""
    if not all(isinstance(value, dict) and not is_bytes(value) for value in values):
        return False
    keys = Counter(key for value in values for key in value)
    return 0 < len(keys) <= _MOST_KEYS and keys.total() >= 2 * len(keys) and all(map(_NAME.fullmatch, keys))


def _kind_of(distinct: Sequence[Any], count: int) -> Kind:
    values = [value for value in distinct if value is not None]
    if any(isinstance(value, list | dict) and not is_bytes(value) for value in values):
        return Kind.STRUCTURE
    if any(map(is_bytes, values)):
        return Kind.TEXT
    if all(isinstance(value, bool) for value in values):
        return Kind.OPTION
    if sum(map(is_number, values)) >= 0.8 * len(values):
        return Kind.NUMBER
    texts = [value for value in values if isinstance(value, str)]
    are_names = sum(not _NAME.fullmatch(text) for text in texts) <= len(texts) // 10
    are_signs = all(len(text) <= 3 for text in texts) and 3 * len(values) <= count
    is_few = len(values) <= _FEW_VALUES or 2 * len(values) <= count
    return Kind.OPTION if is_few and (are_names or are_signs) else Kind.TEXT


class Field:
    """One place in the inputs. `values` are the distinct ones, the most usual first.

    `largest` limits a number that is a size or a setting. The fields that are `tied` to it change along with it.
    If it holds bytes, it has a `spelling`, and its values are texts with one character for each byte.
    `keywords` are the words of its texts for which no other word will do.
    """

    def __init__(self, path: Steps, found: Sequence[Any], lexicon: Lexicon, depth: int = 0) -> None:
        self.path, self.name = path, ".".join(path)
        self.lexicon, self._depth = lexicon, depth
        self._found = [value for value in found if value is not MISSING]
        self.is_optional = len(self._found) < len(found)
        by_text = {repr(value): value for value in self._found}
        self.values = [by_text[text] for text, _ in Counter(map(repr, self._found)).most_common()]
        self.kind = _kind_of(self.values, len(self._found))
        self.spelling = spelling_of(self.values) if self.kind is Kind.TEXT and not depth else None
        if self.spelling:
            self.values = list(map(self.spelling.as_text, self.values))
        self.tied: dict[Steps, dict[str, Any]] = {}
        self.largest: float = 1e308
        self.keywords: Collection[str] = ()
        self.holds_miniatures = False
        is_setting = len(self.values) <= _FEW_VALUES and 3 * len(self.values) <= len(self._found)
        if is_setting and all(type(value) is int and 0 <= value <= 20 for value in self.values):
            self.largest = 130

    def of_miniatures(self, texts: Sequence[str]) -> "Field":
        """The same place in the inputs, as it would be if the suite had only these texts there."""
        field = Field(self.path, texts, self.lexicon)
        field.kind, field.spelling, field.values, field.holds_miniatures = Kind.TEXT, None, list(texts), True
        return field

    @property
    def is_text(self) -> bool:
        return self.kind is Kind.TEXT and not self.spelling

    @property
    def is_free(self) -> bool:
        """Whether it holds a text, a list or a document."""
        return self.kind in (Kind.TEXT, Kind.STRUCTURE)

    @cached_property
    def choices(self) -> list[Any]:
        """Its values, with MISSING first if it is optional, and both booleans if it has one."""
        opposites = [not value for value in self.values if isinstance(value, bool) and (not value) not in self.values]
        absent = [MISSING] if self.is_optional else []
        return [*absent, *self.values, *opposites]

    @cached_property
    def texts(self) -> list[list[str]]:
        """The tokens of each of its texts."""
        return [tokens_of(value) for value in self.values[:_MOST_TEXTS_READ] if value and isinstance(value, str)]

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(self.texts)

    @cached_property
    def vocabulary(self) -> list[str]:
        return list(dict.fromkeys(token for tokens in self.texts for token in tokens)) or ["a"]

    @cached_property
    def has_fractions(self) -> bool:
        return any(isinstance(value, float) for value in self.values)

    @cached_property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for value in self.values if isinstance(value, dict) for key in value))

    @cached_property
    def members(self) -> dict[str, "Field"]:
        """A field for each key, if its values are records."""
        if self._depth >= _DEEPEST or not _are_records(self._found):
            return {}
        columns = {key: [value.get(key, MISSING) for value in self._found] for key in self.keys}
        return {key: Field(self.path, column, self.lexicon, self._depth + 1) for key, column in columns.items()}

    @cached_property
    def items(self) -> "Field":
        """What its lists and documents hold."""
        if self._depth >= _DEEPEST:
            return self
        held = [value.values() if isinstance(value, dict) else value for value in self.values]
        items = [item for own in held if not isinstance(own, str | int | float | None) for item in own]
        field = Field(self.path, items or [0, "a"], self.lexicon, self._depth + 1)
        field.largest = 1e308
        # Words in a list are seldom options, and text can do all that an option can.
        field.kind = Kind.TEXT if field.kind is Kind.OPTION else field.kind
        return field

    def smaller(self, value: Any) -> Iterator[Any]:
        """Values to try in the place of this one. For an option those are the more usual ones."""
        if value is MISSING:
            return
        if self.kind is Kind.LABEL:
            yield from (MISSING, self.values[0])
            return
        if self.is_optional:
            yield MISSING
        if self.kind is Kind.OPTION:
            for usual in self.values[:_MOST_USUAL]:
                if usual == value:
                    return
                yield usual
        if self.kind is Kind.NUMBER and is_number(value):
            yield from smaller_numbers(value)
        elif self.has_any_shape and not is_bytes(value):
            yield from (new for new in smaller_documents(value) if type(new) in self._types or type(new) is type(value))
        elif isinstance(value, list):
            yield from smaller_lists(value, self.items.smaller)
        elif isinstance(value, dict) and self.members:
            for key, item in value.items():
                for new in self.members.get(key, self.items).smaller(item):
                    yield with_value(value, (key,), new)
        elif not is_bytes(value) and not (self.kind is Kind.OPTION and value in self.values):
            if isinstance(value, dict):
                yield from (item for item in value.values() if isinstance(item, dict))
            yield from smaller(value)

    @cached_property
    def _types(self) -> set[type]:
        return set(map(type, self.values))

    @cached_property
    def has_mixed_types(self) -> bool:
        return len({float if kind is int else kind for kind in self._types}) > 1

    @cached_property
    def has_any_shape(self) -> bool:
        """Whether its values are documents that hold plain values and nested ones alike."""
        is_nested = {kind in (list, dict) for kind in self.items._types}
        return self.kind is Kind.STRUCTURE and not self.members and len(is_nested) == 2

    @cached_property
    def shortest_texts(self) -> list[str]:
        return sorted((value for value in self.values if isinstance(value, str)), key=len)[:_MOST_USUAL]

    def get(self, given: Input) -> Any:
        value = value_at(given, self.path)
        return self.spelling.as_text(value) if self.spelling else value

    def put(self, given: Input, value: Any) -> Input:
        """A copy of the input with this value, and with those that go together with it."""
        changed = with_value(given, self.path, self.spelling.spelt(value) if self.spelling else value)
        for path, partners in self.tied.items():
            if repr(value) in partners:
                changed = with_value(changed, path, partners[repr(value)])
        return changed


def with_value(given: Input, path: Steps, value: Any) -> Input:
    """A copy that shares what is unchanged. MISSING takes the field away."""
    changed, name = given.copy(), path[0]
    if len(path) > 1:
        inner = given.get(name)
        if isinstance(inner, dict) or value is not MISSING:
            changed[name] = with_value(inner if isinstance(inner, dict) else {}, path[1:], value)
    elif value is MISSING:
        changed.pop(name, None)
    else:
        changed[name] = value
    return changed


def _paths(records: Sequence[Input], prefix: Steps = ()) -> Iterator[Steps]:
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record[name] for record in records if name in record]
        if len(prefix) < _DEEPEST and _are_records(values):
            yield from _paths(values, (*prefix, name))
        else:
            yield (*prefix, name)


def tie_together(fields: Sequence[Field], inputs: Sequence[Input]) -> None:
    """Ties each two options of which either always tells the other."""
    columns = {field: [value_at(each, field.path) for each in inputs] for field in fields if len(field.choices) > 1}
    texts = {field: list(map(repr, column)) for field, column in columns.items()}
    sizes = {field: len(set(column)) for field, column in texts.items()}
    for one, other in combinations(columns, 2):
        if one.kind is other.kind is Kind.OPTION and sizes[one] == sizes[other] > 1:
            pairs = Counter(zip(texts[one], texts[other], strict=True))
            if len(pairs) == sizes[one] and (min(pairs.values()) >= _TIMES_TOGETHER or texts[one] == texts[other]):
                one.tied[other.path] = dict(zip(texts[one], columns[other], strict=True))
                other.tied[one.path] = dict(zip(texts[other], columns[one], strict=True))


def fields_of(inputs: Sequence[Input], lexicon: Lexicon = NO_SOURCE) -> list[Field]:
    return [Field(path, [value_at(each, path) for each in inputs], lexicon) for path in _paths(inputs)]
