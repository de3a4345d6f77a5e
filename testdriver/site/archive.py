"""A site's stored results, and the questions that are asked of them. Each answer is worked out once."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

import msgspec

from testdriver.site.folder import SiteFolder, id_of
from testdriver.site.history import History, Summary
from testdriver.site.listing import Matches, StoredList, match_lists, matches_id
from testdriver.site.sheets import Details, Sheet, read_details, store_sheet

T = TypeVar("T")


class Archive:
    """The history and its packs during one publish. The caller holds the lock."""

    def __init__(self, folder: SiteFolder, history: History) -> None:
        self.folder, self.history = folder, history
        self.tests = cache(lambda list_id: StoredList(folder, list_id))
        self._used_memos: dict[str, Any] = {}

    def add_sheet(self, sheet_id: str, summary: Summary, sheet: Sheet) -> None:
        store_sheet(self.folder, sheet_id, sheet, self.tests(summary.tests))
        self.history.results[sheet_id] = summary

    def details(self, sheet_id: str) -> Details:
        return read_details(self.folder, sheet_id) if self.history.results[sheet_id].tests else Details()

    def memo(self, about: tuple[str, ...], kind: type[T], work_out: Callable[[], T]) -> T:
        """What `work_out` gives, now or in an earlier publish. `about` must name all that it depends on."""
        key = id_of(*about)
        if key not in self.history.memos:
            self.history.memos[key] = msgspec.to_builtins(work_out())
        self._used_memos[key] = self.history.memos[key]
        return msgspec.convert(self._used_memos[key], kind)

    def match(self, one: str, other: str) -> None:
        """Makes sure that the pages can find each test of one list in the other."""
        first, second = sorted((one, other))
        if first != second and (first, second) not in self.history.matchings:
            self.folder.write_pack(matches_id(first, second), [match_lists(self.tests(first), self.tests(second))])
            self.history.matchings.append((first, second))

    def pairs(self, one: str, other: str) -> Iterator[tuple[int, int, bool, bool]]:
        """For each test that two lists share: its two positions, whether its input differs, and whether it expects
        something in `one` alone.
        """
        if one == other:
            yield from ((index, index, False, False) for index in range(self.tests(one).total))
            return
        self.match(one, other)
        matches = self.folder.read_part(matches_id(*sorted((one, other))), Matches)
        edited = set(matches.other_input)
        lost = set(matches.only_first_expects if one < other else matches.only_second_expects)
        for first, second, length in matches.spans:
            for at, partner in zip(range(first, first + length), range(second, second + length), strict=True):
                is_edited, is_lost = at in edited, at in lost
                yield (at, partner, is_edited, is_lost) if one < other else (partner, at, is_edited, is_lost)

    def tidy(self, shown: set[str]) -> set[str]:
        """Forgets what neither a run nor the `shown` results need, and returns the ids of the packs that remain."""
        history = self.history
        needed = shown.union(results for runs in history.runs for _, results in runs.times)
        history.results = {key: history.results[key] for key in sorted(needed)}
        lists = {summary.tests for summary in history.results.values()}
        history.matchings = sorted(pair for pair in history.matchings if lists.issuperset(pair))
        history.memos = self._used_memos
        history.runs.sort(key=lambda runs: (runs.suite, runs.identity.implementation, runs.identity.version))
        return needed | lists | {matches_id(*pair) for pair in history.matchings}
