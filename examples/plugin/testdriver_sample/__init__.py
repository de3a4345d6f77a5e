"""One row for each of testdriver's four tables. pyproject.toml names them as entry points."""

import configparser
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from testdriver.plugins import Comparison, Content, Doubt, Executor, Reader, Report, Run


class Ini(Reader):
    """Reads an INI file. Each section is a record, and its name is the label."""

    def read(self, path: Path, table: object) -> Iterator[tuple[None, Any] | Doubt]:
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read(path, encoding="utf-8-sig")
        except configparser.Error as error:
            raise ValueError(str(error)) from None
        for name in parser.sections():
            if parser[name]:
                yield None, {"label": name, **parser[name]}
            else:
                yield Doubt(str(path), f"the section [{name}] is empty", "Give it a test, or remove it.")


class Sql(Executor, frozen=True):
    """`sql = "SELECT upper(:text)"` puts each test to a query in SQLite. The test's fields are its parameters."""

    sql: str

    def key_contents(self) -> dict[str, Content]:
        return {"sql": "code"}

    @property
    def process(self) -> list[str]:
        return [sys.executable, str(Path(__file__).with_name("sqlite_host.py")), self.sql]


class Caseless(Comparison):
    """Texts are equal whatever their letter case."""

    passes_identical = True
    words_after = " in any case"

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        if isinstance(expected, str) and isinstance(actual, str):
            return expected.casefold(), actual.casefold()
        return expected, actual


class Tap(Report):
    """The Test Anything Protocol."""

    title = "TAP report"
    starts_with = rb"TAP version 14\n"

    def render(self, run: Run, file: IO[bytes]) -> None:
        lines = ["TAP version 14", f"1..{run.total + len(run.problems)}"]
        lines += [f"not ok - {_description(problem)}" for problem in run.problems]
        for test in run.tests():
            directive = "" if test.unexpected or test.outcome == "pass" else f" # SKIP {test.outcome}"
            lines.append(f"{'not ok' if test.unexpected else 'ok'} - {_description(test.label)}{directive}")
        file.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))


def _description(text: str) -> str:
    """On one line, and with no # that would start a directive."""
    return " ".join(text.replace("\\", "\\\\").replace("#", "\\#").split())
