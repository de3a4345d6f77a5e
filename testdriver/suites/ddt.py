"""DDT's file pairs: `{"tests": [...]}` and `{"verifications": [...]}`, joined on `label`."""

import re
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.block import BLOCK_TESTS
from testdriver.core.errors import DataError
from testdriver.core.results import MISSING
from testdriver.core.text import show_value
from testdriver.files.reading import parse_json, read_bytes
from testdriver.suites.misspelling import near_misses, repeated_keys
from testdriver.suites.prepare import SuiteBuilder, decode_tests
from testdriver.suites.suite import Suite, SuiteSource

_KEPT_KEYS = ("description", "source", "icuVersion", "cldrVersion", "compare")
# collation_test.json, num_fmt_test_file.json, coll_test_shift.json
_DDT_NAME = re.compile(r"(?P<before>.*(?:_|^))tests?(?P<file>_file)?(?P<after>_\w+)?\.json")
_VERIFY_NAME = re.compile(r"(?P<before>.*(?:_|^))verify(?P<after>(?:_\w+)?\.json)")
# A larger file is named by its file name alone, which saves parsing it twice.
_PEEK_BYTES = 1 << 16


class _Document:
    """A DDT file whose long list is decoded a block at a time, to spare memory."""

    def __init__(self, path: Path, list_key: str) -> None:
        self._path = path
        data = read_bytes(path)
        try:
            members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
            self.entries: list[Any] = msgspec.json.decode(members.pop(list_key), type=list[msgspec.Raw])
            self.header = {key: msgspec.json.decode(value) for key, value in members.items()}
        except (ValueError, KeyError, RecursionError):
            whole = parse_json(data, path)
            if not isinstance(whole, dict) or not isinstance(whole.get(list_key), list):
                raise DataError(path, f"expected a JSON object with a list named '{list_key}'") from None
            self.entries, self.header = whole.pop(list_key), whole

    def block(self, start: int) -> list[Any]:
        entries = self.entries[start : start + BLOCK_TESTS]
        if not isinstance(entries[0], msgspec.Raw):
            return entries
        if b"".join(entries).count(b'"verify"') > len(entries):
            for problem in (problem for entry in entries for problem in repeated_keys(bytes(entry), nested=False)):
                raise DataError(self._path, problem)
        try:
            return decode_tests(entries)
        except (ValueError, RecursionError) as error:
            parse_json(read_bytes(self._path), self._path)
            raise DataError(self._path, f"invalid JSON: {error}") from None


def declared_type(path: Path) -> str | None:
    header = _Document(path, "tests").header
    names = (header.get(key) for key in ("test_type", "Test scenario", "Test Scenario"))
    return next((name for name in names if isinstance(name, str) and len(name.split()) == 1), None)


def claims(path: Path) -> bool:
    return bool(_DDT_NAME.fullmatch(path.name))


def _verify_file(tests: Path) -> Path | None:
    name = _DDT_NAME.fullmatch(tests.name)
    before, after = (name["before"], name["after"] or "") if name else (f"{tests.stem}_", "")
    candidates = (tests.with_name(f"{before}verify{file}{after}.json") for file in ("_file", ""))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def test_file_name(verify_name: str) -> str | None:
    """The name of the test file that goes with a verify file. None if the name is not that of a verify file."""
    name = _VERIFY_NAME.fullmatch(verify_name)
    return f"{name['before']}test{name['after']}" if name else None


def type_in_name(test_name: str) -> str:
    name = _DDT_NAME.fullmatch(test_name)
    return name["before"].rstrip("_") + (name["after"] or "") if name else ""


def source_of(path: Path) -> SuiteSource:
    from_name = type_in_name(path.name)
    declared = None
    if not from_name or path.stat().st_size <= _PEEK_BYTES:
        declared = declared_type(path)
    return SuiteSource(declared or from_name or path.stem, path, _verify_file(path), "ddt")


def places(source: SuiteSource) -> Iterator[str]:
    return repeat(str(source.tests))


def mistakes(source: SuiteSource) -> Iterator[str]:
    for path, list_key in zip(source.files, ("tests", "verifications"), strict=False):
        misses = near_misses(_Document(path, list_key).header, ("compare",))
        yield from (f"{path}: {problem}" for problem in (*misses, *repeated_keys(read_bytes(path))))


def _read_expectations(path: Path) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """By label the expected values and the comparisons; then the header."""
    document = _Document(path, "verifications")
    expected: dict[str, Any] = {}
    comparisons: dict[str, Any] = {}
    for start in range(0, len(document.entries), BLOCK_TESTS):
        for number, entry in enumerate(document.block(start), start + 1):
            label = entry.get("label") if type(entry) is dict else None
            if type(label) is not str:
                raise DataError(path, f"verification number {number} has no label, or one that is not a string")
            if label in expected:
                raise DataError(path, f"duplicate label {show_value(label)} in verification number {number}")
            expected[label] = entry.get("verify", MISSING)
            if "compare" in entry:
                comparisons[label] = entry["compare"]
    return expected, comparisons, document.header


def read_ddt(source: SuiteSource) -> Suite:
    *_, suite = read_ddt_blocks(source)
    return suite


def read_ddt_blocks(source: SuiteSource) -> Iterator[Suite]:
    """Yields the same suite after each block, and once more when it is whole."""
    expected, comparisons, header = _read_expectations(source.expectations) if source.expectations else ({}, {}, {})
    document = _Document(source.tests, "tests")
    header = document.header | header
    about = {key: header[key] for key in _KEPT_KEYS if key in header}
    builder = SuiteBuilder(source, about, lambda position: f"{source.tests}: test number {position + 1}")
    for start in range(0, len(document.entries), BLOCK_TESTS):
        tests = document.block(start)
        for test in tests:
            if type(test) is dict and type(label := test.get("label")) is str and label in expected:
                test["verify"] = expected.pop(label)
                if label in comparisons:
                    test["compare"] = comparisons[label]
        builder.add(tests)
        yield builder.suite
    suite = builder.finish()
    if suite.unverifiable:
        suite.unverifiable += f" in {source.expectations}" if source.expectations else ", and no verify file was found"
    warnings = [f"{source.tests}: {miss}" for miss in near_misses(header, ("compare",))]
    if expected:
        example = show_value(next(iter(expected)))
        warnings.append(f"{source.expectations} has {len(expected):,} expectations without a test, such as {example}")
    if warnings:
        suite.info = suite.info.changed(warning="\n".join(warnings))
    yield suite
