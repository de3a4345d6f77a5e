"""Gives a suite the expectations that a reference executor answered."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import DataError
from testdriver.core.exactjson import dumps_as_written, loads
from testdriver.core.results import MISSING
from testdriver.driver.executors.inputs import Inputs
from testdriver.suites.native import read_header
from testdriver.suites.suite import Suite, sent_type
from testdriver.suites.writer import FORCE_HINT, check_nothing_is_lost, tests_of, write_suite


@dataclass(frozen=True)
class Rejection:
    """The answer of a reference that refused the input."""

    why: str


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


def _lines(suite: Suite, answers: Mapping[str, Any], shared_compare: Any, not_sent: list[str]) -> Iterator[bytes]:
    for test, annotation in zip(tests_of(suite), _annotations(suite), strict=True):
        if test["label"] not in answers:
            continue
        test |= {name: annotation[name] for name in not_sent if name in annotation}
        answer, own = answers[test["label"]], test.pop("compare", None)
        earlier = test.pop("verify", None)
        if isinstance(answer, Rejection):
            # Each implementation has its own wording, so only a test that had a code gets one.
            has_code = (own or suite.info.compare) in ("rejected", {"kind": "rejected"}) and isinstance(earlier, str)
            test |= {"compare": "rejected", "verify": answer.why if has_code and answer.why else True}
        elif answer is MISSING:
            test |= {"compare": "error", "verify": True}
        else:
            kept = own if own is not None and comparison_of(own).can_expect(answer) else None
            if kept is None and not comparison_of(shared_compare).can_expect(answer):
                kept = "exact"
            test |= ({} if kept is None else {"compare": kept}) | {"verify": answer}
        yield dumps_as_written(test)


def write_recorded(
    path: Path, suite: Suite, answers: Mapping[str, Any], executor: str, version: dict[str, Any]
) -> None:
    """`answers` has the result or the Rejection of each test to keep, by label; MISSING stands for an error."""
    reference = " ".join(str(version[key]) for key in ("platform", "platformVersion") if key in version) or executor
    header: dict[str, Any] = {"type": sent_type(suite.type, suite.info), "source": f"recorded from {reference}"}
    if "licence" in suite.info.other:
        header["licence"] = suite.info.other["licence"]
    shared_compare = suite.info.compare if comparison_of(suite.info.compare).passes_identical else None
    if shared_compare is not None:
        header["compare"] = shared_compare
    if not_sent := _not_sent(suite):
        header["not_sent"] = not_sent
    header |= Inputs.of(suite.info, suite.blocks).as_header()
    inputs = [Path(file).name for file in suite.info.files]
    header["recorded"] = {"executor": executor, "version": version, "inputs": inputs}
    write_suite(path, header, _lines(suite, answers, shared_compare, not_sent))
