"""Keeps the publisher's machine out of a site: its paths, command lines and variables."""

import re
from pathlib import Path

from testdriver.record.reader import Record, Section

# Any other text with slashes may be a JSON pointer or a part of a URL.
_FOLDERS = re.compile(
    r"""(?<![\w.])(?:file://)?(?:/(?:home|Users|root|tmp|var|private|usr|opt|mnt|srv|builds|github)/|[A-Za-z]:\\)
    (?:[^\s'"():/\\]*[/\\])*""",
    re.VERBOSE,
)
# A shorter value, such as `1` or `UTC`, turns up in any text.
_SHORTEST_SECRET = 6


class Redactor:
    """Puts `…` for what is private in one section's texts. A `verbatim` one changes nothing."""

    def __init__(self, record: Record, section: Section, verbatim: bool) -> None:
        info, executor = section.info, section.info.executor
        environment = executor.get("environment", {})
        self.verbatim = verbatim
        self._folders = _spellings([record.settings.folder, executor.get("folder", ""), environment.get("HOME", "")])
        self._folders += _spellings([str(Path.home())])
        # One word is a program's name, which its messages may well hold.
        commands = [line for line in (info.command, executor.get("setup", "")) if " " in line]
        self._secrets = _longest_first([*commands, *environment.values()])

    def value(self, text: str) -> str:
        """An answer is changed as little as can be, since it is evidence."""
        for folder in () if self.verbatim else self._folders:
            # In JSON, the backslashes of a Windows path are doubled.
            text = text.replace(folder.replace("\\", "\\\\"), "…").replace(folder, "…")
        return text

    def message(self, text: str) -> str:
        if self.verbatim:
            return text
        for secret in self._secrets:
            text = text.replace(secret, "…")
        return _FOLDERS.sub("…/", self.value(text))


def _spellings(folders: list[str]) -> list[str]:
    """A Windows path also turns up with forward slashes, and with its backslashes escaped."""
    return _longest_first([folder.replace("\\", slash) for folder in folders for slash in ("\\", "/", "\\\\")])


def _longest_first(texts: list[str]) -> list[str]:
    return sorted((text for text in texts if len(text) >= _SHORTEST_SECRET), key=len, reverse=True)
