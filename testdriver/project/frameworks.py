"""A framework's tests as a run: from the options of `run-tests`, or as a part of a project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import Struct

from testdriver.adapters.log import Log
from testdriver.adapters.producer import AdapterRequest, AdapterRun, request_from_environment
from testdriver.core.errors import UserError
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.monitor.options import WatchOptions
from testdriver.project.faults import FaultOptions, may_have_faults, weigh_faults
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request, settings_here
from testdriver.run.producer import Producer, Run
from testdriver.run.request import RunRequest


class FrameworkOptions(Struct, frozen=True):
    """All options of `testdriver run-tests`, as they were given."""

    adapter: str
    extra: tuple[str, ...]
    log_level: str
    tests: tuple[str, ...]
    rerun_failed: Path | None
    to: str | None
    timeout: float | None
    faults: FaultOptions
    output: OutputOptions
    watch: WatchOptions

    def adapter_request(self, log: Log) -> AdapterRequest:
        asked = request_from_environment(self.adapter, self.extra, self.rerun_failed, self.output.as_json, log)
        if self.output.trial:
            # A trial must not overwrite the user's report.
            asked = replace(asked, request=replace(asked.request, report_format=None))
        is_strict = self.adapter in Project.open(self.output.config).config.strict_adapters
        return replace(asked, tests=self.tests, is_strict=is_strict)

    def request(self, arguments: Sequence[str] | None) -> RunRequest:
        log = Log(self.log_level)
        return self.request_for(AdapterRun(self.adapter_request(log), log), arguments)

    def request_for(self, tests: AdapterRun, arguments: Sequence[str] | None) -> RunRequest:
        project = Project.open(self.output.config)
        if self.to or may_have_faults(self.faults):
            from testdriver.project.network import modes_of, network_of, proxy_network
            from testdriver.proxy.through_links import ThroughLinks

            network = proxy_network(self.to, ImpairmentOptions(), project) if self.to else network_of(project)
            # Beside links that carry messages, a TCP link follows their modes.
            leading = [link for link in network.links if not link.is_stream] or network.links
            faults = weigh_faults(self.faults, modes_of(leading))
            if self.to or faults.attachment:
                led = ThroughLinks(tests, network, self.timeout, must_be_used=bool(self.to))
                settings = settings_here(arguments)
                return make_request("run-tests", [led], self.output, settings, project=project, faults=faults)
        if self.timeout is not None:
            raise UserError("--timeout limits tests that run through a link", "Add --to, or a failure model.")
        return make_request("run-tests", [tests], self.output, settings_here(), project=project)


@dataclass
class ProjectFramework(Producer):
    """A `[[frameworks]]` table. In a run under faults, its tests are led through links as those of `run-tests` are."""

    tests: AdapterRun
    project: Project

    def run(self, run: Run) -> None:
        from testdriver.faults.attachment import FaultAttachment

        if not any(isinstance(attachment, FaultAttachment) for attachment in run.attachments):
            self.tests.run(run)
            return
        from testdriver.project.network import network_of
        from testdriver.proxy.through_links import ThroughLinks

        ThroughLinks(self.tests, network_of(self.project)).run(run)
