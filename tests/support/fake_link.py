"""The driver without processes: an executor inside a fake link, on a clock that moves only when the driver waits.

A test is answered with its `say` field, after `sleep` seconds, unless `do` names a fault. Its `log` is printed
first, as a line of JSON. With the habit `counts`, the answer is how many tests the process has had, plus its `say`.
"""

import json
from collections import deque

from testdriver.core.block import annotation_line, pack_cases, pack_lines
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.core.tags import Annotation
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import run_tasks
from testdriver.driver.jobs.task import ExecutorState, RunContext, Task
from testdriver.driver.probe import Probe
from testdriver.driver.settings import DriverSettings
from testdriver.transport.link import Ended, Lost, Output, Stderr
from testdriver.transport.signals import Stop


class Clock:
    def __init__(self):
        self.now = 0.0

    def __call__(self):
        return self.now


class World:
    """What outlives one process. `habits` are: buffers, one-shot, drops-work, swaps, dead, mute,
    echoes, ignores-exit, counts, resets.
    """

    def __init__(self, habits=()):
        self.habits = set(habits)
        self.clock = Clock()
        self.links = []
        self.seen = set()

    def is_first_time(self, label):
        is_new = label not in self.seen
        self.seen.add(label)
        return is_new


class FakeLink:
    def __init__(self, world):
        self._world = world
        self._lines = deque()
        self._held = []
        self._events = [Stderr(b"cannot load"), Ended(1)] if "dead" in world.habits else []
        self._done_at = None
        self._is_poisoned = False
        self.is_closed = False
        self.labels = []
        self._count = 0
        self._told_late = []

    def send(self, lines):
        self._lines.extend(lines.splitlines())
        if "echoes" in self._world.habits:
            self._events.append(Output(lines.replace(b"\n", b"\r\n")))

    def end_input(self):
        pass

    def close(self):
        self.is_closed = True

    def receive(self, seconds):
        if "drops-work" in self._world.habits and b"#EXIT" in self._lines:
            self._events.append(Ended(0))
        has_ended = any(isinstance(event, Ended) for event in self._events)
        while self._lines and not has_ended and self._step():
            has_ended = bool(self._events) and isinstance(self._events[-1], Ended)
        events, self._events, self._told_late = self._events, self._told_late, []
        if not events:
            self._world.clock.now += seconds
        return events

    def _step(self):
        """Takes the next line. False if it is still busy with it."""
        world = self._world
        if self._lines[0] == b"#EXIT":
            self._flush()
            if "ignores-exit" in world.habits:
                return False
            self._events.append(Ended(0))
            return True
        if self._lines[0] == b"#RESET":
            self._count = 0
            self.labels.append(self._lines.popleft().decode())
            return True
        test = json.loads(self._lines[0])
        if self._done_at is None:
            self._done_at = world.clock.now + test.get("sleep", 0)
            if "log" in test:
                self._events.append(Output(json.dumps(test["log"]).encode() + b"\n"))
        if test.get("do") == "hang" or "mute" in world.habits or world.clock.now < self._done_at:
            return False
        self._lines.popleft()
        self._done_at = None
        self.labels.append(test["label"])
        self._count += 1
        self._answer(test | {"say": self._count + test.get("say", 0)} if "counts" in world.habits else test)
        return True

    def _answer(self, test):
        label, do, world = test["label"], test.get("do"), self._world
        if do == "crash" or (do == "victim" and self._is_poisoned):
            self._events += [Stderr(f"last words of {label}".encode()), Ended(3)]
            return
        if do == "crash-once" and world.is_first_time(label):
            self._events.append(Ended(3))
            return
        if do == "leave":
            self._events.append(Ended(0))
            return
        if do == "lose-quietly" and world.is_first_time(label):
            # It never arrived, and that is told only after the replies to later tests.
            self._count -= 1
            self._told_late = [Lost((label,))]
            return
        if do in ("lose-once", "kill-once") and world.is_first_time(label):
            self._events.append(Lost((label,)) if do == "lose-once" else Ended(-9, injected=True))
            return
        self._is_poisoned = self._is_poisoned or do == "poison"
        good = json.dumps({"label": label, "result": test.get("say")}, separators=(",", ":")).encode()
        unlabelled = json.dumps({"result": test.get("say")}).encode()
        replies = {
            "skip": [],
            "only-diagnostic": [b"# BAD TEST"],
            "diagnostic": [b"! take care", good],
            "twice": [good, good],
            "unlabelled": [unlabelled],
            "unlabelled-error": [b'{"error":"it broke"}'],
            "unlabelled-twice": [unlabelled, unlabelled],
            "invalid-utf8": [b'{"label":"%b","result":"\xff"}' % label.encode()],
            "crashed": [json.dumps({"label": label, "crashed": "its worker died"}).encode()],
            "unsupported": [json.dumps({"label": label, "unsupported": "no"}).encode()],
            "id": [json.dumps({"label": label, "result": {"id": 100 * len(world.links)}}).encode()],
            "error": [json.dumps({"label": label, "error": "it broke"}).encode()],
        }.get(do, [good])
        self._held = replies + self._held if "swaps" in world.habits else self._held + replies
        is_waiting_for_a_pair = "swaps" in world.habits and len(self.labels) % 2
        if "buffers" not in world.habits and not is_waiting_for_a_pair:
            self._flush()
        if "one-shot" in world.habits:
            self._flush()
            self._events.append(Ended(0))

    def _flush(self):
        if self._held:
            self._events.append(Output(b"".join(line + b"\n" for line in self._held)))
        self._held = []


