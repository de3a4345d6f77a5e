"""XPath 1.0 expressions as trees, from which the matcher, the XQuery and the model checker are made."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Text:
    value: str


@dataclass(frozen=True)
class Number:
    digits: str


@dataclass(frozen=True)
class Variable:
    """`is_bare` if written without `$`, as in Prop-tester."""

    name: str
    is_bare: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Binary:
    operator: str
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True)
class Negative:
    operand: "Expression"


@dataclass(frozen=True)
class Filter:
    nodes: "Expression"
    condition: "Expression"


@dataclass(frozen=True)
class Step:
    axis: str
    test: str
    conditions: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Steps:
    """A location path."""

    start: "Expression | Literal['context', 'root']"
    steps: tuple[Step, ...]


Expression = Text | Number | Variable | Call | Binary | Negative | Filter | Steps
Kind = Literal["nodes", "string", "number", "boolean"]

TRUE = Call("true")
EQUALITIES = ("=", "!=")
COMPARISONS = (*EQUALITIES, "<", "<=", ">", ">=")
ARITHMETIC = ("+", "-", "*", "div", "mod")

# The result, how many arguments are required, and the kind of each; `concat` repeats its last.
FUNCTIONS: dict[str, tuple[Kind, int, tuple[Kind, ...]]] = {
    "true": ("boolean", 0, ()),
    "false": ("boolean", 0, ()),
    "not": ("boolean", 1, ("boolean",)),
    "boolean": ("boolean", 1, ("boolean",)),
    "lang": ("boolean", 1, ("string",)),
    "contains": ("boolean", 2, ("string", "string")),
    "starts-with": ("boolean", 2, ("string", "string")),
    "last": ("number", 0, ()),
    "position": ("number", 0, ()),
    "count": ("number", 1, ("nodes",)),
    "sum": ("number", 1, ("nodes",)),
    "number": ("number", 0, ("number",)),
    "floor": ("number", 1, ("number",)),
    "ceiling": ("number", 1, ("number",)),
    "round": ("number", 1, ("number",)),
    "string-length": ("number", 0, ("string",)),
    "string": ("string", 0, ("string",)),
    "normalize-space": ("string", 0, ("string",)),
    "concat": ("string", 2, ("string", "string")),
    "substring": ("string", 2, ("string", "number", "number")),
    "substring-before": ("string", 2, ("string", "string")),
    "substring-after": ("string", 2, ("string", "string")),
    "translate": ("string", 3, ("string", "string", "string")),
    "name": ("string", 0, ("nodes",)),
    "local-name": ("string", 0, ("nodes",)),
    "namespace-uri": ("string", 0, ("nodes",)),
}


def parameter_kinds(call: Call) -> list[Kind]:
    kinds = FUNCTIONS[call.name][2]
    return [kinds[min(number, len(kinds) - 1)] for number in range(len(call.arguments))]


def kind_of(expression: Expression) -> Kind:
    """Return the XPath type of an anchored expression, whose only variables are messages."""
    match expression:
        case Text():
            return "string"
        case Number() | Negative():
            return "number"
        case Call(name):
            return FUNCTIONS[name][0]
        case Binary(operator) if operator != "|":
            return "number" if operator in ARITHMETIC else "boolean"
    return "nodes"


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and everything in it."""
    yield expression
    inner: list[Expression] = []
    match expression:
        case Call(_, arguments):
            inner = list(arguments)
        case Binary(_, left, right) | Filter(left, right):
            inner = [left, right]
        case Negative(operand):
            inner = [operand]
        case Steps(start, steps):
            inner = [] if isinstance(start, str) else [start]
            inner += [condition for step in steps for condition in step.conditions]
    for part in inner:
        yield from parts(part)


def variables_in(expression: Expression) -> list[str]:
    return list(dict.fromkeys(part.name for part in parts(expression) if isinstance(part, Variable)))


def operands(expression: Expression) -> list[Expression]:
    """Return the values that a calculation starts from. An expression that is no calculation is its own operand."""
    match expression:
        case Binary(operator, left, right) if operator in ARITHMETIC:
            return [*operands(left), *operands(right)]
        case Negative(operand):
            return operands(operand)
    return [expression]


def conjuncts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Binary) and expression.operator == "and":
        return [*conjuncts(expression.left), *conjuncts(expression.right)]
    return [expression]
