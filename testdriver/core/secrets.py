"""Tells which values may be secret, and finds them in commands and addresses. `core/mask.py` hides them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_SECRET_WORD = r"token|secret|passw(?:or)?d|passphrase|credential"
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET_WORD}|key)s?(?![a-z])|(?<![a-z])(?:pass|pin|pat|auth|authorization|cookie|dsn|sig|signature)$|_pwd$",
    re.IGNORECASE,
)
# These say where a secret is or how large it is, as in TOKEN_FILE.
_ABOUT_A_SECRET = re.compile(r"[_-](?:file|path|dir|name|type|size|length|count|limit)$", re.IGNORECASE)
_COMMON_SETTING = re.compile(r"TZ|LANG|LANGUAGE|LC_\w+|\w*PATH|VIRTUAL_ENV")
_WORD_OR_VERSION = re.compile(r"[a-z]+|v?\d+(?:\.\d+)+")
_SHORTEST_VALUE, _SHORTEST_SECRET, _LONGEST_WORD = 6, 4, 11

_VALUE = r"""(?:'(?P<single>[^']+)'|"(?P<double>[^"$`\\]+)"|(?P<bare>[^\s;&|()<>'"$`\\]+)(?![^\s;&|()<>'"]))"""
_ASSIGNMENT = re.compile(rf"(?<![\w.$-])(?P<name>[A-Za-z_][\w.]*)={_VALUE}")
# What stands before an assignment that sets a variable, and is not just an argument such as `make CC=clang`.
_COMMAND_START = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:env|export|set)\s|-c\s+['"])\s*(?:\w+=(?:'[^']*'|"[^"]*"|\S)*\s+)*$"""
)
_LOOKED_BACK = 300
_FLAG = re.compile(rf"(?<!\S)--?(?!key\b|no-)(?P<name>[A-Za-z][\w.-]*)(?:=|\s+(?!-))(?={_VALUE})")
_HEADER = re.compile(r"(?P<name>\b[A-Za-z][\w-]*): *(?:(?:Bearer|Basic|token) +)?(?P<bare>[^\s'\"$`]+)(?=['\"]|$)")
_QUERY = re.compile(r"[?&](?P<name>[\w-]+)=(?P<bare>[^\s&#'\"$`]+)(?![^\s&#'\"])")
_USER = re.compile(r"://(?:[^\s/:@'\"]*:(?P<password>[^\s/'\"$`]+)|(?P<token>[^\s/:@'\"$`]{12,}))@")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\w+%|«")


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether the name says that its value is a secret, as `API_TOKEN` and `db-password` do."""
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def is_harmless(name: str, value: str) -> bool:
    """Whether the value is an ordinary setting, such as `1`, `strict` or a time zone."""
    if is_secret_name(name):
        return False
    if len(value) < _SHORTEST_VALUE or _COMMON_SETTING.fullmatch(name):
        return True
    is_word = len(value) <= _LONGEST_WORD and _WORD_OR_VERSION.fullmatch(value)
    return bool(is_word) and not re.search(_SECRET_WORD, value)


def can_be_searched_for(name: str, value: str) -> bool:
    """Whether a text that holds the value is likely to have it from the variable. `API_KEY=test` is not."""
    shortest = _SHORTEST_VALUE if value.isalpha() and value[1:].islower() else _SHORTEST_SECRET
    return len(value.strip()) >= shortest and value.lower() not in ("true", "false") and not is_harmless(name, value)


def keylike_words(text: str) -> list[str]:
    """The long words of letters and digits in a command, apart from paths and versions."""
    words = re.findall(r"(?<![\w./-])\w[\w+-]{11,}(?![\w./=-])", text, re.ASCII)
    return [word for word in words if re.search(r"\d", word) and re.search("[A-Za-z]", word)]


class Found(NamedTuple):
    """A value in a text, where it starts, and the name of the variable that it would go by."""

    start: int
    value: str
    name: str


def _found(match: re.Match[str]) -> Found:
    group = next(group for group in ("single", "double", "bare") if match.groupdict().get(group))
    name = match["name"] if match.re is _ASSIGNMENT and match["name"].isidentifier() else match["name"].upper()
    return Found(match.start(group), match[group], re.sub(r"\W", "_", name))


def secrets_in_addresses(text: str) -> Iterator[Found]:
    """The passwords and tokens in the URLs of a text."""
    if "://" not in text:
        return
    for match in _USER.finditer(text):
        group = match.lastgroup or ""
        yield Found(match.start(group), match[group], group.upper())
    yield from (_found(match) for match in _QUERY.finditer(text) if is_secret_name(match["name"]))


def _assignments(text: str) -> Iterator[Found]:
    for match in _ASSIGNMENT.finditer(text):
        found, before = _found(match), text[max(0, match.start() - _LOOKED_BACK) : match.start()]
        is_in_command = bool(before or text[match.end() :].strip()) and _COMMAND_START.search(before)
        is_named_secret = is_secret_name(found.name) and found.name != "key"
        if is_named_secret or (is_in_command and not is_harmless(found.name, found.value)):
            yield found


def secrets_in_command(text: str) -> list[Found]:
    """The values in `NAME=VALUE program`, `--password VALUE`, `Authorization: VALUE` and URLs, in their order.

    A value that the shell or the driver fills in, such as `$TOKEN` or `{token}`, is not a secret itself.
    """
    named = (match for pattern in (_FLAG, _HEADER) for match in pattern.finditer(text))
    candidates = [
        *secrets_in_addresses(text),
        *(_assignments(text) if "=" in text else ()),
        *(_found(match) for match in named if is_secret_name(match["name"])),
    ]
    apart: list[Found] = []
    end = 0
    for found in sorted(candidates, key=lambda found: (found.start, -len(found.value))):
        if found.start >= end and not _PLACEHOLDER.search(found.value):
            apart.append(found)
            end = found.start + len(found.value)
    return apart
