"""Says which parts of a journal's lines go through the run's mask; see core/mask.py.

The writer calls this for each new line, and the reader for each line of a record that an earlier release wrote
unmasked. What the journal itself is made of, such as kinds, outcomes, types and positions, is never touched.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from testdriver.core.block import Block, pack_lines
from testdriver.core.exactjson import dumps, dumps_as_written, loads_as_written, request_as_written
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings, SectionInfo, SuiteInfo
from testdriver.core.secrets import NAMED_VARIABLE, is_secret_name, tokens_in_path
from testdriver.core.text import with_texts
from testdriver.record.fingerprints import with_fingerprints
from testdriver.record.folders import find_folders, folder_digests, folders_of_run, path_of_run

# These are read again to find files. They hold no stand-ins but those of folders, and the reader puts those back.
_PATHS_IN_SETTINGS = ("folder", "config", "verifier")
_PATHS_IN_SUITES = ("files", "root", "declaration")
_PATHS_IN_EXECUTORS = ("folder", "data")
_TOLD_OF_SUITES = ("warning", "doubts", "source")
_FIXED_IN_NOTES = ("kind", "topic", "type", "mode", "direction", "key", "adapter")
_FIXED_IN_EXECUTORS = ("kind", "identity", "required_version", "types", "without", "args", "stdin", "stdout")
_CODE = ("once", "python", "node", "go", "rust", "java")
_SCHEME = re.compile(r"^(?:Bearer|Basic|token) +", re.IGNORECASE)
_FIELD = re.compile(r"\{[a-z_]+\}")
_ADDRESSES = ("packages", "http")
_VARIABLE_FLAGS = {"--env": None, "--environment": ";"}


def _added_settings(text: str, separator: str | None, mask: Mask) -> str:
    """`NAME=VALUE`, or several of them."""
    settings = []
    for setting in text.split(separator) if separator else [text]:
        name, equals, value = setting.partition("=")
        settings.append(f"{name}={mask.add_variable(name.strip(), value)}" if equals else setting)
    return (separator or "").join(settings)


def add_arguments(words: Sequence[str], mask: Mask) -> list[str]:
    """Tells the mask the secrets in a command line of ours, and returns it with their stand-ins."""
    added, flag = [], ""
    for before, word in pairwise(["", *words]):
        lead, value = "", word
        if word.startswith("--"):
            flag, equals, value = word.partition("=")
            lead = flag + equals
        if value and flag in _VARIABLE_FLAGS:
            value = _added_settings(value, _VARIABLE_FLAGS[flag], mask)
        elif value and is_secret_name(flag) and not flag.startswith("--no-") and not value.startswith("-"):
            value, flag = mask.add_variable(flag[2:].upper().replace("-", "_"), value), ""
        elif value:
            # The value of `-u` or `--user=` is only known by its flag.
            user_flag = "--user " if (lead or before) in ("-u", "--user", "--user=") else ""
            value = mask.add_command(user_flag + value).removeprefix(user_flag)
        added.append(lead + value)
    return added


def add_table(table: Any, mask: Mask, key: str = "") -> Any:
    """Tells the mask the secrets in a table of the config or of options, and returns it with their stand-ins.

    The keys are known by their names, so that this also serves the executor kinds of plugins.
    """
    if key in _FIXED_IN_EXECUTORS:
        return table
    if isinstance(table, dict) and key in ("environment", "env"):
        return {name: mask.add_variable(name, str(value)) for name, value in table.items()}
    if isinstance(table, dict):
        return {name: add_table(value, mask, str(name)) for name, value in table.items()}
    if isinstance(table, list | tuple):
        return [add_table(item, mask, key) for item in table]
    if not (isinstance(table, str) and table):
        return table
    if key == "setup":
        return mask.add_setup(table)
    if key in _CODE:
        return mask.add_code(table)
    if key == "environment":
        return _added_settings(table, ";", mask)
    _add_named_variables(table, mask)
    if key in _ADDRESSES:
        for token in tokens_in_path(table):
            mask.add_variable("TOKEN", token)
    if is_secret_name(key):
        secret = _SCHEME.sub("", table)
        if not (secret == "" or NAMED_VARIABLE.fullmatch(secret) or _FIELD.fullmatch(secret)):
            return table.removesuffix(secret) + mask.add_variable(key.upper().replace("-", "_"), secret)
    return mask.add_command(table)


def _add_named_variables(text: str, mask: Mask) -> None:
    """A value that a table takes from the environment, with `${NAME}`, is as private as one that it sets."""
    for name in NAMED_VARIABLE.findall(text):
        if (value := os.environ.get(name)) and not os.path.lexists(value):
            mask.add_variable(name, value)


def mask_of(settings: RunSettings) -> Mask:
    """A mask that knows the folders and the options of a run."""
    mask = Mask(folders_of_run(settings.folder, settings.config))
    add_table(settings.options, mask)
    add_arguments(settings.arguments or [], mask)
    return mask


def hide_settings(settings: Mapping[str, Any], mask: Mask) -> dict[str, Any]:
    """From `RunSettings.as_json`."""
    hidden = dict(settings)
    if settings.get("options"):
        hidden["options"] = add_table(settings["options"], mask)
    if settings.get("arguments"):
        hidden["arguments"] = add_arguments(settings["arguments"], mask)
    hidden |= {name: with_texts(hidden[name], mask.hide_text) for name in ("options", "arguments") if name in hidden}
    hidden |= {name: mask.hide_folders(hidden[name]) for name in _PATHS_IN_SETTINGS if name in hidden}
    return with_fingerprints(hidden, mask) | {"folders": folder_digests(mask.folders)}


def _hide_executor(executor: Mapping[str, Any], mask: Mask, start: str) -> dict[str, Any]:
    def from_start(path: str) -> str:
        begun = path_of_run(start)
        place = begun / path
        hidden: str = mask.hide_folders(place.relative_to(begun).as_posix() if place.is_relative_to(begun) else path)
        return hidden

    hidden = {}
    for key, value in executor.items():
        if key in _FIXED_IN_EXECUTORS:
            hidden[key] = value
        elif key in ("name", "chain"):
            hidden[key] = with_texts(value, mask.hide_name)
        elif key in _PATHS_IN_EXECUTORS:
            hidden[key] = with_texts(value, from_start)
        elif key == "members":
            hidden[key] = [_hide_executor(member, mask, start) for member in value]
        else:
            hidden[key] = with_texts(add_table(value, mask, key), mask.hide_text)
    return hidden


def hide_section(about: Mapping[str, Any], mask: Mask, start: str) -> dict[str, Any]:
    """From `SectionInfo.as_json`. `start` is the folder in which the run was started."""
    hidden = dict(about)
    if "executor" in about:
        hidden["executor"] = _hide_executor(about["executor"], mask, start)
    if "command" in about:
        # As a command, `f(tree=builder)` would set a variable, whose value is then hidden wherever it occurs.
        is_code = any(map(about.get("executor", {}).get, _CODE))
        hidden["command"] = mask.hide_text((mask.add_code if is_code else mask.add_command)(about["command"]))
    for name in hidden.keys() - {"executor", "command", "identity", "adapter", "fingerprints", "sources"}:
        hidden[name] = mask.hide(hidden[name])
    return with_fingerprints(hidden, mask) if "executor" in about else hidden


def _hide_suite(about: Mapping[str, Any], mask: Mask) -> dict[str, Any]:
    """The rest of it is the suite's own data."""
    told = {name: mask.hide(about[name]) for name in _TOLD_OF_SUITES if name in about}
    return {**about, **told} | {name: mask.hide_folders(about[name]) for name in _PATHS_IN_SUITES if name in about}


