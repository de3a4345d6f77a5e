"""Runs tasks on jobs, each a thread that drives one process at a time."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence

from testdriver.core.results import Outcome, Verdict
from testdriver.core.tags import all_tags
from testdriver.driver.jobs.auto_jobs import MEASURE_SECONDS, AutoJobs, Reading
from testdriver.driver.jobs.job import Job
from testdriver.driver.jobs.session import TICK_SECONDS
from testdriver.driver.jobs.task import RunContext, Task

# What runs tasks: `run_tasks`, or a cluster.
Runner = Callable[[Sequence[Task], RunContext], None]


def settle_opted_out(task: Task) -> None:
    """Takes those tests out of a queue that no job has taken from yet, and records them."""
    without = task.state.executor.without
    if not without:
        return
    tests = (test for block in task.queue.blocks for test in zip(block.labels(), block.tags(), strict=True))
    reasons = {}
    for index, (label, own) in enumerate(tests):
        if lacking := [tag for tag in all_tags(label, own) if tag in without]:
            reasons[index] = f"without {lacking[0]}: {without[lacking[0]]}"
    if left_out := task.queue.leave_out(reasons):
        task.sink.verdicts((index, Verdict(Outcome.UNSUPPORTED, reason=reasons[index])) for index in left_out)
        task.finished(len(left_out), 0)


class _Scheduler:
    def __init__(self, tasks: Sequence[Task], run: RunContext) -> None:
        self._tasks = tasks
        self._run = run
        self._changed = threading.Condition()
        self.errors: list[BaseException] = []

    def work(self) -> None:
        try:
            while task := self._next_task():
                try:
                    Job(task).work()
                finally:
                    self._leave(task)
        except BaseException as error:
            self.abort(error)

    def abort(self, error: BaseException) -> None:
        self.errors.append(error)
        self._run.stop.request("aborted", str(error))

    def reading(self) -> Reading:
        return Reading(
            self._run.clock(),
            time.process_time(),
            done=sum(task.done for task in self._tasks),
            waiting=sum(task.unfinished for task in self._tasks if task.state.is_ready and not task.halted),
            startup=max((task.state.buffering.startup for task in self._tasks if task.jobs), default=0.0),
        )

    def _next_task(self) -> Task | None:
        with self._changed:
            while True:
                going = [task for task in self._tasks if not task.halted]
                # An executor that is being asked for its version takes the place of a job.
                starting = {task.name for task in going if not task.state.is_ready}
                jobs_of: Counter[str] = Counter()
                for task in self._tasks:
                    jobs_of[task.name] += task.jobs
                ready = [task for task in going if task.state.is_ready and (task.queue.size or task.queue.growing)]
                if ready and jobs_of.total() + len(starting) < self._run.settings.jobs:
                    # Executors come first, so that a slow one with many suites does not get every job.
                    task = min(ready, key=lambda task: (jobs_of[task.name], task.jobs))
                    task.job_joined()
                    return task
                if not jobs_of.total() and not starting:
                    return None
                # A busy job may yet give tests back.
                with self._run.idling():
                    self._changed.wait(TICK_SECONDS)

    def _leave(self, task: Task) -> None:
        with self._changed:
            task.job_left()
            self._changed.notify_all()


def run_tasks(tasks: Sequence[Task], run: RunContext) -> None:
    """Returns when every test has an outcome or cannot get one; no process is left by then."""
    for task in tasks:
        settle_opted_out(task)
    scheduler = _Scheduler(tasks, run)
    most = min(run.settings.jobs, sum(task.queue.size for task in tasks))
    executors = len({task.name for task in tasks})
    wanted = AutoJobs(min(most, executors) if run.settings.auto_jobs else most, most)
    threads: list[threading.Thread] = []
    while True:
        while len(threads) < wanted.jobs:
            threads.append(threading.Thread(target=scheduler.work, name=f"job-{len(threads)}"))
            threads[-1].start()
        if not (working := [thread for thread in threads if thread.is_alive()]):
            break
        # A signal may wake another thread, while only this one can run its handler.
        working[0].join(MEASURE_SECONDS if wanted.jobs < most else TICK_SECONDS)
        try:
            run.meanwhile()
        except Exception as error:
            scheduler.abort(error)
        if wanted.jobs < most:
            wanted.observe(scheduler.reading())
    if scheduler.errors:
        raise scheduler.errors[0]
