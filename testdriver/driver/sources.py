"""Digests of the user's own code in a run, which tell whether two runs used the same."""

import os
from pathlib import Path

import xxhash

from testdriver.core.replies import Verifier
from testdriver.driver.executors.base import Executor
from testdriver.files.functions import code_files
from testdriver.files.locations import relative
from testdriver.transport.system import system

SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".lua", ".sh", ".java", ".go")


def file_digest(path: Path) -> str:
    """A digest of a file's content, which is the same in a checkout with other line ends."""
    return xxhash.xxh3_64_hexdigest(path.read_bytes().replace(b"\r\n", b"\n"))


def _is_program(path: Path) -> bool:
    """Other files in a command may be logs, which change by themselves."""
    is_code = path.suffix in (*SCRIPT_SUFFIXES, ".jar") or bool(system.find_program(str(path.absolute())))
    return is_code and os.access(path, os.R_OK) and path.is_file()


def source_digests(executor: Executor) -> dict[str, str]:
    """The scripts and programs that an executor names. With a set-up command, which may build them anew, none."""
    if executor.setup:
        return {}
    return {relative(file): file_digest(file) for file in executor.source_files() if _is_program(file)}


def verifier_digest(verifier: Verifier | None) -> str | None:
    """A digest of a verifier's module, and of the modules in the same folder that it imports."""
    files = code_files(verifier) if verifier else []
    return xxhash.xxh3_64_hexdigest("".join(map(file_digest, files)).encode()) if files else None
