"""Finds the suites under the paths that the user names."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec import Struct

from testdriver.core.errors import DataError, UserError
from testdriver.core.text import did_you_mean
from testdriver.files.reading import open_data, read_bytes
from testdriver.files.stderr import say
from testdriver.suites import ddt, native
from testdriver.suites.file_names import is_code_or_prose, is_project_file, is_tool_file, spellings_of
from testdriver.suites.suite import Data, SuiteSource
from testdriver.suites.types import current_name, traits_of

_PEEK_BYTES = 1 << 16
# A native suite's header, a native test, or a DDT file's list of tests.
_START_OF_TESTS = re.compile(
    rb'\A\s*\{\s*"suite"\s*:|\A\s*\{(?=.*"label")(?=.*"(verify|compare)")|"tests"\s*:\s*\[\s*\{[^}]*"label"'
)


def is_suite_file(path: Path) -> bool:
    """Whether a file that was found in a folder is a native or a DDT suite, by its name."""
    return native.claims(path) or ddt.claims(path)


class LeftOut(Struct, frozen=True):
    """A file among the suites that looks like test data, and why it is not read. `type` is what its name suggests."""

    path: Path
    type: str
    problem: str


def _is_test_data(path: Path) -> bool:
    return is_suite_file(path) or ddt.test_file_name(path.name) is not None


def _holds_tests(path: Path) -> bool:
    """Whether a file starts as our suites do, whatever it is called."""
    with suppress(DataError), open_data(path) as file:
        return bool(_START_OF_TESTS.search(file.read(_PEEK_BYTES)))
    return False


def _meant_name(entry: Path) -> str | None:
    """The name under which a file would be test data, if its own is that or nearly that."""
    lower = entry.name.lower()
    if _is_test_data(Path(lower)) and not lower.startswith("."):
        return lower
    spellings = (name for suffix in (".jsonl", ".json") for name in spellings_of(entry.name, suffix) if name.strip("."))
    # A file with two suffixes may be a copy, as `a.jsonl.bak` is of `a.jsonl`.
    is_other_kind = is_code_or_prose(entry.name) or "." in entry.stem
    with_our_suffix = [] if is_other_kind else [f"{entry.stem}.jsonl"]
    for name in chain(spellings, with_our_suffix):
        if is_suite_file(Path(name)) and not entry.with_name(name).exists() and entry.is_file() and _holds_tests(entry):
            return name.lstrip(".")
    return None


def _problem(entry: Path, meant: str) -> str | None:
    if entry.is_dir():
        return None
    if not entry.exists():
        return f"the link leads nowhere: {entry.readlink()}"
    if not entry.is_file():
        return "a suite must be an ordinary file"
    if is_suite_file(Path(meant)):
        return f"a file of this name is not read as a suite; rename it to {meant}"
    if b'"verifications"' in read_bytes(entry):
        return f"no test file uses these expectations; they would go with {ddt.test_file_name(meant)}"
    return None


def left_out(entries: Sequence[Path], sources: Sequence[SuiteSource]) -> Iterator[LeftOut]:
    """Those of a folder's entries that are not among the files of its `sources`."""
    read = {file for source in sources for file in source.files()}
    for entry in entries:
        if entry not in read and (meant := _meant_name(entry)) and (problem := _problem(entry, meant)):
            yield LeftOut(entry, ddt.type_in_name(ddt.test_file_name(meant) or meant) or Path(meant).stem, problem)


def suites_below(folder: Path) -> Iterator[Path]:
    """One suite of each subfolder that has any."""
    for subfolder in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")):
        with suppress(OSError):
            suites = (path for path in sorted(subfolder.iterdir()) if is_suite_file(path) and path.is_file())
            yield from islice(filter(_holds_tests, suites), 1)


