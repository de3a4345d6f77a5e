"""One test as the page's script wants it. Values travel as JSON text, since JavaScript would round big numbers."""

from collections.abc import Sequence
from typing import Any

from testdriver.core.exactjson import readable_json
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.text import shorten
from testdriver.record.reader import Section
from testdriver.record.result import KNOWN
from testdriver.reports.result_text import repro_of, shown_details
from testdriver.triage.edits import shared_start

Row = dict[str, Any]

_LONGEST_TEXT = 4000
_LEAD_IN = 200
_MOST_ITEMS = 200
_DEEPEST = 8
_LARGEST_EXACT_NUMBER = 2**53


def _value_texts(values: Sequence[Any]) -> list[str | None]:
    """Long values are all cut at one place, shortly before they start to differ."""
    texts = [value if isinstance(value, str) else readable_json(value) for value in values if value is not MISSING]
    start = 0
    if len(set(texts)) > 1 and max(map(len, texts)) > _LONGEST_TEXT:
        start = max(0, shared_start(list(min(texts)), list(max(texts))) - _LEAD_IN)
    cut = iter(f"({start:,} characters) …" * bool(start) + shorten(text[start:], _LONGEST_TEXT) for text in texts)
    return [None if v is MISSING else readable_json(next(cut)) if isinstance(v, str) else next(cut) for v in values]


def _bounded(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return shorten(value, _LONGEST_TEXT)
    if isinstance(value, int) and abs(value) > _LARGEST_EXACT_NUMBER:
        return str(value)
    if not isinstance(value, list | dict):
        return value
    if depth == _DEEPEST:
        return shorten(readable_json(value), _LONGEST_TEXT)
    more = f"{len(value) - _MOST_ITEMS:,} more"
    if isinstance(value, list):
        return [_bounded(item, depth + 1) for item in value[:_MOST_ITEMS]] + [more] * (len(value) > _MOST_ITEMS)
    kept = {shorten(key, 200): _bounded(item, depth + 1) for key, item in list(value.items())[:_MOST_ITEMS]}
    return kept | ({"…": more} if len(value) > _MOST_ITEMS else {})


def _steps(steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of a very long scenario, the steps up to the one that ended it."""
    ran = [at for at, step in enumerate(steps) if step.get("status") != "skipped"]
    start = max(0, ran[-1] + 1 - _MOST_ITEMS) if ran else 0
    return [_bounded(step) for step in steps[start : start + _MOST_ITEMS]]


def _without_empty(row: Row) -> Row:
    return {name: value for name, value in row.items() if value or type(value) in (int, float)}


def row_of(section: Section, result: Result, before: Result | None, peers: Sequence[tuple[int, Result]]) -> Row:
    """`before` is the test in the baseline; `peers` are the other executors' sections and results."""
    others = [*([before] if before else []), *(peer for _, peer in peers)]
    expected, actual, *answers = _value_texts([result.expected, result.actual, *(other.actual for other in others)])
    briefs = [
        _without_empty({"outcome": other.outcome, "actual": answer, "reason": shorten(other.reason, 200)})
        for other, answer in zip(others, answers, strict=True)
    ]
    details = shown_details(result)
    steps = details.pop("steps", [])
    is_excused = result.known is not None and result.outcome in FAILURES
    return _without_empty(
        {
            "section": section.id,
            "index": result.index,
            "kind": KNOWN if is_excused else result.outcome,
            "outcome": is_excused and result.outcome,
            "label": shorten(result.label, 1000),
            "input": result.input and shorten(readable_json(result.input), _LONGEST_TEXT),
            "expected": expected,
            "actual": actual,
            "compare": result.compare is not None and shorten(readable_json(result.compare), _LONGEST_TEXT),
            "reason": shorten(result.reason, _LONGEST_TEXT),
            "printed": shorten("\n".join(result.diagnostics), _LONGEST_TEXT),
            "stderr": result.stderr[-_LONGEST_TEXT:],
            "seconds": result.seconds,
            "flaky": result.flaky,
            "steps": _steps(steps),
            "stepCount": len(steps) > _MOST_ITEMS and len(steps),
            "details": _bounded(details),
            "before": before and briefs.pop(0),
            "peers": [brief | {"section": number} for brief, (number, _) in zip(briefs, peers, strict=True)],
            "repro": result.outcome is not Outcome.PASS and repro_of(section, result),
        }
    )
