"""Spells, for a POSIX shell, how a program is started and fed. Each kind of executor builds its repro line of these."""

import re
import shlex
from collections.abc import Mapping, Sequence

from testdriver.core.stand_ins import HOME, PROJECT, STAND_IN, START, variable_of
from testdriver.core.text import has_invisible, spelling_invisible, visible
from testdriver.transport.system import system

# Stands for a temporary folder in a word, since no argument can hold a NUL. The shell has that folder in $files.
SCRATCH = "\0"
_ESCAPES = {"\\": "\\\\", "%": "%%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_QUOTING = re.compile(r"""'[^']*'|"[^"]*"|[^'"]+""")
_SPLITS_A_WORD = re.compile(r"""[\s'"$&;()<>|`]""")


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def print_bytes(content: bytes) -> str:
    """The command that prints exactly these bytes."""

    def spelled(character: str) -> str:
        is_hidden = has_invisible(character) or _RAW_BYTE.match(character)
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
    return spelling_invisible(line, lambda character: character if character == "\n" else spelled(character))


def _expansion(stand_in: str) -> str:
    """The shell's word for a stand-in. With the question mark, it stops and names a variable that is not set."""
    name = variable_of(stand_in) or ("HOME" if stand_in == HOME else "OLDPWD")
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        return f'"$(printenv {shlex.quote(name)})"'
    return f'"${{{name}?}}"' if variable_of(stand_in) else f'"${name}"'


def naming_variables(line: str, kept: str = "", changes_folder: bool = False) -> str:
    """The line with the shell's own words for its stand-ins, to be run in the project's folder.

    Stand-ins that `kept` holds are a test's own text. With `changes_folder`, the line runs its program after a `cd`.
    """
    for folder in (PROJECT, START):
        line = line if changes_folder or folder in kept else line.replace(folder, ".")
    if not system.HAS_POSIX_SHELL:
        return STAND_IN.sub(lambda found: f"%{variable_of(found[0]) or 'USERPROFILE'}%", line)

    def spelled(piece: re.Match[str]) -> str:
        text = piece[0]
        stand_ins = [found for found in STAND_IN.finditer(text) if found[0] not in kept]
        if not stand_ins:
            return text
        # The quotes are closed before each stand-in, and opened again after it.
        quote = text[0] if text[0] in "'\"" else ""
        parts, done = [], len(quote)
        for found in stand_ins:
            parts += [_requoted(text[done : found.start()], quote), _expansion(found[0])]
            done = found.end()
        return "".join([*parts, _requoted(text[done : len(text) - len(quote)], quote)])

    return _QUOTING.sub(spelled, line) if "«" in line else line


def with_folders(line: str, folders: Mapping[str, str]) -> str:
    """Put the path for each folder's stand-in into a command. A project may have moved to a path that needs quotes."""
    quoted_paths = {name: system.shell_line([path]) for name, path in folders.items() if _SPLITS_A_WORD.search(path)}

    def revealed(piece: re.Match[str]) -> str:
        paths = folders if piece[0][0] in "'\"" else {**folders, **quoted_paths}
        return STAND_IN.sub(lambda found: paths.get(found[0], found[0]), piece[0])

    return _QUOTING.sub(revealed, line)


def _requoted(text: str, quote: str) -> str:
    if not text:
        return ""
    return shlex.quote(text) if quote == "'" else f"{quote}{text}{quote}"
