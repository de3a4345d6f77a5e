"""Writes native suites."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_keeping_digits, loads
from testdriver.core.text import show_value
from testdriver.files.writing import replacing
from testdriver.suites.prepare import decode_test
from testdriver.suites.suite import SUITE_FORMAT, Suite


def decode_keeping_digits(data: bytes) -> Any:
    """Long decimals stay as they were written, for `dumps_keeping_digits` to write again."""
    try:
        return decode_test(data)
    except (ValueError, RecursionError):
        return loads(data)


def tests_of(suite: Suite) -> Iterator[dict[str, Any]]:
    """The tests of a loaded suite, as a native file holds them."""
    for block in suite.blocks:
        for request, expected_line in zip(block.requests(), block.expected(), strict=True):
            test, answer = decode_keeping_digits(request), decode_keeping_digits(expected_line)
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


def write_suite(path: Path, header: dict[str, Any], lines: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.write(dumps_keeping_digits({"suite": {"format": SUITE_FORMAT, **header}}) + b"\n")
        file.writelines(line + b"\n" for line in lines)
