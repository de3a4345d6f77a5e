"""What a Dask worker runs: one chunk of tests, through the same driver as a local run."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import msgspec

from testdriver.core.block import Block
from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.core.metadata import SectionInfo
from testdriver.core.replies import Verifier
from testdriver.core.results import Outcome, Verdict
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import run_tasks
from testdriver.driver.jobs.task import ExecutorState, RunContext, Task
from testdriver.driver.probe import Probe, probe_version
from testdriver.driver.replies.batch import Test
from testdriver.driver.settings import DriverSettings
from testdriver.record.declared_secrets import add_executor
from testdriver.record.masking import hide_note, hide_verdict
from testdriver.transport.signals import Stop

_DIAGNOSTICS_KEPT = 200
# A worker's threads must not run a set-up command side by side.
_PREPARING = threading.Lock()


@dataclass(frozen=True)
class WorkerSetup:
    """What all chunks for one executor share. Equal for one run only, so that a worker probes once a run."""

    run_id: str
    name: str
    executor: Executor = field(compare=False)
    settings: DriverSettings = field(compare=False)


@dataclass(frozen=True)
class Chunk:
    """Tests for one worker. `canary` is a test that the executor has answered before."""

    type: str
    compare: Any
    block: Block
    version: dict[str, Any]
    canary: Test | None
    verifier: Verifier | None = None
    inputs: Inputs = field(default_factory=Inputs)


@dataclass
class ChunkResults:
    """The worker's ResultSink and Listener. Tests are named by their position in the chunk."""

    refused: Probe | None = None
    calls: list[tuple[Outcome | None, list[int], list[Any]]] = field(default_factory=list)
    notes: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: list[str] = field(default_factory=list)
    finished: int = 0
    failed: int = 0
    slowest: list[tuple[float, int]] = field(default_factory=list)
    last_answered: Test | None = None
    gave_up: str = ""

    def describe(self, info: SectionInfo) -> None:
        pass

    def passed(self, indices: Sequence[int]) -> None:
        self.calls.append((Outcome.PASS, list(indices), []))

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        self.calls.append((outcome, list(indices), list(actuals)))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        rows = list(verdicts)
        self.calls.append((None, [index for index, _ in rows], [verdict for _, verdict in rows]))

    def progress(self, finished: int, failed: int) -> None:
        self.finished += finished
        self.failed += failed

    def diagnostic(self, executor: str, text: str) -> None:
        if len(self.diagnostics) < _DIAGNOSTICS_KEPT:
            self.diagnostics.append(text)

    def note(self, topic: str, **fields: Any) -> None:
        # An incident names tests by their positions in the chunk.
        self.notes.append({"topic": topic} | {key: value for key, value in fields.items() if key != "incident"})


def _state(setup: WorkerSetup) -> ExecutorState:
    with _PREPARING:
        return _prepared(setup)


@lru_cache(maxsize=32)
def _prepared(setup: WorkerSetup) -> ExecutorState:
    try:
        executor = setup.executor.prepared()
    except UserError as error:
        return ExecutorState(setup.executor, Probe(problem=error.message))
    return ExecutorState(executor, probe_version(executor, setup.settings.timeout, Stop()))


def probe_here(setup: WorkerSetup) -> Probe:
    return replace(_state(setup).probe, exported={})


def _hide_what_is_private_here(results: ChunkResults, executor: Executor, block: Block) -> None:
    """The driver knows neither what a worker inherits, nor what the set-up command exports there."""
    mask = Mask()
    add_executor(executor.as_json(), mask)
    if not mask.may_be_in(repr([results.calls, results.notes]).encode(errors="backslashreplace")):
        return
    tests = [b"\n".join(pair) for pair in zip(block.requests(), block.expected(), strict=True)]
    for outcome, indices, values in results.calls:
        for place, (index, value) in enumerate(zip(indices, values, strict=False)):
            test = partial(tests.__getitem__, index)
            if outcome:
                values[place] = mask.hide(value, test, is_answer=True)
            else:
                values[place] = Verdict(**hide_verdict(msgspec.structs.asdict(value), mask, test))
    results.notes = [hide_note(note, mask) for note in results.notes]


def run_chunk(setup: WorkerSetup, chunk: Chunk) -> ChunkResults:
    state = _state(setup)
    if state.probe.problem or state.probe.version != chunk.version:
        return ChunkResults(refused=probe_here(setup))
    results = ChunkResults()
    run = RunContext(replace(setup.settings, jobs=1), results, Stop())
    task = Task(state, chunk.type, chunk.compare, TestQueue([chunk.block]), results, run, chunk.verifier, chunk.inputs)
    if chunk.canary:
        task.answered((chunk.block.count, *chunk.canary[1:]))
    run_tasks([task], run)
    results.calls = [call for call in results.calls if call[1]]
    _hide_what_is_private_here(results, setup.executor, chunk.block)
    results.slowest, results.last_answered = task.slowest, task.last_answered
    results.gave_up = task.gave_up or state.cannot_start
    return results
