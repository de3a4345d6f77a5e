"""Recognises a copy of a well-known suite, for which the recipe is better than any guess."""

from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.suites.guessing.reading import entries_of, tests_in
from testdriver.suites.guessing.tables import Guess
from testdriver.suites.recipes.catalog import recipe, recipe_names, with_recipe


def _is_whole_suite(keys: dict[str, Any]) -> bool:
    """Many files are called `tests.json`. It takes the recipe's fields and its very number of tests to be a copy."""
    if "count" not in keys or "reader" in keys:
        return False
    try:
        return sum(map(tests_in, islice(entries_of(keys), keys["count"] + 1))) == keys["count"]
    except (UserError, RecursionError):
        return False


def _reads(given: dict[str, Any], file: Path) -> bool:
    globs = given.get("files", ())
    return file.name in ([globs] if isinstance(globs, str) else globs)


def copies_at(path: Path) -> list[Guess]:
    """A table for each recipe whose suite is in this folder, or has this file by name."""
    folder = path if path.is_dir() else path.parent
    names = [name for name in recipe_names() if path == folder or _reads(recipe(name).table, path)]
    tables = ({"use": name, "root": folder.as_posix()} for name in names)
    return [Guess(own["use"].replace(".", "_"), own, []) for own in tables if _is_whole_suite(with_recipe(own, Path()))]
