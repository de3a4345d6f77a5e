"""The suites that options name: `--suite`, `--data`, and the flags that stand for a `[suites.NAME]` table."""

from pathlib import Path

from testdriver.core.errors import DataError, UserError
from testdriver.datarun.request import DataOptions, FieldOptions
from testdriver.project.config import suite_table
from testdriver.project.project import Project, data_at
from testdriver.suites.catalog import find_suites
from testdriver.suites.suite import Data, SuiteSource
from testdriver.suites.table import SuiteTable


def _table(path: Path, fields: FieldOptions) -> SuiteTable:
    if not path.is_file():
        problem = "--input and --expect need a file" if path.exists() else "no such file"
        raise DataError(path, problem, hint="Several files make one suite in a [suites.NAME] table.")
    from testdriver.suites.guessing.formats import format_by_content
    from testdriver.suites.readers.formats import READERS, format_of

    try:
        return SuiteTable(
            files=(path.name,),
            # There is no flag for it.
            format=None if format_of(path) in READERS else format_by_content(path),
            records=fields.records or "",
            input=list(fields.input) or None,
            expect=fields.expect[0] if len(fields.expect) == 1 else list(fields.expect) or None,
            expect_one_of=fields.expect_one_of,
            reject_if=fields.reject_if,
        )
    except ValueError as error:
        raise UserError(str(error)) from None


def _named_suite(text: str, project: Project) -> list[Data]:
    """The project's suite of that name, or else the recipe. `NAME=FOLDER` is a recipe with a local copy."""
    from testdriver.suites.declared.source import declare

    if text in project.config.suites:
        declared = (data for data in project.own_data if isinstance(data, SuiteSource))
        return [source for source in declared if source.declaration and source.declaration.name == text]
    name, _, folder = text.partition("=")
    table = suite_table({"use": name, "root": folder} if folder else {"use": name}, Path())
    return [*declare({name: table}, Path())]


def given_data(options: DataOptions, project: Project) -> tuple[Data, ...]:
    named = (data for text in dict.fromkeys(options.suite) for data in _named_suite(text, project))
    return _named_as_in(project, (*named, *_given_files(options)))


def _named_as_in(project: Project, given: tuple[Data, ...]) -> tuple[Data, ...]:
    """A file that goes by its own name in a run of the whole project does so alone too, so its known issues hold."""
    files = [data for data in given if isinstance(data, Path) and data.is_file()]
    if not (files and project.config.suites and project.config.data):
        return given
    try:
        suites = find_suites(project.own_data).values()
    except UserError:
        # A fault in data that the run leaves out must not stop it.
        return given
    named = {source.tests.resolve(): source for sources in suites for source in sources if source.own_name}
    return tuple(named.get(data.resolve(), data) if isinstance(data, Path) else data for data in given)


def _given_files(options: DataOptions) -> tuple[Data, ...]:
    """With the flags, each file is a suite that is called after it, unless one `--type` names the only file."""
    if options.fields == FieldOptions():
        return data_at(options.data)
    if not options.data:
        raise UserError("--input, --expect and their like say how to read a file", "Name the file with --data.")
    from testdriver.suites.declared.source import declare

    sources = []
    for path in options.data:
        is_named = len(options.data) == len(options.types) == 1 and options.types != ("ALL",)
        sources += declare({options.types[0] if is_named else path.stem: _table(path, options.fields)}, path.parent)
    return tuple(sources)