class FakeExecutor(Executor):
    world: World

    may_buffer = True

    def open(self):
        self.world.links.append(FakeLink(self.world))
        return self.world.links[-1]


class Heard:
    """A ResultSink and a Listener. `verdict_of` has the last word on each test, as a record would."""

    def __init__(self):
        self.verdict_of = {}
        self.notes = []
        self.diagnostics = []
        self.finished = 0

    def describe(self, info):
        pass

    def passed(self, indices):
        self.verdicts((index, Verdict(Outcome.PASS)) for index in indices)

    def actuals(self, outcome, indices, actuals):
        self.verdicts((index, Verdict(outcome, actual)) for index, actual in zip(indices, actuals, strict=True))

    def verdicts(self, verdicts):
        self.verdict_of.update(verdicts)

    def progress(self, finished, failed):
        self.finished += finished

    def diagnostic(self, executor, text):
        self.diagnostics.append(text)

    def note(self, topic, **fields):
        self.notes.append({"topic": topic, **fields})

    def outcomes(self):
        return {index: verdict.outcome.value for index, verdict in self.verdict_of.items()}

    def not_passing(self):
        return {index: outcome for index, outcome in self.outcomes().items() if outcome != "pass"}


def sound_cases(count, **faults):
    """`t3="crash"` gives the test t3 that fault, and `t3={...}` those fields."""
    cases = [Case(f"t{n}", {"say": f"v{n}"}, f"v{n}") for n in range(count)]
    for label, fault in faults.items():
        cases[int(label[1:])].input.update({"do": fault} if isinstance(fault, str) else fault)
    return cases


def packed(cases, steps):
    """`steps` has the fields of an annotation for each case, if some are steps."""
    block = pack_cases(cases, "demo")
    annotations = [annotation_line(Annotation(**step)) for step in steps]
    return pack_lines(block.requests(), block.expected(), annotations) if steps else block


def make_task(cases, world, version=True, steps=(), **settings):
    heard = Heard()
    probe = Probe({"platform": "fake", "resets": "resets" in world.habits}) if version else Probe(status=1)
    state = ExecutorState(FakeExecutor(name="fake", world=world), probe)
    context = RunContext(DriverSettings(**settings), heard, Stop(), world.clock)
    return Task(state, "demo", None, TestQueue([packed(cases, steps)]), heard, context)


def drive(cases, world=None, **settings):
    """What the driver says of the cases. No link may stay open."""
    world = world or World()
    task = make_task(cases, world, **settings)
    run_tasks([task], task.run)
    assert all(link.is_closed for link in world.links)
    return task.sink
