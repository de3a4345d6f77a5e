"""What two sets of results must have in common to count as one run, or to be held against each other.

Limits such as --jobs and --max-fail may differ, since they change no outcome.
"""

import ntpath
import posixpath
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from testdriver.core.exactjson import dumps, loads
from testdriver.core.metadata import RunSettings, SectionInfo
from testdriver.core.text import show_value

START_AFRESH = "Results from before and after a change cannot be mixed; start a new run."

# What an executor's description says about the machine, or about which tests ran. Every other field is a setting.
_NOT_SETTINGS = ("name", "launch", "problem", "timeout", "types", "kind")


def _differences(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} ({show_value(one.get(name))}, then {show_value(other.get(name))})"
        for name in {**one, **other}
        if one.get(name) != other.get(name)
    ]


def _changed_content(name: str, one: str | None, other: str | None) -> list[str]:
    return [f"the content of {name}"] if None not in (one, other) and one != other else []


def judging_differences(one: RunSettings, other: RunSettings) -> list[str]:
    """How two runs differ in the way that they judged results."""
    ways = [{"--no-verify": not each.verify, "the verifier": each.verifier} for each in (one, other)]
    return _differences(*ways) or _changed_content(str(one.verifier), one.verifier_digest, other.verifier_digest)


def run_differences(one: RunSettings, other: RunSettings) -> list[str]:
    """How two runs differ in what decides an outcome. None is a setting that a record does not hold."""
    pairs = {"--retries": (one.retries, other.retries), "the injected faults": (one.faults, other.faults)}
    known = {name: pair for name, pair in pairs.items() if None not in pair}
    return [
        *judging_differences(one, other),
        *_differences({name: pair[0] for name, pair in known.items()}, {name: pair[1] for name, pair in known.items()}),
        *_changed_content("--properties", one.properties_digest, other.properties_digest),
    ]


def _relative(folder: str, run_folder: str) -> str:
    """The record may be from another system, whose paths are not ours."""
    if not (drive := PureWindowsPath(run_folder).drive):
        return posixpath.relpath(posixpath.join(run_folder, folder), run_folder)
    place = PureWindowsPath(run_folder, folder)
    return PureWindowsPath(ntpath.relpath(place, run_folder) if place.drive == drive else place).as_posix()


def _settings_of(executor: Mapping[str, Any], run_folder: str) -> dict[str, Any]:
    # Through JSON, so that a tuple of a run that is about to start equals the list of a recorded one.
    settings = loads(dumps({name: value for name, value in executor.items() if name not in _NOT_SETTINGS}))
    variables = {f"variable {name}": value for name, value in settings.pop("environment", {}).items()}
    members = [_settings_of(member, run_folder) for member in settings.pop("members", [])]
    return {**settings, "folder": _relative(settings.get("folder", ""), run_folder), "members": members, **variables}


def executor_settings(info: SectionInfo, run: RunSettings) -> dict[str, Any]:
    """How an executor was started, in terms that are the same on every machine."""
    return _settings_of(info.executor, run.folder) | {"raw_utf8": info.raw_utf8}


def executor_differences(name: str, one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """How two results of `executor_settings` differ."""
    return [f"{name}'s {difference}" for difference in _differences(one, other)]


def changed_sources(one: RunSettings, other: RunSettings) -> list[str]:
    """The files of the executors' code whose content differs."""
    return [file for file, digest in one.sources.items() if other.sources.get(file, digest) != digest]


def timeout_of(info: SectionInfo, run: RunSettings) -> float | None:
    """The limit for one test that was in effect, if the record holds it."""
    own: float | None = info.executor.get("timeout")
    return run.timeout if own is None else own


def timeout_warning(name: str, one: float | None, other: float | None) -> str | None:
    """Other limits may be joined: every pass among the results is a pass under the longer one."""
    if one is None or other is None or one == other:
        return None
    return f"the results of {name} come from different timeouts: {one:g} s and {other:g} s"
