"""Fetches the files of a Git repository at one revision into the cache, once.

The cache keeps the files and the full commit, and no `.git`. They are put together under another name and then
renamed, so a folder that is there is whole, and later runs need neither git nor the network. If a suite needs only
one folder, the content of the others is not even downloaded, as far as the server can leave it out.

The user's git does the fetching, with the user's proxies and credentials. The repository has no say in it: no hook,
filter or submodule runs, its files keep every byte, and a link that leads out of it is removed.
"""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import xxhash

from testdriver.core.errors import UserError
from testdriver.core.text import visible
from testdriver.files.locations import cache_folder
from testdriver.files.locking import locked
from testdriver.files.stderr import say
from testdriver.suites.declared.origin import without_credentials

# These outrank the repository's own `.gitattributes`.
_PLAIN_FILES = "* -text -eol -filter -ident -working-tree-encoding\n"
_SETTINGS = (
    "core.hooksPath=no-hooks",
    "core.fsmonitor=false",
    "core.longpaths=true",
    "gc.auto=0",
    "maintenance.auto=0",
)
_MODE_OF_FOLDER = "040000"
_ADDRESS = re.compile(r"[^/\\]+:")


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

    def check_out(self, commit: str, folder: str) -> None:
        """Writes that folder, or everything if it is none or has a link that may lead to another."""
        read_tree = ("read-tree", "-u", "--no-recurse-submodules")
        if folder and self._git("--literal-pathspecs", "ls-tree", commit, "--", folder).startswith(_MODE_OF_FOLDER):
            self._git(*read_tree, f"--prefix={folder}/", f"{commit}:{folder}")
            if not _links_out_of(self.files / folder):
                return
        self._git(*read_tree, "--reset", commit)


def _links_out_of(folder: Path) -> list[Path]:
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return [path for path in paths if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(folder)]


@dataclass(frozen=True)
class Repository:
    """What `git` and `rev` name. `config_folder` is where a `git` that is a relative path starts.

    `part` is the only folder at its top that is needed, or empty if all are.
    """

    git: str
    rev: str
    config_folder: Path
    part: str

    @property
    def _address(self) -> str:
        return self.git if _ADDRESS.match(self.git) else os.path.realpath(self.config_folder / self.git)

    @property
    def _entry(self) -> Path:
        address = without_credentials(self._address)
        name = re.sub(r"[^\w.-]", "_", Path(address).stem, flags=re.ASCII)[:40]
        digest = xxhash.xxh3_64_hexdigest(f"{address} {self.rev} {self.part}".encode(errors="surrogatepass"))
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
            commit = clone.fetch(self.rev, is_partial=bool(self.part))
            clone.check_out(commit, self.part)
            (self._entry / "commit").write_text(commit, "utf-8")
            # Such a link would make one of the user's own files a test, and put it in the record.
            for link in _links_out_of(clone.files):
                link.unlink()
            clone.files.rename(self.folder)
