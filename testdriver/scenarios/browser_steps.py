"""The steps of `Uses: Selenium`. They steer the local Chromium, with no WebDriver in between."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from testdriver.core.errors import UserError
from testdriver.core.text import show_value
from testdriver.files.reading import read_text
from testdriver.scenarios.builtin_steps import BuiltIn
from testdriver.scenarios.definitions import Definition
from testdriver.scenarios.model import DEFAULT, FEATURE, MAX_FILE_BYTES, SELENIUM, Feature, Tell
from testdriver.scenarios.server import StepServer
from testdriver.scenarios.status import Status, StepEnded
from testdriver.transport.devtools import SteeredBrowser

_NAME = r"([\w-]+)"
_URL_CHECK_SECONDS = 2
_POLL_SECONDS = 0.1


class Browsers:
    """The browsers of one feature. `scope` is that of a browser whose properties give none."""

    def __init__(self, feature: Feature, server: StepServer, tell: Tell) -> None:
        self.scope = FEATURE
        self._feature, self._server, self._tell = feature, server, tell
        self._open: dict[str, SteeredBrowser] = {}
        self._scopes: dict[str, str] = {}

    def steps(self) -> list[Definition]:
        return [
            self._step(".*open (Chrome)", self._start),
            self._step(f".*open the {_NAME} browser", self._start),
            self._step(f".*navigate (?:the {_NAME} browser )?to (.*)", self._navigate),
            self._step(f".*refresh the page(?: in the {_NAME} browser)?", self._refresh),
            self._step(f".*execute the script (.*) in the (?:{_NAME} )?browser", self._execute),
            self._step(f".*close the (?:{_NAME} )?browser", self._close),
            self._step(f".*the url (?:in the {_NAME} browser )?is (.*)", self._check_url, for_clients=False),
        ]

    async def end(self, scope: str) -> None:
        """Close the browsers of this scope."""
        for name in [name for name in self._open if self._scopes[name] == scope]:
            await self._close(name)

    def _step(self, pattern: str, order: Callable[..., Awaitable[None]], for_clients: bool = True) -> Definition:
        async def action(*arguments: str | None) -> None:
            seconds = self._feature.settings.step_timeout
            try:
                async with asyncio.timeout(seconds or None):
                    await order(*arguments)
            except TimeoutError:
                raise StepEnded(f"the browser took more than {seconds:g} s", Status.TIMEOUT) from None
            except UserError as error:
                raise StepEnded(str(error)) from None

        return BuiltIn(SELENIUM, pattern, action, for_clients)

    def _name(self, name: str | None) -> str:
        """No name means the one that was opened last."""
        if name not in self._open and (name or not self._open):
            raise StepEnded(f"the {name} browser is not open" if name else "no browser is open")
        return name or list(self._open)[-1]

    async def _start(self, name: str) -> None:
        if name in self._open:
            await self._close(name)
        settings = self._feature.settings.browsers.get(name) or self._feature.settings.browsers[DEFAULT]
        if settings.doubt:
            self._tell(settings.doubt)
        browser = SteeredBrowser(settings.flags, partial(self._server.add_output, name))
        try:
            await browser.connect()
        except BaseException:
            await browser.close()
            raise
        self._open[name], self._scopes[name] = browser, settings.scope or self.scope
        self._server.pages.append(browser.link)

    async def _close(self, name: str | None) -> None:
        browser = self._open.pop(self._name(name))
        self._server.pages.remove(browser.link)
        await browser.close()

    async def _navigate(self, name: str | None, url: str) -> None:
        await self._open[self._name(name)].navigate(url)

    async def _refresh(self, name: str | None) -> None:
        await self._open[self._name(name)].refresh()

    async def _execute(self, path: str, name: str | None) -> None:
        script = read_text(self._feature.path.parent / path, MAX_FILE_BYTES)
        if await self._open[self._name(name)].returns_false(script):
            raise StepEnded("the script returned false")

    async def _check_url(self, name: str | None, wanted: str) -> None:
        browser, deadline = self._open[self._name(name)], time.monotonic() + _URL_CHECK_SECONDS
        # A browser adds the slash after a host.
        while wanted not in (url := await browser.url(), url.removesuffix("/")):
            if time.monotonic() > deadline:
                raise StepEnded(f"the url is {show_value(url, 500)}")
            await asyncio.sleep(_POLL_SECONDS)
