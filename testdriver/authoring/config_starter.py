"""`new config`: looks at a folder, and writes the text of a config for the test data and the language that it finds."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.authoring.starters import table_files
from testdriver.core.errors import UserError
from testdriver.core.exactjson import readable_json
from testdriver.suites.catalog import find_suites
from testdriver.suites.declared.proposal import guessed_table, suite_name, table_text
from testdriver.suites.declared.sniffing import guess_case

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
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv")
_NAMES_OF_TEST_DATA = ("test", "spec", "case", "fixture", "golden", "vector", "suite", "example")
_NOT_THE_USERS = ("node_modules", "target", "build", "dist", "vendor", "venv", "__pycache__")
_MOST_FILES, _MOST_SUITES, _LARGEST_FILE = 20_000, 8, 20 << 20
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
    """What a folder holds: its language if it has a manifest, native suites by type, and tables for other test data."""

    language: str | None
    data: dict[str, Path]
    tables: dict[str, dict[str, Any]]
    has_library: bool = False

    @property
    def suites(self) -> list[str]:
        return [*self.data, *self.tables]


def _files() -> Iterator[Path]:
    """Those under the current folder whose path suggests test data."""
    for folder, subfolders, names in os.walk("."):
        subfolders[:] = sorted(name for name in subfolders if name not in _NOT_THE_USERS and not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if any(word in path.as_posix().lower() for word in _NAMES_OF_TEST_DATA))


def _golden_table(folder: Path, files: list[Path]) -> dict[str, Any] | None:
    if not any(file.suffix in _GOLDEN_SUFFIXES for file in files):
        return None
    case = guess_case(file.name for file in files)
    if not case:
        return None
    inputs = f"{folder.as_posix()}/{case['input'].removeprefix('**/')}"
    streams = {"stdout": case["expect"], "stderr": "{stem}.err", "status": "{stem}.status"}
    return {"cases": [{"input": inputs, **streams}]}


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
    for file in islice(filter(Path.is_file, _files()), _MOST_FILES):
        by_folder[file.parent].append(file)
    data: dict[str, Path] = {}
    tables: dict[str, dict[str, Any]] = {}
    for folder, files in by_folder.items():
        if table := _golden_table(folder, files):
            tables.setdefault(suite_name(folder.absolute()), table)
            continue
        readable = [file for file in files if file.suffix in _DATA_SUFFIXES and file.stat().st_size <= _LARGEST_FILE]
        for file in readable[:_MOST_SUITES]:
            if types := _native_types(file):
                data.setdefault(types[0], file)
            elif (table := guessed_table(file)) and table.keys() & {"expect", "expect_one_of", "reject_if"}:
                tables.setdefault(suite_name(file), table)
    language = next((language for name, language in _MANIFESTS.items() if Path(name).is_file()), None)
    return Found(language, data, dict(islice(tables.items(), _MOST_SUITES)), _has_library(language))


def look_at(folder: Path) -> Found:
    if not folder.is_dir():
        return Found(None, {}, {})
    with chdir(folder):
        return _look_here()


def _code_executor(found: Found, suites: list[str]) -> str:
    language = found.language or "python"
    lines = ["[executors.mine]", f"types = {readable_json(suites)}"]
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
    if found.tables:
        parts.append("# If this data is a well-known suite, `testdriver list` may show a ready-made table for it.")
    parts += [f"# This table is a guess, so check it.\n{table_text(name, own)}" for name, own in found.tables.items()]
    golden = [name for name, table in found.tables.items() if "cases" in table]
    others = [name for name in found.suites if name not in golden]
    if others:
        parts.append(_code_executor(found, others))
    if golden:
        parts.append(_command_executor(golden))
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
