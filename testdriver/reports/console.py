"""The summary on the terminal. All foreign text passes through `visible`, and is never read as markup."""

import errno
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import IO, TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.core.text import input_in_lines, plural, shorten, visible, visible_lines
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.record.result import BAD_KINDS, KNOWN, Headline, RunResult, count_kinds, counts_text
from testdriver.reports.names import short_name
from testdriver.reports.summary import version_text

if TYPE_CHECKING:
    from testdriver.reports.difference.spans import Line

STYLES = {Outcome.PASS.value: "green"} | dict.fromkeys(BAD_KINDS, "red")
_STEPS_SHOWN = 3
_STDERR_LINES = 12
_SLOWEST_SHOWN = 3
_LOG_WIDTH = 400


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, the status of failed tests. A closed stderr must not cost the results."""
        self.quiet = True
        if not self.stderr:
            raise BrokenPipeError(errno.EPIPE, "the output was closed")


def make_console(file: IO[str] | None = None, stderr: bool = False) -> Console:
    console = _Console(file=file, stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        # A log has no right margin to squeeze a table into.
        console.width = _LOG_WIDTH
    return console


def style_of(kind: str) -> str:
    return STYLES.get(kind, "yellow")


def print_field(console: Console, name: str, text: str) -> None:
    console.print(Text.assemble((f"  {name:<9}", "dim"), text.replace("\n", "\n" + " " * 11)))


def print_difference(console: Console, lines: Sequence["Line"]) -> None:
    from testdriver.reports.difference.spans import Role

    marks = {Role.OLD: "underline green", Role.NEW: "underline red"}
    for name, spans in lines:
        marked = ((visible(text), marks.get(role, "")) for role, text in spans)
        console.print(Text.assemble((f"  {name:<8} ", "dim"), *marked))


def _stderr_tail(stderr: str) -> str:
    return visible_lines("\n".join(shorten(line, 300) for line in stderr.split("\n")[-_STDERR_LINES:]))


def title_of(subject: Section | Result) -> str:
    return visible(f"{short_name(subject.executor)} · {shorten(subject.type, 100)}")


def label_of(result: Result) -> str:
    return visible(shorten(result.label, 200))


def print_result(
    console: Console,
    result: Result,
    shares_stderr: bool = False,
    earlier: Sequence[str] = (),
    printed: dict[str, str] | None = None,
) -> None:
    """`printed` has the tracebacks that stand further up, each with its test's label. They are not printed again."""
    from testdriver.core.tracebacks import traceback_of
    from testdriver.reports.difference import difference_in
    from testdriver.reports.result_text import SHARED_STDERR

    def once(text: str) -> str:
        if printed is None or "\n" not in text:
            return text
        if text in printed:
            return f"the same as for {printed[text]}"
        printed[text] = label_of(result)
        return text

    title = f" {title_of(result)} · {label_of(result)}"
    console.print(Text.assemble((result.outcome.upper(), f"bold {style_of(result.outcome)}"), (title, "bold")))
    if result.tags:
        print_field(console, "tags", visible(shorten(", ".join(result.tags), 300)))
    if result.note:
        print_field(console, "note", visible_lines(shorten(result.note, 600)))
    if earlier:
        print_field(console, "after", "\n".join(earlier))
    if result.input:
        print_field(console, "input", input_in_lines(result.input, result.request, 600))
    print_difference(console, difference_in(result))
    if result.reason:
        print_field(console, "reason", visible_lines(shorten(result.reason, 2000)))
    for line in result.diagnostics[:5]:
        print_field(console, "printed", visible(shorten(line, 300)))
    if trace := traceback_of(result):
        print_field(console, "trace", once(visible_lines(trace)))
    if result.stderr:
        remark = f"{SHARED_STDERR}\n" if shares_stderr else ""
        print_field(console, "stderr", remark + once(_stderr_tail(result.stderr)))
    console.print()


def _first_unexpected(section: Section, most: int) -> Iterator[Result]:
    return section.results_at(islice((i for i in section.indices(FAILURES) if i not in section.known), most))


def print_failures(console: Console, record: Record, most: int) -> None:
    """The first failures, shared out among the sections."""
    if not record.unexpected:
        return
    from testdriver.reports.earlier_steps import earlier_steps
    from testdriver.reports.result_text import may_share_stderr, own_stderr

    by_section = [list(_first_unexpected(section, most)) for section in record.sections]
    turns = sorted((turn, number) for number, found in enumerate(by_section) for turn in range(len(found)))
    printed: dict[str, str] = {}
    for turn, number in sorted(turns[:most], key=lambda pair: pair[::-1]):
        section, result = record.sections[number], by_section[number][turn]
        result.stderr = own_stderr(section, result)
        earlier = earlier_steps(section, result.index, _STEPS_SHOWN)
        print_result(console, result, may_share_stderr(section, result), earlier, printed)


