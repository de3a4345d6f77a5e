"""Checks tests and packs them into blocks. Every kind of suite ends up here."""

from collections.abc import Callable, Sequence
from itertools import chain, count, repeat
from operator import attrgetter, contains, itemgetter
from typing import Any

import msgspec

from testdriver.core.block import annotation_line, expected_line, pack, unpack_case
from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.exactjson import (
    MAX_NESTING,
    NEGATIVE_ZERO,
    dumps_as_written,
    escape_non_ascii,
    float_as_written,
    loads,
    too_deep,
)
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import MISSING, Case
from testdriver.core.tags import Annotation
from testdriver.core.text import show_value
from testdriver.suites.misspelling import is_slip_of, misspelt_key, suits
from testdriver.suites.packing.repeated_labels import LabelOrder, first_repeat
from testdriver.suites.packing.shape import Shape
from testdriver.suites.packing.steps import SavedNames
from testdriver.suites.packing.vacuous import VacuousTests
from testdriver.suites.repeated_keys import has_colons
from testdriver.suites.spool import Spool
from testdriver.suites.suite import MAX_TEST_BYTES, Suite, SuiteSource
from testdriver.suites.types import traits_of

_encode_lines = msgspec.json.Encoder().encode_lines


class _ExpectedReply(msgspec.Struct, gc=False):
    label: str
    result: Any


def _lines(values: Sequence[Any]) -> bytes:
    try:
        return _encode_lines(values)[:-1]
    except UnicodeEncodeError:
        return b"\n".join(map(dumps_as_written, values))


def _annotation_lines(annotations: Sequence[Annotation]) -> list[bytes]:
    """Most tests share their annotation with others, as the very same object."""
    if annotations and annotations.count(annotations[0]) == len(annotations):
        return [annotation_line(annotations[0])] * len(annotations)
    distinct = {id(annotation): annotation for annotation in annotations}
    lines = {key: annotation_line(annotation) for key, annotation in distinct.items()}
    return [lines[id(annotation)] for annotation in annotations]


