"""What two sets of results must have in common to count as one run, or to be held against each other.

Limits such as --jobs and --max-fail may differ, since they change no outcome.
"""

import ntpath
import posixpath
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from testdriver.core.exactjson import dumps, loads
from testdriver.core.metadata import RunSettings, SectionInfo
from testdriver.core.text import show_value, with_texts
from testdriver.record.fingerprints import are_same, stand_ins_in

START_AFRESH = "Results from before and after a change cannot be mixed; start a new run."

# What an executor's description says about the machine, or about which tests ran. Every other field is a setting.
_NOT_SETTINGS = (
    "name",
    "kind",
    "key_contents",
    "places",
    "installed",
    "coverage",
    "launch",
    "problem",
    "timeout",
    "types",
    "inputs",
)
_NUMBER_OF_STAND_IN = re.compile(r"#\d+(?=(?::[\w -]+)?»)")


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


class _Masked(NamedTuple):
    """A setting with stand-ins, which have lost their numbers, and the fingerprints of those in their order."""

    shown: Any
    fingerprints: list[str]


def _settings_of(executor: Mapping[str, Any], run_folder: str) -> dict[str, Any]:
    # Through JSON, so that a tuple of a run that is about to start equals the list of a recorded one.
    settings: dict[str, Any] = loads(dumps({key: value for key, value in executor.items() if key not in _NOT_SETTINGS}))
    settings |= {f"variable {name}": value for name, value in settings.pop("environment", {}).items()}
    for number, member in enumerate(settings.pop("members", []), 1):
        settings |= {f"member {number}'s {name}": value for name, value in _settings_of(member, run_folder).items()}
    data = [_relative(path, run_folder) for path in settings.get("data", [])]
    return settings | {"folder": _relative(settings.get("folder", ""), run_folder), "data": data}


def executor_settings(info: SectionInfo, run: RunSettings) -> dict[str, _Masked]:
    """How a recorded executor was started, in terms that are the same on every machine."""
    settings = _settings_of(info.executor, run.folder) | {"raw_utf8": info.raw_utf8}
    return {
        name: _Masked(
            with_texts(value, lambda text: _NUMBER_OF_STAND_IN.sub("", text)),
            [info.fingerprints.get(stand_in, "") for stand_in in stand_ins_in(value)],
        )
        for name, value in settings.items()
    }


def _values_compared(one: Mapping[str, _Masked], other: Mapping[str, _Masked], outcome: bool | None) -> list[str]:
    """The settings that look alike, and have a stand-in for which `are_same` gives this outcome."""
    alike = [name for name in one if name in other and one[name].shown == other[name].shown]
    return [name for name in alike if outcome in map(are_same, one[name].fingerprints, other[name].fingerprints)]


def executor_differences(name: str, one: Mapping[str, _Masked], other: Mapping[str, _Masked]) -> list[str]:
    """How two results of `executor_settings` differ."""
    differences = _differences(*({key: value.shown for key, value in each.items()} for each in (one, other)))
    differences += [f"{setting} (another value)" for setting in _values_compared(one, other, False)]
    return [f"{name}'s {difference}" for difference in differences]


def uncompared_warning(name: str, one: Mapping[str, _Masked], other: Mapping[str, _Masked]) -> str | None:
    """Only a variable with a secret's name can be left uncompared. It lets a program in, and is no setting of it."""
    if settings := _values_compared(one, other, None):
        return f"{name}'s {' and '.join(settings)}: a short secret from another machine cannot be compared"
    return None


def changed_sources(one: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    """Return the files of an executor's code that have no digest in common."""
    return [file for file in one if file in other and set(one[file].split()).isdisjoint(other[file].split())]


def timeout_of(info: SectionInfo, run: RunSettings) -> float | None:
    """The limit for one test that was in effect, if the record holds it."""
    own: float | None = info.executor.get("timeout")
    return run.timeout if own is None else own


def timeout_warning(name: str, one: float | None, other: float | None) -> str | None:
    """Other limits may be joined: every pass among the results is a pass under the longer one."""
    if one is None or other is None or one == other:
        return None
    return f"the results of {name} come from different timeouts: {one:g} s and {other:g} s"
