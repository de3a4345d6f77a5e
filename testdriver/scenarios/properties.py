"""Settings from `chorus.properties` and its relatives."""

import os
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import javaproperties

from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean
from testdriver.files.reading import read_text
from testdriver.scenarios.context import VARIABLE
from testdriver.scenarios.handler_settings import LONGEST_WAIT, Property, browser_settings, known_key, process_settings
from testdriver.scenarios.model import FEATURE, MAX_FILE_BYTES, SCENARIO, Settings, Tell

_PREFIXES = ["websockets", "processes", "selenium", "context", "profiles", "configurations"]
_SERVER_KEYS = ["default.port", "default.stepTimeoutSeconds", "default.clientConnectTimeoutSeconds", "default.scope"]


def _read(path: Path) -> Iterator[Property]:
    line = 1
    try:
        for element in javaproperties.parse(read_text(path, MAX_FILE_BYTES)):
            if isinstance(element, javaproperties.KeyValue):
                yield Property(element.key, element.value, path, line)
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError as error:
        raise DataError(path, str(error), line) from None


def _variables(feature: Path, configuration: str | None, folder: Path) -> dict[str, str]:
    """What `${name}` stands for in the value of a property."""
    return {
        "chorus.feature.dir": str(feature.parent.absolute()),
        "chorus.feature.file": str(feature.absolute()),
        "chorus.feature.config": configuration or "",
        "user.dir": str(folder.absolute()),
        "user.home": str(Path.home()),
        "file.separator": os.sep,
        "path.separator": os.pathsep,
    }


class Properties:
    """The properties of one feature in one configuration. `folder` stands in for Java's classpath."""

    def __init__(self, feature: Path, configuration: str | None, profile: str | None, folder: Path) -> None:
        names = ["chorus", feature.stem, *([f"{feature.stem}-{configuration}"] if configuration else [])]
        beside = [place / f"{name}.properties" for place in (feature.parent, feature.parent / "conf") for name in names]
        # Unlike Path.is_file, this takes a name that is too long for the system.
        files = filter(os.path.isfile, (folder / "chorus.properties", *beside))
        found = [entry for path in files for entry in _read(path)]
        self._entries = {entry.key: entry for entry in found}
        self._feature, self._variables = feature, _variables(feature, configuration, folder)
        self.has_profile = any(key.startswith(f"profiles.{profile}.") for key in self._entries)
        for group, name in (("configurations", configuration), ("profiles", profile)):
            if name:
                self._entries |= self._under(f"{group}.{name}.")

    def _under(self, prefix: str) -> dict[str, Property]:
        return {key.removeprefix(prefix): entry for key, entry in self._entries.items() if key.startswith(prefix)}

    def _filled(self, entry: Property) -> Property:
        return replace(entry, value=VARIABLE.sub(lambda found: self._variables.get(found[1], found[0]), entry.value))

    def _doubt_misspelt_prefixes(self, tell: Tell) -> None:
        """Any other prefix is taken to belong to a handler of the user's own."""
        for prefix, entry in {key.partition(".")[0]: entry for key, entry in self._entries.items()}.items():
            if prefix not in _PREFIXES and (close := get_close_matches(prefix.lower(), _PREFIXES, 1, 0.85)):
                tell(entry.unknown(f"Did you mean '{close[0]}' for '{prefix}'?"))

    def settings(self, tell: Tell) -> Settings:
        self._doubt_misspelt_prefixes(tell)
        processes = {name: self._filled(entry) for name, entry in self._under("processes.").items()}
        settings = Settings(
            context={name: entry.value for name, entry in self._under("context.").items()},
            processes=process_settings(processes, self._feature.parent, tell),
            browsers=browser_settings(self._under("selenium."), tell),
        )
        for name, entry in self._under("websockets.").items():
            match known_key(name, _SERVER_KEYS):
                case "default.port":
                    settings = replace(settings, port=entry.number(0, 65535))
                case "default.stepTimeoutSeconds":
                    settings = replace(settings, step_timeout=entry.number(1, LONGEST_WAIT))
                case "default.clientConnectTimeoutSeconds":
                    settings = replace(settings, connect_timeout=entry.number(1, LONGEST_WAIT))
                case "default.scope":
                    settings = replace(settings, scope=entry.choice(FEATURE, SCENARIO))
                case _:
                    hint = did_you_mean(f"websockets.{name}", [f"websockets.{key}" for key in _SERVER_KEYS])
                    tell(entry.unknown(hint))
        return settings
