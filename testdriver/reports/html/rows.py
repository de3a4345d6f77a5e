"""One test as the page's script wants it. Values travel as JSON text, since JavaScript would round big numbers."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from testdriver.core.alignment import shared_start
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import readable_json
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.text import input_text, shorten
from testdriver.driver.executors.repro_line import repro_command, shared_line, shared_run_folder
from testdriver.record.reader import Record, Section
from testdriver.record.result import KNOWN
from testdriver.reports.difference import Line, difference, difference_in
from testdriver.reports.names import short_name
from testdriver.reports.result_text import LONGEST_REPRO, may_share_stderr, shown_details

Row = dict[str, Any]

_LONGEST_TEXT = 4000
_LONGEST_LABEL = 1000
_LEAD_IN = 200
_MOST_ITEMS = 200
_DEEPEST = 8
_LARGEST_EXACT_NUMBER = 2**53


def label_in_page(label: str) -> str:
    return short_name(label, _LONGEST_LABEL)


def _value_texts(values: Sequence[Any]) -> list[str | None]:
    """Long values are cut shortly before they start to differ."""
    texts = [value if isinstance(value, str) else readable_json(value) for value in values if value is not MISSING]
    start = 0
    if len(set(texts)) > 1 and max(map(len, texts)) > _LONGEST_TEXT:
        start = max(0, shared_start(*texts) - _LEAD_IN)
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


def short_fields(test_input: dict[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted paths and values of an input that someone might type into a search."""
    for key, value in test_input.items():
        if isinstance(value, dict):
            yield from short_fields(value, f"{start}{key}.")
        elif len(start + key) + len(str(value)) <= _LEAD_IN:
            yield start + key, value


def _input(result: Result) -> Row:
    """An input that is cut is no JSON, so its short fields go beside it for the search."""
    text = input_text(result) if result.input else ""
    if len(text) <= _LONGEST_TEXT:
        return {"input": text}
    fields = dict(islice(short_fields(result.input), _MOST_ITEMS))
    return {"input": shorten(text, _LONGEST_TEXT), "fields": readable_json(fields)}


def packed_lines(lines: Sequence[Line]) -> list[list[str]]:
    """Each line as its name and its spans, whose first letter stands for their role."""
    return [[name, *(role[0] + text for role, text in spans)] for name, spans in lines]


def _shown(result: Result) -> list[Line]:
    if result.outcome is Outcome.PASS and comparison_to_show(result.compare).expects_refusal:
        return difference(result.expected, MISSING, result.compare)
    if result.outcome is Outcome.PASS and result.expected == result.actual:
        return difference(MISSING, result.actual, names=("", "answer"))
    return difference_in(result)


def _answer(section: Section, result: Result, commonest: Any) -> Row:
    """One executor's part in a dispute, set against its own expectation, or else against the commonest answer."""
    lines = _shown(result)
    if result.expected is MISSING and result.actual is not MISSING and result.compare is None:
        lines = difference(commonest, result.actual, names=("others", "actual"))
    lines = [line for line in lines if line.name not in ("expected", "nearest", "others")]
    reason = shorten(result.reason, 200)
    return _without_empty(
        {"section": section.id, "outcome": result.outcome, "lines": packed_lines(lines), "reason": reason}
    )


def dispute_fields(answers: Sequence[tuple[Section, Result]], commonest: Any, own: Result) -> Row:
    """What every executor answered to one test."""
    return {
        "answers": [_answer(section, result, commonest) for section, result in answers],
        "wanted": packed_lines(difference(own.expected, MISSING, own.compare)),
    }


def baseline_fields(before: Result, now: Result) -> Row:
    lines = difference(before.actual, now.actual, names=("before", "now")) if before.actual is not MISSING else []
    if before.expected != now.expected:
        lines += difference(before.expected, now.expected, names=("expected before", "expected now"))
    brief = {"outcome": before.outcome, "lines": packed_lines(lines), "reason": shorten(before.reason, 200)}
    return {"before": _without_empty(brief)}


def _repro(record: Record, section: Section, result: Result) -> Row:
    """If the test does not fit on a line, the command that reads it from the record."""
    line = shared_line(record, section, result)
    if not line or len(line) <= LONGEST_REPRO:
        return {"repro": line}
    command = repro_command(section, result, shared_run_folder(record))
    return {"repro": len(command) <= LONGEST_REPRO and command, "reproIsLong": True}


def _take_traceback(details: dict[str, Any]) -> str:
    """Both ends of a long one: Python names the place of the exception last, and JavaScript first."""
    reply = details.get("reply")
    if not (isinstance(reply, dict) and isinstance(trace := reply.get("traceback"), str)):
        return ""
    details["reply"] = {name: value for name, value in reply.items() if name != "traceback"}
    half = _LONGEST_TEXT // 2
    return trace if len(trace) <= _LONGEST_TEXT else f"{trace[:half]}\n…\n{trace[-half:]}"


def row_of(record: Record, section: Section, result: Result) -> Row:
    is_must_fail = comparison_to_show(result.compare).expects_refusal
    expected, actual = _value_texts([MISSING if is_must_fail else result.expected, result.actual])
    details = shown_details(result)
    steps = details.pop("steps", [])
    traceback = _take_traceback(details)
    is_excused = result.known is not None and result.outcome in FAILURES
    return _without_empty(
        {
            "section": section.id,
            "index": result.index,
            "kind": KNOWN if is_excused else result.outcome,
            "outcome": is_excused and result.outcome,
            "label": label_in_page(result.label),
            "tags": _bounded(list(result.tags)),
            "note": shorten(result.note, _LONGEST_TEXT),
            **_input(result),
            "lines": packed_lines(_shown(result)),
            "expected": expected,
            "actual": actual,
            "compare": result.compare is not None and shorten(readable_json(result.compare), _LONGEST_TEXT),
            "reason": shorten(result.reason, _LONGEST_TEXT),
            "printed": shorten("\n".join(result.diagnostics), _LONGEST_TEXT),
            "traceback": traceback,
            "stderr": result.stderr[-_LONGEST_TEXT:],
            "sharesStderr": may_share_stderr(section, result),
            "seconds": result.seconds,
            "flaky": result.flaky,
            "steps": _steps(steps),
            "stepCount": len(steps) > _MOST_ITEMS and len(steps),
            "details": _bounded({name: value for name, value in details.items() if value != {}}),
            **(_repro(record, section, result) if result.outcome is not Outcome.PASS else {}),
        }
    )
