"""The suites that the options name: by `--data`, and by the flags that stand for a `[suites.NAME]` table."""

from pathlib import Path

from testdriver.core.errors import DataError, UserError
from testdriver.datarun.request import DataOptions, FieldOptions
from testdriver.project.project import data_at
from testdriver.suites.suite import Data
from testdriver.suites.table import SuiteTable


def _table(path: Path, fields: FieldOptions) -> SuiteTable:
    if not path.is_file():
        problem = "--input and --expect need a file" if path.exists() else "no such file"
        raise DataError(path, problem, hint="Several files make one suite in a [suites.NAME] table.")
    try:
        return SuiteTable(
            files=(path.name,),
            records=fields.records or "",
            input=list(fields.input) or None,
            expect=fields.expect[0] if len(fields.expect) == 1 else list(fields.expect) or None,
            expect_one_of=fields.expect_one_of,
            reject_if=fields.reject_if,
        )
    except ValueError as error:
        raise UserError(str(error)) from None


def given_data(options: DataOptions) -> tuple[Data, ...]:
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
