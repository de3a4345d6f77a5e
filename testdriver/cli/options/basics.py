"""Building blocks for commands."""

import copy
import math
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct

from testdriver.cli.options.help_groups import grouped, shown_options
from testdriver.core.tables import is_group

S = TypeVar("S", bound=Struct)
F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
RUN_FOLDER = click.Path(path_type=Path, exists=True, file_okay=False)


# Longer waits overflow the system's timers, and are as good as no limit.
_LONGEST_SECONDS = 1e9


def check_seconds(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    """The callback of an option that takes a time to wait."""
    if value is not None and not value >= 0:
        raise click.BadParameter("give a number of seconds")
    return value and min(value, _LONGEST_SECONDS)


def _check_limit(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise click.BadParameter("give a number of seconds, or 0 for no limit")
    return check_seconds(context, parameter, value)


def timeout_option(limits: str, default: object, flag: str = "--timeout") -> Callable[[F], F]:
    """An option that limits the time of something. Its value is None unless it is given."""
    text = f"Limit for {limits}; 0 for none. [default: {default}]"
    return click.option(flag, type=float, callback=_check_limit, metavar="SECONDS", help=text)


config_option = click.option("--config", type=PATH, metavar="FILE", help="The config. [default: testdriver.toml]")


def options_as(kind: type[S], params: Mapping[str, Any]) -> S:
    """A struct of options from click's values of the same names. A field that is a struct is filled likewise."""
    fields = {}
    for name, field_type in kind.__annotations__.items():
        if is_group(field_type):
            fields[name] = options_as(field_type, params)
        elif name in params:
            fields[name] = params[name]
    return kind(**fields)


def typed(function: Callable[..., int | None]) -> Callable[..., None]:
    """Makes a command's callback of a function with typed parameters, which returns the exit status.

    A parameter whose type is a struct gets the options of its fields, so no dict of options goes further.
    """
    kinds = {name: kind for name, kind in function.__annotations__.items() if name != "return"}

    @wraps(function)
    def callback(**params: Any) -> None:
        values = {name: options_as(kind, params) if is_group(kind) else params[name] for name, kind in kinds.items()}
        click.get_current_context().exit(function(**values) or 0)

    return callback


def typed_arguments() -> list[str]:
    """The current command's arguments as they were typed; see KeepsArguments."""
    arguments: list[str] = click.get_current_context().meta["arguments"]
    return arguments


def option_group(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator, listed by --help in this order."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


class KeepsArguments(click.Command):
    """Leaves the arguments as they were typed for `typed_arguments`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, self.for_click(args))

    def for_click(self, args: list[str]) -> list[str]:
        return args

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in grouped(shown_options(self, ctx)):
            with formatter.section(title):
                formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))])


class SeveralValues(KeepsArguments):
    """Lets a repeatable option take several values at once, as DDT does: `--type a b`."""

    def for_click(self, args: list[str]) -> list[str]:
        options = {name: p for p in self.params if isinstance(p, click.Option) for name in p.opts}
        spread: list[str] = []
        repeating, needs_value = "", False
        for argument in args:
            if needs_value:
                needs_value = False
            elif argument.startswith("-"):
                name, equals, _ = argument.partition("=")
                option = options.get(name)
                repeating = name if option and option.multiple else ""
                needs_value = bool(option and option.multiple and not equals)
            elif repeating and not self._is_argument(argument):
                spread.append(repeating)
            spread.append(argument)
        return spread

    def _is_argument(self, word: str) -> bool:
        """Whether a word after an option's first value is the command's own argument."""
        return False


_SINGLE = {
    *("--custom-verifier", "--properties", "--select-file", "--rerun-failed", "--replay-faults", "--baseline"),
    *("--exec", "--data", "--html", "--junit", "--markdown", "--badges", "--trace"),
}


def refuse_second_values(command: click.Command, arguments: list[str]) -> None:
    if isinstance(command, click.Group):
        if arguments and (inner := command.get_command(click.Context(command), arguments[0])):
            refuse_second_values(inner, arguments[1:])
        return
    collecting = click.Command(command.name, params=[copy.copy(parameter) for parameter in command.params])
    single = [p for p in collecting.params if not p.multiple and _SINGLE.intersection(p.opts)]
    for option in single:
        option.multiple = True
    # A resilient parser leaves other mistakes to the command itself.
    values, _, _ = collecting.make_parser(click.Context(collecting, resilient_parsing=True)).parse_args(list(arguments))
    for option in single:
        given = values.get(option.name or "")
        if isinstance(given, list) and len(set(given)) > 1:
            raise click.UsageError(f"{option.opts[0]} takes one value, and got {' and '.join(dict.fromkeys(given))}")
