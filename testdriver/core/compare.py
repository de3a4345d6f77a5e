"""The comparisons that a suite or a test can declare.

A declaration is a name, or an object with `kind` and that kind's settings.
"""

import operator
import unicodedata
from collections.abc import Callable
from typing import Any, Literal

from testdriver.core.exactjson import equal, equal_in_any_order
from testdriver.core.paths import parse_paths, without_paths
from testdriver.core.results import MISSING, Case
from testdriver.core.text import show_value

Settings = dict[str, Any]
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
# No result satisfies these, and they need no `verify`.
MUST_FAIL = ("rejected", "error")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _leafwise(expected: Any, actual: Any, same: Callable[[Any, Any], bool]) -> bool:
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(
            _leafwise(e, a, same) for e, a in zip(expected, actual, strict=True)
        )
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(
            _leafwise(value, actual[key], same) for key, value in expected.items()
        )
    return same(expected, actual)


def _tolerance(case: Case, actual: Any, settings: Settings) -> bool:
    from fractions import Fraction

    def close(wanted: Any, got: Any) -> bool:
        if equal(wanted, got):
            return True
        if not (_is_number(wanted) and _is_number(got)):
            return False
        # Decimal text, so that 1.1 is within 0.1 of 1.0 as it is on paper.
        exact, other, absolute, relative = (
            Fraction(str(n)) for n in (wanted, got, settings.get("abs", 0), settings.get("rel", 0))
        )
        return abs(exact - other) <= max(absolute, relative * abs(exact))

    return _leafwise(case.expected, actual, close)


def _normalized(case: Case, actual: Any, settings: Settings) -> bool:
    form: Literal["NFC", "NFD", "NFKC", "NFKD"] = settings.get("form", "NFC")

    def same(wanted: Any, got: Any) -> bool:
        if isinstance(wanted, str) and isinstance(got, str):
            return unicodedata.normalize(form, wanted) == unicodedata.normalize(form, got)
        return equal(wanted, got)

    return _leafwise(case.expected, actual, same)


def _unordered(case: Case, actual: Any, settings: Settings) -> bool:
    return isinstance(actual, list) and equal_in_any_order(case.expected, actual)


def _regex(case: Case, actual: Any, settings: Settings) -> bool:
    from testdriver.core.patterns import matches_whole

    return isinstance(actual, str) and matches_whole(case.expected, actual)


def relation_of(case: Case) -> Callable[[Any, Any], bool]:
    """The relation that a test of the comparison `ordering` is about. Raises ValueError."""
    field = _settings_of(case.compare).get("relation_field")
    name = case.input.get(field, "<=") if field else "<="
    if not isinstance(name, str) or name not in _RELATIONS:
        raise ValueError(
            f"unknown relation {show_value(name, 40)} in '{field}'; the relations are {' '.join(_RELATIONS)}"
        )
    return _RELATIONS[name]


def _ordering(case: Case, actual: Any, settings: Settings) -> bool:
    """Either side may be a boolean, "the relation holds", or the sign of a three-way comparison."""
    relation = relation_of(case)

    def holds(order: Any) -> Any:
        return relation(order, 0) if _is_number(order) and order in (-1, 0, 1) else order

    if _is_number(case.expected) == _is_number(actual):
        return equal(case.expected, actual)
    return equal(holds(case.expected), holds(actual))


def _one_of(case: Case, actual: Any, settings: Settings) -> bool:
    if (by := settings.get("compare")) is None:
        return any(equal(choice, actual) for choice in case.expected)
    return any(matches(Case(case.label, case.input, choice, by), actual) for choice in case.expected)


_MATCHERS: dict[str, Callable[[Case, Any, Settings], bool]] = {
    "exact": lambda case, actual, _: equal(case.expected, actual),
    # `compared_parts` has taken the other keys away.
    "subset": lambda case, actual, _: equal(case.expected, actual),
    "accepted": lambda case, actual, _: case.expected is MISSING or equal(case.expected, actual),
    "tolerance": _tolerance,
    "normalized": _normalized,
    "unordered": _unordered,
    "ordering": _ordering,
    "regex": _regex,
    "one_of": _one_of,
    "rejected": lambda *_: False,
    "error": lambda *_: False,
}
_SETTINGS = {
    "exact": {"ignore"},
    "subset": {"ignore"},
    "tolerance": {"abs", "rel", "ignore"},
    "normalized": {"form", "ignore"},
    "unordered": {"ignore"},
    "one_of": {"compare", "ignore"},
    "ordering": {"relation_field"},
}


def _settings_of(declaration: Any) -> Settings:
    return declaration if isinstance(declaration, dict) else {}


