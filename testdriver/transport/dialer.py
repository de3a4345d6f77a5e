"""Starts something that will dial in to one of our WebSocket servers: a command, or a page in a browser."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.transport.chromium import BrowserLink, find_browser, locate_page
from testdriver.transport.link import Link
from testdriver.transport.process import ProcessLink

URL_VARIABLE = "TESTDRIVER_URL"
PAGE_PREFIX = "chromium:"


def check_dialer(text: str, folder: Path) -> None:
    """Raises UserError for what cannot work, before anything is started."""
    if text.startswith(PAGE_PREFIX):
        find_browser()
        locate_page(text.removeprefix(PAGE_PREFIX), folder)
    elif re.fullmatch(r"https?://\S+|\S+\.html?", text):
        raise UserError(f"'{text}' is a page, not a command", f"Write {PAGE_PREFIX}{text} to open it in a browser.")
    elif not text.strip():
        raise UserError("the command is empty")


def start_dialer(
    text: str, url: str, folder: Path, environment: Mapping[str, str], browser_flags: Sequence[str] = ()
) -> Link:
    """The link only tells what it prints and when it ends. Closing the link stops it."""
    if text.startswith(PAGE_PREFIX):
        page = locate_page(text.removeprefix(PAGE_PREFIX), folder)
        return BrowserLink(page, {URL_VARIABLE: url}, environment, browser_flags)
    # Faults are injected at our end, where they are recorded; a client of ours would add its own.
    return ProcessLink(text, folder, {"WS_FAILURE_MODEL": "", **environment, URL_VARIABLE: url})
