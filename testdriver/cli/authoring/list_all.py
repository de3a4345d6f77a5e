from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from testdriver.cli.options.basics import PATH, SeveralValues, config_option
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.text import visible, visible_lines
from testdriver.project.project import Project

if TYPE_CHECKING:
    from testdriver.authoring.inventory import ExecutorEntry, RecipeEntry, SuiteEntry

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


def _print_recipes(recipes: "list[RecipeEntry]") -> None:
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    from testdriver.reports.console import make_console

    columns = (Column("recipe", no_wrap=True), Column("tests", justify="right"), "inputs", "about")
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for entry in recipes:
        count = f"{entry.table['count']:,}" if "count" in entry.table else ""
        cells = (entry.name, count, ", ".join(entry.fields), entry.problem or entry.about)
        table.add_row(*(Text(visible(cell)) for cell in cells))
    console = make_console()
    console.line()
    console.print(table)
    console.print("\n`testdriver --suite NAME` runs a recipe, and `testdriver list --suite NAME` describes it.")


def _described(entry: "RecipeEntry") -> str:
    """The recipe as a table that can be pasted into a config."""
    import tomlkit

    inputs = [f"Input `{name}`: {meaning}" for name, meaning in entry.fields.items()]
    about = "\n".join([entry.about, f"Licence: {entry.licence}", *inputs, f"Result: {entry.result}"])
    table = tomlkit.table()
    for key, value in entry.table.items():
        table[key] = _as_people_write_it(value)
    comments = "".join(f"# {line}\n" for line in about.split("\n"))
    return visible_lines(comments + tomlkit.dumps({"suites": {entry.name: table}}))


def _as_people_write_it(value: object) -> object:
    import tomlkit

    if isinstance(value, str) and "\\" in value and "'" not in value and value.replace("\n", "").isprintable():
        return tomlkit.string(value, literal=True, multiline="\n" in value)
    # Within an array, tomlkit writes every table inline.
    holder = tomlkit.array()
    holder.append(value)
    return holder[0]


@click.command("list", cls=SeveralValues)
@click.option("--data", multiple=True, type=PATH, help="A suite file or a folder of them. [default: the project's]")
@click.option("--suite", "recipe_names", multiple=True, metavar="NAME...", help="Describe only these recipes.")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print the lists as one JSON object.")
def command(data: tuple[Path, ...], recipe_names: tuple[str, ...], config: Path | None, as_json: bool) -> None:
    """Show the executors, whether each can run, the suites, and the recipes."""
    from testdriver.authoring.inventory import list_executors, list_recipes, list_suites, recipe_entry
    from testdriver.suites.catalog import place_of

    if recipe_names:
        named = list(map(recipe_entry, recipe_names))
        click.echo(dumps_ascii({"recipes": [*map(asdict, named)]}) if as_json else "\n".join(map(_described, named)))
        return
    project = Project.open(config)
    paths = project.data(data)
    suites = list_suites(paths)
    executors = list_executors(project.declared_executors(project.config.executors))
    recipes = list_recipes()
    if as_json:
        lists: dict[str, list[Any]] = {"executors": executors, "suites": suites, "recipes": recipes}
        click.echo(dumps_ascii({name: [*map(asdict, entries)] for name, entries in lists.items()}))
    else:
        _print(executors, suites, ", ".join(str(place_of(path)) for path in paths))
        _print_recipes(recipes)
