"""Fetches the files of a Git repository at one revision into the cache, once.

The cache keeps the files and the full commit, and no `.git`. They are put together under another name and then
renamed, so a folder that is there is whole, and later runs need neither git nor the network. Files that a suite
cannot need are left out by a sparse checkout, and are not even downloaded if the server allows that.

The user's git does the fetching, with the user's proxies and credentials. The repository has no say in it: no hook,
filter or submodule runs, its files keep every byte, and a link that leads out of it is removed.
"""

import glob
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import xxhash
from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.core.text import visible
from testdriver.files.locations import cache_folder
from testdriver.files.locking import locked
from testdriver.files.stderr import say
from testdriver.suites.declared.origin import without_credentials
from testdriver.suites.table import SuiteTable

# These outrank the repository's own `.gitattributes`.
_PLAIN_FILES = "* -text -eol -filter -ident -working-tree-encoding\n"
_SETTINGS = (
    "core.hooksPath=no-hooks",
    "core.fsmonitor=false",
    "core.longpaths=true",
    "core.sparseCheckout=true",
    "core.sparseCheckoutCone=false",
    "gc.auto=0",
    "maintenance.auto=0",
)
_LINK_IN_LISTING = re.compile(r"(?<![^\0])120000 [^\t]*\t([^\0]*)")
_ADDRESS = re.compile(r"[^/\\]+:")


class Part(NamedTuple):
    """The files of a repository that a suite can need. All its `globs` lie in `folder`. Without any, it needs all."""

    folder: str = "."
    globs: tuple[str, ...] = ()


def part_needed_by(table: SuiteTable) -> Part:
    paths = (path for key, own in table.paths_by_key.items() if key != "git" for path in own)
    if table.reader or any(".." in path or "\\" in path for path in paths):
        return Part()
    root = PurePosixPath(table.root)
    top = root.parts[0] if root.parts else "."
    # Other files serve only to doubt that a test was left out, which `count` would show.
    if table.count and not (table.cases or table.has_type("file", "json-file")):
        return Part(top, tuple(str(PurePosixPath(glob.escape(str(root)), files)) for files in table.files))
    # Suites that lie beside each other share the fetch.
    return Part(top, (glob.escape(top),)) if root.parts else Part()


class _GitFailed(Exception):
    """`args[0]` is what git said."""


class _Clone:
    """A new repository in `folder`, whose files go to `folder/files`."""

    def __init__(self, folder: Path, address: str) -> None:
        self.files, self._git_folder = folder / "files", folder / "git"
        self.files.mkdir()
        # Within a Git hook, variables such as GIT_INDEX_FILE point at the user's own repository.
        self._environment = {"GIT_TERMINAL_PROMPT": "0", **os.environ}
        for name in self._git("rev-parse", "--local-env-vars").split():
            if not name.startswith("GIT_CONFIG"):
                self._environment.pop(name, None)
        self._environment |= {"GIT_DIR": str(self._git_folder), "GIT_WORK_TREE": str(self.files)}
        self._git("init", "--quiet", "--template=")
        self._git("remote", "add", "--", "origin", address)
        (self._git_folder / "info").mkdir(exist_ok=True)
        (self._git_folder / "info" / "attributes").write_text(_PLAIN_FILES, "utf-8")

    def _git(self, *arguments: str) -> str:
        command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
        done = subprocess.run(
            command, cwd=self.files.parent, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode:
            raise _GitFailed(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode(errors="replace").strip()

    def fetch(self, rev: str, is_partial: bool) -> str:
        """Returns the full commit. After a partial fetch, git downloads each file when it is checked out."""
        fetch = ("fetch", "--quiet", "--no-recurse-submodules")
        try:
            self._git(*fetch, "--depth=1", *(["--filter=blob:none"] if is_partial else []), "origin", rev)
            name = "FETCH_HEAD"
        except _GitFailed:
            # A server does not know a commit by the start of its name, so that needs the history.
            self._git(*fetch, "--tags", "--filter=blob:none", "origin")
            name = rev
        try:
            return self._git("rev-parse", "--verify", f"{name}^{{commit}}")
        except _GitFailed:
            raise _GitFailed("The repository has no such commit, tag or branch. Check `rev`.") from None

    def check_out(self, commit: str, part: Part) -> None:
        """Writes that part, or everything if there is a link by which the suite may reach the rest."""
        if part.globs:
            self._write_files(commit, part.globs)
            listing = self._git("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", part.folder)
            if listing and all((self.files / link).exists() for link in _LINK_IN_LISTING.findall(listing)):
                return
        self._write_files(commit, ["*"])

    def _write_files(self, commit: str, globs: Iterable[str]) -> None:
        (self._git_folder / "info" / "sparse-checkout").write_bytes("".join(f"/{each}\n" for each in globs).encode())
        self._git("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)


def _links_out_of(folder: Path) -> list[Path]:
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return [path for path in paths if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(folder)]


class Repository(Struct, frozen=True):
    """What `git` and `rev` name. `config_folder` is where a `git` that is a relative path starts."""

    git: str
    rev: str
    config_folder: Path
    part: Part

    @property
    def _address(self) -> str:
        return self.git if _ADDRESS.match(self.git) else os.path.realpath(self.config_folder / self.git)

    @property
    def _entry(self) -> Path:
        address = without_credentials(self._address)
        name = re.sub(r"[^\w.-]", "_", Path(address).stem, flags=re.ASCII)[:40]
        digest = xxhash.xxh3_64_hexdigest(f"{address} {self.rev} {self.part.globs}".encode(errors="surrogatepass"))
        return cache_folder().absolute() / "repositories" / f"{name}-{digest}"

    @property
    def folder(self) -> Path:
        """Where its files are, once they are fetched."""
        return self._entry / "files"

    def origin(self) -> dict[str, str]:
        return {"source": without_credentials(self.git), "commit": (self._entry / "commit").read_text("utf-8")}

    def fetch(self, recipe: str | None) -> None:
        """Does nothing if the cache has the files. Raises UserError."""
        if self.folder.is_dir():
            return
        problem = f"cannot fetch {without_credentials(self.git)} at {self.rev}"
        way_out = "To read a local copy, name it in `root`, and take out `git` and `rev`."
        if recipe:
            way_out = (
                f"To read a local copy of that commit, give --suite {recipe}=FOLDER, "
                f'or write a table with just use = "{recipe}" and root = "FOLDER".'
            )
        if not shutil.which("git"):
            raise UserError(f"{problem}: git is not installed", way_out)
        try:
            with locked(self._entry.with_name(f"{self._entry.name}.lock")):
                if not self.folder.is_dir():
                    self._fetch_anew()
        except (_GitFailed, OSError) as error:
            raise UserError(problem, f"{without_credentials(str(error))}\n{way_out}") from None

    def _fetch_anew(self) -> None:
        say(visible(f"Fetching {without_credentials(self.git)} at {self.rev}"))
        self._entry.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._entry, ignore_cleanup_errors=True) as draft:
            clone = _Clone(Path(draft).resolve(), self._address)
            commit = clone.fetch(self.rev, is_partial=bool(self.part.globs))
            clone.check_out(commit, self.part)
            (self._entry / "commit").write_text(commit, "utf-8")
            # Such a link would make one of the user's own files a test, and put it in the record.
            for link in _links_out_of(clone.files):
                link.unlink()
            clone.files.rename(self.folder)
