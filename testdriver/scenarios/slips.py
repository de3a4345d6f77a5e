"""Finds the slips in a feature that show only while it runs, because they depend on patterns or on variables."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches

from testdriver.core.doubts import Doubt
from testdriver.scenarios.context import VARIABLE, Context
from testdriver.scenarios.definitions import Definition
from testdriver.scenarios.model import CONTEXT, Feature, Step, Tell
from testdriver.scenarios.parser import NO_HEADING_HINT

_FRESH_CONTEXT = (
    f"Set it in this scenario or in `Background:`. Properties need `Uses: {CONTEXT}`, and no value lasts from"
    " `Feature-Start:` or from another scenario."
)


class SlipFinder:
    """Raises a doubt for each such slip in one feature."""

    def __init__(self, feature: Feature, tell: Tell) -> None:
        self._step_like = feature.step_like
        self._tell = tell
        self._tried: set[Definition] = set()
        self._variables = {"lastResult", *feature.settings.context}

    def check_description(self, *definitions: Sequence[Definition]) -> None:
        """Doubt each line of description that one of these patterns matches, since it is a step that never runs."""
        if not self._step_like:
            return
        untried = [each for group in definitions for each in group if each not in self._tried]
        self._tried.update(untried)
        for line in self._step_like:
            for definition in untried:
                with suppress(TimeoutError):
                    if definition.pattern.match(line.text + line.remark) or definition.pattern.match(line.text):
                        self._tell(Doubt(line.place, "this step has no heading, so it did not run", NO_HEADING_HINT))

    def note_variables(self, context: Context) -> None:
        self._variables.update(context)

    def check_variables(self, step: Step, context: Context) -> None:
        """Doubt a `${name}` that has no value, if the feature has had a variable of that name or nearly so.

        Any other may be meant as text, such as `${HOME}` for a shell.
        """
        for name in VARIABLE.findall(step.text + step.remark):
            if name in context:
                continue
            spellings = {known.lower(): known for known in self._variables}
            if close := get_close_matches(name.strip().lower(), spellings, 1, 0.75):
                remedy = _FRESH_CONTEXT if name in self._variables else f"Did you mean ${{{spellings[close[0]]}}}?"
                self._tell(Doubt(step.place, f"${{{name}}} has no value, so the step ran with that text", remedy))
