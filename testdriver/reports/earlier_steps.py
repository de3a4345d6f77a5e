"""The steps that led up to a failure. There may be thousands, so all but the last few are folded into a count."""

from bisect import bisect_left
from itertools import islice

from testdriver.core.results import Outcome, Result
from testdriver.core.text import plural, shorten, show_input, visible
from testdriver.record.layout import CODES
from testdriver.record.reader import Section

_SKIPPED = CODES[Outcome.SKIPPED]


def _line(step: Result) -> str:
    outcome = "" if step.outcome is Outcome.PASS else f" ({step.outcome})"
    return f"{visible(shorten(step.label, 80))}{outcome}  {show_input(step, 200)}"


def steps_to_show(section: Section, index: int, most: int) -> tuple[int, list[int]]:
    """How many steps ran before a test, and the positions of the last that may have changed the state."""
    earlier = section.suite.earlier_steps(index)
    if not (ran := len(earlier) - section.codes.count(_SKIPPED, earlier.start, earlier.stop)):
        return 0, []
    changing = section.suite.changing_steps
    places = range(bisect_left(changing, earlier.start), bisect_left(changing, earlier.stop))
    latest_first = (changing[place] for place in reversed(places) if section.codes[changing[place]] != _SKIPPED)
    return ran, sorted(islice(latest_first, most))


def earlier_steps(section: Section, index: int, most: int) -> list[str]:
    """A line that counts them, then one for each of the last that may have changed the state. Empty if none ran."""
    ran, shown = steps_to_show(section, index, most)
    if not ran:
        return []
    count = plural(ran, "earlier step")
    if 0 < len(shown) < ran:
        count += f", with the last {len(shown)} that may have changed the state"
    return [count, *map(_line, section.results_at(shown))]
