"""The comparisons of texts that have several ways to write one thing: HTML, XML, JSON and plain lines."""

import re
from collections.abc import Callable
from typing import Any

from testdriver.core.comparisons.values import Exact
from testdriver.core.exactjson import STRICT_DECODER, too_deep

_JSON_SPACE = re.compile(r"[ \t\r\n\x1e]*")


def _with_each_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _with_each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


class InNormalForm(Exact):
    """The values are equal once both are in their `normal_form`."""

    fails_other_text = False

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        return super().compared(self.normal_form(expected), self.normal_form(actual))


class Html(InNormalForm):
    """Texts are the same HTML, by the rule of CommonMark's own runner."""

    words_after = " as HTML"

    def normal_form(self, value: Any) -> Any:
        from testdriver.core.comparisons.html_form import normal_html

        return _with_each_text(value, normal_html)


class Lines(InNormalForm):
    """Texts have the same lines, apart from empty ones and the kind of line end."""

    words_after = " but for empty lines"

    def normal_form(self, value: Any) -> Any:
        return _with_each_text(value, lambda text: "\n".join(filter(None, re.split(r"\r?\n", text))))


class Xml(InNormalForm):
    """Texts are the same XML document. A text that is no such document is only like itself."""

    words_after = " as XML"

    def check_expected(self, expected: Any) -> None:
        from testdriver.core.comparisons.xml_form import normal_xml

        if isinstance(expected, str):
            try:
                normal_xml(expected)
            except ValueError as error:
                raise ValueError(f"the comparison 'xml' needs an XML document as the expected value: {error}") from None

    def normal_form(self, value: Any) -> Any:
        from testdriver.core.comparisons.xml_form import normal_xml

        def if_well_formed(text: str) -> str:
            try:
                return normal_xml(text)
            except ValueError:
                return text

        return _with_each_text(value, if_well_formed)


def _values_in(text: str) -> list[Any]:
    """The JSON values that follow each other in a text. Raises ValueError."""
    values: list[Any] = []
    end = 0
    while (start := _JSON_SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        # Without a gap, `01` would be read as 0 and 1.
        if values and start == end and text[end - 1] not in '}]"':
            raise ValueError(f"unexpected text at character {start + 1}")
        try:
            value, end = STRICT_DECODER.raw_decode(text, start)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        values.append(value)
    if too_deep(values):
        raise ValueError("it is nested too deeply")
    return values


class Json(InNormalForm):
    """A text stands for the JSON that it holds, which may be several values. Any other value stands for itself."""

    words_after = " as JSON"

    def check_expected(self, expected: Any) -> None:
        if isinstance(expected, str):
            try:
                _values_in(expected)
            except ValueError as error:
                raise ValueError(f"the comparison 'json' needs JSON in the expected text: {error}") from None

    def normal_form(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # The objects keep `abc` apart from `"abc"`, and `1 2` from `[1, 2]`.
        try:
            values = _values_in(value)
        except ValueError:
            return {"a text that is not JSON": value}
        return values[0] if len(values) == 1 else {"a series of JSON values": values}
