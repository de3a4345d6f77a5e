"""A site's history, arranged as its pages show it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import xxhash

from testdriver.core.identity import Identity
from testdriver.site.history import Details, FailureGroup, Figure, History, Series
from testdriver.site.identities import usual_place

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
    """One executor's latest figures in its league. `suites` are those that count for the mean."""

    identity: Identity
    suites: Sequence[str]
    series: Mapping[str, Series]
    is_newest: bool

    @property
    def counted(self) -> list[Figure]:
        return [series.latest for suite, series in self.series.items() if suite in self.suites]

    @property
    def share(self) -> float:
        """The mean of the suites, so that a huge one does not hide the rest. One that was not run counts as 0."""
        return sum(figure.share for figure in self.counted) / len(self.suites)

    @property
    def weights(self) -> dict[str, float]:
        """The same mean for each kind, for a bar."""
        weights: dict[str, float] = {}
        for figure in self.counted:
            for kind, count in figure.counts.items():
                weights[kind] = weights.get(kind, 0) + 1000 * count / figure.total
        missing = len(self.suites) - len(self.counted)
        return {"pass": 0.0} | weights | {"absent": 1000.0 * missing}

    @property
    def is_partial(self) -> bool:
        return any(series.latest.partial for series in self.series.values())

    @property
    def last(self) -> int:
        """When the least recent of its figures was last confirmed."""
        return min(series.latest.last for series in self.series.values())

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


@dataclass
class Site:
    """`details` are by the id that a series has."""

    history: History
    details: Mapping[str, Details]

    @cached_property
    def updated(self) -> int:
        return max((series.latest.last for series in self.history.series), default=0)

    def is_stale(self, time: int) -> bool:
        """Against the newest run and not the clock, so that the same runs give the same pages."""
        return self.updated - time > STALE_DAYS * 86_400

    def has_past(self, standings: Sequence[Standing]) -> bool:
        """Whether they were run at more than one time."""
        figures = [figure for own in standings for series in own.series.values() for figure in series.figures]
        return len({time for figure in figures for time in (figure.first, figure.last)}) > 1

    @cached_property
    def leagues(self) -> list[League]:
        suites_of: dict[str, set[str]] = {}
        for series in self.history.series:
            suites_of.setdefault(series.identity.implementation, set()).add(series.suite)
        joined: list[set[str]] = []
        for suites in suites_of.values():
            joined = [own for own in joined if not own & suites] + [suites.union(*(o for o in joined if o & suites))]
        return [self._league(suites) for suites in sorted(map(sorted, joined))]

    def _league(self, suites: list[str]) -> League:
        families = []
        # A suite that only old versions ran must not count against the new ones.
        newest = {identities[-1] for identities in self.history.versions().values()}
        current = sorted({s.suite for s in self.history.series if s.identity in newest and s.suite in suites})
        for identities in self.history.versions().values():
            family = [
                Standing(identity, current, own, identity in newest)
                for identity in reversed(identities)
                if (own := {s.suite: s for s in self.history.series if s.identity == identity and s.suite in suites})
            ]
            families += [family] if family else []
        # A few chosen tests must not win first place.
        families.sort(key=lambda family: (family[0].is_partial, -family[0].share))
        families.sort(key=lambda family: usual_place(family[0].identity.implementation))
        return League(suites, [standing for family in families for standing in family])

    def groups(self, standing: Standing) -> list[tuple[str, FailureGroup]]:
        """Each with its suite, the largest first."""
        found = [
            (suite, group) for suite, series in standing.series.items() for group in self.details[series.details].groups
        ]
        return sorted(found, key=lambda each: -each[1].count)

    def features(self, suite: str, standings: Sequence[Standing]) -> list[Feature]:
        """The least supported first."""
        found: dict[str, dict[Identity, Mapping[str, int]]] = {}
        for standing in standings:
            if series := standing.series.get(suite):
                for tag, counts in self.details[series.details].features.items():
                    found.setdefault(tag, {})[standing.identity] = counts
        return sorted((Feature(*item) for item in found.items()), key=lambda feature: (feature.mean, feature.tag))

    @cached_property
    def data(self) -> dict[str, dict[str, Figure]]:
        """For each suite, its sets of data by digest, the most used first, each with its largest figure."""
        found = {}
        for suite in sorted({series.suite for series in self.history.series}):
            figures = [series.latest for series in self.history.of_suite(suite)]
            largest = {figure.data: figure for figure in sorted(figures, key=lambda figure: figure.total)}
            found[suite] = {data: largest[data] for data, _ in Counter(f.data for f in figures).most_common()}
        return found

    def data_mark(self, series: Series) -> int:
        """The number of its data among the suite's, or 0 if there is only one."""
        digests = list(self.data[series.suite])
        return digests.index(series.latest.data) + 1 if len(digests) > 1 else 0
