"""One test as the page's script wants it. Values travel as JSON text, since JavaScript would round big numbers."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from testdriver.core.alignment import shared_start
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import readable_json
from testdriver.core.results import BAD, MISSING, Outcome, Result
from testdriver.core.text import input_text, shorten
from testdriver.driver.executors.repro_line import repro_command, shared_run_folder
from testdriver.driver.executors.shell_lines import printable
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.record.result import KNOWN
from testdriver.reports.difference import difference, difference_in, without
from testdriver.reports.difference.spans import Line
from testdriver.reports.earlier_steps import steps_to_show
from testdriver.reports.names import short_name
from testdriver.reports.result_text import LONGEST_REPRO, line_to_reproduce, may_share_stderr, own_stderr, shown_details
from testdriver.transport.system import system

Row = dict[str, Any]

_LONGEST_TEXT = 4000
# Up to this length an input or a value is whole, and can be copied.
_LONGEST_VALUE = 64_000
_LONGEST_LABEL = 1000
_LEAD_IN = 200
_MOST_ITEMS = 200
_MOST_EARLIER_STEPS = 20
_DEEPEST = 8
_LARGEST_EXACT_NUMBER = 2**53


def label_in_page(label: str) -> str:
    return short_name(label, _LONGEST_LABEL)


def _value_texts(expected: Any, actual: Any) -> Row:
    """If either value is too long, both are cut shortly before they start to differ."""
    values = {name: value for name, value in (("expected", expected), ("actual", actual)) if value is not MISSING}
    texts = {name: value if isinstance(value, str) else readable_json(value) for name, value in values.items()}
    if all(len(text) <= _LONGEST_VALUE for text in texts.values()):
        return {name: readable_json(value) for name, value in values.items()}
    start = max(0, shared_start(*texts.values()) - _LEAD_IN) if len(set(texts.values())) > 1 else 0
    lead = f"({start:,} characters) …" if start else ""
    cut = {name: readable_json(lead + shorten(text[start:], _LONGEST_TEXT)) for name, text in texts.items()}
    return {**cut, "cut": True}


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
        items = [_bounded(item, depth + 1) for item in value[:_MOST_ITEMS]]
        return [*items, more] if len(value) > _MOST_ITEMS else items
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
    if len(text) <= _LONGEST_VALUE:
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
    lines = list(without(lines, "expected", "nearest", "others"))
    reason = shorten(result.reason, 200)
    actual = "" if result.actual is MISSING else readable_json(result.actual)
    answer = {"section": section.id, "outcome": result.outcome, "lines": packed_lines(lines), "reason": reason}
    return _without_empty(answer | {"actual": len(actual) <= _LONGEST_TEXT and actual})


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


def steps_before(section: Section, indices: Sequence[int]) -> dict[int, Row]:
    """For each step of a sequence that did not pass, the last few steps that ran before it."""
    unpassed = (index for index in indices if OUTCOMES[section.codes[index]] is not Outcome.PASS)
    before = {index: steps_to_show(section, index, _MOST_EARLIER_STEPS) for index in unpassed}
    wanted = sorted({index for _, shown in before.values() for index in shown})
    steps = {
        result.index: {
            "label": shorten(result.label, _LEAD_IN),
            "input": shorten(input_text(result), 2 * _LEAD_IN),
            "outcome": result.outcome,
            "answer": result.actual is not MISSING and shorten(readable_json(result.actual), _LEAD_IN),
        }
        for result in section.results_at(wanted)
    }
    return {
        index: {"earlier": [steps[at] for at in shown], "earlierCount": ran}
        for index, (ran, shown) in before.items()
        if ran
    }


def _repro(record: Record, section: Section, result: Result) -> Row:
    """If the test does not fit on a line, the command that reads it from the record."""
    line = line_to_reproduce(record, section, result)
    if not line or len(line) <= LONGEST_REPRO:
        return {"repro": line}
    command = repro_command(section, result, shared_run_folder(record))
    return {"repro": len(command) <= LONGEST_REPRO and command, "reproIsLong": True}


def repro_start(record: Record, section: Section) -> str:
    """The `testdriver repro` line of a test in a batch, up to its label."""
    words = ["testdriver", "repro", "--exec", section.executor, "--type", section.type, shared_run_folder(record), "--"]
    return printable(system.shell_line(words))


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
    details = shown_details(result)
    steps = details.pop("steps", [])
    traceback = _take_traceback(details)
    is_excused = result.known is not None and result.outcome in BAD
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
            **_value_texts(MISSING if is_must_fail else result.expected, result.actual),
            "compare": result.compare is not None and shorten(readable_json(result.compare), _LONGEST_TEXT),
            "reason": shorten(result.reason, _LONGEST_TEXT),
            "printed": shorten("\n".join(result.diagnostics), _LONGEST_TEXT),
            "traceback": traceback,
            "stderr": own_stderr(section, result)[-_LONGEST_TEXT:],
            "sharesStderr": may_share_stderr(section, result),
            "seconds": result.seconds,
            "flaky": result.flaky,
            "steps": _steps(steps),
            "stepCount": len(steps) > _MOST_ITEMS and len(steps),
            "details": _bounded({name: value for name, value in details.items() if value != {}}),
            **(_repro(record, section, result) if result.outcome is not Outcome.PASS else {}),
        }
    )
