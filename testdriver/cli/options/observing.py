"""Options that check or save the traffic of a run."""

import click

from testdriver.cli.options.basics import PATH, option_group
from testdriver.monitor.options import MAX_OPEN


def _two_names(context: click.Context, parameter: click.Parameter, value: str) -> tuple[str, str]:
    names = [name.strip() for name in value.split(",")]
    if len(names) != 2 or not all(names):
        raise click.BadParameter("give two names with a comma between them, such as agency,hotel")
    return names[0], names[1]


max_open_option = click.option(
    "--max-open",
    type=click.IntRange(1),
    default=MAX_OPEN,
    metavar="N",
    help=f"Stop checking properties when more obligations are open. [default: {MAX_OPEN}]",
)

watch_options = option_group(
    click.option("--properties", type=PATH, metavar="FILE", help="Check these properties on the traffic."),
    click.option("--trace", type=PATH, metavar="FILE", help="Save the traffic, for `testdriver monitor local`."),
    max_open_option,
)

observer_options = option_group(
    watch_options,
    click.option(
        "--observe",
        type=click.IntRange(0, 65535),
        metavar="PORT",
        help="Serve the traffic there as a stream that `testdriver monitor local` reads live; 0 for a free port.",
    ),
    click.option(
        "--parties",
        default="client,server",
        callback=_two_names,
        metavar="CLIENT,SERVER",
        help="The sources and destinations of observed messages. [default: client,server]",
    ),
)
