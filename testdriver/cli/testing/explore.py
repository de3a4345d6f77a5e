from pathlib import Path

import click

from testdriver.cli.options import data as run_options
from testdriver.cli.options.basics import PATH, SeveralValues, check_seconds, typed, typed_arguments
from testdriver.cli.options.data import program_options
from testdriver.cli.options.output import output_options
from testdriver.cli.options.reading import print_json
from testdriver.cli.running import print_notes
from testdriver.datarun.request import DataOptions
from testdriver.explore.request import DEFAULT_COUNT, ExploreOptions
from testdriver.project.data import data_request
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request, settings_here
from testdriver.run.execute import execute


@click.command("explore", cls=SeveralValues)
@click.option("--exec", "executors", multiple=True, metavar="CMD...", help="Shell commands, or executors' names.")
@program_options
@run_options.type_option
@run_options.data_option
@run_options.field_options
@click.option("--label", "labels", multiple=True, metavar="LABEL...", help="Start only from these labels or globs.")
@click.option("--tag", "tags", multiple=True, metavar="TAG...", help="Start only from tests with one of these tags.")
@click.option("--skip", multiple=True, metavar="GLOB...", help="Do not start from these labels or globs.")
@click.option("--count", type=click.IntRange(1), metavar="N", help=f"Try N inputs. [default: {DEFAULT_COUNT}]")
@click.option(
    "--time",
    "seconds",
    type=click.FloatRange(0, min_open=True),
    callback=check_seconds,
    metavar="SECONDS",
    help="Search for this long. Confirming a hang, or very many earlier findings, may take longer.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Seed for the inputs. [default: 0]")
@click.option("--vary", multiple=True, metavar="FIELD...", help="Change only these fields, such as options.style.")
@click.option("--fix", multiple=True, metavar="FIELD...", help="Leave these fields as the suite has them.")
@click.option("--generate", metavar="CMD", help="Take the inputs from this command, one JSON object a line.")
@click.option("--keep", type=PATH, metavar="FILE", help="Add the new findings to this native suite.")
@click.option("--reference", metavar="NAME", help="The executor whose answer --keep expects. [default: the majority]")
@click.option("--state", type=PATH, metavar="FILE", help="Go on from where the run that wrote this file stopped.")
@run_options.test_timeout_option
@run_options.jobs_option
@run_options.env_option
@run_options.raw_utf8_option
@run_options.verifier_option
@output_options
@typed
def command(data_options: DataOptions, options: ExploreOptions, output: OutputOptions, config: Path | None) -> int:
    """Make new inputs from a suite, and find those on which executors disagree.

    With one executor, find crashes, hangs and answers that change. The exit status is 1 if there is a finding that
    is no known issue or a hit that was not sorted into one, and 2 if nothing could be compared.
    """
    from testdriver.explore.console import print_findings, summary_of
    from testdriver.explore.producer import Exploration
    from testdriver.reports.console import make_console

    if output.by:
        raise click.UsageError("--by sums up the tests of a run, so it does not go with explore.")
    project = Project.open(config)
    request = data_request(data_options, project)
    exploration = Exploration(request, options)
    settings = request.in_effect(settings_here(typed_arguments()))
    result = execute(make_request("explore", [exploration], output, settings, project=project))
    print_notes(result.record)
    found = summary_of(exploration.explored, result.record)
    if output.as_json:
        print_json(found)
    else:
        print_findings(make_console(), found, result.record, output.show)
    return result.exit_status(output.exit_zero)
