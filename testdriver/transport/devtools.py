"""A headless Chromium that takes orders, through the Chrome DevTools Protocol."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from testdriver.core.errors import UserError
from testdriver.transport.chromium import BrowserLink, Page
from testdriver.transport.link import Ended, Stderr
from testdriver.transport.process import describe_status

DEVTOOLS_FLAG = "--remote-debugging-port=0"
_POLL_SECONDS = 0.05
# A page that is kept for the Back button would hold on to its WebSockets after it was left.
_FLAGS = (DEVTOOLS_FLAG, "--disable-back-forward-cache")
_AFTER_LOAD = """new Promise((resolve) => {
  const soon = () => setTimeout(() => resolve(WebSocket.prototype));
  document.readyState === "complete" ? soon() : addEventListener("load", soon);
})"""
_ANY_IS_LIVE = """function () {
  return this.some((socket) => { try { return socket.readyState <= WebSocket.OPEN; } catch { return false; } });
}"""


class BrowserError(UserError):
    """The browser could not carry out an order."""


class _DevTools:
    """A connection to a browser that was started with DEVTOOLS_FLAG. After `attach`, orders go to that tab."""

    def __init__(self, socket: ClientConnection) -> None:
        self.has_loaded = False
        self._socket = socket
        self._session: dict[str, str] = {}
        self._ids = count(1)

    @classmethod
    async def connect(cls, link: BrowserLink, check: Callable[[], None] = lambda: None) -> "_DevTools":
        """Wait until the browser listens. Another task must be reading `link`. `check` may raise to end the wait."""
        while not (address := link.devtools_address):
            check()
            await asyncio.sleep(_POLL_SECONDS)
        try:
            return cls(await connect(address, proxy=None, max_size=None, ping_interval=None, open_timeout=None))
        except (OSError, WebSocketException) as error:
            raise BrowserError(f"cannot reach the browser: {error}") from None

    async def attach(self, tab: dict[str, Any]) -> None:
        self._session = {}
        attached = await self.order("Target.attachToTarget", targetId=tab["targetId"], flatten=True)
        self._session = {"sessionId": attached["sessionId"]}

    async def order(self, method: str, **parameters: Any) -> dict[str, Any]:
        number = await self._send(method, parameters)
        while (message := await self._receive()).get("id") != number:
            pass
        if "error" in message:
            raise BrowserError(f"the browser refused: {message['error'].get('message')}")
        return dict(message["result"])

    async def until_loaded(self) -> None:
        while not self.has_loaded:
            await self._receive()

    def close(self) -> None:
        self._socket.transport.abort()

    async def _send(self, method: str, parameters: dict[str, Any]) -> int:
        number = next(self._ids)
        # The answer is always awaited, and that tells of a lost connection.
        with suppress(WebSocketException):
            await self._socket.send(json.dumps({"id": number, "method": method, "params": parameters} | self._session))
        return number

    async def _receive(self) -> dict[str, Any]:
        try:
            message: dict[str, Any] = json.loads(await self._socket.recv())
        except WebSocketException:
            raise BrowserError("the browser has gone") from None
        if message.get("method") == "Page.loadEventFired":
            self.has_loaded = True
        elif message.get("method") == "Page.javascriptDialogOpening":
            # Nobody is there to close it, and the page waits until it is.
            await self._send("Page.handleJavaScriptDialog", {"accept": True})
        return message


async def has_websocket(link: BrowserLink) -> bool:
    """Whether a page of this browser, once it has loaded, has a WebSocket that is open or opening."""
    with closing(await _DevTools.connect(link)) as tools:
        targets = (await tools.order("Target.getTargets"))["targetInfos"]
        for tab in (target for target in targets if target["type"] == "page"):
            await tools.attach(tab)
            prototype = (await tools.order("Runtime.evaluate", expression=_AFTER_LOAD, awaitPromise=True))["result"]
            sockets = (await tools.order("Runtime.queryObjects", prototypeObjectId=prototype.get("objectId")))[
                "objects"
            ]
            answer = await tools.order(
                "Runtime.callFunctionOn", objectId=sockets["objectId"], functionDeclaration=_ANY_IS_LIVE
            )
            if answer["result"].get("value") is True:
                return True
    return False


class SteeredBrowser:
    """A browser with one tab. Await `connect` first, and end with `close`. `on_line` hears the page's console."""

    def __init__(self, flags: Sequence[str], on_line: Callable[[str], None]) -> None:
        self.link = BrowserLink(Page("about:blank"), {}, {}, [*flags, *_FLAGS])
        self._on_line = on_line
        self._status: int | None = None
        self._cleanup = ExitStack()
        self._watching = asyncio.create_task(self._watch())

    async def connect(self) -> None:
        self._tools = await _DevTools.connect(self.link, self._check_alive)
        self._cleanup.callback(self._tools.close)
        await self._tools.attach(await self._tools.order("Target.createTarget", url="about:blank"))
        await self._tools.order("Page.enable")

    async def navigate(self, url: str) -> None:
        """Returns once the page has loaded."""
        await self._leave_page()
        answer = await self._tools.order("Page.navigate", url=url)
        if problem := answer.get("errorText"):
            raise BrowserError(f"cannot load {url}: {problem}")
        # A move within the page has no loader, and loads nothing.
        if "loaderId" in answer:
            await self._tools.until_loaded()

    async def refresh(self) -> None:
        await self._leave_page()
        await self._tools.order("Page.reload")
        await self._tools.until_loaded()

    async def url(self) -> str:
        history = await self._tools.order("Page.getNavigationHistory")
        return str(history["entries"][history["currentIndex"]]["url"])

    async def returns_false(self, script: str) -> bool:
        """Runs it as the body of a function, as WebDriver does, and awaits a promise that it returns."""
        expression = f"(async () => await (function () {{{script}\n}}).call(window) === false)()"
        answer = await self._tools.order("Runtime.evaluate", expression=expression, awaitPromise=True)
        if details := answer.get("exceptionDetails"):
            thrown = details.get("exception", {})
            raise BrowserError(f"the script threw {thrown.get('description') or thrown.get('value')}")
        return answer["result"].get("value") is True

    async def close(self) -> None:
        self._watching.cancel()
        self._read_console()
        self._cleanup.close()
        await asyncio.to_thread(self.link.close)

    async def _leave_page(self) -> None:
        # Events come in order, so after this answer none about an earlier load is on its way.
        await self._tools.order("Page.enable")
        self._read_console()
        self._tools.has_loaded, self.link.uncaught = False, ""

    def _check_alive(self) -> None:
        if self._status is not None:
            raise BrowserError(f"the browser {describe_status(self._status)}")

    async def _watch(self) -> None:
        while self._status is None:
            self._read_console()
            await asyncio.sleep(_POLL_SECONDS)

    def _read_console(self) -> None:
        for event in self.link.receive(0) if self._status is None else ():
            if isinstance(event, Stderr):
                for line in event.data.decode(errors="replace").splitlines():
                    self._on_line(line)
            elif isinstance(event, Ended):
                self._status = event.status
