"""Tells a mask the secrets in what the user declared: command lines, tables of the config, and executors.

A text is read as a command unless something says otherwise. For the keys that only its kind has, an executor says that
itself, in `key_contents`. That is stored with it, so a record can be masked again without the plugin that made it.
"""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from testdriver.core.mask import Mask
from testdriver.core.secrets import NAMED_VARIABLE, Content, is_secret_name, tokens_in_path

_COMMON_CONTENTS: dict[str, Content] = {
    **dict.fromkeys(("kind", "key_contents", "identity", "required_version", "types", "without"), "words"),
    "name": "executors",
}
_SCHEME = re.compile(r"^(?:Bearer|Basic|token) +", re.IGNORECASE)
_FIELD = re.compile(r"\{[a-z_]+\}")
_VARIABLE_FLAGS = {"--env": None, "--environment": ";"}


def _added_settings(text: str, separator: str | None, mask: Mask) -> str:
    """`NAME=VALUE`, or several of them."""
    settings = []
    for setting in text.split(separator) if separator else [text]:
        name, equals, value = setting.partition("=")
        settings.append(f"{name}={mask.add_variable(name.strip(), value)}" if equals else setting)
    return (separator or "").join(settings)


def add_arguments(words: Sequence[str], mask: Mask) -> list[str]:
    """Tells the mask the secrets in a command line of ours, and returns it with their stand-ins."""
    added, flag = [], ""
    for before, word in pairwise(["", *words]):
        lead, value = "", word
        if word.startswith("--"):
            flag, equals, value = word.partition("=")
            lead = flag + equals
        if value and flag in _VARIABLE_FLAGS:
            value = _added_settings(value, _VARIABLE_FLAGS[flag], mask)
        elif value and is_secret_name(flag) and not flag.startswith("--no-") and not value.startswith("-"):
            value, flag = mask.add_variable(flag[2:].upper().replace("-", "_"), value), ""
        elif value:
            # The value of `-u` or `--user=` is only known by its flag.
            user_flag = "--user " if (lead or before) in ("-u", "--user", "--user=") else ""
            value = mask.add_command(user_flag + value).removeprefix(user_flag)
        added.append(lead + value)
    return added


def add_table(table: Any, mask: Mask, key: str = "", content: Content = "command") -> Any:
    """Tells the mask the secrets in a table of the config or of options, and returns it with their stand-ins."""
    if isinstance(table, dict) and key in ("environment", "env"):
        return {name: mask.add_variable(name, str(value)) for name, value in table.items()}
    if isinstance(table, dict):
        return {name: add_table(value, mask, str(name), content) for name, value in table.items()}
    if isinstance(table, list | tuple):
        return [add_table(item, mask, key, content) for item in table]
    if not (isinstance(table, str) and table):
        return table
    if content == "code":
        return mask.add_code(table)
    if key == "setup":
        return mask.add_setup(table)
    if key == "environment":
        return _added_settings(table, ";", mask)
    _add_named_variables(table, mask)
    if content == "address":
        for token in tokens_in_path(table):
            mask.add_variable("TOKEN", token)
    if is_secret_name(key):
        secret = _SCHEME.sub("", table)
        if not (secret == "" or NAMED_VARIABLE.fullmatch(secret) or _FIELD.fullmatch(secret)):
            return table.removesuffix(secret) + mask.add_variable(key.upper().replace("-", "_"), secret)
    return mask.add_command(table)


def _add_named_variables(text: str, mask: Mask) -> None:
    """A value that a table takes from the environment, with `${NAME}`, is as private as one that it sets."""
    for name in NAMED_VARIABLE.findall(text):
        if (value := os.environ.get(name)) and not os.path.lexists(value):
            mask.add_variable(name, value)


def content_of(executor: Mapping[str, Any], key: str) -> Content:
    """What that key holds, for an executor as `Executor.as_json` gives it."""
    content: Content = _COMMON_CONTENTS.get(key) or executor.get("key_contents", {}).get(key, "command")
    return content


def add_executor(executor: Mapping[str, Any], mask: Mask) -> None:
    for key, value in executor.items():
        if key == "members":
            for member in value:
                add_executor(member, mask)
        elif (content := content_of(executor, key)) != "words":
            add_table(value, mask, key, content)
