"""history.json: what a site remembers of the runs that it was given.

It stores facts only: which executor had which results on which suite, and when. Adding a run adds one entry to a
sorted list, so the order of publishing leaves no trace. Everything that the pages show is worked out from those lists
by `timeline.py`. What is costly to work out is kept in `memos`, under the ids of the results that it came from.

Large things are in packs, named by id: the tests of a suite (`listing.py`) and each set of results (`sheets.py`).
"""

from typing import Any

from msgspec import Struct

from testdriver.core.identity import Identity
from testdriver.site.speed import Speed

FORMAT = 2


class Summary(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One executor's results for one suite, in brief.

    `tests` is the id of the list of tests. It is empty for old results of which a site of format 1 kept only the
    counts. `data` is the suite's digest, and `data_version` what its header says. `told` is the executor's reply to
    #VERSION, as text. `is_selection` says that the list lacks tests of the suite. `stopped` says how many of the
    tests that count as `not_run` were stopped by an earlier step of their sequence. Those were measured.
    """

    counts: dict[str, int]
    data: str
    tests: str = ""
    data_version: str = ""
    told: str = ""
    is_selection: bool = False
    stopped: int = 0
    doubts: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def measured(self) -> int:
        return self.total - self.counts.get("not_run", 0) + self.stopped

    @property
    def passed(self) -> int:
        return self.counts.get("pass", 0)

    @property
    def share(self) -> float:
        """The share of all tests that passed. One that is unsupported, or a known issue, did not."""
        return self.passed / self.total

    @property
    def has_gaps(self) -> bool:
        return self.is_selection or self.measured < self.total

    @property
    def partial(self) -> bool:
        return self.has_gaps or bool(self.doubts)


class Runs(Struct, omit_defaults=True):
    """When one executor ran one suite, each time with the id of its results, oldest first.

    `after` has the versions that a config declared to come before this one.
    """

    identity: Identity
    suite: str
    times: list[tuple[float, str]]
    after: list[str] = []


class History(Struct):
    """The whole file. `results` is by id, and `matchings` has the pairs of lists whose tests were matched."""

    testdriver_site: int = FORMAT
    title: str = "Compatibility"
    runs: list[Runs] = []
    results: dict[str, Summary] = {}
    speeds: list[Speed] = []
    matchings: list[tuple[str, str]] = []
    memos: dict[str, Any] = {}

    def add(self, identity: Identity, suite: str, time: float, results: str, after: list[str]) -> bool:
        """Notes a run, and returns whether that changed anything.

        A record may come again after `--resume`, or with other known issues. Its results then replace those that it
        had before, unless they measure less.
        """
        own = next((runs for runs in self.runs if (runs.identity, runs.suite) == (identity, suite)), None)
        if own is None:
            self.runs.append(own := Runs(identity, suite, []))
        own.after = sorted({*own.after, *after})
        # Format 1 kept whole seconds.
        same = [entry for entry in own.times if entry[0] in (time, int(time))]
        if any(old == results or self.results[old].measured > self.results[results].measured for _, old in same):
            return False
        own.times = sorted([*(entry for entry in own.times if entry not in same), (time, results)])
        return True
