"""The process behind an `http` executor: it reads tests, asks the service over one connection, and writes replies."""

import base64
import http.client
import os
import select
import socket
import ssl
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn
from urllib.parse import SplitResult, unquote, urlsplit

from testdriver.core.exactjson import dumps, loads, loads_as_written
from testdriver.core.paths import parse_path, value_at
from testdriver.core.replies import Reply
from testdriver.core.results import MISSING
from testdriver.core.text import shorten, show_value
from testdriver.driver.executors.each import read_output
from testdriver.driver.executors.http import TABLE_VARIABLE, Http, Request, with_variables
from testdriver.driver.executors.kinds import executor_from_json
from testdriver.driver.executors.placeholders import Unusable
from testdriver.driver.executors.servers import link_variable, port_variable
from testdriver.driver.replies.protocol import MAX_LINE_BYTES
from testdriver.transport.link import CANNOT_START

_REASON_CHARACTERS, _DETAIL_BYTES = 400, 4000
# How long after the end of a connection its reset may come.
_RESET_SECONDS = 0.1
_WITHOUT_BODY = (http.HTTPStatus.NO_CONTENT, http.HTTPStatus.RESET_CONTENT)


def _address(url: SplitResult) -> tuple[str, int | None]:
    """The host and the port. A host without a port may be the name of one of the project's links or programs."""
    host = url.hostname or ""
    if url.port is None and (link := os.environ.get(link_variable(host))):
        return "127.0.0.1", urlsplit(link).port
    if url.port is None and (port := os.environ.get(port_variable(host))):
        return "127.0.0.1", int(port)
    return host, url.port


class _Unread(ConnectionError):
    """The server reset the connection before the first byte of a response.

    A server may close a kept connection at any time. If it had not read the request, its system sends a reset.
    """


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **keywords: Any) -> None:
        super().__init__(sock, *arguments, **keywords)
        self._socket = sock

    def begin(self) -> None:
        try:
            # The plain socket is asked first, since TLS would report a reset as an ordinary end.
            has_ended = not (socket.socket.recv(self._socket, 1, socket.MSG_PEEK) and self.fp.peek(1))
        except ConnectionError as error:
            raise _Unread(error.strerror) from None
        if has_ended:
            time.sleep(_RESET_SECONDS)
            if code := self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise _Unread(os.strerror(code))
        super().begin()
        # http.client skips only the status 100. After another interim one, the next test would get the real response.
        while http.HTTPStatus.PROCESSING <= self.status < http.HTTPStatus.OK:
            self.headers = None  # type: ignore[assignment]
            super().begin()


