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
from testdriver.core.secrets import NAMED_VARIABLE
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.driver.executors.command import Command
from testdriver.driver.executors.placeholders import Unusable, as_bytes
from testdriver.driver.executors.shell_lines import print_bytes, quoted
from testdriver.transport.link import Link

TABLE_VARIABLE = "TESTDRIVER_HTTP"
_FIELD = re.compile(r"(?<!\$)\{([^{}\"]+)\}")
_REQUEST = re.compile(
    r"(?P<method>[A-Z]+) +(?P<origin>https?://(?:\$\{\w+\}|[^\s/?#{}])+|\$\{\w+\})(?P<target>[/?](?:\{[^{}]+\}|[^\s#])*)?"
)
_METHODS_WITHOUT_BODY = ("GET", "HEAD", "DELETE")
_FORM = "application/x-www-form-urlencoded"
# What a URL may hold as it is. With `%` among them, what the user has escaped stays so.
_URL_SIGNS = "%/:?@!$&'()*+,;=[]"


class Request(Struct, frozen=True):
    """`target` is the path with the query. `content_type` is that of the body, unless the table has its own."""

    target: str
    body: bytes | None = None
    content_type: str = ""


def _field(test: Mapping[str, Any], name: str) -> Any:
    if name not in test:
        raise Unusable(f"the test has no field '{name}'; it has {', '.join(test)}")
    return test[name]


def _escaped(value: Any) -> str:
    text = quote(as_bytes(value), safe="")
    # A server would take these for steps in the path.
    return text.replace(".", "%2E") if text in (".", "..") else text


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


class Http(Executor, frozen=True):
    """A method and a URL, such as `POST http://127.0.0.1:8080/render`. The statuses in `reject` refuse the input."""

    http: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    # A placeholder, or a table with placeholders. By default, the input fields that the URL does not name.
    body: Any = None
    # How to read the response. By default its Content-Type decides.
    response: Literal["text", "json", "bytes"] | None = None
    # The path of the result in a response of JSON.
    result: str = ""
    reject: tuple[Annotated[int, Meta(ge=300, le=599)], ...] = ()

    def __post_init__(self) -> None:
        if not _REQUEST.fullmatch(self.http):
            hint = 'Write it as "POST http://127.0.0.1:8080/render". Fields can stand in the path and the query only.'
            raise KeyProblem(["http"], "`http` takes a method and a URL", hint)
        is_bare_text = isinstance(self.body, str) and not _FIELD.fullmatch(self.body)
        if is_bare_text or any(_FIELD.search(text) and not _FIELD.fullmatch(text) for text in _texts_in(self.body)):
            hint = 'Write body = "{text}" for the field itself, or body = { source = "{text}" } for JSON.'
            raise KeyProblem(["body"], "in `body`, a field must be a whole text, so that it can be escaped", hint)
        if any(_FIELD.search(value) for value in self.headers.values()):
            hint = "Put it in the URL or the body. For a variable, write ${NAME}."
            raise KeyProblem(["headers"], "a header cannot hold a field of the test", hint)
        if self.body is not None and not self.fields_read:
            raise KeyProblem(["body"], "neither `body` nor the URL names a field, so no test would reach the service")

    @property
    def _parts(self) -> re.Match[str]:
        parts = _REQUEST.fullmatch(self.http)
        assert parts
        return parts

    @property
    def method(self) -> str:
        return self._parts["method"]

    @property
    def origin(self) -> str:
        """The URL up to its path, with its variables still in it."""
        return self._parts["origin"]

    @property
    def fields_read(self) -> Sequence[str]:
        return [name for text in (*_texts_in(self.body), self.http) for name in _FIELD.findall(text)]

    @property
    def variables_read(self) -> list[str]:
        return NAMED_VARIABLE.findall(" ".join([self.http, *self.headers.values(), *_texts_in(self.body)]))

    def request_for(self, test: Mapping[str, Any], variables: Mapping[str, str]) -> Request:
        """Raises Unusable."""
        # Every second piece is the name of a field.
        pieces = _FIELD.split(self._parts["target"] or "/")
        named = pieces[1::2]
        pieces[1::2] = [_escaped(_field(test, name)) for name in named]
        escaped = {name: _escaped(variables[name]) for name in NAMED_VARIABLE.findall(self.http)}
        pieces[::2] = [quote(with_variables(text, escaped), _URL_SIGNS) for text in pieces[::2]]
        target = "".join(pieces)
        target = target if target.startswith("/") else f"/{target}"
        if self.body is not None:
            return self._with_body(target, _filled(self.body, test, variables), is_a_field=isinstance(self.body, str))
        rest = {name: value for name, value in self.inputs.of_test(test).items() if name not in named}
        if not rest:
            return Request(target)
        if self.method in _METHODS_WITHOUT_BODY:
            return Request(f"{target}{'&' if '?' in target else '?'}{_as_query(rest)}")
        has_one_left = len(rest) == 1 and len(set(self.inputs.order) - set(named)) <= 1
        if has_one_left and not self._sends_forms:
            return self._with_body(target, *rest.values(), is_a_field=True)
        return self._with_body(target, rest, is_a_field=False)

    @property
    def _content_type(self) -> str:
        return next((value.lower() for name, value in self.headers.items() if name.lower() == "content-type"), "")

    @property
    def _sends_forms(self) -> bool:
        return self._content_type.startswith(_FORM)

    def _with_body(self, target: str, value: Any, *, is_a_field: bool) -> Request:
        if self._sends_forms and isinstance(value, dict) and not is_a_field:
            return Request(target, _as_query(value).encode())
        as_json = dumps_as_written(value)
        content = as_bytes(value) if is_a_field else as_json
        content_type = "application/json" if content == as_json else "application/octet-stream"
        if isinstance(value, str):
            content_type = "text/plain; charset=utf-8"
        return Request(target, content, "" if self._content_type else content_type)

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
        headers = ({"Content-Type": request.content_type} if request.content_type else {}) | self.headers
        words = ["curl", "-sSi", "--globoff", "--path-as-is", "-X", self.method]
        words += [word for name, value in headers.items() for word in ("-H", f"{name}: {value}")]
        line = " ".join(map(quoted, [*words, self.origin + request.target]))
        return line if request.body is None else f"{print_bytes(request.body)} | {line} --data-binary @-"
