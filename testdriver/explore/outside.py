"""`--generate`: inputs from the user's own program, which prints one JSON object a line."""

import codecs
import time
from collections import deque
from collections.abc import Sequence

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import MAX_NESTING, loads, too_deep
from testdriver.core.mask import Mask
from testdriver.core.results import Verdict
from testdriver.driver.replies.protocol import LineSplitter
from testdriver.explore.fields import Input
from testdriver.transport.link import Ended, Output, Stderr
from testdriver.transport.process import ProcessLink, describe_status
from testdriver.transport.signals import Stop

_SOURCE = "the output of --generate"
_NOT_INPUT = ("label", "test_type", "verify", "compare")
_STDERR_BYTES = 2000
_TICK_SECONDS = 0.1


class OutsideInputs:
    """The program is read only as fast as its inputs are used, so it may print without end."""

    promising: Sequence[Input] = ()

    def __init__(self, command: str, test_type: str, seed: int, deadline: float, stop: Stop, mask: Mask) -> None:
        self._link = ProcessLink(command, None, {"TESTDRIVER_SEED": str(seed), "TESTDRIVER_TYPE": test_type})
        self._link.end_input()
        self._deadline, self._stop, self._mask = deadline, stop, mask
        self._splitter = LineSplitter()
        self._ready: deque[Input] = deque()
        self._line_number = 0
        self._stderr = b""
        self._has_ended = False

    def close(self) -> None:
        self._link.close()

    def peek(self, count: int) -> list[Input]:
        while len(self._ready) < count and not self._has_ended:
            if self._stop.requested or time.monotonic() > self._deadline:
                break
            self._receive()
        return [self._ready[place] for place in range(min(count, len(self._ready)))]

    def take(self, count: int) -> list[Input]:
        """Fewer once the program has ended."""
        return [self._ready.popleft() for _ in self.peek(count)]

    def learn(self, given: Input, answer: Verdict) -> None:
        """The program is told nothing."""

    def follow_up(self, given: Input) -> None:
        """The program is told nothing."""

    def _receive(self) -> None:
        for event in self._link.receive(_TICK_SECONDS):
            if isinstance(event, Output):
                self._read(event.data)
            elif isinstance(event, Stderr):
                self._stderr = (self._stderr + event.data)[-_STDERR_BYTES:]
            elif isinstance(event, Ended):
                if event.status:
                    said = self._stderr.decode(errors="replace").strip()
                    raise UserError(f"the command of --generate {describe_status(event.status)}", said)
                self._read(b"\n")
                self._has_ended = True

    def _read(self, data: bytes) -> None:
        for line in self._splitter.feed(data):
            self._line_number += 1
            if line.strip():
                self._ready.append(self._input_in(line))
        if self._splitter.overflowed:
            raise DataError(_SOURCE, "the line is too long", self._line_number + 1)

    def _input_in(self, line: bytes) -> Input:
        try:
            found = loads(line.removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            raise DataError(_SOURCE, f"not JSON: {error}", self._line_number) from None
        if not isinstance(found, dict) or too_deep(found):
            problem = f"an input is a JSON object of its fields, at most {MAX_NESTING} levels deep"
            raise DataError(_SOURCE, problem, self._line_number)
        given = {name: value for name, value in found.items() if name not in _NOT_INPUT}
        if secrets := self._mask.secrets_in(self._mask.hide(given)):
            hint = "Inputs are kept in the record and in reports. Let the executor read the variable itself."
            raise DataError(_SOURCE, f"this input holds the secret {secrets[0]}", self._line_number, hint)
        return given
