"""Adds runs to a site. The work is for the sections whose results are new; the rest only get a later time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import xxhash

from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.text import visible
from testdriver.files.locking import editing
from testdriver.files.stderr import say
from testdriver.record.order import by_implementation
from testdriver.record.reader import Record, Section
from testdriver.site.folder import SiteFolder, check_is_site
from testdriver.site.history import Change, Details, Failure, HardTest, History, Series
from testdriver.site.identities import identities_of
from testdriver.site.listing import list_id
from testdriver.site.pages import render_site
from testdriver.site.results import SectionResults
from testdriver.site.speed import Speed, read_speeds

_EXAMPLES = 3
_HARDEST = 10


@dataclass(frozen=True)
class PublishRequest:
    """`sources` are the folders of runs, and bench files. With `verbatim`, the site keeps paths and commands."""

    sources: Sequence[Path]
    site: Path
    title: str | None = None
    verbatim: bool = False


def publish(request: PublishRequest) -> int:
    """Returns the number of runs that were new to the site."""
    check_is_site(request.site)
    speeds = [speed for path in request.sources if not path.is_dir() for speed in read_speeds(path)]
    records = sorted((Record(path) for path in request.sources if path.is_dir()), key=lambda record: record.started)
    runs = [(record, _sections_of(record)) for record in records]
    with editing(request.site / "history.json"):
        folder = SiteFolder(request.site)
        history = folder.read_history()
        runs_before, update = len(history.runs), _Update(folder, history, request.verbatim)
        for record, sections in runs:
            update.add_run(record, sections)
        if len(history.runs) > runs_before:
            history.changes = update.changes
        for suite in sorted({change.suite for change in update.changes}):
            history.hardest[suite] = update.hardest(suite)
        history.speeds = _latest([*history.speeds, *speeds])
        history.title = visible(request.title or history.title)
        details = {series.details: folder.read_pack(series.details, Details) for series in history.series}
        pages = render_site(history, details)
        folder.check_pages(pages)
        folder.write_history(history)
        folder.write_pages(pages)
        folder.keep_only_packs({*details, *(p for d in details.values() for p in (d.tests, d.answers, d.failures))})
    return len(history.runs) - runs_before


def _sections_of(record: Record) -> list[tuple[Identity, Section]]:
    sections = [section for section in record.sections if section.is_data and section.total]
    if not sections:
        raise UserError(f"{record.folder} has no results of a suite", "A site shows runs of executors on suites.")
    if len(sections) < sum(bool(section.total) for section in record.sections):
        say(f"note: of {record.folder}, only the results of suites are published")
    identities = identities_of(sections)
    return [(identities[section.executor], section) for section in by_implementation(sections)]


def _latest(speeds: Sequence[Speed]) -> list[Speed]:
    by_suite = {speed.suite: speed for speed in sorted(speeds, key=lambda speed: speed.time)}
    return [by_suite[suite] for suite in sorted(by_suite)]


class _Update:
    """The history while runs are added to it."""

    def __init__(self, folder: SiteFolder, history: History, verbatim: bool) -> None:
        self._folder, self._history, self._verbatim = folder, history, verbatim
        self.changes: list[Change] = []

    def add_run(self, record: Record, sections: Sequence[tuple[Identity, Section]]) -> None:
        suites = {section.suite.id: section.suite for _, section in sections}
        lists = {number: list_id(suite) for number, suite in suites.items()}
        parts = [
            (identity, visible(section.type), SectionResults(record, section, lists[section.suite.id], self._verbatim))
            for identity, section in sections
        ]
        digests = [(str(identity), suite, results.figure.digest) for identity, suite, results in parts]
        run = xxhash.xxh3_64_hexdigest(repr((record.started, digests)).encode())
        if run not in self._history.runs:
            self._history.runs.append(run)
            for part in parts:
                self._add(*part)

    def _add(self, identity: Identity, suite: str, results: SectionResults) -> None:
        figure = results.figure
        family = [s for s in self._history.of_suite(suite) if s.identity.implementation == identity.implementation]
        own = next((series for series in family if series.identity == identity), None)
        if own and (figure.last < own.latest.last or figure.digest == own.latest.digest):
            own.add(figure)
            return
        previous = own or next((series for series in reversed(family) if series.identity.order < identity.order), None)
        earlier = self._failures(previous) if previous else []
        failures = results.failures(earlier if own else [])
        self.changes.append(_change(identity, suite, results, failures, previous, earlier))
        details = results.store(self._folder, failures + results.unjudged(earlier if own else []))
        if own:
            own.add(figure)
            own.details = details
        else:
            self._history.series.append(Series(identity, suite, [figure], details))

    def _failures(self, series: Series) -> list[Failure]:
        return self._folder.read_pack(self._folder.read_pack(series.details, Details).failures, list[Failure])

    def hardest(self, suite: str) -> list[HardTest]:
        """Each implementation counts once, with its newest version."""
        newest = {series.identity.implementation: series for series in self._history.of_suite(suite)}
        failing: dict[tuple[str, str], list[str]] = defaultdict(list)
        for implementation, series in newest.items() if len(newest) > 1 else ():
            for failure in self._failures(series):
                failing[failure.test].append(implementation)
        ranked = sorted(failing.items(), key=lambda item: -len(item[1]))[:_HARDEST]
        return [HardTest(label, names) for (label, _), names in ranked if len(names) > 1]


def _change(
    identity: Identity,
    suite: str,
    results: SectionResults,
    failures: Sequence[Failure],
    previous: Series | None,
    earlier: Sequence[Failure],
) -> Change:
    if not previous:
        return Change(identity, suite, results.figure)
    failed_before = {failure.test for failure in earlier}
    broken = [failure.label for failure in failures if failure.test not in failed_before]
    mended = results.count_passing(earlier)
    before, against = previous.latest, previous.identity
    return Change(identity, suite, results.figure, before, against, len(broken), mended, broken[:_EXAMPLES])
