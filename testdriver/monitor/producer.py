"""The producers of `testdriver monitor`: a local tester, a global tester, and the model checker."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.results import Case
from testdriver.core.text import visible
from testdriver.files.stderr import say
from testdriver.monitor.following import MergedSources, follow_messages, follow_verdicts
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.options import MAX_OPEN, WAIT_SECONDS
from testdriver.monitor.session import GlobalSession, LocalSession, Publish
from testdriver.monitor.testers.combining import read_global_properties
from testdriver.run.producer import Producer, Run
from testdriver.transport.http_broadcast import Broadcast
from testdriver.transport.http_source import Source
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.signals import Stop


@dataclass(frozen=True)
class MonitorRequest:
    """A tester's properties and sources. A source is a path, `-` for stdin, or a URL.

    `wait` bounds the attempts to reach a source. Verdicts are served under `broadcast`, or else given to `publish`.
    `linger` is how long to serve them after the last one; without it, until they have been read.
    """

    properties: Path
    sources: Sequence[str]
    wait: float = WAIT_SECONDS
    max_open: int = MAX_OPEN
    broadcast: ServerPolicy | None = None
    linger: float | None = None
    publish: Publish | None = None
    verbose: bool = False
    announces: bool = False


class _Tester(Producer):
    def __init__(self, request: MonitorRequest) -> None:
        self._request = request

    def prepare(self, resources: ExitStack) -> None:
        request = self._request
        on_connected = (lambda name: say(f"Connected to {name}")) if request.announces else None
        self._sources = [Source(address, on_connected) for address in dict.fromkeys(request.sources)]
        self._broadcast = resources.enter_context(Broadcast(request.broadcast)) if request.broadcast else None

    @contextmanager
    def _publishing(self, stop: Stop) -> Iterator[Publish | None]:
        """Yield the function that takes the verdicts, and afterwards let late readers fetch them."""
        request, broadcast = self._request, self._broadcast
        if broadcast is None:
            yield request.publish
            return
        say(f"Verdicts are served at {broadcast.url}")
        yield broadcast.publish
        broadcast.end()
        seconds = request.wait if request.linger is None else request.linger
        broadcast.linger(seconds, request.linger is None, lambda: stop.requested)


class LocalMonitor(_Tester):
    """Checks properties on the messages of one source, or of several in the order of their times."""

    def prepare(self, resources: ExitStack) -> None:
        self._file = read_properties(self._request.properties)
        super().prepare(resources)
        if self._request.verbose:
            from testdriver.monitor.language.xquery import to_xquery

            say("\n".join([*map(str, self._file.properties), "", to_xquery(self._file.properties)]))

    def run(self, run: Run) -> None:
        request, sources = self._request, self._sources
        with self._publishing(run.stop) as publish:
            names = ", ".join(source.name for source in sources)
            session = LocalSession(self._file, names, run.record, request.max_open, publish)
            if len(sources) == 1:
                follow_messages(session, sources[0], request.wait, run.stop)
            else:
                MergedSources(session, sources, request.wait, request.max_open).follow(run.stop)


class GlobalMonitor(_Tester):
    """Checks global properties on the verdicts of local testers."""

    def prepare(self, resources: ExitStack) -> None:
        self._file = read_global_properties(self._request.properties)
        super().prepare(resources)
        if self._request.verbose:
            say("\n".join(map(str, self._file.properties)))

    def run(self, run: Run) -> None:
        with self._publishing(run.stop) as publish:
            session = GlobalSession(self._file, run.record, self._request.max_open, publish)
            follow_verdicts(session, self._sources, self._request.wait, run.stop)


@dataclass
class ModelCheck(Producer):
    """Checks properties against a model, to `depth` transitions and for `seconds` each. `publish` gets a line each."""

    properties: Path
    model: Path
    depth: int
    seconds: float
    publish: Publish | None = None

    def prepare(self, resources: ExitStack) -> None:
        if find_spec("z3") is None:
            raise UserError("checking a model needs Z3", "Install it with: pip install z3-solver")
        from testdriver.monitor.models.stga import read_model

        self._file, self._model = read_properties(self.properties), read_model(self.model)

    def run(self, run: Run) -> None:
        from testdriver.monitor.models.model_check import check_model, misfits

        for warning in self._model.warnings:
            run.record.note("warning", message=warning)
        for doubt in (*self._file.doubts, *self._model.doubts):
            run.record.doubt(doubt)
        cases = [Case(prop.name, {"depth": self.depth}, "holds") for prop in self._file.properties]
        section = run.record.add_cases("model checker", self._model.path.stem, cases)
        for number, prop in enumerate(self._file.properties):
            answer = check_model(prop, self._model, self.depth, self.seconds or math.inf, lambda: run.stop.requested)
            if run.stop.requested:
                return
            section.verdict(number, answer.verdict())
            for doubt in misfits(prop, self._model):
                run.record.doubt(doubt)
            if self.publish:
                self.publish(visible(f"{prop.name} ===> {answer.word}: {answer.reason.splitlines()[0]}") + "\n")
