"""Keeps a bug of testdriver's, in any thread of a run, from passing for a result."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from testdriver.core.errors import InternalError, UserError
from testdriver.transport.signals import Stop

_lock = threading.Lock()
# Runs may overlap in a program that uses the API, and a thread does not say which run it belongs to.
_runs: dict[Stop, list[BaseException]] = {}
_earlier_hook = threading.excepthook


def _is_ours(trace: TracebackType | None) -> bool:
    """Whether the thread was started on a function of ours, and not on one of the program around us."""
    import traceback

    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(trace))
    return next((module for module in modules if module != "threading"), "").startswith("testdriver.")


def _thread_died(death: threading.ExceptHookArgs) -> None:
    if death.exc_value is None or not _is_ours(death.exc_traceback):
        _earlier_hook(death)
        return
    with _lock:
        for stop, errors in _runs.items():
            errors.append(death.exc_value)
            stop.request("aborted", str(InternalError(death.exc_value)))


@contextmanager
def aborting_on_bugs(stop: Stop) -> Iterator[None]:
    """Stops the run if one of our threads dies. That, and any unforeseen exception, is raised as InternalError."""
    global _earlier_hook
    errors: list[BaseException] = []
    with _lock:
        if not _runs:
            _earlier_hook, threading.excepthook = threading.excepthook, _thread_died
        _runs[stop] = errors
    try:
        yield
    except (UserError, OSError):
        raise
    except Exception as error:
        raise InternalError(error) from error
    finally:
        with _lock:
            del _runs[stop]
            if not _runs:
                threading.excepthook = _earlier_hook
    if errors:
        raise InternalError(errors[0]) from errors[0]
