"""The options that make an executor of a program as it is. They are the keys of `[executors.NAME]`."""

import click
import msgspec

from testdriver.cli.options import option_group
from testdriver.datarun.request import DataOptions
from testdriver.project.project import Project


def with_one_executor(options: DataOptions, executor: str | None, project: Project) -> DataOptions:
    """For commands that take a single executor, by --exec, --each or --call."""
    named = () if executor is None else (executor,)
    if len(named + options.programs.each + options.programs.call) != 1:
        raise click.UsageError("Give one executor, with '--exec', '--each' or '--call'.")
    if executor is not None:
        # This refuses a table that stands for several chains.
        project.declared_executor(executor)
    return msgspec.structs.replace(options, executors=named)


program_options = option_group(
    click.option("--each", multiple=True, metavar="CMD...", help="Commands that take one test and exit."),
    click.option("--stdin", metavar="FIELD", help="The field that --each reads. [default: input, or the only one]"),
    click.option("--stdout", type=click.Choice(["text", "json", "bytes"]), help="What --each prints. [default: text]"),
    click.option(
        "--reject",
        multiple=True,
        type=click.IntRange(1),
        metavar="STATUS...",
        help="Exit statuses by which --each refuses the input.",
    ),
    click.option("--call", multiple=True, metavar="SPEC...", help="Functions: python:MODULE:NAME, node:MODULE:NAME."),
    click.option("--args", multiple=True, metavar="FIELD...", help="The arguments of --call. [default: input, or all]"),
    click.option("--rejects", multiple=True, metavar="CLASS...", help="Exceptions by which --call refuses the input."),
)
