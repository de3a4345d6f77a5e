"""Reads TOML as JSON values. Numbers keep their spelling, and dates and times become the text that they were."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testdriver.core.exactjson import number_as_written
from testdriver.files.reading import parse_toml, read_text
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.table import SuiteTable

_STRING_OR_COMMENT = "|".join(
    [r'"""(?:\\[\s\S]|[^\\])*?"{3,5}', r"'''[\s\S]*?'{3,5}", r'"(?:\\.|[^"\\])*"', r"'[^']*'", r"#.*"]
)
_TIME = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
# The values whose spelling tomllib does not pass on: a date, a time, and `-0`.
_RESPELT = rf"(?<![\w:.+-])(\d{{4}}-\d\d-\d\d(?:[Tt ]{_TIME}(?:[Zz]|[-+]\d\d:\d\d)?)?|{_TIME}|-0)(?![\w:.-])"


def _float(text: str) -> Any:
    return number_as_written(text.replace("_", ""))


def _restored(value: Any, quoted: Any) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item, quoted[key]) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_restored, value, quoted))
    if isinstance(value, datetime.date | datetime.time):
        return quoted
    return number_as_written(quoted) if value == 0 and quoted == "-0" else value


def toml_as_written(text: str, path: Path) -> Any:
    """tomllib has a hook only for floats. So a text with other values that it respells is parsed a second time, with
    those in quotes. A key that looks like one is quoted too, which does not change it.
    """
    document = parse_toml(text, path, _float)
    quoted = re.sub(f"{_STRING_OR_COMMENT}|{_RESPELT}", lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    return document if quoted == text else _restored(document, parse_toml(quoted, path))


class Toml(Reader):
    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        yield None, toml_as_written(read_text(path, encoding=table.encoding), path)
