"""Runs features into a record: one section for each feature, one result for each scenario."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass, replace

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import FAILURES, Case, Outcome, Verdict
from testdriver.record.writer import CaseWriter, RecordWriter
from testdriver.run.attachment import Attachment
from testdriver.scenarios.browser_steps import Browsers
from testdriver.scenarios.builtin_steps import START, WAIT, compiled
from testdriver.scenarios.interpreter import Interpreter, InterpreterSetup, StepResult, first_ending
from testdriver.scenarios.model import DIRECTIVE, FEATURE, SCENARIO, WEB_SOCKETS, Feature, Scenario, Step
from testdriver.scenarios.network_steps import Network, NetworkPlan, network_steps
from testdriver.scenarios.process_steps import Processes
from testdriver.scenarios.server import ServerSetup, StepServer
from testdriver.scenarios.status import ENDINGS, Status
from testdriver.scenarios.transcript import Transcript
from testdriver.transport.signals import Stop

EXECUTOR = "scenarios"
_STOP_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class RunSetup:
    """`repro` gives the shell line that runs one scenario again. `partial` says that scenarios were left out.

    Each feature gets the `network` afresh, with `attachments` on its links.
    """

    server: ServerSetup
    interpreter: InterpreterSetup
    transcript: Transcript
    repro: Callable[[Scenario], str | None]
    partial: bool
    network: NetworkPlan | None = None
    attachments: Sequence[Attachment] = ()


def run_features(features: Sequence[Feature], setup: RunSetup, record: RecordWriter, stop: Stop) -> None:
    """Raises UserError if the server or a client cannot start. What has not finished by then is `not_run`."""
    info = SectionInfo(partial=setup.partial)
    sections = [record.add_cases(EXECUTOR, feature.name, _cases(feature), info) for feature in features]

    async def run_all() -> None:
        for feature, section in zip(features, sections, strict=True):
            await _FeatureRun(feature, setup, section).run()

    async def run_until_stopped() -> None:
        task = asyncio.create_task(run_all())
        while not task.done() and not stop.requested:
            await asyncio.wait([task], timeout=_STOP_POLL_SECONDS)
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    asyncio.run(run_until_stopped())


def _cases(feature: Feature) -> list[Case]:
    file = {"file": str(feature.path)}
    return [Case(s.name, file | ({"tags": list(s.tags)} if s.tags else {})) for s in feature.scenarios]


def _has_step(feature: Feature, pattern: str) -> bool:
    def search(steps: Iterable[Step]) -> bool:
        return any(search(step.children) if step.children else compiled(pattern).match(step.text) for step in steps)

    return search(feature.start) or any(search(scenario.steps) for scenario in feature.scenarios)


def _with_server(feature: Feature) -> Feature:
    """Return the feature with the directive that starts the server added."""
    start = Step(DIRECTIVE, "Web Sockets start", feature.path, 0)
    feature = replace(feature, handlers=feature.handlers | {WEB_SOCKETS})
    if feature.settings.scope == SCENARIO:
        return replace(feature, scenarios=tuple(replace(s, steps=(start, *s.steps)) for s in feature.scenarios))
    return replace(feature, start=(start, *feature.start))


def _explain(ending: StepResult) -> str:
    kind = "" if ending.status in (Status.FAILED, Status.TIMEOUT, Status.DISCONNECTED) else f"{ending.status} step: "
    return f"{kind}{ending.wording}: {ending.message}".removesuffix(": ")


class _FeatureRun:
    def __init__(self, feature: Feature, setup: RunSetup, section: CaseWriter) -> None:
        if (setup.server.commands or WEB_SOCKETS in feature.handlers) and not _has_step(feature, START):
            feature = _with_server(feature)
        self._feature = feature
        self._setup = setup
        self._section = section
        self._server = StepServer(setup.server, feature.settings, waits_for_clients=not _has_step(feature, WAIT))
        self._processes = Processes(feature, self._server, setup.server, self._hear_program(), self._status_of)
        self._browsers = Browsers(feature, self._server, setup.interpreter.tell)
        program_steps = [*self._processes.steps(), *self._browsers.steps()]
        self._interpreter = Interpreter(feature, self._server, setup.interpreter, program_steps)
        self._start: list[StepResult] = []
        self._start_output = ""
        self._network: Network | None = None

    async def run(self) -> None:
        async with AsyncExitStack() as stack:
            if plan := self._setup.network:
                note, on_line, warn = self._section.record.note, self._hear_program(), self._setup.server.warn
                self._network = await stack.enter_async_context(plan.open(note, self._setup.attachments, on_line, warn))
                self._interpreter.fallbacks = network_steps(self._network, list(plan.programs), self._server)
                await self._network.start_servers()
            await self._run_feature()

    def _hear_program(self) -> Callable[[str, str], None]:
        """Return a listener for the lines that programs print. Any thread may call it."""
        loop = asyncio.get_running_loop()

        def hear(program: str, line: str) -> None:
            with suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(self._server.add_output, program, line)

        return hear

    def _status_of(self, program: str) -> list[int | None]:
        return [*self._server.status_of(program), *(self._network.status_of(program) if self._network else [])]

    async def _run_feature(self) -> None:
        feature, started = self._feature, time.monotonic()
        self._setup.transcript.heading(f"Feature: {feature.name}")
        try:
            self._start = await self._run_pseudo_scenario("Feature-Start", feature.start)
            if first_ending(self._start):
                self._start_output = self._server.take_output()
            if feature.settings.scope == SCENARIO:
                await self._server.stop()
            await self._end_scope(SCENARIO)
            self._processes.scope = self._browsers.scope = SCENARIO
            for index, scenario in enumerate(feature.scenarios):
                async with self._network.undoing() if self._network else nullcontext():
                    await self._run_scenario(index, scenario)
            ending = first_ending(await self._run_pseudo_scenario("Feature-End", feature.end))
            if ending and ENDINGS[ending.status] in FAILURES:
                message = f"Feature-End of {feature.name} failed: {_explain(ending)}"
                self._section.record.note("failure", message=message, stderr=self._server.take_output())
        finally:
            await self._server.stop()
            await self._end_scope(SCENARIO)
            await self._end_scope(FEATURE)
        self._section.describe(SectionInfo(seconds=time.monotonic() - started))
        self._setup.transcript.heading("")

    async def _end_scope(self, scope: str) -> None:
        await self._browsers.end(scope)
        await self._processes.end(scope)

    async def _run_pseudo_scenario(self, kind: str, steps: Sequence[Step]) -> list[StepResult]:
        if not steps:
            return []
        self._setup.transcript.heading(f"{kind}:", 2)
        results = await self._interpreter.run(steps)
        ran = [result.as_json() for result in results]
        self._section.describe(
            SectionInfo(feature_start=ran) if kind == "Feature-Start" else SectionInfo(feature_end=ran)
        )
        return results

    async def _run_scenario(self, index: int, scenario: Scenario) -> None:
        self._setup.transcript.heading(f"Scenario: {scenario.name}", 2)
        owns_server = not self._server.address and self._feature.settings.scope != FEATURE
        blocker, started = first_ending(self._start), time.monotonic()
        results = await self._interpreter.run(scenario.steps, skip=blocker is not None)
        verdict = self._judge(blocker, results)
        deaths = await self._network.take_deaths() if self._network else []
        client_deaths = self._server.take_deaths()
        # A step that failed has a better account of a client's death.
        if verdict.outcome is Outcome.PASS:
            deaths += client_deaths
        if deaths:
            verdict = Verdict(Outcome.CRASH, reason="\n".join(filter(None, [*deaths, verdict.reason])))
        verdict.seconds = time.monotonic() - started
        verdict.details = {"steps": [result.as_json() for result in (self._start if blocker else []) + results]}
        output = self._server.take_output()
        if verdict.outcome in FAILURES:
            verdict.stderr = self._start_output or output
            if repro := self._setup.repro(scenario):
                verdict.details["repro"] = repro
        self._section.verdict(index, verdict)
        if owns_server:
            await self._server.stop()
        await self._end_scope(SCENARIO)

    def _judge(self, blocker: StepResult | None, results: list[StepResult]) -> Verdict:
        if blocker:
            outcome = Outcome.SKIPPED if blocker.status is Status.PENDING else Outcome.ERROR
            return Verdict(outcome, reason=f"Feature-Start did not pass: {_explain(blocker)}")
        if ending := first_ending(results):
            return Verdict(ENDINGS[ending.status], reason=_explain(ending))
        if not any(result.step.line for result in results):
            return Verdict(Outcome.SKIPPED, reason="the scenario has no steps")
        return Verdict(Outcome.SKIPPED, reason="dry run") if self._setup.interpreter.dry_run else Verdict(Outcome.PASS)
