"""A site's files for other programs and pages: data.json, badges, and a table for a README."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from testdriver.core.text import percent, shorten
from testdriver.files.locations import bundled
from testdriver.reports.badge import badge_svg
from testdriver.reports.markdown import code_span, markdown_table
from testdriver.site.history import Figure, Series
from testdriver.site.standings import STALE_DAYS, League, Site, Standing, slug

# The guard knows a site's files by these words.
MARK = "Made by testdriver publish"
_DATA_FORMAT = 1
_BADGE_COLOURS = ((0.99, "#1a7f37"), (0.9, "#5f7f12"), (0.7, "#9a6700"), (0, "#cf222e"))
_GREY = "#6e7781"


def _moment(time: int) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()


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
        **msgspec.to_builtins(series.identity),
        "suite": series.suite,
        **_figure(series.latest),
        "stale": site.is_stale(series.latest.last),
        "features": site.details[series.details].features,
        "earlier": [_figure(figure) for figure in series.figures[:-1]],
    }


def _data(site: Site) -> bytes:
    history = site.history
    results = [_result(site, series) for suite in site.data for series in history.of_suite(suite)]
    speeds = [msgspec.to_builtins(speed) | {"time": _moment(speed.time)} for speed in history.speeds]
    about = {"generator": MARK, "format": _DATA_FORMAT, "title": history.title}
    return msgspec.json.encode(about | {"results": results, "speeds": speeds}) + b"\n"


def _badge(name: str, share: float, is_partial: bool) -> bytes:
    colour = _GREY if is_partial else next(colour for least, colour in _BADGE_COLOURS if share >= least)
    return f"<!-- {MARK} -->".encode() + badge_svg(
        shorten(name, 40), percent(share) + " (partial)" * is_partial, colour
    )


def _badges(site: Site) -> dict[str, bytes]:
    """Of each implementation's newest version."""
    badges = {}
    for standing in (standing for league in site.leagues for standing in league.standings if standing.is_newest):
        name = standing.identity.implementation
        badges[f"badges/{slug(name)}/all.svg"] = _badge(name, standing.share, standing.is_partial)
        for suite, series in standing.series.items():
            badge = _badge(suite, series.latest.share, series.latest.partial)
            badges[f"badges/{slug(name)}/suites/{slug(suite)}.svg"] = badge
    return badges


def _table(site: Site, league: League) -> str:
    def cell(standing: Standing, suite: str) -> str:
        if not (series := standing.series.get(suite)):
            return ""
        figure = series.latest
        return percent(figure.share) + " (partial)" * figure.partial + " (stale)" * site.is_stale(figure.last)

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
