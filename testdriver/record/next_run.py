"""The mark that a run leaves beside the record that it is about to replace.

The earlier record stays until the new run's input has been checked, so that bad data costs nothing. If the new run
is killed meanwhile, the mark keeps the earlier results from passing for its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps, loads
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings
from testdriver.files.writing import replacing
from testdriver.record.folders import note_folders
from testdriver.record.layout import FORMAT, JOURNAL, NEXT_RUN
from testdriver.record.masking import hide_settings, mask_of, mask_of_record, settings_with_paths


class NextRun(Struct, frozen=True):
    """A run that was started into a record's folder. `replaces` is the start time of that record."""

    replaces: float
    producer: str
    settings: RunSettings
    mask: Mask


def read_next_run(folder: Path, started: float) -> NextRun | None:
    """The run that set out to replace the record which `started` then, and did not get that far."""
    path = folder / NEXT_RUN
    try:
        stored = loads(path.read_bytes())
        mask = mask_of_record(stored["settings"], folder)
        next_run = NextRun(stored["replaces"], stored["producer"], settings_with_paths(stored["settings"], mask), mask)
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DataError(path, f"the record is damaged ({error})") from None
    return next_run if next_run.replaces == started else None


class _FirstLine(Struct):
    testdriver: str
    started: float


def _start_of_record(folder: Path) -> float | None:
    try:
        with (folder / JOURNAL).open("rb") as journal:
            return msgspec.convert(loads(journal.readline()), _FirstLine).started
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def mark_record(folder: Path, producer: str, settings: RunSettings) -> bytes | None:
    """Says of any record in `folder` that a later run was started there. Returns the mark."""
    if (started := _start_of_record(folder)) is None:
        return None
    mask = mask_of(settings)
    hidden = hide_settings(settings.as_json(), mask)
    mark = dumps({"format": FORMAT, "replaces": started, "producer": producer, "settings": hidden})
    note_folders(mask.folders, folder)
    _write(folder / NEXT_RUN, mark)
    return mark


@contextmanager
def announcing(folder: Path | None, producer: str, settings: RunSettings) -> Iterator[None]:
    """Marks any record in `folder`. The mark is taken back if the run is refused, but not if it is interrupted."""
    if folder is None or (started := _start_of_record(folder)) is None:
        yield
        return
    path = folder.absolute() / NEXT_RUN
    earlier_mark = path.read_bytes() if read_next_run(folder, started) else None
    mark = mark_record(folder, producer, settings)
    try:
        yield
    except UserError:
        _take_back(path, mark, earlier_mark)
        raise
    _take_back(path, mark, earlier_mark)


def _write(path: Path, mark: bytes) -> None:
    with replacing(path) as file:
        file.write(mark)


def _take_back(path: Path, mark: bytes | None, earlier_mark: bytes | None) -> None:
    with suppress(FileNotFoundError):
        if path.read_bytes() != mark:
            return
        if earlier_mark:
            _write(path, earlier_mark)
        else:
            path.unlink()
