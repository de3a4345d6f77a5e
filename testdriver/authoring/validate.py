"""Checks suites, run records and wire transcripts against the schemas."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from testdriver.core import compare
from testdriver.core.block import unpack_case
from testdriver.core.errors import DataError, UserError
from testdriver.core.results import MISSING, Case
from testdriver.core.text import plural, shorten, show_value
from testdriver.driver.suite_verifier import verifier_of
from testdriver.files.locations import bundled
from testdriver.files.reading import parse_json, read_json
from testdriver.record.layout import JOURNAL
from testdriver.record.reader import Record
from testdriver.suites import ddt, declared, native
from testdriver.suites.formats import FORMATS
from testdriver.suites.load import load_suite
from testdriver.suites.native import numbered_lines
from testdriver.suites.suite import Suite, SuiteSource

MOST_PROBLEMS = 20
# What loads, and is not what its writer meant. Looking for it is too slow for a run.
_MISTAKES = {"native": native.mistakes, "ddt": ddt.mistakes}


@dataclass
class Finding:
    """`problems` holds at most MOST_PROBLEMS. Without any, `checked` says what was found sound."""

    path: Path
    checked: str = ""
    problems: list[str] = field(default_factory=list)


@cache
def _validator(path: Path, part: str = "") -> Draft202012Validator:
    """For one of the file's `$defs`; for the whole file without `part`."""
    schema = read_json(path)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise DataError(path, f"not a JSON Schema: {shorten(error.message, 200)}") from None
    if part:
        if not isinstance(schema, dict) or part not in schema.get("$defs", {}):
            raise DataError(path, f"a type's schema needs `$defs.{part}`")
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{part}"}
    # An empty registry, so that a `$ref` is never fetched from the network.
    return Draft202012Validator(schema, registry=Registry())


def _problem(validator: Draft202012Validator, value: Any, name: str = "") -> str | None:
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as missing:
        raise UserError(f"the schema refers to something outside itself: {missing}") from None
    if error is None:
        return None
    place = ".".join(filter(None, [name, *map(str, error.absolute_path)]))
    return shorten(f"{place}: {error.message}" if place else error.message, 300)


def _cases(suite: Suite) -> Iterator[Case]:
    for block in suite.blocks:
        for request, expected_reply in zip(block.requests(), block.expected(), strict=True):
            yield unpack_case(request, expected_reply, suite.info.compare)


def _problems_of_type(source: SuiteSource, suite: Suite, schema: Path) -> Iterator[str]:
    tests, results = _validator(schema, "test"), _validator(schema, "result")
    is_sound: set[str] = set()
    places = declared.places if source.declaration else FORMATS[source.format].places
    for case, place in zip(_cases(suite), places(source), strict=False):
        problem = _problem(tests, {"label": case.label, **case.input})
        has_a_result = case.expected is not MISSING and compare.accepts_identical(case.compare)
        if not problem and has_a_result and (text := json.dumps(case.expected)) not in is_sound:
            problem = _problem(results, case.expected, "verify")
            is_sound.update([] if problem else [text])
        if problem:
            yield f"{place}: test {show_value(case.label)}: {problem}"


def check_suite(source: SuiteSource, schema_folders: Sequence[Path]) -> Finding:
    """What a run checks, which covers suite.schema.json; then the type's own schema, if it has one."""
    folders = [*schema_folders, source.tests.parent, bundled("schemas") / "types"]
    schema = next(filter(Path.is_file, (folder / f"{source.type}.schema.json" for folder in folders)), None)
    suite = load_suite([source])
    verifier_of(suite.info)
    problems = [suite.unverifiable] if suite.unverifiable else []
    if mistakes := _MISTAKES.get(source.format):
        problems += islice(mistakes(source), MOST_PROBLEMS - len(problems))
    if schema:
        problems += islice(_problems_of_type(source, suite, schema), MOST_PROBLEMS - len(problems))
    remarks = "" if schema else ", a type without a schema"
    remarks += f"; but {suite.info.warning}" if suite.info.warning else ""
    return Finding(source.tests, f"{plural(suite.total, 'test')} of {source.type}{remarks}", problems)


def _line_problems(path: Path, schema: str, skipped: tuple[bytes, ...] = ()) -> Iterator[str]:
    validator = _validator(bundled("schemas") / schema)
    for number, line in numbered_lines(path):
        if not line.lstrip().startswith(skipped):
            try:
                if problem := _problem(validator, parse_json(line, path, number)):
                    yield f"{path}:{number}: {problem}"
            except DataError as error:
                yield error.message


def check_wire(path: Path) -> Finding:
    problems = list(islice(_line_problems(path, "wire.schema.json", (b"#", b"!")), MOST_PROBLEMS))
    if not any(numbered_lines(path)):
        problems.append(f"{path}: the file is empty")
    return Finding(path, "protocol lines", problems)


def check_record(folder: Path) -> Finding:
    record = Record(folder)
    for suite in record.suites:
        # Unpacking a block verifies its checksum.
        list(suite.lines(suite.starts))
    problems = list(islice(_line_problems(folder / JOURNAL, "record.schema.json"), MOST_PROBLEMS))
    if record.status == "cut_off":
        problems.append(f"{folder / JOURNAL}: there is no end mark, so the run was cut off")
    return Finding(folder, f"a run record of {plural(record.total, 'test')}", problems)
