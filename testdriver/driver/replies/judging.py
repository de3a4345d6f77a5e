"""Judges replies and gathers their verdicts, to be written a batch at a time. No I/O."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from testdriver.core.block import unpack_case
from testdriver.core.comparisons import comparison_of
from testdriver.core.exactjson import MAX_NESTING, loads, too_deep
from testdriver.core.replies import ANSWER_KEYS, NO_ANSWER_KEYS, Reply, judge, judge_result
from testdriver.core.results import FAILURES, MISSING, Outcome, Verdict
from testdriver.core.streams import STDERR
from testdriver.core.text import show_value
from testdriver.driver.replies.batch import Batch, Test
from testdriver.driver.replies.protocol import Unreadable, reply_text
from testdriver.driver.settings import DriverSettings, ResultSink

_JUDGED_KEYS = frozenset(("label", *ANSWER_KEYS, *NO_ANSWER_KEYS, "error_detail", "test_type"))
_BARE_KEYS = {"label", "result"}
_FAILURES_WITH_STDERR = 20


class _Plain(msgspec.Struct, gc=False, omit_defaults=True):
    """A reply, or an expected reply, whose result can be compared with `==`."""

    label: str
    result: str | bool
    rejected: None = None
    error: None = None
    unsupported: None = None
    crashed: None = None
    unusable: None = None
    compare: None = None


_decode_plain = msgspec.json.Decoder(_Plain).decode
_encode_lines = msgspec.json.Encoder().encode_lines


def _differ_in_spaces_alone(lines: list[bytes], expected_lines: list[bytes]) -> bool:
    return msgspec.json.format(b"[%b]" % b",".join(lines), indent=-1) == b"[%b]" % b",".join(expected_lines)


def say_the_same(lines: list[bytes], expected_lines: list[bytes]) -> bool:
    """Whether the replies are the expected ones but for spaces, escapes, and fields that no verdict depends on."""
    try:
        # The first line tells cheaply whether this is worth trying.
        if _differ_in_spaces_alone(lines[:1], expected_lines[:1]) and _differ_in_spaces_alone(lines, expected_lines):
            return True
        rewritten = _encode_lines(list(map(_decode_plain, lines)))
        # The decoder does not look into the fields that it skips.
        b"\n".join(lines).decode()
    except (ValueError, RecursionError):
        return False
    return rewritten[:-1] == b"\n".join(expected_lines)


def _takes_its_word(verdict: Verdict) -> bool:
    """Whether the verdict is in the executor's favour, and rests on no result."""
    return verdict.outcome is Outcome.UNSUPPORTED or (verdict.outcome is Outcome.PASS and verdict.actual is MISSING)


def may_be_log_text(reply: Reply) -> str:
    return f"no reply has the test's label, and this may be a log entry: {show_value(reply)}"


def _verdict_on_second(reply: Reply | Unreadable) -> Verdict:
    """A second reply makes its test an error. With `unusable`, the executor takes the first one back on purpose."""
    verdict = Verdict(Outcome.ERROR, protocol_error=True)
    if isinstance(reply, dict) and isinstance(reply.get("unusable"), str):
        verdict.reason = reply["unusable"]
        verdict.details = {"reply": {"traceback": reply["traceback"]}} if "traceback" in reply else {}
    else:
        verdict.reason = f"the executor answered twice; the second reply: {reply_text(reply)}"
    return verdict


class FailureBudget:
    """--max-fail, shared by all jobs."""

    def __init__(self, limit: int | None) -> None:
        self._left = limit
        self._lock = threading.Lock()
        self.exhausted = False

    def spend(self) -> None:
        if self._left is not None:
            with self._lock:
                self._left -= 1
                self.exhausted = self._left <= 0


