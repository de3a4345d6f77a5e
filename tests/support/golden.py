"""Runs `testdriver run` in this process, on projects with golden tests."""

from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner

from support.declared import write
from testdriver.cli.testing.run import command
from testdriver.core.errors import UserError
from testdriver.record.reader import Record

# Each input is a script, so a test says in it what the program does.
SHELL = 'each = "sh {input:path}"'
TREE = 'cases = [{ input = "t/*.sh", stdout = "{stem}.out", stderr = "{stem}.err", status = "{stem}.status" }]'


class Done(NamedTuple):
    status: int
    text: str

    @property
    def outcomes(self):
        return {result.label: result.outcome.value for result in Record(Path("run")).results()}


def project(files, suite=TREE, executor=SHELL):
    write({**files, "testdriver.toml": f"[suites.s]\n{suite}\n[executors.it]\n{executor}\n"})


def run(*arguments, typed=None):
    done = CliRunner().invoke(command, ["--out", "run", *arguments], input=typed, env={"COLUMNS": "200"})
    if isinstance(done.exception, UserError):
        return Done(2, done.output + str(done.exception))
    if done.exception and not isinstance(done.exception, SystemExit):
        raise done.exception
    return Done(done.exit_code, done.output)


def files_now():
    """All but the record and the history."""
    paths = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] not in ("run", ".testdriver"))
    return {path.as_posix(): path.read_bytes() for path in paths}


def changes_by(*arguments, typed=None):
    """The run, and the new content of each file that it changed. None stands for a removed one."""
    before = files_now()
    done = run(*arguments, typed=typed)
    after = files_now()
    return done, {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
