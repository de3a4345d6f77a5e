"""Tests that are methods of classes. Reports name no file, so a requested file is read for its classes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from testdriver.adapters.fresh import files_under
from testdriver.adapters.matching import is_file
from testdriver.adapters.model import Entry, Reported
from testdriver.core.results import BAD, Verdict

_SUFFIXES = (".java", ".kt", ".groovy", ".cs")
# What Surefire and Gradle call a failure of a class's own set-up or teardown. No method has such a name.
_WHOLE_CLASS = ("", "initializationError", "executionError", "classMethod")
_TOKENS = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \"\"\".*?\"\"\" | (?:@\$?)"(?:[^"]|"")*" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | (?<![\w.])(?P<keyword>package|namespace|class|record(?:\s+class)?)\s+(?P<name>[\w.`]+)(?P<end>\s*\{)?
    | [{};]""",
    re.VERBOSE | re.DOTALL,
)


def declared_classes(source: str, nesting: str) -> list[str]:
    """The full names of the classes in Java, Kotlin, Groovy or C#. `nesting` joins a class to its outer class."""
    classes = []
    # What the names in each open block start with, and the class whose block is about to open.
    prefixes, opening = [""], None
    for token in _TOKENS.finditer(source):
        if token["keyword"]:
            name = prefixes[-1] + token["name"].replace("`", "")
            is_class = token["keyword"] not in ("package", "namespace")
            if is_class:
                classes.append(name)
            opening = name + (nesting if is_class else ".")
            if not is_class and not token["end"]:
                prefixes[-1], opening = opening, None
        if token["end"] or token[0] == "{":
            prefixes.append(opening or prefixes[-1])
        elif token[0] == "}" and len(prefixes) > 1:
            prefixes.pop()
        if token["end"] or token[0] in ("{", "}", ";"):
            opening = None
    return classes


def read_source(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def class_endings(name: str) -> list[str]:
    """`a.b.C$D`, `C$D` and `D`. A name with a package is taken as complete."""
    short = name.rpartition(".")[2]
    return [name, short, *(short[separator.end() :] for separator in re.finditer(r"[$+]", short))]


def method_of(name: str) -> str:
    """Without the parameters and the number of the invocation: `adds` for `adds(int)[2]`."""
    return re.split(r"[(\[{]", name)[0].rstrip()


def _places(source: Path, has_suffix: bool) -> list[Path]:
    """Return the paths that an entry may give for a source file. Without a suffix, its folder is one of them."""
    return [source] if has_suffix else [source.with_suffix(""), source.parent]


class _Sources:
    """The project's source files, read only if an entry's file is not a path from the project's folder."""

    def __init__(self, folder: Path, nesting: str) -> None:
        self._folder = folder
        self._nesting = nesting

    @cached_property
    def _classes(self) -> dict[Path, list[str]]:
        paths = (path for path in files_under(self._folder, "*") if path.suffix in _SUFFIXES)
        return {path: declared_classes(read_source(path), self._nesting) for path in paths}

    def classes_in(self, file: str) -> list[str]:
        """As in universal-test-runner, `file` may be a package path, a namespace, or the end of a file or folder."""
        if is_file(self._folder / file):
            return declared_classes(read_source(self._folder / file), self._nesting)
        has_suffix = Path(file).suffix in _SUFFIXES
        dotted = (file.rpartition(".")[0] if has_suffix else file).replace("/", ".")
        exact, by_ending = [], []
        for path, classes in self._classes.items():
            for name in classes:
                package = name.rpartition(".")[0]
                if dotted in (f"{package}.{path.stem}", None if has_suffix else package):
                    exact.append(name)
                elif any(place.as_posix().endswith(f"/{file}") for place in _places(path, has_suffix)):
                    by_ending.append(name)
        return exact or by_ending


class ClassFiles:
    """The classes that the file of each entry stands for."""

    def __init__(self, entries: Iterable[Entry], folder: Path, nesting: str) -> None:
        sources = _Sources(folder, nesting)
        self._classes = {file: sources.classes_in(file) for file in {entry.file for entry in entries if entry.file}}
        self._files: dict[str, list[str]] = defaultdict(list)
        for file, classes in self._classes.items():
            for name in classes:
                self._files[name].append(file)

    def classes_for(self, entry: Entry) -> list[str]:
        """For an entry with a file."""
        return [name for name in self._classes[entry.file or ""] if entry.suite in (None, *class_endings(name))]

    def reported(self, class_name: str, name: str, verdict: Verdict) -> Reported:
        if name in _WHOLE_CLASS and verdict.outcome in BAD:
            verdict.details["entry"] = [None, class_name, None]
        return self._reported(class_name, [class_name], name, verdict)

    def reported_in_one_of(self, classes: Sequence[str], suite: str, name: str, verdict: Verdict) -> Reported:
        """A test whose class is in doubt. It is repeated by its name alone, so that the right one is among those."""
        if verdict.outcome in BAD:
            verdict.details["entry"] = [name, None, None]
        return self._reported(suite, classes, name, verdict)

    def _reported(self, suite: str, classes: Sequence[str], name: str, verdict: Verdict) -> Reported:
        return Reported(
            name,
            verdict,
            suite,
            other_names=[method_of(name)],
            other_suites=[ending for each in classes for ending in class_endings(each)],
            other_files=[file for each in classes for file in self._files.get(each, ())],
        )
