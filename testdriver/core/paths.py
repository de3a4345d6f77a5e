"""Paths into a JSON value, such as `options.style` or `then.0.value`. Conditions, suite tables and `ignore` share them.

A step is a key of an object or a position in a list. A key may hold dots itself: `a.b` finds both `{"a": {"b": 1}}`
and `{"a.b": 1}`. Where a path stands for several places, as in `ignore`, `*` is any one step and `**` any number.
"""

from collections import ChainMap
from collections.abc import Collection, Iterable
from typing import Any

from testdriver.core.results import MISSING

Steps = tuple[str, ...]
# Of a position in a list. Python refuses to read a number with thousands of them.
_MOST_DIGITS = 18
_WILDCARDS = {"*", "**"}


def parse_path(text: str) -> Steps:
    return tuple(text.split("."))


def path_text(path: Steps) -> str:
    return ".".join(path)


def _inside(value: Any, step: str) -> Any:
    if isinstance(value, (dict, ChainMap)):
        return value.get(step, MISSING)
    if isinstance(value, list) and step.isdecimal() and len(step) <= _MOST_DIGITS and int(step) < len(value):
        return value[int(step)]
    return MISSING


def value_at(value: Any, path: Steps) -> Any:
    """The part of the value at this path, or MISSING. The longest key that fits is tried first."""
    if len(path) == 1:
        return _inside(value, path[0])
    for length in range(len(path), 0, -1):
        inner = _inside(value, path_text(path[:length]))
        if inner is not MISSING and (found := value_at(inner, path[length:])) is not MISSING:
            return found
    return MISSING if path else value


def flatten(fields: dict[str, Any], prefix: Steps = ()) -> dict[Steps, Any]:
    """Each value that is no object with members, by its path."""
    flat: dict[Steps, Any] = {}
    for name, value in fields.items():
        if value and isinstance(value, dict):
            flat.update(flatten(value, (*prefix, name)))
        else:
            flat[*prefix, name] = value
    return flat


def parse_paths(written: Any) -> list[Steps]:
    """Takes one path or a list of them. In the list, a path may be a list of steps, for keys with dots.

    Raises ValueError.
    """
    paths = []
    for path in written if isinstance(written, list) else [written]:
        steps = list(parse_path(path)) if isinstance(path, str) else path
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
