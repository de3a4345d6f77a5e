"""Asks a stage's executors for their versions in the background, while the suites load."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from testdriver.driver.executors.base import Executor
from testdriver.driver.probe import Probe, probe_version
from testdriver.transport.signals import Stop

Prober = Callable[[Executor, float, Stop], Probe]


class Probes:
    """Asks up to `jobs` executors at once. Set-up commands may get in each other's way, so with any it is one."""

    def __init__(self, executors: Sequence[Executor], timeout: float, ask: Prober = probe_version, jobs: int = 1):
        self._probe = ask
        self._cancel = Stop()
        self._results: dict[str, Probe | Exception] = {}
        self._unasked = deque(executors)
        self.asking: set[str] = set()
        at_once = 1 if any(executor.setup for executor in executors) else min(jobs, len(executors))
        self.are_side_by_side = at_once > 1
        self._threads = [threading.Thread(target=self._ask, args=(executors, timeout)) for _ in range(at_once)]
        for thread in self._threads:
            thread.start()

    def _next_executor(self) -> Executor | None:
        try:
            return None if self._cancel.requested else self._unasked.popleft()
        except IndexError:
            return None

    def _ask(self, executors: Sequence[Executor], timeout: float) -> None:
        while executor := self._next_executor():
            self.asking.add(executor.name)
            try:
                self._results[executor.name] = self._probe(executor, timeout, self._cancel)
            except Exception as error:
                self._results[executor.name] = error
            self.asking.discard(executor.name)
        for executor in [executor for executor in executors if executor.setup][:-1]:
            first = self._results.get(executor.name)
            if executor.required_version and isinstance(first, Probe) and not first.problem:
                try:
                    self._ask_again(executor, first, timeout)
                except Exception as error:
                    self._results[executor.name] = error

    def _ask_again(self, executor: Executor, first: Probe, timeout: float) -> None:
        """A later set-up command may have installed another version in the same place."""
        again = self._probe(executor.with_variables(first.exported).changed(setup=""), timeout, self._cancel)
        if again.version.get("platformVersion") != first.version.get("platformVersion") and not self._cancel.requested:
            first.problem = "a later set-up command replaced it; give each version a place of its own"

    def so_far(self) -> dict[str, Probe]:
        """The answers that have come. Raises what asking raised."""
        probes = {}
        for name, result in self._results.copy().items():
            if isinstance(result, Exception):
                raise result
            probes[name] = result
        return probes

    def wait(self, stop: Stop, meanwhile: Callable[[], None] = lambda: None) -> dict[str, Probe]:
        """All the answers, unless the run is stopped first."""
        for thread in self._threads:
            while thread.is_alive() and not stop.requested:
                thread.join(0.05)
                meanwhile()
        self._finish()
        return self.so_far()

    def __enter__(self) -> "Probes":
        return self

    def __exit__(self, *exception: object) -> None:
        self._finish()
        for result in self._results.values():
            if isinstance(result, Probe) and (link := result.take_open_link()):
                link.close()

    def _finish(self) -> None:
        self._cancel.request("stopped", "")
        for thread in self._threads:
            thread.join()
