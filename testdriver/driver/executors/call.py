"""`call`: one function of a Python or Node module. A host script, run by the user's own interpreter, serves it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from testdriver.core.block import Block
from testdriver.core.errors import KeyProblem
from testdriver.core.exactjson import compact_json
from testdriver.core.metadata import SuiteInfo
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.files.locations import bundled

_HOSTS = {
    "python": ("python3", Path(__file__).with_name("python_host.py")),
    "node": ("node", bundled("executors") / "node" / "host" / "main.js"),
}
_SPEC = re.compile(r"(?P<language>python|node):(?P<module>.+):(?P<function>(?:[\w$]+(?:\(\))?\.)*[\w$]+)")
# What a host gives as its platform if it cannot tell the module's package.
_RUNTIMES = ("Python", "NodeJS")


class Call(Executor, frozen=True):
    """A function that is called with the fields `args`. The exceptions in `rejects` refuse the input."""

    call: str
    args: tuple[str, ...] | None = None
    rejects: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._parts()

    def _parts(self) -> dict[str, str]:
        if not (found := _SPEC.fullmatch(self.call)):
            hint = "Write python:MODULE:FUNCTION or node:MODULE:FUNCTION."
            raise KeyProblem([], f"'{self.call}' does not name a function", hint)
        return found.groupdict()

    @property
    def process(self) -> list[str]:
        parts = self._parts()
        interpreter, script = _HOSTS[parts.pop("language")]
        inputs = {"order": self.inputs.order, "aside": self.inputs.aside}
        settings = {**parts, "args": self.args, "rejects": self.rejects, **inputs}
        # On Windows the interpreter may be a batch file, which cannot be given a percent sign.
        return [interpreter, str(script), compact_json(settings).replace("%", "\\u0025")]

    @property
    def fields_read(self) -> Sequence[str]:
        return self.args or ()

    def for_suite(self, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        return super().for_suite(info, blocks) if self.args is None else self

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return reply.get("platform") not in _RUNTIMES

    def source_files(self) -> list[Path]:
        return [
            (self.folder or Path()) / (self._parts()["module"] + suffix)
            for suffix in ("", ".py", ".js", ".mjs", ".cjs")
        ]

    def debug(self, test: RecordedTest, scratch: Path) -> int:
        from testdriver.transport.foreground import run_in_foreground

        # Given a file, the host leaves stdin to the debugger.
        file = scratch / "test.json"
        file.write_bytes(test.request)
        return run_in_foreground([*self.process, str(file)], self.folder, self.environment, None)
