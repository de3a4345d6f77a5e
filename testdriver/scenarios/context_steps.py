"""The steps of `Uses: Chorus Context`. Each takes the context, then the groups of its pattern."""

import decimal
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from testdriver.core.exactjson import equal
from testdriver.core.text import show_value
from testdriver.scenarios.context import Context, as_text
from testdriver.scenarios.status import StepEnded

_NUMBER = re.compile(r"-?[0-9]{1,300}(\.[0-9]{1,300})?")
_ARITHMETIC = decimal.Context(prec=34)
_DIVISION = decimal.Context(prec=16)
# Features name Java's classes. JSON tells fewer kinds apart.
_TYPE_NAMES = {
    str: ("String",),
    bool: ("Boolean",),
    int: ("Long", "Integer", "BigInteger", "Number"),
    float: ("Double", "Float", "BigDecimal", "Number"),
    list: ("List", "ArrayList"),
    dict: ("Map", "HashMap", "LinkedHashMap"),
    type(None): ("null",),
}


def _typed(text: str) -> Any:
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _value_of(context: Context, name: str) -> Any:
    if name not in context:
        raise StepEnded(f"there is no context variable {name}")
    return context[name]


def _is_empty(context: Context) -> None:
    if context:
        raise StepEnded(f"the context holds {show_value(context)}")


def _create(context: Context, name: str, text: str) -> None:
    context[name] = _typed(text)


def _exists(context: Context, name: str) -> None:
    _value_of(context, name)


def _has_value(context: Context, name: str, text: str) -> None:
    actual = _value_of(context, name)
    # By its text too, since results and properties are strings even when they look like numbers.
    if not equal(actual, _typed(text)) and as_text(actual) != text:
        raise StepEnded(f"{name} is {show_value(actual)}, not {show_value(_typed(text))}")


def _show(context: Context, name: str) -> str:
    return f"{name} = {show_value(_value_of(context, name))}"


def _has_type(context: Context, name: str, wanted: str) -> None:
    names = _TYPE_NAMES[type(_value_of(context, name))]
    if wanted.rpartition(".")[2].lower() not in map(str.lower, names):
        raise StepEnded(f"the type of {name} is {names[0]}, not {wanted}")


def _divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    """To 16 digits, as in Chorus; a whole quotient stays exact."""
    quotient = _ARITHMETIC.divide(dividend, divisor)
    return quotient if quotient == quotient.to_integral_value() else _DIVISION.divide(dividend, divisor)


def _calculate(
    operation: Callable[[Decimal, Decimal], Decimal], context: Context, name: str, operand: str = "1"
) -> None:
    value = _value_of(context, name)
    if type(value) not in (int, float):
        raise StepEnded(f"{name} is {show_value(value)}, which is not a number")
    try:
        result = operation(Decimal(str(value)), Decimal(operand))
    except decimal.DecimalException:
        result = Decimal("NaN")
    if not math.isfinite(result):
        raise StepEnded(f"the calculation with {value} and {operand} has no finite result")
    is_whole = isinstance(value, int) and result == result.to_integral_value()
    context[name] = int(result) if is_whole else float(result)


_NAME = "(?:the )?context variable (.*)"
_AMOUNT = r"(?:the )?(?:value )?(-?[\d.]+)"

CONTEXT_STEPS: dict[str, Callable[..., str | None]] = {
    ".*the context is empty": _is_empty,
    ".*create a context variable (.*) with (?:the )?value (.*)": _create,
    ".*context variable (.*) has (?:the )?value (.*)": _has_value,
    ".*context variable (.*) exists": _exists,
    f".*show {_NAME}": _show,
    rf".*type of {_NAME} is (?:an? )?(\S+)": _has_type,
    r"(?!.*type of).*context variable (\S+) is an? (\S+)": _has_type,
    f".*add {_AMOUNT} to {_NAME}": lambda context, n, name: _calculate(_ARITHMETIC.add, context, name, n),
    f".*subtract {_AMOUNT} from {_NAME}": lambda context, n, name: _calculate(_ARITHMETIC.subtract, context, name, n),
    f".*multiply {_NAME} by {_AMOUNT}": partial(_calculate, _ARITHMETIC.multiply),
    f".*divide {_NAME} by {_AMOUNT}": partial(_calculate, _divide),
    f".*divide {_NAME} by {_AMOUNT} and take the remainder": partial(_calculate, _ARITHMETIC.remainder),
    f".*increment {_NAME}": partial(_calculate, _ARITHMETIC.add),
    f".*decrement {_NAME}": partial(_calculate, _ARITHMETIC.subtract),
}
