"""A testdriver executor. `serve` speaks the protocol; replace `words` with calls to your library."""

from typing import Any

from testdriver.executor import Rejected, serve


def words(test: dict[str, Any]) -> list[str]:
    if not isinstance(test["text"], str):
        raise Rejected("'text' must be a string")
    return [word for word in test["text"].split(" ") if word]


# One handler for each test type. Where your library refuses the input, raise Rejected, or name its
# exceptions: rejects=(ParseError,). Any other exception becomes that test's error.
serve({"words": words}, platform="my-library", platformVersion="0.1")
