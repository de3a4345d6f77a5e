"""Settings from `chorus.properties` and its relatives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import javaproperties

from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean, shorten
from testdriver.files.reading import read_text
from testdriver.scenarios.model import MAX_FILE_BYTES, Settings

_SERVER = "websockets.default."
_SERVER_KEYS = ["port", "stepTimeoutSeconds", "clientConnectTimeoutSeconds", "scope"]
_LONGEST_WAIT = 2**31 - 1


@dataclass(frozen=True)
class _Property:
    key: str
    value: str
    path: Path
    line: int

    def refuse(self, wanted: str) -> DataError:
        return DataError(self.path, f"{self.key} must be {wanted}, not '{shorten(self.value, 80)}'", self.line)

    def number(self, least: int, most: int) -> int:
        text = self.value.strip()
        if not (text.isdecimal() and len(text) <= 10 and least <= int(text) <= most):
            raise self.refuse(f"a whole number from {least} to {most}")
        return int(text)


def _read(path: Path) -> Iterator[_Property]:
    line = 1
    try:
        for element in javaproperties.parse(read_text(path, MAX_FILE_BYTES)):
            if isinstance(element, javaproperties.KeyValue):
                yield _Property(element.key, element.value, path, line)
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError as error:
        raise DataError(path, str(error), line) from None


class Properties:
    """Those of one feature in one configuration. `folder` stands in for Java's classpath."""

    def __init__(self, feature: Path, configuration: str | None, profile: str | None, folder: Path) -> None:
        names = ["chorus", feature.stem, *([f"{feature.stem}-{configuration}"] if configuration else [])]
        beside = [place / f"{name}.properties" for place in (feature.parent, feature.parent / "conf") for name in names]
        found = [entry for path in (folder / "chorus.properties", *beside) if path.is_file() for entry in _read(path)]
        self._entries = {entry.key: entry for entry in found}
        self.has_profile = any(key.startswith(f"profiles.{profile}.") for key in self._entries)
        for group, name in (("configurations", configuration), ("profiles", profile)):
            if name:
                self._entries |= self._under(f"{group}.{name}.")

    def _under(self, prefix: str) -> dict[str, _Property]:
        return {key.removeprefix(prefix): entry for key, entry in self._entries.items() if key.startswith(prefix)}

    def settings(self, warn: Callable[[str], None]) -> Settings:
        settings = Settings(context={name: entry.value for name, entry in self._under("context.").items()})
        for name, entry in self._under("websockets.").items():
            match name.split(".", 1):
                case ["default", "port"]:
                    settings = replace(settings, port=entry.number(0, 65535))
                case ["default", "stepTimeoutSeconds"]:
                    settings = replace(settings, step_timeout=entry.number(1, _LONGEST_WAIT))
                case ["default", "clientConnectTimeoutSeconds"]:
                    settings = replace(settings, connect_timeout=entry.number(1, _LONGEST_WAIT))
                case ["default", "scope"]:
                    settings = replace(settings, scope=entry.value.strip().upper())
                    if settings.scope not in ("FEATURE", "SCENARIO"):
                        raise entry.refuse("FEATURE or SCENARIO")
                case _:
                    hint = did_you_mean(f"websockets.{name}", [_SERVER + key for key in _SERVER_KEYS])
                    warn(f"{entry.path}:{entry.line}: the property {entry.key} has no effect. {hint}".strip())
        return settings
