"""Serves a page's folder on loopback, since a page opened as a file can load no modules and has no origin."""

import threading
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from testdriver.files.locations import bundled
from testdriver.transport.server_policy import ServerPolicy

SCRIPT_PATH = "/testdriver.js"
_SHUTDOWN_POLL_SECONDS = 0.02


class PageServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = root
        self.authority = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that is stopped leaves in mid-request."""


class _Handler(SimpleHTTPRequestHandler):
    server: PageServer
    disable_nagle_algorithm = True

    def send_head(self) -> Any:
        is_hidden = "/." in unquote(urlsplit(self.path).path)
        if is_hidden or not all(map(ServerPolicy().allows_host, self.headers.get_all("Host", []))):
            return self.send_error(HTTPStatus.FORBIDDEN)
        return super().send_head()

    def translate_path(self, path: str) -> str:
        self.directory = str(self.server.root)
        file = super().translate_path(path)
        if urlsplit(path).path == SCRIPT_PATH and not Path(file).exists():
            return str(bundled("executors") / "browser" / "testdriver.js")
        return file

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """The browser's console reports what is missing."""