def hide_note(note: Mapping[str, Any], mask: Mask) -> dict[str, Any]:
    hidden = {name: value if name in _FIXED_IN_NOTES else mask.hide(value) for name, value in note.items()}
    return hidden | ({"executor": mask.hide_name(note["executor"])} if note.get("executor") else {})


def hide_verdict(verdict: Mapping[str, Any], mask: Mask, test: Callable[[], bytes]) -> dict[str, Any]:
    """From `Verdict.as_json`. `test` gives the JSON of the test that it is about."""
    return {
        name: value if name == "outcome" else mask.hide(value, test, is_answer=name == "actual")
        for name, value in verdict.items()
    }


def _hide_results(line: Mapping[str, Any], mask: Mask, test_at: Callable[[int], bytes]) -> dict[str, Any]:
    if not mask.may_be_in(dumps(line)):
        return dict(line)
    if line["kind"] == "verdicts":
        return {**line, "rows": [[i, hide_verdict(verdict, mask, partial(test_at, i))] for i, verdict in line["rows"]]}
    if not mask.may_be_in(b"\n".join(map(test_at, line["tests"]))):
        # No test holds a private text of its own, so all answers can be hidden in one go.
        return {**line, "actual": mask.hide(line["actual"], is_answer=True)}
    answers = zip(line["tests"], line["actual"], strict=True)
    return {**line, "actual": [mask.hide(actual, partial(test_at, i), is_answer=True) for i, actual in answers]}


