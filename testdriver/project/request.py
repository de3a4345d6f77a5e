"""Makes the request of a run. Every command that runs something comes through `make_request`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings
from testdriver.core.tables import INTERNAL
from testdriver.driver.sources import file_digest
from testdriver.files.guard import Target
from testdriver.monitor.options import WatchOptions
from testdriver.project.caller import COMMAND_LINE, Caller
from testdriver.project.faults import Faults
from testdriver.project.private import run_mask
from testdriver.project.project import Project
from testdriver.reports.files import ReportFiles
from testdriver.run.attachment import Attachment
from testdriver.run.expectations import Expectations
from testdriver.run.producer import Producer
from testdriver.run.request import Output, RunRequest

if TYPE_CHECKING:
    from testdriver.transport.server_policy import ServerPolicy


class OutputOptions(Struct, frozen=True):
    """The options that every producer shares, as they were given. A `trial` is an inner run of a sweep or a shrink."""

    config: Path | None = None
    out: Path | None = None
    as_json: bool = False
    show: int = 5
    exit_zero: bool = False
    known: tuple[Path, ...] = ()
    fail_on_stale: bool = False
    baseline: Path | None = None
    html: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    badges: Path | None = None
    reports: dict[str, Path] = {}
    trial: Annotated[bool, INTERNAL] = False
    by: str | None = None

    @property
    def report_paths(self) -> dict[str, Path]:
        """Each report that was asked for, by a flag of its own or by --report."""
        own = {"junit": self.junit, "badges": self.badges, "html": self.html, "markdown": self.markdown}
        return {name: path for name, path in own.items() if path} | self.reports


def make_output(
    options: OutputOptions, project: Project, traces: Sequence[Target] = (), caller: Caller = COMMAND_LINE
) -> Output:
    """Reads the known issues and the baseline and checks what will be written, so that a mistake costs no run."""
    if options.baseline and options.out and options.baseline.resolve() == options.out.resolve():
        raise UserError(f"--out {options.out} would overwrite the baseline")
    known = options.known or project.existing_known_issues
    expectations = Expectations(known, options.baseline, options.fail_on_stale)
    step_summary = None if caller.is_library else os.environ.get("GITHUB_STEP_SUMMARY")
    reports = ReportFiles(options.report_paths, Path(step_summary) if step_summary else None)
    inputs = [*known, *filter(None, [project.path])]
    # A trial must not overwrite the user's reports.
    is_aside = options.trial or caller.leaves_no_trace
    output = Output(
        options.out,
        expectations,
        ReportFiles() if is_aside else reports,
        inputs,
        traces,
        in_history=not is_aside,
        keep_runs=project.config.keep_runs,
    )
    output.check()
    return output


def _listener(watch: WatchOptions, policy: "ServerPolicy | None", resumes: bool) -> Attachment | None:
    """The attachment that checks or saves the traffic, if one is wanted. `--observe` is served under `policy`."""
    if not watch.is_wanted:
        return None
    from testdriver.monitor.attachment import Watch

    observe = replace(policy, port=watch.observe) if policy and watch.observe is not None else None
    return Watch(watch.properties, watch.trace, watch.max_open, observe, watch.parties, resumes)


def make_request(
    command: str,
    producers: Sequence[Producer],
    options: OutputOptions,
    settings: RunSettings,
    *,
    project: Project | None = None,
    faults: Faults | None = None,
    watch: WatchOptions | None = None,
    policy: "ServerPolicy | None" = None,
    resume: bool = False,
    dry_run: bool = False,
    caller: Caller = COMMAND_LINE,
    mask: Mask | None = None,
) -> RunRequest:
    """The request for these producers. Without `project`, it is read here. `policy` is that of the run's server."""
    faults, watch = faults or Faults(), watch or WatchOptions()
    if faults.sweep and (resume or watch.trace):
        raise UserError(f"--seeds cannot be combined with {'--resume' if resume else '--trace'}")
    # Faults come first, so that a listener sees what they left.
    attachments = [each for each in (faults.attachment, _listener(watch, policy, resume)) if each]
    project = project or Project.open(options.config)
    output = make_output(options, project, watch.targets(), caller)
    if project.path and not settings.config:
        settings = settings.changed(config=str(project.path))
    mask = mask or run_mask(settings, project, caller)
    if policy and policy.token:
        mask.add_variable("TESTDRIVER_TOKEN", policy.token)
    if command == "run":
        # For --resume and `merge` to compare.
        properties = file_digest(watch.properties) if watch.properties else ""
        settings = settings.changed(faults=faults.description, properties_digest=properties)
    return RunRequest(command, producers, output, settings, attachments, resume, faults.sweep, dry_run, mask)


def settings_here(arguments: Sequence[str] | None = None) -> RunSettings:
    """The settings of a run that is made in the current folder, with these arguments."""
    return RunSettings(arguments=None if arguments is None else list(arguments), folder=str(Path.cwd()))
