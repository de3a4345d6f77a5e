import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testdriver.cli.options.basics import PATH, config_option
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.text import plural, visible, visible_lines
from testdriver.project.project import Project
from testdriver.record.layout import JOURNAL
from testdriver.suites.suite import Data, SuiteSource

if TYPE_CHECKING:
    from testdriver.authoring.validate import Finding


def _attempt(subject: Path, check: "Callable[[], Finding]") -> "Finding":
    from testdriver.authoring.validate import Finding

    try:
        return check()
    except UserError as error:
        return Finding(subject, problems=[str(error)])


def _check_config(project: Project, path: Path) -> "Finding":
    from testdriver.authoring.validate import Finding
    from testdriver.project.network import network_of
    from testdriver.triage.known.file import read_known

    project.declared_executors(project.config.executors)
    network_of(project)
    for known in project.existing_known_issues:
        read_known(known)
    has_tests = project.own_data or project.has_other_parts or project.config.executors or project.config.links
    return Finding(path, "a config" if has_tests else "a config; but it names nothing to test")


def _check_run_config(path: Path) -> "Finding":
    from testdriver.authoring.validate import Finding
    from testdriver.ddt.run_config import check_run_config

    count, problems = check_run_config(path)
    return Finding(path, f"a run configuration of DDT, with {plural(count, 'run')}", problems)


def _feature_findings(path: Path, folder: Path) -> "list[Finding]":
    from testdriver.authoring.validate import Finding
    from testdriver.authoring.validate_systems import check_features

    try:
        return list(check_features(path, folder))
    except UserError as error:
        return [Finding(path, problems=[str(error)])]


def _project_findings(project: Project, wire: bool, schemas: tuple[Path, ...]) -> "Iterator[Finding]":
    """Those of its suites, features and properties."""
    from testdriver.authoring.validate_systems import check_monitor_file

    config = project.config
    for data in project.own_data:
        yield from _findings(data, wire, schemas)
    for path in dict.fromkeys(path for table in config.scenarios for path in table.paths):
        yield from _feature_findings(path, project.folder)
    for path in dict.fromkeys(filter(None, [config.properties, *(table.properties for table in config.monitors)])):
        yield _attempt(path, partial(check_monitor_file, path))


def _config_findings(path: Path, schemas: tuple[Path, ...]) -> "Iterator[Finding]":
    own = _attempt(path, lambda: _check_config(Project.open(path), path))
    yield own
    if not own.problems:
        yield from _project_findings(Project.open(path), False, schemas)


def _findings(path: Data, wire: bool, schemas: tuple[Path, ...]) -> "Iterator[Finding]":
    from testdriver.authoring.validate import check_record, check_suite, check_wire
    from testdriver.authoring.validate_systems import FILE_CHECKS, has_features
    from testdriver.ddt.entries import is_run_config
    from testdriver.suites.catalog import find_suites, is_suite_file

    if isinstance(path, SuiteSource):
        yield _attempt(path.tests, partial(check_suite, path, schemas))
    elif wire:
        yield _attempt(path, partial(check_wire, path))
    elif path.name == JOURNAL or (path / JOURNAL).is_file():
        yield _attempt(path, partial(check_record, path if path.is_dir() else path.parent))
    elif is_run_config(path):
        yield _attempt(path, partial(_check_run_config, path))
    elif path.suffix == ".toml":
        yield from _config_findings(path, schemas)
    elif path.suffix in FILE_CHECKS and not path.is_dir():
        yield _attempt(path, partial(FILE_CHECKS[path.suffix], path))
    else:
        if has_features(path):
            yield from _feature_findings(path, Path())
            if not (path.is_dir() and any(entry.is_file() and is_suite_file(entry) for entry in path.iterdir())):
                return
        for sources in find_suites([path]).values():
            yield from (_attempt(source.tests, partial(check_suite, source, schemas)) for source in sources)


def _all_findings(
    paths: tuple[Path, ...], config: Path | None, wire: bool, schemas: tuple[Path, ...]
) -> "Iterator[Finding]":
    if not paths and config and config.suffix == ".json":
        yield _attempt(config, partial(_check_run_config, config))
    elif not paths and ((project := Project.open(config)).own_data or project.has_other_parts or project.config.links):
        if project.path and project.config.links:
            yield _attempt(project.path, partial(_check_config, project, project.path))
        yield from _project_findings(project, wire, schemas)
    else:
        for path in paths or project.data():
            yield from _findings(path, wire, schemas)


@click.command("validate")
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--data", multiple=True, type=PATH, hidden=True)
@click.option("--wire", is_flag=True, help="The files hold protocol lines, such as an executor's output.")
@click.option(
    "--schemas",
    multiple=True,
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    metavar="DIR",
    help="A folder of TYPE.schema.json files. [default: beside the suite, then the bundled ones]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
@config_option
@click.pass_context
def command(
    context: click.Context,
    paths: tuple[Path, ...],
    data: tuple[Path, ...],
    wire: bool,
    schemas: tuple[Path, ...],
    config: Path | None,
    as_json: bool,
) -> None:
    """Check suites, features, properties, configs, run records or protocol lines.

    PATHS are such files, or folders of suites or features; by default what the project names.
    The exit status is 2 if there is a problem.
    """
    files = []
    for finding in _all_findings(paths + data, config, wire, schemas):
        files.append({"path": str(finding.path), "problems": finding.problems})
        if not as_json:
            for problem in finding.problems:
                click.echo(f"error: {visible_lines(problem)}", err=True)
            if not finding.problems:
                click.echo(visible(f"ok  {finding.path}: {finding.checked}"))
    if not files:
        raise UserError("the project names no suite, feature or properties to check")
    is_valid = not any(file["problems"] for file in files)
    if as_json:
        sys.stdout.write(dumps_ascii({"valid": is_valid, "files": files}).decode() + "\n")
    context.exit(0 if is_valid else 2)
