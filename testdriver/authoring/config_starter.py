"""`new config`: looks at a folder, and writes the text of a config for the test data and the language that it finds."""

import glob
import re
from collections import defaultdict
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.authoring.starters import table_files
from testdriver.core.errors import UserError
from testdriver.core.exactjson import readable_json
from testdriver.core.text import plural, visible
from testdriver.suites.catalog import find_suites
from testdriver.suites.guessing.copies import copies_at
from testdriver.suites.guessing.proposal import table_text
from testdriver.suites.guessing.reading import unread_files, what_it_reads
from testdriver.suites.guessing.tables import Guess, files_below, guess_folder, suite_name
from testdriver.suites.guessing.trees import guess_cases

# The first of these files that the folder has names its language.
_MANIFESTS = {
    "Cargo.toml": "rust",
    "go.mod": "go",
    "pom.xml": "java",
    "pyproject.toml": "python",
    "setup.py": "python",
    "package.json": "node",
}
_IMPORTS = {
    "python": "from my_library import parse",
    "node": "import { parse } from 'my-library'",
    "go": 'import "example.com/mylibrary"',
    "rust": "use my_library::parse;",
    "java": "import com.example.MyLibrary;",
}
_REFUSALS = {"python": "ValueError", "node": "SyntaxError", "java": "IllegalArgumentException"}
_NAMES_OF_TEST_DATA = ("test", "spec", "case", "fixture", "golden", "vector", "suite", "example")
_MOST_SUITES, _MOST_FOLDERS, _DEEPEST_COPY = 8, 40, 3
_GOLDEN_SUFFIXES = (".out", ".stdout", ".golden", ".expected")
_FIRST_SUITE = Path("cases.jsonl")
_FIRST_TEST = '{"label": "first", "text": "write an input here", "verify": "and its expected result here"}\n'
_OTHER_SUITES = """\
# For a well-known suite, take out `data` and `types`, and name one that `testdriver list` shows:
# [suites.commonmark]
# use = "commonmark"

# For golden tests of a command, these two tables are the whole config:
# [suites.cli]
# cases = [{ input = "tests/*.txt", stdout = "{stem}.out", stderr = "{stem}.err", status = "{stem}.status" }]
# [executors.command]
# each = "./tool {input:path}"
"""


@dataclass(frozen=True)
class Found:
    """What a folder holds: its language if it has a manifest, native suites by type, and tables for other test data.

    The tables are texts, by the names of their suites. `golden` are those for a command. `more_suites` got no table.
    """

    language: str | None
    data: dict[str, Path]
    tables: dict[str, str]
    golden: dict[str, str]
    has_library: bool = False
    more_suites: int = 0

    @property
    def suites(self) -> list[str]:
        return [*self.data, *self.tables, *self.golden]


def _suggests_test_data(path: Path) -> bool:
    return any(word in Path(Path.cwd().name, path).as_posix().lower() for word in _NAMES_OF_TEST_DATA)


def _golden_cases(files: list[Path]) -> list[dict[str, Any]]:
    """For the files of one folder. The globs start from that folder."""
    if not any(file.suffix in _GOLDEN_SUFFIXES for file in files):
        return []
    others = {"stderr": "{stem}.err", "status": "{stem}.status"}
    cases = guess_cases(file.name for file in files)
    return [{"input": case["input"].removeprefix("**/"), "stdout": case["expect"], **others} for case in cases]


def _golden_guesses(by_folder: dict[Path, list[Path]]) -> dict[str, Guess]:
    """The tables for a command. Folders side by side that name their files alike are the topics of one suite."""
    cases_in = {folder: cases for folder, files in by_folder.items() if (cases := _golden_cases(files))}
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for folder, cases in cases_in.items():
        # Folders at the top of a project are its parts rather than topics.
        groups[folder.parent if len(folder.parts) > 1 else folder, repr(cases)].append(folder)
    guesses: dict[str, Guess] = {}
    for (parent, _), folders in groups.items():
        cases, places = cases_in[folders[0]], [glob.escape(folder.as_posix()) for folder in folders]
        matched = {path.parent for case in cases for path in parent.glob(f"*/{case['input']}")}
        if len(folders) > 1 and matched == set(folders):
            places = [f"{glob.escape(parent.as_posix())}/*"]
        top = (parent if len(folders) > 1 else folders[0]).absolute()
        name = suite_name(top)
        # Several packages may each have their `testdata`.
        while name in guesses:
            name = f"{suite_name(top.parent)}_{name}"
        table = {"cases": [case | {"input": f"{place}/{case['input']}"} for place in places for case in cases]}
        guesses[name] = Guess(name, table, [file for folder in folders for file in by_folder[folder]])
    return guesses


def _unread_by(guess: Guess) -> list[str]:
    with suppress(UserError):
        return list(map(visible, unread_files(guess.table, guess.files)))
    return []


def _native_types(file: Path) -> list[str]:
    with suppress(UserError), file.open("rb") as lines:
        if file.suffix == ".jsonl" and b'"verify"' in lines.read(4096):
            return list(find_suites([file]))
    return []