class SuiteBuilder:
    """Checks tests and packs them. For errors, `locate` turns a test's position into words such as `file:line`."""

    def __init__(self, source: SuiteSource, header: dict[str, Any], locate: Callable[[int], str]) -> None:
        self._traits = traits_of(source.name)
        self._implied = self._traits.older_names.get(source.name, {})
        self._is_declared = source.declaration is not None
        self._locate = locate
        self._doubted_keys: set[str] = set()
        self._order = LabelOrder()
        self._spool = Spool()
        self._saved = SavedNames()
        self.count = 0
        self.doubts: list[Doubt] = []
        self._compare = header.get("compare", self._traits.compare)
        info = SuiteInfo.from_json(header | {"compare": self._compare})
        # A file's header must not name code to run.
        self.suite = Suite(source.type, info=info.changed(declaration=None, doubts=[], sent_as=""))
        try:
            self._comparison = comparison_of(self._compare)
        except ValueError as error:
            raise UserError(f"{source.tests}: {error}") from None
        self._checks_each = self._comparison.checks_expected
        self._vacuous = VacuousTests(self._comparison, bool(source.declaration and source.declaration.verifier))
        self._shape = Shape(source.type, ("compare", *self._traits.older_fields), float_as_written)

    def add_lines_if_alike(self, lines: bytes) -> bool:
        """Takes a block of native lines, if they are like the tests before them."""
        rows = self._shape.decode_lines(lines) if self._may_be_alike(lines) else None
        expectations = [row.verify for row in rows or ()]
        if not rows or msgspec.UNSET in expectations:
            return False
        for row in rows:
            row.verify = msgspec.UNSET
        requests = _lines(rows)
        # Each `verify` had a colon after it.
        if not self._has_no_repeats(lines, requests, len(rows), len(rows) + _lines(expectations).count(b":")):
            return False
        self._add_requests(requests, [row.label for row in rows], expectations)
        return True

    def add_list_if_alike(self, listed: bytes, expectations_of: Callable[[list[str]], list[Any] | None]) -> bool:
        """Takes a JSON list of tests, if they are like those before them and `expectations_of` knows their labels."""
        if not (rows := self._shape.decode_list(listed) if self._may_be_alike(listed) else None):
            return False
        for row in rows:
            row.verify = msgspec.UNSET
        requests, labels = _lines(rows), [row.label for row in rows]
        if not self._has_no_repeats(listed, requests, len(rows)) or (expectations := expectations_of(labels)) is None:
            return False
        self._add_requests(requests, labels, expectations)
        return True

    def _may_be_alike(self, text: bytes) -> bool:
        return not (self._checks_each or self._implied or NEGATIVE_ZERO.search(text))

    def _has_no_repeats(self, text: bytes, requests: bytes, count: int, other_colons: int = 0) -> bool:
        """Whether no key of the tests was lost to a second one; see repeated_keys.py. Each request gained its type."""
        return has_colons(text, requests.count(b":") - count * (1 + self.suite.type.count(":")) + other_colons)

    def _add_requests(self, requests: bytes, labels: list[str], expectations: list[Any]) -> None:
        self._vacuous.look_at(self.count, expectations)
        self._pack(labels, requests, _lines(list(map(_ExpectedReply, labels, self._modernized(expectations)))))

    def add(self, tests: list[Any], annotations: Sequence[Annotation] = ()) -> None:
        """Takes the decoded tests of one block, `verify` included, and changes them.

        `annotations`, one for each test, are tags and notes that the executor does not get. Without them, a test's
        own `tags` and `note` fields count.
        """
        if not tests:
            return
        labels = self._labels_of(tests)
        if not self._is_declared:
            self._doubt_misspelt_keys(tests)
            self._shape.learn(tests)
        if any(map(attrgetter("sequence"), annotations)):
            annotations = list(map(self._saved.link, count(self.count), tests, annotations))
        self._modernize(tests)
        expectations = self._modernized([test.pop("verify", MISSING) for test in tests])
        has_own_comparisons = any(map(contains, tests, repeat("compare")))
        own = [test.get("compare") for test in tests] if has_own_comparisons else []
        if self._checks_each or MISSING in expectations or has_own_comparisons:
            pairs = enumerate(zip(tests, expectations, strict=True))
            expected_lines = b"\n".join([self._checked_line(at, test, expected) for at, (test, expected) in pairs])
        else:
            expected_lines = _lines(list(map(_ExpectedReply, labels, expectations)))
        self._vacuous.look_at(self.count, expectations, own, annotations)
        test_type = self.suite.type
        for test in tests:
            test["test_type"] = test_type
        self._pack(labels, _lines(tests), expected_lines, _annotation_lines(annotations))

    def _doubt_misspelt_keys(self, tests: list[dict[str, Any]]) -> None:
        """A misspelt `compare` or `verify` would be sent as an input, and the test judged without it."""
        for key in sorted(set(chain.from_iterable(tests)) - {"label", "verify", "compare"} - self._doubted_keys):
            for meant in (meant for meant in ("compare", "verify") if is_slip_of(key, meant)):
                for offset, test in enumerate(tests):
                    if key in test and meant not in test and suits(test[key], meant):
                        self.doubts.append(misspelt_key(self._locate(self.count + offset), key, meant))
                        self._doubted_keys.add(key)
                        break

    def _pack(
        self, labels: list[str], requests: bytes, expected_lines: bytes, annotations: Sequence[bytes] = ()
    ) -> None:
        requests = escape_non_ascii(requests)
        self._check_size(requests, len(labels))
        self._check_size(expected_lines, len(labels))
        self._check_inputs(requests, expected_lines)
        # A declared suite makes its labels unique itself.
        if not self._is_declared:
            self._order.add(labels)
        self.suite.blocks.append(self._spool.keep(pack(len(labels), requests, expected_lines, annotations)))
        self.count += len(labels)

    def finish(self) -> Suite:
        if not self._order.ascended and (repeated := first_repeat(self.suite.blocks)):
            label, first, second = repeated
            raise UserError(
                f"{self._locate(second)}: duplicate label {show_value(label)}, first used at {self._locate(first)}"
            )
        doubts = [*self.doubts, *self._saved.doubts(self._locate), *self._vacuous.doubts(self._locate)]
        self.suite.info = self.suite.info.changed(doubts=doubts)
        return self.suite

    def problem(self, offset: int, message: str) -> UserError:
        return UserError(f"{self._locate(self.count + offset)}: {message}")

    def _labels_of(self, tests: list[Any]) -> list[str]:
        try:
            labels = list(map(itemgetter("label"), tests))
            if set(map(type, labels)) == {str} and all(labels):
                return labels
        except (KeyError, TypeError):
            pass
        for offset, test in enumerate(tests):
            if not isinstance(test, dict):
                raise self.problem(offset, "a test must be a JSON object")
            if test.get("label") in (None, ""):
                raise self.problem(offset, "the test has no label")
            if not isinstance(test["label"], str):
                raise self.problem(offset, f"the label {dumps_as_written(test['label']).decode()} must be a string")
        raise AssertionError

    def _modernize(self, tests: list[dict[str, Any]]) -> None:
        # The older field stays too, for executors of its time.
        for older, current in self._traits.older_fields.items():
            for test in [test for test in tests if older in test]:
                test.setdefault(current, test[older])
        for name, value in self._implied.items():
            for test in tests:
                test.setdefault(name, value)

    def _modernized(self, expectations: list[Any]) -> list[Any]:
        older = self._traits.older_expectations
        return [older.get(e, e) if type(e) is str else e for e in expectations] if older else expectations

    def _checked_line(self, offset: int, test: dict[str, Any], expected: Any) -> bytes:
        own = test.pop("compare", None)
        try:
            comparison = self._comparison if own is None else comparison_of(own)
            # A declared suite has checked what its own comparison judges, since there a flaw costs only its test.
            is_checked = self._is_declared and own is None
            if expected is not MISSING and comparison.checks_expected and not is_checked:
                comparison.check_expected(loads(dumps_as_written(expected)))
            if own is not None and comparison.input_field:
                comparison.check_input(loads(dumps_as_written(test)))
        except ValueError as error:
            raise self.problem(offset, f"test {show_value(test['label'])}: {error}") from None
        # Under a file's header, a misspelt `verify` would let any result pass. A declared suite checks its own names.
        takes_any_result = comparison.takes_any_result and (own is not None or self._is_declared)
        if expected is MISSING and not (comparison.expects_refusal or takes_any_result or self.suite.unverifiable):
            missing = f"test {show_value(test['label'])} has no expectation ('verify')"
            self.suite.unverifiable = self.problem(offset, missing).message
        return expected_line(Case(test["label"], expected=expected, compare=own))

    def _check_inputs(self, requests: bytes, expected_lines: bytes) -> None:
        """Checks the field that the comparison reads. Later, a reply that is as expected passes without that check."""
        if not (field := self._comparison.input_field):
            return
        # Requests are in ASCII, but an escape can be written in more than one way.
        key = b'"%b"' % field.encode() if field.isascii() and field.isidentifier() else b""
        if key not in requests:
            return
        for offset, (request, line) in enumerate(zip(requests.split(b"\n"), expected_lines.split(b"\n"), strict=True)):
            if key in request:
                case = unpack_case(request, line, self._compare)
                try:
                    comparison_of(case.compare).check_input(case.input)
                except ValueError as error:
                    raise self.problem(offset, f"test {show_value(case.label)}: {error}") from None

    def _check_size(self, joined: bytes, count: int) -> None:
        is_flat = b"[" not in joined and joined.count(b"{") == count
        if is_flat and len(joined) <= MAX_TEST_BYTES:
            return
        lines = joined.split(b"\n")
        if max(map(len, lines)) <= 2 * MAX_NESTING:
            return
        for offset, line in enumerate(lines):
            if len(line) > MAX_TEST_BYTES:
                raise self.problem(offset, f"the test is larger than the limit of {MAX_TEST_BYTES >> 20} MiB")
            if line.count(b"[") + line.count(b"{") > MAX_NESTING and too_deep(loads(line)):
                raise self.problem(offset, f"the test is nested more than {MAX_NESTING} levels deep")
