"""One test as a bug report for a library's tracker. It names no command and no private path."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import readable_json
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.text import input_text, spelling_invisible, visible_lines
from testdriver.record.reader import Record, Section
from testdriver.reports.markdown import code_span, fenced
from testdriver.reports.result_text import SHARED_STDERR, may_share_stderr, own_stderr
from testdriver.reports.summary import version_text

# The folders of an absolute path, with either kind of slash. A URL's are left alone, unless it is a file's.
_FOLDERS = re.compile(r"""(?:file://|(?<![\w:/.<]))(?:[A-Za-z]:|~)?[/\\](?:[^\s/\\'"]+[/\\]+)+""")
_PLAIN_NAME = re.compile(r"[\w.@+-]+")
_STDERR_LINES = 15


def same_test_everywhere(record: Record, section: Section, result: Result) -> list[tuple[Section, Result]]:
    """The result, and then those of the other executors that ran the test."""
    found = [(section, result)]
    for other in record.sections:
        if other is not section and other.type == section.type:
            labels = [label for block in other.suite.blocks() for label in block.labels()]
            if result.label in labels:
                found.append((other, next(other.results_at([labels.index(result.label)]))))
    return found


def _exact(json_text: str) -> str:
    """Whole and exact, with escapes for what a tracker would hide or change."""
    return spelling_invisible(json_text, _escaped)


def _escaped(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass")
    return "".join(f"\\u{units[at : at + 2].hex()}" for at in range(0, len(units), 2))


def _without_folders(text: str) -> str:
    return _FOLDERS.sub("…/", text)


def _title(number: int, section: Section) -> str:
    name = section.executor if _PLAIN_NAME.fullmatch(section.executor) else f"executor {number}"
    return f"{code_span(name)}: {code_span(_without_folders(version_text(section)), 300) or 'version unknown'}"


def _answer(section: Section, result: Result) -> Iterator[str]:
    if result.actual is not MISSING:
        yield fenced(_exact(readable_json(result.actual)))
        return
    words = {Outcome.CRASH: "It crashes:", Outcome.TIMEOUT: "It hangs:"}
    yield words.get(result.outcome, "It gives no result:")
    remark = [SHARED_STDERR] if may_share_stderr(section, result) else []
    lines = [result.reason or result.outcome.value, *remark, *own_stderr(section, result).splitlines()[-_STDERR_LINES:]]
    yield fenced(visible_lines(_without_folders("\n".join(lines))))


def bug_report(record: Record, results: Sequence[tuple[Section, Result]], earlier: Sequence[Any] = ()) -> str:
    """`results` are those of one input, the one that the report is about first. `earlier` steps lead up to it."""
    test = results[0][1]
    what = {Outcome.CRASH: "A crash", Outcome.TIMEOUT: "A hang"}.get(test.outcome, "A wrong answer")
    takes_any_result = test.expected is MISSING and comparison_to_show(test.compare).takes_any_result
    expects_nothing = test.expected is MISSING and not takes_any_result
    if test.outcome not in FAILURES or (test.outcome is Outcome.FAIL and expects_nothing):
        what = "The answers to an input"
    blocks = [f"## {what} in {code_span(test.type)}"]
    if earlier:
        blocks += ["### Earlier steps", fenced("\n".join(_exact(readable_json(given)) for given in earlier))]
    blocks += ["### Input", fenced(_exact(input_text(test)))]
    if comparison_to_show(test.compare).expects_refusal:
        blocks += ["### Expected", "The input is refused."]
    elif takes_any_result:
        blocks += ["### Expected", "The input is accepted."]
    elif test.expected is not MISSING:
        how = "" if test.compare is None else f", compared as {code_span(readable_json(test.compare))}"
        blocks += [f"### Expected{how}", fenced(_exact(readable_json(test.expected)))]
    for number, (section, result) in enumerate(results, 1):
        blocks += [f"### {_title(number, section)}", *_answer(section, result)]
    report = "\n\n".join(blocks)
    # Values are kept exact, but for these two folders.
    for folder in (Path(record.settings.folder).absolute(), Path.home()):
        if len(folder.parts) > 2:
            report = report.replace(str(folder), "…")
    return report