class Judge:
    """Judges the replies of one process, and keeps the verdicts until `flush`."""

    def __init__(
        self,
        settings: DriverSettings,
        suite_compare: Any,
        budget: FailureBudget,
        errors_are_rejections: bool = False,
        index_of: Callable[[str], int | None] = lambda label: None,
        reject_code: str = "",
    ) -> None:
        self._index_of = index_of
        self._sent: set[int] = set()
        self._sent_seen = 0
        self._settings = settings
        self._errors_are_rejections = errors_are_rejections
        self._reject_code = reject_code
        self._compare = suite_compare
        self._budget = budget
        self.takes_shortcuts = (
            settings.verify and settings.verifier is None and comparison_of(suite_compare).passes_identical
        )
        self._fails_unless_identical = comparison_of(suite_compare).fails_other_text
        self._passed: list[int] = []
        # The tests that passed with another result than the very one expected.
        self._matched: list[int] = []
        self._matched_with: list[Any] = []
        self._failed: list[int] = []
        self._failed_with: list[Any] = []
        self._verdicts: list[tuple[int, Verdict]] = []
        self._revised = 0

    @property
    def exhausted(self) -> bool:
        return self._budget.exhausted

    def pass_identical(self, indices: list[int]) -> None:
        """Passes tests whose replies are the expected ones."""
        self._passed += indices

    def settle_plain(self, lines: list[bytes], first: int, queue: Batch, head: int) -> int:
        """The hot loop: settles replies for as long as they are in turn and simple. Returns how many."""
        passed, expected_lines, indices, budget = self._passed, queue.expected, queue.indices, self._budget
        most = min(len(lines) - first, len(expected_lines) - head)
        for settled in range(most):
            line, expected_reply = lines[first + settled], expected_lines[head + settled]
            if line == expected_reply:
                passed.append(indices[head + settled])
                continue
            if expected_reply.startswith(b" "):
                if not self._settle_bare(line, queue.test(head + settled)):
                    return settled
                if budget.exhausted:
                    return settled + 1
                continue
            try:
                reply, wanted = _decode_plain(line), _decode_plain(expected_reply)
                if not line.isascii():
                    line.decode()
            except (ValueError, RecursionError):
                return settled
            if reply.label != wanted.label:
                return settled
            if reply.result == wanted.result:
                passed.append(indices[head + settled])
            # With more than two keys, a failing reply has something to keep.
            elif self._fails_unless_identical and line.count(b'":') == 2 and not budget.exhausted:
                self._failed.append(indices[head + settled])
                self._failed_with.append(reply.result)
                budget.spend()
                if budget.exhausted:
                    return settled + 1
            else:
                return settled
        return most

    def _settle_bare(self, line: bytes, test: Test) -> bool:
        """Settles a test that has a comparison of its own, if the line is just its label and a result."""
        index, request, expected_reply = test
        try:
            reply = loads(line)
        except ValueError:
            return False
        if type(reply) is not dict or reply.keys() != _BARE_KEYS:
            return False
        case, actual = unpack_case(request, expected_reply, self._compare), reply["result"]
        if reply["label"] != case.label or (len(line) > 2 * MAX_NESTING and too_deep(reply)):
            return False
        verdict = judge_result(case, actual)
        if verdict.outcome is Outcome.PASS:
            self._matched.append(index)
            self._matched_with.append(actual)
        else:
            self.add(index, verdict)
        return True

    def settle(self, test: Test, reply: Reply | Unreadable, diagnostics: list[str], may_be_log: bool = False) -> bool:
        """A reply that `may_be_log` neither passes nor excuses a test, unless it has the right result."""
        index, request, expected_reply = test
        if isinstance(reply, Unreadable):
            self.add(index, Verdict(Outcome.ERROR, reason=reply.problem, diagnostics=diagnostics, protocol_error=True))
            return False
        case = unpack_case(request, expected_reply, self._compare)
        verifier, verify = self._settings.verifier, self._settings.verify
        verdict = judge(case, reply, verifier, verify, self._errors_are_rejections, self._reject_code)
        if may_be_log and _takes_its_word(verdict):
            verdict = Verdict(Outcome.ERROR, reason=may_be_log_text(reply), protocol_error=True)
        verdict.diagnostics = diagnostics
        if verdict.outcome is not Outcome.PASS:
            if extras := {key: reply[key] for key in reply if key not in _JUDGED_KEYS and key not in case.input}:
                verdict.details = verdict.details | {"reply": extras}
        elif not diagnostics and verdict.actual is not MISSING and repr(verdict.actual) == repr(case.expected):
            self._passed.append(index)
            return True
        self.add(index, verdict)
        return verdict.outcome is Outcome.PASS

    def add(self, index: int, verdict: Verdict) -> None:
        self._verdicts.append((index, verdict))
        if verdict.outcome in FAILURES:
            self._budget.spend()

    def take_stray(self, label: str, reply: Reply | Unreadable, sent: Sequence[int]) -> bool:
        self._sent.update(sent[self._sent_seen :])
        self._sent_seen = len(sent)
        index = self._index_of(label)
        if index is None or index not in self._sent:
            return False
        self._revised += 1
        self.add(index, _verdict_on_second(reply))
        return True

    def flush(self, sink: ResultSink, stderr: str = "") -> tuple[int, int]:
        """Returns how many tests finished, and how many of them failed. `stderr` goes beside the failures."""
        failures = [verdict for _, verdict in self._verdicts if verdict.outcome in FAILURES]
        if stderr:
            bare = [Verdict(Outcome.FAIL, actual) for actual in self._failed_with[:_FAILURES_WITH_STDERR]]
            self._verdicts[:0] = zip(self._failed, bare, strict=False)
            del self._failed[: len(bare)], self._failed_with[: len(bare)]
            failures = bare + failures
            for verdict in failures[:_FAILURES_WITH_STDERR]:
                is_in_answer = verdict.actual is not MISSING and STDERR in comparison_of(self._compare).streams
                verdict.stderr = verdict.stderr or ("" if is_in_answer else stderr)
        finished = len(self._passed) + len(self._matched) + len(self._failed) + len(self._verdicts) - self._revised
        failed = len(self._failed) + len(failures)
        # Verdicts go last, since one of them may replace an outcome from the lists.
        sink.passed(self._passed)
        sink.actuals(Outcome.PASS, self._matched, self._matched_with)
        sink.actuals(Outcome.FAIL, self._failed, self._failed_with)
        sink.verdicts(self._verdicts)
        self._passed, self._failed, self._failed_with, self._verdicts, self._revised = [], [], [], [], 0
        self._matched, self._matched_with = [], []
        return finished, failed
