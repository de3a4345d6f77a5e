"""`chain`: a link over two executors, which gives the first one's result to the second as its input."""

import time
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from testdriver.core.block import Block
from testdriver.core.errors import KeyProblem
from testdriver.core.exactjson import dumps, loads_as_written, request_as_written
from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import Reply, judge, rejection_in
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.core.secrets import Content
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.driver.executors.inputs import DRIVERS_FIELDS, Inputs
from testdriver.driver.executors.variables import Variable, name_of
from testdriver.driver.replies import protocol
from testdriver.transport.link import Ended, Event, Link, Output
from testdriver.transport.system import system

# Two links cannot be waited for at once, so they take turns.
_TURN_SECONDS = 0.002
_TWO_NAMES = "`chain` takes the names of two executors, or two lists of names"


class Chain(Executor, frozen=True):
    """Two other executors, by their names. With a list in place of a name, the table stands for every such pair.

    A pass must rest on the first one's result. So the second gets the rest of the test only if it is known to read
    the result's field: because that is the only one that it names, or because `between` says so.
    """

    chain: tuple[str, ...]
    between: str | None = None

    def __post_init__(self) -> None:
        if len(self.chain) != 2 or not all(self.chain):
            raise KeyProblem([], _TWO_NAMES)

    @classmethod
    def expand(cls, name: str, table: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        sides = table["chain"]
        if not (isinstance(sides, list) and any(isinstance(side, list) for side in sides)):
            return {}
        if len(sides) != 2 or not all(sides):
            raise KeyProblem([], _TWO_NAMES)
        pairs = product(*(side if isinstance(side, list) else [side] for side in sides))
        return {".".join(map(str, (name, *pair))): {**table, "chain": list(pair)} for pair in pairs}

    def key_contents(self) -> dict[str, Content]:
        return {"chain": "executors"}

    def member_names(self) -> Sequence[str]:
        return self.chain

    def with_members(self, members: Sequence[Executor]) -> Self:
        """Their set-up commands become part of the chain's, each in its own folder."""
        self._check_between(members[1])
        setups = [system.setup_in_folder(m.setup, str((m.folder or Path()).absolute())) for m in members if m.setup]
        return super().with_members([m.changed(setup="") for m in members]).changed(setup="".join(setups) + self.setup)

    def _check_between(self, second: Executor) -> None:
        named = list(dict.fromkeys(second.fields_read))
        if self.between is None and len(named) > 1:
            problem = f"{second.name} reads several fields, and any of them could be for the first one's result"
            raise KeyProblem([], problem, f'Say which, as in between = "{named[0]}".')
        if self.between is not None and not second.reads(self.between) and not second.speaks_protocol:
            problem = f"`between` is '{self.between}', and the table of {second.name} names no such field"
            raise KeyProblem(["between"], problem)

    def prepared(self, optimised: bool = False) -> Self:
        return self.changed(members=tuple(member.prepared(optimised) for member in self.members))

    def for_suite(self, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        first = self.members[0].for_suite(info, blocks).inputs
        inputs = replace(Inputs.of(info, blocks), tree=first.tree, variables=first.variables)
        return self.changed(inputs=replace(inputs, second_variables=self._second_variables(info, blocks)))

    def _second_variables(self, info: SuiteInfo, blocks: Sequence[Block]) -> tuple[Variable, ...] | None:
        """In typed code, the first one's result has the type of the suite's field that it replaces, or else is text."""
        second, field = self.members[1], self.field_between
        if not second.is_built_for_suite:
            return None
        found = second.for_suite(info, blocks).variables
        as_text = Variable(name_of(field, second.reserved), field, "text")
        result = next((each for each in found if each.field == field), as_text)
        others = [each for each in found if each.field != field] if self.between else []
        return (replace(result, optional=False), *others)

    def build_program(self) -> None:
        for member in self._in_chain():
            member.build_program()

    def _in_chain(self) -> list[Executor]:
        """The members. The chain's variables, which include those of --env and of set-up, go on top of their own."""
        first, second = (member.with_variables(self.environment).changed(setup=self.setup) for member in self.members)
        return [
            first.changed(inputs=self.inputs),
            second.changed(inputs=Inputs(variables=self.inputs.second_variables)),
        ]

    @property
    def field_between(self) -> str:
        """The field in which the second executor gets the first one's result."""
        return self.between or next(iter(self.members[1].fields_read), "input")

    @property
    def fields_read(self) -> Sequence[str]:
        first, second = self.members
        named = [*first.fields_read, *(name for name in second.fields_read if name != self.field_between)]
        # Nothing else shows that a protocol executor reads this field, and not the test's own under another name.
        must_replace = self.between not in (None, "input") and second.speaks_protocol
        return [*named, self.field_between] if must_replace else named

    def passed_on(self, test: Mapping[str, Any], result: Any) -> dict[str, Any]:
        """The test that the second executor gets."""
        kept = test if self.between else {name: test[name] for name in DRIVERS_FIELDS if name in test}
        return {**kept, self.field_between: result}

    def open(self) -> Link:
        first, second = self._in_chain()
        link = first.open()
        try:
            return ChainLink(_End(first.name, link), _End(second.name, second.open()), self)
        except BaseException:
            link.close()
            raise

    @property
    def text(self) -> str:
        return " > ".join(self.chain)

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return False

    def source_files(self) -> list[Path]:
        return [file for member in self.members for file in member.source_files()]

    def steps(self, test: RecordedTest) -> list[tuple[Executor, RecordedTest]]:
        """The second step is there only if the record holds the first one's result."""
        first, second = self._in_chain()
        if "between" not in test.reply:
            return [(first, test)]
        passed_on = self.passed_on(loads_as_written(test.request), test.reply["between"])
        return [(first, test), (second, msgspec.structs.replace(test, request=request_as_written(passed_on)))]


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

    def __init__(self, first: _End, second: _End, chain: Chain) -> None:
        self._first, self._second = first, second
        self._chain = chain
        self._owes_version = False

    def send(self, lines: bytes) -> None:
        for line in lines.split(b"\n"):
            if line.startswith(b"{"):
                test = loads_as_written(line)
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
            return {"unusable": f"{end.name}: {reply.get('unusable') or 'it answered twice'}"}
        if end is self._second:
            return self._last_reply(label, reply) | {"between": test[self._chain.field_between]}
        if not _has_result(label, reply):
            return reply
        self._second.tests[label] = self._chain.passed_on(test, reply["result"])
        self._second.link.send(request_as_written(self._second.tests[label]) + b"\n")
        return None

    def _last_reply(self, label: str, reply: Reply) -> Reply:
        """The second executor never saw the test's input, so its refusal is not the one that a test may expect."""
        verdict = _unverified(label, reply)
        if _has_result(label, reply) or verdict.outcome in (Outcome.CRASH, Outcome.UNSUPPORTED):
            return reply
        why = verdict.message or verdict.reason
        if not (self._chain.between or self._chain.members[1].fields_read) and self._chain.members[1].speaks_protocol:
            why += " (it gets only `input`, unless the chain has `between`)"
        kept = {"traceback": reply["traceback"]} if "traceback" in reply else {}
        return {"unusable": f"{self._second.name} cannot read what {self._first.name} wrote: {why}", **kept}
