"""Builds a bundled executor into the user's cache.

The product's path is a digest of all that went into it, and it appears there whole or not at all.
A lock makes a second run wait for the first one's build.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from testdriver.core.errors import UserError
from testdriver.core.text import visible
from testdriver.files.locations import cache_folder
from testdriver.files.locking import Locked, locked
from testdriver.files.stderr import say
from testdriver.transport.process import describe_status, start_process, stop_process

# What a build by hand leaves among the sources.
_NOT_SOURCES = ("target", "build")
_LOG_LINES_SHOWN = 15
_SECONDS_BETWEEN_LINES = 10


@dataclass(frozen=True)
class Build:
    """`command` is a shell line that makes `output` in a copy of `sources`. `libraries` names what else is linked."""

    sources: Path
    command: str
    output: str
    libraries: str = ""
    environment: dict[str, str] = field(default_factory=dict)

    def product(self) -> Path:
        import sysconfig

        digest = xxhash.xxh3_64(os.fsencode(f"{self.command} {self.libraries} {sysconfig.get_platform()}"))
        for path in sorted(self.sources.rglob("*")):
            name = path.relative_to(self.sources)
            if path.is_file() and name.parts[0] not in _NOT_SOURCES:
                digest.update(b"\0".join([b"", bytes(name), path.read_bytes()]))
        folder = cache_folder().absolute() / "executors" / f"{self.sources.name}-{digest.hexdigest()}"
        return folder / Path(self.output).name

    def run(self) -> None:
        product = self.product()
        try:
            product.parent.mkdir(parents=True, exist_ok=True)
            with self._turn(product.with_name("lock")):
                if not product.exists():
                    self._make(product)
        except OSError as error:
            hint = "Set TESTDRIVER_CACHE to a folder that you can write to."
            raise UserError(f"cannot build the executor '{self.sources.name}': {error}", hint) from None

    @contextmanager
    def _turn(self, path: Path) -> Iterator[None]:
        with ExitStack() as turn:
            try:
                turn.enter_context(locked(path, wait=False))
            except Locked:
                say(f"Waiting for another run, which is building the executor '{self.sources.name}'.")
                turn.enter_context(locked(path))
            yield

    def _make(self, product: Path) -> None:
        name, work, log = self.sources.name, product.with_name("work"), product.with_name("build.log")
        say(f"Building the executor '{name}' in {visible(str(product.parent))}. Later runs reuse it.")
        started = time.monotonic()
        shutil.rmtree(work, ignore_errors=True)
        try:
            # Fresh times on the copies, or a shared CARGO_TARGET_DIR might pass off another build as this one.
            shutil.copytree(self.sources, work, ignore=shutil.ignore_patterns(*_NOT_SOURCES), copy_function=shutil.copy)
            # An installed package may be read-only, and the copy inherits that.
            work.chmod(0o755)
            if status := _run_with_progress(self.command, work, self.environment, log):
                ending = "".join(f"\n  {line}" for line in _lines(log)[-_LOG_LINES_SHOWN:])
                message = f"the build of the executor '{name}' {describe_status(status)}{ending}"
                raise UserError(message, f"The whole log is {log}")
            (work / self.output).replace(product)
        finally:
            shutil.rmtree(work, ignore_errors=True)
        say(f"Built '{name}' in {time.monotonic() - started:.0f} s.")


def _lines(log: Path) -> list[str]:
    return [line for line in log.read_text("utf-8", "replace").splitlines() if line.strip()]


def _run_with_progress(command: str, folder: Path, environment: dict[str, str], log: Path) -> int:
    """Shows the tool's latest line: in place on a terminal, and now and then elsewhere."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    started = last_said = time.monotonic()
    with log.open("wb") as output, console.status("") as spinner:
        process = start_process(command, folder, environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            while (status := process.poll()) is None:
                time.sleep(0.2)
                now = time.monotonic()
                progress = f"{now - started:3.0f} s  {visible(''.join(_lines(log)[-1:]).strip())}"
                spinner.update(Text(progress, no_wrap=True, overflow="ellipsis"))
                if not console.is_terminal and now - last_said >= _SECONDS_BETWEEN_LINES:
                    say(progress)
                    last_said = now
        finally:
            stop_process(process)
    return status
