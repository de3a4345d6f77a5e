"""Brings the lines of an older journal into today's form, as they are read. Nothing else knows the older forms.

Format 1 described an executor by separate fields of the section, and kept the executor's own words only as the end
of a verdict's `reason`. It also held variables, set-up commands and paths as they were. The reader hides them with a
mask that learns them from the journal itself.
"""

import shlex
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from testdriver.core.commands import join_words
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import loads
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings
from testdriver.record.declared_secrets import add_executor

_COMMON_KEYS = ("identity", "required_version", "data", "folder", "environment", "setup", "timeout", "without")
_KEY_CONTENTS = {"chain": "executors", "stdin": "words", "stdout": "words", "args": "words"}


def _kind_of(old: dict[str, Any]) -> dict[str, Any]:
    """The fields that are particular to the executor's kind. `old` is a section's `about`, or a member of a chain."""
    program, command = old.get("program"), old.get("command", "")
    if not program:
        fields = {key: old[key] for key in ("errors_are_rejections",) if key in old}
        launch = {"launch": command} if old.get("bundled") and command else {}
        return {"kind": "command", "command": old.get("bundled") or command, **launch, **fields}
    if program["kind"] == "chain":
        members = [_executor(program[side]["name"], program[side]) for side in ("first", "second")]
        return {"kind": "chain", "chain": [member["name"] for member in members], "members": members}
    if (words := program.get("words")) and command == shlex.join(words):
        command = join_words(words)
    fields = {key: program[key] for key in ("stdin", "stdout", "reject", "args", "rejects") if key in program}
    return {"kind": program["kind"], program["kind"]: command, **fields}


def _executor(name: str, old: dict[str, Any]) -> dict[str, Any]:
    own = _kind_of(old)
    contents = {key: content for key, content in _KEY_CONTENTS.items() if key in own}
    return {
        **own,
        "name": name,
        "key_contents": contents,
        **{key: old[key] for key in _COMMON_KEYS if old.get(key) is not None},
    }


def _section(line: dict[str, Any], sources: dict[str, str]) -> None:
    about = line["about"]
    if about.get("command") or about.get("bundled"):
        kept = {
            key: about[key]
            for key in ("identity", "command", "raw_utf8", "version", "seconds", "slowest", "not_run")
            if key in about
        }
        line["about"] = kept | {"executor": _executor(line["executor"], about)}
        # No digest was taken for an executor with a set-up command.
        if not about.get("setup"):
            line["about"]["sources"] = sources


def _run(settings: dict[str, Any]) -> None:
    """Names the config, and takes out the flags that testdriver once passed to itself when it repeated a command."""
    if config := (settings.get("options") or {}).get("output", {}).get("config"):
        settings.setdefault("config", config)
    by_name: dict[str, list[str]] = {}
    for path, digest in settings.get("sources", {}).items():
        by_name.setdefault(PureWindowsPath(path).name, []).append(digest)
    settings["sources"] = {name: " ".join(digests) for name, digests in by_name.items()}
    if settings.get("arguments"):
        own = ("--trial", "--watch-round", "--failed-first")
        settings["arguments"] = [word for word in settings["arguments"] if word.partition("=")[0] not in own]


def from_format_1(line: dict[str, Any], settings: RunSettings) -> dict[str, Any]:
    """A record that was resumed later has lines of both forms, so a line that is new already stays as it is.

    `settings` are those of the first line. They had the digests of all executors' code, which each section now gets.
    """
    if line["kind"] == "run":
        _run(line["settings"])
    if line["kind"] == "section" and "executor" not in line["about"]:
        _section(line, settings.other.get("sources", {}))
    if line.get("proves_nothing"):
        doubt = Doubt("the injected faults", line["message"], unless_failed=True)
        return {"kind": "note", **doubt.as_note()}
    for _, verdict in line.get("rows", ()):
        if "rejected" in verdict.get("details", ()):
            verdict.setdefault("message", verdict.get("reason", "").partition(": ")[2])
    return line


def add_executors_of_format_1(journal: Path, mask: Mask) -> None:
    """All executors are read first, since a note or an answer may hold the secret of one that comes later."""
    with journal.open("rb") as lines:
        for line in lines:
            if b'"section"' in line[:20]:
                # A damaged line is reported when the reader gets to it.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    add_executor(from_format_1(loads(line), RunSettings())["about"].get("executor", {}), mask)
