"""Says which parts of a journal's lines go through the run's mask; see core/mask.py.

The writer calls this for each new line, and the reader for each line of a record that an earlier release wrote
unmasked. What the journal itself is made of, such as kinds, outcomes, types and positions, is never touched.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from testdriver.core.block import Block, pack_lines
from testdriver.core.exactjson import dumps, dumps_as_written, loads_as_written, request_as_written
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings, SectionInfo, SuiteInfo
from testdriver.core.text import with_texts
from testdriver.record.declared_secrets import add_arguments, add_table, content_of
from testdriver.record.fingerprints import with_fingerprints
from testdriver.record.folders import find_folders, folder_digests, folders_of_run, path_of_run

# These are read again to find files. They hold no stand-ins but those of folders, and the reader puts those back.
_PATHS_IN_SETTINGS = ("folder", "config", "verifier")
_PATHS_IN_SUITES = ("files", "root", "declaration")
_PATHS_IN_EXECUTORS = ("folder", "data")
_TOLD_OF_SUITES = ("warning", "doubts", "source")
_FIXED_IN_NOTES = ("kind", "topic", "type", "mode", "direction", "key", "adapter")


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
        content = content_of(executor, key)
        if content == "words":
            hidden[key] = value
        elif content == "executors":
            hidden[key] = with_texts(value, mask.hide_name)
        elif key in _PATHS_IN_EXECUTORS:
            hidden[key] = with_texts(value, from_start)
        elif key == "members":
            hidden[key] = [_hide_executor(member, mask, start) for member in value]
        else:
            hidden[key] = with_texts(add_table(value, mask, key, content), mask.hide_text)
    return hidden


def hide_section(about: Mapping[str, Any], mask: Mask, start: str) -> dict[str, Any]:
    """From `SectionInfo.as_json`. `start` is the folder in which the run was started."""
    hidden = dict(about)
    if "executor" in about:
        hidden["executor"] = _hide_executor(about["executor"], mask, start)
    if "command" in about:
        # As a command, `f(tree=builder)` would set a variable, whose value is then hidden wherever it occurs.
        executor = about.get("executor", {})
        is_code = content_of(executor, executor.get("kind", "")) == "code"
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
