"""The tests of a suite that most implementations fail."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count

from msgspec import Struct

from testdriver.core.results import FAILURES
from testdriver.site.archive import Archive
from testdriver.site.sheets import LETTERS, read_letters
from testdriver.site.timeline import Series

_MOST = 5
_IS_FAILURE = bytes(chr(code).lower() in {LETTERS[outcome] for outcome in FAILURES} for code in range(256))


class HardTest(Struct, frozen=True):
    label: str
    failing: list[str]


def _hardest(archive: Archive, newest: Sequence[Series]) -> list[HardTest]:
    """The tests are those of the list that most of them ran."""
    lists = [series.latest.tests for series in newest]
    usual = max(lists, key=lists.count)
    failing: dict[int, list[str]] = defaultdict(list)
    for series in newest:
        failed = read_letters(archive.folder, series.latest.id).translate(_IS_FAILURE)
        if series.latest.tests == usual:
            places = list(compress(count(), failed))
        else:
            pairs = archive.pairs(series.latest.tests, usual)
            places = [place for index, place, is_edited, _ in pairs if failed[index] and not is_edited]
        for place in places:
            failing[place].append(series.identity.implementation)
    shared = (place for place, names in failing.items() if len(names) > 1)
    ranked = sorted(shared, key=lambda place: (-len(failing[place]), place))[:_MOST]
    labels = archive.tests(usual).labels_at(ranked)
    return [HardTest(labels[place], failing[place]) for place in ranked]


def hardest_tests(archive: Archive, of_suite: Sequence[Series]) -> list[HardTest]:
    """Each implementation counts once, with its newest version."""
    newest = list({series.identity.implementation: series for series in of_suite if series.latest.tests}.values())
    if len(newest) < 2:
        return []
    about = ("hardest", *(text for series in newest for text in (series.identity.implementation, series.latest.id)))
    return archive.memo(about, list[HardTest], lambda: _hardest(archive, newest))
