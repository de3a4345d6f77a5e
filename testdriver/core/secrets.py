"""Tells which values may be secret, and finds them in commands and addresses. `core/mask.py` hides them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

# What a setting holds, which decides how a secret in it is found. `words` are names of fields and choices, which hold
# none, and `executors` are the names of executors.
Content = Literal["command", "code", "address", "words", "executors"]

_SECRET_WORD = r"token|secret|passw(?:or)?d|passphrase|credential"
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET_WORD}|secrets|credentials|(?:api|access|private|auth|app|licen[cs]e|master|signing)[_-]?keys?)(?![a-z])"
    r"|(?<![a-z])(?:pass|pw|pin|pat|creds?|auth|authorization|cookie|dsn|sig|signature)$|_pwd$"
    # Any KEY in capitals is a variable. In a command, `--key` and `sort_key=` are more often about data.
    r"|(?-i:KEY(?![A-Z]))",
    re.IGNORECASE,
)
# These say where a secret is or how large it is, as in TOKEN_FILE.
_ABOUT_A_SECRET = re.compile(r"[_-](?:file|path|dir|name|type|size|length|count|limit)$", re.IGNORECASE)
_KNOWN_KEY = re.compile(r"(?:[sr]k[-_]|gh[opusr]_|github_pat_|glpat-|xox[a-z]-|npm_|pypi-|hf_|AKIA|AIza)[\w-]{16,}")
# Letters of both cases, with digits in several places. A commit's hash, a path, a version or a name has not all that.
_RANDOM_KEY = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d[A-Za-z]+\d)[A-Za-z0-9][A-Za-z0-9+_-]{15,}={0,2}")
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
_LONGEST_KEY = 1000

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
# What `-p` means depends on the program. Each of these takes a password with the flag beside it.
_PASSWORD_FLAGS = {
    # After a space, the word is the name of a database.
    r"mysql\w*|mariadb[\w-]*|7z[ar]?": "-p",
    r"sshpass(?= +-p)|mongo\w*|cqlsh|cypher-shell|(?:docker|podman|registry|oc|az) +login": "-p *",
    r"sqlcmd|mosquitto_[ps]ub|zip|unzip": "-P *",
    r"(?:redis|valkey)-cli": "-a +",
    r"ldap(?:search|add|modify|delete|whoami)": "-w +",
}
_SIMPLE_COMMAND = r"""(?:'[^']*'|"[^"]*"|[^;&|\n])+"""
_USER_FLAG = r"(?:-[uU] +|--(?:proxy-)?user(?:name)?[= ] *)"
_PORTS_OR_PATH = (
    r"(?:[\d.]{7,15}:)?\d{1,5}(?:[:-]\d{1,5})*(?:/.*)?|[.~]{0,2}[/\\].*|[\w.-]+(?:/[\w-]+)*/[\w-]*\.\w{1,5}"
)
_COMMON_GROUPS = ("root", "staff", "users", "wheel", "nobody", "nogroup", "docker", "www-data")
NAMED_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\w+%|«")


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether the name says that its value is a secret, as `API_TOKEN` and `db-password` do."""
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def is_secret_variable(name: str, value: str) -> bool:
    """Its name says so, or its value has the form of a key, or it is a webhook's address."""
    is_key = len(value) < _LONGEST_KEY and bool(_KNOWN_KEY.fullmatch(value) or _RANDOM_KEY.fullmatch(value))
    return is_secret_name(name) or is_key or ("WEBHOOK" in name.upper() and "://" in value)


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


def _value_in(match: re.Match[str], name: str) -> Found:
    group = next(group for group in ("single", "double", "bare") if match.groupdict().get(group))
    return Found(match.start(group), match[group], name)


def _found(match: re.Match[str]) -> Found:
    name = match["name"] if match.re is _ASSIGNMENT and match["name"].isidentifier() else match["name"].upper()
    return _value_in(match, re.sub(r"\W", "_", name))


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


def _program_in(command: str, names: str) -> re.Match[str] | None:
    return re.search(rf"(?<![\w.-])(?:{names})(?:\.exe)?(?=\s)", command)


def _value_after(flag: str, command: str, start: int = 0) -> Iterator[Found]:
    """Only the flag's first use counts. A later one may be another program's, as in `sshpass -p SECRET ssh -p 22`."""
    used = re.compile(rf"(?<!\S){flag}").search(command, start)
    if used and (value := re.compile(f"(?!-){_VALUE}").match(command, used.end())):
        yield _value_in(value, "PASSWORD")


def _password_flag(command: str) -> Iterator[Found]:
    """The value of a short flag, where the program is known, or where `-u NAME` shows what `-p` is for."""
    known = [(program, flag) for names, flag in _PASSWORD_FLAGS.items() if (program := _program_in(command, names))]
    for program, flag in known:
        yield from _value_after(flag, command, program.end())
    if not known and re.search(rf"(?<!\S){_USER_FLAG}\w[\w@-]*(?!\S)", command):
        yield from (found for found in _value_after("-p +", command) if not re.fullmatch(_PORTS_OR_PATH, found.value))


def _passwords_of_users(command: str) -> Iterator[Found]:
    """The second part of `-u NAME:PASSWORD`. Other programs than curl also take a group, a port or a path there."""
    curl = _program_in(command, "curl")
    flag = rf"(?:{_USER_FLAG}|-[fiksLSv]*[uU] *)" if curl else _USER_FLAG
    for match in re.finditer(rf"(?<!\S){flag}(?:(?P<user>[\w.@+-]*):)?{_VALUE}", command):
        found, user = _value_in(match, "PASSWORD"), match["user"]
        if user is None:
            user, colon, password = found.value.partition(":")
            if colon and not password and keylike_words(user):
                # Some services take a key as the user's name, with an empty password.
                yield Found(found.start, user, "TOKEN")
            found = Found(found.start + len(user + colon), password, found.name)
        is_something_else = found.value in (user, *_COMMON_GROUPS) or re.fullmatch(_PORTS_OR_PATH, found.value)
        if found.value and (curl or not is_something_else):
            yield found


def _logins(text: str) -> Iterator[Found]:
    # Most commands have none of these flags, and are spared the time that it takes to compile the patterns.
    if not re.search(r"(?<!\S)-(?:[pPaw]|[fiksLSv]*[uU]|-user|-proxy-user)", text):
        return
    for command in re.finditer(_SIMPLE_COMMAND, text):
        for found in (*_password_flag(command[0]), *_passwords_of_users(command[0])):
            yield found._replace(start=command.start() + found.start)


def secrets_in_command(text: str) -> list[Found]:
    """The values in `NAME=VALUE program`, `--password VALUE`, `-u NAME:VALUE`, headers and URLs, in their order.

    A value that the shell or the driver fills in, such as `$TOKEN` or `{token}`, is not a secret itself.
    """
    named = (match for pattern in (_FLAG, _HEADER) for match in pattern.finditer(text))
    candidates = [
        *secrets_in_addresses(text),
        *_logins(text),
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
