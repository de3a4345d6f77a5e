"""Gives a suite the expectations that a reference executor answered."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import DataError
from testdriver.core.exactjson import dumps_as_written, loads
from testdriver.core.metadata import SuiteInfo
from testdriver.driver.executors.inputs import Inputs
from testdriver.suites.native import read_header
from testdriver.suites.suite import Suite, sent_type
from testdriver.suites.writer import FORCE_HINT, check_nothing_is_lost, tests_of, write_suite

# A test's `verify`, with its `compare` unless that is the suite's.
Expectation = dict[str, Any]


def shared_comparison(info: SuiteInfo) -> Any:
    """The comparison for the header of the recorded suite."""
    return info.compare if comparison_of(info.compare).passes_identical else None


def check_replaceable(path: Path, labels: Collection[str], inputs: list[Path], force: bool) -> None:
    """Raises UserError if a suite of these labels cannot take the file's place without a loss."""
    if path.exists() and any(map(path.samefile, inputs)):
        raise DataError(path, "the recorded suite would replace its own input", hint="Choose another --out.")
    if path.is_file() and not force:
        if "recorded" not in (read_header(path) or {}):
            raise DataError(path, "this suite was not made by `record`, and would be lost", hint=FORCE_HINT)
        check_nothing_is_lost(path, labels)


def _annotations(suite: Suite) -> Iterator[dict[str, Any]]:
    """For each test, the tags and the note that its executor does not get."""
    return (loads(line) if line else {} for block in suite.blocks for line in block.annotations())


def _not_sent(suite: Suite) -> list[str]:
    """The fields in which to keep those, unless an input has the name."""
    used = {name for annotation in _annotations(suite) for name in annotation}
    return [name for name in ("tags", "note") if name in used and not any(name in test for test in tests_of(suite))]


def _lines(suite: Suite, answers: Mapping[str, Expectation], not_sent: list[str]) -> Iterator[bytes]:
    for test, annotation in zip(tests_of(suite), _annotations(suite), strict=True):
        if test["label"] not in answers:
            continue
        test |= {name: annotation[name] for name in not_sent if name in annotation}
        test.pop("compare", None)
        test.pop("verify", None)
        yield dumps_as_written(test | answers[test["label"]])


def write_recorded(
    path: Path, suite: Suite, answers: Mapping[str, Expectation], executor: str, version: dict[str, Any]
) -> None:
    """`answers` has the expectation of each test to keep, by its label."""
    reference = " ".join(str(version[key]) for key in ("platform", "platformVersion") if key in version) or executor
    header: dict[str, Any] = {"type": sent_type(suite.type, suite.info), "source": f"recorded from {reference}"}
    if "licence" in suite.info.other:
        header["licence"] = suite.info.other["licence"]
    if (shared_compare := shared_comparison(suite.info)) is not None:
        header["compare"] = shared_compare
    if not_sent := _not_sent(suite):
        header["not_sent"] = not_sent
    header |= Inputs.of(suite.info, suite.blocks).as_header()
    inputs = [Path(file).name for file in suite.info.files]
    header["recorded"] = {"executor": executor, "version": version, "inputs": inputs}
    write_suite(path, header, _lines(suite, answers, not_sent))
