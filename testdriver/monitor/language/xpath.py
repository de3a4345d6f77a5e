"""Turns expressions about variables into XPath about messages, so that one call into lxml decides each.

The messages of a context are the variables `m0`, `m1`, ...; a candidate for the consequence is `c`. If the context
declares `x` as `nights` and the consequence `y` as `fee`, then `y == x*50` is anchored as `$c/fee = $m0/nights * 50`.
"""

from collections.abc import Mapping
from dataclasses import replace

from lxml import etree

from testdriver.monitor.language.expressions import (
    FUNCTIONS,
    Binary,
    Call,
    Expression,
    Filter,
    Negative,
    Number,
    Step,
    Steps,
    Text,
    Variable,
    kind_of,
    operands,
    parts,
)

CANDIDATE = "c"
DOWNWARD_AXES = ("self", "child", "attribute", "namespace", "descendant", "descendant-or-self")


def context_variable(number: int) -> str:
    return f"m{number}"


def _calculated_with(*sides: Expression) -> list[str]:
    inputs = (each for side in sides if not isinstance(side, Variable) for each in operands(side))
    return list(dict.fromkeys(each.name for each in inputs if isinstance(each, Variable) and each.is_bare))


def anchor(expression: Expression, message: str, values: Mapping[str, Expression]) -> Expression:
    """Makes paths start at the variable `message`, and replaces other variables by their `values`."""
    own = Variable(message)

    def visit(part: Expression, in_brackets: bool) -> Expression:
        match part:
            case Variable(name):
                return values[name]
            case Call("position" | "last") if not in_brackets:
                return Number("1")
            case Call(name, ()) if FUNCTIONS[name][2]:
                return Call(name, (Steps("context", (Step("self", "node()"),)) if in_brackets else own,))
            case Call(name, arguments):
                return Call(name, tuple(visit(argument, in_brackets) for argument in arguments))
            case Binary(operator, left, right):
                visited = Binary(operator, visit(left, in_brackets), visit(right, in_brackets))
                for name in _calculated_with(left, right) if operator == "!=" else ():
                    # A missing field makes NaN, which differs from everything. In Prop-tester it makes false.
                    if kind_of(values[name]) == "nodes":
                        visited = Binary("and", visited, values[name])
                return visited
            case Negative(operand):
                return Negative(visit(operand, in_brackets))
            case Filter(nodes, condition):
                return Filter(visit(nodes, in_brackets), visit(condition, True))
            case Steps(start, steps):
                steps = tuple(replace(s, conditions=tuple(visit(c, True) for c in s.conditions)) for s in steps)
                if start == "root":
                    # The message is the root element of its own document.
                    return Steps(own, (Step("parent", "node()"), *steps))
                if start == "context":
                    return Steps(start if in_brackets else own, steps)
                return Steps(visit(start, in_brackets), steps)
        return part

    return visit(expression, False)


def looks_outward(expression: Expression) -> bool:
    """Return whether a path can leave its message. Messages must then be copied, or it would see their neighbours."""
    paths = (part for part in parts(expression) if isinstance(part, Steps))
    return any(step.axis not in DOWNWARD_AXES for path in paths for step in path.steps)


def _spell_step(step: Step) -> str:
    return f"{step.axis}::{step.test}" + "".join(f"[{_spell(condition, '')}]" for condition in step.conditions)


def _spell(expression: Expression, current: str) -> str:
    match expression:
        case Text(value):
            return f"'{value}'" if '"' in value else f'"{value}"'
        case Number(digits):
            return digits
        case Variable(name):
            return "self::*" if name == current else f"${name}"
        case Call(name, arguments):
            return f"{name}({', '.join(_spell(argument, current) for argument in arguments)})"
        case Binary(operator, left, right):
            return f"({_spell(left, current)} {operator} {_spell(right, current)})"
        case Negative(operand):
            return f"(-{_spell(operand, current)})"
        case Filter(nodes, condition):
            return f"({_spell(nodes, current)})[{_spell(condition, '')}]"
        case Steps(start, steps):
            path = "/".join(map(_spell_step, steps))
            return path if isinstance(start, str) or start == Variable(current) else f"{_spell(start, current)}/{path}"


def compile_xpath(expression: Expression, namespaces: Mapping[str, str], current: str = "") -> etree.XPath:
    """Return a function that takes the message named `current` as its context node, and the others as keywords."""
    return etree.XPath(_spell(expression, current), namespaces=dict(namespaces), regexp=False, smart_strings=False)
