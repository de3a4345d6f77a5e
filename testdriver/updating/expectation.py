"""Makes a test's new expectation from its answer, and knows the answers from which none may be made."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from typing import Any

from testdriver.core import wildcards
from testdriver.core.bytes_form import bytes_in
from testdriver.core.comparisons import Comparison, comparison_of
from testdriver.core.exactjson import dumps, equal
from testdriver.core.mask import Mask
from testdriver.core.replies import Verifier, judge
from testdriver.core.results import MISSING, Case, Outcome, Result, Verdict
from testdriver.core.sequences import SAVED
from testdriver.core.stand_ins import HOME, PROJECT, START
from testdriver.core.streams import NOT_ZERO, STATUS, STDERR
from testdriver.core.text import with_texts
from testdriver.suites.edits import Wanted

# A shell reports so that it could not start a program, or that a signal ended it. Git uses 128 and 129 for itself.
_STATUSES_OF_A_SHELL = frozenset({126, 127, *range(130, 160)})
# How Python, Rust, Go, Java, .NET, Node and the sanitizers report an error that nothing caught, and how Python and
# Java report that the program itself is missing.
_UNCAUGHT = re.compile(
    r"^(?:Traceback \(most recent call last\):|thread '.*panicked at |goroutine \d+ \[running\]:"
    r'|Exception in thread "|Unhandled exception\. |Node\.js v\d|==\d+==ERROR: |  File ".*\n.*\n.*\nSyntaxError: '
    r"|.*\bpython[\d.]*(?:\.exe)?: (?:can't open file|No module named) "
    r"|Error: (?:Could not find or load main class|Unable to access jarfile) )",
    re.MULTILINE,
)
_PART_OF_SECRET = 6
_FOLDER = re.compile(f"{PROJECT}|{START}|{HOME}")


class Why(StrEnum):
    """Why a test keeps the expectation that it has."""

    KNOWN = "it is a known issue"
    NO_RESULT = "it gave no result"
    CRASHED = "its status or its stderr is that of a crash (to expect that, write its files yourself)"
    ONE_ANSWER = "every input got the same answer (see the doubt)"
    MUST_FAIL = "it must fail, and did not"
    NO_ANSWER_EXPECTED = "its comparison does not take an answer for the expectation"
    VARIES = "its answer changed between two tries; cover that part with a wildcard or a mask"
    PATH = 'its answer holds a path of this machine, which only a text under compare = "golden" can leave open'
    USES_SAVED = "its expectation names a value that an earlier step saved"
    AFTER_FAILED_STEP = "an earlier step of its sequence went wrong, and may have left another state"
    STOPPED = "the run stopped before its second try"
    EDITED = "one of its files was edited during the run"


class Withheld(Exception):
    """No expectation may be made of this answer. The text says why."""


def _only_what_differs(old: Any, new: Any, compared: tuple[Any, Any], comparison: Comparison) -> Any:
    """`new`, but `old` in each part that the comparison overlooks or finds the same. A part may be MISSING."""
    wanted, got = compared
    if wanted is MISSING or got is MISSING:
        return old if wanted is got else new
    values = (old, new, wanted, got)
    if all(isinstance(value, dict) for value in values):

        def member(key: str) -> Any:
            old_part, new_part, *compared_parts = (value.get(key, MISSING) for value in values)
            return _only_what_differs(old_part, new_part, tuple(compared_parts), comparison)

        return {key: part for key in old | new if (part := member(key)) is not MISSING}
    if all(isinstance(value, list) and len(value) == len(old) for value in values):
        return [_only_what_differs(a, b, (c, d), comparison) for a, b, c, d in zip(*values, strict=True)]
    return old if comparison.same_part(wanted, got) else new


def _with_bytes_as_text(value: Any) -> Any:
    if (data := bytes_in(value)) is not None:
        return data.decode(errors="replace")
    if isinstance(value, dict):
        return {key: _with_bytes_as_text(item) for key, item in value.items()}
    return list(map(_with_bytes_as_text, value)) if isinstance(value, list) else value


def _check_ending(result: Result, answer: Any) -> None:
    """Raises Withheld if a command seems to have crashed. What the test expects already, its author has approved."""
    if not (isinstance(answer, dict) and STATUS in answer):
        raise Withheld(Why.NO_ANSWER_EXPECTED)
    expected = result.expected if isinstance(result.expected, dict) else {}
    status, said = answer[STATUS], answer.get(STDERR, result.stderr)
    if not status and expected.get(STATUS) == NOT_ZERO:
        raise Withheld(Why.MUST_FAIL)
    if status in _STATUSES_OF_A_SHELL and status != expected.get(STATUS):
        raise Withheld(Why.CRASHED)
    if status and _UNCAUGHT.search(str(said)) and not _UNCAUGHT.search(str(expected.get(STDERR, ""))):
        raise Withheld(Why.CRASHED)


class Expectations:
    """Makes the expectations of one suite. With `may_name_comparison`, a test can get a comparison of its own."""

    def __init__(self, mask: Mask, verifier: Verifier | None = None, may_name_comparison: bool = False) -> None:
        self._mask, self._verifier, self._may_name_comparison = mask, verifier, may_name_comparison

    def wanted(self, result: Result, again: Verdict | None) -> Wanted:
        """`result` is the first try, as the record has it. Raises Withheld."""
        comparison = comparison_of(result.compare)
        if result.actual is MISSING:
            raise Withheld(Why.NO_RESULT)
        if comparison.expects_refusal:
            raise Withheld(Why.MUST_FAIL)
        if result.details.get(SAVED) and "${" in str(result.expected):
            raise Withheld(Why.USES_SAVED)
        if again is None:
            raise Withheld(Why.STOPPED)
        if again.outcome is not Outcome.INCONCLUSIVE or again.actual is MISSING:
            raise Withheld(Why.VARIES)
        answer = again.actual
        if not comparison.can_expect(answer):
            raise Withheld(Why.NO_ANSWER_EXPECTED)
        if comparison.streams:
            _check_ending(result, answer)
        wanted = self._without_paths(result, Wanted(result.expected, self._changed(result, answer)))
        if secret := next(self._secrets_in(result, wanted.new, answer), None):
            raise Withheld(f"its answer holds {secret}, which may be a secret; if it is none, write it in yourself")
        if not self._passes(result, wanted, answer):
            raise Withheld(Why.NO_ANSWER_EXPECTED)
        is_same = equal(self._hidden(result, answer), result.actual)
        if not (is_same or self._passes(result, wanted, self._mask.reveal(result.actual))):
            raise Withheld(Why.VARIES)
        return wanted

    def _hidden(self, result: Result, value: Any) -> Any:
        """What the test itself holds is in its files already, and is not hidden."""
        own = [result.input, None if result.expected is MISSING else result.expected]
        return self._mask.hide(value, partial(dumps, own), is_answer=True)

    def _secrets_in(self, result: Result, new: Any, answer: Any) -> Iterator[str]:
        """The stand-ins of those in a new expectation. A mask may have covered only a part of one in the answer."""
        readable = _with_bytes_as_text(new)
        yield from self._mask.secrets_in(self._hidden(result, readable))
        for stand_in in self._mask.secrets_in(self._hidden(result, answer)):
            secret, written, shown = self._mask.values[stand_in], str(readable), str([result.input, result.expected])
            parts = (secret[start : start + _PART_OF_SECRET] for start in range(len(secret) - _PART_OF_SECRET + 1))
            if any(part in written and part not in shown for part in parts):
                yield stand_in

    def _passes(self, result: Result, wanted: Wanted, answer: Any) -> bool:
        case = Case(result.label, result.input, wanted.new, wanted.compare or result.compare)
        return judge(case, {"result": answer}, self._verifier).outcome is Outcome.PASS

    def _changed(self, result: Result, answer: Any) -> Any:
        comparison, old = comparison_of(result.compare), result.expected
        new = comparison.updated(old, answer)
        if old is MISSING:
            return new
        least = _only_what_differs(old, new, comparison.compared(old, answer), comparison)
        return least if self._passes(result, Wanted(old, least), answer) else new

    def _without_paths(self, result: Result, wanted: Wanted) -> Wanted:
        """A wildcard takes the place of the project's folder, so that the test also passes in another checkout."""
        own = dumps(result.input).decode(errors="replace")

        def has_folder(value: Any) -> bool:
            readable = _with_bytes_as_text(value)
            return not equal(self._mask.hide_folders(readable, own), readable)

        if not has_folder(wanted.new):
            return wanted
        if not comparison_of(result.compare).has_wildcards:
            if not self._may_name_comparison or result.compare not in (None, "exact") or self._verifier:
                raise Withheld(Why.PATH)
            wanted = Wanted(wanted.old, with_texts(wanted.new, wildcards.escaped), "golden")
        new = with_texts(self._mask.hide_folders(wanted.new, own), partial(_FOLDER.sub, wildcards.ANY_TEXT))
        # No wildcard can stand in a key, or among bytes.
        if _FOLDER.search(str(new)) or has_folder(new):
            raise Withheld(Why.PATH)
        return wanted._replace(new=new)
