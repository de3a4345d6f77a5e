"""Runs feature files into a record."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TextIO

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.text import plural, shorten
from testdriver.faults.attachment import FaultAttachment
from testdriver.faults.hits import hits_of
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.run.producer import Producer, Run, errors_as_notes
from testdriver.scenarios.interpreter import InterpreterSetup
from testdriver.scenarios.loading import load_features, select
from testdriver.scenarios.model import Feature, Scenario, Tell
from testdriver.scenarios.network_steps import NetworkPlan
from testdriver.scenarios.runner import RunSetup, run_features
from testdriver.scenarios.server import ServerSetup
from testdriver.scenarios.transcript import Transcript
from testdriver.transport.dialer import check_dialer
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.system import system

SCENARIO_TIMEOUT = 360.0
_MOST_WARNINGS = 50
_MOST_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class ScenarioRequest:
    """Feature files and their clients. `port` and `timeout` replace those of the properties files.

    Clients start in `folder`. `transcript` gets each step as it finishes. `repro_command` is the words of a
    command line that repeats this run, less its paths. `network` has the links and programs that steps may name.
    """

    paths: Sequence[Path]
    clients: Sequence[str] = ()
    tags: Sequence[str] = ()
    labels: tuple[str, ...] = ()
    profile: str | None = None
    policy: ServerPolicy = field(default_factory=ServerPolicy)
    port: int | None = None
    timeout: float | None = None
    scenario_timeout: float = SCENARIO_TIMEOUT
    dry_run: bool = False
    folder: Path = Path()
    transcript: TextIO | None = None
    colour: bool = False
    repro_command: Sequence[str] = ()
    network: NetworkPlan | None = None


def _teller(record: RecordWriter) -> Tell:
    """Return a function that records each doubt and each warning once. Warnings are limited, as clients cause them."""
    doubts: set[Doubt] = set()
    warnings: set[str] = set()

    def tell(told: Doubt | str) -> None:
        if isinstance(told, Doubt):
            if told not in doubts:
                doubts.add(told)
                record.doubt(told)
        elif told not in warnings and len(warnings) < _MOST_WARNINGS:
            warnings.add(told)
            last = "; further warnings are left out" if len(warnings) == _MOST_WARNINGS else ""
            record.note("warning", message=shorten(told, 1000) + last)

    return tell


def _faults_between(record: RecordWriter, start: float, end: float) -> list[str]:
    hits = hits_of(Record(record.folder))
    # A message that was held up earlier still stands in the way of later ones.
    touching = [hit for hit in hits if hit.at <= end and hit.at + (hit.seconds if hit.mode.holds else 0) >= start]
    more = len(touching) - _MOST_FAULTS_SHOWN
    return [*map(str, touching[:_MOST_FAULTS_SHOWN]), *([plural(more, "more fault")] if more > 0 else [])]


class ScenarioRun(Producer):
    """The producer of `testdriver scenarios`."""

    def __init__(self, request: ScenarioRequest) -> None:
        self._request = request
        self._told: list[Doubt | str] = []
        self._refusals: list[DataError] = []

    def prepare(self, resources: ExitStack) -> None:
        request = self._request
        for client in request.clients:
            check_dialer(client, request.folder)
        tell, refuse = self._told.append, self._refusals.append
        try:
            loaded = load_features(request.paths, request.profile, request.folder, tell, refuse)
            self._features = list(map(self._overridden, select(loaded, request.tags, request.labels, tell)))
        except UserError:
            if not self._refusals:
                raise
            # What was asked for may be in a file that could not be read.
            raise UserError("\n".join(dict.fromkeys(map(str, self._refusals)))) from None

    def _overridden(self, feature: Feature) -> Feature:
        request, own = self._request, feature.settings
        port = own.port if request.port is None else request.port
        step_timeout = own.step_timeout if request.timeout is None else request.timeout
        return replace(feature, settings=replace(own, port=port, step_timeout=step_timeout))

    def _repro(self, scenario: Scenario) -> str | None:
        words = [*self._request.repro_command, f"--label={scenario.name}", *map(str, self._request.paths)]
        return system.shell_line(words) if self._request.repro_command else None

    def run(self, run: Run) -> None:
        request = self._request
        tell, transcript = _teller(run.record), Transcript(request.transcript, request.colour)
        for told in self._told:
            tell(told)
        for refusal in dict.fromkeys(map(str, self._refusals)):
            run.record.note("error", message=refusal)

        def faults_between(start: float, end: float) -> list[str]:
            return _faults_between(run.record, start, end) if run.attachments else []

        # Where there are links, they are what is tested, and the step clients only report on them.
        has_links = bool(request.network and request.network.links)
        wrappers = [
            each.wrap_channel for each in run.attachments if not (has_links and isinstance(each, FaultAttachment))
        ]
        programs = request.network.programs if request.network else {}
        setup = RunSetup(
            ServerSetup(request.policy, request.clients, request.folder, wrappers, tell, run.record.mask, programs),
            InterpreterSetup(request.scenario_timeout, request.dry_run, transcript.step, tell, faults_between),
            transcript,
            self._repro,
            partial=bool(request.tags or request.labels or request.dry_run),
            network=request.network,
            attachments=run.attachments,
        )
        with errors_as_notes(run.record):
            run_features(self._features, setup, run.record, run.stop)
