"""Writes native suites."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps_as_written, loads_as_written
from testdriver.core.text import plural, show_value
from testdriver.files.guard import FileKind
from testdriver.files.reading import parse_json
from testdriver.files.writing import replacing
from testdriver.suites.native import numbered_lines
from testdriver.suites.suite import SUITE_FORMAT, Suite

# What a suite that exists may be replaced by depends on its tests too; see `check_nothing_is_lost`.
SUITE_KIND = FileKind("suite", rb'(\xef\xbb\xbf)?\s*\{\s*"suite"\s*:')
FORCE_HINT = "Choose another --out, or pass --force to replace it."


def tests_of(suite: Suite) -> Iterator[dict[str, Any]]:
    """The tests of a loaded suite, as a native file holds them."""
    for block in suite.blocks:
        for request, expected_line in zip(block.requests(), block.expected(), strict=True):
            test, answer = loads_as_written(request), loads_as_written(expected_line)
            del test["test_type"]
            if "result" in answer:
                test["verify"] = answer["result"]
            if "compare" in answer:
                test["compare"] = answer["compare"]
            yield {"label": test.pop("label"), **test}


def suite_path(folder: Path, test_type: str) -> Path:
    """The data chooses the type's name, and must not choose the folder with it."""
    if not re.fullmatch(r"\w[\w.-]*", test_type):
        raise UserError(f"the type {show_value(test_type)} cannot name a file")
    return folder / f"{test_type}.jsonl"


def labels_in(path: Path) -> list[str]:
    tests = (parse_json(line, path, number) for number, line in numbered_lines(path))
    return [str(test["label"]) for test in tests if isinstance(test, dict) and "label" in test]


def check_nothing_is_lost(path: Path, labels: Iterable[str]) -> None:
    """Raises DataError if the suite at `path` has a test that one of these labels would lack."""
    kept = set(labels)
    if lost := [label for label in labels_in(path) if label not in kept]:
        problem = f"{plural(len(lost), 'test')} of this suite would be lost, such as {show_value(lost[0])}"
        raise DataError(path, problem, hint=FORCE_HINT)


def write_suite(path: Path, header: dict[str, Any], lines: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.write(dumps_as_written({"suite": {"format": SUITE_FORMAT, **header}}) + b"\n")
        file.writelines(line + b"\n" for line in lines)