def kind_of(declaration: Any) -> Any:
    if isinstance(declaration, dict):
        return declaration.get("kind", "exact" if "ignore" in declaration else None)
    return "exact" if declaration is None else declaration


def accepts_identical(declaration: Any) -> bool:
    """Whether a result identical to `verify` always passes, so that it need not be parsed."""
    return kind_of(declaration) in ("exact", "subset", "tolerance", "normalized", "unordered", "ordering")


def _only_keys_of(expected: Any, actual: Any) -> Any:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: _only_keys_of(expected[key], value) for key, value in actual.items() if key in expected}
    if isinstance(expected, list) and isinstance(actual, list):
        return [*map(_only_keys_of, expected, actual), *actual[len(expected) :]]
    return actual


def compared_parts(declaration: Any, expected: Any, actual: Any) -> tuple[Any, Any]:
    """Both values without what the comparison overlooks: ignored paths, and the other keys that `subset` allows."""
    kind = kind_of(declaration)
    if paths := parse_paths(_settings_of(declaration).get("ignore", [])):
        actual = without_paths(actual, paths)
        expected = [without_paths(e, paths) for e in expected] if kind == "one_of" else without_paths(expected, paths)
    return expected, _only_keys_of(expected, actual) if kind == "subset" else actual


def matches(case: Case, actual: Any) -> bool:
    """Raises ValueError if that cannot be told."""
    expected, actual = compared_parts(case.compare, case.expected, actual)
    compared = Case(case.label, case.input, expected, case.compare)
    return _MATCHERS[kind_of(case.compare)](compared, actual, _settings_of(case.compare))


def error_matches(expected: Any, message: str) -> bool:
    """An expected error is any error, or one whose message holds the text in `verify`."""
    return not isinstance(expected, str) or expected in message


def code_matches(expected: Any, code: str) -> bool:
    """An expected rejection is any rejection, or one that gives exactly the text in `verify`."""
    return not isinstance(expected, str) or expected == code


def check_declaration(declaration: Any) -> None:
    """Raises ValueError, saying what is wrong."""
    kind = kind_of(declaration)
    if not isinstance(kind, str) or kind not in _MATCHERS:
        raise ValueError(f"unknown comparison {kind!r}; the kinds are {', '.join(_MATCHERS)}")
    settings = _settings_of(declaration)
    if unknown := settings.keys() - {"kind"} - _SETTINGS.get(kind, set()):
        raise ValueError(f"the comparison '{kind}' has no setting '{min(unknown)}'")
    if kind == "tolerance":
        bounds = [settings[name] for name in ("abs", "rel") if name in settings]
        if not bounds or not all(_is_number(bound) and bound >= 0 for bound in bounds):
            raise ValueError("the comparison 'tolerance' needs 'abs' or 'rel', a number from 0 up")
    if settings.get("form", "NFC") not in _FORMS:
        raise ValueError(f"'form' must be one of {', '.join(_FORMS)}")
    if not isinstance(settings.get("relation_field", ""), str):
        raise ValueError("'relation_field' must be the name of an input field")
    parse_paths(settings.get("ignore", []))
    if "compare" in settings:
        if kind_of(settings["compare"]) in ("one_of", *MUST_FAIL):
            raise ValueError(f"the choices of 'one_of' cannot be compared by '{kind_of(settings['compare'])}'")
        check_declaration(settings["compare"])


def one_of_by(declaration: Any) -> Any:
    """The comparison for a list of choices, in a suite that compares results by `declaration`."""
    if declaration in (None, "exact", "accepted") or kind_of(declaration) in MUST_FAIL:
        return "one_of"
    return declaration if kind_of(declaration) == "one_of" else {"kind": "one_of", "compare": declaration}


def check_expectation(declaration: Any, expected: Any) -> None:
    """Raises ValueError if `verify` cannot be used with this comparison."""
    kind = kind_of(declaration)
    if kind in ("one_of", "unordered") and not isinstance(expected, list):
        raise ValueError(f"the comparison '{kind}' needs a list in 'verify'")
    if by := _settings_of(declaration).get("compare"):
        for choice in expected:
            check_expectation(by, choice)
    if kind in MUST_FAIL and not (expected is MISSING or expected is True or isinstance(expected, str)):
        text = "a part of the message" if kind == "error" else "a code"
        raise ValueError(f"the comparison '{kind}' takes true, or {text}, in 'verify'")
    if kind == "regex":
        from testdriver.core.patterns import compile_pattern

        if not isinstance(expected, str):
            raise ValueError("the comparison 'regex' needs a string in 'verify'")
        try:
            compile_pattern(expected)
        except ValueError as error:
            raise ValueError(f"'verify' is not a regular expression that can be used: {error}") from None
