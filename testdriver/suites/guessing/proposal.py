"""The error for a file or a folder of unknown shape: a guess at its table, and what that table would read."""

import glob
import posixpath
import re
from pathlib import Path, PurePosixPath
from typing import Any

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import readable_json
from testdriver.core.text import plural, visible
from testdriver.suites.archives import ARCHIVE_NEEDS_CASES, ARCHIVES
from testdriver.suites.guessing.copies import copies_at
from testdriver.suites.guessing.formats import how_to_read
from testdriver.suites.guessing.pairs import namesakes
from testdriver.suites.guessing.reading import SEE_THE_GUIDE, what_it_reads
from testdriver.suites.guessing.tables import Guess, files_below, guess_file, guess_folder, suite_name
from testdriver.suites.readers.formats import explaining_errors, format_of, refuse_workbook
from testdriver.transport.system import system

_MOST_TABLES = 3
_FOR_ONE_TEST = "If the file is a single test, give its folder to --data."
_KEYS_WITH_FLAGS = ("records", "input", "expect", "expect_one_of", "reject_if")
_FOR_OTHER_TEXT = r"""Say how to read it in testdriver.toml. A regular expression finds tests in any text, as in:

[suites.{name}]
files = {files}
pattern = '(?m)^(?P<given>.*) => (?P<result>.*)$'
input = "given"
expect = "result"

A table takes `separator` and `header` instead, and a function of your own can be the `reader`."""
_FOR_OTHER_TREES = """testdriver cannot tell which of these files are tests, or what they expect.
If a file holds many tests, give that file to --data.
If each file is one test, say in testdriver.toml which files expect what. This is only an example:

[suites.{name}]
root = {root}
cases = [{{ input = "**/*.in", expect = "*.out" }}, {{ input = "**/*.bad", reject = true }}]

The * in `expect` is what the * in the input's name matched.
For inputs that must only be accepted, leave `expect` out and add if_missing = "accept"."""
_FOR_NAMESAKES = """{count} files {one} share their stems with files {other}.
testdriver cannot tell which are the inputs.
If one kind is what the other must give, put the line that fits into a [suites.NAME] table in testdriver.toml:

{lines}

If a file holds many tests, give that file to --data."""


def _as_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII) else readable_json(name)


def _as_toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_as_key(key)} = {_as_toml(item)}" for key, item in value.items()) + " }"
    return readable_json(value)


def table_text(name: str, table: dict[str, Any]) -> str:
    return "\n".join([f"[suites.{name}]", *(f"{key} = {_as_toml(value)}" for key, value in table.items())])


def _as_flags(table: dict[str, Any]) -> str | None:
    """None if the table needs a key that has no flag."""
    keys = {"files", "label", "tags", "note", *_KEYS_WITH_FLAGS}
    if not (isinstance(table.get("input"), list) and table.keys() <= keys):
        return None
    words = ["--data", table["files"]]
    for key in _KEYS_WITH_FLAGS:
        if value := table.get(key):
            words += [f"--{key.replace('_', '-')}", *([value] if isinstance(value, str) else value)]
    return system.shell_line(words)


def _proposal(guesses: list[Guess]) -> str:
    trust = "A recipe knows this suite" if "use" in guesses[0].table else "This is a guess, so check it"
    parts = [f"Say how to read it in testdriver.toml. {trust}:"]
    for guess in guesses[:_MOST_TABLES]:
        parts += [table_text(guess.name, guess.table), "\n".join(what_it_reads(guess))]
    if len(guesses) > _MOST_TABLES:
        more = plural(len(guesses) - _MOST_TABLES, "more suite")
        parts.append(f"It has {more}. Name a folder or a file to see its table.")
    elif len(guesses) == len(guesses[0].files) == 1 and (flags := _as_flags(guesses[0].table)):
        parts.append(f"For a single run, these flags do the same: {flags}")
    return "\n".join(map(visible, "\n\n".join(parts).split("\n")))


def _cases_line(given: PurePosixPath, expected: PurePosixPath) -> str:
    inputs = PurePosixPath(glob.escape(str(given.parent)), given.name)
    return f"cases = {_as_toml([{'input': str(inputs), 'expect': posixpath.relpath(expected, given.parent)}])}"


def _without_a_guess(folder: Path, files: list[Path]) -> str:
    advice = _FOR_OTHER_TREES.format(name=suite_name(folder.absolute()), root=readable_json(folder.as_posix()))
    if found := namesakes(list(map(PurePosixPath, files))):
        one, other, count = found
        lines = f"{_cases_line(one, other)}\n{_cases_line(other, one)}"
        advice = _FOR_NAMESAKES.format(
            count=f"{count:,}", one=visible(str(one)), other=visible(str(other)), lines=lines
        )
    return "\n".join(map(visible, f"{advice}\n{SEE_THE_GUIDE}".split("\n")))


def proposal_for_folder(folder: Path) -> str:
    """For a folder without suites in our own formats. It is empty if the folder has no files."""
    files = files_below(folder)
    if guesses := copies_at(folder) or guess_folder(folder, files):
        return _proposal(guesses)
    return _without_a_guess(folder, files) if files else ""


def proposal_for(path: Path) -> str:
    """A proposed table as a hint, or nothing if the file holds no records or only tests in one of our own formats."""
    try:
        guess = guess_file(path, {})
    except (UserError, RecursionError):
        return ""
    return _proposal([guess]) if guess else ""


def with_proposal(path: Path, error: UserError) -> UserError:
    """The error to show for a file that is no native or DDT suite. If it has tests, it proposes a table."""
    if not path.is_file():
        return error
    refuse_workbook(path)
    unknown = "testdriver does not know the shape of this file"
    if copies := copies_at(path):
        return DataError(path, "this file needs a table", hint=_proposal(copies))
    if (keys := how_to_read(path)) is None:
        hint = _FOR_OTHER_TEXT.format(name=suite_name(path), files=visible(readable_json(path.as_posix())))
        return DataError(path, unknown, hint=hint)
    # `error` comes from reading the file as JSON.
    is_other_format = not keys.get("format", format_of(path)).startswith("json")
    try:
        with explaining_errors(path):
            guess = guess_file(path, keys)
    except RecursionError:
        return error
    except UserError as unreadable:
        return unreadable if is_other_format else error
    if guess:
        return DataError(path, unknown, hint=_proposal([guess]))
    if keys.get("format", format_of(path)) in ARCHIVES:
        return DataError(path, unknown, hint=f"Name it in `files` of a [suites.NAME] table. {ARCHIVE_NEEDS_CASES}")
    if is_other_format:
        return DataError(path, "the file holds no records", hint=_FOR_ONE_TEST)
    return error
