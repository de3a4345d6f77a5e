"""Finds the suites under the paths that the user names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from testdriver.core.errors import DataError, UserError
from testdriver.core.text import did_you_mean
from testdriver.files.reading import read_bytes
from testdriver.files.stderr import say
from testdriver.suites import ddt, native
from testdriver.suites.suite import Data, SuiteSource
from testdriver.suites.types import current_name, traits_of


def is_suite_file(path: Path) -> bool:
    """Whether a file that was found in a folder is a native or a DDT suite, by its name."""
    return native.claims(path) or ddt.claims(path)


class LeftOut(Struct, frozen=True):
    """Such a file, and why it is not read. `type` is what its name suggests."""

    path: Path
    type: str
    problem: str


def _problem(entry: Path, plain: Path) -> str | None:
    """`plain` is the entry's name in lower case."""
    is_verify_file = ddt.test_file_name(plain.name) is not None
    if not (is_suite_file(plain) or is_verify_file) or entry.is_dir():
        return None
    if not entry.exists():
        return f"the link leads nowhere: {entry.readlink()}"
    if not entry.is_file():
        return "a suite must be an ordinary file"
    if is_suite_file(plain):
        return f"a name in this case is not read as a suite; rename it to {plain.name}"
    if b'"verifications"' in read_bytes(entry):
        return f"no test file uses these expectations; they would go with {ddt.test_file_name(plain.name)}"
    return None


def left_out(entries: Sequence[Path], sources: Sequence[SuiteSource]) -> Iterator[LeftOut]:
    """Those of a folder's entries that are not among the files of its `sources`."""
    read = {file for source in sources for file in source.files()}
    for entry in entries:
        plain = Path(entry.name.lower())
        if entry not in read and (problem := _problem(entry, plain)):
            yield LeftOut(entry, ddt.type_in_name(ddt.test_file_name(plain.name) or plain.name) or plain.stem, problem)


def _source_of(path: Path) -> SuiteSource:
    try:
        # A DDT file that the user names may be called anything.
        return native.source_of(path) if native.claims(path) else ddt.source_of(path)
    except UserError as error:
        from testdriver.suites.declared.proposal import with_proposal

        raise with_proposal(path, error) from None


@cache
def _warn_once(message: str) -> None:
    say(f"warning: {message}")


def _mention(file: LeftOut, types: Sequence[str]) -> None:
    """An error, unless only other types are wanted."""
    if not types or "ALL" in types or current_name(file.type) in (current_name(name.lower()) for name in types):
        raise DataError(file.path, file.problem)
    _warn_once(f"{file.path}: {file.problem}")


def _sources_in(path: Data, types: Sequence[str] = ()) -> list[SuiteSource]:
    if isinstance(path, SuiteSource):
        return [path]
    if path.is_file():
        return [_source_of(path)]
    if not path.is_dir():
        raise DataError(path, "no such file or folder")
    entries = sorted((entry for entry in path.iterdir() if not entry.name.startswith(".")), key=str)
    sources = [_source_of(entry) for entry in entries if entry.is_file() and is_suite_file(entry)]
    for source in (source for source in sources if source.type_is_guessed):
        _warn_once(f"{source.tests} is malformed, and is taken by its name to hold the type '{source.type}'")
    for file in left_out(entries, sources):
        _mention(file, types)
    if not sources:
        folders = ", ".join(entry.name for entry in entries if entry.is_dir())
        hint = "A suite is <type>.jsonl, or <type>_test.json with <type>_verify.json."
        raise DataError(path, "no suites here", hint=f"{hint} It has the folders {folders}." if folders else hint)
    return sources


def _by_listing(sources: Sequence[SuiteSource]) -> dict[str, list[SuiteSource]]:
    """Files of one type make one suite. A declared suite stays apart: if it shares its type, it goes by its name."""
    uses = Counter(source.listed_as for source in sources)
    found: dict[str, list[SuiteSource]] = {}
    for source in sources:
        if (own := source.declaration) and uses[source.listed_as] > 1:
            source = replace(source, declaration=msgspec.structs.replace(own, listed_as=own.name))
        found.setdefault(source.listed_as, []).append(source)
    for name, listed in found.items():
        if len(listed) > 1 and any(source.declaration for source in listed):
            places = " and ".join(str(source.tests) for source in listed)
            raise UserError(f"two suites are called '{name}': {places}", "Rename one; it can keep its `type`.")
    return found


def place_of(data: Data) -> Path:
    return data.tests if isinstance(data, SuiteSource) else data


def find_suites(paths: Sequence[Data], types: Sequence[str] = ()) -> dict[str, list[SuiteSource]]:
    """The sources of each wanted type. No types, or `ALL`, means every type there is."""
    wanted = _wanted(paths, types)
    for name, sources in wanted.items():
        # Python spells the bytes of a name that is not UTF-8 as lone surrogates.
        if re.search(r"[\ud800-\udfff]", name):
            hint = "Rename the file, or give the suite a 'type' in its header."
            raise DataError(sources[0].tests, "the name of the suite's type is not UTF-8", hint=hint)
    return wanted


def _wanted(paths: Sequence[Data], types: Sequence[str]) -> dict[str, list[SuiteSource]]:
    found = _by_listing([source for path in dict.fromkeys(paths) for source in _sources_in(path, types)])
    if not types or "ALL" in types:
        return found
    wanted: dict[str, list[SuiteSource]] = {}
    for name in map(current_name, types):
        stand_ins = [each for each in found.get(traits_of(name).falls_back_to or "", []) if not each.declaration]
        if named := {listing: sources for listing, sources in found.items() if name in sources[0].names}:
            wanted |= named
        elif stand_ins:
            wanted[name] = [replace(source, name=name) for source in stand_ins]
        elif len(paths) == len(types) == 1 and isinstance(paths[0], Path) and paths[0].is_file():
            # One file and one type: the type says what the file holds.
            wanted[name] = [replace(source, name=name) for source in _sources_in(paths[0])]
        else:
            places = ", ".join(str(place_of(path)) for path in paths)
            hint = f"{did_you_mean(name, list(found))} The types there: {', '.join(found)}."
            raise UserError(f"no suite of type '{name}' in {places}", hint.strip())
    return wanted
