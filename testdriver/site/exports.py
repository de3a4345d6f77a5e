"""A site's files for other programs and pages: data.json, badges, and a table for a README."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from testdriver.core.text import percent, shorten
from testdriver.files.locations import bundled
from testdriver.reports.badge import badge_svg
from testdriver.reports.markdown import code_span, markdown_table
from testdriver.site.standings import STALE_DAYS, League, Site, Standing, Timing, slug
from testdriver.site.timeline import Figure, Series

# The guard knows a site's files by these words.
MARK = "Made by testdriver publish"
_DATA_FORMAT = 1
_BADGE_COLOURS = ((0.99, "#1a7f37"), (0.9, "#5f7f12"), (0.7, "#9a6700"), (0, "#cf222e"))
_GREY = "#6e7781"


def _moment(time: float) -> str:
    return datetime.fromtimestamp(int(time), UTC).isoformat()


def _figure(figure: Figure) -> dict[str, Any]:
    return {
        "first_run": _moment(figure.first),
        "last_run": _moment(figure.last),
        "total": figure.total,
        "counts": figure.counts,
        "share": figure.share,
        "partial": figure.partial,
        "data": {"digest": figure.data, "version": figure.data_version},
        "platform": figure.told,
    }


def _result(site: Site, series: Series) -> dict[str, Any]:
    return {
        "implementation": series.identity.implementation,
        "version": series.identity.version,
        "suite": series.suite,
        **_figure(series.latest),
        "stale": site.is_stale(series.confirmed),
        "features": site.details(series).features,
        "earlier": [_figure(figure) for figure in series.figures[:-1]],
    }


def _speed(timing: Timing) -> dict[str, Any]:
    speed = timing.speed
    paces = [pace for pace in speed.paces if pace.identity not in timing.outdated]
    return {"suite": speed.suite, "time": _moment(speed.time), "tests": speed.tests, "paces": paces}


def _data(site: Site) -> bytes:
    results = [_result(site, series) for own in site.of_suite.values() for series in own]
    about = {"generator": MARK, "format": _DATA_FORMAT, "title": site.history.title}
    return msgspec.json.encode(about | {"results": results, "speeds": list(map(_speed, site.timings))}) + b"\n"


def _badge(name: str, share: float, is_partial: bool, coverage: str = "") -> bytes:
    colour = _GREY if is_partial else next(colour for least, colour in _BADGE_COLOURS if share >= least)
    words = [percent(share)]
    if coverage:
        words.append(f"of {shorten(coverage, 40)}")
    if is_partial:
        words.append("(partial)")
    return f"<!-- {MARK} -->".encode() + badge_svg(shorten(name, 40), " ".join(words), colour)


def _badges(site: Site) -> dict[str, bytes]:
    """An implementation's badge is of its newest version, and a suite's of the newest version that ran the suite."""
    badges = {}
    for standing in (standing for league in site.leagues for standing in reversed(league.standings)):
        name, version = standing.identity.implementation, standing.identity.version
        badges[f"badges/{slug(name)}/all.svg"] = _badge(name, standing.share, standing.is_partial, standing.coverage)
        for suite, series in standing.series.items():
            coverage = f"version {version}" if version and not standing.is_newest else ""
            badge = _badge(suite, series.latest.share, series.latest.partial, coverage)
            badges[f"badges/{slug(name)}/suites/{slug(suite)}.svg"] = badge
    return badges


def _table(site: Site, league: League) -> str:
    def cell(standing: Standing, suite: str) -> str:
        if not (series := standing.series.get(suite)):
            return ""
        figure = series.latest
        remarks = {"(partial)": figure.partial, "(stale)": site.is_stale(series.confirmed)}
        return " ".join([percent(figure.share), *(remark for remark, holds in remarks.items() if holds)])

    headings = ["Implementation", "Version", *(f"{code_span(suite)}:" for suite in league.suites)]
    rows = [
        [code_span(own.identity.implementation), code_span(own.identity.version or own.told)]
        + [cell(own, suite) for suite in league.suites]
        for own in league.shown
    ]
    return markdown_table(headings, rows)


def exports(site: Site) -> dict[str, bytes]:
    """By file name."""
    comment = f"<!-- {MARK}. Stale: over {STALE_DAYS} days older than the newest run. -->"
    return {
        "data.json": _data(site),
        "data.schema.json": (bundled("schemas") / "site.schema.json").read_bytes(),
        "summary.md": "\n\n".join([comment, *(_table(site, league) for league in site.leagues)]).encode() + b"\n",
        **_badges(site),
    }
