"""Writes keys.md, options.md and the config's JSON Schema from the code: python docs/reference/generate.py

The keys and their types come from the structs that read testdriver.toml, and their meanings from keys.toml.
"""

import json
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from msgspec import NODEFAULT, Struct, inspect

from testdriver.cli.main import cli
from testdriver.cli.options.help_groups import grouped, shown_options
from testdriver.core.commands import TAKES_WORDS
from testdriver.core.tables import keys_of
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.kinds import KINDS
from testdriver.project.config import Config, FrameworkTable, LinkTable, MonitorTable, ScenariosTable
from testdriver.suites.case_table import CaseTable
from testdriver.suites.table import SuiteTable
from testdriver.transport.program import Program

HERE = Path(__file__).resolve().parent
MEANINGS = tomllib.loads((HERE / "keys.toml").read_text("utf-8"))
# For each section of keys.toml: its heading, and the struct that reads such a table.
TABLES: dict[str, tuple[str, type[Struct]]] = {
    "top": ("The top level", Config),
    "suites": ("`[suites.NAME]`", SuiteTable),
    "cases": ("Each of a suite's `cases`", CaseTable),
    "executors": ("`[executors.NAME]`", Executor),
    "programs": ("`[programs.NAME]`", Program),
    "links": ("`[links.NAME]`", LinkTable),
    "scenarios": ("`[[scenarios]]`", ScenariosTable),
    "monitors": ("`[[monitors]]`", MonitorTable),
    "frameworks": ("`[[frameworks]]`", FrameworkTable),
}
# The sentences with which each table's section of keys.md opens.
INTRODUCTIONS = MEANINGS["introductions"]
Schema = dict[str, Any]
_TEXT: Schema = {"type": "string"}
_SIMPLE = {inspect.BoolType: "boolean", inspect.IntType: "integer", inspect.FloatType: "number"}
_IN_WORDS = {"string": "text", "boolean": "true or false", "array": "list", "object": "table"}
_NOTES = {
    r"default: ([a-z][^] ]*)": r"The default is `\1`.",
    r"default: ([^]]+)": r"The default is \1.",
    "x>=0": "",
    r"x>=(\d+)": r"The minimum is \1.",
    r"x>(\d+)": r"The value must be more than \1.",
    r"(\d+)<=x<=(\d+)": r"The range is \1 to \2.",
    r"variable: (\w+)": r"The variable `\1` sets it too.",
    "required": "It is required.",
}


def _one_or_list(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def schema_of(shape: inspect.Type) -> Schema:
    """It takes what the config takes: one value for a list of one, and a list of words for a command."""
    match shape:
        case inspect.Metadata():
            return _one_or_list(_TEXT) if TAKES_WORDS in (shape.extra or ()) else schema_of(shape.type)
        case inspect.UnionType():
            choices = [schema_of(each) for each in shape.types if not isinstance(each, inspect.NoneType)]
            return choices[0] if len(choices) == 1 else {"anyOf": choices}
        case inspect.VarTupleType():
            return _one_or_list(schema_of(shape.item_type))
        case inspect.ListType():
            return {"type": "array", "items": schema_of(shape.item_type)}
        case inspect.DictType():
            return {"type": "object", "additionalProperties": schema_of(shape.value_type)}
        case inspect.StructType():
            return {"$ref": "#/$defs/" + next(name for name, (_, kind) in TABLES.items() if kind is shape.cls)}
        case inspect.LiteralType():
            return {"enum": list(shape.values)}
        case inspect.AnyType():
            return {}
    limits = {"minimum": getattr(shape, "ge", None), "maximum": getattr(shape, "le", None)}
    return {"type": _SIMPLE.get(type(shape), "string")} | {key: at for key, at in limits.items() if at is not None}


def _fields(kind: type[Struct]) -> dict[str, Schema]:
    shape = inspect.type_info(kind)
    assert isinstance(shape, inspect.StructType)
    return {
        field.name: schema_of(field.type) | ({"default": field.default} if _is_worth_telling(field.default) else {})
        for field in shape.fields
        if field.name in keys_of(kind)
    }


def _is_worth_telling(default: Any) -> bool:
    return default is not NODEFAULT and bool(default) and isinstance(default, str | int | float)


def _executor_fields() -> dict[str, Schema]:
    """Those of all kinds. A key that several kinds have takes what any of them takes."""
    choices: dict[str, list[Schema]] = {"versions": [_one_or_list(_TEXT)]}
    for kind in KINDS.own:
        for name, schema in _fields(KINDS[kind]).items():
            choices[name] = [*(own for own in choices.get(name, []) if own != schema), schema]
    # Each side of a chain may be a list of names.
    choices["chain"] = [{"type": "array", "items": _one_or_list(_TEXT)}]
    return {name: own[0] if len(own) == 1 else {"anyOf": own} for name, own in choices.items()}


def properties_of(section: str) -> dict[str, Schema]:
    kind = TABLES[section][1]
    fields = _executor_fields() if kind is Executor else _fields(kind)
    if unmatched := fields.keys() ^ MEANINGS[section].keys():
        sys.exit(f"keys.toml and the code differ in these keys of [{section}]: {', '.join(sorted(unmatched))}")
    if kind is Config:
        fields["executors"] = {"type": "object", "additionalProperties": {"$ref": "#/$defs/executors"}}
    if kind is SuiteTable:
        # An empty text takes a key of a recipe out.
        fields = {name: {"anyOf": [schema, {"const": ""}]} for name, schema in fields.items()}
    return {name: {"description": meaning} | fields[name] for name, meaning in MEANINGS[section].items()}


def config_schema() -> str:
    tables = {name: {"type": "object", "properties": properties_of(name)} for name in TABLES}
    for name, table in tables.items():
        # Plugins add kinds of executors, with keys of their own.
        table["additionalProperties"] = name == "executors"
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "testdriver.toml"}
    return json.dumps(head | tables.pop("top") | {"$defs": tables}, indent=1, ensure_ascii=False) + "\n"


