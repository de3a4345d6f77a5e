"""`http`: a service that gets one request for each test. This file makes the request; http_host.py sends it."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal
from urllib.parse import quote

from msgspec import Meta, Struct, field

from testdriver.core.commands import join_words
from testdriver.core.errors import KeyProblem
from testdriver.core.exactjson import dumps, dumps_as_written, loads_as_written
from testdriver.core.results import MISSING
from testdriver.core.secrets import NAMED_VARIABLE, Content
from testdriver.core.text import show_value
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.driver.executors.command import Command
from testdriver.driver.executors.placeholders import Unusable, as_bytes
from testdriver.driver.executors.shell_lines import print_bytes, quoted
from testdriver.transport.link import Link

TABLE_VARIABLE = "TESTDRIVER_HTTP"
_FIELD = re.compile(r"(?<!\$)\{([^{}\"]+)\}")
_REQUEST = re.compile(
    r"(?P<method>[A-Z]+|\{[^{}\"]+\}) +(?P<origin>https?://(?:\$\{\w+\}|[^\s/?#{}])+|\$\{\w+\})"
    r"(?P<target>(?:[/?]|(?=\{\+))(?:\{[^{}]+\}|[^\s#])*)?"
)
_NOT_IN_A_HEADER = re.compile(rb"[\x00-\x08\x0a-\x1f]")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_METHODS_WITHOUT_BODY = ("GET", "HEAD", "DELETE")
_FORM = b"application/x-www-form-urlencoded"
# What a URL may hold as it is. With `%` among them, what the user has escaped stays so.
_URL_SIGNS = "%/:?@!$&'()*+,;=[]"


class Request(Struct, frozen=True):
    """`target` is the path with the query."""

    method: str
    target: str
    headers: dict[str, bytes]
    body: bytes | None


def _field(test: Mapping[str, Any], name: str) -> Any:
    if name not in test:
        raise Unusable(f"the test has no field '{name}'; it has {', '.join(test)}")
    return test[name]


def _escaped(value: Any) -> str:
    text = quote(as_bytes(value), safe="")
    # A server would take these for steps in the path.
    return text.replace(".", "%2E") if text in (".", "..") else text


def _in_url(name: str, test: Mapping[str, Any]) -> str:
    """As in RFC 6570, `{+name}` keeps the signs that divide a URL, and `{name}` escapes them."""
    value = _field(test, name.removeprefix("+"))
    return quote(as_bytes(value), _URL_SIGNS) if name.startswith("+") else _escaped(value)


def _as_query(fields: Mapping[str, Any]) -> str:
    return "&".join(f"{_escaped(name)}={_escaped(value)}" for name, value in fields.items())


def _texts_in(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _texts_in(item)


def _filled(template: Any, test: Mapping[str, Any], variables: Mapping[str, str]) -> Any:
    """The template with the field's value, of whatever type, in place of each text that is a placeholder."""
    if isinstance(template, dict):
        return {key: _filled(item, test, variables) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, test, variables) for item in template]
    if not isinstance(template, str):
        return template
    placeholder = _FIELD.fullmatch(template)
    return _field(test, placeholder[1]) if placeholder else with_variables(template, variables)


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    return NAMED_VARIABLE.sub(lambda found: variables[found[1]], text)


def _header_value(name: str, template: str, test: Mapping[str, Any], variables: Mapping[str, str]) -> bytes | None:
    """None if the test has no value for one of its fields."""
    # Every second piece is the name of a field.
    pieces = _FIELD.split(template)
    if any(test.get(field) is None for field in pieces[1::2]):
        return None
    pieces[1::2] = [test[field] for field in pieces[1::2]]
    pieces[::2] = [with_variables(text, variables) for text in pieces[::2]]
    value = b"".join(map(as_bytes, pieces))
    if _NOT_IN_A_HEADER.search(value):
        raise Unusable(f"the header {name} cannot hold a line break or another control character")
    return value


def _as_body(value: Any, *, is_a_field: bool, is_form: bool) -> tuple[bytes, bytes]:
    """Its content type and its bytes. A field that is the whole body is sent as it is, if it holds text or bytes."""
    if isinstance(value, str):
        return b"text/plain; charset=utf-8", as_bytes(value)
    as_json = dumps_as_written(value)
    if is_a_field and (content := as_bytes(value)) != as_json:
        return b"application/octet-stream", content
    if is_form and isinstance(value, dict):
        return _FORM, _as_query(value).encode()
    return b"application/json", as_json


