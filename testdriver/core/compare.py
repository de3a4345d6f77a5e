"""The comparisons that a suite or a test can declare.

A declaration is a name, or an object with `kind` and that kind's settings.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, Literal

from testdriver.core.exactjson import equal
from testdriver.core.results import MISSING, Case

Settings = dict[str, Any]
_FORMS = ("NFC", "NFD", "NFKC", "NFKD")
_REGEX_SECONDS = 2.0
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
        if not (_is_number(wanted) and _is_number(got)):
            return equal(wanted, got)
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
    if not isinstance(actual, list) or len(actual) != len(case.expected):
        return False
    unmatched = list(actual)
    for wanted in case.expected:
        position = next((i for i, got in enumerate(unmatched) if equal(wanted, got)), None)
        if position is None:
            return False
        del unmatched[position]
    return True


def _regex(case: Case, actual: Any, settings: Settings) -> bool:
    import regex

    return isinstance(actual, str) and bool(regex.fullmatch(case.expected, actual, timeout=_REGEX_SECONDS))


def _ordering(case: Case, actual: Any, settings: Settings) -> bool:
    """Either side may be a boolean, "the relation holds", or the sign of a three-way comparison."""
    relation = str(case.input.get(settings.get("relation_field", ""), "<="))

    def holds(order: Any) -> Any:
        if not _is_number(order) or order not in (-1, 0, 1):
            return order
        if relation == "<=":
            return order <= 0
        return order == {"<": -1, "=": 0, ">": 1}.get(relation[:1])

    if _is_number(case.expected) == _is_number(actual):
        return equal(case.expected, actual)
    return equal(holds(case.expected), holds(actual))


_MATCHERS: dict[str, Callable[[Case, Any, Settings], bool]] = {
    "exact": lambda case, actual, _: equal(case.expected, actual),
    "tolerance": _tolerance,
    "normalized": _normalized,
    "unordered": _unordered,
    "ordering": _ordering,
    "regex": _regex,
    "one_of": lambda case, actual, _: any(equal(choice, actual) for choice in case.expected),
    "rejected": lambda *_: False,
    "error": lambda *_: False,
}
_SETTINGS = {"tolerance": {"abs", "rel"}, "normalized": {"form"}, "ordering": {"relation_field"}}


def kind_of(declaration: Any) -> Any:
    if declaration is None:
        return "exact"
    return declaration.get("kind") if isinstance(declaration, dict) else declaration


def accepts_identical(declaration: Any) -> bool:
    """Whether a result identical to `verify` always passes, so that it need not be parsed."""
    return kind_of(declaration) in ("exact", "tolerance", "normalized", "unordered", "ordering")


def matches(case: Case, actual: Any) -> bool:
    settings = case.compare if isinstance(case.compare, dict) else {}
    return _MATCHERS[kind_of(case.compare)](case, actual, settings)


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
    settings = declaration if isinstance(declaration, dict) else {}
    if unknown := settings.keys() - {"kind"} - _SETTINGS.get(kind, set()):
        raise ValueError(f"the comparison '{kind}' has no setting '{min(unknown)}'")
    if kind == "tolerance":
        bounds = [settings[name] for name in ("abs", "rel") if name in settings]
        if not bounds or not all(_is_number(bound) and bound >= 0 for bound in bounds):
            raise ValueError("the comparison 'tolerance' needs 'abs' or 'rel', a number from 0 up")
    if settings.get("form", "NFC") not in _FORMS:
        raise ValueError(f"'form' must be one of {', '.join(_FORMS)}")


def check_expectation(declaration: Any, expected: Any) -> None:
    """Raises ValueError if `verify` cannot be used with this comparison."""
    kind = kind_of(declaration)
    if kind in ("one_of", "unordered") and not isinstance(expected, list):
        raise ValueError(f"the comparison '{kind}' needs a list in 'verify'")
    if kind in MUST_FAIL and not (expected is MISSING or expected is True or isinstance(expected, str)):
        text = "a part of the message" if kind == "error" else "a code"
        raise ValueError(f"the comparison '{kind}' takes true, or {text}, in 'verify'")
    if kind == "regex":
        import regex

        try:
            regex.compile(expected)
        except (regex.error, re.error, TypeError) as error:
            raise ValueError(f"'verify' is not a regular expression: {error}") from None
