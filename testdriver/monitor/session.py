"""A tester at work: its findings go to the record, and as text to whoever listens."""

from collections.abc import Callable

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.monitor.language.properties import PropertyFile
from testdriver.monitor.results import Results
from testdriver.monitor.testers.combining import GlobalFile, GlobalTester
from testdriver.monitor.testers.findings import Finding, broken_line, stat_line, verdict_lines
from testdriver.monitor.testers.local import LocalTester
from testdriver.monitor.traffic.messages import Batch, Broken
from testdriver.record.writer import RecordWriter

Publish = Callable[[str], None]


class _Session:
    """What both testers share. `has_given_up` is set once a limit has stopped the checking."""

    def __init__(self, results: Results, publish: Publish | None) -> None:
        self.results = results
        self.has_given_up = False
        self.is_whole = True
        self._publish = publish

    def _report(self, findings: list[Finding]) -> None:
        self.results.add(findings)
        if self._publish and findings:
            self._publish(verdict_lines(findings))

    def mark_gap(self, problem: str) -> None:
        """Tells whoever listens that verdicts may be missing."""
        self.is_whole = False
        if self._publish:
            self._publish(broken_line(Broken(problem)))

    def tell(self, told: Doubt | str) -> None:
        """Record a warning or a doubt. A doubt also goes to whoever listens, since it may concern their verdicts."""
        if isinstance(told, str):
            self.results.warn(told)
        else:
            self.results.doubt(told)
            self.mark_gap(f"{told.place}: {told.cause}")

    def _report_broken(self, source: str, position: int, broken: Broken) -> None:
        where = source if broken.line is None else f"{source}:{broken.line}"
        message = f"{where}: message {position} is broken: {broken.problem}"
        self.results.broken(message)
        self.mark_gap(message)

    def report_error(self, error: UserError) -> None:
        """Record that something was not read or not checked."""
        self.results.error(str(error))
        self.mark_gap(error.message)


class LocalSession(_Session):
    def __init__(
        self, file: PropertyFile, source: str, record: RecordWriter, max_open: int, publish: Publish | None = None
    ) -> None:
        super().__init__(Results(record, "monitor", {prop.name: str(prop) for prop in file.properties}), publish)
        self.tester = LocalTester(file.properties, max_open)
        self._source = source
        for doubt in file.doubts:
            self.tell(doubt)

    def feed(self, batches: list[Batch], arrival: float | None, source: str = "") -> None:
        """Check these messages. `source` names where they came from, if the tester has several sources."""
        source = source or self._source
        for batch in batches:
            if self.has_given_up:
                return
            if isinstance(batch, Broken):
                self.tester.skip_broken()
                self._report_broken(source, self.tester.position, batch)
            else:
                try:
                    self.tester.feed(batch, arrival)
                except UserError as error:
                    self.has_given_up = True
                    self.report_error(UserError(f"{source}: {error.message}", error.hint))
            self._report(self.tester.take())

    def wait_until(self, time: int) -> None:
        if not self.has_given_up:
            self.tester.wait_until(time)
        self._report(self.tester.take())

    def finish(self) -> None:
        self.tester.finish()
        self._report(self.tester.take())
        for doubt in self.tester.doubts():
            self.tell(doubt)
        trailer = "".join(stat_line(name, counts) for name, counts in self.results.finish().items())
        if self._publish:
            self._publish(trailer)


class GlobalSession(_Session):
    def __init__(self, file: GlobalFile, record: RecordWriter, max_open: int, publish: Publish | None) -> None:
        super().__init__(Results(record, "global monitor", {prop.name: str(prop) for prop in file.properties}), publish)
        self._tester = GlobalTester(file.properties, max_open)
        self._path = file.path
        self._positions: dict[str, int] = {}
        for doubt in file.doubts:
            self.results.doubt(doubt)

    def feed(self, batches: list[Batch], source: str) -> None:
        for message in (each for batch in batches for each in ([batch] if isinstance(batch, Broken) else batch)):
            position = self._positions[source] = self._positions.get(source, 0) + 1
            try:
                if isinstance(message, Broken):
                    self._report_broken(source, position, message)
                else:
                    self._tester.hear(message, source)
            except ValueError as error:
                self._report_broken(source, position, Broken(str(error)))
            except UserError as error:
                self.has_given_up = True
                self.report_error(error)
                break
        self._report(self._tester.take())

    def finish(self, was_stopped: bool) -> None:
        self._tester.finish(self.is_whole and not was_stopped)
        self._report(self._tester.take())
        self.results.finish()
        # A local tester gives at least one verdict on each of its properties, if it is heard to its end.
        if self._tester.unheard and not was_stopped:
            cause = f"no source gave any verdict on {', '.join(self._tester.unheard)}"
            self.tell(Doubt(str(self._path), cause, "Correct the name, or add the source of its local tester."))
