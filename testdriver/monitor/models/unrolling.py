"""All runs of a model up to some length, as one formula. Its size grows with the length, not with the paths.

A transition takes its inputs, tests its guard, emits its event and then runs its actions.
A run may halt before any step, and then stays halted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import z3

from testdriver.core.errors import DataError
from testdriver.monitor.models.stga import Model, Transition
from testdriver.monitor.models.symbolic import Term, Translator, Unsupported, as_real

HALT = -1


@dataclass(frozen=True)
class Option:
    """One transition at one step. `data` holds its event's values by label."""

    transition: Transition
    is_taken: Term
    data: Mapping[str, Term]


@dataclass(frozen=True)
class Step:
    """One step of every run. `choice` numbers the transition taken, and `position` counts the messages before it."""

    choice: Term
    position: Term
    options: list[Option]


class Unrolling:
    def __init__(self, model: Model, translator: Translator) -> None:
        self.steps: list[Step] = []
        self.constraints: list[Term] = []
        self.messages: Term = z3.IntVal(0)
        self._model, self._translator = model, translator
        self._inputs = model.inputs()
        self._numbers = {state: number for number, state in enumerate(model.states)}
        self._state: Term = z3.IntVal(self._numbers[model.initial])
        self._values: dict[str, Term] = {name: z3.FreshInt() for name in model.variables}
        # The states in which a run that has not halted can be.
        self._reachable = {model.initial}

    def _enter(self, number: int) -> tuple[Term, dict[str, Term], dict[str, Term]]:
        """Return a transition's guard, and the values of the variables before and after its actions."""
        transition = self._model.transitions[number]
        before = self._values | {name: z3.FreshInt() for name in sorted(self._inputs[number])}
        after = dict(before)
        try:
            for name, value in transition.actions:
                after[name] = self._translator.value(value, after)
            return self._translator.condition(transition.guard, before), before, after
        except Unsupported as error:
            raise DataError(self._model.path, f"this transition cannot be checked: {error}", transition.line) from None

    def extend(self) -> None:
        choice, options = z3.FreshInt(), []
        state, values, messages = self._state, dict(self._values), self.messages
        for number, transition in enumerate(self._model.transitions):
            if transition.source in self._reachable:
                guard, before, after = self._enter(number)
                is_taken = choice == number
                is_enabled = z3.And(self._state == self._numbers[transition.source], guard)
                self.constraints.append(z3.Implies(is_taken, is_enabled))
                data = {label: before[name] for label, name in transition.fields.items()}
                options.append(Option(transition, is_taken, data))
                state = z3.If(is_taken, self._numbers[transition.destination], state)
                messages = z3.If(is_taken, self.messages + 1, messages) if transition.header else messages
                for name, value in after.items():
                    values[name] = values[name] if value is self._values[name] else _if(is_taken, value, values[name])
        self.constraints.append(z3.Or(choice == HALT, *(option.is_taken for option in options)))
        if self.steps:
            self.constraints.append(z3.Implies(self.steps[-1].choice == HALT, choice == HALT))
        self.steps.append(Step(choice, self.messages, options))
        self._state, self._values, self.messages = state, values, messages
        self._reachable = {option.transition.destination for option in options}

    def is_stuck(self) -> Term:
        """Return the condition that no transition is possible after the last step, whatever comes in."""
        blocked = []
        for number, transition in enumerate(self._model.transitions):
            guard, before, _ = self._enter(number)
            inputs = [before[name] for name in sorted(self._inputs[number])]
            is_closed = z3.simplify(z3.Not(guard))
            if inputs:
                is_closed = z3.Tactic("qe")(z3.ForAll(inputs, is_closed)).as_expr()
            blocked.append(z3.Implies(self._state == self._numbers[transition.source], is_closed))
        return z3.And(*blocked)

    def path(self, solution: Any) -> list[tuple[Transition, dict[str, Any]]]:
        def value(term: Term) -> Term:
            return solution.eval(term, model_completion=True)

        taken = [option for step in self.steps for option in step.options if z3.is_true(value(option.is_taken))]
        show = self._translator.show
        return [(each.transition, {label: show(value(term)) for label, term in each.data.items()}) for each in taken]


def _if(condition: Term, then: Term, otherwise: Term) -> Term:
    are_whole = then.is_int() and otherwise.is_int()
    return z3.If(condition, then, otherwise) if are_whole else z3.If(condition, as_real(then), as_real(otherwise))
