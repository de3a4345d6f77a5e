"""The comparisons of a result with one expected value."""

import operator
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from testdriver.core.comparisons.base import Comparison
from testdriver.core.exactjson import equal, equal_in_any_order
from testdriver.core.paths import without_paths
from testdriver.core.results import MISSING
from testdriver.core.text import show_value

_FORMS = ("NFC", "NFD", "NFKC", "NFKD")
_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
    # ICU's collation tests add the level of the first difference.
    **{f"<{level}": operator.lt for level in "1234ci"},
}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _only_keys_of(expected: Any, actual: Any) -> Any:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: _only_keys_of(expected[key], value) for key, value in actual.items() if key in expected}
    if isinstance(expected, list) and isinstance(actual, list):
        return [*map(_only_keys_of, expected, actual), *actual[len(expected) :]]
    return actual


class Exact(Comparison):
    """The values are equal as JSON."""

    settings_allowed: ClassVar[tuple[str, ...]] = ("ignore",)
    passes_identical = True
    fails_other_text: ClassVar[bool] = True


class Accepted(Comparison):
    """Like `Exact`, but a test without an expected value only asks that its input is not refused."""

    takes_any_result = True

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        return expected is MISSING or equal(expected, actual)


class Subset(Exact):
    """The result's objects may have more keys than the expected ones."""

    words_after = " at least"

    def is_vacuous(self, expected: Any) -> bool:
        return bool(without_paths(expected, self._ignored) == {})

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        expected, actual = super().compared(expected, actual)
        return expected, _only_keys_of(expected, actual)


class Unordered(Exact):
    """Two lists have the same items, each as often."""

    ignores_order = True
    words_after = " in any order"

    def check_expected(self, expected: Any) -> None:
        if not isinstance(expected, list):
            raise ValueError("the comparison 'unordered' needs a list in 'verify'")

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        return isinstance(actual, list) and equal_in_any_order(expected, actual)


class _PartByPart(Exact):
    """The values have the same lists and objects, and `same_part` decides on what those hold."""

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        if isinstance(expected, list) and isinstance(actual, list):
            pairs = zip(expected, actual, strict=False)
            return len(expected) == len(actual) and all(self.same(*pair, test) for pair in pairs)
        if isinstance(expected, dict) and isinstance(actual, dict):
            pairs_by_key = ((value, actual[key]) for key, value in expected.items())
            return expected.keys() == actual.keys() and all(self.same(*pair, test) for pair in pairs_by_key)
        return self.same_part(expected, actual)


class Tolerance(_PartByPart):
    """Numbers may be off by `abs`, or by the share `rel` of the expected one."""

    settings_allowed = ("abs", "rel", "ignore")

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        bounds = {name: settings[name] for name in ("abs", "rel") if name in settings}
        if not bounds or not all(_is_number(bound) and bound >= 0 for bound in bounds.values()):
            raise ValueError("the comparison 'tolerance' needs 'abs' or 'rel', a number from 0 up")
        self.words_after = " within " + " or ".join(f"{name} {bound}" for name, bound in bounds.items())

    def same_part(self, expected: Any, actual: Any) -> bool:
        from fractions import Fraction

        if equal(expected, actual):
            return True
        if not (_is_number(expected) and _is_number(actual)):
            return False
        # Decimal text, so that 1.1 is within 0.1 of 1.0 as it is on paper.
        numbers = (expected, actual, self.settings.get("abs", 0), self.settings.get("rel", 0))
        exact, other, absolute, relative = (Fraction(str(number)) for number in numbers)
        return abs(exact - other) <= max(absolute, relative * abs(exact))


class Normalized(_PartByPart):
    """Texts are equal in the Unicode normalization form `form`."""

    settings_allowed = ("form", "ignore")
    fails_other_text = False
    words_after = " when normalized"

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._form = settings.get("form", "NFC")
        if self._form not in _FORMS:
            raise ValueError(f"'form' must be one of {', '.join(_FORMS)}")

    def same_part(self, expected: Any, actual: Any) -> bool:
        if isinstance(expected, str) and isinstance(actual, str):
            return unicodedata.normalize(self._form, expected) == unicodedata.normalize(self._form, actual)
        return equal(expected, actual)


class Ordering(Exact):
    """Either side may be a boolean, which says that the relation holds, or the sign of a three-way comparison.

    The relation is `<=`, unless the input's field `relation_field` names another.
    """

    settings_allowed = ("relation_field",)

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        if not isinstance(settings.get("relation_field", ""), str):
            raise ValueError("'relation_field' must be the name of an input field")
        self.input_field = settings.get("relation_field")

    def _relation(self, test: Mapping[str, Any]) -> Callable[[Any, Any], bool]:
        name = test.get(self.input_field, "<=") if self.input_field else "<="
        if not isinstance(name, str) or name not in _RELATIONS:
            known = " ".join(_RELATIONS)
            raise ValueError(
                f"unknown relation {show_value(name, 40)} in '{self.input_field}'; the relations are {known}"
            )
        return _RELATIONS[name]

    def check_input(self, test: Mapping[str, Any]) -> None:
        self._relation(test)

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        relation = self._relation(test)

        def holds(order: Any) -> Any:
            return relation(order, 0) if _is_number(order) and order in (-1, 0, 1) else order

        if _is_number(expected) == _is_number(actual):
            return equal(expected, actual)
        return equal(holds(expected), holds(actual))


class Regex(Comparison):
    """The expected value is a regular expression for the whole result."""

    expects_answer = False
    words_before = "a match of "

    def check_expected(self, expected: Any) -> None:
        from testdriver.core.patterns import compile_pattern

        if not isinstance(expected, str):
            raise ValueError("the comparison 'regex' needs a string in 'verify'")
        try:
            compile_pattern(expected)
        except ValueError as error:
            raise ValueError(f"'verify' is not a regular expression that can be used: {error}") from None

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        from testdriver.core.patterns import matches_whole

        return isinstance(actual, str) and matches_whole(expected, actual)
