"""A tester at work: its findings go to the record, and as text to whoever listens."""

from collections.abc import Callable

from testdriver.core.errors import UserError
from testdriver.monitor.language.properties import PropertyFile
from testdriver.monitor.results import Results
from testdriver.monitor.testers.combining import GlobalProperty, GlobalTester
from testdriver.monitor.testers.findings import Finding, broken_line, stat_line, verdict_lines
from testdriver.monitor.testers.local import LocalTester
from testdriver.monitor.traffic.messages import Batch, Broken
from testdriver.record.writer import RecordWriter

Publish = Callable[[str], None]


class _Session:
    """Once `has_given_up`, there is no point in feeding it."""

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

    def _report_broken(self, source: str, position: int, broken: Broken) -> None:
        where = source if broken.line is None else f"{source}:{broken.line}"
        message = f"{where}: message {position} is broken: {broken.problem}"
        self.results.broken(message)
        self.mark_gap(message)

    def report_error(self, error: UserError) -> None:
        """Something was not read, or not checked."""
        self.results.error(str(error))
        self.mark_gap(error.message)


class LocalSession(_Session):
    def __init__(
        self, file: PropertyFile, source: str, record: RecordWriter, max_open: int, publish: Publish | None = None
    ) -> None:
        super().__init__(Results(record, "monitor", {prop.name: str(prop) for prop in file.properties}), publish)
        self.tester = LocalTester(file.properties, max_open)
        self._source = source
        for warning in file.warnings:
            self.results.warn(warning)

    def feed(self, batches: list[Batch], arrival: float | None, source: str = "") -> None:
        """`source` names the one that they came from, if there are several."""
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
        if self.is_whole and not self.tester.position:
            self.results.warn(f"{self._source}: no <message>, SOAP envelope or JSON line was found")
        self.tester.finish()
        self._report(self.tester.take())
        trailer = "".join(stat_line(name, counts) for name, counts in self.results.finish().items())
        if self._publish:
            self._publish(trailer)


class GlobalSession(_Session):
    def __init__(
        self, properties: tuple[GlobalProperty, ...], record: RecordWriter, max_open: int, publish: Publish | None
    ) -> None:
        super().__init__(Results(record, "global monitor", {prop.name: str(prop) for prop in properties}), publish)
        self._tester = GlobalTester(properties, max_open)
        self._positions: dict[str, int] = {}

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
        if self._tester.unheard:
            self.results.warn(f"no source gave any verdict on {', '.join(self._tester.unheard)}")
