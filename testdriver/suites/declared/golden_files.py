"""The files of a golden test in a tree: those that say how its command starts, and those that say what it must give.

For the input `t/a.calc`, a case with all of its keys might read these:

    t/a.args  t/a.env  t/a.stdin    its own arguments, variables and stdin
    t/a.in/                         the `folder` that it runs in a copy of
    t/a.out  t/a.err  t/a.status    the expected streams
    t/a.files/                      the files that it must have `written`

Any of them may be missing. A missing stdout marks a new test, and arguments, variables or a stdin that no test has
are a slip in the config.
"""

# The tests of os.path say no where those of Path raise, as for a name that is too long.
# ruff: noqa: PTH112, PTH113

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from testdriver.core.doubts import BROKEN_EXPECTATION
from testdriver.core.errors import DataError
from testdriver.core.secrets import is_secret_variable
from testdriver.core.streams import (
    ARGS,
    ENVIRONMENT,
    FILES,
    HIGHEST_STATUS,
    IF_ABSENT,
    INPUT_FILE,
    NOT_ZERO,
    STATUS,
    STDERR,
    STDIN,
    STDOUT,
    WRITTEN,
    status_in,
)
from testdriver.files.writing import is_draft
from testdriver.suites.case_table import CaseTable
from testdriver.suites.declared.columns import file_content
from testdriver.suites.declared.entries import Entry, FilesOfTest, Remarks
from testdriver.suites.declared.fields import Flaw
from testdriver.suites.declared.globs import name_beside
from testdriver.suites.declared.lacking import settle
from testdriver.suites.declared.origin import ask_git
from testdriver.suites.declared.own_settings import Comment, arguments_in, comments_in, settings_in, variables_in
from testdriver.suites.golden_keys import streams_named_by
from testdriver.suites.table import SuiteTable

# No test needs these, and they come and go without anybody's doing.
_LEFT_BEHIND = (".git", ".testdriver", ".DS_Store", "__pycache__")
_MOST_FILES = 10_000
_TURNT_CONFIG = "turnt.toml"
_READERS_OF_SETTINGS: dict[str, Callable[[Path], Any]] = {
    ARGS: arguments_in,
    ENVIRONMENT: variables_in,
    STDIN: file_content,
}


def _templates(case: CaseTable) -> dict[str, str]:
    """By their keys, the names of the files and the folder that belong to one test alone."""
    named = streams_named_by(case) | {key: getattr(case, key) for key in (*_READERS_OF_SETTINGS, "reject")}
    return {key: template for key, template in named.items() if template and isinstance(template, str)}


def orphans_to_look_for(case: CaseTable) -> list[str]:
    """The names that suggest a lost test, where no input goes with them. Any data file may look like a stdin."""
    return [template for key, template in _templates(case).items() if key not in (STDIN, WRITTEN)]


