"""Refuses a second value for an option that names one thing to check, to read or to write.

Click would keep the last and drop the others in silence. A later number or mode still overrides an earlier one.
"""

import copy

import click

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
