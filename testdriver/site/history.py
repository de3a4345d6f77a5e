"""history.json: what a site remembers of the runs that it was given. Large things are in packs, named by id."""

from msgspec import Struct
from msgspec.structs import replace

from testdriver.core.identity import Identity
from testdriver.reports.analysis import what_changed
from testdriver.site.speed import Speed

FORMAT = 1


class Figure(Struct, frozen=True, omit_defaults=True):
    """How one executor did on one suite, in each run from the time `first` to the time `last`.

    `digest` is equal for equal results. `data` is the suite's digest, and `data_version` what its header says.
    `told` is the executor's reply to #VERSION, as text. It is `partial` if tests were left out or not run, or if the
    run had `doubts`.
    """

    first: int
    last: int
    digest: str
    counts: dict[str, int]
    data: str
    data_version: str = ""
    told: str = ""
    partial: bool = False
    doubts: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def passed(self) -> int:
        return self.counts.get("pass", 0)

    @property
    def share(self) -> float:
        """Of all tests: one that is unsupported, or a known issue, is not passed."""
        return self.passed / self.total


class Series(Struct):
    """One executor's figures for one suite, oldest first. `details` is the pack about the latest."""

    identity: Identity
    suite: str
    figures: list[Figure]
    details: str

    @property
    def latest(self) -> Figure:
        return self.figures[-1]

    def add(self, figure: Figure) -> None:
        """Equal results in a row are one figure. A run may arrive after a later one."""
        seen = [replace(old, first=time, last=time) for old in self.figures for time in sorted({old.first, old.last})]
        self.figures = []
        for each in sorted([*seen, figure], key=lambda each: each.first):
            if self.figures and self.latest.digest == each.digest:
                self.figures[-1] = replace(self.latest, last=each.last)
            else:
                self.figures.append(each)


class Change(Struct, frozen=True, omit_defaults=True):
    """What a publish changed for one executor and suite, against itself or else its previous version."""

    identity: Identity
    suite: str
    after: Figure
    before: Figure | None = None
    against: Identity | None = None
    broken: int = 0
    mended: int = 0
    examples: list[str] = []

    @property
    def is_notable(self) -> bool:
        return bool(self.before and (self.broken or self.mended or self.before.counts != self.after.counts))

    @property
    def cause(self) -> str:
        assert self.before
        is_other = self.against != self.identity or self.before.told != self.after.told
        changed = what_changed(self.before.data != self.after.data, is_other)
        return f"{changed} changed" if changed else "the same data and version"


class HardTest(Struct, frozen=True):
    """A test that several implementations fail."""

    label: str
    failing: list[str]


class History(Struct):
    """The whole file. `runs` has an id for each published run, and `hardest` is by suite."""

    testdriver_site: int = FORMAT
    title: str = "Compatibility"
    runs: list[str] = []
    series: list[Series] = []
    changes: list[Change] = []
    hardest: dict[str, list[HardTest]] = {}
    speeds: list[Speed] = []

    def versions(self) -> dict[str, list[Identity]]:
        """For each implementation, oldest first."""
        found: dict[str, list[Identity]] = {}
        for identity in sorted({series.identity for series in self.series}, key=lambda identity: identity.order):
            found.setdefault(identity.implementation, []).append(identity)
        return found

    def of_suite(self, suite: str) -> list[Series]:
        return sorted((each for each in self.series if each.suite == suite), key=lambda each: each.identity.order)


class FailureGroup(Struct, frozen=True):
    description: str
    count: int
    example: str


class Reason(Struct, frozen=True):
    """A known issue, or why tests are unsupported. `example` is a label."""

    text: str
    count: int
    example: str
    link: str = ""


class Details(Struct, frozen=True):
    """What the pages say about a series' latest figure. The first three are ids of packs.

    `features` has the counts for each tag. `command` is there only if the publisher asked for it.
    """

    tests: str
    answers: str
    failures: str
    features: dict[str, dict[str, int]]
    groups: list[FailureGroup]
    known: list[Reason]
    unsupported: list[Reason]
    command: str = ""


class Failure(Struct, frozen=True, array_like=True):
    """A failing test, and the time of the first run in which it has failed ever since."""

    label: str
    input_digest: str
    since: int

    @property
    def test(self) -> tuple[str, str]:
        """A label alone may mean another test in other data."""
        return self.label, self.input_digest
