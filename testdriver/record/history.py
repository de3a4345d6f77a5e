"""The runs that were made in the current folder, so that a command can default to the last one."""

from contextlib import suppress
from pathlib import Path

from testdriver.core.exactjson import dumps_ascii, loads
from testdriver.record.layout import FORMAT, JOURNAL, NEXT_RUN
from testdriver.record.own_folder import keep_out_of_git

HISTORY = Path(".testdriver", "history.jsonl")


def remember(folder: Path) -> None:
    """Adds a run's folder. A current folder that cannot be written has no history, which costs no run."""
    with suppress(OSError):
        HISTORY.parent.mkdir(exist_ok=True)
        keep_out_of_git(HISTORY)
        with HISTORY.open("ab") as file:
            place = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
            file.write(dumps_ascii({"format": FORMAT, "run": str(place)}) + b"\n")


def _remembered() -> list[Path]:
    if not HISTORY.exists():
        # The first release kept no history.
        return sorted(HISTORY.parent.glob("runs/*"))
    folders = []
    for line in HISTORY.read_bytes().splitlines():
        # A full disk may have cut a line off.
        with suppress(ValueError, LookupError, TypeError):
            folders.append(Path(loads(line)["run"]))
    return folders


def _last_written(folder: Path) -> int:
    return max(path.stat().st_mtime_ns for path in (folder / JOURNAL, folder / NEXT_RUN) if path.exists())


def last_runs() -> list[Path]:
    """The folders of the runs that still exist, the latest first.

    The order is that of the records themselves, since a run that was refused leaves an older record in its folder.
    """
    distinct = {folder.resolve(): folder for folder in dict.fromkeys(reversed(_remembered()))}
    existing = [folder for folder in distinct.values() if (folder / JOURNAL).is_file()]
    return sorted(existing, key=_last_written, reverse=True)
