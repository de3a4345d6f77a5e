"""`--keep`: adds findings to a native suite, so that ordinary runs ask about them from then on."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps
from testdriver.core.mask import Mask
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import Outcome
from testdriver.core.tags import FINDING
from testdriver.driver.executors.inputs import Inputs
from testdriver.explore.fields import Input
from testdriver.explore.hits import REFUSAL, RESULT, Hit, kind_of
from testdriver.explore.recording import Explored, label_for
from testdriver.files.guard import FileKind, Target
from testdriver.files.writing import replacing
from testdriver.record.history import last_runs
from testdriver.record.reader import Record
from testdriver.suites import native
from testdriver.suites.load import load_suite
from testdriver.suites.suite import SUITE_FORMAT, Suite
from testdriver.suites.writer import labels_in

# Tests are only ever added, so the suite may be one that the user wrote. `check_suite` reads all of it.
_SUITE = FileKind("suite", rb"(\xef\xbb\xbf)?\s*\{")
_RUNS_LOOKED_AT = 5


def target_of(path: Path) -> Target:
    return Target(path, _SUITE)


def _has_tests(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def check_suite(path: Path, test_type: str) -> None:
    """Raises DataError unless tests of this type can be added to the file."""
    if not native.claims(path):
        raise DataError(path, "--keep writes a native suite, whose name ends in .jsonl")
    if _has_tests(path):
        source = native.source_of(path)
        if source.type != test_type:
            raise DataError(path, f"this suite has the type '{source.type}', and the findings have '{test_type}'")
        load_suite([source])


def verifier_named_by(suite: SuiteInfo) -> str:
    """As --custom-verifier takes it; empty if the suite has none."""
    if not suite.declaration:
        return ""
    file, verifier = suite.declaration.verifier_file, suite.declaration.verifier
    return f"{os.path.relpath(file)}:{verifier.rpartition(':')[2]}" if file else verifier


def _label(given: Input) -> str:
    """It is not the finding's own, so that a known issue for the one says nothing about the other."""
    return f"kept-{label_for(given).removeprefix(FINDING)}"


def _test(
    hit: Hit,
    explored: Explored,
    reference: str | None,
    verifier: str,
    file_compare: Any,
    aside: Sequence[str],
    mask: Mask,
) -> dict[str, Any] | None:
    names = explored.names
    columns = [names.index(reference)] if reference else hit.majority
    if not columns or kind_of(answer := hit.answers[columns[0]]) not in (RESULT, REFUSAL) or answer.protocol_error:
        return None
    if columns[0] in hit.broken_down or mask.secrets_in(
        mask.hide(answer.actual, partial(dumps, hit.input), is_answer=True)
    ):
        return None
    test = {"label": _label(hit.input), **hit.input}
    if kind_of(answer) == REFUSAL:
        test |= {"compare": "error" if answer.outcome is Outcome.ERROR else "rejected", "verify": True}
    else:
        own = explored.info.compare
        test |= ({} if own == file_compare else {"compare": own or "exact"}) | {"verify": answer.actual}
    note = f"recorded from {', '.join(mask.hide_name(names[c]) for c in columns)}"
    note += f"; needs --custom-verifier {verifier}" if verifier and kind_of(answer) == RESULT else ""
    # The input's own fields of these names win.
    annotation = {"tags": ["recorded"], "note": note}
    return test | {name: annotation[name] for name in aside} | test


def last_found() -> dict[str, list[Input]]:
    """By type, the inputs of the findings of the latest search in this folder. They are what a user means to keep."""
    for folder in last_runs()[:_RUNS_LOOKED_AT]:
        with suppress(UserError):
            if (record := Record(folder)).producer == "explore":
                return {
                    section.type: [result.input for result in section.results() if result.label.startswith(FINDING)]
                    for section in record.sections
                }
    return {}


def _digits(label: str) -> str:
    return label.rpartition("-")[2]


def keep(
    path: Path, explored: Explored, suite: Suite, reference: str | None, verifier: str, mask: Mask
) -> tuple[int, int]:
    """Returns how many findings were added, and how many had no answer to expect. `verifier` judged them, if any.

    An answer that holds a secret is none to expect.
    """
    inputs = Inputs.of(suite.info, suite.blocks)
    header = {"format": SUITE_FORMAT, "type": explored.sent_type} | inputs.as_header()
    # An executor is to get a finding as it got it during the search, without the tag and the note that are added here.
    header["not_sent"] = [name for name in inputs.aside if not any(block.may_have(name) for block in suite.blocks)]
    header |= {"compare": explored.info.compare} if explored.info.compare else {}
    earlier, labels = dumps({"suite": header}), []
    if _has_tests(path):
        earlier, labels, header = path.read_bytes(), labels_in(path), native.read_header(path) or {}
    kept = set(map(_digits, labels))
    examples = (example for finding in explored.findings for example in finding.examples if not example.suite_test)
    hits = [example.hit for example in examples if _digits(_label(example.hit.input)) not in kept]
    made = (_test(each, explored, reference, verifier, header.get("compare"), inputs.aside, mask) for each in hits)
    tests = list(filter(None, made))
    if tests:
        target_of(path).check()
        with replacing(path) as file:
            file.write(earlier if earlier.endswith(b"\n") else earlier + b"\n")
            file.writelines(dumps(test) + b"\n" for test in tests)
    return len(tests), len(hits) - len(tests)
