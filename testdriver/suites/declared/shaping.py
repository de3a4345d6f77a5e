"""Edits the records that were found, before they are mapped to tests."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any


def replacer(replacements: Mapping[str, str]) -> Callable[[str], str]:
    """Makes all the replacements in one pass, so that none edits what another wrote. The longest text wins."""
    texts = sorted(replacements, key=len, reverse=True)
    return partial(re.compile("|".join(map(re.escape, texts))).sub, lambda found: replacements[found[0]])


def replace_texts(fields: dict[str, Any], replace: Callable[[str], str]) -> None:
    for name, value in fields.items():
        if isinstance(value, str):
            fields[name] = replace(value)
