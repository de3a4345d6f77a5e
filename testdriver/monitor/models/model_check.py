"""Asks Z3 whether any run of a model, up to a depth, would make a local tester say `fail`.

`unrolling.py` describes all runs of a given length as one formula. A question adds one occurrence of the context to
it, at a position that Z3 is free to choose, and a term that says whether the consequence is in its window. If Z3
finds no violation, the runs are made one step longer. At the full depth, two more questions rule out an empty answer:
the context must be able to occur, and some window must be able to close.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import z3

from testdriver.core.doubts import Doubt
from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import plural, show_value
from testdriver.monitor.language.expressions import variables_in
from testdriver.monitor.language.properties import Event, Property
from testdriver.monitor.models.stga import Model, Transition
from testdriver.monitor.models.symbolic import Term, Translator, Unsupported
from testdriver.monitor.models.unrolling import Option, Step, Unrolling
from testdriver.monitor.spelling import is_slip

_OUTCOMES = {"holds": Outcome.PASS, "violated": Outcome.FAIL}


@dataclass(frozen=True)
class Answer:
    """`word` is `holds`, `violated`, `never triggered` or `undecided`."""

    word: str
    reason: str
    path: list[dict[str, Any]] = field(default_factory=list)

    def verdict(self) -> Verdict:
        details = {"path": self.path} if self.path else {}
        return Verdict(_OUTCOMES.get(self.word, Outcome.INCONCLUSIVE), self.word, self.reason, details=details)


class _GaveUp(Exception):
    pass


def _has_header(event: Event, transition: Transition) -> bool:
    header = transition.header
    # Models spell their parties in any case.
    return header is not None and all(
        header[name] == value if name == "name" else header[name].lower() == value.lower()
        for name, value in event.header.items()
    )


def _needed_variables(prop: Property) -> set[str]:
    return {name for event in (*prop.context, *prop.consequence) for name in variables_in(event.predicate)}


def _fits(event: Event, option: Option, needed: set[str]) -> bool:
    has_fields = all(path in option.data for name, path in event.paths.items() if name in needed)
    return has_fields and _has_header(event, option.transition)


def misfits(prop: Property, model: Model) -> Iterator[Doubt]:
    """Doubt each event that fits no transition because of a slip or a missing field, as `lookout.py` does for traffic.

    The consequence of a positive property is left out, since that property is then violated.
    """
    needed = _needed_variables(prop)
    own_names = {event.header.get("name") for event in (*prop.context, *prop.consequence)}
    remedy = 'Spell it as the model does. If a correct model may lack it, add optional="true" to this <event>.'
    for event in prop.context if prop.positive else (*prop.context, *prop.consequence):
        if event.is_optional:
            continue
        transitions = [each for each in model.transitions if _has_header(event, each)]
        paths = {path for name, path in event.paths.items() if name in needed}
        if transitions and not any(paths <= each.fields.keys() for each in transitions):
            cause = f"'{prop.name}' reads {' and '.join(sorted(paths))}, but no {event.heading} of the model has that"
            yield Doubt(event.place, cause, remedy)
        for each in () if transitions else model.transitions:
            header = each.header
            if not header or (header["name"] != event.header.get("name") and header["name"] in own_names):
                continue
            if all(is_slip(value, header[name]) for name, value in event.header.items()):
                cause = f"'{prop.name}' found no {event.heading}, but {model.path}:{each.line} is nearly that"
                yield Doubt(event.place, cause, remedy)
                break


class _Question:
    """A question about one occurrence of the context, which starts after `start` messages. Z3 chooses that number."""

    def __init__(self, prop: Property, model: Model, deadline: float, is_stopped: Callable[[], bool]) -> None:
        self._property, self._deadline, self._is_stopped = prop, deadline, is_stopped
        self._translator = Translator()
        self.runs = Unrolling(model, self._translator)
        self.start = z3.FreshInt()
        self._needed = _needed_variables(prop)
        unknown = z3.FreshReal if model.has_fractions else z3.FreshInt
        self._context = {name: unknown() for event in prop.context for name in event.paths}
        self._constraints = [self.start >= 0]
        self._matches: list[Term] = []

    def _holds(self, event: Event, step: Step, earlier: Mapping[str, Term], binds: bool) -> Term:
        cases = []
        for option in step.options:
            if _fits(event, option, self._needed):
                own = {name: option.data[path] for name, path in event.paths.items() if name in self._needed}
                ties = [earlier[name] == value for name, value in own.items()] if binds else []
                cases.append(
                    z3.And(option.is_taken, *ties, self._translator.condition(event.predicate, {**earlier, **own}))
                )
        return z3.Or(False, *cases)

    def extend(self) -> None:
        prop = self._property
        self.runs.extend()
        step = self.runs.steps[-1]
        is_message = z3.Or(False, *(option.is_taken for option in step.options if option.transition.header))
        for offset, event in enumerate(prop.context):
            is_there = z3.And(is_message, step.position == self.start + offset)
            self._constraints.append(z3.Implies(is_there, self._holds(event, step, self._context, True)))
        gap = self.start - step.position if prop.looks_back else step.position + 1 - self.start - len(prop.context)
        in_window = z3.And(gap >= 1, True if prop.distance == math.inf else gap <= prop.distance)
        matches = [self._holds(event, step, self._context, False) for event in prop.consequence]
        self._matches.append(z3.And(in_window, z3.Or(*matches)))

    @property
    def found(self) -> Term:
        return z3.Or(False, *self._matches)

    @property
    def is_whole(self) -> Term:
        """The condition that nothing more can come into the window."""
        prop = self._property
        if prop.looks_back:
            return z3.BoolVal(True)
        is_full = prop.distance < math.inf and self.runs.messages >= self.start + len(prop.context) + prop.distance
        return z3.Or(is_full, self.runs.is_stuck())

    def example(self, *conditions: Term) -> Any:
        """Return a run in which the context occurs and the conditions hold, or None if there is none."""
        seconds = self._deadline - time.monotonic()
        if seconds <= 0 or self._is_stopped():
            raise _GaveUp
        solver = z3.Solver()
        solver.set(timeout=math.ceil(min(seconds, 1e6) * 1000))
        solver.add(*self.runs.constraints, *self._constraints, *conditions)
        solver.add(self.runs.messages >= self.start + len(self._property.context))
        answer = solver.check()
        if answer == z3.unknown:
            raise _GaveUp
        return solver.model() if answer == z3.sat else None


def _row(transition: Transition, values: dict[str, Any]) -> dict[str, Any]:
    header = transition.header
    event = f"{header['name']} from {header['source']} to {header['destination']}" if header else "(silent)"
    return {"from": transition.source, "to": transition.destination, "event": event, "values": values}


def _violation(prop: Property, question: _Question, solution: Any) -> Answer:
    start, messages = solution.eval(question.start, model_completion=True).as_long(), 0
    rows, lines = [], []
    for transition, values in question.runs.path(solution):
        row = _row(transition, values)
        row["context"] = bool(transition.header) and start <= messages < start + len(prop.context)
        messages += bool(transition.header)
        shown = ", ".join(f"{label} = {show_value(value)}" for label, value in values.items())
        words = (
            f"{row['from']} -> {row['to']}: {row['event']}",
            shown and f"with {shown}",
            "(context)" if row["context"] else "",
        )
        rows.append(row)
        lines.append(" ".join(filter(None, words)))
    if prop.positive and not prop.looks_back and messages < start + len(prop.context) + prop.distance:
        lines.append("and the model can go no further")
    wanted = ", or ".join(map(str, prop.consequence))
    headline = f"{'no' if prop.positive else 'a forbidden'} {wanted} in {prop.window}"
    return Answer("violated", "\n".join([headline, *lines]), rows)


def check_model(prop: Property, model: Model, depth: int, seconds: float, is_stopped: Callable[[], bool]) -> Answer:
    """Deepens a step at a time, so that the path of a violation is a shortest one."""
    if prop.time_limit is not None:
        return Answer("undecided", "it has a time limit, and a model has no time")
    question = _Question(prop, model, time.monotonic() + seconds, is_stopped)
    searched, steps = 0, plural(depth, "step")
    try:
        while searched < depth:
            question.extend()
            fails = z3.And(z3.Not(question.found), question.is_whole) if prop.positive else question.found
            if (solution := question.example(fails)) is not None:
                return _violation(prop, question, solution)
            searched += 1
        if question.example() is None:
            return Answer("never triggered", f"the context does not occur within {steps}")
        if question.example(z3.Or(question.found, question.is_whole)) is None:
            return Answer("undecided", f"the context occurs, but no window closes within {steps}; raise --depth")
    except Unsupported as error:
        return Answer("undecided", f"only arithmetic and equality can be checked, and {error}")
    except _GaveUp:
        return Answer("undecided", f"Z3 gave up after {plural(searched, 'step')} without a violation; see --timeout")
    return Answer("holds", f"no run of up to {steps} violates it")
