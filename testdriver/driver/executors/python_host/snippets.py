"""Compiles the code of the config, so that errors and tracebacks name the config's own lines.

The code becomes a function whose parameters are the test's fields that it mentions. So a field called `input` or
`type` wins over the built-in of that name, and any other name is looked up as usual. Tests with other fields get
another function; most suites need only one.
"""

from __future__ import annotations

import ast
import linecache
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from .forms import as_argument
from .work import CannotStart, Work

_OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_ENDINGS = (ast.Return, ast.Yield, ast.YieldFrom, ast.Raise)
_CALLED = "<code>"


def _nodes_of_scope(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _OWN_SCOPES):
            yield from _nodes_of_scope(child)


class Snippet:
    """The text of one key, parsed. Its nodes have the line numbers of the config."""

    def __init__(self, source: dict[str, Any]) -> None:
        self.file: str = source["file"]
        self._first: int = source["line"]
        self._spans_lines: bool = source["spans_lines"]
        text: str = source["text"]
        if text.lstrip("\r\n")[:1].isspace():
            text = textwrap.dedent(text)
        try:
            self.tree = ast.parse(text, self.file)
        except (SyntaxError, ValueError) as error:
            raise self._refused(error, self._line(getattr(error, "lineno", None) or 1)) from None
        for node in ast.walk(self.tree):
            for name in ("lineno", "end_lineno"):
                if getattr(node, name, None):
                    setattr(node, name, self._line(getattr(node, name)))
            if hasattr(node, "col_offset") and not self._spans_lines and "\n" in text:
                # The columns of several lines mean nothing in the one line that holds them all.
                node.col_offset = node.end_col_offset = 0  # type: ignore[attr-defined]
        self._show_in_tracebacks(text.split("\n") if self._spans_lines else [text.replace("\n", "\\n")])

    def _line(self, own: int) -> int:
        return self._first + own - 1 if self._spans_lines else self._first

    def _show_in_tracebacks(self, lines: list[str]) -> None:
        known: list[str] = linecache.cache.setdefault(self.file, (0, None, [], self.file))[2]  # type: ignore[misc]
        known.extend(["\n"] * (self._first + len(lines) - len(known)))
        for number, line in enumerate(lines, self._first - 1):
            if line.strip():
                known[number] = f"{line}\n"

    def _refused(self, error: Exception, line: int) -> CannotStart:
        return CannotStart(f"{self.file}:{line}: {type(error).__name__}: {getattr(error, 'msg', error)}")

    def problem(self, message: str) -> CannotStart:
        return CannotStart(f"{self.file}:{self._first}: {message}")

    def compiled(self, tree: ast.Module, flags: int = 0) -> Any:
        try:
            return compile(tree, self.file, "exec", flags, dont_inherit=True)
        except SyntaxError as error:
            raise self._refused(error, error.lineno or self._first) from None

    def imported(self) -> list[Any]:
        """The modules that it has imported, in the order in which it names them."""
        names: list[str] = []
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                names.append(node.module)
        return [sys.modules[name] for name in names if name in sys.modules]


class Code(Work):
    """The code of `python`. `names` are its words, and `fields` has the field of each that a test may not show."""

    def __init__(self, settings: dict[str, Any], scope: dict[str, Any], modules: list[Any]) -> None:
        self._snippet = Snippet(settings["code"])
        self._names: list[str] = settings["names"]
        self._fields: dict[str, str] = settings["fields"]
        self._scope = scope
        self.modules = modules
        self._body = self._snippet.tree.body
        if len(self._body) == 1 and isinstance(self._body[0], ast.Expr):
            self._body = [ast.copy_location(ast.Return(self._body[0].value), self._body[0])]
        elif not any(isinstance(node, _ENDINGS) for node in _nodes_of_scope(self._snippet.tree)):
            raise self._snippet.problem("the code is not one expression, and has no `return`")
        self._by_fields: dict[tuple[str, ...], Callable[[dict[str, Any]], Any]] = {}
        # Now, so that a mistake shows before any test.
        self._function([])

    def _function(self, parameters: list[str]) -> Callable[..., Any]:
        awaits = (ast.Await, ast.AsyncFor, ast.AsyncWith)
        nodes = _nodes_of_scope(self._snippet.tree)
        is_async = any(isinstance(node, awaits) or getattr(node, "is_async", False) for node in nodes)
        module: Any = ast.parse(f"{'async def' if is_async else 'def'} code({', '.join(parameters)}): pass")
        ast.increment_lineno(module, self._body[0].lineno - 1)
        module.body[0].name, module.body[0].body = _CALLED, self._body
        defined: dict[str, Any] = {}
        exec(self._snippet.compiled(module), self._scope, defined)
        function: Callable[..., Any] = defined[_CALLED]
        return function

    def _runner(self, test: dict[str, Any]) -> Callable[[dict[str, Any]], Any]:
        variables = {name: name for name in self._names if name in test}
        variables.update(self._fields)
        function, fields = self._function(list(variables)), list(variables.values())
        if len(fields) == 1:
            # The usual case, without the cost of unpacking.
            return lambda test: function(as_argument(test.get(fields[0])))
        return lambda test: function(*map(as_argument, map(test.get, fields)))

    def run(self, test: dict[str, Any]) -> Any:
        fields = tuple(test)
        runner = self._by_fields.get(fields)
        if runner is None:
            runner = self._by_fields[fields] = self._runner(test)
        return runner(test)

    def own_mistake(self, error: Exception, test: dict[str, Any]) -> str:
        """A misspelt or hidden name must not pass for the library's error."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if not (trace and trace.tb_frame.f_code.co_filename == self._snippet.file):
            return ""
        place = f"{self._snippet.file}:{trace.tb_lineno}"
        if isinstance(error, NameError):
            fields = ", ".join(name for name in test if name not in ("label", "test_type"))
            return f"{place}: {error}; the test has {fields or 'no fields'}"
        hidden = [name for name in self._names if name in test and name in self._scope]
        if hidden and isinstance(error, (AttributeError, TypeError)):
            return f"{place}: {error}; the field {hidden[0]} hides what `once` calls so, which needs another name"
        return ""
