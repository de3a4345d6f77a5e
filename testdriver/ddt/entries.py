"""The entries of DDT's run_config.json, as they are written: each is a run, with a command that prepares it."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.identity import DDT_PLATFORMS
from testdriver.core.text import did_you_mean, show_value
from testdriver.ddt.options import is_on
from testdriver.files.reading import read_json

_START = re.compile(rb'\W*\[\s*\{\s*"(prereq|run)"\s*:.*"exec"', re.DOTALL)
_NVM = re.compile(r"\bnvm\s")
_NVM_VERSION = re.compile(r"\bnvm\s+(?:use|install)\s+v?(\d[\d.]*)")


class Prerequisite(Struct):
    command: str = ""
    version: Any = ""

    @property
    def setup(self) -> str:
        """nvm is a shell function, which DDT's own script loads first."""
        script = Path(os.environ.get("NVM_DIR", Path.home() / ".nvm"), "nvm.sh")
        needs_nvm = _NVM.search(self.command) and script.is_file()
        return f". {shlex.quote(str(script))}\n{self.command}" if needs_nvm else self.command


class DdtRun(Struct):
    exec: str
    icu_version: str = "latest"
    test_type: str | list[str] = []
    per_execution: Annotated[int, Meta(ge=1)] | None = None
    ignore: Any = None

    @property
    def types(self) -> list[str]:
        return (self.test_type.split() if isinstance(self.test_type, str) else self.test_type) or ["ALL"]

    @property
    def is_ignored(self) -> bool:
        return is_on(str(self.ignore))


class Entry(Struct):
    run: DdtRun
    prereq: Prerequisite = msgspec.field(default_factory=Prerequisite)

    @property
    def required_version(self) -> str:
        """What the executor's reply to #VERSION must show, since a prerequisite can end well without having switched.

        For DDT's executors the prerequisite's version is their `platformVersion`, and so it is wherever nvm is called.
        Only its number counts: ICU4X 2.0-beta1 calls itself 2.0.0-beta1.
        """
        if self.run.exec not in DDT_PLATFORMS and not _NVM.search(self.prereq.command):
            return ""
        declared = re.match(r"v?(\d+(?:\.\d+)*)", str(self.prereq.version))
        return declared[1] if declared else ["", *_NVM_VERSION.findall(self.prereq.command)][-1]


def is_run_config(path: Path) -> bool:
    if path.suffix != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        return path.name.startswith("run_config") or _START.match(file.read(4096)) is not None


def _misspelt_keys(place: str, written: dict[str, Any], kind: type[Struct]) -> Iterator[Doubt]:
    """DDT ignores keys that it does not know, so only those that look like one of its own are doubted."""
    for key in written:
        if key not in kind.__struct_fields__ and (hint := did_you_mean(key.lower(), list(kind.__struct_fields__))):
            yield Doubt(place, f"the key {show_value(key, 80)} has no meaning, so it was not followed", hint)


def read_entries(path: Path) -> tuple[list[Entry], list[Doubt]]:
    document = read_json(path)
    try:
        written = msgspec.convert(document, list[dict[str, Any]])
        # jq writes null for a prerequisite that is missing.
        written = [{key: value for key, value in entry.items() if value is not None} for entry in written]
        entries = msgspec.convert(written, list[Entry], strict=False)
    except msgspec.ValidationError as error:
        raise DataError(path, f"not a DDT run configuration: {error}") from None
    doubts: list[Doubt] = []
    for number, entry in enumerate(written, 1):
        for table, kind in ((entry, Entry), (entry["run"], DdtRun), (entry.get("prereq", {}), Prerequisite)):
            doubts += _misspelt_keys(f"{path}, entry {number}", table, kind)
    return entries, doubts
