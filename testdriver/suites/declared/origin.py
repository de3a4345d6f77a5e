"""Where a suite's files come from: their Git repository and its commit."""

import re
import subprocess
from pathlib import Path

_GIT_SECONDS = 10


def ask_git(folder: Path, *arguments: str) -> str:
    """Git's output, or nothing if it has no answer."""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def without_credentials(text: str) -> str:
    """The address of a repository may hold a token. The name of an SSH user is no secret, and is needed."""
    return re.sub(r"(?<=://)(?!(?<=ssh://)[\w.-]+@)[^/\s]*@", "", text)


def origin_of(path: Path) -> dict[str, str]:
    """The `source` of a file or folder, and its `commit` if Git tracks it. That ends in `-dirty` after changes."""
    real = path.resolve()
    folder, name = (real, ".") if real.is_dir() else (real.parent, f":(literal){real.name}")
    is_in_repository = any((parent / ".git").exists() for parent in (folder, *folder.parents))
    if not (is_in_repository and ask_git(folder, "ls-tree", "HEAD", "--", name)):
        return {"source": str(path)}
    remote = without_credentials(ask_git(folder, "config", "remote.origin.url"))
    changed = "-dirty" if ask_git(folder, "status", "--porcelain", "--", name) else ""
    return {"source": remote or str(path), "commit": ask_git(folder, "rev-parse", "HEAD") + changed}
