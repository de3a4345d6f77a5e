"""Runs one stage: its planned suites through its executors, into the record."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from testdriver.core.metadata import SectionInfo, SlowTest
from testdriver.datarun.plan import Assignment
from testdriver.datarun.same_errors import CountingSink, SameErrors
from testdriver.datarun.skipped import leaving_out, skipped_tests
from testdriver.datarun.streaming_load import HeldResults, reading_on
from testdriver.driver.batch import label_of
from testdriver.driver.executor import Executor
from testdriver.driver.kinds import describe_executor
from testdriver.driver.probe import Probe, probe_version
from testdriver.driver.queue import TestQueue
from testdriver.driver.scheduler import run_tasks
from testdriver.driver.settings import DriverSettings
from testdriver.driver.suite_verifier import verifier_of
from testdriver.driver.task import ExecutorState, RunContext, Task
from testdriver.driver.versions import is_unconfirmed
from testdriver.record.writer import RecordWriter, SectionWriter
from testdriver.reports.progress import Progress
from testdriver.run.producer import Run
from testdriver.transport.signals import Stop

Runner = Callable[[Sequence[Task], RunContext], None]
Prober = Callable[[Executor, float, Stop], Probe]


@dataclass(frozen=True)
class ResumedSection:
    """A section that an earlier attempt began. `unfinished` has a byte for each test: 1 if it has no outcome yet."""

    id: int
    unfinished: bytes
    seconds: float


class Probes:
    """Asks for versions in the background, while the suites load."""

    def __init__(self, executors: Sequence[Executor], timeout: float, ask: Prober = probe_version) -> None:
        self._probe = ask
        self._cancel = Stop()
        self._results: dict[str, Probe | Exception] = {}
        self._thread = threading.Thread(target=self._ask, args=(executors, timeout))
        self._thread.start()

    def _ask(self, executors: Sequence[Executor], timeout: float) -> None:
        for executor in executors:
            if not self._cancel.requested:
                try:
                    self._results[executor.name] = self._probe(executor, timeout, self._cancel)
                except Exception as error:
                    self._results[executor.name] = error
        for executor in [executor for executor in executors if executor.setup][:-1]:
            first = self._results.get(executor.name)
            if executor.required_version and isinstance(first, Probe) and not first.problem:
                try:
                    self._ask_again(executor, first, timeout)
                except Exception as error:
                    self._results[executor.name] = error

    def _ask_again(self, executor: Executor, first: Probe, timeout: float) -> None:
        """A later set-up command may have installed another version in the same place."""
        again = self._probe(replace(executor.with_variables(first.exported), setup=""), timeout, self._cancel)
        if again.version.get("platformVersion") != first.version.get("platformVersion") and not self._cancel.requested:
            first.problem = "a later set-up command replaced it; give each version a place of its own"

    def wait(self, stop: Stop) -> dict[str, Probe]:
        while self._thread.is_alive() and not stop.requested:
            self._thread.join(0.05)
        self._finish()
        probes = {}
        for name, result in self._results.items():
            if isinstance(result, Exception):
                raise result
            probes[name] = result
        return probes

    def __enter__(self) -> "Probes":
        return self

    def __exit__(self, *exception: object) -> None:
        self._finish()
        for result in self._results.values():
            if isinstance(result, Probe) and (link := result.take_open_link()):
                link.close()

    def _finish(self) -> None:
        self._cancel.request("stopped", "")
        self._thread.join()


class _Listener:
    def __init__(self, record: RecordWriter, progress: Progress) -> None:
        self.note = record.note
        self.progress = progress.advance
        self.diagnostic = progress.diagnostic


def write_plan(
    assignments: Sequence[Assignment], record: RecordWriter, settings: DriverSettings
) -> list[SectionWriter]:
    suite_ids: dict[int, int] = {}
    sections = []
    for assignment in assignments:
        suite, executor = assignment.suite, assignment.executor
        if id(suite) not in suite_ids:
            suite_ids[id(suite)] = record.add_suite(suite.type, suite.blocks, suite.info)
            if suite.info.warning:
                record.note("warning", message=suite.info.warning)
        info = describe_executor(executor).changed(raw_utf8=settings.raw_utf8)
        sections.append(record.add_section(executor.name, suite_ids[id(suite)], info))
    record.note("planned")
    return sections


def _state_of(executor: Executor, probe: Probe, record: RecordWriter, stop: Stop) -> ExecutorState:
    state = ExecutorState(executor, probe)
    if state.cannot_start:
        record.note("error", executor=executor.name, message=f"{executor.name} cannot start: {state.cannot_start}")
    elif not probe.version and not stop.requested:
        record.note("warning", executor=executor.name, message=f"{executor.name} did not answer #VERSION")
    elif is_unconfirmed(executor, probe.version) and not stop.requested:
        message = f"{executor.name} does not tell its version, so {executor.required_version} is taken on trust"
        record.note("warning", executor=executor.name, message=message)
    return state


def _close_section(task: Task, earlier_seconds: float) -> None:
    slowest = [SlowTest(label_of(task.queue.test_at(index).expected[0]), seconds) for seconds, index in task.slowest]
    not_run = ""
    if task.state.cannot_start:
        not_run = f"the executor cannot start: {task.state.cannot_start}"
    elif task.halted:
        not_run = task.gave_up or task.run.stop.reason
    task.sink.describe(SectionInfo(seconds=round(earlier_seconds + task.seconds, 3), slowest=slowest, not_run=not_run))


def run_stage(
    assignments: Sequence[Assignment],
    settings: DriverSettings,
    run: Run,
    progress: Progress,
    *,
    probes: Probes | None = None,
    retries: int = 0,
    runner: Runner = run_tasks,
    resumed: Sequence[ResumedSection] | None = None,
) -> None:
    """Writes the plan and runs it. With `resumed`, one for each assignment, the plan is in the record already."""
    record, stop = run.record, run.stop
    executors = list({assignment.executor.name: assignment.executor for assignment in assignments}.values())
    suites = [assignment.suite for assignment in assignments]
    unfinished = [section.unfinished for section in resumed] if resumed else [None] * len(suites)
    skipped = [skipped_tests(suite) for suite in suites]
    masks = [leaving_out(mask, own, suite.total) for mask, own, suite in zip(unfinished, skipped, suites, strict=True)]
    queues = [TestQueue(suite.blocks, mask, bool(suite.unread)) for suite, mask in zip(suites, masks, strict=True)]
    sinks = [HeldResults() for _ in assignments]
    errors = {executor.name: SameErrors(executor) for executor in executors}
    counting = [CountingSink(sink, errors[a.executor.name]) for a, sink in zip(assignments, sinks, strict=True)]
    sections: list[SectionWriter] = []

    def open_sections() -> None:
        if resumed:
            sections.extend(SectionWriter(record, section.id) for section in resumed)
        else:
            sections.extend(write_plan(assignments, record, settings))
        progress.add_to_total(sum(queue.total for queue in queues))
        for sink, section, own in zip(sinks, sections, skipped, strict=True):
            section.verdicts(own.items())
            sink.release(section)

    with probes or Probes(executors, settings.timeout) as asking, reading_on(suites, queues, stop, open_sections):
        answers = asking.wait(stop)
        states = {e.name: _state_of(e, answers.get(e.name, Probe()), record, stop) for e in executors}
        context = RunContext(settings, _Listener(record, progress), stop)
        tasks = [
            Task(
                states[a.executor.name],
                a.suite.type,
                a.suite.info.compare,
                queue,
                sink,
                context,
                verifier_of(a.suite.info),
            )
            for a, queue, sink in zip(assignments, queues, counting, strict=True)
        ]
        for task in tasks:
            if task.state.probe.version:
                task.sink.describe(SectionInfo(version=task.state.probe.version))
        runner(tasks, context)
    if retries:
        from testdriver.datarun.retries import retry_failures

        retry_failures(tasks, [section.id for section in sections], record, retries, runner)
    for number, task in enumerate(tasks):
        _close_section(task, resumed[number].seconds if resumed else 0.0)
    for name, counted in errors.items():
        if warning := counted.warning():
            record.note("warning", executor=name, message=warning)
