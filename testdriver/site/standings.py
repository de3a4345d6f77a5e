"""A site's history, arranged as its pages show it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import xxhash

from testdriver.core.identity import Identity
from testdriver.reports.leagues import leagues_of
from testdriver.site.archive import Archive
from testdriver.site.changes import Change
from testdriver.site.hardest import HardTest, hardest_tests
from testdriver.site.identities import usual_place
from testdriver.site.sheets import Details, Reason
from testdriver.site.speed import Speed, settled
from testdriver.site.timeline import Figure, Series, all_series

STALE_DAYS = 14
# Up to this many rows, a ranking also has the older versions.
_ROWS_WITH_OLDER_VERSIONS = 12


def slug(name: str) -> str:
    """A file name that depends on the name alone, so that addresses stay. No two differ only in case."""
    plain = re.sub(r"[^a-z0-9._@-]+", "-", name.lower()).strip("-._")[:60]
    return plain if plain == name else f"{plain}-{xxhash.xxh32_hexdigest(name.encode())}"


def share_of(counts: Mapping[str, int]) -> float:
    return counts.get("pass", 0) / sum(counts.values())


@dataclass(frozen=True)
class Standing:
    """One executor's latest figures, by suite. Its share depends on these alone."""

    identity: Identity
    series: Mapping[str, Series]
    is_newest: bool

    @property
    def share(self) -> float:
        """The mean of the suites that it ran, so that a huge one does not hide the rest."""
        return sum(series.latest.share for series in self.series.values()) / len(self.series)

    @property
    def coverage(self) -> str:
        """What the share is of."""
        return next(iter(self.series)) if len(self.series) == 1 else f"{len(self.series)} suites"

    @property
    def weights(self) -> dict[str, float]:
        """The same mean for each kind, for a bar."""
        weights = {"pass": 0.0}
        for figure in (series.latest for series in self.series.values()):
            for kind, count in figure.counts.items():
                weights[kind] = weights.get(kind, 0) + 1000 * count / figure.total
        return weights

    @property
    def is_partial(self) -> bool:
        return any(series.latest.partial for series in self.series.values())

    @property
    def last(self) -> float:
        """When the least recent of its figures was last confirmed."""
        return min(series.confirmed for series in self.series.values())

    @property
    def told(self) -> str:
        return max((series.latest for series in self.series.values()), key=lambda figure: figure.last).told


@dataclass(frozen=True)
class League:
    """Implementations that share suites, best first. Each is followed by its older versions."""

    suites: Sequence[str]
    standings: Sequence[Standing]

    @property
    def shown(self) -> list[Standing]:
        has_room = len(self.standings) <= _ROWS_WITH_OLDER_VERSIONS
        return [standing for standing in self.standings if has_room or standing.is_newest]


@dataclass(frozen=True)
class Feature:
    """One tag of a suite, with the counts of each executor that has it."""

    tag: str
    counts: Mapping[Identity, Mapping[str, int]]

    @property
    def tests(self) -> int:
        return max(sum(counts.values()) for counts in self.counts.values())

    @property
    def mean(self) -> float:
        return sum(map(share_of, self.counts.values())) / len(self.counts)


@dataclass(frozen=True)
class Timing:
    """A table of times. The `outdated` executors have told another version since they were timed."""

    speed: Speed
    outdated: set[Identity]


def _has_changed_since(series: Series, time: float) -> bool:
    # A bench file has whole seconds.
    then = series.at(time + 1)
    return then is not None and then.told != series.latest.told


def _rank(standing: Standing) -> tuple[bool, int, list[str], float]:
    """Shares are ranked only among the executors that ran the same suites. A few chosen tests must not win."""
    return standing.is_partial, -len(standing.series), list(standing.series), -standing.share


