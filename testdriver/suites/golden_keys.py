"""The keys of a `[suites.NAME]` table that make its tests golden ones, and the comparison that they come to."""

from collections.abc import Sequence
from typing import Any

from testdriver.core.errors import KeyProblem
from testdriver.core.streams import STDOUT, STREAMS


def streams_named_by(holder: object) -> dict[str, Any]:
    """Of a table or one of its `cases`: each stream that it has a key for, with that key's value."""
    return {name: value for name in STREAMS if (value := getattr(holder, name)) is not None}


def refuse_beside_streams(holder: object, keys: Sequence[str], place: list[str]) -> None:
    if streams := streams_named_by(holder):
        for key in (key for key in keys if getattr(holder, key)):
            hint = "`stdout` names the expected output, and `status` says which tests must fail."
            raise KeyProblem(place or [key], f"`{key}` does not go with `{next(iter(streams))}`", hint)


def check_files_of_streams(case: object) -> None:
    """`--update` writes these files, so each must belong to one stream alone."""
    taken = {"{name}": "input"}
    for stream, template in streams_named_by(case).items():
        if isinstance(template, str) and (other := taken.setdefault(template, stream)) != stream:
            hint = """For stdout and stderr in one file, join them in the command: each = ["sh", "-c", "prog 2>&1"]"""
            raise KeyProblem(["cases"], f"`{other}` and `{stream}` name the same file", hint if other == STDOUT else "")


def golden_comparison(compare: Any, streams: Sequence[str], masks: Any, line_ends: str | None) -> Any:
    """The declaration for a table with these keys. Another kind in `compare` is then the comparison for stdout.

    `compare` may also name one for each stream, as in `{ stdout = "json", stderr = "lines" }`.
    """
    settings = {"streams": list(streams), "masks": masks, "line_ends": line_ends}
    settings = {name: value for name, value in settings.items() if value}
    if not settings:
        return compare
    declared = compare if isinstance(compare, dict) else {"kind": compare or "golden"}
    if declared.get("kind") == "golden" or not declared.keys().isdisjoint(STREAMS):
        return {"kind": "golden"} | declared | settings
    if not streams:
        key = next(iter(settings))
        raise KeyProblem([key], f"`{key}` goes with another `compare` only in a suite that has `stdout`")
    return {"kind": "golden", STDOUT: compare, **settings}
