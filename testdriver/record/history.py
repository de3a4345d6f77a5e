"""The runs that were made in the current folder, so that a command can default to the last one.

A run adds two lines to the history: one when it is started, and one when it has opened its record. If the last line is
a start, the latest run was refused or killed before it had a record, and the run before it must not pass for it.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from testdriver.core.exactjson import dumps_ascii, loads
from testdriver.record.layout import FORMAT, JOURNAL, NEXT_RUN
from testdriver.record.own_folder import keep_out_of_git

HISTORY = Path(".testdriver", "history.jsonl")


def _append(folder: Path | None, **fields: bool) -> None:
    """A current folder that cannot be written has no history, which costs no run."""
    with suppress(OSError):
        line: dict[str, Any] = {"format": FORMAT, **fields}
        if folder:
            line["run"] = str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)
        HISTORY.parent.mkdir(exist_ok=True)
        keep_out_of_git(HISTORY)
        with HISTORY.open("ab") as file:
            file.write(dumps_ascii(line) + b"\n")


def note_start(out: Path | None) -> None:
    """Notes that a run was started, into `out` if that is given. Where no run was ever made, it leaves no file."""
    existing = out if out and out.is_dir() else None
    if existing or HISTORY.parent.is_dir():
        _append(existing, is_start=True)


def remember(folder: Path) -> None:
    """Notes that a run has its record in `folder`."""
    _append(folder)


def _lines() -> list[dict[str, Any]]:
    lines = []
    for text in HISTORY.read_bytes().splitlines() if HISTORY.exists() else ():
        # A full disk may have cut a line off.
        with suppress(ValueError, TypeError):
            lines.append(dict(loads(text)))
    return lines


def latest_run_has_no_record() -> bool:
    return any(line.get("is_start") for line in _lines()[-1:])


def _remembered() -> list[Path]:
    folders = [Path(line["run"]) for line in _lines() if isinstance(line.get("run"), str)]
    # The first release kept no history.
    return folders or sorted(HISTORY.parent.glob("runs/*"))


def _last_written(folder: Path) -> int:
    return max(path.stat().st_mtime_ns for path in (folder / JOURNAL, folder / NEXT_RUN) if path.exists())


def last_runs() -> list[Path]:
    """The folders of the runs that still exist, the latest first.

    The order is that of the records themselves, since a run that was refused leaves an older record in its folder.
    """
    distinct = {folder.resolve(): folder for folder in dict.fromkeys(reversed(_remembered()))}
    existing = [folder for folder in distinct.values() if (folder / JOURNAL).is_file()]
    return sorted(existing, key=_last_written, reverse=True)
