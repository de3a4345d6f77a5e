"""What a comparison is. It is part of the public API, as `testdriver.plugins.Comparison`."""

from collections.abc import Mapping
from typing import Any, ClassVar

from testdriver.core.exactjson import equal
from testdriver.core.paths import parse_paths, without_paths


class Comparison:
    """Decides whether an answer is what a test expects, and says which parts of two values differ.

    A suite or a test declares one by its name, or by an object with `kind` and the settings. One object is made for
    each declaration. Its methods raise ValueError for a setting or a value that they cannot work with.

    A subclass usually overrides one method. `compared` brings both values into the form in which they must be equal,
    and reports show the difference between those forms. `same` replaces the test for equality itself.
    """

    # The settings that a declaration may have besides `kind`. With `ignore`, those paths are left out of both values.
    settings_allowed: ClassVar[tuple[str, ...]] = ()
    # Whether a result that is identical to the expected value always passes. The driver then need not parse it,
    # and `compare` and `explore` may hold one executor's answer against another's.
    passes_identical: ClassVar[bool] = False
    # Whether a text or a boolean that is not identical always fails, which spares the driver a call.
    fails_other_text: ClassVar[bool] = False
    # Whether the test must be refused. No result passes then, and the test needs no expected value.
    expects_refusal: ClassVar[bool] = False
    # Whether any result passes a test that has no expected value.
    takes_any_result: ClassVar[bool] = False
    # Whether the expected value looks like a right answer, as a pattern does not. Reports then mark the differences.
    expects_answer: ClassVar[bool] = True
    # Whether the order of a list's items does not matter. Reports then name the items that are missing or added.
    ignores_order: ClassVar[bool] = False
    # Whether `[..]` in an expected text stands for any text; see `core/wildcards.py`.
    has_wildcards: ClassVar[bool] = False
    # The parts of a command's answer that it judges, such as stderr and the status. An `each` then answers with those.
    streams: tuple[str, ...] = ()
    # The field of a test's input that the comparison reads, if there is one.
    input_field: str | None = None
    # The words that reports put before and after the expected value.
    words_before = ""
    words_after = ""
    # Whether a rejection passes too. A text is the code that it must have. Every declaration may set this.
    may_reject: bool | str = False

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self._ignored = parse_paths(settings.get("ignore", []))

    def check_expected(self, expected: Any) -> None:
        """Refuses an expected value that cannot be used. It is called when the suite is read."""

    def check_input(self, test: Mapping[str, Any]) -> None:
        """Refuses an input whose `input_field` cannot be used. It is called when the suite is read."""

    @property
    def checks_expected(self) -> bool:
        """Whether a suite's expected values must be looked at one by one, which takes time."""
        return type(self).check_expected is not Comparison.check_expected

    def is_vacuous(self, expected: Any) -> bool:
        """Whether an expected value says nothing about the answer, as a lone wildcard does. That raises a doubt."""
        return False

    def normal_form(self, value: Any) -> Any:
        """One spelling for all the values that mean the same. A known issue holds for each spelling of its answer."""
        return value

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        """Both values without what the comparison overlooks."""
        return without_paths(expected, self._ignored), without_paths(actual, self._ignored)

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        """Whether two values that `compared` gave are the same. `test` is the input."""
        return equal(expected, actual)

    def same_part(self, expected: Any, actual: Any) -> bool:
        """Whether two texts or numbers within the values are the same. Reports leave such parts out."""
        return equal(expected, actual)

    def matches(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        return self.same(*self.compared(expected, actual), test)

    def choices(self, expected: Any) -> list[Any] | None:
        """The values of which any one may be the answer, if the expected value is a list of such."""
        return None

    def is_expected_rejection(self, expected: Any, code: str, message: str) -> bool | None:
        """Whether this is the rejection that a test expects. None if it expects no rejection."""
        return self.may_reject in (True, code) if self.may_reject else None

    def is_expected_error(self, expected: Any, message: str) -> bool | None:
        """Whether this is the error that a test expects. None if it expects no error."""
        return None

    def essence(self, expected: Any, answer: Any) -> Any:
        """An answer to a test, without what cannot matter."""
        return self.normal_form(answer)

    def are_one_answer(self, expected: Any, one: Any, other: Any) -> bool:
        """Whether two answers to a test differ only in what cannot matter. Known issues and baselines go by that."""
        return equal(self.essence(expected, one), self.essence(expected, other))

    def updated(self, expected: Any, actual: Any) -> Any:
        """What `--update` writes for the parts that differ. `expected` is MISSING for a new test."""
        return actual

    def can_expect(self, answer: Any) -> bool:
        """Whether an answer could serve as the expected value, as it must to be recorded or held against another."""
        try:
            self.check_expected(answer)
        except ValueError:
            return False
        return self.passes_identical
