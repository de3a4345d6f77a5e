"""The local tester takes messages, and gives each verdict as soon as it is decided. It does no I/O.

Messages arrive in batches. A batch is sorted by name once (`message_window.py`), so a property about other messages
costs nothing. For each property, `matching.py` finds the contexts and the candidates for the consequence, and
`windows.py` pairs them. Meanwhile `lookout.py` checks that the property fits the traffic at all.
"""

import re
from datetime import UTC, datetime
from operator import attrgetter

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import show_value
from testdriver.files.xml import Element
from testdriver.monitor.language.properties import Property
from testdriver.monitor.options import MAX_EXPLAINED, too_many_open
from testdriver.monitor.testers.evidence import WINDOW_SHOWN, explain_failure
from testdriver.monitor.testers.findings import Finding
from testdriver.monitor.testers.lookout import Lookout
from testdriver.monitor.testers.matching import Matcher
from testdriver.monitor.testers.message_window import MessageWindow
from testdriver.monitor.testers.nearest import Samples
from testdriver.monitor.testers.windows import Backward, Forward, Occurrence

_IN_ORDER = attrgetter("decided_at", "start")
# Prop-tester's traces give milliseconds after a third colon, unpadded: 12:59:52:1.
_MILLISECONDS = re.compile(r"(?<=:\d\d:\d\d):(\d{1,3})$")


def microseconds(text: str) -> int:
    """Read the `time` of a message. Raises ValueError or OverflowError."""
    try:
        return round(float(text) * 1e6)
    except ValueError:
        moment = datetime.fromisoformat(_MILLISECONDS.sub(lambda found: f".{found[1]:0>3}", text.strip()))
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6)


class _Checker:
    def __init__(self, prop: Property, tester: "LocalTester") -> None:
        self.property = prop
        self.matcher = Matcher(prop)
        self.window = (Backward if prop.looks_back else Forward)(prop, self.matcher, self._decide)
        self.lookout = Lookout(prop)
        self.has_occurred = self.has_passed = False
        self._tester = tester
        self._explained = 0

    def _decide(self, occurrence: Occurrence, position: int, found: bool | None) -> None:
        prop, tester, start, bound = self.property, self._tester, occurrence.start, occurrence.bound
        self.has_occurred = True
        finding = Finding(position, prop.name, start, Outcome.PASS, bound["m0"].get("tstamp") or str(start))
        if prop.key:
            finding.key = self.matcher.key_of(bound)
        if found is None:
            finding.outcome = Outcome.INCONCLUSIVE
            finding.verdict = Verdict(Outcome.INCONCLUSIVE, reason=f"the window is cut off by {tester.gap}")
        elif found == prop.positive:
            self.has_passed = True
        else:
            finding.outcome = Outcome.FAIL
            if self._explained < MAX_EXPLAINED:
                self._explained += 1
                finding.verdict = explain_failure(prop, occurrence, position, found, tester.recent)
        tester.findings.append(finding)


class LocalTester:
    """Each method adds to the findings that `take` returns."""

    def __init__(self, properties: tuple[Property, ...], max_open: int) -> None:
        self.findings: list[Finding] = []
        self.recent = MessageWindow(1, [], [], 0)
        self.gap = "a broken message"
        self.clock: int | None = None
        self._checkers = [_Checker(prop, self) for prop in properties]
        self._max_open = max_open
        self._timed = next((prop.name for prop in properties if prop.time_limit is not None), None)
        longest_context = max(len(prop.context) for prop in properties)
        self._remembered = longest_context + WINDOW_SHOWN
        self._samples = Samples(longest_context)

    @property
    def position(self) -> int:
        """The number of the last message."""
        return self.recent.last

    def feed(self, messages: list[Element], arrival: float | None) -> None:
        """`arrival` is the time of messages that state none, if the stream is live. Raises UserError."""
        old = self.recent
        times = self._times(messages, arrival) if self._timed else [0] * len(messages)
        tail, tail_times = old.messages[-self._remembered :], old.times[-self._remembered :]
        self.recent = arrived = MessageWindow(old.last + 1 - len(tail), tail + messages, tail_times + times, len(tail))
        self._samples.add(arrived)
        for checker in self._checkers:
            checker.lookout.see(arrived)
        active = [each for each in self._checkers if each.window.kept or arrived.holds_any(each.matcher.names)]
        for checker in active:
            checker.window.feed(arrived)
        if sum(len(checker.window.kept) for checker in active) > self._max_open:
            raise too_many_open(max(active, key=lambda each: len(each.window.kept)).property.name, self._max_open)

    def _times(self, messages: list[Element], arrival: float | None) -> list[int]:
        """Return the time of each message. One that is earlier than its predecessor's counts as equal to it."""
        times = []
        for position, message in enumerate(messages, self.position + 1):
            text = message.get("time", arrival and str(arrival))
            try:
                time = microseconds(str(text))
            except (ValueError, OverflowError):
                has = "no time" if text is None else f"the time {show_value(text, 40)}"
                raise UserError(
                    f"message {position} has {has}, and '{self._timed}' has a time limit",
                    "Give each message a `time`: seconds, or a date and time such as 2026-01-31T12:00:00.5Z.",
                ) from None
            self.clock = time if self.clock is None else max(time, self.clock)
            times.append(self.clock)
        return times

    def wait_until(self, time: int) -> None:
        """Close the windows that ran out in a silence, which has lasted until this time in microseconds."""
        for checker in self._checkers:
            checker.window.wait_until(self.recent, time)

    def skip_broken(self) -> None:
        """Count a broken message. It might have been anything, so no context or window reaches across it."""
        self.recent = MessageWindow(self.position + 2, [], [], 0)
        for checker in self._checkers:
            checker.window.cut_off(self.position)

    def finish(self) -> None:
        self.gap = "the end of the stream"
        end = self.position + 1
        for checker in self._checkers:
            checker.window.cut_off(end)
            if not checker.has_occurred:
                reason = f"the context never occurred\n{self._samples.nearest(checker.property)}".strip()
                verdict = Verdict(Outcome.INCONCLUSIVE, reason=reason)
                self.findings.append(Finding(end + 1, checker.property.name, 0, verdict.outcome, verdict=verdict))

    def doubts(self) -> list[Doubt]:
        """Return the signs that a property does not fit the stream. Call it after `finish`."""
        return [doubt for checker in self._checkers for doubt in checker.lookout.doubts(checker.has_passed)]

    def take(self) -> list[Finding]:
        """Return the new findings in the order in which messages decided them, however the stream was split."""
        findings, self.findings = self.findings, []
        findings.sort(key=_IN_ORDER)
        return findings
