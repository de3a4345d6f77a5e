"""Parses XPath 1.0, and the spelling of Prop-tester's files.

In a predicate a bare name is a variable, except between square brackets and in the steps of a path.
`==`, `true`, `false`, `yes`, `no`, operators in capitals, and `/` between numbers are accepted too.

The parser descends through `_LEVELS`, from the operator that binds least to the one that binds most, and then reads
a path or a value. The result is a tree of `expressions.py`, in which both spellings look the same.
"""

import re
from collections.abc import Collection

from testdriver.core.text import did_you_mean
from testdriver.monitor.language.expressions import (
    EQUALITIES,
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
)

MAX_TOKENS = 400
_MAX_NESTING = 30
# `\w` leaves out combining marks, which XML allows, and which Hindi and Thai names need.
_NAME = r"[^\W\d][\w.\u00b7\u0300-\u167f\u1780-\u1fff\u3099\u309a-]*"
_TOKEN = re.compile(
    rf"""\s*(\d+\.?\d*|\.\d+|"[^"]*"|'[^']*'|\$?{_NAME}(?::(?:{_NAME}|\*))?|//|::|\.\.|[=!<>]=|[-+*/|=<>()\[\],@.])"""
)
_LEVELS = (("or",), ("and",), ("=", "==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "div", "mod", "/"))
_SPELLINGS = {"==": "=", "/": "div"}
_TRUTHS = {"true": "true", "yes": "true", "false": "false", "no": "false"}
_NODE_TESTS = ("node", "text", "comment", "processing-instruction")
_DESCENT = Step("descendant-or-self", "node()")


class ExpressionError(Exception):
    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem)
        self.problem, self.hint = problem, hint


def _is_name(token: str) -> bool:
    return bool(re.match(_NAME, token))


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    text, at = text.rstrip(), 0
    while at < len(text):
        found = _TOKEN.match(text, at)
        if not found:
            raise ExpressionError(f"unexpected '{text[at:].split()[0][:20]}'")
        if len(tokens) == MAX_TOKENS:
            raise ExpressionError(f"it is longer than the limit of {MAX_TOKENS} names, values and operators")
        tokens.append(found[1])
        at = found.end()
    return tokens


class Parser:
    """`variables` is None for a data path, in which bare names are elements. `is_open` allows other names."""

    def __init__(self, text: str, variables: Collection[str] | None = None, is_open: bool = False) -> None:
        self._tokens = _tokens(text)
        self._at = self._brackets = self._nesting = 0
        self._variables, self._is_open = variables, is_open
        self._truth_words: list[Expression] = []
        # Prop-tester reads `a or b and c` from left to right.
        self.mixes_or_and = False
        self.expression = self._whole()
        self._expect("")

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead] if self._at + ahead < len(self._tokens) else ""

    def _take(self) -> str:
        self._at += 1
        return self._peek(-1)

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        if found:
            self._at += 1
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected()

    def _unexpected(self) -> ExpressionError:
        return ExpressionError(f"unexpected '{self._peek()}'" if self._peek() else "it ends too soon")

    def _whole(self) -> Expression:
        self._nesting += 1
        if self._nesting > _MAX_NESTING:
            raise ExpressionError(f"it is nested more than {_MAX_NESTING} levels deep")
        expression = self._binary(0)
        self._nesting -= 1
        return expression

    def _binary(self, level: int, after_or: bool = False) -> Expression:
        if level == len(_LEVELS):
            return self._unary()
        left = self._binary(level + 1)
        while self._peek().lower() in _LEVELS[level]:
            spelled = self._take().lower()
            operator = _SPELLINGS.get(spelled, spelled)
            self.mixes_or_and |= after_or
            right = self._binary(level + 1, operator == "or")
            if operator in EQUALITIES:
                left, right = self._as_field_value(left, right), self._as_field_value(right, left)
            left = Binary(operator, left, right)
        return left

    def _as_field_value(self, operand: Expression, other: Expression) -> Expression:
        """Read `true` beside a field as text. In XPath, `paid = true()` holds even for a field that says `false`."""
        is_word = any(operand is word for word in self._truth_words)
        if is_word and isinstance(operand, Call) and isinstance(other, Variable | Steps | Filter):
            return Text(operand.name)
        return operand

    def _unary(self) -> Expression:
        if self._accept("-"):
            return Negative(self._unary())
        left = self._path()
        while self._accept("|"):
            left = Binary("|", left, self._path())
        return left

    def _path(self) -> Expression:
        token = self._peek()
        is_call = _is_name(token) and self._peek(1) == "(" and token not in _NODE_TESTS
        names_are_variables = self._variables is not None and not self._brackets
        if token in ("/", "//") or (self._starts_step() and not is_call):
            if not names_are_variables:
                return self._location()
            if not _is_name(token) or self._peek(1) in ("::", "("):
                raise ExpressionError(f"unexpected '{token}'", "Give the path a name in <data>, and use that name.")
        expression = self._primary()
        is_bare = _is_name(token) and self._peek() != "["
        for condition in self._conditions():
            expression = Filter(expression, condition)
        if isinstance(expression, Variable | Steps | Filter) or getattr(expression, "operator", "") == "|":
            divides = is_bare and self._peek() == "/" and _is_name(self._peek(1)) and self._peek(2) not in ("::", "(")
            if not divides and (steps := self._more_steps()):
                return Steps(expression, steps)
        return expression

    def _starts_step(self, ahead: int = 0) -> bool:
        return self._peek(ahead) in (".", "..", "@", "*") or _is_name(self._peek(ahead))

    def _location(self) -> Steps:
        if self._peek() in ("/", "//"):
            return Steps("root", self._more_steps() or (self._step(),))
        return Steps("context", (self._step(), *self._more_steps()))

    def _more_steps(self) -> tuple[Step, ...]:
        steps: list[Step] = []
        while self._peek() in ("/", "//") and self._starts_step(1):
            if self._peek(2) == "(" and self._peek(1) not in _NODE_TESTS:
                break
            if self._take() == "//":
                steps.append(_DESCENT)
            steps.append(self._step())
        return tuple(steps)

    def _step(self) -> Step:
        if self._peek() in (".", ".."):
            return Step("self" if self._take() == "." else "parent", "node()")
        axis = "attribute" if self._accept("@") else "child"
        if self._peek(1) == "::":
            axis = self._take()
            self._take()
        if self._peek() != "*" and not _is_name(self._peek()):
            raise self._unexpected()
        test = self._take()
        if test in _NODE_TESTS and self._accept("("):
            self._expect(")")
            test += "()"
        return Step(axis, test, self._conditions())

    def _conditions(self) -> tuple[Expression, ...]:
        conditions = []
        while self._accept("["):
            self._brackets += 1
            conditions.append(self._whole())
            self._expect("]")
            self._brackets -= 1
        return tuple(conditions)

    def _primary(self) -> Expression:
        token = self._peek()
        if self._accept("("):
            inner = self._whole()
            self._expect(")")
            return inner
        if not re.match(r"""[\w$"']|\.\d""", token):
            raise self._unexpected()
        self._take()
        if token[0] in "\"'":
            return Text(token[1:-1])
        if token[0] in "0123456789.":
            return Number(token)
        return self._call(token) if self._peek() == "(" else self._variable(token)

    def _variable(self, token: str) -> Expression:
        name, known = token.removeprefix("$"), list(self._variables or ())
        if name in known:
            return Variable(name, is_bare=name == token)
        if token.lower() in _TRUTHS:
            self._truth_words.append(Call(_TRUTHS[token.lower()]))
            return self._truth_words[-1]
        if self._is_open and "-" not in name:
            return Variable(name)
        hint = "To subtract, put spaces around '-'." if "-" in name else did_you_mean(name, known)
        visible_here = f"The variables here are {', '.join(known)}." if known else "No variable can be used here."
        raise ExpressionError(f"the variable '{name}' is not declared", hint or visible_here)

    def _call(self, name: str) -> Call:
        if name not in FUNCTIONS:
            raise ExpressionError(f"there is no function {name}()", did_you_mean(name, list(FUNCTIONS)))
        self._expect("(")
        arguments: list[Expression] = []
        while not self._accept(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._whole())
        _, required, kinds = FUNCTIONS[name]
        if len(arguments) < required or (len(arguments) > len(kinds) and name != "concat"):
            raise ExpressionError(f"{name}() cannot take {len(arguments)} arguments")
        return Call(name, tuple(arguments))
