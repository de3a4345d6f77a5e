"""The data run: suites through executors."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import sub
from typing import ClassVar

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.text import did_you_mean
from testdriver.datarun.advice import cpu_seconds, would_gain_from_jobs
from testdriver.datarun.building import with_programs
from testdriver.datarun.evidence import EvidenceSearch
from testdriver.datarun.plan import Assignment, plan_run
from testdriver.datarun.probes import Prober, Probes
from testdriver.datarun.request import DataRequest
from testdriver.datarun.stage import ResumedSection, run_stage
from testdriver.datarun.whole_data import WholeData
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.scheduler import Runner, run_tasks
from testdriver.driver.jobs.task import Task
from testdriver.driver.probe import Probe, probe_version
from testdriver.record.reader import Record
from testdriver.reports.progress import Progress
from testdriver.run.producer import Producer, Run
from testdriver.suites.icu_version import icu_mismatch
from testdriver.transport.signals import Stop


def _warn_of_icu_versions(plan: list[Assignment], probes: dict[str, Probe], run: Run) -> None:
    warnings = (
        icu_mismatch(each.executor.name, probes.get(each.executor.name, Probe()).version or {}, each.suite.info)
        for each in plan
    )
    for warning in dict.fromkeys(filter(None, warnings)):
        run.record.note("warning", message=warning)


def _unused_opt_outs(plan: list[Assignment], may_lack_suites: bool) -> Iterator[str]:
    """The tags in a `without` that no test has. Where the run leaves suites out, only likely misspellings."""
    for name, executor in {each.executor.name: each.executor for each in plan}.items():
        present = {tag for each in plan if each.executor.name == name for tag in each.tags}
        for tag in sorted(set(executor.without) - present):
            hint = did_you_mean(tag, sorted(present - set(executor.without)))
            if hint or not may_lack_suites:
                yield f"{name} goes without the tag '{tag}', which no test has. {hint}".strip()


class DataRun(Producer):
    """Runs a DataRequest. The first stage's executors are asked for their versions while the suites are read."""

    needs_expectations: ClassVar[bool] = True
    # Whether the answers are to become expectations.
    takes_answers: ClassVar[bool] = False

    def __init__(self, request: DataRequest, streams_suites: bool = True) -> None:
        """With `streams_suites`, tests of a large suite may start before all of it is read; see streaming_load.py."""
        self.request = replace(request, settings=replace(request.settings, allows_flaky=request.retries > 0))
        self._streams_suites = streams_suites and len(request.stages) == 1 and not request.cluster
        self._streams_suites &= not request.failed_first
        self._ask: Prober = partial(probe_version, keep_link=self._can_keep_link())
        self._runner: Runner = run_tasks
        self._resumed: list[ResumedSection] | None = None
        # By their ids, the sections in which every input got the same answer.
        self.with_one_answer: dict[int, Doubt] = {}

    def _can_keep_link(self) -> bool:
        """Whether tests can go to the process that told its version, which saves a start.

        Not with several executors, whose processes would wait side by side; nor in DDT's batches, which never
        held #VERSION.
        """
        stages = self.request.stages
        is_alone = len(stages) == 1 and len(stages[0].executors) == 1
        return is_alone and not (stages[0].per_process or self.request.settings.per_process)

    def _start_asking(self, executors: Sequence[Executor]) -> Probes:
        settings = self.request.settings
        return Probes(executors, settings.timeout, self._ask, jobs=1 if self.request.cluster else settings.jobs)

    def _plan(self, streaming_load: bool) -> list[list[Assignment]]:
        request, settings = self.request, self.request.settings
        return [
            plan_run(
                stage.executors,
                stage.data,
                stage.types,
                request.selection,
                request.exact,
                needs_expectations=self.needs_expectations and settings.verify and not settings.verifier,
                streaming_load=streaming_load,
            )
            for stage in request.stages
        ]

    def planned_tests(self) -> Iterator[tuple[str, str, str]]:
        for assignment in chain.from_iterable(self._plan(streaming_load=False)):
            yield from ((assignment.executor.name, assignment.suite.type, label) for label in assignment.suite.labels())

    def prepare(self, resources: ExitStack) -> None:
        request, settings = self.request, self.request.settings
        if request.cluster:
            from testdriver.driver.jobs.cluster import connect

            cluster = resources.enter_context(connect(request.cluster, settings))
            self._ask, self._runner = cluster.probe, cluster.run
        self._probes = resources.enter_context(self._start_asking(request.stages[0].executors))
        self._plans = list(map(with_programs, self._plan(self._streams_suites)))
        if request.failed_first:
            from testdriver.datarun.rerun import failed_first, failures_of

            failures = failures_of(Record(request.failed_first))
            self._plans = [failed_first(plan, failures) for plan in self._plans]
        # Now, since it may read the very record that this run replaces.
        self._notes = request.exact.review(self._assignments) if request.exact else []
        self._notes += [doubt.as_note() for doubt in request.doubts]
        for stage, plan in zip(request.stages, self._plans, strict=True):
            is_narrowed = bool(stage.types or request.exact or request.selection.names_tests)
            self._notes += [{"topic": "warning", "message": text} for text in _unused_opt_outs(plan, is_narrowed)]

    @property
    def _assignments(self) -> list[Assignment]:
        return [assignment for plan in self._plans for assignment in plan]

    def executor_names(self) -> list[str]:
        return [assignment.executor.name for assignment in self._assignments]

    @property
    def is_still_checking(self) -> bool:
        return any(assignment.suite.unread for assignment in self._assignments)

    def resume(self, earlier: Record) -> bool:
        from testdriver.datarun.resume import check_executors, sections_to_resume

        if self.request.coverage:
            raise UserError("--coverage would measure only the rest of a resumed run", "Start a new run.")
        if earlier.notes("planned"):
            self._resumed = sections_to_resume(earlier, self._plans[0], self._probes.wait(Stop()))
            warnings = check_executors(earlier, self._plans[0], self.request.settings)
            self._notes += [{"topic": "warning", "message": warning} for warning in warnings]
        return self._resumed is not None

    def _doubt_single_answers(self, tasks: Sequence[Task], search: EvidenceSearch, run: Run) -> None:
        if self.takes_answers or any(task.inputs.streams for task in tasks):
            from testdriver.datarun.one_answer import one_answer_for_all

            for task, section in zip(tasks, Record(run.record.folder).sections[-len(tasks) :], strict=True):
                if doubt := one_answer_for_all(task, section, search, self.takes_answers):
                    self.with_one_answer[section.id] = doubt
                    run.record.doubt(doubt)

    def after_stage(self, tasks: Sequence[Task], run: Run) -> None:
        """For a subclass that has more to ask of the executors. The tasks are those of the record's last sections."""

    def run(self, run: Run) -> None:
        request = self.request
        for note in self._notes:
            run.record.note(**note)
        wrappers = tuple(attachment.wrap_link for attachment in run.attachments)
        probes = self._probes
        with Progress(request.quiet, request.on_progress) as progress:
            for number, (stage, plan) in enumerate(zip(request.stages, self._plans, strict=True)):
                if number:
                    probes = self._start_asking(() if run.stop.requested else stage.executors)
                per_process = request.settings.per_process or stage.per_process
                settings = replace(request.settings, per_process=per_process, wrappers=wrappers)
                cpu_before = cpu_seconds()
                data = WholeData(stage, plan, is_selected=bool(request.exact or not request.selection.takes_all))
                search = EvidenceSearch(data, self._runner, progress.say)
                tasks = run_stage(
                    plan,
                    settings,
                    run,
                    progress,
                    probes=probes,
                    retries=request.retries,
                    runner=self._runner,
                    resumed=self._resumed,
                    search=search,
                )
                self._doubt_single_answers(tasks, search, run)
                self.after_stage(tasks, run)
                _warn_of_icu_versions(plan, probes.wait(run.stop), run)
                spent = map(sub, cpu_seconds(), cpu_before)
                if request.suggests_jobs and would_gain_from_jobs(tasks, *spent):
                    progress.say("note: cores were idle. If executors can run twice at once, try --jobs auto")
        if request.coverage and not run.stop.signal:
            request.coverage.write([task.state.executor.changed(inputs=task.inputs) for task in tasks], run.record)
