from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testdriver.cli.options.basics import PATH, SeveralValues, config_option
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.text import visible, visible_lines
from testdriver.project.project import Project

if TYPE_CHECKING:
    from testdriver.authoring.inventory import ExecutorEntry, SuiteEntry

_STATES = {"ready": "green", "unbuilt": "yellow", "unavailable": "red"}
_VERSIONS = {"version": "platformVersion", "ICU": "icuVersion", "CLDR": "cldrVersion"}


def _print(executors: "list[ExecutorEntry]", suites: "list[SuiteEntry]", places: str) -> None:
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    from testdriver.reports.console import make_console

    console = make_console()
    table = Table("executor", "library", "state", *_VERSIONS, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for entry in executors:
        state = Text("builds on first use" if entry.state == "unbuilt" else entry.state, _STATES[entry.state])
        versions = (Text(visible(str(entry.version.get(key, "")))) for key in _VERSIONS.values())
        table.add_row(Text(visible(entry.name)), entry.library, state, *versions)
    console.print(table)
    for entry in executors:
        if entry.problem:
            console.print("\n" + visible_lines(f"{entry.problem}\n{entry.hint}".strip()).replace("\n", "\n  "))
    table = Table("suite", Column("tests", justify="right"), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for suite in suites:
        table.add_row(Text(visible(suite.type)), f"{suite.tests:,}")
    console.line()
    console.print(table)
    console.print(f"\nThe suites are in {visible(places)}")


@click.command("list", cls=SeveralValues)
@click.option("--data", multiple=True, type=PATH, help="A suite file or a folder of them. [default: the project's]")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print both lists as one JSON object.")
def command(data: tuple[Path, ...], config: Path | None, as_json: bool) -> None:
    """Show the executors, whether each can run, and the suites."""
    from testdriver.authoring.inventory import list_executors, list_suites
    from testdriver.suites.catalog import place_of

    project = Project.open(config)
    paths = project.data(data)
    suites = list_suites(paths)
    executors = list_executors(project.declared_executors(project.config.executors))
    if as_json:
        click.echo(dumps_ascii({"executors": [*map(asdict, executors)], "suites": [*map(asdict, suites)]}))
    else:
        _print(executors, suites, ", ".join(str(place_of(path)) for path in paths))
