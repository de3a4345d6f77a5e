"""What stderr shows during a run: a bar on a terminal, plain lines elsewhere, and executors' diagnostics."""

import contextlib
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Self

from testdriver.core.text import plural, shorten, visible
from testdriver.reports.names import short_name

if TYPE_CHECKING:
    import rich.progress

_BAR_AFTER_SECONDS = 0.3
_LINE_EVERY_SECONDS = 10.0
_DISTINCT_DIAGNOSTICS_SHOWN = 50


class Tally(NamedTuple):
    """How far a run has come. `total` is 0 while a large suite is still being read."""

    finished: int
    failed: int
    total: int


class Progress:
    """Every method may be called from any thread. A diagnostic that repeats is shown once, then counted."""

    def __init__(self, quiet: bool = False, listener: Callable[[Tally], None] | None = None) -> None:
        self._listener = listener
        self._quiet = quiet
        self._total = self._finished = self._failed = 0
        self._diagnostics: Counter[str] = Counter()
        self._unshown = 0
        self._lock = threading.Lock()
        self._over = threading.Event()
        self._bar: rich.progress.Progress | None = None
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def __enter__(self) -> Self:
        if not self._quiet:
            self._painter.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        if self._painter.is_alive():
            self._painter.join()
        for diagnostic, times in self._diagnostics.items():
            if times > 1:
                self.say(f"{diagnostic} (repeated {times:,} times)")
        if self._unshown:
            self.say(f"{plural(self._unshown, 'more line')} of diagnostics: see `testdriver results`")

    def add_to_total(self, tests: int) -> None:
        with self._lock:
            self._total += tests

    def advance(self, finished: int, failed: int) -> None:
        with self._lock:
            self._finished += finished
            self._failed += failed
            # Under the lock, so that the listener hears of one tally at a time, in order.
            if self._listener:
                self._listener(Tally(self._finished, self._failed, self._total))

    def diagnostic(self, executor: str, text: str) -> None:
        line = f"[{short_name(executor)}] {shorten(text, 300)}"
        with self._lock:
            is_new = line not in self._diagnostics
            if is_new and len(self._diagnostics) >= _DISTINCT_DIAGNOSTICS_SHOWN:
                self._unshown += 1
                return
            self._diagnostics[line] += 1
        if is_new:
            self.say(line)

    def say(self, line: str) -> None:
        if self._quiet:
            return
        # Losing stderr is no reason to lose the run.
        with contextlib.suppress(OSError):
            if bar := self._bar:
                bar.console.print(visible(line), markup=False, highlight=False, emoji=False, soft_wrap=True)
            else:
                sys.stderr.write(visible(line) + "\n")

    def _done_so_far(self) -> str:
        """The total is unknown while a large suite is still being read."""
        return f"{self._finished:,} of {self._total:,}" if self._total else f"{self._finished:,}"

    def _paint(self) -> None:
        if sys.stderr.isatty():
            if not self._over.wait(_BAR_AFTER_SECONDS):
                self._paint_bar()
            return
        started = time.monotonic()
        while not self._over.wait(_LINE_EVERY_SECONDS):
            seconds = time.monotonic() - started
            self.say(f"{self._done_so_far()} done, {self._failed:,} failed, {seconds:.0f} s")

    def _paint_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = (
            progress.BarColumn(),
            progress.TextColumn("{task.description}"),
            progress.TimeRemainingColumn(),
        )
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            self._bar = bar
            task = bar.add_task("")
            while not self._over.is_set():
                failed = f", [red]{self._failed:,} failed" if self._failed else ""
                text = self._done_so_far() + failed
                bar.update(task, total=self._total or None, completed=self._finished, description=text, refresh=True)
                self._over.wait(0.1)
            self._bar = None