def _with_folders(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition("/")[0]
    yield "."


def inputs_among(names: Iterable[str], case: CaseTable) -> list[str]:
    """A glob such as `t/*` or `t/**/*.calc` also matches the files that belong to its tests."""
    found, taken = list(names), set()
    templates = [*_templates(case).values(), *filter(None, [case.folder])]
    for name in found:
        taken |= {name_beside(name, template, case) for template in templates}.difference(_with_folders(name))
    return [name for name in found if taken.isdisjoint(_with_folders(name))]


class GoldenFiles:
    """`tests` gives each input of the tree under `root`, with its case."""

    def __init__(self, root: Path, table: SuiteTable, tests: Callable[[], Iterable[tuple[str, CaseTable]]]) -> None:
        self._root, self._table, self._tests = root, table, tests
        # For a small file, making a Path takes longer than reading it.
        self._prefix = f"{root}/"
        self._given: dict[str, list[str]] = {}

    @cached_property
    def _names(self) -> dict[str, dict[str, str]]:
        """For each input, the names that its own files would have, by their keys."""
        templates = {id(case): _templates(case).items() for case in self._table.cases}
        return {
            name: {key: name_beside(name, template, case) for key, template in templates[id(case)]}
            for name, case in self._tests()
        }

    @cached_property
    def _of_tests(self) -> set[str]:
        return {*self._names, *(file for own in self._names.values() for file in own.values())}

    @cached_property
    def _folders_of_turnt(self) -> set[str]:
        """Those on the way to an input that have turnt's config."""
        own = {posixpath.dirname(name) for name in self._names}
        folders = {folder for name in own for folder in _with_folders(name)}
        return {folder for folder in folders if self._is_file(f"{folder}/{_TURNT_CONFIG}")}

    @cached_property
    def _unmatched_settings(self) -> list[str]:
        """The keys that name a file which no test has. After such a slip, `--update` would take wrong answers."""
        named = {key: [own[key] for own in self._names.values() if key in own] for key in _READERS_OF_SETTINGS}
        return [key for key, files in named.items() if files and not any(map(self._is_file, files))]

    @cached_property
    def _writers_of(self) -> Counter[str]:
        return Counter(own[WRITTEN] for own in self._names.values() if WRITTEN in own)

    def _check_variables(self, variables: dict[str, str], file: str) -> None:
        """A test is stored as it is. A file that Git ignores is likely the user's own, and no made-up fixture."""
        secret = next((name for name, value in variables.items() if is_secret_variable(name, value)), None)
        if secret and ask_git(self._root, "check-ignore", "--", file):
            hint = "A test's variables are kept in the record and in reports. Export it, or give it with --env."
            raise DataError(self._root / file, f"Git ignores this file, and {secret} may be a secret", hint=hint)

    def _is_file(self, name: str) -> bool:
        return os.path.isfile(self._prefix + name)

    def _below(self, folder: str, leaving_out: Iterable[str] = ()) -> list[str]:
        """The files in a folder at any depth, by their names in the tree."""
        found: list[str] = []
        waiting, seen = [folder], set()
        while waiting:
            name = waiting.pop()
            if self._is_file(name):
                found.append(name)
            elif os.path.isdir(path := self._root / name) and (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                entries = (entry.name for entry in path.iterdir() if not is_draft(entry.name))
                inside = (posixpath.normpath(posixpath.join(name, entry)) for entry in entries)
                waiting += (each for each in inside if each not in leaving_out)
            if len(found) > _MOST_FILES:
                raise DataError(self._root / folder, f"a test's folder has more than {_MOST_FILES:,} files")
        return sorted(found)

    def _folder_of(self, name: str, case: CaseTable) -> str | None:
        return name_beside(name, case.folder, case) if case.folder else None

    def _given_in(self, folder: str) -> list[str]:
        """The files that a copy of the folder starts with, besides the input. A program never sees an expectation."""
        if folder not in self._given:
            names = self._below(folder, self._of_tests) if os.path.isdir(self._root / folder) else []
            parts = ((name, PurePosixPath(name).parts[len(PurePosixPath(folder).parts) :]) for name in names)
            self._given[folder] = [name for name, own in parts if not any(part in _LEFT_BEHIND for part in own)]
        return self._given[folder]

    def _own_files(self, name: str) -> dict[str, str]:
        """By their keys. A file that marks a rejection holds the expected stderr, and no stdout is expected then."""
        files = dict(self._names[name])
        if "reject" in files and self._is_file(files["reject"]):
            files.pop(STDOUT, None)
            return files | ({STDERR: files["reject"]} if STDERR in files else {})
        files.pop("reject", None)
        return files

    def files(self, even_absent: bool = False) -> Iterator[str]:
        """Those of all tests that exist, besides the inputs. With `even_absent`, the disk is asked less."""
        yield from sorted(posixpath.normpath(f"{folder}/{_TURNT_CONFIG}") for folder in self._folders_of_turnt)
        folders = set()
        for name, case in self._tests():
            own = self._names[name]
            yield from own.values() if even_absent else filter(self._is_file, own.values())
            if WRITTEN in own:
                yield from self._below(own[WRITTEN])
            if (folder := self._folder_of(name, case)) and folder not in folders:
                folders.add(folder)
                yield from self._given_in(folder)

    def complete(self, entry: Entry, name: str, case: CaseTable, remarks: Remarks) -> bool:
        """Gives an entry that has its input the rest of its fields and its expectation. Returns whether it is new."""
        own, folder = self._own_files(name), self._folder_of(name, case)
        settings = {key: own[key] for key in _READERS_OF_SETTINGS if key in own and self._is_file(own[key])}
        comments = self._followed_comments(entry, name, remarks)
        if comments:
            entry.input |= settings_in(comments, self._root / name)
        status = self._status_in_comments(comments, name, own.get(STATUS))
        if status is not None:
            own.pop(STATUS, None)
        for key, file in settings.items():
            entry.input[key] = _joined(entry.input.get(key), _READERS_OF_SETTINGS[key](self._root / file))
        if ENVIRONMENT in settings:
            self._check_variables(entry.input[ENVIRONMENT], settings[ENVIRONMENT])
        if name in (settings.get(ARGS), settings.get(ENVIRONMENT)):
            entry.input.setdefault(STDIN, "")
        given = self._given_in(folder) if folder else []
        if folder or WRITTEN in self._table.streams:
            is_inside = folder is not None and folder in _with_folders(name)
            entry.input[INPUT_FILE] = _within(folder or "", name) if is_inside else posixpath.basename(name)
            entry.input[FILES] = {_within(folder or "", file): file_content(self._root / file) for file in given}
        expectations: dict[str | None, str] = {key: own[key] for key in IF_ABSENT if key in own}
        entry.origin = FilesOfTest([*entry.origin.inputs, *settings.values(), *given], expectations, own.get("reject"))
        expected = self._expected(entry, own, case)
        if status is not None:
            expected[STATUS] = status
        entry.expectation = {"verify": expected}
        if folders := [key for key in own if key != WRITTEN and os.path.isdir(self._prefix + own[key])]:
            self._skip_for_folder(entry, name, folders[0], own[folders[0]], remarks)
            return False
        if unmatched := [key for key in self._unmatched_settings if key in own]:
            cause = f"no test has the file that `{unmatched[0]}` names, such as {own[unmatched[0]]}"
            entry.annotation = replace(entry.annotation, skip=BROKEN_EXPECTATION)
            remarks.doubt_unjudged(entry.place, cause, f"Correct `{unmatched[0]}`, or take it out.")
            return False
        if is_new := expected.get(STDOUT, "") is None:
            self._settle_new(entry, remarks)
        return is_new

    def _skip_for_folder(self, entry: Entry, name: str, key: str, folder: str, remarks: Remarks) -> None:
        """To take it for a missing file would let the test pass, or fail as new for ever."""
        cause = f"it is a folder, and `{key}` names a file, so the test of {name} is not run"
        remedy = "If the command writes those files, name the folder with `written` in an earlier case for that input"
        entry.annotation = replace(entry.annotation, skip=BROKEN_EXPECTATION)
        remarks.doubt_unjudged(str(self._root / folder), cause, f"{remedy}. Otherwise `exclude` the input.")

    def _followed_comments(self, entry: Entry, name: str, remarks: Remarks) -> list[Comment]:
        """A test that has any other is skipped with a doubt, since it would not run as its author meant."""
        text = entry.input["input"]
        is_for_turnt = not self._folders_of_turnt.isdisjoint(_with_folders(name))
        comments = comments_in(text, is_for_turnt) if isinstance(text, str) else []
        for line, kind, _ in comments:
            if kind in ("CMD", "OUT"):
                cause = f"turnt's {kind}: comment is not followed"
                remedy = "Say that with an executor or a case and delete the comment, or `exclude` the file."
            elif self._table.git and kind != "RETURN":
                # Whoever wrote a fetched suite must not get to choose how a program is started here.
                cause = f"the {kind}: comment of a fetched suite is not followed"
                remedy = "Check the suite out yourself and name it with `root`, or `exclude` the file."
            else:
                continue
            entry.annotation = replace(entry.annotation, skip=BROKEN_EXPECTATION)
            remarks.doubt_unjudged(f"{entry.place}:{line}", f"a test is not run: {cause}", remedy)
            return []
        return comments

    def _status_in_comments(self, comments: list[Comment], name: str, status_file: str | None) -> int | None:
        """The first `RETURN:` counts, as it does for turnt."""
        comment = next((comment for comment in comments if comment.kind == "RETURN"), None)
        if comment is None:
            return None
        if status_file and self._is_file(status_file):
            problem = f"both this comment and {status_file} give the status"
            raise DataError(self._root / name, problem, comment.line, "Remove one of them.")
        return _status_in(comment.value, self._root / name, comment.line)

    def _expected(self, entry: Entry, own: dict[str, str], case: CaseTable) -> dict[str, Any]:
        expected: dict[str, Any] = {}
        for stream in (stream for stream in (STDOUT, STDERR) if stream in own):
            name = own[stream]
            expected[stream] = file_content(self._prefix + name) if self._is_file(name) else IF_ABSENT[stream]
        expected[STATUS] = NOT_ZERO if case.reject is True or "reject" in own else 0
        if isinstance(case.status, int):
            expected[STATUS] = case.status
        elif STATUS in own and self._is_file(own[STATUS]):
            path = self._root / own[STATUS]
            expected[STATUS] = _status_in(str(file_content(path)), path)
        if WRITTEN in own:
            self._check_written_folder(entry, own)
            before = entry.input[FILES] | {entry.input[INPUT_FILE]: entry.input["input"]}
            after = {_within(own[WRITTEN], file): file_content(self._root / file) for file in self._below(own[WRITTEN])}
            # A copy of a file as it was given asks that it stays so.
            expected[WRITTEN] = {file: content for file, content in after.items() if content != before.get(file)}
        return expected

    def _check_written_folder(self, entry: Entry, own: dict[str, str]) -> None:
        """`--update` removes from that folder whatever the command did not write."""
        others = [entry.origin.inputs[0], *(file for key, file in own.items() if key != WRITTEN)]
        hint = 'It needs a folder of its own, as in written = "{stem}.written".'
        if held := next((file for file in others if own[WRITTEN] in _with_folders(file)), None):
            raise DataError(self._root / held, "it lies in the folder that `written` names", hint=hint)
        if self._writers_of[own[WRITTEN]] > 1:
            raise DataError(self._root / others[0], f"its folder {own[WRITTEN]} is another test's too", hint=hint)

    def _settle_new(self, entry: Entry, remarks: Remarks) -> None:
        """A test without a stdout file fails as new, unless `if_missing` says what it means."""
        meaning, expected = self._table.if_missing, entry.expectation["verify"]
        if meaning == "skip":
            settle(entry, Flaw("expect", "", is_missing=True), entry.place, remarks)
            entry.expectation = {"verify": expected}
        elif meaning:
            del expected[STDOUT]
            if meaning == "reject":
                expected[STATUS] = expected[STATUS] or NOT_ZERO


def _within(folder: str, name: str) -> str:
    return PurePosixPath(name).relative_to(folder).as_posix()


def _joined(from_comments: Any, from_file: Any) -> Any:
    """Arguments and variables add up. A file for stdin takes the place of comments."""
    if isinstance(from_comments, list):
        return [*from_comments, *from_file]
    return from_comments | from_file if isinstance(from_comments, dict) else from_file


def _status_in(text: str, path: Path, line: int | None = None) -> int:
    status = status_in(text)
    if not (isinstance(status, int) and status <= HIGHEST_STATUS):
        hint = "A signal or a timeout cannot be expected."
        raise DataError(path, f"an expected status is a number from 0 to {HIGHEST_STATUS}", line, hint)
    return status
