"""Matches the output of one process to the tests that it was sent. Every command that talks to an executor uses this.

The tests wait in a queue, in the order in which they were sent. Nearly always the output is the expected replies in
that order, and one comparison of two lists settles thousands of tests. The rest handles any other output.

A reply with a label settles that test, wherever it stands. Say that a, b and c were sent, and c is answered first.
Then a and b are *overtaken*: they leave the queue, and wait by their labels. A second reply for one test turns its
outcome into an error.

A reply without a label, such as `{"result": 1}`, can be matched only by position, and that is risky: one missing
reply would shift all later ones, and `{"error": "no config"}` may be a log entry. So such replies are held until the
caller is done with the process, and count only if all of this is true:

- There are exactly as many of them as unanswered tests in that stretch. With a, b, c sent, the output
  `a, (no label), c` gives the middle reply to b. The output `a, (no label)` does not, since it may be b's or c's.
- The process kept the order of the tests, and never gave more replies than it had tests.
- The reply has no field that is neither the protocol's nor the test's. Such a one gives its test an error.
- It exited with status 0. Otherwise its last lines may be its dying words. There are two exceptions: an executor that
  has shown that it never sends labels (see `Labelling`), and bare results from a process that is still running.

Even so, a missing reply and a doubled one can hide each other, so a run doubts the passes that rest on positions.

Tests that are left without a reply go back to the caller. In a run, blame.py then tries them in smaller groups.

A line that only echoes a request is no reply. Any other line is a diagnostic. It goes with the next reply, unless
that reply overtakes other tests, since it could then be about any of them.
What a reply means is not decided here: each pair of a test and its reply goes to a `Settler`.
"""

from array import array
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import Final, Protocol

from msgspec import Struct

from testdriver.core.exactjson import loads
from testdriver.core.replies import ANSWER_KEYS, Reply, looks_like_reply
from testdriver.driver.replies.batch import Batch, Test, label_of
from testdriver.driver.replies.judging import Judge, may_be_log_text, say_the_same
from testdriver.driver.replies.protocol import Diagnostic, Unreadable, is_echo, label_in, parse_line, reply_text

# `testId` is in the reply of DDT's executors to an unknown test type.
_REPLY_KEYS = frozenset(("label", *ANSWER_KEYS, "message", "error_message", "error_detail", "error_type", "testId"))


def has_foreign_fields(reply: Reply | Unreadable, request: bytes) -> bool:
    """Whether it has a field that is neither the protocol's nor the test's, as a log entry would."""
    return isinstance(reply, dict) and bool(reply.keys() - _REPLY_KEYS - loads(request).keys())


class Labelling(Struct):
    """What the processes of one executor have shown about its use of labels.

    It `omits_all` labels if none of its replies had one, and some process answered every test that it was sent.
    A single line that is no result does not show that, since it may be a log entry.
    """

    has_labelled: bool = False
    has_answered_without: bool = False

    @property
    def omits_all(self) -> bool:
        return self.has_answered_without and not self.has_labelled

    def learn(self, labelled: int, unlabelled: Sequence[Reply | Unreadable], sent: int) -> None:
        """From one process: how many labelled replies it gave, its lines without a label, and how many tests it had."""
        has_result = any(isinstance(reply, dict) and "result" in reply for reply in unlabelled)
        if labelled:
            self.has_labelled = True
        elif len(unlabelled) == sent and (has_result or sent > 1):
            self.has_answered_without = True


MAX_DIAGNOSTICS = 20
# The places of its two lines in a Test, which is a plain tuple for speed.
_REQUEST: Final = 1
_EXPECTED: Final = 2
# So many of the latest replies without a label are kept in `latest_unlabelled`, for `doctor` to show.
_UNLABELLED_SHOWN = 10
_Unlabelled = tuple[Reply | Unreadable, list[str]]


class Settler(Protocol):
    """Takes what was matched. In a run that is the `Judge`."""

    @property
    def exhausted(self) -> bool:
        """Whether it wants no more replies."""

    def settle(self, test: Test, reply: Reply | Unreadable, diagnostics: list[str], may_be_log: bool = False) -> bool:
        """Takes a test's reply. Returns whether the test has passed by it."""

    def take_stray(self, label: str, reply: Reply | Unreadable, sent: Sequence[int]) -> bool:
        """Takes a reply whose label no waiting test has. Returns whether it is the second reply for a `sent` test."""


