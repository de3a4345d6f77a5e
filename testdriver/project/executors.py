"""Makes executors of what the user declared: `[executors.NAME]` tables, or --each and --call."""

import shlex
from collections.abc import Mapping
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from testdriver.core.errors import UserError
from testdriver.core.programs import Call, Chain, Each, Member
from testdriver.core.text import did_you_mean
from testdriver.datarun.request import ProgramOptions
from testdriver.driver.executor import Executor
from testdriver.driver.programs.call import parse_call
from testdriver.driver.programs.fields import fields_in
from testdriver.driver.toolchains import TOOLCHAINS
from testdriver.project.config import ExecutorTable
from testdriver.transport.system import system
from testdriver.transport.words import split_words

_KINDS = ("command", "each", "call", "chain")
_KIND_OF_KEY = {"stdin": "each", "stdout": "each", "reject": "each", "args": "call", "rejects": "call"}


def _check_keys(table: ExecutorTable) -> None:
    kinds = [kind for kind in _KINDS if getattr(table, kind) is not None]
    if len(kinds) > 1:
        raise UserError(f"`{kinds[0]}` and `{kinds[1]}` cannot be used together")
    for key, kind in _KIND_OF_KEY.items():
        if getattr(table, key) is not None and kind not in kinds:
            raise UserError(f"`{key}` needs `{kind}`")
    if table.errors_are_rejections and kinds not in ([], ["command"]):
        raise UserError("`errors_are_rejections` needs `command`", "Use `reject` with each, and `rejects` with call.")


def _each(command: str | tuple[str, ...], table: ExecutorTable) -> Each:
    words = split_words(command) if isinstance(command, str) else command
    if not words or not words[0] or fields_in(words[:1]):
        raise UserError("`each` must start with a program")
    if 0 in (table.reject or ()):
        raise UserError("`reject` cannot hold 0, which is the status of a result")
    return Each(words, table.stdin, table.stdout or "text", table.reject or ())


def _member(name: str, tables: Mapping[str, ExecutorTable], home: Path) -> tuple[Member, str]:
    """One executor of a chain, and its set-up command."""
    if name not in tables and name not in TOOLCHAINS:
        raise UserError(f"`chain` names '{name}', which is no executor", did_you_mean(name, list(tables)))
    table = tables.get(name, ExecutorTable())
    if table.chain is not None:
        raise UserError(f"`chain` names '{name}', which is a chain itself")
    own = executor_from(name, table, home, tables)
    assert not isinstance(own.program, Chain)
    folder = str((own.folder or home).absolute())
    setup = own.setup and system.setup_in_folder(own.setup, folder)
    return Member(name, own.command, own.program, folder, dict(own.environment)), setup


def chains_in(name: str, table: ExecutorTable) -> dict[str, ExecutorTable]:
    """If the table's `chain` has a list, a table for each writer with each reader, as NAME.WRITER.READER."""
    if not table.chain or len(table.chain) != 2 or all(isinstance(own, str) for own in table.chain):
        return {}
    pairs = product(*([own] if isinstance(own, str) else own for own in table.chain))
    return {".".join((name, *pair)): replace(table, chain=pair) for pair in pairs}


def executor_from(name: str, table: ExecutorTable, home: Path, tables: Mapping[str, ExecutorTable]) -> Executor:
    """The executor of a table, with its command as it was written. A chain finds its two among `tables`."""
    _check_keys(table)
    command, setup = table.command or name, table.setup
    program: Each | Call | Chain | None = None
    if table.each is not None:
        program = _each(table.each, table)
        command = table.each if isinstance(table.each, str) else shlex.join(table.each)
    elif table.call is not None:
        program, command = parse_call(table.call, table.args, table.rejects or ()), table.call
    elif table.chain is not None:
        if len(table.chain) != 2 or not all(table.chain):
            raise UserError("`chain` takes the names of two executors, or two lists of names")
        names = [own for own in table.chain if isinstance(own, str)]
        if len(names) != 2:
            raise UserError("it stands for several chains", f"Name one of {', '.join(chains_in(name, table))}.")
        (first, first_setup), (second, second_setup) = (_member(own, tables, home) for own in names)
        program, command = Chain(first, second), " > ".join(names)
        setup = first_setup + second_setup + setup
    return Executor(
        name,
        command,
        table.folder or home,
        table.environment,
        table.types,
        table.timeout,
        setup,
        errors_are_rejections=table.errors_are_rejections,
        program=program,
        without=table.without,
        data=table.data,
    )


def executors_from_options(options: ProgramOptions) -> list[Executor]:
    """Those of --each and --call, each named by its text."""
    for key, kind in _KIND_OF_KEY.items():
        if getattr(options, key) and not getattr(options, kind):
            raise UserError(f"--{key} needs --{kind}")
    tables = {
        text: ExecutorTable(each=text, stdin=options.stdin, stdout=options.stdout, reject=options.reject)
        for text in options.each
    }
    for text in options.call:
        tables[text] = ExecutorTable(call=text, args=options.args or None, rejects=options.rejects)
    return [executor_from(name, table, Path(), {}) for name, table in tables.items()]