class Site:
    """Everything that the pages show. It depends on which runs were published, and not on their order."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self.history = archive, archive.history
        self.series = all_series(archive)
        self.of_suite: dict[str, list[Series]] = {suite: [] for suite in sorted({s.suite for s in self.series})}
        for series in self.series:
            self.of_suite[series.suite].append(series)
        self._details = {series.latest.id: archive.details(series.latest.id) for series in self.series}
        # The page compares any two executors of a suite, and shows every answer to a test.
        for own in self.of_suite.values():
            for one, other in combinations({series.latest.tests for series in own} - {""}, 2):
                archive.match(one, other)

    def details(self, series: Series) -> Details:
        return self._details[series.latest.id]

    @cached_property
    def versions(self) -> dict[str, list[Identity]]:
        """For each implementation, oldest first."""
        found: dict[str, list[Identity]] = {}
        for identity in dict.fromkeys(series.identity for series in self.series):
            found.setdefault(identity.implementation, []).append(identity)
        return found

    @cached_property
    def updated(self) -> float:
        return max((series.latest.last for series in self.series), default=0)

    def is_stale(self, time: float) -> bool:
        """It is held against the newest run and not the clock, so that the same runs give the same pages."""
        return self.updated - time > STALE_DAYS * 86_400

    @cached_property
    def changes(self) -> list[Change]:
        """Each version against the one before, and each figure against the one before. The newest comes first."""
        steps = []
        for suite, own in self.of_suite.items():
            for old, new in pairwise(own):
                if old.identity.implementation == new.identity.implementation:
                    steps.append((suite, (old.identity, old.latest), (new.identity, new.latest)))
            for series in own:
                steps += [(suite, *pair) for pair in pairwise((series.identity, each) for each in series.figures)]
        found = (Change.between(self._archive, s, old, new) for s, old, new in steps if old[1].tests and new[1].tests)
        return sorted((change for change in found if change.counts), key=lambda change: -change.time)

    @cached_property
    def latest_changes(self) -> list[Change]:
        """Of each executor and suite, the last change in time. Of each newest version, that from the one before."""
        latest: dict[tuple[str, Identity, Identity], Change] = {}
        for change in self.changes:
            if (
                change.against == change.identity
                or change.identity == self.versions[change.identity.implementation][-1]
            ):
                latest.setdefault((change.suite, change.against, change.identity), change)
        return list(latest.values())

    @cached_property
    def hardest(self) -> dict[str, list[HardTest]]:
        """Only the suites that have such tests."""
        return {suite: tests for suite, own in self.of_suite.items() if (tests := hardest_tests(self._archive, own))}

    @cached_property
    def timings(self) -> list[Timing]:
        """A bench stays while it is the newest of its suite for some executor. Ratios hold only within one bench."""
        series = {(each.suite, each.identity): each for each in self.series}
        timed: set[tuple[str, Identity]] = set()
        found = []
        for speed in sorted(self.history.speeds, key=lambda speed: (speed.suite, -speed.time)):
            keys = {(speed.suite, pace.identity) for pace in speed.paces}
            outdated = {key[1] for key in keys if key in series and _has_changed_since(series[key], speed.time)}
            if any(identity not in outdated for _, identity in keys - timed):
                found.append(Timing(settled(speed), outdated))
            timed |= keys
        return found

    @cached_property
    def leagues(self) -> list[League]:
        suites_of: dict[str, set[str]] = {}
        for series in self.series:
            suites_of.setdefault(series.identity.implementation, set()).add(series.suite)
        return [self._league(suites) for suites in sorted(map(sorted, leagues_of(suites_of.values())))]

    def _league(self, suites: list[str]) -> League:
        by_identity: dict[Identity, dict[str, Series]] = {}
        for series in (series for suite in suites for series in self.of_suite[suite]):
            by_identity.setdefault(series.identity, {})[series.suite] = series
        families = [
            [Standing(identity, by_identity[identity], identity == own[-1]) for identity in reversed(own)]
            for own in self.versions.values()
            if own[0] in by_identity
        ]
        families.sort(key=lambda family: _rank(family[0]))
        families.sort(key=lambda family: usual_place(family[0].identity.implementation))
        return League(suites, [standing for family in families for standing in family])

    def reasons(self, standing: Standing, part: str) -> list[tuple[str, Reason]]:
        """One part of its `Details`, each entry with its suite, the largest first."""
        found = [
            (suite, own) for suite, series in standing.series.items() for own in getattr(self.details(series), part)
        ]
        return sorted(found, key=lambda each: -each[1].count)

    def features(self, suite: str, standings: Sequence[Standing]) -> list[Feature]:
        """The least supported first."""
        found: dict[str, dict[Identity, Mapping[str, int]]] = {}
        for standing in standings:
            if series := standing.series.get(suite):
                for tag, counts in self.details(series).features.items():
                    found.setdefault(tag, {})[standing.identity] = counts
        return sorted((Feature(*item) for item in found.items()), key=lambda feature: (feature.mean, feature.tag))

    @cached_property
    def data(self) -> dict[str, dict[str, Figure]]:
        """For each suite, its sets of data by digest, the most used first, each with its largest figure."""
        found = {}
        for suite, own in self.of_suite.items():
            figures = [series.latest for series in own]
            largest = {figure.data: figure for figure in sorted(figures, key=lambda figure: figure.total)}
            found[suite] = {data: largest[data] for data, _ in Counter(f.data for f in figures).most_common()}
        return found

    def data_mark(self, series: Series) -> int:
        """The number of its data among the suite's, or 0 if there is only one."""
        digests = list(self.data[series.suite])
        return digests.index(series.latest.data) + 1 if len(digests) > 1 else 0
