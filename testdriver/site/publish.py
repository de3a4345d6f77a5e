"""Adds runs to a site. Results that the site already has cost no work: they only get another time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.text import visible
from testdriver.files.locking import editing
from testdriver.files.stderr import say
from testdriver.record.reader import Record, Section
from testdriver.site.archive import Archive
from testdriver.site.folder import SiteFolder, check_is_site
from testdriver.site.identities import identities_of
from testdriver.site.listing import list_id, store_list
from testdriver.site.migration import from_format_1
from testdriver.site.pages import render_site
from testdriver.site.results import SectionResults, why_unmeasured
from testdriver.site.speed import read_speeds
from testdriver.site.standings import Site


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
    records = [Record(path) for path in request.sources if path.is_dir()]
    runs = [(record, _sections_of(record)) for record in records]
    with editing(request.site / "history.json"):
        folder = SiteFolder(request.site)
        history = folder.read_history(from_format_1)
        archive = Archive(folder, history)
        added = sum(_add_run(archive, record, sections, request.verbatim) for record, sections in runs)
        history.speeds += [speed for at, speed in enumerate(speeds) if speed not in history.speeds + speeds[:at]]
        history.speeds.sort(key=lambda speed: (speed.suite, speed.time))
        history.title = visible(request.title or history.title)
        site = Site(archive)
        pages = render_site(site)
        folder.check_pages(pages)
        packs = archive.tidy({figure.id for series in site.series for figure in series.figures})
        folder.write_history(history)
        folder.write_pages(pages)
        folder.keep_only_packs(packs)
    return added


def _sections_of(record: Record) -> list[tuple[Identity, Section]]:
    sections = [section for section in record.sections if section.is_data and section.total]
    if not sections or record.producer == "explore":
        raise UserError(f"{record.folder} has no results of a suite", "A site shows runs of executors on suites.")
    if len(sections) < sum(bool(section.total) for section in record.sections):
        say(f"note: of {record.folder}, only the results of suites are published")
    measured = []
    for section in sections:
        if why := why_unmeasured(record, section):
            what = visible(f"{section.executor} on {section.type}")
            say(f"note: {what} is left out of the site, because {record.folder} {why}")
        else:
            measured.append(section)
    identities = identities_of(measured)
    return [(identities[section.executor], section) for section in measured]


def _add_run(archive: Archive, record: Record, sections: Sequence[tuple[Identity, Section]], verbatim: bool) -> bool:
    """Returns whether the run had anything that was new to the site."""
    suites = {section.suite.id: section.suite for _, section in sections}
    lists = {number: list_id(suite.blocks(), suite.info) for number, suite in suites.items()}
    is_new = False
    for identity, section in sections:
        suite = section.suite
        results = SectionResults(record, section, lists[suite.id], verbatim)
        if results.id not in archive.history.results:
            store_list(archive.folder, lists[suite.id], suite.blocks(), suite.info)
            archive.add_sheet(results.id, results.summary, results.sheet())
        after = [visible(version) for version in section.info.identity_of(section.executor).after or ()]
        is_new |= archive.history.add(identity, visible(section.type), record.started, results.id, after)
    return is_new
