"""The cache of installs and builds, which all languages share.

A `Build` says what is wanted, as a key, and how to make it. Each key has a folder in the user's cache:

    builds/go-5f0c…/lock         one run makes it, and the others wait
                    done.json    which numbered folder holds the finished build, and what it was made from
                    1/, 2/       the builds. Each is made in its final place, since a virtual environment cannot move
                    kept/        what a tool keeps from one build to the next
                    build.log

`done.json` is written last and in one step, so a build that was stopped or killed is never found. Finding a
finished one takes no lock, no process and no network.

A key cannot hold the sources of a checkout, because only the language's tool knows which files those are. So the
maker names them with `depends_on`, and `done.json` keeps their digest. When it no longer fits, the next build goes
into a new folder, and runs that still use the last one are not disturbed.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.driver.executors.build_tools import ToolFailed, Tools, pause
from testdriver.files.locations import cache_folder
from testdriver.files.locking import Locked, locked
from testdriver.files.stderr import say
from testdriver.files.writing import replacing

__all__ = ["Build", "Built", "Source", "ToolFailed", "Workshop", "digest_of", "taking_turn"]

# Runs that started before the latest edits may still need to restart their executors.
_EARLIER_BUILDS_KEPT = 4
_MOST_ATTEMPTS = 3


class Source(msgspec.Struct, frozen=True, order=True, array_like=True):
    """A file that a build was made from, which may be missing. With a `pattern`, the files that match in a folder."""

    path: str
    pattern: str = ""

    def files(self) -> list[Path]:
        found = Path(self.path).glob(self.pattern) if self.pattern else [Path(self.path)]
        return sorted(path for path in found if path.is_file())


def digest_of(sources: Iterable[Source]) -> str:
    """Digest the names and the content of the files. Their times do not count, since copies and checkouts set them."""
    digest = xxhash.xxh3_128()
    for file in (file for source in sources for file in source.files()):
        with suppress(FileNotFoundError):
            digest.update(os.fsencode(file) + xxhash.xxh3_128_digest(file.read_bytes()))
    return digest.hexdigest()


class Built(Struct, frozen=True):
    """A finished build. `facts` is what its maker returned."""

    folder: Path
    facts: dict[str, Any]
    sources: Sequence[Source] = ()


class _Done(msgspec.Struct):
    number: int
    facts: dict[str, Any]
    sources: list[Source]
    digest: str
    revision: str = ""
    # Only digests of their values, which may be secret.
    variables: dict[str, str] = {}


class Workshop:
    """What a maker works with. The build goes into `folder`, which is empty, and `kept` outlives rebuilds."""

    def __init__(self, folder: Path, tools: Tools) -> None:
        self.folder = folder
        self.kept = folder.with_name("kept")
        self.sources: set[Source] = set()
        self.variables: set[str] = set()
        self._tools = tools

    def run(
        self, command: str | Sequence[str], folder: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> str:
        """Run a tool, by default in `self.folder`, and return all that it printed. Raises ToolFailed."""
        return self._tools.run(command, folder or self.folder, environment or {}, stdout_alone=False)

    def ask(
        self, command: str | Sequence[str], folder: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> str:
        """Like `run`, but return only the tool's stdout."""
        return self._tools.run(command, folder or self.folder, environment or {}, stdout_alone=True)

    def depends_on(self, path: Path, pattern: str = "") -> None:
        """Make the build stale when this file changes, or those that match `pattern` in this folder."""
        self.sources.add(Source(str(path.absolute()), pattern))

    def depends_on_variable(self, name: str) -> None:
        """Make the build stale when this variable of its environment changes."""
        self.variables.add(name)

    def use(self, other: "Build") -> Built:
        """Return another build, which this one needs. If that is removed or made anew, this one is stale."""
        built = other.run()
        self.depends_on(other.home / "done.json")
        return built


@contextmanager
def taking_turn(lock: Path, title: str = "") -> Iterator[None]:
    """Hold a lock. Ctrl-C ends the wait for it, in any thread. With a `title`, the user is told what we wait for."""
    with ExitStack() as turn:

        def is_ours() -> bool:
            with suppress(Locked):
                turn.enter_context(locked(lock, wait=False))
                return True
            return False

        if not is_ours():
            if title:
                say(f"Waiting for {title}, which another executor or run is building.")
            while not is_ours():
                pause()
        yield


