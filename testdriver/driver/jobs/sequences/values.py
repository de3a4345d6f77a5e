"""Hands out the steps of a sequence as the values that they use come in. No I/O.

Values belong to one process: a second one may give out other ids, so it saves them anew.
"""

from bisect import bisect_left
from typing import Any

from testdriver.core.exactjson import loads
from testdriver.core.paths import parse_path, value_at
from testdriver.core.results import MISSING, Outcome, Verdict
from testdriver.core.saved_values import filled_lines
from testdriver.core.sequences import SAVED
from testdriver.driver.jobs.sequences.steps import Judged, Steps
from testdriver.driver.replies.batch import Batch


class Values:
    """What one process has answered to the steps that save something. `sent` steps have been handed out."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self.sent = 0
        # For the position of each step that uses values, the position of the step that saves each. That one may
        # have been left out.
        self._sources: dict[int, dict[str, int | None]] = {}
        latest: dict[str, int] = {}
        self._savers: dict[int, int] = {}
        for position, annotation in enumerate(steps.annotations):
            if annotation.uses:
                self._sources[position] = {name: latest.get(name) for name in annotation.uses}
            if annotation.save:
                latest |= dict.fromkeys(annotation.save, position)
                self._savers[steps.batch.indices[position]] = position
        self._users = list(self._sources)
        self._results: dict[int, Any] = {}
        # By the index of each step that was filled in: its values, and the result that it then expects.
        self._filled: dict[int, tuple[dict[str, Any], Any]] = {}

    def take_ready(self, end: int) -> Batch:
        """The next steps before the position `end`, up to one that waits for a value."""
        ready = Batch()
        while self.sent < min(end, self._steps.end):
            if self.sent not in self._sources:
                following = bisect_left(self._users, self.sent)
                until = min(end, self._steps.end, *self._users[following : following + 1])
                more = self._steps.batch[self.sent : until]
            elif not (more := self._fill_in(self.sent)):
                break
            ready.extend(more)
            self.sent += len(more)
        return ready

    def _fill_in(self, position: int) -> Batch:
        """Empty if a value is not here. If it cannot come any more, the sequence stops."""
        steps, values = self._steps, {}
        for name, source in self._sources[position].items():
            if source is None:
                steps.stop(position, f"the step that saves '{name}' was left out", None)
                return Batch()
            if source not in self._results:
                return Batch()
            path, result = steps.annotations[source].save[name], self._results[source]
            values[name] = value_at(result, parse_path(path)) if path else result
            if values[name] is MISSING:
                lacking = "result" if result is MISSING else f"'{path}' in its result"
                reason = f"the earlier step {steps.name_at(source)} had no {lacking} to save as '{name}'"
                steps.stop(position, reason, source)
                return Batch()
        index, request, expected_reply = steps.batch.test(position)
        request, expected_reply = filled_lines(request, expected_reply, values)
        self._filled[index] = values, loads(expected_reply).get("result", MISSING)
        return Batch.of([(index, request, expected_reply)])

    def learn(self, judged: Judged) -> None:
        """Keeps the results to save from, and adds to the verdict of each step the values that it was given."""
        if not self._sources:
            return
        rows = [
            (index, Verdict(Outcome.PASS, self._expected_of(index)))
            for index in judged.identical
            if self._is_involved(index)
        ]
        judged.identical = [index for index in judged.identical if not self._is_involved(index)]
        for outcome, indices, actuals in judged.answered:
            rows += [(index, Verdict(outcome, actual)) for index, actual in zip(indices, actuals, strict=True)]
        judged.answered, judged.rows = [], rows + judged.rows
        for index, verdict in judged.rows:
            if index in self._savers:
                self._results[self._savers[index]] = verdict.actual
            if index in self._filled:
                verdict.details = verdict.details | {SAVED: self._filled[index][0]}

    def _is_involved(self, index: int) -> bool:
        return index in self._savers or index in self._filled

    def _expected_of(self, index: int) -> Any:
        if index in self._filled:
            return self._filled[index][1]
        return loads(self._steps.batch.expected[self._savers[index]])["result"]
