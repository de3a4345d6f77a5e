"""The regular expressions of the comparison `regex`, within limits of time and memory."""

import re
from functools import lru_cache

import regex

from testdriver.core.possessive import any_number_of

MATCH_SECONDS = 2.0
MAX_GROUP_DEPTH = 100
# The package unrolls repeats while it compiles, where no time limit applies, at about 300 bytes an item.
MAX_UNROLLED = 200_000

_CLASS_MEMBERS = any_number_of(r"\\.|[^\]\\]")
_TOKEN = re.compile(
    rf"""(?P<ignored> \(\?\#[^)]*\) )
      | (?P<repeat> \+ | \{{\s*(?P<least>\d+)\s*(?:,\s*\d*\s*)?\}} )
      | \\. | \[\^?\]?{_CLASS_MEMBERS}\] | .""",
    re.VERBOSE | re.DOTALL,
)


def _check_size(pattern: str) -> None:
    # The unrolled size of each open group, and of the item that a repeat would apply to.
    sizes, last, copies = [0], 0, 0
    for token in _TOKEN.finditer(pattern):
        if token["repeat"]:
            added = last * int(token["least"] or 1)
            sizes[-1] += added
            copies, last = copies + added, 0
        elif token[0] == "(":
            sizes.append(0)
        elif token[0].isspace():
            # A space means nothing under (?x), so a repeat after it may apply to the item before.
            last = last or 1
        elif not token["ignored"]:
            last = sizes.pop() + 1 if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if len(sizes) - 1 > MAX_GROUP_DEPTH:
            raise ValueError(f"it nests more than {MAX_GROUP_DEPTH} groups")
        if copies > MAX_UNROLLED:
            raise ValueError(f"its repeats add up to more than {MAX_UNROLLED:,} items")


# The package's own cache would keep 500 patterns, however large.
@lru_cache(maxsize=8)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    """Raises ValueError, saying what is wrong."""
    _check_size(pattern)
    try:
        return regex.compile(pattern, cache_pattern=False)
    except (regex.error, re.error, OverflowError, LookupError) as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def matches_whole(pattern: str, text: str) -> bool:
    """Raises ValueError if that cannot be told."""
    try:
        return bool(compile_pattern(pattern).fullmatch(text, timeout=MATCH_SECONDS))
    except TimeoutError:
        raise ValueError("the regular expression in 'verify' took too long") from None
    except MemoryError:
        raise ValueError("the regular expression in 'verify' took too much memory") from None
