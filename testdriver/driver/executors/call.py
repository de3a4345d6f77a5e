"""`call`: the short form of `python` and `node`, for code that only calls one function with the test's fields."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from testdriver.core.block import Block
from testdriver.core.errors import KeyProblem
from testdriver.core.metadata import SuiteInfo
from testdriver.core.secrets import Content
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.hosted import Hosted
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.executors.node import InNode
from testdriver.driver.executors.python import InPython

_SPEC = re.compile(r"(?:python|node):(?P<module>.+):(?P<function>(?:[\w$]+(?:\(\))?\.)*[\w$]+)")


class Call(Hosted, frozen=True, kw_only=True):
    """A function that is called with the fields `args`."""

    call: str
    args: tuple[str, ...] | None = None

    needs_whole_suite: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._parts()
        super().__post_init__()

    @classmethod
    def class_for(cls, table: Mapping[str, Any]) -> type[Executor]:
        return NodeCall if str(table.get("call")).startswith("node:") else PythonCall

    def key_contents(self) -> dict[str, Content]:
        return super().key_contents() | {"args": "words"}

    def _parts(self) -> dict[str, str]:
        if not (found := _SPEC.fullmatch(self.call)):
            hint = "Write python:MODULE:FUNCTION or node:MODULE:FUNCTION."
            raise KeyProblem([], f"'{self.call}' does not name a function", hint)
        return found.groupdict()

    def work(self) -> dict[str, Any]:
        # With `args`, the host needs nothing of the suite, and so one process can serve any.
        inputs = self.inputs if self.args is None else Inputs()
        return {"call": {**self._parts(), "args": self.args, "order": inputs.order, "aside": inputs.aside}}

    @property
    def fields_read(self) -> Sequence[str]:
        return self.args or ()

    def reads(self, field: str) -> bool:
        return field in self.fields_read

    def for_suite(self, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        return Executor.for_suite(self, info, blocks)

    def source_files(self) -> list[Path]:
        module = self._parts()["module"]
        own = [(self.folder or Path()) / (module + suffix) for suffix in ("", ".py", ".js", ".mjs", ".cjs")]
        return [*own, *super().source_files()]


class PythonCall(Call, InPython, frozen=True, tag="call"):
    pass


class NodeCall(Call, InNode, frozen=True, tag="call"):
    pass
