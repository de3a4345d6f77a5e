"""Judges the answers to one input, with no expectation: who agrees with whom, and who crashed. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from testdriver.core import replies
from testdriver.core.exactjson import equal, readable_json
from testdriver.core.replies import Verifier
from testdriver.core.results import MISSING, Outcome, Result, Verdict
from testdriver.explore.fields import Input
from testdriver.explore.warm import FATAL
from testdriver.triage.alike import are_alike
from testdriver.triage.differences import Difference, difference_of

RESULT, REFUSAL, NO_ANSWER = "result", "refusal", "no answer"
_PARTICULARS = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|\([^)]*\))""")
_WORD = re.compile(r"\b[A-Za-z]{3,}\b")
_WORDS_OF_GIST = 5

# For each camp: its executors, the kind of their answer, and the gist of any message. Shrinking keeps it.
Split = tuple[tuple[tuple[int, ...], str, str], ...]


def kind_of(answer: Verdict) -> str:
    """RESULT, REFUSAL, NO_ANSWER, `crash` or `timeout`."""
    if answer.outcome is Outcome.INCONCLUSIVE:
        return REFUSAL if answer.actual is MISSING else RESULT
    if answer.outcome in FATAL:
        return answer.outcome.value
    # A reply that holds nothing is the executor's own fault. Other protocol errors may be ours, for an unusable input.
    is_refusal = answer.outcome is Outcome.ERROR and (not answer.protocol_error or answer.reason == replies.NO_ANSWER)
    return REFUSAL if is_refusal and "unknown test type" not in answer.reason.lower() else NO_ANSWER


def message_of(answer: Verdict) -> str:
    return answer.reason.removeprefix("rejected, and not verified: ")


def _gist(answer: Verdict, inputs: Sequence[Input]) -> str:
    """The first words of a refusal or a crash, without those that may come from the inputs."""
    if answer.outcome is Outcome.TIMEOUT or kind_of(answer) == RESULT:
        return ""
    message = message_of(answer).strip().partition("\n")[0]
    if answer.outcome is Outcome.CRASH:
        message = answer.stderr.rpartition("\n")[2]
        if not message:
            return answer.reason
    own = set(_WORD.findall(readable_json([list(given.values()) for given in inputs])))
    words = [word for word in _WORD.findall(_PARTICULARS.sub("", message[:400])) if word not in own]
    return " ".join(words[:_WORDS_OF_GIST])


def _outline(text: str) -> str:
    """Which signs and spaces the text has, and whether it has anything else."""
    return "".join(sorted(set(re.sub(r"\w", "a", text))))


def _as_result(answer: Verdict, given: Input, expected: Any = MISSING, compare: Any = None) -> Result:
    """What triage takes."""
    return Result(
        answer.outcome,
        answer.actual,
        executor="",
        type="",
        index=0,
        label="",
        input=given,
        expected=expected,
        compare=compare,
    )


@dataclass(frozen=True)
class Dispute:
    """An input with answers that disagree, or with a crash or hang. `camps` are the equal ones, largest first."""

    input: Input
    answers: Sequence[Verdict]
    camps: list[list[int]]

    @cached_property
    def split(self) -> Split:
        return self._split([self.input])

    def splits_like(self, other: "Dispute") -> bool:
        """Also if a word of a message happens to be in only one of the inputs."""
        inputs = [self.input, other.input]
        return self.split == other.split or self._split(inputs) == other._split(inputs)

    def _split(self, inputs: Sequence[Input]) -> Split:
        if fatal := [column for column, answer in enumerate(self.answers) if answer.outcome in FATAL]:
            # What the others say to such an input is beside the point.
            camps = [[column] for column in fatal]
        else:
            camps = sorted(self.camps)
        return tuple(
            (tuple(camp), kind_of(self.answers[camp[0]]), _gist(self.answers[camp[0]], inputs)) for camp in camps
        )

    @property
    def is_fatal(self) -> bool:
        return any(answer.outcome in FATAL for answer in self.answers)

    @cached_property
    def _difference(self) -> Difference:
        results = [self.answers[camp[0]].actual for camp, kind, _ in self.split if kind == RESULT]
        if len(results) < 2:
            return Difference(names=("",))
        return difference_of(_as_result(Verdict(Outcome.FAIL, results[1]), self.input, results[0]))

    @cached_property
    def symptom(self) -> str:
        """How the results differ, in general words such as `digits differ`; empty without two results."""
        return self._difference.ladder()[-1].removeprefix(self._difference.place)

    @cached_property
    def marks(self) -> list[str]:
        """The outline of each place where the results differ. An input with two causes has the marks of both."""
        edits = (f"{_outline(old)} {_outline(new)}" for old, new in self._difference.edits)
        return list(dict.fromkeys(edits)) or [self.symptom]

    @property
    def majority(self) -> list[int]:
        """The camp that has more than half of the results and refusals, if there is one."""
        camps = [camp for camp in self.camps if self.answers[camp[0]].outcome not in FATAL]
        return camps[0] if camps and 2 * len(camps[0]) > sum(map(len, camps)) else []

    @property
    def odd_one_out(self) -> int | None:
        others = [column for camp in self.camps if camp != self.majority for column in camp]
        return others[0] if len(others) == 1 else None


@dataclass(frozen=True)
class Referee:
    """Compares answers by a suite's comparison or verifier."""

    compare: Any = None
    verifier: Verifier | None = None

    def _agree(self, given: Input, one: Verdict, other: Verdict) -> bool:
        kind = kind_of(one)
        if kind != kind_of(other):
            return False
        if kind != RESULT or equal(one.actual, other.actual):
            return True
        first, second = (_as_result(own, given, compare=self.compare) for own in (one, other))
        return are_alike(first, second, self.verifier)

    def dispute(self, given: Input, answers: Sequence[Verdict]) -> Dispute | None:
        camps: list[list[int]] = []
        for column, answer in enumerate(answers):
            if kind_of(answer) != NO_ANSWER:
                for camp in camps:
                    if all(self._agree(given, answers[member], answer) for member in camp):
                        camp.append(column)
                        break
                else:
                    camps.append([column])
        if len(camps) > 1 or (camps and answers[camps[0][0]].outcome in FATAL):
            return Dispute(given, answers, sorted(camps, key=len, reverse=True))
        return None
