"""Checks suites, run records and wire transcripts against the schemas."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from testdriver.core.block import unpack_case
from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import DataError
from testdriver.core.results import MISSING, Case
from testdriver.core.text import plural, show_value
from testdriver.driver.verifier import verifier_of
from testdriver.files.locations import bundled
from testdriver.files.reading import parse_json
from testdriver.record.layout import JOURNAL
from testdriver.record.reader import Record
from testdriver.suites.load import load_suite
from testdriver.suites.native import numbered_lines
from testdriver.suites.schema import schema_file, schema_problem, schema_validator
from testdriver.suites.suite import Suite, SuiteSource

MOST_PROBLEMS = 20


@dataclass
class Finding:
    """`problems` holds at most MOST_PROBLEMS. Without any, `checked` says what was found sound."""

    path: Path
    checked: str = ""
    problems: list[str] = field(default_factory=list)


def _cases(suite: Suite) -> Iterator[Case]:
    for block in suite.blocks:
        for request, expected_reply in zip(block.requests(), block.expected(), strict=True):
            yield unpack_case(request, expected_reply, suite.info.compare)


def _problems_of_type(source: SuiteSource, suite: Suite, schema: Path) -> Iterator[str]:
    tests, results = schema_validator(schema, "test"), schema_validator(schema, "result")
    is_sound: set[str] = set()
    for case, place in zip(_cases(suite), source.places(), strict=False):
        problem = schema_problem(tests, {"label": case.label, **case.input})
        has_a_result = case.expected is not MISSING and comparison_of(case.compare).passes_identical
        if not problem and has_a_result and (text := json.dumps(case.expected)) not in is_sound:
            problem = schema_problem(results, case.expected, "verify")
            is_sound.update([] if problem else [text])
        if problem:
            yield f"{place}: test {show_value(case.label)}: {problem}"


def check_suite(source: SuiteSource, schema_folders: Sequence[Path]) -> Finding:
    """What a run checks, which covers suite.schema.json; then the type's own schema, if it has one."""
    schema = schema_file(source.type, [*schema_folders, source.tests.parent])
    suite = load_suite([source])
    verifier_of(suite.info)
    problems = [suite.unverifiable] if suite.unverifiable else []
    problems += islice(map(str, suite.info.doubts), MOST_PROBLEMS - len(problems))
    if schema:
        problems += islice(_problems_of_type(source, suite, schema), MOST_PROBLEMS - len(problems))
    remarks = "" if schema else ", a type without a schema"
    remarks += f"; but {suite.info.warning}" if suite.info.warning else ""
    return Finding(source.tests, f"{plural(suite.total, 'test')} of {source.type}{remarks}", problems)


def _line_problems(path: Path, schema: str, skipped: tuple[bytes, ...] = ()) -> Iterator[str]:
    validator = schema_validator(bundled("schemas") / schema)
    for number, line in numbered_lines(path):
        if not line.lstrip().startswith(skipped):
            try:
                if problem := schema_problem(validator, parse_json(line, path, number)):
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
