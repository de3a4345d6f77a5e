"""Finds, and tries, a shell line that shows one result of a run again."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.errors import UserError
from testdriver.core.exactjson import loads
from testdriver.core.replies import judge
from testdriver.core.results import FAILURES, MISSING, Case, Outcome, Result, Verdict
from testdriver.core.sequences import SAVED, read_annotation
from testdriver.core.shrink import shrink
from testdriver.core.stand_ins import PROJECT
from testdriver.core.text import plural
from testdriver.driver.exchange import SEARCH_BUDGET, Exchange
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.kinds import described_executor
from testdriver.driver.executors.repro_line import (
    as_sent,
    own_line,
    recorded_test,
    repro_command,
    shared_line,
)
from testdriver.driver.executors.setup import set_up
from testdriver.driver.executors.shell_lines import naming_variables, print_tests, printable
from testdriver.driver.jobs.sequences.alone import Step, run_steps
from testdriver.driver.jobs.task import ExecutorState
from testdriver.driver.probe import Probe
from testdriver.driver.replies import protocol
from testdriver.driver.settings import DEFAULT_TIMEOUT, DriverSettings
from testdriver.driver.verifier import verifier_of
from testdriver.files.guard import FileKind, Target
from testdriver.project.recorded import RecordedValues
from testdriver.record.layout import OUTCOMES
from testdriver.record.masking import hide_verdict
from testdriver.record.reader import Record, Section
from testdriver.repro.steps import requests_of, steps_up_to
from testdriver.run.joining import timeout_of
from testdriver.suites.declared.source import input_file
from testdriver.transport.link import SHELL_CANNOT_RUN
from testdriver.transport.signals import Stop
from testdriver.transport.system import system
from testdriver.triage.answers import same_answer

_FATAL = (Outcome.CRASH, Outcome.TIMEOUT)
_REQUESTS = FileKind("list of requests", rb'\{"')
_INLINE_BYTES = 8000
_LINGER_SECONDS = 2


@dataclass
class Reproduction:
    """A shell line, and the `labels` of the tests that it sends. `confirmed` is None if it was not tried."""

    command: str
    labels: list[str] = field(default_factory=list)
    confirmed: bool | None = None
    remark: str = ""


def incident_of(record: Record, section: Section, index: int) -> dict[str, Any] | None:
    """The note on a process that died at this test, although the test passes by itself."""
    notes = (
        n for n in record.notes("warning") if (n.get("executor"), n.get("type")) == (section.executor, section.type)
    )
    return next((note["incident"] for note in notes if note.get("incident", {}).get("index") == index), None)


def line_for_input(record: Record, section: Section, result: Result) -> str:
    """The line for an input that is not the recorded test's. Empty where a line could only name that test."""
    described, folder = described_executor(section.info), Path(record.settings.folder)
    executor = described and RecordedValues(record).to_show(described)
    test = recorded_test(section, result, None if folder.resolve() == Path.cwd() else folder)
    return (executor and own_line(executor, test, result)) or ""


def _is_own_answer(result: Result) -> bool:
    """Whether the executor's reply was wrong, and not missing, unreadable or impossible to judge."""
    if result.outcome is Outcome.ERROR:
        return result.actual is MISSING and not result.protocol_error
    return result.outcome is Outcome.FAIL


