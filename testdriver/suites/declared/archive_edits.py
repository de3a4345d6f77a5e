"""Changes files within an HRX or txtar archive, and leaves the rest of its text as it is."""

import codecs
import posixpath
from collections.abc import Mapping
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.files.reading import read_bytes
from testdriver.suites.archives import ARCHIVES, files_in


def _contents(data: bytes, archive_format: str, path: Path) -> dict[str, bytes]:
    return {name: data[member.start : member.end] for name, member in files_in(data, archive_format, path).items()}


def _edited(data: bytes, archive_format: str, path: Path, changes: Mapping[str, bytes | None]) -> bytes:
    newline = b"\r\n" if data.partition(b"\n")[0].endswith(b"\r") else b"\n"
    files = files_in(data, archive_format, path)
    # In HRX a line end parts each file from the next. With one after the last too, all can be treated alike.
    parting = newline if archive_format == "hrx" else b""
    header = data[: data.index(b">") + 1] + b" %b" if parting else b"-- %b --"
    named = {member.line: name for name, member in files.items()}
    members = [member for member in ARCHIVES[archive_format](data) if member.start]
    data += parting
    starts = [data.rfind(b"\n", 0, member.start - 1) + 1 for member in members]

    # A new file comes after the last one that is nearest to it in the tree.
    added: dict[str, bytes] = {}
    for name, content in changes.items():
        if name not in files and content is not None:
            nearest = max(reversed(files), key=lambda other: len(posixpath.commonpath([name, other])))
            added[nearest] = added.get(nearest, b"") + header % name.encode() + newline + content + parting

    pieces = [data[: starts[0]]]
    for member, start, end in zip(members, starts, [*starts[1:], len(data)], strict=True):
        name = named.get(member.line, "")
        if name not in changes:
            pieces.append(data[start:end])
        elif (content := changes[name]) is not None:
            pieces += [data[start : member.start], content, parting]
        pieces.append(added.get(name, b""))
    return b"".join(pieces).removesuffix(parting)


def edited_archive(path: Path, archive_format: str, changes: Mapping[str, bytes | None]) -> bytes | None:
    """The archive with these of its files changed or added, and without those that are None.

    None if it cannot hold them, as txtar cannot hold a text whose last line has no end.
    """
    data = read_bytes(path)
    wanted = _contents(data, archive_format, path) | dict(changes)
    try:
        edited = _edited(data, archive_format, path, changes)
        is_read_back = _contents(edited, archive_format, path) == {n: c for n, c in wanted.items() if c is not None}
    except (DataError, UnicodeError):
        return None
    bom = codecs.BOM_UTF8 if path.read_bytes().startswith(codecs.BOM_UTF8) else b""
    return bom + edited if is_read_back else None
