"""Progress and warnings for the user, on stderr."""

import sys

from testdriver.core.text import visible_lines


def say(text: str) -> None:
    """Prints `text`, with its control characters spelt out."""
    # One write, or the lines of two threads could run together.
    sys.stderr.write(visible_lines(text) + "\n")
    sys.stderr.flush()