def _table(record: Record, sections: Sequence[Section], is_narrow: bool) -> Table:
    """A narrow one has no column for the executor."""
    shown = {Outcome.PASS.value: 0} | count_kinds(record.sections)
    new = "new " if KNOWN in shown else ""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=is_narrow)
    for heading in ("type",) if is_narrow else ("executor", "type"):
        table.add_column(heading, overflow="fold")
    for heading in ("tests", *(new + kind if kind in BAD_KINDS else kind for kind in shown), "time"):
        table.add_column(heading, justify="right", no_wrap=True)
    previous = None
    for section in sections:
        counts, seconds = count_kinds([section]), section.info.seconds
        executor = Text("" if section.executor == previous else visible(short_name(section.executor)))
        table.add_row(
            *([] if is_narrow else [executor]),
            Text(visible(section.type)),
            f"{section.total:,}",
            *(Text(f"{counts[kind]:,}", style_of(kind)) if kind in counts else Text("-", "dim") for kind in shown),
            "" if seconds is None else f"{seconds:.2f} s",
        )
        previous = section.executor
    return table


def print_table(console: Console, record: Record) -> None:
    table = _table(record, record.sections, is_narrow=False)
    unlimited = console.options.update_width(_LOG_WIDTH)
    if console.width >= _LOG_WIDTH or console.measure(table, options=unlimited).maximum <= console.width:
        console.print(table, "", soft_wrap=False)
    else:
        for executor, sections in groupby(record.sections, lambda section: section.executor):
            console.print(visible(short_name(executor)), style="bold")
            console.print(_table(record, list(sections), is_narrow=True), "", soft_wrap=False)
    for executor, version in dict.fromkeys((s.executor, version_text(s)) for s in record.sections if s.version):
        console.print(visible(f"{short_name(executor)}: {shorten(version, 200)}"), style="dim")
    slowest = [(slow.seconds, s.type, slow.label) for s in record.sections for slow in s.info.slowest]
    if slowest:
        named = (
            f"{kind} {shorten(label, 80)} ({seconds:.2f} s)" for seconds, kind, label in sorted(slowest, reverse=True)
        )
        console.print(visible(f"Slowest: {', '.join(islice(named, _SLOWEST_SHOWN))}"), style="dim")


def print_notes(console: Console, record: Record) -> None:
    """Warnings and errors about the run as a whole. They belong on stderr."""
    for doubt in record.doubts:
        console.print(Text.assemble(("doubt: ", "bold red"), visible_lines(str(doubt))))
    problems = {id(note) for note in RunResult(record).problem_notes}
    for note in record.notes():
        if note["topic"] == "warning" or id(note) in problems:
            word, style = ("warning", "yellow") if note["topic"] == "warning" else ("error", "red")
            console.print(Text.assemble((f"{word}: ", f"bold {style}"), visible_lines(note["message"])))
            if note.get("stderr"):
                print_field(console, "stderr", _stderr_tail(note["stderr"]))
    if record.status != "complete":
        reason = (record.end or {}).get("reason") or "cut off before its end"
        console.print(f"The run was {visible(reason)}. The results so far are kept.", style="yellow")
    elif RunResult(record).headline is Headline.NOTHING_VERIFIED:
        console.print("Nothing was verified: no test passed or failed.", style="yellow")


def changes_text(counts: Mapping[str, int]) -> str:
    named = [(count, kind.replace("_", " ")) for kind, count in counts.items() if count]
    parts = [
        plural(count, kind) if kind.endswith(("answer", "outcome")) else f"{count:,} {kind}" for count, kind in named
    ]
    return ", ".join(parts) or "no changes"


def _print_expectations(console: Console, record: Record) -> None:
    if idle := record.known_report.get("idle"):
        places = ", ".join(idle[:3]) + ", …" * (len(idle) > 3)
        line = f"Not applied: {plural(len(idle), 'known issue')} for another executor, type or version ({places})"
        console.print(visible(line), style="dim")
    if baseline := record.known_report.get("baseline"):
        regressions = Text(plural(baseline["regressions"], "regression"), "red" if baseline["regressions"] else "green")
        changes = changes_text(baseline["changes"])
        console.print(Text.assemble(visible(f"Since {baseline['record']}: {changes}; "), regressions))


def _outcome_totals(record: Record) -> Iterator[Text]:
    """Such as `367 fail (209 new, 158 known)`. The reports and the site show the two numbers in brackets."""
    unexcused = count_kinds(record.sections)
    flaky = Counter(OUTCOMES[section.codes[index]] for section in record.sections for index in section.flaky)
    for outcome, number in record.counts.items():
        new = unexcused.get(outcome, 0)
        shares = {"new": new if new < number else 0, KNOWN: number - new, "flaky": flaky[outcome]}
        remark = counts_text({word: count for word, count in shares.items() if count}, if_empty="")
        if number:
            yield Text(f"{number:,} {outcome}" + f" ({remark})" * bool(remark), style_of(outcome))


def print_totals(console: Console, record: Record) -> None:
    _print_expectations(console, record)
    parts = list(_outcome_totals(record))
    line = Text.assemble((plural(record.total, "test") + ": " * bool(parts), "bold"), Text(", ").join(parts))
    console.print(line + f" in {record.seconds:.2f} s")
    if doubts := record.doubts:
        console.print(f"The run does not pass while it has {plural(len(doubts), 'open doubt')}.", style="red")
    elif (errors := RunResult(record).problem_notes) and not any(section.unexpected for section in record.sections):
        console.print(f"The run does not pass, because of {plural(len(errors), 'error')} above.", style="red")
    console.print(visible(f"Record: {record.folder}"), style="dim")
