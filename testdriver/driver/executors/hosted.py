"""Code in a language that needs no build. A host script, run by the user's own interpreter, serves it.

The host gets its settings as one argument of JSON, so that a repro line needs no file of ours in the cache.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from testdriver.core.exactjson import compact_json
from testdriver.driver.executors.base import RecordedTest
from testdriver.driver.executors.code import Code
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.executors.variables import words_in

# What a host gives as its platform if it cannot tell the library.
_RUNTIMES = ("Python", "NodeJS")


class Hosted(Code, frozen=True):
    """A language whose host takes each test's fields as variables, and so needs to know little of the suite."""

    interpreter: ClassVar[str]
    host: ClassVar[Path]

    def _source(self, key: str, text: str) -> dict[str, Any]:
        return {"text": text, **msgspec.structs.asdict(self.place_of(key))}

    def work(self) -> dict[str, Any]:
        """The settings that tell the host what to do with a test."""
        # Only what the host cannot see in a test. For most suites that is nothing, and then the process that was asked
        # for its version can go on to the tests.
        hidden = [variable for variable in self.variables if variable.optional or variable.name != variable.field]
        return {
            "code": self._source(self.key, self.code),
            "names": [word for word in words_in(self.code) if word.isidentifier() and word not in self.reserved],
            "fields": {variable.name: variable.field for variable in hidden},
            "rejects_at": self.place("rejects"),
        }

    @property
    def process(self) -> list[str]:
        settings = {**self.work(), "rejects": self.rejects}
        if self.once:
            settings["once"] = self._source("once", self.once)
        # On Windows the interpreter may be a batch file, which cannot be given a percent sign.
        return [self.interpreter, str(self.host), compact_json(settings).replace("%", "\\u0025")]

    def starts_alike(self, one: Inputs, other: Inputs) -> bool:
        return self.changed(inputs=one).work() == self.changed(inputs=other).work()

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return reply.get("platform") not in _RUNTIMES

    def source_files(self) -> list[Path]:
        return []

    def debug(self, test: RecordedTest, scratch: Path) -> int:
        from testdriver.transport.foreground import run_in_foreground

        # Given a file, the host leaves stdin to the debugger.
        file = scratch / "test.json"
        file.write_bytes(test.request)
        return run_in_foreground([*self.process, str(file)], self.folder, self.environment, None)
