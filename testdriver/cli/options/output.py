"""The options that every producer shares: where the record goes, what is expected, and the reports."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from testdriver.cli.options.basics import PATH, config_option, option_group
from testdriver.cli.options.last_run import last_baseline, run_option
from testdriver.core.metadata import RunSettings
from testdriver.record.history import note_start
from testdriver.record.next_run import announcing


def _announced(callback: Callable[..., None]) -> Callable[..., None]:
    """Makes a command mark the record in --out before it does anything else; see record/next_run.py."""

    @wraps(callback)
    def announced(**params: Any) -> None:
        context = click.get_current_context()
        name = context.command.name or ""
        # Only `run` can be resumed, and the arguments of a server may hold its token.
        settings = RunSettings(arguments=context.meta["arguments"] if name == "run" else None, folder=str(Path.cwd()))
        # A resumed run keeps its record, and under --watch each run is a command of its own.
        is_new_run = not (params.get("resume") or params.get("watched"))
        out = params["out"] if is_new_run else None
        ending = None
        with announcing(out, name, settings):
            if is_new_run:
                note_start(out)
            try:
                callback(**params)
            except (click.exceptions.Exit, click.ClickException) as error:
                # These end a command in order, and must not look like an interruption.
                ending = error
        if ending:
            raise ending

    return announced


def _named_paths(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, Path]:
    pairs = [text.partition("=")[::2] for text in texts]
    if not all(name and path for name, path in pairs) or len(dict(pairs)) < len(pairs):
        raise click.BadParameter("give NAME=FILE, and each name once")
    return {name: Path(path) for name, path in pairs}


out_option = click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Folder for the run record. [default: a new one in .testdriver/runs]",
)

expectation_options = option_group(
    click.option("--known", type=PATH, multiple=True, metavar="FILE", help="Known issues, which do not fail the run."),
    click.option("--fail-on-stale", is_flag=True, help="Fail if a known issue now passes, or matches nothing."),
    run_option("--baseline", "Fail only on what is worse than in that run.", last_baseline),
)

report_options = option_group(
    click.option("--html", type=PATH, metavar="FILE", help="Write a report as one page that opens offline."),
    click.option("--junit", type=PATH, metavar="FILE", help="Write JUnit XML."),
    click.option("--markdown", type=PATH, metavar="FILE", help="Write a summary in Markdown."),
    click.option("--badges", type=PATH, metavar="DIR", help="Write an SVG badge for each executor."),
    click.option(
        "--report",
        "reports",
        multiple=True,
        callback=_named_paths,
        metavar="NAME=FILE",
        help="Write a plugin's report.",
    ),
)

output_options = option_group(
    config_option,
    out_option,
    click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object."),
    click.option("--by", type=click.Choice(["tag"]), help="Also sum up the outcomes for each tag."),
    click.option(
        "--show",
        type=click.IntRange(0),
        default=5,
        metavar="N",
        help="Print the first N failures. [default: 5]",
    ),
    click.option("--exit-zero", is_flag=True, help="Exit with 0 whatever the outcomes are."),
    expectation_options,
    report_options,
    _announced,
)
