"""Keeps the publisher's command lines and paths out of a site, which is more public than a report.

The record has already hidden secrets, the project's folder and the home folder.
"""

import os
import re
from pathlib import PureWindowsPath

from testdriver.core.mask import Mask
from testdriver.record.reader import Section

_PATH = re.compile(
    r"""(?<![\w.»/<])(?<!:(?=//))(?P<scheme>file://)?(?P<folders>(?:/|(?P<drive>[A-Za-z]:)[/\\]+)(?:[^\s'"():/\\]+[/\\]+)+)
    (?=(?P<file>[^\s'"():/\\]+\.[A-Za-z]\w{0,4}\b)?)""",
    re.VERBOSE,
)
# For a record from another machine, whose folders cannot be looked up here.
_USUAL_TOPS = re.compile(r"/(?:home|Users|root|tmp|var|private|usr|opt|mnt|srv|builds|github)/")


def _without_folders(found: re.Match[str]) -> str:
    """Other texts with slashes, such as the JSON pointer /items/0, stay."""
    top = found["folders"][: found["folders"].find("/", 1)]
    is_path = found["scheme"] or found["drive"] or found["file"] or _USUAL_TOPS.match(found["folders"])
    return "…/" if is_path or os.path.isdir(top) else found[0]  # noqa: PTH112


class Redactor:
    """Puts `…` for what is private in one section's texts. A `verbatim` one shows even the project's folder."""

    def __init__(self, section: Section, verbatim: bool) -> None:
        self.verbatim = verbatim
        self._section = section
        folder = section.info.executor.get("folder", "")
        is_elsewhere = folder.startswith("/") or PureWindowsPath(folder).drive
        self._own_folder = Mask({"…": folder} if is_elsewhere else {})
        self.changes_values = verbatim or bool(is_elsewhere)

    def value(self, text: str) -> str:
        """An answer is changed as little as can be, since it is evidence."""
        changed: str = self._section.mask.reveal_folders(text) if self.verbatim else self._own_folder.hide_folders(text)
        return changed

    def message(self, text: str) -> str:
        if self.verbatim:
            return self.value(text)
        # One word is a program's name, which its messages may well hold.
        if " " in (command := self._section.info.command):
            text = text.replace(command, "…")
        return _PATH.sub(_without_folders, self.value(text))
