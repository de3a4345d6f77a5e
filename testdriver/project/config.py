"""testdriver.toml. Each table is a struct here, and a path in it is relative to the file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, inspect

from testdriver.core.commands import TAKES_WORDS, Command, OptionalCommand, join_words
from testdriver.core.errors import DataError
from testdriver.core.programs import Stdout
from testdriver.core.text import did_you_mean
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.files.reading import parse_toml, read_text
from testdriver.suites.table import SuiteTable
from testdriver.transport.program import Program

Seconds = Annotated[float, Meta(ge=0, le=1e9)]


class ExecutorTable(Struct):
    """`[executors.NAME]`. With none of `command`, `each`, `call` and `chain`, NAME is a bundled executor."""

    command: Command | None = None
    each: str | tuple[str, ...] | None = None
    stdin: str | None = None
    stdout: Stdout | None = None
    reject: tuple[Annotated[int, Meta(ge=0)], ...] | None = None
    call: str | None = None
    args: tuple[str, ...] | None = None
    rejects: tuple[str, ...] | None = None
    chain: tuple[str | tuple[str, ...], ...] | None = None
    folder: Path | None = None
    environment: dict[str, str] = {}
    setup: OptionalCommand = ""
    types: tuple[str, ...] | None = None
    timeout: Seconds | None = None
    errors_are_rejections: bool = False
    without: dict[str, str] = {}
    versions: tuple[Annotated[str, Meta(pattern=r"^\w[\w.+-]*$")], ...] = ()
    data: tuple[Path, ...] = ()


class LinkTable(ImpairmentOptions, frozen=True):
    """`[links.NAME]`. `to` is an address or a program; by default the program NAME. `listen` is a port."""

    to: str = ""
    listen: Annotated[int, Meta(ge=0, le=65535)] = 0


class ReportsTable(Struct):
    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    badges: Path | None = None


class ScenariosTable(Struct):
    paths: Annotated[tuple[Path, ...], Meta(min_length=1)]
    clients: tuple[OptionalCommand, ...] = ()
    tags: tuple[str, ...] = ()
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None


class MonitorTable(Struct):
    properties: Path
    source: Annotated[tuple[str, ...], Meta(min_length=1)]


class FrameworkTable(Struct):
    adapter: str
    folder: Path | None = None
    tests: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


class Config(Struct):
    """The whole file."""

    format: Literal[1] = 1
    data: tuple[Path, ...] | None = None
    types: tuple[str, ...] = ()
    timeout: Seconds | None = None
    jobs: Annotated[int, Meta(ge=1, le=256)] | Literal["auto"] | None = None
    keep_runs: Annotated[int, Meta(ge=1)] | None = None
    retries: Annotated[int, Meta(ge=0)] | None = None
    known: tuple[Path, ...] = ()
    failure_model: str | None = None
    failure_mode: str | None = None
    properties: Path | None = None
    suites: dict[str, SuiteTable] = {}
    executors: dict[str, ExecutorTable] = {}
    reports: ReportsTable = msgspec.field(default_factory=ReportsTable)
    scenarios: tuple[ScenariosTable, ...] = ()
    monitors: tuple[MonitorTable, ...] = ()
    frameworks: tuple[FrameworkTable, ...] = ()
    programs: dict[str, Program] = {}
    links: dict[str, LinkTable] = {}
    serve: dict[str, Program] = {}

    def __post_init__(self) -> None:
        # [serve.NAME] is the older name of [programs.NAME].
        for name in self.serve.keys() & self.programs:
            raise ValueError(f"both [programs.{name}] and [serve.{name}] are there; keep the first")
        self.programs, self.serve = self.serve | self.programs, {}


class _UnknownKey(Exception):
    def __init__(self, key: str, known: list[str]) -> None:
        self.key, self.known = key, known


def _tidy(value: Any, shape: inspect.Type) -> Any:
    """Refuses unknown keys, lets a single value stand for a list of one, and spells a command's words as a line."""
    if isinstance(shape, inspect.UnionType):
        return _tidy(value, shape.types[0])
    if isinstance(shape, inspect.Metadata) and TAKES_WORDS in (shape.extra or ()) and isinstance(value, list):
        # What is no text stays, so that the error names its type.
        others = [word for word in value if not isinstance(word, str)]
        return others[0] if others else join_words(value)
    if isinstance(shape, inspect.VarTupleType):
        return [_tidy(item, shape.item_type) for item in (value if isinstance(value, list) else [value])]
    if isinstance(shape, inspect.DictType) and isinstance(value, dict):
        return {key: _tidy(item, shape.value_type) for key, item in value.items()}
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.name: field.type for field in shape.fields}
        for key in value.keys() - fields:
            raise _UnknownKey(key, list(fields))
        return {key: _tidy(item, fields[key]) for key, item in value.items()}
    return value


def _line_of(key: str, text: str) -> int | None:
    """Where the key is set, if there is only one such place."""
    places = re.finditer(rf"^[ \t]*\[*(?:[\w\"'-]+\.)*[\"']?{re.escape(key)}[\"']?[ \t]*[=\].]", text, re.MULTILINE)
    lines = [text.count("\n", 0, place.start()) + 1 for place in places]
    return lines[0] if len(lines) == 1 else None


def line_of_table(path: Path, name: str) -> int | None:
    return _line_of(name, read_text(path))


def read_config(path: Path) -> Config:
    def to_path(kind: type, value: Any) -> Path:
        if not isinstance(value, str):
            raise TypeError("Expected a path")
        return path.parent / value

    text = read_text(path)
    document = parse_toml(text, path)
    if document.get("format", 1) != 1:
        problem = f"config format {document['format']!r}; this release reads format 1"
        raise DataError(path, problem, _line_of("format", text), "Upgrade testdriver.")
    try:
        return msgspec.convert(_tidy(document, inspect.type_info(Config)), Config, dec_hook=to_path)
    except _UnknownKey as unknown:
        hint = did_you_mean(unknown.key, unknown.known) or f"The keys here are {', '.join(unknown.known)}."
        raise DataError(path, f"unknown key '{unknown.key}'", _line_of(unknown.key, text), hint) from None
    except msgspec.ValidationError as error:
        key = re.findall(r"\.(\w+)", str(error).partition(" - at ")[2])
        raise DataError(path, str(error).replace("$.", ""), _line_of(key[-1], text) if key else None) from None
