"""Digests of the user's own code in a run, which tell whether two runs used the same."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import xxhash

from testdriver.core.replies import Verifier
from testdriver.driver.executors.base import Executor
from testdriver.files.functions import code_files
from testdriver.transport.system import system

SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".lua", ".sh", ".java", ".go", ".rs")


def file_digest(path: Path) -> str:
    """A digest of a file's content, which is the same in a checkout with other line ends."""
    return xxhash.xxh3_64_hexdigest(path.read_bytes().replace(b"\r\n", b"\n"))


def _is_program(path: Path) -> bool:
    """Other files in a command may be logs, which change by themselves."""
    is_code = path.suffix in (*SCRIPT_SUFFIXES, ".jar") or bool(system.find_program(str(path.absolute())))
    return is_code and os.access(path, os.R_OK) and path.is_file()


def _program_digest(path: Path) -> str:
    """A jar also gets a digest of its entries, which stays the same when it is packed again with other times."""
    if path.suffix == ".jar":
        import zipfile

        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as jar:
            entries = sorted((entry.filename, entry.CRC) for entry in jar.infolist())
            return f"{file_digest(path)} {xxhash.xxh3_64_hexdigest(ascii(entries).encode())}"
    return file_digest(path)


def source_digests(executor: Executor) -> dict[str, str]:
    """Digest the scripts and programs that an executor names. Its set-up must have run, since it may build them.

    They go by their file names, which are the same in every checkout. A second file of one name gets a number.
    """
    digests, seen = {}, Counter[str]()
    of_servers = executor.servers.source_files() if executor.servers else []
    for file in filter(_is_program, [*executor.source_files(), *of_servers]):
        seen[file.name] += 1
        digests[file.name if seen[file.name] == 1 else f"{file.name} #{seen[file.name]}"] = _program_digest(file)
    return digests


def verifier_digest(verifier: Verifier | None) -> str | None:
    """A digest of a verifier's module, and of the modules in the same folder that it imports."""
    files = code_files(verifier) if verifier else []
    return xxhash.xxh3_64_hexdigest("".join(map(file_digest, files)).encode()) if files else None
