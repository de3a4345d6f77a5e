"""Finds the suites under the paths that the user names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from testdriver.core.errors import DataError, UserError
from testdriver.core.text import did_you_mean
from testdriver.files.stderr import say
from testdriver.suites.formats import FORMATS, format_of
from testdriver.suites.left_out import LeftOut, left_out
from testdriver.suites.suite import SuiteSource
from testdriver.suites.types import current_name, traits_of


def _source_of(path: Path) -> SuiteSource:
    # A DDT file that the user names may be called anything.
    return (format_of(path) or FORMATS["ddt"]).source(path)


@cache
def _warn_once(message: str) -> None:
    say(f"warning: {message}")


def _mention(file: LeftOut, types: Sequence[str]) -> None:
    """An error, unless only other types are wanted."""
    if not types or "ALL" in types or current_name(file.type) in (current_name(name.lower()) for name in types):
        raise DataError(file.path, file.problem)
    _warn_once(f"{file.path}: {file.problem}")


def _sources_in(path: Path, types: Sequence[str] = ()) -> list[SuiteSource]:
    if path.is_file():
        return [_source_of(path)]
    if not path.is_dir():
        raise DataError(path, "no such file or folder")
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    sources = [_source_of(entry) for entry in entries if entry.is_file() and format_of(entry)]
    for file in left_out(entries, sources):
        _mention(file, types)
    if not sources:
        folders = ", ".join(entry.name for entry in entries if entry.is_dir())
        hint = "A suite is <type>.jsonl, or <type>_test.json with <type>_verify.json."
        raise DataError(path, "no suites here", hint=f"{hint} It has the folders {folders}." if folders else hint)
    return sources


def find_suites(paths: Sequence[Path], types: Sequence[str] = ()) -> dict[str, list[SuiteSource]]:
    """The sources of each wanted type. No types, or `ALL`, means every type there is."""
    wanted = _wanted(paths, types)
    for name, sources in wanted.items():
        # Python spells the bytes of a name that is not UTF-8 as lone surrogates.
        if re.search(r"[\ud800-\udfff]", name):
            hint = "Rename the file, or give the suite a 'type' in its header."
            raise DataError(sources[0].tests, "the name of the suite's type is not UTF-8", hint=hint)
    return wanted


def _wanted(paths: Sequence[Path], types: Sequence[str]) -> dict[str, list[SuiteSource]]:
    found: dict[str, list[SuiteSource]] = {}
    for path in dict.fromkeys(paths):
        for source in _sources_in(path, types):
            found.setdefault(source.type, []).append(source)
    if not types or "ALL" in types:
        return found
    wanted: dict[str, list[SuiteSource]] = {}
    for name in map(current_name, types):
        stand_ins = found.get(traits_of(name).falls_back_to or "", [])
        if name in found:
            wanted[name] = found[name]
        elif stand_ins:
            wanted[name] = [replace(source, name=name) for source in stand_ins]
        elif len(paths) == len(types) == 1 and paths[0].is_file():
            # One file and one type: the type says what the file holds.
            wanted[name] = [replace(source, name=name) for source in _sources_in(paths[0])]
        else:
            places = ", ".join(map(str, paths))
            hint = f"{did_you_mean(name, list(found))} The types there: {', '.join(found)}."
            raise UserError(f"no suite of type '{name}' in {places}", hint.strip())
    return wanted
