"""Runs lists of steps, and keeps an account of each step."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from testdriver.core.text import shorten
from testdriver.scenarios.builtin_steps import built_in_steps
from testdriver.scenarios.comments import REMARK_HINT
from testdriver.scenarios.context import VARIABLE, Context, expand
from testdriver.scenarios.definitions import Call, Definition, Found, find, nearest
from testdriver.scenarios.model import CONTEXT, HANDLERS, WEB_SOCKETS, Feature, Step, Tell
from testdriver.scenarios.server import StepServer
from testdriver.scenarios.slips import SlipFinder
from testdriver.scenarios.status import ENDINGS, Status, StepEnded

_KEPT_CHARACTERS = 8000
_LIKELY_TYPO = 0.7
_WITHOUT_CLIENTS = (Status.FAILED, Status.TIMEOUT, Status.DISCONNECTED)


@dataclass(slots=True)
class StepResult:
    """`text` has its variables filled in. `depth` counts the macros around it. Times are epoch seconds."""

    step: Step
    text: str
    depth: int
    status: Status = Status.SKIPPED
    message: str = ""
    detail: str = ""
    client: str = ""
    attempts: int = 1
    start: float = 0.0
    end: float = 0.0
    faults: Sequence[str] = ()

    @property
    def wording(self) -> str:
        return f"{self.step.keyword} {shorten(self.text, _KEPT_CHARACTERS)}"

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"text": self.wording, "status": self.status.value, "line": self.step.line}
        if self.start:
            fields["start"], fields["end"] = self.start, self.end
        if self.attempts > 1:
            fields["attempts"] = self.attempts
        for name in ("client", "message", "detail", "depth", "faults"):
            if value := getattr(self, name):
                fields[name] = value
        return fields


@dataclass(frozen=True)
class InterpreterSetup:
    """`timeout` limits one list of steps, 0 for none. `faults_between` describes the faults in a span of time."""

    timeout: float
    dry_run: bool
    show: Callable[[StepResult], None]
    tell: Tell
    faults_between: Callable[[float, float], Sequence[str]]


def first_ending(results: Sequence[StepResult]) -> StepResult | None:
    """The step that decides the outcome. A dry run can have several, and there a pending one hides no other."""
    endings = [result for result in results if result.status in ENDINGS and not result.step.children]
    return min(endings, key=lambda result: result.status is Status.PENDING, default=None)


def _flatten(steps: Sequence[Step], depth: int = 0) -> Iterator[StepResult]:
    for step in steps:
        yield StepResult(step, step.text + step.remark, depth)
        if step.children:
            yield from _flatten(step.children, depth + 1)


def _sum_up_macros(results: list[StepResult]) -> None:
    callers: list[StepResult] = []
    for result in results:
        del callers[result.depth :]
        if result.step.children:
            callers.append(result)
        elif result.status is not Status.SKIPPED:
            for caller in callers:
                caller.status = caller.status if caller.status in ENDINGS else result.status


class Interpreter:
    """Runs the steps of one feature. `fallbacks` are the steps that apply only where no other matches.

    `program_steps` are the built-in steps for processes and browsers.
    """

    def __init__(
        self, feature: Feature, server: StepServer, setup: InterpreterSetup, program_steps: Sequence[Definition]
    ) -> None:
        self._handlers = feature.handlers
        self.fallbacks: Sequence[Definition] = ()
        self._server = server
        self._setup = setup
        self._presets = feature.settings.context if CONTEXT in feature.handlers else {}
        self._all_built_in = [*built_in_steps(server), *program_steps]
        self._built_in = [step for step in self._all_built_in if step.owner in feature.handlers]
        self._context: Context = {}
        self._slips = SlipFinder(feature, setup.tell)

    async def run(self, steps: Sequence[Step], skip: bool = False) -> list[StepResult]:
        """Each list starts with a fresh context."""
        self._context = dict(self._presets)
        results = list(_flatten(steps))
        done = 0
        try:
            async with asyncio.timeout(self._setup.timeout or None):
                while not skip and done < len(results):
                    result = results[done]
                    if not result.step.children:
                        await self._run_step(result)
                    self._setup.show(result)
                    done += 1
                    # A dry run goes on, unless the clients whose steps it lists are missing.
                    skip = result.status in ENDINGS and (not self._setup.dry_run or result.status in _WITHOUT_CLIENTS)
        except TimeoutError:
            problem = f"the scenario took more than {self._setup.timeout:g} s (--scenario-timeout sets the limit)"
            self._end(results[done], StepEnded(problem, Status.TIMEOUT))
        self._slips.check_description(self._built_in + self._server.roster.steps(), self.fallbacks)
        for result in results[done:]:
            self._setup.show(result)
        _sum_up_macros(results)
        return results

    async def _run_step(self, result: StepResult) -> None:
        result.start = time.time()
        call = Call((), self._context)
        try:
            definition, call.arguments = await self._meaning(result)
            if definition.is_remote:
                result.client = definition.owner
            if definition.pending is not None:
                raise StepEnded(definition.pending, Status.PENDING)
            if self._setup.dry_run and not (definition.for_clients and WEB_SOCKETS in self._handlers):
                raise StepEnded(str(definition), Status.MATCHED)
            self._slips.check_variables(result.step, self._context)
            result.message = shorten(await definition.run(call), _KEPT_CHARACTERS)
            result.status, result.end, self._context = Status.PASSED, time.time(), call.context
            self._slips.note_variables(self._context)
        except StepEnded as ended:
            self._end(result, ended)
        finally:
            result.attempts = call.attempts

    async def _meaning(self, result: StepResult) -> Found:
        """Return the one definition of a step, and set its text to the words that matched.

        A step with a remark has two readings, with it and without. Only one of them may match.
        """
        step, tell = result.step, self._setup.tell
        definitions = self._built_in + self._server.roster.steps()
        self._slips.check_description(definitions, self.fallbacks)
        result.text = expand(result.text, self._context)
        readings = [result.text, expand(step.text, self._context)] if step.remark else [result.text]
        meanings = {}
        for text in readings:
            if found := await find(text, definitions, tell) or await find(text, self.fallbacks, tell):
                meanings[text] = found
        if not meanings:
            raise await self._undefined(result.text)
        if len(meanings) > 1:
            problem = f"{step.place}: the step matches both with and without '{step.remark.strip()}'. {REMARK_HINT}"
            raise StepEnded(problem, Status.AMBIGUOUS)
        result.text, found = meanings.popitem()
        return found

    def _end(self, result: StepResult, ended: StepEnded) -> None:
        result.status, result.end = ended.status, time.time()
        result.message = shorten(ended.message, _KEPT_CHARACTERS)
        result.detail = shorten(ended.detail, _KEPT_CHARACTERS)
        if ended.status in ENDINGS and ended.status is not Status.PENDING:
            # Without a client to run it, the cause lies earlier: a lost PUBLISH_STEP, or a cut connection.
            since = result.start if result.client else self._server.started or result.start
            result.faults = self._setup.faults_between(since, result.end)

    async def _undefined(self, text: str) -> StepEnded:
        if self._setup.dry_run and VARIABLE.search(text):
            return StepEnded("its variables are known only in a real run", Status.SKIPPED)
        roster, lines = self._server.roster, ["no pattern matches"]
        published = roster.steps()
        if closest := nearest(text, published):
            lines[0] += f"; the nearest is {closest}"
        if closest := nearest(text, [*self._built_in, *self.fallbacks], _LIKELY_TYPO):
            lines.append(f"a similar built-in step is {closest}")
        for definition in self._all_built_in:
            if await find(text, [definition], self._setup.tell):
                lines.append(f"the built-in step of this wording needs the line `Uses: {definition.owner}`")
                break
        if foreign := sorted(self._handlers.difference(HANDLERS)):
            lines.append(f"the steps of {', '.join(foreign)} must be published by a client, which --client can start")
        if self._server.address and (roster.departed or not published):
            lines.append(self._server.who_is_there())
        return StepEnded("\n".join(lines), Status.UNDEFINED)
