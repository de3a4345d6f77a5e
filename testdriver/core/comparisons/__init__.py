"""The table of comparisons. A declaration is a name, or an object with `kind` and that kind's settings."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from testdriver.core.comparisons.base import Comparison
from testdriver.core.exactjson import dumps, loads
from testdriver.core.paths import without_paths
from testdriver.core.plugins import PluginError, Table

__all__ = ["COMPARISONS", "Comparison", "comparison_of", "comparison_to_show", "one_of_by", "or_rejected"]

COMPARISONS = Table(
    "testdriver.comparisons",
    Comparison,
    {
        "exact": f"{__name__}.values:Exact",
        "subset": f"{__name__}.values:Subset",
        "accepted": f"{__name__}.values:Accepted",
        "tolerance": f"{__name__}.values:Tolerance",
        "normalized": f"{__name__}.values:Normalized",
        "unordered": f"{__name__}.values:Unordered",
        "ordering": f"{__name__}.values:Ordering",
        "regex": f"{__name__}.values:Regex",
        "html": f"{__name__}.texts:Html",
        "xml": f"{__name__}.texts:Xml",
        "json": f"{__name__}.texts:Json",
        "golden": f"{__name__}.golden:Golden",
        "lines": f"{__name__}.texts:Lines",
        "toml-test": f"{__name__}.published:TomlTest",
        "json-ld": f"{__name__}.published:JsonLd",
        "sqllogictest": f"{__name__}.sql:Rows",
        "sqllogictest_error": f"{__name__}.sql:SqlError",
        "one_of": f"{__name__}:OneOf",
        "rejected": f"{__name__}.refusals:Rejected",
        "error": f"{__name__}.refusals:Error",
    },
)


@lru_cache(maxsize=256)
def _made(name_or_json: str | bytes) -> Comparison:
    declaration = loads(name_or_json) if isinstance(name_or_json, bytes) else name_or_json
    settings = dict(declaration) if isinstance(declaration, dict) else {"kind": declaration}
    kind = settings.pop("kind", "exact" if settings.keys() & {"ignore", "may_reject"} else None)
    may_reject = settings.pop("may_reject", False)
    if not isinstance(may_reject, bool | str):
        raise ValueError("'may_reject' takes true, or the code of the rejection")
    if not isinstance(kind, str) or kind not in COMPARISONS:
        raise ValueError(f"unknown comparison {kind!r}; the kinds are {', '.join(COMPARISONS.names())}")
    if unknown := settings.keys() - COMPARISONS[kind].settings_allowed:
        raise ValueError(f"the comparison '{kind}' has no setting '{min(unknown)}'")
    comparison = COMPARISONS[kind](settings)
    comparison.may_reject = may_reject
    return comparison


def comparison_of(declaration: Any) -> Comparison:
    """The comparison that a suite or a test declares; None is `exact`. Raises ValueError, saying what is wrong."""
    if declaration is None:
        return _made("exact")
    return _made(declaration if isinstance(declaration, str) else dumps(declaration))


def comparison_to_show(declaration: Any) -> Comparison:
    """The comparison of a recorded test. Without its plugin a record can still be read, with plain differences."""
    try:
        return comparison_of(declaration)
    except (ValueError, PluginError):
        return comparison_of(None)


class OneOf(Comparison):
    """The expected value is a list, and the result must match one of its items by the comparison `compare`."""

    settings_allowed = ("compare", "ignore")
    expects_answer = False
    words_before = "one of "

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._each = comparison_of(settings.get("compare"))
        if isinstance(self._each, OneOf) or self._each.expects_refusal:
            raise ValueError("the choices of 'one_of' cannot be compared by 'one_of', 'rejected' or 'error'")

    def check_expected(self, expected: Any) -> None:
        if not isinstance(expected, list):
            raise ValueError("the comparison 'one_of' needs a list in 'verify'")
        for choice in expected:
            self._each.check_expected(choice)

    def is_vacuous(self, expected: Any) -> bool:
        return any(self._each.is_vacuous(without_paths(each, self._ignored)) for each in self.choices(expected) or ())

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        return [without_paths(choice, self._ignored) for choice in expected], without_paths(actual, self._ignored)

    def normal_form(self, value: Any) -> Any:
        return self._each.normal_form(value)

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        return any(self._each.matches(choice, actual, test) for choice in expected)

    def choices(self, expected: Any) -> list[Any] | None:
        return expected if isinstance(expected, list) else None


def one_of_by(declaration: Any) -> Any:
    """The declaration for a test with a list of choices, in a suite that compares results by `declaration`."""
    comparison = comparison_of(declaration)
    if declaration in (None, "exact") or comparison.takes_any_result or comparison.expects_refusal:
        return "one_of"
    return declaration if isinstance(comparison, OneOf) else {"kind": "one_of", "compare": declaration}


def or_rejected(declaration: Any, code: bool | str = True) -> dict[str, Any]:
    """The declaration for a test that `declaration` judges, but that a rejection passes too."""
    settings = declaration if isinstance(declaration, dict) else {"kind": declaration or "exact"}
    return settings | {"may_reject": code}
