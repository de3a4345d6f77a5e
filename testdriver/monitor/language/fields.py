"""Lists the fields that a predicate reads, and what it does with each.

In `error and price > 100`, the field `error` only has to exist, while `price` is used as a number. A stream without
any `error` is ordinary. A stream without any `price` means that the comparison was never made.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from testdriver.monitor.language.expressions import (
    ARITHMETIC,
    COMPARISONS,
    EQUALITIES,
    Binary,
    Call,
    Expression,
    Filter,
    Negative,
    Steps,
    Variable,
    kind_of,
    parameter_kinds,
)

Use = Literal["existence", "text", "number"]


@dataclass(frozen=True)
class Field:
    """`path` starts at the variable of a message, and has no conditions. `in_call` says that a function takes it."""

    path: Steps
    use: Use
    in_call: bool

    @property
    def message(self) -> str:
        assert isinstance(self.path.start, Variable)
        return self.path.start.name

    def __str__(self) -> str:
        short = {"self": ".", "parent": "..", "descendant-or-self": ""}
        steps = (f"@{s.test}" if s.axis == "attribute" else short.get(s.axis, s.test) for s in self.path.steps)
        return "/".join(steps)


def fields_in(condition: Expression) -> list[Field]:
    """`condition` is anchored to its messages."""
    return list(dict.fromkeys(_visit(condition, "existence", False, None)))


def _visit(part: Expression, use: Use, in_call: bool, here: Steps | None) -> Iterator[Field]:
    """`here` is the path to the context node, between square brackets."""
    match part:
        case Call(name, arguments):
            for argument, kind in zip(arguments, parameter_kinds(part), strict=True):
                # number() counts as text, because whoever writes it expects a value that may be none.
                needs_value = name == "sum" or kind in ("string", "number")
                yield from _visit(argument, "text" if needs_value else "existence", True, here)
        case Binary(operator, left, right):
            for side in (left, right):
                yield from _visit(side, _use_in(part) if operator != "|" else "existence", in_call, here)
        case Negative(operand):
            yield from _visit(operand, "number", in_call, here)
        case Filter(nodes, condition):
            yield from _visit(nodes, use, in_call, here)
            yield from _visit(condition, "existence", in_call, _whole_path(nodes, here))
        case Steps(start, steps):
            if not isinstance(start, str):
                yield from _visit(start, "existence", in_call, here)
            for count, step in enumerate(steps, 1):
                for condition in step.conditions:
                    yield from _visit(condition, "existence", in_call, _whole_path(Steps(start, steps[:count]), here))
            if path := _whole_path(part, here):
                # A filter may leave out just those nodes that are no numbers.
                is_filtered = isinstance(start, Filter) or any(step.conditions for step in steps)
                yield Field(path, "text" if use == "number" and is_filtered else use, in_call)


def _use_in(operation: Binary) -> Use:
    kinds = {kind_of(operation.left), kind_of(operation.right)}
    if operation.operator in ARITHMETIC:
        return "number"
    if operation.operator not in COMPARISONS or "boolean" in kinds:
        return "existence"
    return "text" if operation.operator in EQUALITIES and "number" not in kinds else "number"


def _whole_path(nodes: Expression, here: Steps | None) -> Steps | None:
    """Return the path from a message to these nodes, without conditions. A union has no single path."""
    match nodes:
        case Variable():
            return Steps(nodes, ())
        case Filter(inner):
            return _whole_path(inner, here)
        case Steps(start, steps):
            base = here if isinstance(start, str) else _whole_path(start, here)
            bare = tuple(replace(step, conditions=()) for step in steps)
            return base and Steps(base.start, base.steps + bare)
    return None