def _source_of(path: Path) -> SuiteSource:
    try:
        # A DDT file that the user names may be called anything.
        return native.source_of(path) if native.claims(path) else ddt.source_of(path)
    except UserError as error:
        from testdriver.suites.guessing.proposal import with_proposal

        raise with_proposal(path, error) from None


@cache
def _warn_once(message: str) -> None:
    say(f"warning: {message}")


def _mention(file: LeftOut, types: Sequence[str]) -> None:
    """An error, unless only other types are wanted."""
    if not types or "ALL" in types or current_name(file.type) in (current_name(name.lower()) for name in types):
        raise DataError(file.path, file.problem)
    _warn_once(f"{file.path}: {file.problem}")


def _advice_for_folder(folder: Path) -> str:
    from testdriver.suites.guessing.proposal import proposal_for_folder

    own_formats = "A suite in testdriver's own formats is <type>.jsonl, or <type>_test.json with <type>_verify.json."
    if below := ", ".join(suite.parent.name for suite in suites_below(folder)):
        return f"{own_formats} There are some in the folders {below}."
    return f"{own_formats}\n{proposal_for_folder(folder)}".strip()


def _refuse_unless_alone(file: Path, entries: Sequence[Path]) -> None:
    """For a file with only the name of DDT's. If alone, it gets its own error, with the line of a slip or a table."""
    if any(entry != file and entry.is_file() and not is_project_file(entry.name) for entry in entries):
        problem = f"no suites here: {file.name} is named as DDT's test files are, but has no list 'tests'"
        raise DataError(file.parent, problem, hint=_advice_for_folder(file.parent))


def _sources_in(path: Data, types: Sequence[str] = ()) -> list[SuiteSource]:
    if isinstance(path, SuiteSource):
        return [path]
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise DataError(path, "no such file or folder")
    if path.is_file():
        return [_source_of(path)]
    if not path.is_dir():
        raise DataError(path, "a suite must be an ordinary file")
    entries = sorted((entry for entry in path.iterdir() if not is_tool_file(entry.name)), key=str)
    visible = [entry for entry in entries if not entry.name.startswith(".")]
    files = [entry for entry in visible if entry.is_file() and is_suite_file(entry)]
    if files and not any(native.claims(file) or ddt.is_evident(file) for file in files):
        _refuse_unless_alone(files[0], visible)
    sources = list(map(_source_of, files))
    for source in (source for source in sources if source.type_is_guessed):
        _warn_once(f"{source.tests} is malformed, and is taken by its name to hold the type '{source.type}'")
    for file in left_out(entries, sources):
        _mention(file, types)
    if not sources:
        raise DataError(path, "no suites here", hint=_advice_for_folder(path))
    return sources


def _by_listing(sources: Sequence[SuiteSource]) -> dict[str, list[SuiteSource]]:
    """Files of one type make one suite. A declared suite stays apart: if it shares its type, it goes by its name.

    If that name is the type itself, the files go by theirs, as `found` for `found.jsonl`.
    """
    uses = Counter(source.listed_as for source in sources)
    declarations = (source.declaration for source in sources if source.declaration)
    declared = {own.name if uses[own.listed_as] > 1 else own.listed_as for own in declarations}
    found: dict[str, list[SuiteSource]] = {}
    for source in sources:
        if (own := source.declaration) and uses[source.listed_as] > 1:
            source = replace(source, declaration=msgspec.structs.replace(own, listed_as=own.name))
        elif not own and source.listed_as in declared:
            stem = source.tests.stem
            source = replace(source, own_name=source.tests.name if stem in uses or stem in declared else stem)
        found.setdefault(source.listed_as, []).append(source)
    for name, listed in found.items():
        if len(listed) > 1 and any(source.declaration for source in listed):
            places = " and ".join(str(source.tests) for source in listed)
            raise UserError(f"two suites are called '{name}': {places}", "Rename one; it can keep its `type`.")
    return found


def listed_under(name: str, file: Path) -> SuiteSource:
    return replace(_source_of(file), own_name=name)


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
