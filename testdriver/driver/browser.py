"""Executors that dial in over a WebSocket: `chromium`, `chromium:PAGE` and `ws:COMMAND`."""

import re
from pathlib import Path

from testdriver.driver.executor import Executor
from testdriver.files.locations import bundled
from testdriver.transport.chromium import BrowserLink, Page, find_browser
from testdriver.transport.dialer import PAGE_PREFIX, URL_VARIABLE, check_dialer, start_dialer
from testdriver.transport.link import Link
from testdriver.transport.websocket_link import WebSocketLink


def browser_executor(text: str) -> Executor:
    """Raises UserError if it needs a browser and there is none."""
    dialer = text.removeprefix("ws:")
    if text.startswith("chromium"):
        find_browser()

    def open_bundled_page(executor: Executor) -> Link:
        # Served from the parent folder, so that it can import the Node executor's files.
        page = Page("/browser/index.html", bundled("executors"))
        return WebSocketLink(lambda url: BrowserLink(page, {URL_VARIABLE: url}, executor.environment))

    def open_own(executor: Executor) -> Link:
        def start(url: str) -> Link:
            check_dialer(dialer, executor.folder or Path())
            return start_dialer(dialer, url, executor.folder or Path(), executor.environment)

        return WebSocketLink(start, tuple(re.findall(f"^{PAGE_PREFIX}(https?://[^/?#]+)", dialer)))

    return Executor(text, "", connect=open_bundled_page if text == "chromium" else open_own)
