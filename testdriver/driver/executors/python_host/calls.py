"""`call`: finds a function by its name, and makes its arguments of a test's fields."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from functools import lru_cache
from json import dumps
from pathlib import Path
from typing import Any

from .forms import as_argument
from .imports import Imports, run_file
from .work import Unusable, Work


def own_file(module: str) -> Path | None:
    """The user's file that a module's name or path stands for."""
    path = Path(module if module.endswith(".py") else f"{module}.py").absolute()
    # `import` would not look at the file if the module is loaded already, or is built in.
    is_hidden = module in sys.modules or module in sys.builtin_module_names
    return path if module.endswith(".py") or (is_hidden and path.is_file()) else None


def _is_annotation(name: str, value: Any) -> bool:
    """Whether a field is what it is called: the test's tags or its note. Any other value in it is input."""
    texts = value if name == "tags" and isinstance(value, list) else [value]
    return value is None or all(isinstance(text, str) for text in texts)


class _Field(str):
    """The name of a field, where it stands for that field's value among the arguments."""


class Caller:
    """Calls a function with a test's fields, by the rules in docs/reference/programs.md.

    `args` names the fields. Without it, `order` has the inputs as the suite declares them, and `aside` those of `tags`
    and `note` that are no input.
    """

    def __init__(self, function: Callable[..., Any], call: dict[str, Any]) -> None:
        self._function = function
        self._args: list[str] | None = call["args"]
        self._order: list[str] = call["order"]
        self._aside: list[str] = call["aside"] if self._args is None else []
        # Each parameter's default, or None if it has none.
        self._positional: dict[str, Any] = {}
        self._keyword_only: list[str] = []
        self._required: list[str] = []
        if self._args is None:
            self._read_signature()
        # Most tests have the same fields as the one before.
        self._way_to_call = lru_cache(maxsize=256)(self._find_way)

    def _read_signature(self) -> None:
        import inspect

        try:
            parameters = inspect.signature(self._function).parameters
        except (TypeError, ValueError):
            return
        for name, parameter in parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            is_required = parameter.default is parameter.empty
            if is_required:
                self._required.append(name)
            if parameter.kind is parameter.KEYWORD_ONLY:
                self._keyword_only.append(name)
            else:
                self._positional[name] = None if is_required else parameter.default

    def call(self, function: Callable[..., Any], test: dict[str, Any]) -> Any:
        """Calls the function, or one that stands in for it, with the test's arguments. Raises Unusable."""
        names = tuple(test)
        if "tags" in test or "note" in test:
            names = tuple(name for name in names if not (name in self._aside and _is_annotation(name, test[name])))
        return self._way_to_call(names)(function, test)

    def _find_way(self, names: tuple[str, ...]) -> Callable[[Callable[..., Any], dict[str, Any]], Any]:
        positional, keywords = self._arrange(names)
        if not keywords and all(type(each) is _Field for each in positional):
            # The usual cases, which need no look at each argument.
            fields = list(map(str, positional))
            if len(fields) == 1:
                return lambda function, test: function(as_argument(test[fields[0]]))
            return lambda function, test: function(*map(as_argument, map(test.get, fields)))
        return lambda function, test: function(
            *[as_argument(test[each]) if type(each) is _Field else each for each in positional],
            **{name: each and as_argument(test[each]) for name, each in keywords.items()},
        )

    def _arrange(self, names: tuple[str, ...]) -> tuple[list[Any], dict[str, Any]]:
        """The arguments for any test that has these fields. Each is a `_Field`, a parameter's default, or None."""
        if self._args is not None:
            if self._args and set(names).isdisjoint(self._args):
                raise Unusable(f"the test has no field '{self._args[0]}'; it has {', '.join(names)}")
            return [_Field(name) if name in names else None for name in self._args], {}
        own = {name: _Field(name) for name in names if name not in ("label", "test_type")}
        if not own and self._required:
            raise Unusable("the test has no input")
        parameters = {*self._positional, *self._keyword_only}
        if parameters.issuperset([*own, *self._order]):
            return self._by_name(own)
        if all(name in self._order for name in own):
            return [own.get(name) for name in self._order], {}
        if "input" in own and parameters.isdisjoint(own.keys() - {"input"}):
            return [own["input"]], {}
        if len(own) == 1:
            return list(own.values()), {}
        listed = dumps(list(own), ensure_ascii=False)
        raise Unusable(f"the test's fields are not the function's parameters; give their order, as in args = {listed}")

    def _by_name(self, own: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        names = list(self._positional)
        while names and names[-1] not in own and names[-1] not in self._required:
            names.pop()
        keywords = {name: own.get(name) for name in self._keyword_only if name in own or name in self._required}
        return [own.get(name, self._positional[name]) for name in names], keywords


class Call(Work):
    def __init__(self, call: dict[str, Any], imports: Imports) -> None:
        self._imports = imports
        file = own_file(call["module"])
        self._function: Any = run_file(file, file.stem) if file else importlib.import_module(call["module"])
        self.modules = [self._function]
        for step in call["function"].split("."):
            self._function = getattr(self._function, step.rstrip("()"))
            if step.endswith("()"):
                self._function = self._function()
        if not callable(self._function):
            raise TypeError(f"{call['function']} is not a function")
        with imports.standard():
            self._caller = Caller(self._function, call)

    def run(self, test: dict[str, Any]) -> Any:
        return self._caller.call(self._function, test)

    def own_mistake(self, error: Exception, test: dict[str, Any]) -> str:
        """Python's refusal to make the call must not pass for the library's."""
        if not isinstance(error, TypeError):
            return ""
        with self._imports.standard():
            import inspect

            try:
                signature = inspect.signature(self._function, follow_wrapped=False)
            except (TypeError, ValueError):
                return ""
        try:
            self._caller.call(signature.bind, test)
        except TypeError as misfit:
            return f"the test's fields do not fit the function: {misfit}; name them in `args`"
        return ""
