"""Settings from `chorus.properties` and its relatives."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import javaproperties

from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean
from testdriver.files.reading import read_text
from testdriver.scenarios.context import VARIABLE
from testdriver.scenarios.handler_settings import LONGEST_WAIT, Property, browser_settings, process_settings
from testdriver.scenarios.model import FEATURE, MAX_FILE_BYTES, SCENARIO, Settings

_SERVER = "websockets.default."
_SERVER_KEYS = ["port", "stepTimeoutSeconds", "clientConnectTimeoutSeconds", "scope"]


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
    """Those of one feature in one configuration. `folder` stands in for Java's classpath."""

    def __init__(self, feature: Path, configuration: str | None, profile: str | None, folder: Path) -> None:
        names = ["chorus", feature.stem, *([f"{feature.stem}-{configuration}"] if configuration else [])]
        beside = [place / f"{name}.properties" for place in (feature.parent, feature.parent / "conf") for name in names]
        found = [entry for path in (folder / "chorus.properties", *beside) if path.is_file() for entry in _read(path)]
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

    def settings(self, warn: Callable[[str], None]) -> Settings:
        processes = {name: self._filled(entry) for name, entry in self._under("processes.").items()}
        settings = Settings(
            context={name: entry.value for name, entry in self._under("context.").items()},
            processes=process_settings(processes, self._feature.parent, warn),
            browsers=browser_settings(self._under("selenium."), warn),
        )
        for name, entry in self._under("websockets.").items():
            match name.split(".", 1):
                case ["default", "port"]:
                    settings = replace(settings, port=entry.number(0, 65535))
                case ["default", "stepTimeoutSeconds"]:
                    settings = replace(settings, step_timeout=entry.number(1, LONGEST_WAIT))
                case ["default", "clientConnectTimeoutSeconds"]:
                    settings = replace(settings, connect_timeout=entry.number(1, LONGEST_WAIT))
                case ["default", "scope"]:
                    settings = replace(settings, scope=entry.choice(FEATURE, SCENARIO))
                case _:
                    hint = did_you_mean(f"websockets.{name}", [_SERVER + key for key in _SERVER_KEYS])
                    warn(entry.has_no_effect(hint))
        return settings