def _takes(schema: Schema) -> Iterator[str]:
    for choice in schema.get("anyOf", ()):
        yield from _takes(choice)
    yield from (f"`{json.dumps(value)}`" for value in schema.get("enum", ()))
    if "$ref" in schema or "type" in schema:
        kind = schema.get("type", "object")
        yield _IN_WORDS.get(kind, kind)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _listed(names: list[str], conjunction: str) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def _kinds_with(key: str) -> str:
    kinds = [kind for kind in KINDS.own if key in keys_of(KINDS[kind])]
    is_for_some = kinds and key not in KINDS.own and len(kinds) < len(KINDS.own)
    return f" It goes with {_listed(kinds, 'or')}." if is_for_some else ""


def keys_page() -> Iterator[str]:
    yield "# Keys of testdriver.toml\n"
    yield INTRODUCTIONS["page"]
    for section, (heading, _) in TABLES.items():
        yield f"\n## {heading}\n\n{INTRODUCTIONS[section]}\n\n| Key | Takes | Meaning |\n|---|---|---|"
        for name, schema in properties_of(section).items():
            default = f" The default is `{json.dumps(schema['default'])}`." if "default" in schema else ""
            meaning = schema["description"] + default + (_kinds_with(name) if section == "executors" else "")
            yield _row(f"`{name}`", ", ".join(dict.fromkeys(_takes(schema))) or "any value", meaning)


def _commands(group: click.Group, context: click.Context) -> Iterator[tuple[click.Command, click.Context]]:
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        own = click.Context(command, context, name)
        yield from _commands(command, own) if isinstance(command, click.Group) else [(command, own)]


def _in_sentences(help_text: str) -> str:
    """Spells out the notes that click puts in brackets, such as `[x>=1]`."""
    for note, sentence in _NOTES.items():
        help_text = re.sub(rf" +\[{note}\]", f" {sentence}".rstrip(), help_text)
    return help_text.replace("<", "&lt;")


def _table(title: str, rows: list[tuple[str, str]]) -> Iterator[str]:
    yield f"\n| {title} | Meaning |\n|---|---|"
    yield from (_row(f"`{flags}`", _in_sentences(text)) for flags, text in rows)


def _help_of(options: list[click.Option], context: click.Context) -> dict[str, tuple[str, str]]:
    """For each option's first flag, all its flags and its text."""
    records = {option.opts[0]: option.get_help_record(context) for option in options}
    return {flag: record for flag, record in records.items() if record and "--help" not in record[0]}


def options_page() -> Iterator[str]:
    yield "# Commands and options\n"
    yield "This page lists every command and option, as `testdriver COMMAND --help` does. An option whose value ends in"
    yield "`...` takes several values, as in `--type collation list_fmt`. [The command line](cli.md) explains how a run"
    yield "selects its tests, what it prints, and its exit status."
    of_run: dict[str, str] = {}
    for command, context in _commands(cli, click.Context(cli, info_name="testdriver")):
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)]).strip()
        yield f"\n## {context.command_path}\n\n`{usage}`\n\n{command.get_short_help_str(1000)}"
        groups = {title: _help_of(options, context) for title, options in grouped(shown_options(command, context))}
        rows = {flag: row for group in groups.values() for flag, row in group.items()}
        if context.info_name == "run":
            of_run = {flag: text for flag, (_, text) in rows.items()}
            for title, group in groups.items():
                yield from _table(title, list(group.values())) if group else ()
            continue
        # Without the options that it shares with `run`, a command has too few for headings.
        shared = [flag for flag, (_, text) in rows.items() if of_run.get(flag) == text]
        if own := [row for flag, row in rows.items() if flag not in shared]:
            yield from _table("Option", own)
        if shared:
            yield f"\nIt also takes these options of [`run`](#testdriver-run): {_listed(shared, 'and')}."


def generated() -> dict[Path, str]:
    notice = "<!-- Written by generate.py. Change the code or keys.toml, and run that. -->"
    pages = {HERE / "keys.md": keys_page(), HERE / "options.md": options_page()}
    texts = {path: "\n".join([*lines, "", notice, ""]) for path, lines in pages.items()}
    return texts | {HERE.parents[1] / "schemas" / "config.schema.json": config_schema()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8", newline="\n")