def hide_line(line: dict[str, Any], mask: Mask, start: str, test_at: Callable[[int, int], bytes]) -> dict[str, Any]:
    """Any line of a journal. `test_at` gives the JSON of a test from its section and its position."""
    match line["kind"]:
        case "run":
            return line | {"settings": hide_settings(line["settings"], mask)}
        case "suite":
            return line | {"about": _hide_suite(line["about"], mask)}
        case "section":
            about = hide_section(line["about"], mask, start)
            return line | {"executor": mask.hide_name(line["executor"]), "about": about}
        case "about":
            return line | {"about": hide_section(line["about"], mask, start)}
        case "answered" | "verdicts":
            return _hide_results(line, mask, partial(test_at, line["section"]))
        case "note":
            return hide_note(line, mask)
        case "end":
            return line | {"reason": mask.hide(line.get("reason", ""))}
    return line


def hide_tests(block: Block, mask: Mask) -> Block:
    """For tests that a producer made of what it saw, such as messages. A data suite's tests stay as they are."""
    requests, expected, annotations = frames = block.requests(), block.expected(), block.annotations()
    if not any(mask.may_be_in(b"\n".join(lines)) for lines in frames):
        return block

    def hidden(line: bytes, encode: Callable[[Any], bytes]) -> bytes:
        if not (line and mask.may_be_in(line)):
            return line
        indent = line[: line.index(b"{")]
        return indent + encode(with_texts(loads_as_written(line), mask.hide_text))

    return pack_lines(
        [hidden(line, request_as_written) for line in requests],
        [hidden(line, dumps_as_written) for line in expected],
        [hidden(line, dumps_as_written) for line in annotations],
    )


def mask_of_record(stored: Mapping[str, Any], record: Path) -> Mask:
    """A mask that knows where the folders of a record's run are now. `stored` is what `hide_settings` gave."""
    return Mask(find_folders(stored.get("folders", {}), record))


def _with_paths(fields: Mapping[str, Any], names: Sequence[str], mask: Mask) -> dict[str, Any]:
    return {name: mask.reveal_folders(value) if name in names else value for name, value in fields.items()}


def settings_with_paths(stored: Mapping[str, Any], mask: Mask) -> RunSettings:
    fields = _with_paths(stored, _PATHS_IN_SETTINGS, mask)
    fields.pop("folders", None)
    return RunSettings.from_json(fields)


def suite_with_paths(about: Mapping[str, Any], mask: Mask) -> SuiteInfo:
    return SuiteInfo.from_json(_with_paths(about, _PATHS_IN_SUITES, mask))


def section_with_paths(about: Mapping[str, Any], mask: Mask) -> SectionInfo:
    def with_paths(executor: Mapping[str, Any]) -> dict[str, Any]:
        members = {"members": list(map(with_paths, executor["members"]))} if "members" in executor else {}
        return _with_paths(executor, (*_PATHS_IN_EXECUTORS, "servers"), mask) | members

    return SectionInfo.from_json({**about, "executor": with_paths(about.get("executor", {}))})
