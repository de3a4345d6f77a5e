"""Reads a recorded command line with the command's own parser, and writes it again for people."""

from collections.abc import Collection, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import click

from testdriver.cli.main import cli
from testdriver.cli.options.basics import KeepsArguments, options_as
from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.driver.executors.shell_lines import naming_variables
from testdriver.project.faults import FaultOptions
from testdriver.project.frameworks import FrameworkOptions
from testdriver.project.run import RunOptions
from testdriver.project.systems import ProxyOptions, ScenarioOptions
from testdriver.project.trials import Invocation
from testdriver.record.declared_secrets import add_arguments
from testdriver.transport.system import system

_OPTIONS: dict[str, Any] = {
    "run": RunOptions,
    "scenarios": ScenarioOptions,
    "proxy": ProxyOptions,
    "run-tests": FrameworkOptions,
}


def _command(words: Sequence[str]) -> tuple[click.Command, int]:
    """The command that the words start with, and how many of them name it."""
    command: click.Command | None = cli
    length = 0
    while isinstance(command, click.Group) and length < len(words):
        command, length = command.get_command(click.Context(command), words[length]), length + 1
    if command is None:
        raise UserError(f"the record was made by `testdriver {words[0]}`, which this release does not have")
    return command, length


def invocation_of(name: str, arguments: Sequence[str], folder: Path) -> Invocation:
    if not folder.is_dir():
        raise UserError(f"cannot repeat the run: its folder {folder} does not exist here")
    with chdir(folder):
        params = _command([name])[0].make_context(name, list(arguments)).params
    return Invocation(name, options_as(_OPTIONS[name], params), arguments, folder)


def words_without(words: Sequence[str], left_out: Collection[str]) -> list[str]:
    """A command and its arguments, without the options of these names."""
    command, length = _command(words)
    given = command.for_click(list(words[length:])) if isinstance(command, KeepsArguments) else list(words[length:])
    values, _, order = command.make_parser(click.Context(command, resilient_parsing=True)).parse_args(given)
    arguments, options = [], []
    for parameter in dict.fromkeys(own for own in order if own.name not in left_out):
        value = values.get(parameter.name or "")
        texts = [text for text in (value if isinstance(value, list | tuple) else [value]) if isinstance(text, str)]
        flag = max(parameter.opts, key=lambda name: name.startswith("--"))
        if isinstance(parameter, click.Argument):
            arguments += texts
        elif not texts:
            options.append(flag)
        else:
            options += [
                word for text in texts for word in ([f"{flag}={text}"] if text.startswith("-") else [flag, text])
            ]
    # An option with several values would take the arguments after it for its own.
    needs_separator = any(argument.startswith("-") for argument in arguments)
    return [*words[:length], *([*options, "--", *arguments] if needs_separator else [*arguments, *options])]


def replay_line(invocation: Invocation, run: Path) -> str:
    """The line that repeats the command with the faults of `run`, for a shell in the current folder."""
    here, place = invocation.folder.absolute(), run.absolute()
    left_out = {"out", "trace", "as_json", "exit_zero", *FaultOptions.__struct_fields__}
    arguments = add_arguments(invocation.arguments or [], Mask())
    name, *rest = words_without([invocation.command, *arguments], left_out)
    replay = ["--replay-faults", str(place.relative_to(here) if place.is_relative_to(here) else place)]
    end = rest.index("--") if "--" in rest else len(rest)
    line = naming_variables(system.shell_line(["testdriver", name, *rest[:end], *replay, *rest[end:]]))
    return line if invocation.folder.samefile(".") else system.in_folder(line, invocation.folder)
