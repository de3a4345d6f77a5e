"""Where a run's time went, as far as its producer measured it."""

from heapq import nlargest
from typing import NamedTuple

from testdriver.record.reader import Record, Section


class Slow(NamedTuple):
    seconds: float
    section: Section
    label: str


def duration_text(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.995:
        return f"{seconds:.2f} s"
    return "{} min {} s".format(*divmod(round(seconds), 60))


def _timed_tests(section: Section) -> dict[int, float]:
    return {index: verdict["seconds"] for index, verdict in section.verdicts.items() if "seconds" in verdict}


def section_seconds(section: Section) -> float | None:
    if section.info.seconds is not None:
        return section.info.seconds
    timed = _timed_tests(section)
    return sum(timed.values()) if timed else None


def noted_seconds(section: Section) -> dict[str, float]:
    """By label, the tests that the driver noticed to be slow. It does not time the others."""
    return {slow.label: slow.seconds for slow in section.info.slowest}


def slowest(record: Record, most: int = 10) -> list[Slow]:
    found = []
    for section in record.sections:
        timed = _timed_tests(section)
        longest = section.results_at(sorted(nlargest(most, timed, key=timed.__getitem__)))
        by_label = noted_seconds(section) | {result.label: timed[result.index] for result in longest}
        found += [Slow(seconds, section, label) for label, seconds in by_label.items() if seconds >= 0.001]
    return nlargest(most, found, key=lambda slow: slow.seconds)
