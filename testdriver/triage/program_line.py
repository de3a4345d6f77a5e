"""The shell line that gives one test to an `each` command. Nothing is started here."""

import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from testdriver.core.programs import Each
from testdriver.core.text import is_invisible
from testdriver.driver.programs.fields import feed_for

# Stands for the temporary folder, since no argument can hold a NUL.
_SCRATCH = "\0"
_ESCAPES = {"\\": "\\\\", "%": "%%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_RAW_BYTE = re.compile("[\udc80-\udcff]")


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def _printf(content: bytes) -> str:
    def spelled(character: str) -> str:
        is_hidden = is_invisible(character) or _RAW_BYTE.match(character)
        return _ESCAPES.get(character) or (_octal(character) if is_hidden else character)

    text = "".join(map(spelled, content.decode(errors="surrogateescape")))
    return f"printf {'-- ' if text.startswith('-') else ''}{shlex.quote(text)}"


def _quoted(word: str) -> str:
    parts = [shlex.quote(part) if part else "" for part in word.split(_SCRATCH)]
    quoted = '"$files"'.join(parts) or "''"
    return _RAW_BYTE.sub(lambda raw: f"'\"$(printf '{_octal(raw[0])}')\"'", quoted)


def each_line(each: Each, test: Mapping[str, Any], launch: Callable[[str], str], source: Path | None = None) -> str:
    """`launch` puts the executor's folder, variables and set-up around a command. Raises Unusable.

    The file `source` is used for whatever has its very bytes.
    """
    feed = feed_for(each, test, Path(_SCRATCH))
    held = source.read_bytes() if source else None
    words, preparations = feed.words, []
    for path, content in feed.files.items():
        if source and content == held and path.suffix in ("", source.suffix):
            words = [word.replace(str(path), str(source.absolute())) for word in words]
        else:
            preparations.append(f"{_printf(content)} > {_quoted(str(path))}")
    command = launch(" ".join(map(_quoted, words)))
    if feed.stdin == held:
        command = f"{command} < {shlex.quote(str(source))}"
    else:
        command = f"{_printf(feed.stdin)} | {command}" if feed.stdin else f"{command} < /dev/null"
    return " && ".join(["files=$(mktemp -d)", *preparations, command]) if preparations else command
