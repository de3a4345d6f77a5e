"""Digests of the user's own code in a run, which tell whether two runs used the same."""

import inspect
import os
from pathlib import Path
from types import ModuleType

import xxhash

from testdriver.core.replies import Verifier
from testdriver.driver.executors.base import Executor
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


def _file_of(module: ModuleType | None) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name) if name and Path(name).is_file() else None


def verifier_digest(verifier: Verifier | None) -> str | None:
    """A digest of a verifier's module, and of the modules in the same folder that it imports."""
    module = inspect.getmodule(verifier) if verifier else None
    if not (module and (file := _file_of(module))):
        return None
    files, waiting = {file}, [module]
    while waiting:
        for imported in map(inspect.getmodule, list(vars(waiting.pop()).values())):
            if imported and (other := _file_of(imported)) and other.parent == file.parent and other not in files:
                files.add(other)
                waiting.append(imported)
    return xxhash.xxh3_64_hexdigest("".join(map(file_digest, sorted(files))).encode())