class PendingTests:
    """The tests that one process was sent and has not answered."""

    def __init__(
        self, settler: Settler, on_diagnostic: Callable[[str], None], labelling: Labelling | None = None
    ) -> None:
        self._settler = settler
        # Only a judge can settle a reply without parsing it, and only for some comparisons.
        self._quick = settler if isinstance(settler, Judge) and settler.takes_shortcuts else None
        self._on_diagnostic = on_diagnostic
        self._labelling = labelling or Labelling()
        # The tests before `_head` have been answered or overtaken.
        self._queue = Batch()
        self._head = 0
        # The place in the queue of each label before `_indexed`. It is filled only once a reply comes out of turn.
        self._positions: dict[str, int] = {}
        self._indexed = 0
        self._overtaken: dict[str, Test] = {}
        # The labels of tests that were handed to another job.
        self._withdrawn: set[str] = set()
        # The replies without a label since the last one with a label, each with the diagnostics before it.
        self._held: list[_Unlabelled] = []
        # Earlier ones, each with the label of the test that it will settle if the process ends well.
        self._by_position: list[tuple[str, _Unlabelled]] = []
        self._trusts_positions = True
        # The suite's index of each test that was sent.
        self.sent = array("I")
        self.latest_unlabelled: deque[Reply | Unreadable] = deque(maxlen=_UNLABELLED_SHOWN)
        self.replies = 0
        self.unlabelled = 0
        self.matched_by_position = 0
        self.passed_by_position = 0
        self.echoes = 0
        self.diagnostics: list[str] = []
        self.last_answered: Test | None = None

    @property
    def in_line(self) -> int:
        """Unanswered tests that no later reply has overtaken."""
        return max(0, len(self._queue) - self._head - len(self._held))

    @property
    def waiting(self) -> int:
        """The tests that still need a reply. One that will be matched by position does not."""
        return self.in_line + len(self._overtaken) - (len(self._by_position) if self._trusts_positions else 0)

    @property
    def oldest(self) -> int | None:
        return self._queue.indices[self._head] if self._head < len(self._queue) else None

    @property
    def has_withdrawn(self) -> bool:
        """Whether the process was sent tests that another job then took over."""
        return bool(self._withdrawn)

    def add(self, batch: Batch) -> None:
        self._replace_queue(self._queue[self._head :])
        self._queue.extend(batch)
        self.sent.extend(batch.indices)

    def read(self, lines: list[bytes]) -> None:
        settler, quick, queue = self._settler, self._quick, self._queue
        end = self._head + len(lines)
        if lines and quick and self._is_plain() and self._all_pass(lines, queue.expected[self._head : end]):
            quick.pass_identical(queue.indices[self._head : end])
            self._head, self.replies = end, self.replies + len(lines)
            self.last_answered = queue.test(end - 1)
            return
        position = 0
        while position < len(lines) and not settler.exhausted:
            if quick and self._is_plain() and not self._repeats_oldest_request(lines[position]):
                settled = quick.settle_plain(lines, position, queue, self._head)
                position += settled
                self._head += settled
                self.replies += settled
                if settled:
                    self.last_answered = queue.test(self._head - 1)
                    continue
            for message in parse_line(lines[position]):
                if isinstance(message, Diagnostic):
                    self.diagnostic(message.text)
                elif isinstance(message, dict) and self._is_echo(message):
                    self.echoes += 1
                else:
                    self._reply(message)
            position += 1

    def diagnostic(self, text: str) -> None:
        self._on_diagnostic(text)
        if len(self.diagnostics) < MAX_DIAGNOSTICS:
            self.diagnostics.append(text)

    def stop_listening(self) -> None:
        """Drops the diagnostics' listener. It refers back to this object, which would delay freeing both."""
        self._on_diagnostic = lambda text: None

    def withdraw(self, labels: Collection[str]) -> Batch:
        """Takes tests back."""
        if not labels:
            return Batch()
        wanted = set(labels)
        taken = [self._overtaken.pop(label) for label in labels if label in self._overtaken]
        kept: list[Test] = []
        for test in self._queue[self._head :].tests():
            (taken if label_of(test[_EXPECTED]) in wanted else kept).append(test)
        self._replace_queue(Batch.of(kept))
        return Batch.of(taken)

    def withdraw_all_but_oldest(self) -> Batch:
        """Takes back the tests that wait behind a slow one. Replies that still come for them settle nothing."""
        if self.unlabelled:
            return Batch()
        labels = [label_of(expected_reply) for expected_reply in self._queue.expected[self._head + 1 :]]
        self._withdrawn.update(labels)
        return self.withdraw(labels)

    def can_do_without_exit(self) -> bool:
        """Returns whether replies without labels can be matched by position while the process still runs.

        That is safe if this executor never sends labels, or if they are bare results, which no log entry looks like.
        A reply with a foreign field rules it out in both cases. This call also updates the `Labelling`.
        """
        replies = [reply for reply, _ in self._held]
        self._labelling.learn(self.replies - self.unlabelled, replies, len(self.sent))
        requests = self._queue.requests[self._head :]
        if any(map(has_foreign_fields, replies, requests)):
            return False
        replies += [reply for _, (reply, _) in self._by_position]
        return self._labelling.omits_all or all(isinstance(r, dict) and r.keys() == {"result"} for r in replies)

    def close(self, status: int | None = 0) -> Batch:
        """Returns the tests without a reply. The first is the one that the process was most likely working on.

        `status` is the exit status, or None if the process is still running.
        """
        may_count = self.can_do_without_exit() and (status is None or self._labelling.omits_all)
        if status == 0 or may_count:
            self._match_by_position()
        for reply, diagnostics in self._held[:MAX_DIAGNOSTICS]:
            self.diagnostics = [*self.diagnostics, *diagnostics, reply_text(reply)][-MAX_DIAGNOSTICS:]
        unanswered = self._queue[self._head :]
        unanswered.extend(Batch.of(self._overtaken.values()))
        return unanswered

    def _match_by_position(self) -> None:
        """Settles the tests that paired up with replies without labels. Only called if those can be trusted."""
        if self._held and len(self._held) == len(self._queue) - self._head:
            self._overtake(len(self._queue))
        for label, (reply, diagnostics) in self._by_position if self._trusts_positions else []:
            if label in self._overtaken and not self._settler.exhausted:
                test = self._overtaken.pop(label)
                may_be_log = not self._labelling.omits_all
                if may_be_log and isinstance(reply, dict) and has_foreign_fields(reply, test[_REQUEST]):
                    self._settle(test, Unreadable(None, may_be_log_text(reply)), diagnostics)
                else:
                    if self._settle(test, reply, diagnostics, may_be_log):
                        self.passed_by_position += 1
                    self.matched_by_position += 1

    def _is_echo(self, message: Reply) -> bool:
        if (looks_like_reply(message) and "test_type" not in message) or (label := label_in(message)) is None:
            return False
        if label in self._overtaken:
            return is_echo(message, self._overtaken[label][_REQUEST])
        if (position := self._find(label)) is not None:
            return is_echo(message, self._queue.requests[position])
        # The request of an answered test is gone, unless it was the latest.
        is_like_a_request = "test_type" in message and not looks_like_reply(message)
        return is_like_a_request or bool(self.last_answered and is_echo(message, self.last_answered[_REQUEST]))

    def _all_pass(self, lines: list[bytes], expected_lines: list[bytes]) -> bool:
        if lines == expected_lines:
            return True
        if len(lines) != len(expected_lines) or self._settler.exhausted:
            return False
        # If the first reply is identical, the executor spells JSON as we do, so any difference is a real one.
        is_other_style = lines[0] not in (expected_lines[0], self._queue.requests[self._head])
        return is_other_style and say_the_same(lines, expected_lines)

    def _repeats_oldest_request(self, line: bytes) -> bool:
        return self._head < len(self._queue) and line == self._queue.requests[self._head]

    def _is_plain(self) -> bool:
        """Whether nothing unusual is going on that the next reply would have to be read together with."""
        return not (self.diagnostics or self._held or self.echoes)

    def _replace_queue(self, queue: Batch) -> None:
        self._queue, self._head = queue, 0
        self._positions, self._indexed = {}, 0

    def _reply(self, reply: Reply | Unreadable) -> None:
        label = label_in(reply)
        if label is None:
            self._held.append((reply, self._take_diagnostics()))
            self.latest_unlabelled.append(reply)
            self.unlabelled += 1
        elif label in self._overtaken:
            self._trusts_positions = False
            self._settle(self._overtaken.pop(label), reply, self._take_diagnostics())
        elif (position := self._find(label)) is not None:
            diagnostics = self._take_diagnostics()
            in_turn = position - self._head <= len(self._held)
            self._overtake(position)
            self._head += 1
            self._settle(
                self._queue.test(position), reply, diagnostics if in_turn or not self._trusts_positions else []
            )
        elif label not in self._withdrawn:
            if not self._settler.take_stray(label, reply, self.sent):
                self.diagnostic(f"a reply for a label that was not sent: {reply_text(reply)}")
            return
        self.replies += 1

    def _find(self, label: str) -> int | None:
        """The place of a waiting test in the queue."""
        expected_lines = self._queue.expected
        self._indexed = max(self._indexed, self._head)
        while label not in self._positions and self._indexed < len(expected_lines):
            self._positions[label_of(expected_lines[self._indexed])] = self._indexed
            self._indexed += 1
        position = self._positions.get(label, -1)
        return position if position >= self._head else None

    def _overtake(self, position: int) -> None:
        """Moves the head to `position`. The tests that it passes may pair up with the replies without labels."""
        if position > self._head:
            passed_over = {label_of(test[_EXPECTED]): test for test in self._queue[self._head : position].tests()}
            self._overtaken |= passed_over
            if len(passed_over) == len(self._held):
                self._by_position += zip(passed_over, self._held, strict=True)
        if self._held and len(self._held) > position - self._head:
            # There were more replies than tests in this stretch, so positions cannot be trusted in this process.
            self._trusts_positions = False
        self._held = []
        self._head = position

    def _take_diagnostics(self) -> list[str]:
        diagnostics, self.diagnostics = self.diagnostics, []
        return diagnostics

    def _settle(self, test: Test, reply: Reply | Unreadable, diagnostics: list[str], may_be_log: bool = False) -> bool:
        self.last_answered = test
        return self._settler.settle(test, reply, diagnostics, may_be_log)
