"""The comparison of golden tests: texts with wildcards and masks, and the streams of a command."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from testdriver.core import wildcards
from testdriver.core.comparisons import comparison_of
from testdriver.core.comparisons.base import Comparison
from testdriver.core.results import MISSING
from testdriver.core.streams import HIGHEST_STATUS, IF_ABSENT, NOT_ZERO, STATUS, STDERR, STDOUT, STREAMS, WRITTEN
from testdriver.core.text import show_value, with_texts

_MASKS_HINT = """'masks' must give each name a regular expression, as in { TIME = '\\d+ ms' }"""
# A mask that covers all of this covers any line.
_ANY_LINE = 'Any line: 12 + (é, _) = "/".'


class _Masks:
    """Puts `[NAME]` in the place of whatever the regular expression of that name matches."""

    def __init__(self, declared: Any) -> None:
        if not isinstance(declared, dict):
            raise ValueError(_MASKS_HINT)
        self._patterns = {}
        for name, pattern in declared.items():
            if not (isinstance(pattern, str) and re.fullmatch(r"[\w-]+", name)):
                raise ValueError(_MASKS_HINT)
            try:
                self._patterns[f"[{name}]"] = re.compile(pattern, re.MULTILINE)
            except re.error as error:
                raise ValueError(f"the mask '{name}' is no regular expression: {error}") from None
        self._protected = re.compile("|".join([wildcards.SPECIAL.pattern, *map(re.escape, self._patterns)]))
        self._covering_all = [mark for mark, pattern in self._patterns.items() if pattern.fullmatch(_ANY_LINE)]

    def as_wildcards(self, text: str) -> str:
        """The text with a wildcard in the place of each mask that would cover any line."""
        for mark in self._covering_all:
            text = self._with_one(text, mark, self._patterns[mark]).replace(mark, wildcards.ANY_TEXT)
        return text

    def applied(self, text: str) -> str:
        for mark, pattern in self._patterns.items():
            text = self._with_one(text, mark, pattern)
        return text

    def _with_one(self, text: str, mark: str, pattern: re.Pattern[str]) -> str:
        """Wildcards and the marks of masks stay whole, whatever the pattern matches."""
        protected = [found.span() for found in self._protected.finditer(text)]

        def masked(found: re.Match[str]) -> str:
            nearest = bisect_right(protected, (found.end(), 0)) - 1
            overlaps = nearest >= 0 and protected[nearest][1] > found.start()
            return found[0] if overlaps or not found[0] else mark

        return pattern.sub(masked, text)


def _is_content(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and list(value) == ["base64"])


class Golden(Comparison):
    """The expected texts may hold wildcards, and `masks` hides what varies. `line_ends = "any"` takes CRLF for LF.

    With `streams`, an `each` executor answers with those, and `stdout` and `stderr` may each name another comparison.

    `compared` refits each expected text to the actual one. So the two are equal exactly if they match, and reports show
    only the lines that do not.
    """

    settings_allowed = ("masks", "line_ends", "streams", STDOUT, STDERR, "ignore")
    passes_identical = True
    has_wildcards = True

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._masks = _Masks(settings.get("masks", {}))
        if settings.get("line_ends", "exact") not in ("exact", "any"):
            raise ValueError("""'line_ends' must be "exact" or "any\"""")
        self._ignores_line_ends = settings.get("line_ends") == "any"
        streams = settings.get("streams", [])
        if not (isinstance(streams, list) and all(name in STREAMS for name in streams)):
            raise ValueError(f"'streams' must be a list of some of {', '.join(STREAMS)}")
        # No test passes without a look at its status.
        self.streams = tuple(name for name in STREAMS if name in streams or name == STATUS) if streams else ()
        self._of_stream = {name: comparison_of(settings[name]) for name in (STDOUT, STDERR) if name in settings}
        for name, comparison in self._of_stream.items():
            if not comparison.passes_identical or comparison.streams:
                raise ValueError(f"the comparison for {name} must hold two texts together, as 'html' and 'json' do")

    def check_expected(self, expected: Any) -> None:
        if not self.streams:
            return
        if not (isinstance(expected, dict) and expected and expected.keys() <= set(self.streams)):
            raise ValueError(f"the expectation must be an object with some of {', '.join(self.streams)}")
        status, written = expected.get(STATUS, 0), expected.get(WRITTEN, {})
        if status != NOT_ZERO and not (type(status) is int and 0 <= status <= HIGHEST_STATUS):
            problem = f"the status {show_value(status, 40)} is no number from 0 to {HIGHEST_STATUS}"
            raise ValueError(f"{problem}. A signal or a timeout cannot be expected")
        if not (isinstance(written, dict) and all(map(_is_content, written.values()))):
            raise ValueError("the written files must be an object that gives each name its text")
        for name in (STDOUT, STDERR):
            if expected.get(name) is not None and not _is_content(expected[name]):
                raise ValueError(f"the expected {name} must be a text, not {show_value(expected[name], 40)}")

    def _is_open(self, text: Any) -> bool:
        return isinstance(text, str) and wildcards.has_only_wildcards(self._masks.as_wildcards(text))

    def is_vacuous(self, expected: Any) -> bool:
        """A test with wildcards for its output needs something else to check than what a missing file stands for."""
        if not (self.streams and isinstance(expected, dict)):
            return self._is_open(expected)
        telling = [part for name, part in expected.items() if name not in IF_ABSENT or part != IF_ABSENT[name]]
        return bool(telling) and all(map(self._is_open, telling))

    def _plain(self, text: str) -> str:
        return text.replace("\r\n", "\n") if self._ignores_line_ends else text

    def _compared_texts(self, expected: str, actual: str) -> tuple[str, str]:
        expected, actual = self._plain(expected), self._plain(actual)
        if expected == actual or wildcards.matches(expected, actual):
            return expected, expected
        actual = self._masks.applied(actual)
        if not wildcards.matches(expected, actual):
            # A file from before the mask was declared holds a value in its place.
            expected = self._masks.applied(expected)
        return expected, wildcards.refitted(expected, actual)

    def _compared_values(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        if isinstance(expected, str) and isinstance(actual, str):
            return self._compared_texts(expected, actual)
        if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
            items = list(map(self._compared_values, expected, actual))
            return [old for old, _ in items], [new for _, new in items]
        if isinstance(expected, dict) and isinstance(actual, dict) and not _is_content(actual):
            parts = {key: self._compared_values(expected.get(key, MISSING), part) for key, part in actual.items()}
            wanted = {key: parts[key][0] if key in parts else part for key, part in expected.items()}
            return wanted, {key: new for key, (_, new) in parts.items()}
        if isinstance(actual, dict) and _is_content(actual):
            return expected, actual
        return expected, with_texts(actual, lambda text: wildcards.escaped(self._masks.applied(self._plain(text))))

    def _checked_streams(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        """Both values with the streams that the test checks. One that names no status expects 0."""
        if not (self.streams and isinstance(expected, dict) and isinstance(actual, dict)):
            return expected, actual
        expected = {**expected, STATUS: expected.get(STATUS, 0)}
        actual = {name: stream for name, stream in actual.items() if name in expected}
        if expected[STATUS] == NOT_ZERO and actual.get(STATUS):
            actual[STATUS] = NOT_ZERO
        return expected, actual

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        expected, actual = self._checked_streams(*super().compared(expected, actual))
        wanted, got = self._compared_values(expected, actual)
        if not (isinstance(expected, dict) and isinstance(actual, dict)):
            return wanted, got
        for name, comparison in self._of_stream.items():
            texts = expected.get(name), actual.get(name)
            if all(isinstance(text, str) for text in texts) and wanted[name] != got[name]:
                old, new = comparison.compared(*(self._masks.applied(self._plain(str(text))) for text in texts))
                wanted[name], got[name] = old, old if comparison.same(old, new, {}) else new
        return wanted, got

    def essence(self, expected: Any, answer: Any) -> Any:
        """What a wildcard or a mask covers may vary, also in a test that fails elsewhere."""
        return self.compared(expected, answer)[1]

    def updated(self, expected: Any, actual: Any) -> Any:
        new = self._compared_values(*self._checked_streams(expected, actual))[1]
        return _with_line_ends_of(expected, new) if self._ignores_line_ends else new


def _with_line_ends_of(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _with_line_ends_of(old.get(key), part) for key, part in new.items()}
    return new.replace("\n", "\r\n") if isinstance(old, str) and isinstance(new, str) and "\r\n" in old else new
