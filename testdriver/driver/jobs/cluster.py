"""Runs tasks on Dask distributed. Dask schedules, and reruns what a lost worker held.

Tests travel in chunks and results come back chunk by chunk, so workers need no shared disk. A chunk holds whole
sequences, or independent tests.
"""

import asyncio
import logging
import os
import pickle
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

from testdriver.core.block import pack_lines
from testdriver.core.errors import UserError
from testdriver.core.text import show_value
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.auto_jobs import usable_cores
from testdriver.driver.jobs.cluster_worker import Chunk, ChunkResults, WorkerSetup, probe_here, run_chunk
from testdriver.driver.jobs.scheduler import settle_opted_out
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.probe import Probe, probe_version
from testdriver.driver.replies.batch import Batch
from testdriver.driver.settings import DriverSettings
from testdriver.transport.signals import Stop

_CHUNKS_PER_THREAD = 8
_LARGEST_CHUNK = 32768
_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60


def _local_cluster(dask: Any, workers: int | None) -> Any:
    # The workers inherit this. Ctrl-C reaches them too, but it is for the driver to stop them.
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        return dask.LocalCluster(n_workers=workers, threads_per_worker=1, silence_logs=logging.CRITICAL, **loopback)
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def connect(address: str, settings: DriverSettings) -> Iterator["Cluster"]:
    try:
        import distributed
    except ImportError:
        raise UserError("--cluster needs Dask", "Install the package `distributed` beside testdriver.") from None
    dask: Any = distributed
    with ExitStack() as stack:
        target = address
        if address == "local":
            target = stack.enter_context(_local_cluster(dask, settings.jobs if settings.jobs > 1 else usable_cores()))
        try:
            client = stack.enter_context(dask.Client(target, timeout=_CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise UserError(f"cannot use the Dask cluster at {address}: {error}") from None
        yield Cluster(dask, client, settings)


def _sealed(call: Callable[[], object]) -> Callable[[], bytes | ImportError]:
    """The call as a function that returns its pickled result, and that unpickles without importing testdriver.

    The scheduler unpickles each task, and need not have testdriver. A worker that lacks a module returns the error.
    """
    payload = import_module("cloudpickle").dumps(call)

    def unseal() -> bytes | ImportError:
        try:
            unsealed = pickle.loads(payload)
        except ImportError as error:
            return error
        return pickle.dumps(unsealed())

    return unseal


def _probe_in(answer: bytes | Exception) -> Probe:
    if isinstance(answer, Exception):
        return Probe(problem=f"the worker raised {answer!r}")
    probe: Probe = pickle.loads(answer)
    return probe


class Cluster:
    def __init__(self, dask: Any, client: Any, settings: DriverSettings) -> None:
        self._dask = dask
        self._client = client
        self._settings = settings
        self._setups: dict[str, WorkerSetup] = {}
        self._seen: dict[str, dict[str, Probe]] = {}
        self._refused: set[tuple[str, str]] = set()

    def probe(self, executor: Executor, timeout: float, stop: Stop) -> Probe:
        """The version that workers must have: this machine's, or else the first worker's."""
        setup = WorkerSetup(os.urandom(8).hex(), executor.name, executor.changed(without={}), self._settings)
        self._setups[executor.name] = setup
        ask = _sealed(partial(probe_here, setup))

        async def testdriver_probe() -> bytes | ImportError:
            # Dask runs this on the worker's event loop, which has to go on sending heartbeats.
            return await asyncio.to_thread(ask)

        answers = self._client.run(testdriver_probe, on_error="return")
        seen = self._seen[executor.name] = {worker: _probe_in(answers[worker]) for worker in sorted(answers)}
        own = probe_version(executor, timeout, stop)
        return next((probe for probe in (own, *seen.values()) if probe.version), next(iter(seen.values()), own))

    def run(self, tasks: Sequence[Task], run: RunContext) -> None:
        for task in tasks:
            for worker, probe in self._seen.get(task.name, {}).items():
                if not task.halted and (probe.problem or probe.version != task.state.probe.version):
                    self._refuse(task, worker, probe)
            settle_opted_out(task)
            started = time.monotonic()
            self._run_task(task)
            task.add_time(time.monotonic() - started)

    def _run_task(self, task: Task) -> None:
        out: dict[Any, Batch] = {}
        total, workers_seen_at = task.queue.size, time.monotonic()
        while (out or task.queue.size) and not task.halted:
            everyone = self._client.nthreads()
            workers = {w: threads for w, threads in everyone.items() if (task.name, w) not in self._refused}
            if workers:
                workers_seen_at = time.monotonic()
            elif everyone or time.monotonic() - workers_seen_at > _WORKER_WAIT_SECONDS:
                task.state.refuse("every worker was refused" if everyone else "the cluster has no worker left")
                task.note("error", f"{task.name} cannot run: {task.state.cannot_start}")
            threads = sum(workers.values())
            while task.queue.size and len(out) < 2 * threads:
                size = min(_LARGEST_CHUNK, total // (_CHUNKS_PER_THREAD * threads) + 1)
                batch = task.queue.take_sequences(size) or task.queue.take(size)
                out[self._submit(task, batch, list(workers))] = batch
            with suppress(TimeoutError):
                self._dask.wait(list(out), timeout=0.2, return_when="FIRST_COMPLETED") if out else time.sleep(0.2)
            for future in [future for future in out if future.done()]:
                self._collect(task, future, out)
        self._client.cancel(list(out))

    def _submit(self, task: Task, batch: Batch, workers: list[str]) -> Any:
        block = pack_lines(
            batch.requests, batch.expected, task.queue.annotations_of(batch) if task.queue.sequences else ()
        )
        version = task.state.probe.version
        chunk = Chunk(task.type, task.compare, block, version, task.last_answered, task.verifier, task.inputs)
        work = _sealed(partial(run_chunk, self._setups[task.name], chunk))
        had_canary, get_worker = chunk.canary is not None, self._dask.get_worker

        def testdriver_chunk() -> tuple[str, bool, bytes | ImportError]:
            return get_worker().address, had_canary, work()

        return self._client.submit(testdriver_chunk, pure=False, workers=workers, allow_other_workers=True)

    def _collect(self, task: Task, future: Any, out: dict[Any, Batch]) -> None:
        try:
            worker, had_canary, answer = future.result(timeout=5)
        except TimeoutError:
            return  # Its worker died with the result; Dask runs it again.
        except Exception as error:
            task.give_up(f"the cluster failed: {error!r}")
            task.note("error", task.gave_up)
            return
        batch = out.pop(future)
        results = pickle.loads(answer) if isinstance(answer, bytes) else ChunkResults(refused=_probe_in(answer))
        if results.refused:
            self._refuse(task, worker, results.refused)
        left = _replay(task, batch, results)
        # A chunk of nothing but bad tests looks like a dead executor to a worker that has no canary.
        is_dead = results.gave_up and (had_canary or not task.last_answered)
        for note in results.notes:
            if note["topic"] in ("warning", "doubt") or (is_dead and not task.gave_up):
                task.run.listener.note(**note)
        if is_dead:
            task.give_up(results.gave_up)
        task.queue.give_back(left)

    def _refuse(self, task: Task, worker: str, probe: Probe) -> None:
        if (task.name, worker) not in self._refused:
            self._refused.add((task.name, worker))
            versions = f"has version {show_value(probe.version)}, not {show_value(task.state.probe.version)}"
            why = versions if probe.version else "did not answer #VERSION"
            why = f"cannot start: {probe.problem}" if probe.problem else why
            task.note("warning", f"refused the worker {worker}: its {task.name} {why}")


def _replay(task: Task, batch: Batch, results: ChunkResults) -> Batch:
    """Records a chunk's results. Returns the tests that got none."""
    done: set[int] = set()
    for outcome, positions, values in results.calls:
        done.update(positions)
        indices = [batch.indices[position] for position in positions]
        if outcome is None:
            task.sink.verdicts(zip(indices, values, strict=True))
        elif values:
            task.sink.actuals(outcome, indices, values)
        else:
            task.sink.passed(indices)
    for diagnostic in results.diagnostics:
        task.run.listener.diagnostic(task.name, diagnostic)
    for seconds, position in results.slowest:
        task.took(batch.indices[position], seconds)
    for _ in range(results.failed):
        task.run.budget.spend()
    if results.last_answered:
        task.answered(results.last_answered)
    task.finished(results.finished, results.failed)
    return Batch.of(batch.test(position) for position in range(len(batch)) if position not in done)
