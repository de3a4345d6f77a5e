"""One result as plain text of bounded size, for JUnit and Markdown. Nothing in it is invisible."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.streams import STREAMS
from testdriver.core.text import input_in_lines, shorten, show_value, visible, visible_lines
from testdriver.driver.executors.kinds import described_executor
from testdriver.driver.executors.repro_line import repro_command, shared_line, shared_run_folder
from testdriver.driver.executors.shell_lines import naming_variables, printable
from testdriver.record.reader import Record, Section
from testdriver.reports.difference import DIFFERS, difference_fields, difference_in
from testdriver.transport.system import system

SHARED_STDERR = "(written by the process around this test, perhaps for another)"
_INDENT = 10
# A longer command is left out: one that was shortened would not be the same command.
LONGEST_REPRO = 4000
_MOST_LINES = 60
_MOST_CRASHES = 100


def _changes_in(difference: str) -> str:
    lines = difference.split("\n")
    return "; ".join([line for line in lines if line.startswith(("- ", "+ "))] or lines)


def headline(result: Result, limit: int = 200) -> str:
    """Why the test did not pass, in one line."""
    if result.reason:
        return visible(shorten(result.reason.strip().split("\n")[0], limit))
    if result.actual is MISSING:
        return result.outcome.value
    if result.compare is None:
        whole = f"expected {show_value(result.expected)}, got {show_value(result.actual)}"
        if len(whole) <= limit // 2 and "\\n" not in whole:
            return whole
    fields = dict(difference_fields(difference_in(result)))
    if not fields.keys().isdisjoint(STREAMS):
        return shorten("; ".join(f"{stream}: {_changes_in(text)}" for stream, text in fields.items()), limit)
    both = f"expected {fields.get('expected', '(none)')}, got {fields.get('actual')}"
    if DIFFERS not in fields or ("actual" in fields and len(both) <= limit // 2):
        return shorten(both, limit)
    return shorten(_changes_in(fields[DIFFERS]), limit)


def known_text(issue: dict[str, Any]) -> str:
    return " ".join(str(issue[key]) for key in ("reason", "link") if issue.get(key))


def may_share_stderr(section: Section, result: Result) -> bool:
    """Whether its stderr may hold what other tests wrote. A crash or a timeout is only blamed on a test run alone."""
    executor = described_executor(section.info)
    ran_alone = result.outcome in (Outcome.CRASH, Outcome.TIMEOUT) or bool(executor and executor.isolates_tests)
    return bool(result.stderr) and section.is_data and not ran_alone


def own_stderr(section: Section, result: Result) -> str:
    """Its stderr, without what another test's crash wrote to the process that they shared."""
    if not (result.stderr and section.last_words and may_share_stderr(section, result)):
        return result.stderr
    lines = result.stderr.splitlines()
    crashes = (text.splitlines() for text in islice(section.last_words, _MOST_CRASHES))
    foreign = {line for crash in crashes if crash[-1] in lines for line in crash}
    return "\n".join(line for line in lines if line not in foreign)


def line_to_reproduce(record: Record, section: Section, result: Result) -> str | None:
    """A scenario or a proxy's client that cannot run by itself gets the line for its whole run, or for its faults."""
    line, arguments = shared_line(record, section, result), record.settings.arguments
    if line or arguments is None or record.producer not in ("scenarios", "proxy") or result.outcome not in FAILURES:
        return line
    if record.notes("fault"):
        return repro_command(section, result, shared_run_folder(record))
    return printable(naming_variables(system.shell_line(["testdriver", record.producer, *arguments])))


def shown_details(result: Result) -> dict[str, Any]:
    """Without `entry`, by which an adapter finds the test again, and `repro`, which has a place of its own."""
    return {name: value for name, value in result.details.items() if name not in ("entry", "repro")}


def _step_lines(steps: list[dict[str, Any]]) -> Iterator[str]:
    for step in steps:
        yield f"{step.get('status', '')!s:<9} {step.get('text', '')}"
        remarks = [*str(step.get("message") or "").splitlines(), *step.get("faults", [])]
        yield from (f"{'':<9} {remark}" for remark in remarks)


def _detail_lines(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{key}: {item if isinstance(item, str) else show_value(item)}" for key, item in value.items())
    elif isinstance(value, list):
        for item in value:
            yield ", ".join(_detail_lines(item))
    else:
        yield value if isinstance(value, str) else show_value(value)


def _fields(section: Section, result: Result) -> Iterator[tuple[str, str]]:
    yield "tags", shorten(", ".join(result.tags), 1000)
    yield "note", shorten(result.note, 1000)
    if result.input:
        yield "input", input_in_lines(result.input, result.request, 1000)
    yield from difference_fields(difference_in(result))
    yield "reason", shorten(result.reason, 4000)
    if result.known:
        yield "known", shorten(known_text(result.known), 1000)
    for name, value in shown_details(result).items():
        lines = _step_lines(value) if name == "steps" else _detail_lines(value)
        # A value may have lines of its own, as a traceback does.
        lines = (part for line in lines for part in line.split("\n"))
        kept = [shorten(line, 400) for line in islice(lines, _MOST_LINES + 1)]
        yield name, "\n".join(kept[:_MOST_LINES] + ["…"] * (len(kept) > _MOST_LINES))
    yield "printed", "\n".join(shorten(line, 300) for line in result.diagnostics[:10])
    if stderr := own_stderr(section, result):
        remark = [SHARED_STDERR] if may_share_stderr(section, result) else []
        yield "stderr", "\n".join(remark + [shorten(line, 300) for line in stderr.rstrip().split("\n")[-20:]])


def _repro_lines(record: Record, section: Section, result: Result) -> Iterator[tuple[str, str]]:
    line = line_to_reproduce(record, section, result)
    if line and len(line) <= LONGEST_REPRO and visible(line) == line:
        yield "repro", line
    elif line:
        yield "repro", "(it does not fit on one line; `testdriver repro` prints it)"


def result_text(record: Record, section: Section, result: Result, earlier: Sequence[str] = ()) -> str:
    """`earlier` are the lines of `earlier_steps`, if they are to stand first."""
    lines = [
        f"{visible(name):<{_INDENT - 1}} " + visible_lines(text).replace("\n", "\n" + " " * _INDENT)
        for name, text in [("after", "\n".join(earlier)), *_fields(section, result)]
        if text
    ]
    lines += [f"{name:<{_INDENT}}{text}" for name, text in _repro_lines(record, section, result)]
    return "\n".join(lines)
