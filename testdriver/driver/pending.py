"""Matches one process's output to the tests that it was sent. No I/O.

- A labelled reply settles its test, in any order. A second reply turns the outcome into an error.
- Unlabelled replies are matched by position, but only when the process is over, kept its order, and
  left exactly that many tests unanswered in the same place. Otherwise those tests stay unanswered.
  So they do if the process did not exit cleanly, since the lines may have been its last log entries.
- An echo of a request is no reply.
- Diagnostics belong to the oldest unanswered test.
"""

from array import array
from collections.abc import Callable, Collection

from testdriver.core.replies import Reply, looks_like_reply
from testdriver.core.text import show_value
from testdriver.driver.batch import Batch, Test, label_of
from testdriver.driver.judging import Judge, doubt_about, say_the_same
from testdriver.driver.protocol import Diagnostic, Unreadable, is_echo, label_in, parse_line
from testdriver.driver.unlabelled import Labelling, has_foreign_fields

MAX_DIAGNOSTICS = 20
_Unlabelled = tuple[Reply | Unreadable, list[str]]


def _shown(reply: Reply | Unreadable) -> str:
    return reply.problem if isinstance(reply, Unreadable) else show_value(reply)


class PendingTests:
    """The tests that one process was sent and has not answered."""

    def __init__(
        self,
        judge: Judge,
        index_of: Callable[[str], int | None],
        on_diagnostic: Callable[[str], None],
        labelling: Labelling | None = None,
    ) -> None:
        self._judge = judge
        self._index_of = index_of
        self._on_diagnostic = on_diagnostic
        self._labelling = labelling or Labelling()
        self._queue = Batch()
        self._head = 0
        # Positions in the queue by label, built only once a reply comes out of turn.
        self._positions: dict[str, int] = {}
        self._indexed = 0
        self._overtaken: dict[str, Test] = {}
        self._withdrawn: set[str] = set()
        self._unlabelled: list[_Unlabelled] = []
        self._by_position: list[tuple[str, _Unlabelled]] = []
        self._kept_order = True
        self._sent_set: set[int] = set()
        self._sent_seen = 0
        self.sent = array("I")
        self.replies = 0
        self.unlabelled = 0
        self.matched_by_position = 0
        self.echoes = 0
        self.diagnostics: list[str] = []
        self.last_answered: Test | None = None

    @property
    def in_line(self) -> int:
        """Unanswered tests that no later reply has overtaken."""
        return max(0, len(self._queue) - self._head - len(self._unlabelled))

    @property
    def waiting(self) -> int:
        return self.in_line + len(self._overtaken) - (len(self._by_position) if self._kept_order else 0)

    @property
    def oldest(self) -> int | None:
        return self._queue.indices[self._head] if self._head < len(self._queue) else None

    def add(self, batch: Batch) -> None:
        self._replace_queue(self._queue[self._head :])
        self._queue.extend(batch)
        self.sent.extend(batch.indices)

    def read(self, lines: list[bytes]) -> None:
        judge, queue = self._judge, self._queue
        end = self._head + len(lines)
        if lines and self._is_plain() and self._all_pass(lines, queue.expected[self._head : end]):
            judge.pass_identical(queue.indices[self._head : end])
            self._head, self.replies = end, self.replies + len(lines)
            self.last_answered = queue.test(end - 1)
            return
        position = 0
        while position < len(lines) and not judge.exhausted:
            if self._is_plain() and lines[position] not in queue.requests[self._head : self._head + 1]:
                settled = judge.settle_plain(lines, position, queue, self._head)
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
        """Lets go of the listener, which holds this object. Such a cycle would keep its tests in memory for long."""
        self._on_diagnostic = lambda text: None

    def withdraw(self, labels: Collection[str]) -> Batch:
        """Takes tests back."""
        if not labels:
            return Batch()
        wanted = set(labels)
        taken = [self._overtaken.pop(label) for label in labels if label in self._overtaken]
        kept: list[Test] = []
        for test in self._queue[self._head :].tests():
            (taken if label_of(test[2]) in wanted else kept).append(test)
        self._replace_queue(Batch.of(kept))
        return Batch.of(taken)

    def withdraw_all_but_oldest(self) -> Batch:
        """Should their replies still come, they are ignored."""
        if self.unlabelled:
            return Batch()
        labels = [label_of(expected_reply) for expected_reply in self._queue.expected[self._head + 1 :]]
        self._withdrawn.update(labels)
        return self.withdraw(labels)

    def can_do_without_exit(self) -> bool:
        """Whether the unlabelled replies count though the process stays: they are results, or the executor's way."""
        replies = [reply for reply, _ in self._unlabelled]
        self._labelling.learn(self.replies - self.unlabelled, replies, len(self.sent))
        requests = self._queue.requests[self._head :]
        if any(map(has_foreign_fields, replies, requests)):
            return False
        replies += [reply for _, (reply, _) in self._by_position]
        return self._labelling.omits_all or all(isinstance(r, dict) and r.keys() == {"result"} for r in replies)

    def close(self, status: int | None = 0) -> Batch:
        """The tests left unanswered, the likeliest cause of that first. `status` is None if the process stays."""
        may_count = self.can_do_without_exit() and (status is None or self._labelling.omits_all)
        if status == 0 or may_count:
            self._match_by_position()
        for reply, diagnostics in self._unlabelled[:MAX_DIAGNOSTICS]:
            self.diagnostics = [*self.diagnostics, *diagnostics, _shown(reply)][-MAX_DIAGNOSTICS:]
        unanswered = self._queue[self._head :]
        unanswered.extend(Batch.of(self._overtaken.values()))
        return unanswered

    def _match_by_position(self) -> None:
        if self._unlabelled and len(self._unlabelled) == len(self._queue) - self._head:
            self._overtake(len(self._queue))
        for label, (reply, diagnostics) in self._by_position if self._kept_order else []:
            if label in self._overtaken and not self._judge.exhausted:
                test = self._overtaken.pop(label)
                may_be_log = not self._labelling.omits_all
                if may_be_log and isinstance(reply, dict) and has_foreign_fields(reply, test[1]):
                    self._settle(test, Unreadable(None, doubt_about(reply)), diagnostics)
                else:
                    self._settle(test, reply, diagnostics, may_be_log)
                    self.matched_by_position += 1

    def _is_echo(self, message: Reply) -> bool:
        if (looks_like_reply(message) and "test_type" not in message) or (label := label_in(message)) is None:
            return False
        if label in self._overtaken:
            return is_echo(message, self._overtaken[label][1])
        if (position := self._find(label)) is not None:
            return is_echo(message, self._queue.requests[position])
        # The request of an answered test is gone, unless it was the latest.
        is_like_a_request = "test_type" in message and not looks_like_reply(message)
        return is_like_a_request or bool(self.last_answered and is_echo(message, self.last_answered[1]))

    def _all_pass(self, lines: list[bytes], expected_lines: list[bytes]) -> bool:
        if lines == expected_lines:
            return True
        if len(lines) != len(expected_lines) or self._judge.exhausted:
            return False
        # If the first is identical, the executor writes as we do, and a difference is a failure.
        is_other_style = lines[0] not in (expected_lines[0], self._queue.requests[self._head])
        return is_other_style and say_the_same(lines, expected_lines)

    def _is_plain(self) -> bool:
        return self._judge.takes_shortcuts and not (self.diagnostics or self._unlabelled or self.echoes)

    def _replace_queue(self, queue: Batch) -> None:
        self._queue, self._head = queue, 0
        self._positions, self._indexed = {}, 0

    def _reply(self, reply: Reply | Unreadable) -> None:
        label = label_in(reply)
        if label is None:
            self._unlabelled.append((reply, self._take_diagnostics()))
            self.unlabelled += 1
        elif label in self._overtaken:
            self._kept_order = False
            self._settle(self._overtaken.pop(label), reply, self._take_diagnostics())
        elif (position := self._find(label)) is not None:
            diagnostics = self._take_diagnostics()
            in_turn = position - self._head <= len(self._unlabelled)
            self._overtake(position)
            self._head += 1
            self._settle(self._queue.test(position), reply, diagnostics if in_turn or not self._kept_order else [])
        elif label not in self._withdrawn:
            self._stray(label, reply)
            return
        self.replies += 1

    def _find(self, label: str) -> int | None:
        expected_lines = self._queue.expected
        self._indexed = max(self._indexed, self._head)
        while label not in self._positions and self._indexed < len(expected_lines):
            self._positions[label_of(expected_lines[self._indexed])] = self._indexed
            self._indexed += 1
        position = self._positions.get(label, -1)
        return position if position >= self._head else None

    def _overtake(self, position: int) -> None:
        if position > self._head:
            passed_over = {label_of(test[2]): test for test in self._queue[self._head : position].tests()}
            self._overtaken |= passed_over
            if len(passed_over) == len(self._unlabelled):
                self._by_position += zip(passed_over, self._unlabelled, strict=True)
        if self._unlabelled and len(self._unlabelled) > position - self._head:
            # A reply that belongs to no test here: positions mean nothing in this process.
            self._kept_order = False
        self._unlabelled = []
        self._head = position

    def _stray(self, label: str, reply: Reply | Unreadable) -> None:
        self._sent_set.update(self.sent[self._sent_seen :])
        self._sent_seen = len(self.sent)
        index = self._index_of(label)
        shown = _shown(reply)
        if index in self._sent_set:
            self._judge.answered_twice(index, shown)
        else:
            self.diagnostic(f"a reply for a label that was not sent: {shown}")

    def _take_diagnostics(self) -> list[str]:
        diagnostics, self.diagnostics = self.diagnostics, []
        return diagnostics

    def _settle(self, test: Test, reply: Reply | Unreadable, diagnostics: list[str], may_be_log: bool = False) -> None:
        self.last_answered = test
        self._judge.settle(test, reply, diagnostics, may_be_log)
