"""Changes files within an HRX or txtar archive, and leaves the rest of its text as it is."""

import codecs
import posixpath
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.files.reading import read_bytes
from testdriver.suites.archives import ARCHIVES, files_in
from testdriver.suites.declared.archived_tree import ArchivedTree
from testdriver.suites.edits import NOT_READ_BACK, Edits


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


def _edited_archive(path: Path, archive_format: str, changes: Mapping[str, bytes | None]) -> bytes | None:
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


def packed_edits(tree: ArchivedTree, unpacked: Edits) -> Edits:
    """Turns the edits of the unpacked tree into those of its archives."""
    edits = Edits(refused=unpacked.refused)
    # For each archive, the changes of each test.
    changes: dict[tuple[Path, str], dict[str, dict[str, bytes | None]]] = {}
    for label, paths in unpacked.files_of.items():
        edits.files_of[label] = [tree.packed(path).path for path in paths]
        for path in (path for path in paths if path in unpacked.contents):
            file, archive_format, member = tree.packed(path)
            changes.setdefault((file, archive_format), {}).setdefault(label, {})[member] = unpacked.contents[path]
    for (path, archive_format), by_test in changes.items():
        if not archive_format:
            edits.contents[path] = next(iter(by_test.values()))[""]
            continue
        content = _edited_archive(path, archive_format, ChainMap(*by_test.values()))
        if content is None:
            unwritable = [label for label, own in by_test.items() if not _edited_archive(path, archive_format, own)]
            edits.refuse(unwritable, NOT_READ_BACK)
            rest = [own for label, own in by_test.items() if label not in unwritable]
            content = _edited_archive(path, archive_format, ChainMap(*rest)) if rest else None
        if content is None:
            edits.refuse(by_test, NOT_READ_BACK)
        else:
            edits.contents[path] = content
    edits.files_of = {label: paths for label, paths in edits.files_of.items() if label not in edits.refused}
    return edits
