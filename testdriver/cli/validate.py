import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testdriver.cli.options import PATH, config_option
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.text import visible, visible_lines
from testdriver.project.project import Project, data_at
from testdriver.record.layout import JOURNAL
from testdriver.suites.suite import Data, SuiteSource

if TYPE_CHECKING:
    from testdriver.authoring.validate import Finding


def _findings(path: Data, wire: bool, schemas: tuple[Path, ...]) -> "Iterator[Finding]":
    from testdriver.authoring.validate import Finding, check_record, check_suite, check_wire
    from testdriver.suites.catalog import find_suites

    def attempt(subject: Path, check: Callable[[], Finding]) -> Finding:
        try:
            return check()
        except UserError as error:
            return Finding(subject, problems=[str(error)])

    if isinstance(path, SuiteSource):
        yield attempt(path.tests, partial(check_suite, path, schemas))
    elif wire:
        yield attempt(path, partial(check_wire, path))
    elif path.name == JOURNAL or (path / JOURNAL).is_file():
        yield attempt(path, partial(check_record, path if path.is_dir() else path.parent))
    else:
        for sources in find_suites([path]).values():
            yield from (attempt(source.tests, partial(check_suite, source, schemas)) for source in sources)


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
    """Check suites, run records or protocol lines against the schemas.

    PATHS are suite files, folders of them, or run records; by default the project's suites.
    The exit status is 2 if there is a problem.
    """
    files = []
    for path in data_at(paths + data) or Project.open(config).data():
        for finding in _findings(path, wire, schemas):
            files.append({"path": str(finding.path), "problems": finding.problems})
            if not as_json:
                for problem in finding.problems:
                    click.echo(f"error: {visible_lines(problem)}", err=True)
                if not finding.problems:
                    click.echo(visible(f"ok  {finding.path}: {finding.checked}"))
    is_valid = not any(file["problems"] for file in files)
    if as_json:
        sys.stdout.write(dumps_ascii({"valid": is_valid, "files": files}).decode() + "\n")
    context.exit(0 if is_valid else 2)
