import shutil
from itertools import islice

import click

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_ascii
from testdriver.faults.drawing import LEGEND, draw
from testdriver.faults.environment import VARIABLE, model_from_environment
from testdriver.faults.model import parse_model


@click.command("faults")
@click.argument("text", metavar='["(SEED, MTBF, MFD)"]', required=False)
@click.option(
    "--count", type=click.IntRange(1, 1_000_000), default=10, metavar="N", help="Bursts to show. [default: 10]"
)
@click.option(
    "--connection", type=click.IntRange(0), default=0, metavar="N", help="Whose schedule; the first is 0. [default: 0]"
)
@click.option("--draw", "as_drawing", is_flag=True, help="Draw the bursts on a line.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(text: str | None, count: int, connection: int, as_drawing: bool, as_json: bool) -> None:
    """Print or draw the bursts of a failure model.

    MTBF is the mean healthy time and MFD the mean length of a burst, in milliseconds.
    Without an argument, the model is that of WS_FAILURE_MODEL.
    """
    model = model_from_environment() if text is None else parse_model(text, "the argument")
    if model is None:
        raise UserError(f"no model is given, and {VARIABLE} is not set", 'Try: testdriver faults "(42, 2000, 100)"')
    if as_drawing and as_json:
        raise UserError("give either --draw or --json")
    bursts = list(islice(model.for_connection(connection).bursts(), count))
    if as_json:
        about = {"seed": model.seed, "MTBF": model.mtbf, "MFD": model.mfd, "connection": connection}
        click.echo(dumps_ascii(about | {"bursts": [burst._asdict() for burst in bursts]}).decode())
        return
    click.echo(f"{model}, connection {connection}: in a burst {model.failing_share:.1%} of the time in the long run")
    if as_drawing:
        click.echo(f"{draw(bursts, max(20, min(shutil.get_terminal_size().columns, 120)))}\n{LEGEND}")
        return
    click.echo(f"{'burst':>7} {'start ms':>12} {'end ms':>12} {'length ms':>12}")
    for number, (start, end) in enumerate(bursts, 1):
        click.echo(f"{number:7} {start:12.1f} {end:12.1f} {end - start:12.1f}")
