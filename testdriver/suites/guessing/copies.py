"""Recognises a copy of a well-known suite, for which the recipe is better than any guess."""

from itertools import islice
from os.path import commonpath
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.tables import convert_table
from testdriver.suites.declared.globs import Search
from testdriver.suites.guessing.reading import entries_of, tests_in
from testdriver.suites.guessing.tables import Guess
from testdriver.suites.recipes.catalog import recipe, recipe_names, with_recipe
from testdriver.suites.table import SuiteTable


def _has_more_files_than_tests(keys: dict[str, Any]) -> bool:
    """A glob such as `**/*.json` also matches the results of a large tree, and reading them all would take long."""
    table = convert_table(keys, SuiteTable)
    search = Search(Path(table.root), table)
    files = (name for pattern in table.files for name in search.matches(pattern))
    return any(islice(files, keys["count"], None))


def _places_if_whole(name: str, folder: Path) -> list[str]:
    """Where the tests are, if the folder has the recipe's suite.

    Many files are called `tests.json`. It takes the recipe's fields and its very number of tests to be a copy.
    """
    keys = with_recipe({"use": name, "root": folder.as_posix()}, Path())
    if "count" not in keys or "reader" in keys:
        return []
    try:
        if _has_more_files_than_tests(keys):
            return []
        found = [(entry.place, tests_in(entry)) for entry in islice(entries_of(keys), keys["count"] + 1)]
    except (UserError, RecursionError):
        return []
    return [place for place, _ in found] if sum(tests for _, tests in found) == keys["count"] else []


def _root_of_copy(name: str, folder: Path) -> Path | None:
    """A glob such as `**/*.json` finds a copy from far above it, where it would also take the project's later files."""
    if not (places := _places_if_whole(name, folder)):
        return None
    below = Path(commonpath(places))
    is_read_from_above = below != folder and below != folder / recipe(name).table.get("root", "")
    return below if is_read_from_above and below.is_dir() and _places_if_whole(name, below) else folder


def _reads(given: dict[str, Any], file: Path) -> bool:
    globs = given.get("files", ())
    return file.name in ([globs] if isinstance(globs, str) else globs)


def copies_at(path: Path) -> list[Guess]:
    """A table for each recipe whose suite is in this folder, or has this file by name."""
    folder = path if path.is_dir() else path.parent
    names = [name for name in recipe_names() if path == folder or _reads(recipe(name).table, path)]
    roots = {name: root for name in names if (root := _root_of_copy(name, folder))}
    return [Guess(name.replace(".", "_"), {"use": name, "root": root.as_posix()}, []) for name, root in roots.items()]
