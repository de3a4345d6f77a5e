"""A page in a headless Chromium of its own, with a fresh profile."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from testdriver.core.errors import UserError
from testdriver.transport.link import Ended, Event, Stderr
from testdriver.transport.process import ProcessLink
from testdriver.transport.system import system

BROWSER_VARIABLE = "TESTDRIVER_BROWSER"
# Chrome comes first: on Ubuntu 24.04, AppArmor allows its sandbox but not that of a downloaded Chromium.
_PROGRAMS = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge")
_FLAGS = (
    "--headless",
    "--enable-logging=stderr",
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-background-timer-throttling",
    "--password-store=basic",
    "--use-mock-keychain",
)
_CONSOLE = re.compile(rb"\[[^\]]*:CONSOLE[^\]]*\] ")
_LOG_LINE = re.compile(rb"\[[\d:/.]+:[A-Z]+\d*:[^\]]*\] ")
_DEVTOOLS_LINE = re.compile(rb"DevTools listening on (ws://\S+)")
_KEPT_BYTES = 2000


@dataclass(frozen=True)
class Page:
    """A URL; or, with `root`, a URL path in that folder."""

    address: str
    root: Path | None = None


def find_browser() -> list[str]:
    """The start of a command line. Raises UserError."""
    if setting := os.environ.get(BROWSER_VARIABLE, "").strip():
        try:
            words = [setting] if shutil.which(setting) else system.split_line(setting)
        except ValueError as error:
            raise UserError(f"{BROWSER_VARIABLE} is not a command line: {error}") from None
        if not shutil.which(words[0]):
            raise UserError(f"{BROWSER_VARIABLE} names '{words[0]}', which is not a program")
        return words
    for program in filter(None, map(shutil.which, (*_PROGRAMS, *system.BROWSER_PLACES))):
        return [program]
    raise UserError("no Chromium or Chrome is on PATH", f"Install one, or set {BROWSER_VARIABLE} to its path.")


def locate_page(text: str, folder: Path) -> Page:
    """`text` is a URL, or a file with an optional `?query`. Raises UserError."""
    if text.startswith(("http://", "https://")):
        try:
            urlsplit(text)
        except ValueError as error:
            raise UserError(f"'{text}' is not a URL: {error}") from None
        return Page(text)
    name, mark, query = text.partition("?")
    file = folder / name
    if not file.is_file():
        raise UserError(f"the page {file} is not a file")
    return Page(f"/{quote(os.fsencode(file.name))}{mark}{query}", file.parent.absolute())


class BrowserLink:
    """A Link that takes no input. The page's console is its stderr, and `query` is added to the page's address.

    `uncaught` is the first error that the page threw. `devtools_address` is set once `receive` has seen the browser
    announce it. Chromium also writes that into its profile, but a snap has a private temporary folder.
    """

    def __init__(
        self, page: Page, query: Mapping[str, str], environment: Mapping[str, str], flags: Sequence[str] = ()
    ) -> None:
        with ExitStack() as stack:
            parts = urlsplit(page.address)
            if page.root:
                from testdriver.transport.page_server import PageServer

                server = PageServer(page.root)
                stack.callback(server.close)
                parts = parts._replace(scheme="http", netloc=server.authority)
            url = parts._replace(query="&".join(filter(None, [parts.query, urlencode(query)]))).geturl()
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="td-", ignore_cleanup_errors=True))
            # Chromium refuses to run as root with its sandbox on.
            sandbox = ["--no-sandbox"] if system.is_root() else []
            command = [*find_browser(), *_FLAGS, *sandbox, *flags, f"--user-data-dir={scratch}", url]
            # A browser that is killed leaves files in these places, whatever its profile is.
            places = {"TMPDIR": scratch, "BREAKPAD_DUMP_LOCATION": scratch}
            self._process = ProcessLink(command, environment={**places, **environment})
            stack.callback(self._process.close)
            self._cleanup = stack.pop_all()
        self.uncaught = self.devtools_address = ""
        self._unfinished = self._chatter = b""
        self._in_console = False

    def send(self, lines: bytes) -> None:
        self._process.send(lines)

    def end_input(self) -> None:
        self._process.end_input()

    def receive(self, seconds: float) -> list[Event]:
        events: list[Event] = []
        for event in self._process.receive(seconds):
            if isinstance(event, Stderr):
                events += [Stderr(text)] if (text := self._console_text(event.data)) else []
            elif isinstance(event, Ended):
                # The browser's own log is noise, unless it says why the browser gave up.
                events += [Stderr(self._chatter), event] if event.status else [event]
        return events

    def close(self) -> None:
        self._cleanup.close()

    def _console_text(self, data: bytes) -> bytes:
        *lines, unfinished = (self._unfinished + data).split(b"\n")
        self._unfinished = unfinished[:_KEPT_BYTES]
        kept = []
        for line in lines:
            if not self.devtools_address and (announced := _DEVTOOLS_LINE.match(line)):
                self.devtools_address = announced[1].decode()
                continue
            if _LOG_LINE.match(line):
                self._in_console = bool(_CONSOLE.match(line))
                line = _LOG_LINE.sub(b"", line, count=1)
            if self._in_console:
                # The page's address holds the server's token.
                kept.append(re.sub(rb"[?&]TESTDRIVER_URL=[^\s\"':]*", b"", line) + b"\n")
                if not self.uncaught and line.startswith(b'"Uncaught '):
                    self.uncaught = kept[-1].decode(errors="replace").strip()
            else:
                self._chatter = (self._chatter + line + b"\n")[-_KEPT_BYTES:]
        return b"".join(kept)
