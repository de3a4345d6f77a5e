"""Runs tasks on a fixed number of jobs, each a thread that drives one process at a time."""

import threading
from collections.abc import Sequence

from testdriver.driver.job import Job
from testdriver.driver.session import TICK_SECONDS
from testdriver.driver.task import RunContext, Task
from testdriver.driver.without import settle_opted_out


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
            self.errors.append(error)
            self._run.stop.request("aborted", str(error))

    def _next_task(self) -> Task | None:
        with self._changed:
            while True:
                if ready := [t for t in self._tasks if (t.queue.size or t.queue.growing) and not t.halted]:
                    task = min(ready, key=lambda task: task.jobs)
                    task.job_joined()
                    return task
                if not any(task.jobs for task in self._tasks):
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
    jobs = min(run.settings.jobs, sum(task.queue.size for task in tasks))
    threads = [threading.Thread(target=scheduler.work, name=f"job-{number}") for number in range(jobs)]
    for thread in threads:
        thread.start()
    for thread in threads:
        # A signal may wake another thread, while only this one can run its handler.
        while thread.is_alive():
            thread.join(TICK_SECONDS)
    if scheduler.errors:
        raise scheduler.errors[0]
