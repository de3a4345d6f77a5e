from pathlib import Path

import click
import msgspec

from testdriver.cli.options import data as run_options
from testdriver.cli.options.basics import PATH, SeveralValues, config_option, typed
from testdriver.cli.options.data import program_options, with_one_executor
from testdriver.core.exactjson import dumps_ascii
from testdriver.datarun.request import DataOptions
from testdriver.project.data import data_request
from testdriver.project.project import Project
from testdriver.record.result import FAILED, OK

_JSON_FORMAT = 1


@click.command("doctor", cls=SeveralValues)
@click.option("--exec", "executor", metavar="CMD", help="A shell command, or an executor's name.")
@program_options
@click.option("--data", multiple=True, type=PATH, metavar="PATH...", help="Suites to run in several orders.")
@run_options.field_options
@run_options.type_option
@run_options.selection_options
@run_options.test_timeout_option
@run_options.env_option
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
@typed
def command(executor: str | None, options: DataOptions, config: Path | None, as_json: bool) -> int:
    """Probe an executor for faults, and say how to mend them.

    With --data or --type, also look for answers that depend on earlier tests.
    The exit status is 1 if there is a fault.
    """
    from testdriver.doctor.console import print_finding, print_tally
    from testdriver.doctor.run import examine
    from testdriver.reports.console import make_console

    project = Project.open(config)
    request = data_request(with_one_executor(options, executor, project), project)
    console, findings = make_console(), []
    for finding in examine(request):
        findings.append(finding)
        if not as_json:
            print_finding(console, finding)
    faults = sum(finding.status == "fault" for finding in findings)
    if as_json:
        listed = [msgspec.structs.asdict(finding) for finding in findings]
        click.echo(dumps_ascii({"format": _JSON_FORMAT, "faults": faults, "findings": listed}))
    else:
        print_tally(console, findings)
    return FAILED if faults else OK
