"""Expressions as Z3 terms. Values are integers; a string is a number that nothing else is likely to equal."""

import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import z3

from testdriver.monitor.language.expressions import (
    EQUALITIES,
    Binary,
    Call,
    Expression,
    Negative,
    Number,
    Text,
    Variable,
)

Term = Any

_OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_FIRST_STRING = 10**18


class Unsupported(Exception):
    """The expression is sound XPath, but not arithmetic."""


def as_real(term: Term) -> Term:
    return z3.ToReal(term) if term.is_int() else term


def _floor(term: Term) -> Term:
    return term if term.is_int() else z3.ToInt(term)


class Translator:
    def __init__(self) -> None:
        self._strings: dict[str, int] = {}

    def show(self, value: Term) -> int | float | str:
        """Convert a value of a solution to the number or the string that it stands for."""
        if z3.is_algebraic_value(value):
            value = value.approx(10)
        number = Fraction(value.as_string())
        plain = int(number) if number.denominator == 1 else float(number)
        return next((text for text, code in self._strings.items() if code == number), plain)

    def condition(self, expression: Expression, values: Mapping[str, Term]) -> Term:
        term = self._term(expression, values)
        if not z3.is_bool(term):
            raise Unsupported("a value is used as a condition")
        return term

    def value(self, expression: Expression, values: Mapping[str, Term]) -> Term:
        """Translate an expression whose value is to be stored in a variable."""
        if isinstance(expression, Text):
            return z3.IntVal(self._strings.setdefault(expression.value, _FIRST_STRING + len(self._strings)))
        term = self._term(expression, values)
        if z3.is_bool(term):
            return z3.If(term, self.value(Text("true"), {}), self.value(Text("false"), {}))
        return term

    def _number(self, expression: Expression, values: Mapping[str, Term]) -> Term:
        term = self._term(expression, values)
        return z3.If(term, 1, 0) if z3.is_bool(term) else term

    def _term(self, expression: Expression, values: Mapping[str, Term]) -> Term:
        match expression:
            case Number(digits):
                number = Fraction(digits)
                return z3.IntVal(number.numerator) if number.denominator == 1 else z3.RealVal(str(number))
            case Variable(name):
                return values[name]
            case Negative(operand):
                return -self._number(operand, values)
            case Binary("and" | "or" as word, left, right):
                return (z3.And if word == "and" else z3.Or)(self.condition(left, values), self.condition(right, values))
            case Binary(sign, left, right) if sign in EQUALITIES:
                return _OPERATORS[sign](self.value(left, values), self.value(right, values))
            case Binary(sign, left, right) if sign != "|":
                return _arithmetic(sign, self._number(left, values), self._number(right, values))
            case Call():
                return self._call(expression, values)
        raise Unsupported("a string is used as a number" if isinstance(expression, Text) else "a path is used")

    def _call(self, call: Call, values: Mapping[str, Term]) -> Term:
        match call.name, call.arguments:
            case (("true" | "false"), ()):
                return z3.BoolVal(call.name == "true")
            case "not", (argument,):
                return z3.Not(self.condition(argument, values))
            case "boolean", (argument,):
                return self.condition(argument, values)
            case "string", (argument,):
                return self.value(argument, values)
            case "number", (argument,):
                return self._number(argument, values)
            case "floor", (argument,):
                return _floor(self._number(argument, values))
            case "ceiling", (argument,):
                return -_floor(-self._number(argument, values))
            case "round", (argument,):
                return _floor(self._number(argument, values) + z3.RealVal("1/2"))
        raise Unsupported(f"{call.name}() is used")


def _arithmetic(sign: str, left: Term, right: Term) -> Term:
    if sign == "div":
        return as_real(left) / as_real(right)
    if sign != "mod":
        return _OPERATORS[sign](left, right)
    # XPath's remainder takes the sign of the dividend, and Z3's is never negative.
    dividend, divisor = z3.Abs(left), z3.Abs(right)
    are_whole = left.is_int() and right.is_int()
    remainder = dividend % divisor if are_whole else dividend - divisor * _floor(as_real(dividend) / as_real(divisor))
    return z3.If(left < 0, -remainder, remainder)
