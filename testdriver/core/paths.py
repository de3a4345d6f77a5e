"""Dotted paths to the parts of a JSON value that a comparison ignores.

A step is a key or a position in a list. `*` is any one step, and `**` any number of them, or none.
"""

from collections.abc import Collection, Iterable
from typing import Any

Steps = tuple[str, ...]
_WILDCARDS = {"*", "**"}


def parse_paths(written: Any) -> list[Steps]:
    """Takes one path or a list of them. In the list, a path may be a list of steps, for keys with dots.

    Raises ValueError.
    """
    paths = []
    for path in written if isinstance(written, list) else [written]:
        steps = path.split(".") if isinstance(path, str) else path
        if not (isinstance(steps, list) and all(isinstance(step, str) and step for step in steps)):
            raise ValueError('\'ignore\' takes paths such as "meta.time" or "items.*.id"')
        if _WILDCARDS.issuperset(steps) or steps[-1] == "**":
            raise ValueError(f"the path '{'.'.join(steps)}' in 'ignore' must name a key, and cannot end in **")
        paths.append(tuple(steps))
    return paths


def _after(paths: Iterable[Steps], step: str) -> set[Steps]:
    """What is left of each path that allows this step."""
    left = set()
    for path in paths:
        if path[0] == "**":
            left |= {path} | _after([path[1:]], step)
        elif path[0] in ("*", step):
            left.add(path[1:])
    return left


def without_paths(value: Any, paths: Collection[Steps]) -> Any:
    """A copy without those parts. An item of a list becomes null, so that the others keep their places."""
    if paths and isinstance(value, dict):
        members = ((key, item, _after(paths, key)) for key, item in value.items())
        return {key: without_paths(item, left) for key, item, left in members if () not in left}
    if paths and isinstance(value, list):
        items = ((item, _after(paths, str(position))) for position, item in enumerate(value))
        return [None if () in left else without_paths(item, left) for item, left in items]
    return value
