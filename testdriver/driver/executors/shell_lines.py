"""Spells, for a POSIX shell, how a program is started and fed. Each kind of executor builds its repro line of these."""

import re
import shlex
from collections.abc import Sequence

from testdriver.core.text import is_invisible, visible
from testdriver.transport.system import system

# Stands for a temporary folder in a word, since no argument can hold a NUL. The shell has that folder in $files.
SCRATCH = "\0"
_ESCAPES = {"\\": "\\\\", "%": "%%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_RAW_BYTE = re.compile("[\udc80-\udcff]")


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def print_bytes(content: bytes) -> str:
    """The command that prints exactly these bytes."""

    def spelled(character: str) -> str:
        is_hidden = is_invisible(character) or _RAW_BYTE.match(character)
        return _ESCAPES.get(character) or (_octal(character) if is_hidden else character)

    text = "".join(map(spelled, content.decode(errors="surrogateescape")))
    return f"printf {'-- ' if text.startswith('-') else ''}{shlex.quote(text)}"


def quoted(word: str) -> str:
    parts = [shlex.quote(part) if part else "" for part in word.split(SCRATCH)]
    joined = '"$files"'.join(parts) or "''"
    return _RAW_BYTE.sub(lambda raw: f"'\"$(printf '{_octal(raw[0])}')\"'", joined)


def print_tests(requests: Sequence[bytes], linger: float = 0) -> str:
    """The command that prints tests and #EXIT. `linger` seconds pass before the #EXIT."""
    lines = shlex.join(request.decode() for request in requests)
    if linger:
        return f"{{ printf '%s\\n' {lines}; sleep {linger:g}; echo '#EXIT'; }}"
    return f"printf '%s\\n' {lines} '#EXIT'"


def printable(line: str) -> str:
    """The same command without control characters, which must stand in single quotes, as `shlex` leaves them."""

    def spelled(character: str) -> str:
        octal = "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogatepass"))
        return f"'\"$(printf '{octal}')\"'"

    if not system.HAS_POSIX_SHELL:
        return visible(line)
    is_plain = line.isascii() and line.isprintable()
    return line if is_plain else "".join(spelled(c) if is_invisible(c) and c != "\n" else c for c in line)
