from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from testdriver.cli.options import data as run_options
from testdriver.cli.options import ddt as ddt_options
from testdriver.cli.options.basics import PATH, SeveralValues, typed
from testdriver.cli.options.output import output_options
from testdriver.cli.running import carry_out
from testdriver.core.metadata import RunSettings
from testdriver.datarun.request import DataOptions
from testdriver.ddt.options import DdtOptions
from testdriver.ddt.verify import Verify
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request


def verify(paths: Sequence[Path], data: DataOptions, ddt: DdtOptions, output: OutputOptions) -> int:
    output = msgspec.structs.replace(output, html=output.html or ddt.html_report())
    # `run --verifyonly` may name DDT's run_config.json, which is no project.
    project = Project() if output.config and output.config.suffix == ".json" else None
    producer = Verify(paths, ddt.layout(), data)
    return carry_out(make_request("verify", [producer], output, RunSettings(), project=project), output)


@click.command("verify", cls=SeveralValues)
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--exec", "executors", multiple=True, metavar="NAME...", help="Only the output of these executors.")
@run_options.type_option
@click.option("--data", multiple=True, type=PATH, metavar="PATH...", help="The suites. [default: DDT's testData]")
@run_options.verifier_option
@ddt_options.layout_options
@output_options
@typed
def command(paths: tuple[Path, ...], data: DataOptions, ddt: DdtOptions, output: OutputOptions) -> int:
    """Judge DDT's existing testOutput files.

    PATHS are output files, or folders of them; or give --file_base.
    """
    return verify(paths, data, ddt, output)
