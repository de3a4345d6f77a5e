"""`chain`: a link over two executors, which gives the first one's result to the second as its input."""

import time
from typing import Any

from testdriver.core.exactjson import dumps, loads_keeping_digits, request_keeping_digits
from testdriver.core.programs import Call, Chain, Each, Member
from testdriver.core.replies import Reply, judge, rejection_in
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.driver import protocol
from testdriver.driver.programs.fields import fields_in
from testdriver.transport.link import Ended, Event, Link, Output

# Two links cannot be waited for at once, so they take turns.
_TURN_SECONDS = 0.002


def field_read_by(member: Member) -> str:
    """The field in which the second executor gets the first one's result."""
    program = member.program
    if isinstance(program, Each):
        return program.stdin or next(iter(fields_in(program.words)), "input")
    return program.args[0] if isinstance(program, Call) and program.args else "input"


def _unverified(label: str, reply: Reply) -> Verdict:
    return judge(Case(label), reply, verify=False)


def _has_result(label: str, reply: Reply) -> bool:
    verdict = _unverified(label, reply)
    return verdict.outcome is Outcome.INCONCLUSIVE and rejection_in(verdict) is None


class _End:
    """One of the two executors. `tests` are those that it has not answered, by label."""

    def __init__(self, name: str, link: Link) -> None:
        self.name, self.link = name, link
        self.tests: dict[str, dict[str, Any]] = {}
        self.lines = protocol.LineSplitter()
        self.version: dict[str, Any] | None = None
        self.status: int | None = None


class ChainLink:
    """A Link over two links. It ends when the second does, with the status of the one that failed."""

    def __init__(self, chain: Chain, first: Link, second: Link) -> None:
        self._first, self._second = _End(chain.first.name, first), _End(chain.second.name, second)
        self._field = field_read_by(chain.second)
        self._owes_version = False

    def send(self, lines: bytes) -> None:
        for line in lines.split(b"\n"):
            if line.startswith(b"{"):
                test = loads_keeping_digits(line)
                self._first.tests[test["label"]] = test
            elif line + b"\n" == protocol.VERSION:
                self._owes_version = True
                self._second.link.send(protocol.VERSION)
        if self._first.status is None:
            self._first.link.send(lines)

    def end_input(self) -> None:
        if self._first.status is None:
            self._first.link.end_input()

    def receive(self, seconds: float) -> list[Event]:
        deadline = time.monotonic() + seconds
        first, second = self._first, self._second
        while True:
            waits_for_second = bool(second.tests) or first.status is not None
            events = self._turn(first, 0 if waits_for_second else _TURN_SECONDS) if first.status is None else []
            events += self._turn(second, _TURN_SECONDS if waits_for_second else 0)
            if self._owes_version and first.version and second.version:
                self._owes_version = False
                events.append(Output(dumps(self._version(first.version, second.version)) + b"\n"))
            if second.status is not None:
                events.append(Ended(second.status or first.status or 0))
            if events or time.monotonic() >= deadline:
                return events

    def close(self) -> None:
        self._first.link.close()
        self._second.link.close()

    def _version(self, first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
        """Reports show the platform and then its version, which here reads "writer 1.0 > reader 2.0"."""
        platform = f"{first.get('platform', '')} {first.get('platformVersion', '')} > {second.get('platform', '')}"
        return {"platform": platform, "platformVersion": second.get("platformVersion", ""), "chain": [first, second]}

    def _turn(self, end: _End, seconds: float) -> list[Event]:
        events: list[Event] = []
        for event in end.link.receive(seconds):
            if isinstance(event, Output):
                for line in end.lines.feed(event.data) + end.lines.take_finished_object():
                    events += [Output(passed_on + b"\n") for passed_on in self._read(end, line)]
                if end.lines.overflowed:
                    # The driver refuses a line of this length, and finds the test to blame.
                    return [*events, Output(end.lines.unfinished())]
            elif isinstance(event, Ended):
                end.status = event.status
                if end is self._first:
                    self._second.link.send(protocol.EXIT)
                    self._second.link.end_input()
            else:
                events.append(event)
        return events

    def _read(self, end: _End, line: bytes) -> list[bytes]:
        """The lines of the chain's own output that a line of one executor leads to."""
        if self._owes_version and not end.version and (version := protocol.parse_version(line)):
            end.version = version
            return []
        lines = []
        for message in protocol.parse_line(line):
            if isinstance(message, protocol.Diagnostic):
                lines.append(f"# {end.name}: {message.text}".encode())
            elif (label := protocol.label_in(message)) is None:
                lines.append(f"# {end.name} left out the label of a reply, which a chain needs".encode())
            elif reply := self._pass_on(end, label, message):
                lines.append(dumps(reply | {"label": label}))
        return lines

    def _pass_on(self, end: _End, label: str, reply: Reply | protocol.Unreadable) -> Reply | None:
        """The chain's reply, or None if the test has gone on to the second executor."""
        test = end.tests.pop(label, None)
        if isinstance(reply, protocol.Unreadable):
            return {"unusable": f"{end.name}: {reply.problem}"}
        if test is None:
            return {"unusable": f"{end.name} answered twice"}
        if end is self._second:
            return self._last_reply(label, reply) | {"between": test[self._field]}
        if not _has_result(label, reply):
            return reply
        self._second.tests[label] = test | {self._field: reply["result"]}
        self._second.link.send(request_keeping_digits(self._second.tests[label]) + b"\n")
        return None

    def _last_reply(self, label: str, reply: Reply) -> Reply:
        """The second executor never saw the test's input, so its refusal is not the one that a test may expect."""
        verdict = _unverified(label, reply)
        if _has_result(label, reply) or verdict.outcome in (Outcome.CRASH, Outcome.UNSUPPORTED):
            return reply
        why = verdict.reason.partition(": ")[2] if rejection_in(verdict) is not None else verdict.reason
        kept = {"traceback": reply["traceback"]} if "traceback" in reply else {}
        return {"unusable": f"{self._second.name} cannot read what {self._first.name} wrote: {why}", **kept}
