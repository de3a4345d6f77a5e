"""Tells a name that was probably meant to be another from one that is simply different."""

import re
from functools import lru_cache

_QUALIFIER = re.compile(r".*[:/.}](?=.)", re.DOTALL)
_SEPARATORS = re.compile(r"[\W_]")
_SHORTEST_WITH_TYPO = 4
_LONGEST_COMPARED = 200


def is_slip(written: str, seen: str) -> bool:
    """Return whether two names differ at most in case, separators, a qualifier such as `m:`, or one typo."""
    return max(len(written), len(seen)) <= _LONGEST_COMPARED and _is_slip(written, seen)


@lru_cache(4096)
def _is_slip(written: str, seen: str) -> bool:
    first, second = _plain(written), _plain(seen)
    # Only one may lose its qualifier: `order.failed` and `payment.failed` are different names.
    if first in (second, _plain(_QUALIFIER.sub("", seen))) or second == _plain(_QUALIFIER.sub("", written)):
        return True
    if min(len(first), len(second)) < _SHORTEST_WITH_TYPO:
        return False
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    # `step1` and `step2` are different names too.
    if any(map(str.isdigit, first + second)):
        return False
    is_swap = len(first) == 2 and first == second[::-1]
    return is_swap or max(len(first), len(second)) == 1


def _plain(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()
