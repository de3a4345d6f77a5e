import os
from dataclasses import asdict
from pathlib import Path

import click

from testdriver.cli.last_run import last_run
from testdriver.cli.options import PATH, RUN_FOLDER, timeout_option
from testdriver.cli.reading_options import chosen_sections, json_option, open_run, print_json, section_options
from testdriver.core.results import FAILURES, Result
from testdriver.core.text import shorten, visible
from testdriver.files.stderr import say
from testdriver.record.layout import JOURNAL
from testdriver.reports.difference import difference_in, difference_text


def _comments(result: Result, remark: str) -> str:
    """So that the whole output can be piped to a shell."""
    lines = [f"{shorten(result.executor, 60)} · {result.type} · {shorten(result.label, 200)}: {result.outcome}"]
    lines += difference_text(difference_in(result))
    lines += filter(None, (shorten(result.reason.strip().partition("\n")[0], 400), remark))
    return "".join(f"# {visible(line)}\n" for line in lines)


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
    folder, label = _run_and_label(run, label)
    record = open_run(folder)
    sections = chosen_sections(record, executors, types)
    found = first_failure(record, sections) if label is None else labelled(record, sections, label)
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
        fewest = shrink_faults(record, others, out, say)
        if as_json:
            print_json(fewest.as_json())
        else:
            click.echo(fewest.text())
        return
    reproductions = []
    for section, result in found:
        made = Reproducer(record, section, timeout, say).reproduce(result, search=not no_search)
        reproductions.append({"result": result.as_json(), **asdict(made)})
        if not as_json:
            click.echo(_comments(result, made.remark) + made.command)
    if as_json:
        print_json({"reproductions": reproductions})
