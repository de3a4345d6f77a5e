"""The geometry of a line chart of shares. templates/site_parts.html draws it.

A partial figure is no point of a chart, since it says nothing of the tests that it lacks.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from testdriver.core.text import plural
from testdriver.site.standings import Standing

LEFT, RIGHT, TOP, BOTTOM = 52, 440, 12, 172
_MOST_POINTS = 200
_MOST_TICKS = 6

# A place from 0 to 1 along the chart, a share, and what to call the place.
Sample = tuple[float, float, str]


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    share: float
    place: str


@dataclass(frozen=True)
class Chart:
    """`levels` are the heights and shares of the grid, and `ticks` the places and texts under it."""

    lines: dict[str, list[Dot]]
    levels: list[tuple[float, float]]
    ticks: list[tuple[float, str]]
    is_stepped: bool = False


def day(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d")


def _chart(lines: Mapping[str, Sequence[Sample]], ticks: Sequence[tuple[float, str]], is_stepped: bool) -> Chart:
    shortfall = 1 - min(share for samples in lines.values() for _, share, _ in samples)
    span = next(span for span in (0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 1) if shortfall <= span)

    def across(place: float) -> float:
        return round(LEFT + 20 + place * (RIGHT - LEFT - 40), 1)

    def down(share: float) -> float:
        return round(TOP + (1 - share) / span * (BOTTOM - TOP), 1)

    return Chart(
        {name: [Dot(across(at), down(share), share, text) for at, share, text in own] for name, own in lines.items()},
        [(down(share), share) for share in (1, 1 - span / 2, 1 - span)],
        [(across(place), text) for place, text in ticks],
        is_stepped,
    )


def by_version(standings: Sequence[Standing]) -> Chart | None:
    """A line for each suite, across the versions, oldest first. There is none without two versions to show."""
    measured = [own for own in standings if not all(series.latest.partial for series in own.series.values())]
    if len(measured) < 2:
        return None
    places = [(number / (len(measured) - 1), own.identity.version) for number, own in enumerate(measured)]
    lines: dict[str, list[Sample]] = {}
    for (place, version), standing in zip(places, measured, strict=True):
        for suite, series in standing.series.items():
            if not series.latest.partial:
                lines.setdefault(suite, []).append((place, series.latest.share, version))
    return _chart(dict(sorted(lines.items())), places[:: math.ceil(len(places) / _MOST_TICKS)], is_stepped=False)


def _shares_over_time(standing: Standing) -> dict[float, tuple[float, str]]:
    """At each time, the share that headed the executor's page, and the words for that point."""
    everything = standing.series.values()
    times = sorted({time for own in everything for figure in own.figures for time in (figure.first, figure.last)})
    shares = {}
    for time in times[-_MOST_POINTS:]:
        figures = [figure for series in everything if (figure := series.at(time))]
        if not any(figure.partial for figure in figures):
            words = day(time) if len(everything) == 1 else f"{day(time)}, {plural(len(figures), 'suite')}"
            shares[time] = sum(figure.share for figure in figures) / len(figures), words
    return shares


def over_time(standings: Sequence[Standing]) -> Chart | None:
    """A line for each version. There is none without two times to show."""
    shares = {str(standing.identity): own for standing in standings if (own := _shares_over_time(standing))}
    times = {time for own in shares.values() for time in own}
    if len(times) < 2:
        return None
    start, end = min(times), max(times)
    lines = {name: [((t - start) / (end - start), *point) for t, point in own.items()] for name, own in shares.items()}
    return _chart(lines, [(0, day(start)), (1, day(end))], is_stepped=True)