class Client:
    """Keeps its connection alive. It sends a request again only if the server has left it unread on a kept one."""

    def __init__(self, table: Http) -> None:
        self._table = table
        url = urlsplit(with_variables(table.origin, os.environ))
        if url.scheme not in ("http", "https"):
            raise ValueError("it must start with http:// or https://")
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        self._connection = kind(*_address(url))
        self._connection.response_class = _Response
        self._prefix = url.path.rstrip("/")
        self.name = url.netloc.rpartition("@")[2]
        self._login: dict[str, bytes] = {}
        if url.username:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}"
            self._login["Authorization"] = b"Basic " + base64.b64encode(login.encode())

    def connect(self) -> None:
        self._connection.close()
        self._connection.connect()

    def reply_to(self, test: dict[str, Any]) -> Reply:
        try:
            request = self._table.request_for(test, os.environ)
            with self._response_to(request) as response:
                return self._reply_for(request, response)
        except Unusable as problem:
            return {"unusable": str(problem)}
        except ConnectionRefusedError:
            return {"unusable": f"nothing listens at {self.name}"}
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            cause = shorten(str(error) or repr(error), _REASON_CHARACTERS)
            return {"crashed": f"{self.name} gave no whole response: {cause}"}

    def _response_to(self, request: Request) -> http.client.HTTPResponse:
        # An idle connection has something to read only if the server has closed it.
        if self._connection.sock and not select.select([self._connection.sock], [], [], 0)[0]:
            with suppress(_Unread):
                return self._ask(request)
        self.connect()
        return self._ask(request)

    def _ask(self, request: Request) -> http.client.HTTPResponse:
        headers = self._login | request.headers
        try:
            self._connection.request(request.method, self._prefix + request.target, request.body, headers)
        except (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError) as error:
            raise _Unread(error.strerror) from None
        return self._connection.getresponse()

    def _body_of(self, response: http.client.HTTPResponse) -> bytes:
        body = response.read(MAX_LINE_BYTES)
        if len(body) == MAX_LINE_BYTES:
            self._connection.close()
            raise Unusable(f"the response is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        # With a size, `read` takes a cut body for a whole one.
        if response.length:
            raise http.client.IncompleteRead(body, response.length)
        return body

    def _reply_for(self, request: Request, response: http.client.HTTPResponse) -> Reply:
        body, table = self._body_of(response), self._table
        if 200 <= response.status < 300:
            has_body = request.method != "HEAD" and response.status not in _WITHOUT_BODY
            content = {"body": self._content(body, response)} if has_body else {}
            return {"result": self._parts_of(response) | content if table.also else content.get("body")}
        said = body[:_DETAIL_BYTES].decode(errors="replace").strip()
        if response.status in table.reject:
            return {"rejected": str(response.status), "error_detail": said}
        said = shorten(said, _REASON_CHARACTERS)
        # With that status, a proxy says that the server behind it gave no response.
        key = "crashed" if response.status == http.HTTPStatus.BAD_GATEWAY else "unusable"
        return {key: f"the status is {response.status}, which is not in `reject`: {said or response.reason}"}

    def _parts_of(self, response: http.client.HTTPResponse) -> dict[str, Any]:
        parts = {name: response.status if name == "status" else response.getheader(name) for name in self._table.also}
        return {name: part for name, part in parts.items() if part is not None}

    def _content(self, body: bytes, response: http.client.HTTPResponse) -> Any:
        table, headers = self._table, response.headers
        is_json = table.result or headers.get_content_subtype().rpartition("+")[2] == "json"
        form = table.response or ("json" if is_json else "bytes")
        if form != "json" and (charset := headers.get_content_charset()) and table.response != "bytes":
            try:
                return body.decode(charset)
            except (LookupError, UnicodeError) as error:
                raise Unusable(f"the response is not in its charset: {error}") from None
        value = read_output(body, form, "response")
        found = value_at(value, parse_path(table.result)) if table.result else value
        if found is MISSING:
            raise Unusable(f"the response has no '{table.result}': {show_value(value, 200)}")
        return found


def _give_up(problem: str) -> NoReturn:
    print(problem, file=sys.stderr)
    sys.exit(CANNOT_START)


def _started(table: Http) -> Client:
    for name in table.variables_read:
        if not os.environ.get(name):
            _give_up(f"the variable '{name}' is not set")
    try:
        client = Client(table)
        client.connect()
    except ssl.SSLCertVerificationError as error:
        _give_up(f"its certificate is not trusted: {error.verify_message}. SSL_CERT_FILE can name one to trust")
    except ssl.SSLError as error:
        _give_up(f"it does not speak HTTPS: {error.reason or error}")
    except (ValueError, http.client.InvalidURL) as error:
        _give_up(f"its URL is not valid: {error}")
    except OSError as error:
        _give_up(f"{client.name}: {error.strerror or error}. Start the service, or name it in [programs]")
    return client


def main() -> None:
    table = executor_from_json(loads(os.environ[TABLE_VARIABLE].encode()))
    assert isinstance(table, Http)
    client = _started(table)
    for line in sys.stdin.buffer:
        if line.startswith(b"#EXIT"):
            return
        if line.startswith(b"#VERSION"):
            reply = {"platform": client.name, "platformVersion": "unknown"}
        elif line.lstrip().startswith(b"{"):
            test = loads_as_written(line)
            reply = {"label": test["label"], **client.reply_to(test)}
        else:
            continue
        sys.stdout.buffer.write(dumps(reply) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