class Build(Struct, frozen=True):
    """Something to install or build.

    `name` starts the name of its folder, and `title` is for people: a build without one is too quick to tell of.
    `key` is JSON with all that was asked for.
    `make` fills the workshop's folder, and returns facts to keep with it, as JSON. A build of another `revision` is
    stale, and is replaced where another key would be kept beside it. `environment` has what its tools get on top of
    our own variables.
    """

    name: str
    title: str
    key: Any
    make: Callable[[Workshop], dict[str, Any]]
    revision: str = ""
    environment: Mapping[str, str] = {}

    @property
    def home(self) -> Path:
        import sysconfig

        digest = xxhash.xxh3_64_hexdigest(ascii([self.key, sysconfig.get_platform()]).encode())
        # Without links, since tools compare the paths that we give them with their own working folder.
        return cache_folder().resolve() / "builds" / f"{self.name}-{digest}"

    def _done(self) -> _Done | None:
        try:
            return msgspec.json.decode((self.home / "done.json").read_bytes(), type=_Done)
        except (OSError, msgspec.DecodeError):
            return None

    def _digests_of_variables(self, names: Iterable[str]) -> dict[str, str]:
        values = {name: self.environment.get(name, os.environ.get(name)) for name in names}
        return {name: xxhash.xxh3_64_hexdigest(ascii(value).encode()) for name, value in values.items()}

    def found(self) -> Built | None:
        """Return the build if it is finished and its sources have not changed since."""
        done = self._done()
        if not done or done.revision != self.revision or digest_of(done.sources) != done.digest:
            return None
        if self._digests_of_variables(done.variables) != done.variables:
            return None
        folder = self.home / str(done.number)
        return Built(folder, done.facts, done.sources) if folder.is_dir() else None

    def run(self) -> Built:
        """Return the build, and make it first if need be. Raises UserError."""
        try:
            if built := self.found():
                return built
            with taking_turn(self.home / "lock", self.title):
                return self.found() or self._make_from_settled_sources()
        except OSError as error:
            hint = "Set TESTDRIVER_CACHE to a folder that you can write to."
            raise UserError(f"cannot build {self.title or self.name}: {error}", hint) from None

    def _make_from_settled_sources(self) -> Built:
        tell = say if self.title else lambda _: None
        tell(f"Building {self.title} in {self.home}. Later runs reuse it.")
        started = time.monotonic()
        digests: list[str] = []
        for _ in range(_MOST_ATTEMPTS):
            if built := self._make(digests):
                tell(f"Built {self.title} in {time.monotonic() - started:.0f} s.")
                return built
        hint = "If the output of the run goes to a file in the checkout, end its name with .log."
        raise UserError(f"the sources of {self.title} change during every build", hint)

    def _make(self, digests: list[str]) -> Built | None:
        """Return None if a source was saved meanwhile, since the tool may have read it before or after.

        `digests` are those of the sources after each such attempt. If they have stayed the same since, the build
        itself writes that file.
        """
        last = self._done()
        number = last.number + 1 if last else 1
        folder = self.home / str(number)
        _remove(folder)
        folder.mkdir()
        # Taken from a file, so that it comes from the same clock as the times of the sources.
        started = folder.stat().st_mtime_ns
        with ExitStack() as unless_done, Tools(self.title, self.home / "build.log") as tools:
            unless_done.callback(_remove, folder)
            shop = Workshop(folder, tools)
            shop.kept.mkdir(exist_ok=True)
            facts = self.make(shop)
            sources = sorted(shop.sources)
            variables = self._digests_of_variables(shop.variables)
            done = _Done(number, facts, sources, digest_of(sources), self.revision, variables)
            if done.digest not in digests[-1:] and _any_saved(sources, started, time.time_ns()):
                digests.append(done.digest)
                return None
            with replacing(self.home / "done.json") as file:
                file.write(msgspec.json.encode(done))
            unless_done.pop_all()
        _remove(self.home / str(number - 1 - _EARLIER_BUILDS_KEPT))
        return Built(folder, facts, sources)


def _any_saved(sources: Iterable[Source], start: int, end: int) -> bool:
    files = (file for source in sources for file in source.files())
    return any(start < file.stat().st_mtime_ns <= end for file in files)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
