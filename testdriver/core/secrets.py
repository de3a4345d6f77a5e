"""Tells which values may be secret, and finds them in commands and addresses. `core/mask.py` hides them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_SECRET_WORD = r"token|secret|passw(?:or)?d|passphrase|credential"
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET_WORD}|secrets|credentials|(?:api|access|private|auth|app|licen[cs]e|master|signing)[_-]?keys?)(?![a-z])"
    r"|(?<![a-z])(?:pass|pw|pin|pat|auth|authorization|cookie|dsn|sig|signature)$|_pwd$"
    # Any KEY in capitals is a variable. In a command, `--key` and `sort_key=` are more often about data.
    r"|(?-i:KEY(?![A-Z]))",
    re.IGNORECASE,
)
# These say where a secret is or how large it is, as in TOKEN_FILE.
_ABOUT_A_SECRET = re.compile(r"[_-](?:file|path|dir|name|type|size|length|count|limit)$", re.IGNORECASE)
_COMMON_SETTING = re.compile(r"TZ|LANG|LANGUAGE|LC_\w+|\w*PATH|\w*VERSION|VIRTUAL_ENV")
# These choose among words that a program's messages use too, as in MODE=strict.
_CHOICE = re.compile(r"(?:\w*_)?(?:MODE|ENV|LEVEL|LOG|DEBUG|FORMAT|PROFILE|TYPE|ENCODING|COLOR)", re.IGNORECASE)
_MEASURE = re.compile(
    r"(?<![a-z])(?:max|min|limit|size|count|length|width|height|depth|timeout|port|epoch|locale)(?![a-z])",
    re.IGNORECASE,
)
_ROUND_NUMBER = re.compile(r"\d{1,2}0{4,}|9{6,}")
# A number with its unit, or a few short words, as in `1500ms`, `read-only` and `de_DE.UTF-8`.
_PLAIN = re.compile(r"-?[\d.]{1,20} ?[A-Za-z%]{0,3}|[A-Za-z]{1,11}(?:[-_., ](?:[A-Za-z]{1,11}|\d{1,4})){0,3}")
_VERSION = re.compile(r"v?\d{1,4}(?:\.\d{1,4})+(?:[-+.]?[A-Za-z]{1,8}[.\d]{0,4})?")
_SWITCHES = ("true", "false", "none", "null")
_SHORTEST_VALUE, _SHORTEST_SECRET, _LONGEST_WORD = 6, 4, 11

# A step of a path such as `draft2020-12` is shorter.
_SHORTEST_TOKEN = 14

_VALUE = r"""(?:'(?P<single>[^']+)'|"(?P<double>[^"$`\\]+)"|(?P<bare>[^\s;&|()<>'"$`\\]+)(?![^\s;&|()<>'"]))"""
_ASSIGNMENT = re.compile(rf"(?<![\w.$-])(?P<name>[A-Za-z_][\w.]*)={_VALUE}")
_QUOTED_IN_CODE = re.compile(
    r"""(?<!\w)(?P<name>[A-Za-z_]\w*)["']? *(?::=|[=:]) *(?:'(?P<single>[^'\\]+)'|"(?P<double>[^"\\]+)")"""
)
# The assignments before a command. Later ones are only arguments, as in `make CC=clang`.
_VARIABLES_OF_COMMAND = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:env|export|set)\s|-c ['"])[ \t]*(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'";&|])*[ \t]*)+"""
)
_FLAG = re.compile(rf"(?<!\S)--?(?!no-)(?P<name>[A-Za-z][\w.-]*)(?:=|\s+(?!-))(?={_VALUE})")
_HEADER = re.compile(
    r"(?<![\w-])(?P<name>[A-Z][\w-]*|[a-z]+-[\w-]+|authorization)"
    r": *(?:(?:Bearer|Basic|token) +)?(?P<bare>[^\s'\"$`]+)(?=['\"]|$)"
)
_QUERY = re.compile(r"[?&](?P<name>[\w-]+)=(?P<bare>[^\s&#'\"$`]+)(?![^\s&#'\"])")
_USER = re.compile(r"://(?:[^\s/:@'\"]*:(?P<password>[^\s/'\"$`]+)|(?P<token>[^\s/:@'\"$`]{12,}))@")
NAMED_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\w+%|«")


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether the name says that its value is a secret, as `API_TOKEN` and `db-password` do."""
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def is_harmless(name: str, value: str) -> bool:
    """Whether the value is an ordinary setting, such as `1`, `strict` or a time zone."""
    if is_secret_name(name):
        return False
    if len(value) < _SHORTEST_VALUE or _VERSION.fullmatch(value):
        return True
    return not keylike_words(value) if _COMMON_SETTING.fullmatch(name) else _is_word(value)


def may_be_expected(name: str, value: str) -> bool:
    """Whether an answer that holds the value may be written into a suite, as with `MAX=100000` or `MODE=read-only`.

    A record hides more than this, because a needless stand-in costs nothing there. Here it costs the test.
    """
    if is_secret_name(name):
        return False
    is_setting = _CHOICE.fullmatch(name) or _MEASURE.search(name)
    if _ROUND_NUMBER.fullmatch(value) or (is_setting and _PLAIN.fullmatch(value)):
        return True
    return is_harmless(name, value) and not is_sought_in_answers(name, value)


def _is_word(value: str) -> bool:
    is_word = len(value) <= _LONGEST_WORD and re.fullmatch("[A-Za-z][a-z]+", value)
    return bool(is_word) and not re.search(_SECRET_WORD, value.lower())


def is_sought_in_answers(name: str, value: str) -> bool:
    """Whether a harmless value is a word that may be a password all the same, as in `LOGIN=swordfish`.

    A command or a label may hold such a word by chance, and would be spoilt by a stand-in.
    """
    is_setting = _CHOICE.fullmatch(name) or _COMMON_SETTING.fullmatch(name)
    return len(value) >= _SHORTEST_VALUE and _is_word(value) and not is_setting


def can_be_searched_for(name: str, value: str) -> bool:
    """Whether a text that holds the value is likely to have it from the variable. `API_KEY=test` is not."""
    shortest = _SHORTEST_VALUE if value.isalpha() and value[1:].islower() else _SHORTEST_SECRET
    return len(value.strip()) >= shortest and value.lower() not in _SWITCHES and not is_harmless(name, value)


def keylike_words(text: str) -> list[str]:
    """The long words of letters and digits in a command, apart from paths and versions."""
    words = re.findall(r"(?<![\w./-])\w[\w+-]{11,}(?![\w./=-])", text, re.ASCII)
    return [word for word in words if re.search(r"\d", word) and re.search("[A-Za-z]", word)]


def tokens_in_path(address: str) -> list[str]:
    """The steps of a URL's path that look like keys. Some registries and services take their token there."""
    path = address.partition("://")[2].partition("?")[0]
    return [step for step in path.split("/")[1:] if keylike_words(step) == [step] and len(step) >= _SHORTEST_TOKEN]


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
    yield from (_found(match) for match in _QUERY.finditer(text) if is_secret_name(match["name"].upper()))


def _assignments(text: str) -> Iterator[Found]:
    spans = [match.span() for match in _VARIABLES_OF_COMMAND.finditer(text)]
    for match in _ASSIGNMENT.finditer(text):
        found, nearest = _found(match), bisect_right(spans, (match.start(), len(text))) - 1
        # An assignment by itself is more likely a condition or a label.
        is_in_command = nearest >= 0 and match.start() < spans[nearest][1] and match[0] != text
        if is_secret_name(match["name"]) or (is_in_command and not is_harmless(found.name, found.value)):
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
    return _apart(candidates)


def secrets_in_code(text: str) -> list[Found]:
    """The quoted values in `password = "VALUE"` and `{ token: 'VALUE' }`, and those in URLs.

    In source code, an unquoted value is an expression, and an assignment sets no variable of the environment.
    """
    quoted = (_found(match) for match in _QUOTED_IN_CODE.finditer(text) if is_secret_name(match["name"]))
    return _apart([*secrets_in_addresses(text), *quoted])


def _apart(candidates: list[Found]) -> list[Found]:
    apart: list[Found] = []
    end = 0
    for found in sorted(candidates, key=lambda found: (found.start, -len(found.value))):
        if found.start >= end and not _PLACEHOLDER.search(found.value) and found.value.lower() not in _SWITCHES:
            apart.append(found)
            end = found.start + len(found.value)
    return apart
