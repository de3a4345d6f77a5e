"""Runs one stage: its planned suites through its executors, into the record."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from testdriver.core.doubts import Doubt
from testdriver.core.metadata import SectionInfo, SlowTest
from testdriver.core.results import Outcome
from testdriver.datarun.absent_fields import absent_fields
from testdriver.datarun.advice import Silences
from testdriver.datarun.building import probe_of_programs
from testdriver.datarun.evidence import EvidenceSearch
from testdriver.datarun.plan import Assignment
from testdriver.datarun.probes import Probes
from testdriver.datarun.refusals import Answers, unproven_refusals
from testdriver.datarun.skipped import leaving_out, skipped_tests
from testdriver.datarun.streaming_load import HeldResults, reading_on
from testdriver.datarun.versions import versions_that_are_one
from testdriver.driver.executors.kinds import describe_executor
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import Runner, run_tasks
from testdriver.driver.jobs.task import ExecutorState, RunContext, Task
from testdriver.driver.probe import Probe, is_unconfirmed
from testdriver.driver.replies.batch import label_of
from testdriver.driver.settings import DriverSettings
from testdriver.driver.sources import source_digests
from testdriver.driver.verifier import verifier_of
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter, SectionWriter
from testdriver.reports.progress import Progress
from testdriver.run.producer import Run
from testdriver.transport.signals import Stop


class ResumedSection(Struct, frozen=True):
    """A section that an earlier attempt began. `unfinished` has a byte for each test: 1 if it has no outcome yet."""

    id: int
    unfinished: bytes
    seconds: float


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
            for doubt in suite.info.doubts:
                record.doubt(doubt)
        info = describe_executor(executor).changed(raw_utf8=settings.raw_utf8)
        sections.append(record.add_section(executor.name, suite_ids[id(suite)], info))
    record.note("planned")
    return sections


def _admit(tasks: Sequence[Task], probe: Probe, record: RecordWriter, stop: Stop) -> None:
    """Records what an executor said to #VERSION and what its code is, and lets its tasks begin."""
    state, executor = tasks[0].state, tasks[0].state.executor
    probe = probe_of_programs(tasks, probe)
    sources = {} if stop.requested or probe.problem else source_digests(executor)
    if probe.version or sources:
        for task in tasks:
            task.sink.describe(SectionInfo(version=probe.version, sources=sources))
    state.was_asked(probe)
    if state.cannot_start:
        record.note("error", executor=executor.name, message=f"{executor.name} cannot start: {state.cannot_start}")
    elif not probe.version and not stop.requested:
        record.note("warning", executor=executor.name, message=f"{executor.name} did not answer #VERSION")
    elif is_unconfirmed(executor, probe.version) and not stop.requested:
        message = f"{executor.name} does not tell its version, so {executor.required_version} is taken on trust"
        record.note("warning", executor=executor.name, message=message)


def _close_section(task: Task, earlier_seconds: float) -> None:
    slowest = [SlowTest(label_of(task.queue.test_at(index).expected[0]), seconds) for seconds, index in task.slowest]
    not_run = ""
    if task.state.cannot_start:
        not_run = f"the executor cannot start: {task.state.cannot_start}"
    elif task.halted:
        not_run = task.gave_up or task.run.stop.reason
    task.sink.describe(SectionInfo(seconds=round(earlier_seconds + task.seconds, 3), slowest=slowest, not_run=not_run))


def _run_when_asked(
    tasks: Sequence[Task], probes: Probes, runner: Runner, record: RecordWriter, progress: Progress
) -> None:
    """Executors that were asked side by side begin as they answer. Others wait until all have."""
    context = tasks[0].run
    silences = Silences(probes, tasks, progress.say)
    unready: dict[str, list[Task]] = {}
    for task in tasks:
        unready.setdefault(task.name, []).append(task)

    def admit_all() -> None:
        answers = probes.wait(context.stop, silences.check)
        for name in list(unready):
            _admit(unready.pop(name), answers.get(name, Probe()), record, context.stop)

    def meanwhile() -> None:
        silences.check()
        for name, probe in probes.so_far().items():
            if name in unready:
                _admit(unready.pop(name), probe, record, context.stop)

    context.meanwhile = meanwhile
    if not probes.are_side_by_side:
        admit_all()
    runner(tasks, context)
    admit_all()


def _recall_passes(answers: Sequence[Answers], resumed: Sequence[ResumedSection], record: RecordWriter) -> None:
    """One pass from before the interruption is enough: it is a result, or else it calls for evidence."""
    sections = Record(record.folder).sections
    for seen, section in zip(answers, resumed, strict=True):
        for result in islice(sections[section.id].results([Outcome.PASS]), 1):
            seen.note(result)


def _doubts(answers: dict[Task, Answers], search: EvidenceSearch) -> Iterator[Doubt]:
    """Those that take all of an executor's results to see."""
    states = {task.name: task.state for task in answers}
    yield from versions_that_are_one(list(states.values()))
    for name, state in states.items():
        own = {task: seen for task, seen in answers.items() if task.name == name}
        yield from absent_fields(state.executor, search.data)
        for task, seen in own.items():
            yield from unproven_refusals(task, seen, search)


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
    search: EvidenceSearch | None = None,
) -> list[Task]:
    """Writes the plan and runs it. With `resumed`, one for each assignment, the plan is in the record already.

    With `search`, the results are held against its data at the end, and the record gets the doubts that arise.
    """
    record, stop = run.record, run.stop
    assignments = [assignment.fitted() for assignment in assignments]
    executors = list({assignment.executor.name: assignment.executor for assignment in assignments}.values())
    suites = [assignment.suite for assignment in assignments]
    unfinished = [section.unfinished for section in resumed] if resumed else [None] * len(suites)
    skipped = [skipped_tests(assignment.suite, assignment.executor) for assignment in assignments]
    masks = [leaving_out(mask, own, suite.total) for mask, own, suite in zip(unfinished, skipped, suites, strict=True)]
    queues = [TestQueue(suite.blocks, mask, bool(suite.unread)) for suite, mask in zip(suites, masks, strict=True)]
    sinks = [HeldResults() for _ in assignments]
    answers = list(map(Answers, sinks))
    if resumed:
        _recall_passes(answers, resumed, record)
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
        states = {e.name: ExecutorState(e, Probe(), is_ready=False) for e in executors}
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
                a.executor.inputs,
            )
            for a, queue, sink in zip(assignments, queues, answers, strict=True)
        ]
        _run_when_asked(tasks, asking, runner, record, progress)
    if retries:
        from testdriver.datarun.retries import retry_failures

        retry_failures(tasks, [section.id for section in sections], record, retries, runner)
    for number, task in enumerate(tasks):
        _close_section(task, resumed[number].seconds if resumed else 0.0)
    if search:
        for doubt in _doubts(dict(zip(tasks, answers, strict=True)), search):
            record.doubt(doubt)
    return tasks
