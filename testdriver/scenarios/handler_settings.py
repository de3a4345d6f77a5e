"""What the properties `processes.NAME.KEY` and `selenium.NAME.KEY` say."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.commands import join_words
from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean, shorten
from testdriver.scenarios.model import DEFAULT, FEATURE, SCENARIO, BrowserSettings, ProcessSettings

LONGEST_WAIT = 2**31 - 1
_PROCESS_KEYS = [
    *("pathToExecutable", "args", "mainclass", "classpath", "jvmargs", "jre", "scope", "enabled"),
    *("processCheckDelay", "readTimeoutSeconds", "terminateWaitTime"),
    *("logging", "stdOutMode", "stdErrMode", "logDirectory", "appendToLogs", "createLogDir"),
]
_BROWSER_KEYS = ["driverType", "chromeDriver.arguments", "scope"]
_LOCAL_BROWSER = "the local Chromium is used"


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
        """The one that it is, in any case."""
        for choice in choices:
            if choice.lower() == self.value.strip().lower():
                return choice
        raise self.refuse(" or ".join(choices))

    def has_no_effect(self, hint: str) -> str:
        return f"{self.path}:{self.line}: the property {self.key} has no effect. {hint}".strip()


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


def _groups(entries: Mapping[str, Property]) -> dict[str, _Group]:
    """By name. Each has what `default` has, unless it says otherwise."""
    groups: dict[str, dict[str, Property]] = defaultdict(dict, {DEFAULT: {}})
    for dotted, entry in entries.items():
        name, _, key = dotted.partition(".")
        groups[name][key] = entry
    return {name: _Group(groups[DEFAULT] | group) for name, group in groups.items()}


def _command(group: _Group, folder: Path) -> str:
    if executable := group.text("pathToExecutable"):
        beside = folder / executable
        words = [str(beside.absolute()) if beside.is_file() or Path(executable).name != executable else executable]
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


def process_settings(
    entries: Mapping[str, Property], folder: Path, warn: Callable[[str], None]
) -> dict[str, ProcessSettings]:
    """`entries` are those under `processes.`, and `folder` is the feature's."""
    for dotted, entry in entries.items():
        if (key := dotted.partition(".")[2]) not in _PROCESS_KEYS:
            warn(entry.has_no_effect(did_you_mean(key, _PROCESS_KEYS)))
    return {name: _process(group, folder) for name, group in _groups(entries).items()}


def browser_settings(entries: Mapping[str, Property], warn: Callable[[str], None]) -> dict[str, BrowserSettings]:
    """`entries` are those under `selenium.`."""
    for dotted, entry in entries.items():
        key = dotted.partition(".")[2]
        if key.startswith("remoteWebDriver") or (key == "driverType" and entry.value.strip().upper() != "CHROME"):
            warn(entry.has_no_effect(f"There is no other driver and no remote grid: {_LOCAL_BROWSER}."))
        elif key not in _BROWSER_KEYS:
            warn(entry.has_no_effect(did_you_mean(key, _BROWSER_KEYS)))

    def flags(group: _Group) -> tuple[str, ...]:
        # ChromeDriver lets the dashes be left out.
        return tuple(f"--{word.lstrip('-')}" for word in group.text("chromeDriver.arguments").split())

    return {name: BrowserSettings(flags(group), group.scope()) for name, group in _groups(entries).items()}
