"""Finds a recipe by its name, and fills a user's table from it.

A recipe is a TOML file that describes a published suite and holds none of its tests. Ours are in `tables/`, and a
plugin names its own in the entry points `testdriver.recipes`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from testdriver.core.errors import DataError, KeyProblem
from testdriver.core.plugins import Table
from testdriver.core.tables import convert_table
from testdriver.core.text import did_you_mean
from testdriver.files.reading import line_of_key, parse_toml, read_text
from testdriver.suites.table import SuiteTable

_OWN_FOLDER = Path(__file__).with_name("tables")
# With one of these keys the user asks for other tests than those that the recipe's `count` is about.
_CHOOSING_TESTS = ("rev", "files", "cases", "only", "exclude", "records", "pattern", "reader", "where", "for_each")


class Recipe:
    """A plugin's recipe. A subclass sets `file` to a TOML file in its package; see docs/reference/recipes.md."""

    file: ClassVar[Path]


class RecipeFile(Struct, frozen=True):
    """`fields` says what each input is, `result` what the program must answer, and `table` is a suite's table."""

    about: str
    licence: str
    fields: dict[str, str]
    result: str
    table: dict[str, Any]


_PLUGINS = Table("testdriver.recipes", Recipe, {})


def recipe_names() -> list[str]:
    own = sorted(file.stem for file in _OWN_FOLDER.glob("*.toml"))
    return list(dict.fromkeys([*own, *_PLUGINS.names()]))


def _file_of(name: Any) -> Path:
    for file in _OWN_FOLDER.glob("*.toml"):
        if file.stem == name:
            return file
    if not (isinstance(name, str) and name in _PLUGINS):
        hint = did_you_mean(str(name), recipe_names()) or "`testdriver list` shows the recipes."
        raise KeyProblem(["use"], f"there is no recipe '{name}'", hint)
    if not hasattr(_PLUGINS[name], "file"):
        raise KeyProblem(["use"], f"the plugin's recipe '{name}' is broken: its class has no `file`")
    return Path(_PLUGINS[name].file)


def recipe(name: Any) -> RecipeFile:
    """Raises UserError."""
    file = _file_of(name)
    text = read_text(file)
    try:
        found = convert_table(parse_toml(text, file), RecipeFile)
        convert_table(found.table, SuiteTable)
    except KeyProblem as problem:
        line = line_of_key(text, ["table", *problem.keys]) or line_of_key(text, problem.keys)
        raise DataError(file, f"the recipe '{name}': {problem.message}", line, problem.hint) from None
    return found


def with_recipe(own: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The user's table, with the other keys from the recipe that `use` names. `folder` is where its paths start."""
    given = recipe(own["use"]).table
    # TOML has no null, so an empty text takes a key out.
    table = {key: value for key, value in (given | dict(own)).items() if value != ""}
    if "count" not in own and not own.keys().isdisjoint(_CHOOSING_TESTS):
        table.pop("count", None)
    if isinstance(own.get("root"), str) and own.keys().isdisjoint(("git", "rev")):
        table.pop("git", None)
        table.pop("rev", None)
        # The local copy is either the whole repository, or just its folder of tests.
        if (folder / (within := Path(own["root"], given.get("root", "")))).is_dir():
            table["root"] = within.as_posix()
    return table
