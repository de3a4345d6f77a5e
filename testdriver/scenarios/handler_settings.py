"""What the properties `processes.NAME.KEY` and `selenium.NAME.KEY` say."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.commands import join_words
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean, shorten
from testdriver.scenarios.model import DEFAULT, FEATURE, SCENARIO, BrowserSettings, ProcessSettings, Tell

LONGEST_WAIT = 2**31 - 1
_NOT_FOR_THE_SYSTEM = re.compile("[\0\ud800-\udfff]")
_PROCESS_KEYS = [
    *("pathToExecutable", "args", "mainclass", "classpath", "jvmargs", "jre", "scope", "enabled"),
    *("processCheckDelay", "readTimeoutSeconds", "terminateWaitTime"),
    *("logging", "stdOutMode", "stdErrMode", "logDirectory", "appendToLogs", "createLogDir"),
]
_BROWSER_KEYS = ["driverType", "chromeDriver.arguments", "scope"]
# Chorus has these too. They set up Remoting, a debugger or a driver, none of which is used here.
_UNUSED_PROCESS_KEYS = ["remotingPort", "debugPort"]
_UNUSED_BROWSER_KEYS = [
    *("driverLogLevel", "edgeDriver.arguments", "webDriverFactoryClass"),
    *("remoteWebDriver.URL", "remoteWebDriver.browserType"),
]


@dataclass(frozen=True)
class Property:
    """One line of a properties file."""

    key: str
    value: str
    path: Path
    line: int

    def refuse(self, wanted: str) -> DataError:
        return DataError(self.path, f"{self.key} must be {wanted}, not '{shorten(self.value, 80)}'", self.line)

    def number(self, least: int, most: int) -> int:
        text = self.value.strip()
        digits = text.removeprefix("-")
        if not (digits.isdecimal() and len(digits) <= 10 and least <= int(text) <= most):
            raise self.refuse(f"a whole number from {least} to {most}")
        return int(text)

    def choice(self, *choices: str) -> str:
        """Return the choice that the value names, in any letter case."""
        for choice in choices:
            if choice.lower() == self.value.strip().lower():
                return choice
        raise self.refuse(" or ".join(choices))

    def doubt(self, cause: str, remedy: str) -> Doubt:
        return Doubt(f"{self.path}:{self.line}", cause, remedy)

    def unknown(self, hint: str) -> Doubt:
        """The doubt about a key that nothing reads. The test would run in another way than its author meant."""
        return self.doubt(f"the property {self.key} is unknown, and has no effect", hint or "Remove the line.")


class _Group(dict[str, Property]):
    """The properties of one process or browser, by key."""

    def text(self, key: str) -> str:
        return self[key].value.strip() if key in self else ""

    def number(self, key: str, default: int, least: int = 0) -> int:
        return self[key].number(least, LONGEST_WAIT) if key in self else default

    def flag(self, key: str, default: bool) -> bool:
        return self[key].choice("true", "false") == "true" if key in self else default

    def scope(self) -> str | None:
        return self["scope"].choice(FEATURE, SCENARIO) if "scope" in self else None


def known_key(key: str, keys: Sequence[str]) -> str | None:
    """Return the one of `keys` that this is, in any letter case."""
    return next((known for known in keys if known.lower() == key.lower()), None)


def _groups(entries: Mapping[str, Property], keys: list[str], unused: list[str], tell: Tell) -> dict[str, _Group]:
    """Sort the properties `NAME.KEY` by name. Each group also has those of `default` that it does not set itself."""
    groups: dict[str, dict[str, Property]] = defaultdict(dict, {DEFAULT: {}})
    for dotted, entry in entries.items():
        name, _, written = dotted.partition(".")
        group = groups[name]
        if key := known_key(written, keys):
            if _NOT_FOR_THE_SYSTEM.search(entry.value):
                raise entry.refuse("text that a command line can hold")
            group[key] = entry
        elif known_key(written, unused):
            tell(f"{entry.path}:{entry.line}: the property {entry.key} has no effect here")
        else:
            tell(entry.unknown(did_you_mean(written, keys)))
    return {name: _Group(groups[DEFAULT] | group) for name, group in groups.items()}


def _command(group: _Group, folder: Path) -> str:
    if executable := group.text("pathToExecutable"):
        beside = folder / executable
        is_path = Path(executable).name != executable or os.path.isfile(beside)  # noqa: PTH113 (it never raises)
        words = [str(beside.absolute()) if is_path else executable]
    elif main_class := group.text("mainclass"):
        java = str(Path(group.text("jre"), "bin", "java")) if group.text("jre") else "java"
        class_path = ["-classpath", group.text("classpath")] if group.text("classpath") else []
        words = [java, *group.text("jvmargs").split(), *class_path, main_class]
    else:
        return ""
    return join_words([*words, *group.text("args").split()])


def _is_logged(group: _Group, key: str) -> bool:
    if key not in group:
        return group.flag("logging", False)
    return group[key].choice("FILE", "INLINE", "CAPTURED", "CAPTUREDWITHLOG") in ("FILE", "CAPTUREDWITHLOG")


def _process(group: _Group, folder: Path) -> ProcessSettings:
    return ProcessSettings(
        command=_command(group, folder),
        scope=group.scope(),
        is_enabled=group.flag("enabled", True),
        check_delay=max(0, group.number("processCheckDelay", 500, least=-1)) / 1000,
        read_timeout=group.number("readTimeoutSeconds", 10),
        end_timeout=group.number("terminateWaitTime", 30),
        logs_stdout=_is_logged(group, "stdOutMode"),
        logs_stderr=_is_logged(group, "stdErrMode"),
        log_folder=Path(group.text("logDirectory") or folder / "logs"),
        appends_to_logs=group.flag("appendToLogs", False),
        makes_log_folder=group.flag("createLogDir", True),
    )


def process_settings(entries: Mapping[str, Property], folder: Path, tell: Tell) -> dict[str, ProcessSettings]:
    """Read the properties under `processes.`. `folder` is the feature's."""
    groups = _groups(entries, _PROCESS_KEYS, _UNUSED_PROCESS_KEYS, tell)
    return {name: _process(group, folder) for name, group in groups.items()}


def _browser(group: _Group) -> BrowserSettings:
    # ChromeDriver lets the dashes be left out.
    flags = tuple(f"--{word.lstrip('-')}" for word in group.text("chromeDriver.arguments").split())
    if group.text("driverType").upper() in ("", "CHROME"):
        return BrowserSettings(flags, group.scope())
    driver = group["driverType"]
    cause = f"the driver {driver.value.strip()} was asked for, but the steps ran in the local Chromium"
    return BrowserSettings(flags, group.scope(), driver.doubt(cause, f"If that will do, set {driver.key}=CHROME"))


def browser_settings(entries: Mapping[str, Property], tell: Tell) -> dict[str, BrowserSettings]:
    """Read the properties under `selenium.`."""
    groups = _groups(entries, _BROWSER_KEYS, _UNUSED_BROWSER_KEYS, tell)
    return {name: _browser(group) for name, group in groups.items()}