class Reproducer:
    """Reproduces results of one section. Without `timeout`, the limit is the one that the run had."""

    def __init__(
        self,
        record: Record,
        section: Section,
        timeout: float | None,
        progress: Callable[[str], None],
        words_of_run: Callable[[], list[str]],
    ) -> None:
        self._words_of_run = words_of_run
        self._record, self._section, self._progress = record, section, progress
        limits = (timeout, timeout_of(section.info, record.settings))
        self._timeout = next((limit for limit in limits if limit is not None), DEFAULT_TIMEOUT)
        self._described = described_executor(section.info)
        self._values = RecordedValues(record)
        # The executor as a shell can start it, if a shell can.
        self._shown = self._values.to_show(self._described) if self._described and system.HAS_POSIX_SHELL else None
        if self._shown and self._shown.checkouts:
            # Only the driver builds a checkout again, so after an edit any other line would show the old code.
            self._shown = None
        folder = Path(record.settings.folder)
        self._elsewhere = None if folder.resolve() == Path.cwd() else folder

    def reproduce(self, result: Result, search: bool = True) -> Reproduction:
        if self._section.suite.earlier_steps(result.index):
            return self._after_earlier_steps(result, search)
        if not (self._described and self._described.process):
            return self._without_pipe(result, search)
        if search and (incident := incident_of(self._record, self._section, result.index)):
            return self._after_incident(result, (index for span in incident["sent"] for index in range(*span)))
        # The driver blames a test for a crash or a timeout only after it has tried that test alone.
        if search and _is_own_answer(result):
            return self._wrong_answer(result)
        return self._feeding(result, self._requests([result.index]))

    def line_for_steps(self, result: Result, steps: list[Step]) -> Reproduction:
        """Where a pipe cannot feed the steps, the line has the driver run the test after all its earlier steps."""
        requests = requests_of(self._section, steps)
        if requests and self._described and self._described.process:
            return self._feeding(result, requests)
        return Reproduction(self._from_here(result) or "", [loads(request)["label"] for request, _, _ in steps])

    def _after_earlier_steps(self, result: Result, search: bool) -> Reproduction:
        """The expectation holds only after all of them, so only those that change nothing are left out."""
        *earlier, own = steps_up_to(self._section, result.index)
        steps = [*(step for step in earlier if not read_annotation(step[2]).only_reads), own]
        remark = f"It comes after {plural(len(steps) - 1, 'earlier step')}."
        if not search or result.outcome not in FAILURES:
            return replace(self.line_for_steps(result, steps), remark=remark)
        info, stop = self._section.suite.info, Stop()
        state = ExecutorState(self._executor, Probe())
        verifier = verifier_of(info, Path(self._record.settings.folder))
        settings = DriverSettings(timeout=self._timeout, verifier=verifier, raw_utf8=self._section.info.raw_utf8)
        # A fault in the executor may let a step change the state although it should only read.
        for tried in dict.fromkeys([tuple(steps), (*earlier, own)]):
            again = run_steps(state, tried, info.compare, settings, stop)[-1]
            if again.outcome is result.outcome and (SAVED in again.details or self._is_same(again, result)):
                remark = f"It comes after {plural(len(tried) - 1, 'earlier step')}."
                return replace(self.line_for_steps(result, list(tried)), confirmed=True, remark=remark)
        return replace(self.line_for_steps(result, steps), confirmed=False, remark="It gives another answer now.")

    def _debug_line(self, result: Result, *options: str) -> str:
        """For where a shell cannot do it alone: the driver feeds the test, and judges nothing."""
        return repro_command(self._section, result, str(self._record.folder), "--debug", *options)

    def _line(self, result: Result) -> str | None:
        section = self._section
        if self._described and not (self._shown or self._described.dials_in):
            return self._debug_line(result)
        source = input_file(section.suite.info, result.label, self._elsewhere or Path())
        test = recorded_test(section, result, self._elsewhere, source)
        if self._shown and (line := own_line(self._shown, test, result)):
            return line
        return self._from_here(result)

    def _from_here(self, result: Result) -> str | None:
        """The line of the reports, which starts from the project's folder, for the current one."""
        project = Path(self._record.mask.folders[PROJECT])
        line = shared_line(self._record, self._section, result)
        # The line may end in a comment, which must not swallow a closing bracket.
        return line and (
            line if project == Path.cwd() else printable(system.in_folder(line.partition("  # ")[0], project))
        )

    def _is_same(self, again: Verdict, result: Result) -> bool:
        """The recorded answer has stand-ins, so the new one gets them too."""
        test = partial(self._section.suite.test_at, result.index)
        hidden = hide_verdict({"actual": again.actual, "reason": again.reason}, self._values.mask, test)
        return same_answer(msgspec.structs.replace(again, **hidden), result)

    def _without_pipe(self, result: Result, tries: bool) -> Reproduction:
        """For a test that no process read from a pipe, as with `each`, a chain, or a scenario."""
        line = self._line(result)
        if line is None:
            return self._whole_run()
        tries = tries and self._described is not None and not self._described.dials_in
        if not tries or result.outcome not in (Outcome.FAIL, Outcome.ERROR, Outcome.CRASH):
            return Reproduction(line, [result.label])
        reply = self._try(self._requests([result.index])).replies.by_label.get(result.label)
        case = Case(result.label, result.input, result.expected, result.compare)
        again = judge(case, reply, reject_code=self._executor.reject_code) if reply else None
        confirmed = self._is_same(again, result) if again else result.outcome is Outcome.CRASH
        return Reproduction(line, [result.label], confirmed, "" if confirmed else "It gives another answer now.")

    def _whole_run(self) -> Reproduction:
        words = self._record.mask.reveal_folders(["testdriver", *self._words_of_run()])
        line = printable(system.in_folder(naming_variables(system.shell_line(words)), self._elsewhere))
        return Reproduction(line, remark="The line repeats the whole run, since this test cannot be run by itself.")

    def _requests(self, indices: Iterable[int]) -> list[bytes]:
        return [as_sent(self._section, request) for _, request, _ in self._section.suite.lines(indices)]

    def _harmless(self, indices: Iterable[int]) -> list[bytes]:
        return self._requests(index for index in indices if OUTCOMES[self._section.codes[index]] not in _FATAL)

    @cached_property
    def _executor(self) -> Executor:
        return set_up(self._values.executor(self._section))

    def _try(self, requests: list[bytes]) -> Exchange:
        """Does what the printed shell line does."""
        hint = "With --no-search the line is printed without being tried."
        try:
            with Exchange(self._executor) as trial:
                trial.send(b"\n".join([*requests, b""]))
                trial.say_exit()
                # An executor that never exits is not waited for.
                trial.wait(lambda so_far: so_far.replies.count >= len(requests), self._timeout)
            if trial.status in SHELL_CANNOT_RUN and not trial.replies.count:
                raise OSError(f"the shell cannot run {self._executor.text}")
        except OSError as error:
            raise UserError(f"{self._section.executor} cannot start here: {error}", hint) from None
        except UserError as error:
            raise UserError(error.message, hint) from None
        return trial

    def _after_incident(self, result: Result, sent: Iterable[int]) -> Reproduction:
        def dies(requests: list[bytes]) -> bool:
            trial = self._try(requests)
            return trial.replies.count < len(requests) and trial.status != 0

        requests = self._harmless(sent)
        if not dies(requests):
            remark = f"The process survived the same {plural(len(requests), 'test')} now, so chance may be the cause."
            return self._feeding(result, requests, False, remark)
        found = self._shortened(result, requests, dies, [])
        return replace(found, remark=f"That is from a second try; the first process died here. {found.remark}")

    def _wrong_answer(self, result: Result) -> Reproduction:
        test, case = self._requests([result.index]), Case(result.label, result.input, result.expected, result.compare)

        verifier = verifier_of(self._section.suite.info, Path(self._record.settings.folder))

        def shows(trial: Exchange) -> bool:
            reply = trial.replies.to_last()
            as_rejections, code = self._executor.takes_errors_for_rejections, self._executor.reject_code
            return reply is not None and self._is_same(
                judge(case, reply, verifier, errors_are_rejections=as_rejections, reject_code=code), result
            )

        alone = self._try(test)
        if shows(alone):
            return self._feeding(result, test, True)
        if not alone.replies.count and alone.status == 0:
            remark = "The executor drops its work on #EXIT, so the line holds that back."
            return self._feeding(result, test, None, remark, _LINGER_SECONDS)
        earlier = self._harmless(range(result.index))
        if not (earlier and shows(self._try(earlier + test))):
            return self._feeding(result, test, False, "It gives another answer now, alone and after the earlier tests.")
        return self._shortened(result, earlier, lambda part: shows(self._try(part + test)), test)

    def _shortened(
        self, result: Result, requests: list[bytes], fails: Callable[[list[bytes]], bool], last: list[bytes]
    ) -> Reproduction:
        self._progress(f"Searching {plural(len(requests), 'test')} for those that the failure needs…")
        found = shrink(requests, fails, SEARCH_BUDGET)
        needed, ending = found.items, "none can be left out"
        if not found.is_minimal:
            ending = f"fewer may do, but the search ends after {SEARCH_BUDGET.seconds:g} s"
        remark = f"It takes {plural(len(needed + last), 'test')} in one process; {ending}."
        return self._feeding(result, needed + last, True, remark)

    def _feeding(
        self, result: Result, requests: list[bytes], confirmed: bool | None = None, remark: str = "", linger: float = 0
    ) -> Reproduction:
        labels = [loads(request)["label"] for request in requests]
        if not self._shown:
            options = ["--send", self._saved(result, requests)] if labels != [result.label] else []
            return Reproduction(self._debug_line(result, *options), labels, confirmed, remark)
        if sum(map(len, requests)) <= _INLINE_BYTES or linger:
            source = print_tests(requests, linger)
        else:
            source = shlex.join(["cat", self._saved(result, requests)])
        line = f"{source} | {naming_variables(self._shown.launch_line(self._elsewhere))}"
        return Reproduction(printable(line), labels, confirmed, remark)

    def _saved(self, result: Result, requests: list[bytes]) -> str:
        file = self._record.folder.absolute() / f"repro-{self._section.id}-{result.index}.jsonl"
        Target(file, _REQUESTS).write(b"\n".join([*requests, protocol.EXIT]))
        return str(file)
