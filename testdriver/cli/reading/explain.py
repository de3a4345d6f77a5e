from pathlib import Path

import click

from testdriver.cli.options.last_run import run_argument
from testdriver.cli.options.reading import (
    ReadsRuns,
    chosen_sections,
    json_option,
    open_run,
    print_json,
    section_options,
)
from testdriver.core.results import FAILURES, Outcome
from testdriver.core.text import plural


@click.command("explain", cls=ReadsRuns)
@run_argument
@section_options
@click.option(
    "--outcome",
    "outcomes",
    multiple=True,
    type=click.Choice([o.value for o in Outcome if o is not Outcome.PASS]),
    help="Explain this outcome. [default: fail, error, timeout and crash]",
)
@click.option("--include-known", is_flag=True, help="Also explain what known issues or a baseline excused.")
@click.option(
    "--groups",
    "most_groups",
    type=click.IntRange(2),
    default=12,
    metavar="N",
    help="At most N for each type. [default: 12]",
)
@json_option
def command(
    run: Path,
    executors: tuple[str, ...],
    types: tuple[str, ...],
    outcomes: tuple[str, ...],
    include_known: bool,
    most_groups: int,
    as_json: bool,
) -> None:
    """Reduce a run's failures to a few groups."""
    from testdriver.reports.console import make_console
    from testdriver.reports.console_groups import print_groups
    from testdriver.triage.groups.explain import explain, failure_mask

    wanted = frozenset(map(Outcome, outcomes)) or FAILURES
    explained, left_out, not_run, aftermath = [], 0, 0, 0
    for section in chosen_sections(open_run(run), executors, types):
        not_run += section.counts[Outcome.NOT_RUN]
        mask = failure_mask(section, wanted, skip_known=not include_known)
        left_out += failure_mask(section, wanted).count(1) - mask.count(1)
        groups = explain(section, most_groups, mask)
        if groups and groups[-1].is_aftermath:
            aftermath += groups.pop().count
        if groups:
            explained.append((section, groups))
    if as_json:
        sections = [
            {"executor": s.executor, "type": s.type, "total": s.total, "groups": [group.as_json() for group in groups]}
            for s, groups in explained
        ]
        print_json({"sections": sections, "known": left_out, "aftermath": aftermath})
        return
    console, noun = make_console(), "failure" if wanted <= FAILURES else "result"
    for section, groups in explained:
        print_groups(console, section, groups, noun)
    if aftermath:
        console.print(
            f"Left out: {plural(aftermath, 'failure')} after an earlier one in the same sequence.", style="dim"
        )
    if left_out:
        console.print(f"Left out: {plural(left_out, f'known {noun}')} (--include-known adds them).", style="dim")
    elif not explained:
        console.print(f"No {noun}s to explain.")
    if not_run and not outcomes:
        console.print(f"{plural(not_run, 'test')} did not run (--outcome not_run says why).", style="yellow")
