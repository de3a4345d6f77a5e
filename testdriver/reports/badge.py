"""An SVG badge for each executor."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from lxml import etree
from lxml.builder import ElementMaker

from testdriver.core.results import FAILURES, Outcome
from testdriver.core.text import plural, visible
from testdriver.files.guard import FileKind, Target
from testdriver.record.reader import Record
from testdriver.record.result import KNOWN, RunResult

_SVG = "http://www.w3.org/2000/svg"
_COLOURS = {"good": "#1a7f37", "bad": "#cf222e", "neutral": "#6e7781"}
_PADDING = 7
_LONGEST_NAME = 40
_BADGE = FileKind("badge", rb'<svg [^>]*height="20" role="img"><title>[^<]*</title><rect [^>]*/><path d="M3 0H')


def _width(text: str) -> int:
    """Near enough for 11px Verdana: `textLength` makes any font fit it."""

    def advance(character: str) -> float:
        if character in " ,.:;/'|!ijlrtfI":
            return 4
        return 11 if character in "mwMW" or unicodedata.east_asian_width(character) in "WF" else 7

    return round(sum(map(advance, text)))


def badge_svg(name: str, message: str, colour: str) -> bytes:
    make = ElementMaker(namespace=_SVG, nsmap={None: _SVG})
    left, right = _width(name) + 2 * _PADDING, _width(message) + 2 * _PADDING
    texts = [
        make.text(text, x=str(x + _PADDING), y="14", textLength=str(_width(text)), lengthAdjust="spacingAndGlyphs")
        for text, x in ((name, 0), (message, left))
    ]
    badge = make.svg(
        make.title(f"{name}: {message}"),
        make.rect(width=str(left + right), height="20", rx="3", fill=colour),
        make.path(d=f"M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3", fill="#424a53"),
        make.g(*texts, {"fill": "#fff", "font-family": "Verdana,DejaVu Sans,sans-serif", "font-size": "11"}),
        width=str(left + right),
        height="20",
        role="img",
    )
    return etree.tostring(badge, encoding="utf-8") + b"\n"


def _message(result: RunResult) -> str:
    counts = result.counts
    parts = {
        "passed": counts.get(Outcome.PASS, 0),
        "failed": sum(counts.get(outcome, 0) for outcome in FAILURES),
        "known": counts.get(KNOWN, 0),
        "not run": counts.get(Outcome.NOT_RUN, 0),
    }
    words = [f"{number:,} {word}" for word, number in parts.items() if number]
    if result.doubts:
        words.insert(0, plural(len(result.doubts), "doubt"))
    if result.other_problems and not parts["failed"] and not parts["not run"]:
        words.append("run failed")
    return ", ".join(words) or "nothing verified"


def _short_name(executor: str) -> str:
    # The end of a long command names the program; its start names the interpreter.
    return executor if len(executor) <= _LONGEST_NAME else f"…{executor[-_LONGEST_NAME:]}"


def badge_targets(folder: Path, executors: Iterable[str]) -> dict[str, Target]:
    """Each executor's file."""
    stems: dict[str, str] = {}
    for executor in dict.fromkeys(executors):
        stem = re.sub(r"[^a-z0-9_]+", "-", _short_name(executor).lower()).strip("-") or "executor"
        stems[executor] = next(
            s for s in (f"{stem}-{n}" if n > 1 else stem for n in count(1)) if s not in stems.values()
        )
    return {executor: Target(folder / f"{stem}.svg", _BADGE) for executor, stem in stems.items()}


def write_badges(record: Record, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for executor, target in badge_targets(folder, (section.executor for section in record.sections)).items():
        result = RunResult(record, executor)
        message = _message(result)
        target.write(badge_svg(visible(_short_name(executor)), message, _COLOURS[result.headline.tone]))
