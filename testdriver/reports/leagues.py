"""Splits a table of executors by suites, so that it is not mostly empty when they run different suites."""

from collections.abc import Iterable


def leagues_of(suites_of_each: Iterable[Iterable[str]]) -> list[set[str]]:
    """Takes the suites of each executor, and joins those that an executor has together. Each set gets one table."""
    joined: list[set[str]] = []
    for suites in map(set, suites_of_each):
        touched = [own for own in joined if own & suites]
        joined = [own for own in joined if own not in touched] + [suites.union(*touched)]
    return joined
