"""Gets one executor's answers from a process that stays warm, and that is replaced when it crashes or hangs."""

from collections.abc import Sequence

from testdriver.core.replies import Reply, judge
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.driver.exchange import Exchange
from testdriver.driver.executors.base import Executor
from testdriver.driver.replies import protocol
from testdriver.explore.fields import Input
from testdriver.transport.process import describe_status
from testdriver.transport.signals import Stop
from testdriver.triage.disagreement import FATAL

_SHORT_PATIENCE = 0.3
_STDERR_BYTES = 2000


class Stopped(Exception):
    """The run was asked to stop while answers were awaited."""


class WarmExecutor:
    """An input may take `patience` seconds (0: no limit), and `start_up` more in a new process.

    Once an input has used up all that time, patience is short: a hang seldom comes alone, and shrinking needs many.
    Replies may have died in a buffer, so an input is blamed only for a round in which it was alone.
    """

    def __init__(self, executor: Executor, patience: float, start_up: float, stop: Stop) -> None:
        self.executor, self.patience, self.start_up = executor, patience, start_up
        # Whether it writes its replies only at the end of its input, so that each round takes a new process.
        self.buffers = False
        # How a process ended that died among several inputs, none of which was fatal when it was sent again.
        self.unblamed_death = ""
        self._stop = stop
        self._exchange: Exchange | None = None
        self._labels_used = 0
        self._tells_version = True
        self._has_hung = False
        self._is_sent = False

    @property
    def is_running(self) -> bool:
        return self._exchange is not None

    def close(self) -> None:
        if self._exchange:
            self._exchange.close()
            self._exchange, self._is_sent = None, False

    def holds_back(self, line: bytes) -> bool:
        """Whether the reply to this request comes only after the end of the input."""
        exchange = self._exchange = self._start()
        self._send(exchange, [line])
        silence = self.start_up + _SHORT_PATIENCE
        limit = self.patience and self.patience + silence
        exchange.wait(lambda so_far: self._stop.requested or so_far.replies.count > 0, limit, exit_after=silence)
        if exchange.input_ended or exchange.status is not None:
            self.close()
        return exchange.input_ended and exchange.replies.count > 0

    def send_ahead(self, lines: Sequence[bytes]) -> None:
        """Lets a warm process work while another is waited for. `answers` must follow, with the same lines."""
        if self._exchange and not self.buffers:
            self._send(self._exchange, lines)
            self._is_sent = True

    def answers(self, inputs: Sequence[Input], lines: Sequence[bytes], most_fatal: int) -> list[Verdict]:
        """In order, ending early with the `most_fatal`-th crash or hang. A line is a request after its label."""
        answers: list[Verdict] = []
        at_once, unjudged, death = len(lines), Outcome.INCONCLUSIVE, ""
        while len(answers) < len(lines) and most_fatal:
            start = len(answers)
            some = lines[start : start + at_once]
            exchange = self._round(some)
            for label, given in zip(exchange.replies.labels, inputs[start:], strict=False):
                reply = exchange.replies.to_last() if len(some) == 1 else exchange.replies.by_label.get(label)
                if reply is None:
                    break
                if len(reply) == 2 and "result" in reply and "label" in reply:
                    answers.append(Verdict(unjudged, reply["result"]))
                    continue
                answers.append(self._read(given, reply))
                most_fatal -= answers[-1].outcome is Outcome.CRASH
                if not most_fatal:
                    return answers
            is_whole = len(answers) == start + len(some)
            if not is_whole and len(some) == 1:
                answers.append(self._without_reply(exchange))
                most_fatal -= answers[-1].outcome in FATAL
                at_once, death = len(lines), ""
            else:
                if not is_whole and exchange.status:
                    death = describe_status(exchange.status)
                at_once = 4 * at_once if is_whole else 1
            if exchange.status is None and exchange.replies.count < len(some) and not self._has_hung:
                self._has_hung, self.patience = True, min(self.patience, _SHORT_PATIENCE)
        self.unblamed_death = self.unblamed_death or death
        return answers

    def _start(self) -> Exchange:
        with self.executor.must_start():
            exchange = Exchange(self.executor)
        if self._tells_version and not self.buffers:
            # Its reply shows that the start is over, so a hang need not be given that time too.
            exchange.send(protocol.VERSION)
            exchange.wait(lambda so_far: self._stop.requested or so_far.output.endswith(b"}\n"), self.start_up)
            self._tells_version = exchange.output.endswith(b"}\n") and exchange.status is None
            if not self._tells_version:
                exchange.close()
                return self._start()
        return exchange

    def _send(self, exchange: Exchange, lines: Sequence[bytes]) -> None:
        first, self._labels_used = self._labels_used, self._labels_used + len(lines)
        requests = [b'{"label":"%d",%b\n' % each for each in enumerate(lines, first)]
        exchange.stderr = b""
        exchange.send(b"".join(requests), dict(zip(map(str, range(first, self._labels_used)), requests, strict=True)))

    def _round(self, lines: Sequence[bytes]) -> Exchange:
        exchange = self._exchange = self._exchange or self._start()
        limit = self.patience and self.patience + (0 if exchange.seconds else self.start_up)
        if not self._is_sent:
            self._send(exchange, lines)
        self._is_sent = False
        if self.buffers:
            exchange.say_exit()
            limit *= 1 + len(lines) / 100

        def is_over(so_far: Exchange) -> bool:
            is_counted = so_far.replies.count >= len(lines) and so_far.replies.strays
            return self._stop.requested or so_far.all_are_answered() or bool(is_counted)

        exchange.wait(is_over, limit)
        if self._stop.requested:
            raise Stopped
        if exchange.input_ended or exchange.status is not None or exchange.replies.count < len(lines):
            self.close()
        return exchange

    def _read(self, given: Input, reply: Reply) -> Verdict:
        answer = judge(
            Case("", given), reply, verify=False, errors_are_rejections=self.executor.takes_errors_for_rejections
        )
        if "between" in reply:
            # `repro` needs it for the second step of a chain.
            answer.details = answer.details | {"reply": {"between": reply["between"]}}
        return answer

    def _without_reply(self, exchange: Exchange) -> Verdict:
        stderr = exchange.stderr[-_STDERR_BYTES:].decode(errors="replace").strip()
        if exchange.replies.count:
            return Verdict(Outcome.ERROR, reason="the reply cannot be read", protocol_error=True)
        if exchange.status is None:
            return Verdict(Outcome.TIMEOUT, reason=f"no reply within {self.patience:g} s", stderr=stderr)
        ending = describe_status(exchange.status)
        return Verdict(Outcome.CRASH, reason=f"the executor {ending}", stderr=stderr, message=ending)
