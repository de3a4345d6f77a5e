from pathlib import Path

import click
import msgspec

from testdriver.cli.options.last_run import run_argument
from testdriver.cli.options.reading import chosen_sections, json_option, open_run, print_json, section_options
from testdriver.core.errors import UserError
from testdriver.files.guard import Target


@click.command("bench")
@run_argument
@section_options
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=10,
    metavar="N",
    help="How long to measure each suite. [default: 10]",
)
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write the figures, for `publish`.")
@json_option
def command(
    run: Path, executors: tuple[str, ...], types: tuple[str, ...], seconds: float, out: Path | None, as_json: bool
) -> None:
    """Time a run's executors on the tests that all of them pass."""
    from testdriver.project.recorded import RecordedValues
    from testdriver.reports.console import make_console
    from testdriver.site.bench import bench
    from testdriver.site.speed import BENCH_FILE, BenchFile, print_speed

    if out:
        Target(out, BENCH_FILE).check()
    record = open_run(run)
    speeds = []
    for speed in bench(record, chosen_sections(record, executors, types), seconds, RecordedValues(record).executor):
        speeds.append(speed)
        if not as_json:
            print_speed(make_console(), speed)
    if not speeds:
        raise UserError(f"{run} has nothing to time", "Run two or more executors on one suite.")
    figures = BenchFile(1, speeds)
    if out:
        Target(out, BENCH_FILE).write(msgspec.json.encode(figures) + b"\n")
    if as_json:
        print_json(msgspec.to_builtins(figures))
