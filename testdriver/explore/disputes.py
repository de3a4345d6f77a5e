"""Judges the answers to one input, with no expectation: who agrees with whom, and who crashed. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from testdriver.core.exactjson import equal, readable_json
from testdriver.core.replies import Verifier
from testdriver.core.results import Outcome, Verdict
from testdriver.explore.fields import Input
from testdriver.triage.disagreement import FATAL, Disagreement, are_alike, camps_of
from testdriver.triage.groups.differences import Difference, Symptom, of_values

RESULT, REFUSAL, NO_ANSWER = "result", "refusal", "no answer"
_PARTICULARS = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|\([^)]*\))""")
_WORD = re.compile(r"\b[A-Za-z]{3,}\b")
_WORDS_OF_GIST = 5

# For each camp: its executors, the kind of their answer, and the gist of any message. Shrinking keeps it.
Split = tuple[tuple[tuple[int, ...], str, str], ...]
# The outlines of an edit's two sides; or the symptom, for results that are no texts.
Mark = tuple[str, str] | Symptom | None


def kind_of(answer: Verdict) -> str:
    """RESULT, REFUSAL, NO_ANSWER, `crash` or `timeout`."""
    if answer.refuses:
        return REFUSAL
    if answer.outcome in FATAL:
        return answer.outcome.value
    return RESULT if answer.outcome is Outcome.INCONCLUSIVE else NO_ANSWER


def _gist(answer: Verdict, inputs: Sequence[Input]) -> str:
    """The first words of a refusal or a crash, without those that may come from the inputs."""
    if answer.outcome is Outcome.TIMEOUT or kind_of(answer) == RESULT:
        return ""
    message = answer.message.strip().partition("\n")[0]
    if answer.outcome is Outcome.CRASH:
        message = answer.stderr.rpartition("\n")[2]
        if not message:
            return answer.message
    own = set(_WORD.findall(readable_json([list(given.values()) for given in inputs])))
    words = [word for word in _WORD.findall(_PARTICULARS.sub("", message[:400])) if word not in own]
    return " ".join(words[:_WORDS_OF_GIST])


def _outline(text: str) -> str:
    """Which signs and spaces the text has, and whether it has anything else."""
    return "".join(sorted(set(re.sub(r"\w", "a", text))))


@dataclass(frozen=True)
class Hit(Disagreement[Verdict]):
    """An input that was tried, and on which the executors disagree, or one of them crashes or hangs."""

    @cached_property
    def split(self) -> Split:
        return self._split([self.input])

    def splits_like(self, other: "Hit") -> bool:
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

    @cached_property
    def _difference(self) -> Difference | None:
        results = [self.answer_of(camp).actual for camp, kind, _ in self.split if kind == RESULT]
        return of_values(results[0], results[1]) if len(results) > 1 else None

    @cached_property
    def symptom(self) -> Symptom | None:
        """The most general way in which the results differ, wherever in them that is. None without two results."""
        return self._difference.ladder()[-1]._replace(place=()) if self._difference else None

    @cached_property
    def marks(self) -> list[Mark]:
        """The outline of each place where the results differ. An input with two causes has the marks of both."""
        edits = self._difference.edits if self._difference else ()
        outlines: list[Mark] = [(_outline(old), _outline(new)) for old, new in edits]
        return list(dict.fromkeys(outlines)) or [self.symptom]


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
        return are_alike(one.actual, other.actual, given, self.compare, self.verifier)

    def dispute(self, given: Input, answers: Sequence[Verdict]) -> Hit | None:
        columns = ([column] for column, answer in enumerate(answers) if kind_of(answer) != NO_ANSWER)
        camps = camps_of(columns, lambda one, other: self._agree(given, answers[one], answers[other]))
        if len(camps) > 1 or (camps and answers[camps[0][0]].outcome in FATAL):
            return Hit(given, answers, camps)
        return None