def _has_library(language: str | None) -> bool:
    """Cargo refuses to depend on a crate that is only a program."""
    if language == "rust" and not Path("src/lib.rs").is_file():
        return bool(re.search(rb"(?m)^\s*\[(lib|workspace)\]", Path("Cargo.toml").read_bytes()))
    return language is not None


def _look_here() -> Found:
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    # A suite's own repository may have its data at the top under any name.
    for file in files_below(Path(), lambda path: len(path.parts) == 1 or _suggests_test_data(path)):
        by_folder[file.parent].append(file)
    data: dict[str, Path] = {}
    by_folder = dict(sorted(by_folder.items(), key=lambda item: len(item[0].parts)))
    golden = _golden_guesses(by_folder)
    taken = {file for guess in golden.values() for file in guess.files}
    others: list[Path] = []
    for file in (file for files in by_folder.values() for file in files if file not in taken):
        if types := _native_types(file):
            data.setdefault(types[0], file)
        else:
            others.append(file)
    guesses = [guess for guess in _guesses(others) if guess.name not in golden]
    tables = {guess.name: _commented(guess.name, guess.table, what_it_reads(guess)) for guess in guesses[:_MOST_SUITES]}
    commands = {
        name: _commented(name, own.table, _unread_by(own)) for name, own in islice(golden.items(), _MOST_SUITES)
    }
    language = next((language for name, language in _MANIFESTS.items() if Path(name).is_file()), None)
    return Found(language, data, tables, commands, _has_library(language), more_suites=len(guesses) - len(tables))


def _guesses(files: list[Path]) -> list[Guess]:
    """The recipes for copies of well-known suites, and guesses for the test data outside those."""
    if copies := copies_at(Path()):
        return copies
    folders = {parent for file in files for parent in file.parents if 0 < len(parent.parts) <= _DEEPEST_COPY}
    copied: list[Path] = []
    for folder in sorted(folders, key=lambda path: (len(path.parts), path))[:_MOST_FOLDERS]:
        if not any(map(folder.is_relative_to, copied)) and (found := copies_at(folder)):
            copied.append(folder)
            copies += found
    guesses = guess_folder(Path(), [file for file in files if not any(map(file.is_relative_to, copied))])
    # The settings of a tool, at the top of a project, can look like a test too.
    return copies + [
        each for each in guesses if _suggests_test_data(each.files[0]) or (each.is_evident and each.size > 1)
    ]


def _commented(name: str, table: dict[str, Any], remarks: list[str]) -> str:
    lines = remarks if "use" in table else ["This table is a guess, so check it.", *remarks]
    return "".join(f"# {line}\n" for line in lines) + table_text(name, table)


def look_at(folder: Path) -> Found:
    if not folder.is_dir():
        return Found(None, {}, {}, {})
    with chdir(folder):
        return _look_here()


def _code_executor(found: Found, suites: list[str]) -> str:
    language = found.language or "python"
    lines = ["[executors.mine]", f"types = {readable_json(suites)}"]
    if len(suites) > 1:
        lines.insert(1, "# If these suites need different calls, copy this table for each, under a name of its own.")
    if found.has_library:
        lines.append('packages = "."')
    elif found.language:
        lines.append("# This project has no library. To test its program, replace `once` and the code with `each`.")
    lines += [
        f"# once = {readable_json(_IMPORTS[language])}",
        "# Write the call of your library here. The input fields of a test are its variables.",
        '# A field such as "max-depth" is the variable max_depth, and a position such as "0" is _0.',
        f"{language} = '\"the call is not written yet\"'",
    ]
    if language in _REFUSALS:
        lines += ["# The exceptions by which the library refuses an input.", f'# rejects = "{_REFUSALS[language]}"']
    return "\n".join(lines)


def _command_executor(suites: list[str]) -> str:
    advice = "# Write your command here, such as ./tool {input:path}"
    return f'[executors.command]\ntypes = {readable_json(suites)}\n{advice}\neach = "wc {{input:path}}"'


def _config_text(found: Found) -> str:
    """Its executors give wrong answers until the user has filled them in, so that a first run cannot be green."""
    head = ["# `testdriver run` runs all that this file names. Paths start from its folder.", 'jobs = "auto"']
    if found.data:
        head.append(f"data = {readable_json([file.as_posix() for file in found.data.values()])}")
    parts = ["\n".join(head)]
    parts += [*found.tables.values(), *found.golden.values()]
    if found.more_suites:
        more = plural(found.more_suites, "smaller suite")
        parts.append(f"# This leaves out {more}. `testdriver run --data PATH` proposes a table for any of them.")
    if others := [*found.data, *found.tables]:
        parts.append(_code_executor(found, others))
    if found.golden:
        parts.append(_command_executor(list(found.golden)))
    return "\n\n".join(parts) + "\n"


def config_files(found: Found) -> dict[str, str]:
    """The text of each file to write, with the config first."""
    if found.suites:
        return {"testdriver.toml": _config_text(found)}
    if found.language:
        # An example that passes would make the project look tested, although none of its code has run.
        config = _config_text(replace(found, data={_FIRST_SUITE.stem: _FIRST_SUITE}))
        return {"testdriver.toml": f"{config}\n{_OTHER_SUITES}", _FIRST_SUITE.name: _FIRST_TEST}
    return {name: path.read_text("utf-8") for name, path in table_files("python").items()}