class Http(Executor, frozen=True):
    """A method and a URL, such as `POST http://127.0.0.1:8080/render`. The statuses in `reject` refuse the input."""

    http: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    # A placeholder, or a table with placeholders. By default, the input fields that the URL does not name.
    body: Any = None
    # How to read the response's body. By default its Content-Type decides.
    response: Literal["text", "json", "bytes"] | None = None
    # The path of the result in a response of JSON.
    result: str = ""
    # `status`, and names of headers. With any, the result is an object that has them and the `body`.
    also: tuple[str, ...] = ()
    reject: tuple[Annotated[int, Meta(ge=300, le=599)], ...] = ()

    def __post_init__(self) -> None:
        if not _REQUEST.fullmatch(self.http):
            hint = 'Write "POST http://api/{lang}/render", or "{method} http://api{+path}" if each test has its own.'
            raise KeyProblem(["http"], "`http` takes a method and a URL", hint)
        is_bare_text = isinstance(self.body, str) and not _FIELD.fullmatch(self.body)
        if is_bare_text or any(_FIELD.search(text) and not _FIELD.fullmatch(text) for text in _texts_in(self.body)):
            hint = 'Write body = "{text}" for the field itself, or body = { source = "{text}" } for JSON.'
            raise KeyProblem(["body"], "in `body`, a field must be a whole text, so that it can be escaped", hint)
        for key, names in (("headers", self.headers), ("also", self.also)):
            if wrong := [name for name in names if not _TOKEN.fullmatch(name) or name == "body"]:
                raise KeyProblem([key], f"{show_value(wrong[0])} is not the name of a header")
        if self.body is not None and not self.fields_read:
            raise KeyProblem(["body"], "neither `body` nor the URL names a field, so no test would reach the service")

    def key_contents(self) -> dict[str, Content]:
        return {"http": "address"}

    @property
    def _parts(self) -> re.Match[str]:
        parts = _REQUEST.fullmatch(self.http)
        assert parts
        return parts

    @property
    def origin(self) -> str:
        """The URL up to its path, with its variables still in it."""
        return self._parts["origin"]

    @property
    def fields_read(self) -> Sequence[str]:
        texts = [*_texts_in(self.body), self.http, *self.headers.values()]
        return [name.removeprefix("+") for text in texts for name in _FIELD.findall(text)]

    @property
    def variables_read(self) -> list[str]:
        return NAMED_VARIABLE.findall(" ".join([self.http, *self.headers.values(), *_texts_in(self.body)]))

    def request_for(self, test: Mapping[str, Any], variables: Mapping[str, str]) -> Request:
        """Raises Unusable."""
        parts = self._parts
        method = _filled(parts["method"], test, {})
        if not (isinstance(method, str) and _TOKEN.fullmatch(method)):
            raise Unusable(f"{show_value(method)} is not a method of HTTP")
        method, target = method.upper(), self._target(parts["target"] or "/", test, variables)
        values = {name: _header_value(name, template, test, variables) for name, template in self.headers.items()}
        headers = {name.title(): value for name, value in values.items() if value is not None}
        is_form = headers.get("Content-Type", b"").lower().startswith(_FORM)
        named = self.fields_read
        rest = {name: value for name, value in self.inputs.of_test(test).items() if name not in named}
        if isinstance(self.body, str):
            value, is_a_field = test.get(self.body[1:-1], MISSING), True
        elif self.body is not None:
            value, is_a_field = _filled(self.body, test, variables), False
        elif rest and method in _METHODS_WITHOUT_BODY:
            return Request(method, f"{target}{'&' if '?' in target else '?'}{_as_query(rest)}", headers, None)
        elif len(rest) == 1 and len(set(self.inputs.order) - set(named)) <= 1 and not is_form:
            (value,), is_a_field = rest.values(), True
        else:
            value, is_a_field = rest or MISSING, False
        if value is MISSING:
            return Request(method, target, headers, None)
        content_type, body = _as_body(value, is_a_field=is_a_field, is_form=is_form)
        return Request(method, target, {"Content-Type": content_type} | headers, body)

    def _target(self, template: str, test: Mapping[str, Any], variables: Mapping[str, str]) -> str:
        # Every second piece is the name of a field.
        pieces = _FIELD.split(template)
        pieces[1::2] = [_in_url(name, test) for name in pieces[1::2]]
        escaped = {name: _escaped(variables[name]) for name in NAMED_VARIABLE.findall(template)}
        pieces[::2] = [quote(with_variables(text, escaped), _URL_SIGNS) for text in pieces[::2]]
        target = "".join(pieces)
        return target if target.startswith("/") else f"/{target}"

    @property
    def _host(self) -> Executor:
        """The host gets the table in a variable, since other users of the machine can read a command line."""
        table = self.changed(environment={}, setup="", servers=None).as_json()
        command = join_words([sys.executable, "-P", "-m", f"{__package__}.http_host"])
        return Command(command=command, environment={**self.environment, TABLE_VARIABLE: dumps(table).decode()})

    def open(self) -> Link:
        return self._host.open()

    def feed_in_foreground(self, lines: bytes) -> int:
        return self._host.feed_in_foreground(lines)

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return False

    def repro_line(self, test: RecordedTest) -> str | None:
        if self.variables_read:
            return None
        try:
            request = self.request_for(loads_as_written(test.request), {})
        except Unusable:
            return None
        # With `-X HEAD`, curl would wait for a body.
        method = ["--head"] if request.method == "HEAD" else ["-X", request.method]
        words = ["curl", "-sSi", "--globoff", "--path-as-is", *method]
        for name, value in request.headers.items():
            words += ["-H", f"{name}: {value.decode(errors='replace')}"]
        line = " ".join(map(quoted, [*words, self.origin + request.target]))
        return line if request.body is None else f"{print_bytes(request.body)} | {line} --data-binary @-"
