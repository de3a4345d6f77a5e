"""The geometry of a line chart of shares. templates/chart.html draws it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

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


def day(time: int) -> str:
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


def by_version(standings: Sequence[Standing]) -> Chart:
    """A line for each suite, across two or more versions, oldest first."""
    places = [(number / (len(standings) - 1), own.identity.version) for number, own in enumerate(standings)]
    lines: dict[str, list[Sample]] = {}
    for (place, version), standing in zip(places, standings, strict=True):
        for suite, series in standing.series.items():
            lines.setdefault(suite, []).append((place, series.latest.share, version))
    return _chart(dict(sorted(lines.items())), places[:: math.ceil(len(places) / _MOST_TICKS)], is_stepped=False)


def _shares_over_time(standing: Standing) -> dict[int, float]:
    """Before its first run a suite counts with that run's share, so that adding one is no leap."""
    runs = [(t, suite, f.share) for suite, s in standing.series.items() for f in s.figures for t in (f.first, f.last)]
    current = {suite: series.figures[0].share for suite, series in standing.series.items()}
    shares = {}
    for time, suite, share in sorted(runs, key=lambda run: run[0]):
        current[suite] = share
        shares[time] = sum(current.values()) / len(current)
    return dict(list(shares.items())[-_MOST_POINTS:])


def over_time(standings: Sequence[Standing]) -> Chart:
    """A line for each version."""
    shares = {str(standing.identity): _shares_over_time(standing) for standing in standings}
    times = [time for own in shares.values() for time in own]
    start, end = min(times), max(times)

    def place(time: int) -> float:
        return (time - start) / (end - start) if end > start else 0.5

    lines = {name: [(place(time), share, day(time)) for time, share in own.items()] for name, own in shares.items()}
    return _chart(lines, [(place(time), day(time)) for time in sorted({start, end})], is_stepped=True)
