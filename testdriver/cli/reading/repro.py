import os
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from testdriver.cli.options.basics import PATH, RUN_FOLDER, timeout_option
from testdriver.cli.options.last_run import last_run
from testdriver.cli.options.reading import chosen_sections, json_option, open_run, print_json, section_options
from testdriver.cli.typed_lines import invocation_of, replay_line, words_without
from testdriver.core.errors import UserError
from testdriver.core.results import FAILURES, Result
from testdriver.core.text import shorten, show_value, visible
from testdriver.files.stderr import say
from testdriver.project.recorded import RecordedValues
from testdriver.record.layout import JOURNAL
from testdriver.record.reader import Record, Section
from testdriver.reports.difference import difference_in, difference_text
from testdriver.reports.names import short_name


def _comments(result: Result, remark: str) -> str:
    """So that the whole output can be piped to a shell."""
    lines = [f"{short_name(result.executor)} · {result.type} · {shorten(result.label, 200)}: {result.outcome}"]
    lines += difference_text(difference_in(result))
    lines += filter(None, (shorten(result.reason.strip().partition("\n")[0], 400), remark))
    return "".join(f"# {visible(line)}\n" for line in lines)


def _print_one_input(
    record: Record, section: Section, result: Result, shrink: bool, markdown: bool, as_json: bool, timeout: float | None
) -> None:
    """For --shrink and --markdown, which set every executor's answer side by side."""
    from testdriver.reports.bug_report import bug_report, same_test_everywhere
    from testdriver.repro.reproducer import Reproducer, line_for_input
    from testdriver.repro.shrinking import Smallest, shrink_result
    from testdriver.repro.steps import earlier_inputs, steps_up_to

    if shrink:
        shown = shrink_result(record, section, result, timeout)
    else:
        shown = Smallest(same_test_everywhere(record, section, result), steps_up_to(section, result.index))
    earlier = earlier_inputs(shown.steps)
    if markdown:
        click.echo(bug_report(record, shown.results, earlier))
        return

    def line_for(own: Section, each: Result) -> str:
        if not earlier:
            return line_for_input(record, own, each)
        reproducer = Reproducer(record, own, timeout, say, partial(_words_of_run, record))
        return reproducer.line_for_steps(each, shown.steps).command

    lines = [(each, line_for(own, each)) for own, each in shown.results]
    given = shown.results[0][1].input
    if as_json:
        reproductions = [{"result": each.as_json(), "command": line} for each, line in lines]
        print_json({"input": given, "reproductions": reproductions} | ({"earlier": earlier} if shown.steps else {}))
        return
    if shown.steps:
        click.echo(f"# shrunk to {shown.remark}:")
        click.echo("\n".join(f"#   {show_value(step, 2000)}" for step in [*earlier, given]))
    else:
        click.echo(f"# shrunk to {show_value(given, 2000)}")
    for each, line in lines:
        click.echo(_comments(each, "") + line)


def _words_of_run(record: Record) -> list[str]:
    """The command that made the record. Without --out, or it would replace the record that is being looked into."""
    if record.settings.arguments is None:
        raise UserError(f"{record.folder} does not say how to run this test again")
    return words_without([record.producer, *record.settings.arguments], {"out"})


def _run_and_label(first: str | None, second: str | None) -> tuple[Path, str | None]:
    """A word by itself is a label of the last run, unless it is the folder of a run."""
    if first is not None and (second is not None or os.path.isfile(Path(first, JOURNAL))):  # noqa: PTH113
        return Path(first), second
    return last_run(), first


@click.command("repro")
@click.argument("run", required=False, shell_complete=RUN_FOLDER.shell_complete)
@click.argument("label", required=False)
@section_options
@click.option("--no-search", is_flag=True, help="Run nothing; print the line for the test alone.")
@click.option(
    "--shrink", is_flag=True, help="Find the smallest input or steps with the same crash, hang or disagreement."
)
@click.option("--markdown", is_flag=True, help="Print a bug report, with the input, the answers and the versions.")
@click.option("--debug", is_flag=True, help="Run the test here with no time limit, so that a debugger works.")
@click.option("--send", type=PATH, metavar="FILE", help="With --debug: send these lines in place of the test.")
@timeout_option("one test", "that of the run")
@click.option("--out", type=PATH, metavar="DIR", help="For a run with faults: where to keep the smallest failing run.")
@json_option
def command(
    run: str | None,
    label: str | None,
    executors: tuple[str, ...],
    types: tuple[str, ...],
    no_search: bool,
    shrink: bool,
    markdown: bool,
    debug: bool,
    send: Path | None,
    timeout: float | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Print a shell line that shows a failure again.

    Without RUN, the last run; without LABEL, its first failure. The recorded command is run, to try the line and
    to find any earlier tests, or injected faults, that the failure needs.
    """
    from testdriver.repro.choosing import first_failure, labelled
    from testdriver.repro.faults import can_shrink, shrink_faults
    from testdriver.repro.reproducer import Reproducer

    if send and not debug:
        raise click.UsageError("--send needs --debug.")
    if (debug and (shrink or markdown)) or (shrink and no_search) or (markdown and as_json):
        pairs = "--shrink does not go with --debug or --no-search, nor --markdown with --debug or --json."
        raise click.UsageError(pairs)
    folder, label = _run_and_label(run, label)
    record = open_run(folder)
    sections = chosen_sections(record, executors, types)
    found = first_failure(record, sections) if label is None else labelled(record, sections, label)
    if shrink or markdown:
        _print_one_input(record, *found[0], shrink, markdown, as_json, timeout)
        return
    if debug:
        from testdriver.repro import debugging

        if as_json:
            raise click.UsageError("--debug leaves the output to the executor, so it does not go with --json.")
        for section, result in found:
            click.echo(_comments(result, ""), nl=False, err=True)
            debugging.debug(record, section, result, say, send)
        return
    others = [result for section, result in found if result.outcome in FAILURES and not section.is_data]
    if others and not no_search and can_shrink(record):
        arguments = RecordedValues(record).in_settings(record.settings.arguments or [])
        invocation = invocation_of(record.producer, arguments, Path(record.settings.folder))
        fewest = shrink_faults(record, invocation, others, out, say)
        line = replay_line(invocation, fewest.folder)
        if as_json:
            print_json(fewest.as_json() | {"command": line})
        else:
            click.echo(fewest.text(line))
        return
    reproductions = []
    for section, result in found:
        made = Reproducer(record, section, timeout, say, partial(_words_of_run, record)).reproduce(
            result, search=not no_search
        )
        reproductions.append({"result": result.as_json(), **asdict(made)})
        if not as_json:
            click.echo(_comments(result, made.remark) + made.command)
    if as_json:
        print_json({"reproductions": reproductions})
