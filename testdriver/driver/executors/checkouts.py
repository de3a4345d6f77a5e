"""The files of a Python or Node project that `packages` names by its path.

pip and npm leave files in the project that they build, so they only ever get a copy. Unlike a compiler, neither says
which files it has read. So all count as sources, but for those that plainly are not.
"""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import xxhash

from testdriver.driver.executors.build import Build, Built, Workshop
from testdriver.files.locations import cache_folder, is_own_stream
from testdriver.record.layout import JOURNAL

_LEFT_BY_TOOLS = re.compile(r"node_modules|__pycache__|.*\.egg-info|\.(?!cargo$|config$).*")
# The files by which an environment, a cache and the record of a run are known.
_MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", JOURNAL})
# Logs and reports are written during a run, and must not make its build stale. They are not copied either, so a
# library that does need such a file fails, and never answers from an old one.
_OUTPUT = re.compile(r"testdriver\.toml|\.coverage|lcov\.info|nohup\.out")
_REPORT = re.compile(r"(.*[-_.])?(log|out|output|stdout|stderr|report|results?|junit|summary)([-_.].*)?", re.IGNORECASE)
_REPORT_SUFFIXES = ("", ".log", ".out", ".txt", ".xml", ".html", ".md", ".csv", ".tap", ".jsonl")


def _is_output(checkout: Path, file: Path) -> bool:
    if file.suffix == ".log" or _OUTPUT.fullmatch(file.name):
        return True
    may_be_report = len(file.parts) == 1 and file.suffix in _REPORT_SUFFIXES
    return may_be_report and (bool(_REPORT.fullmatch(file.name)) or is_own_stream(checkout / file))


def files_of(checkout: Path) -> list[Path]:
    """Its files, relative to it. Those of tools and of earlier runs are left out."""
    files, cache = list[Path](), cache_folder().resolve()
    for folder, subfolders, names in os.walk(checkout, followlinks=True):
        here, real = Path(folder), Path(folder).resolve()
        is_loop = any(real == above.resolve() for above in here.parents) if here.is_symlink() else False
        if here != checkout and (is_loop or real == cache or not _MARKS.isdisjoint([*names, *subfolders])):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not _LEFT_BY_TOOLS.fullmatch(name)]
        files += [(here / name).relative_to(checkout) for name in names if (here / name).is_file()]
    return sorted(file for file in files if not _is_output(checkout, file))


def _sources_of(checkout: Path) -> list[Path]:
    return [checkout / file for file in files_of(checkout)]


def copy_checkout(checkout: Path, copy: Path, without: Sequence[str] = ()) -> None:
    """`without` names folders at its top that are not to be copied."""
    copy.mkdir(parents=True)
    for file in files_of(checkout):
        if file.parts[0] not in without:
            (copy / file).parent.mkdir(parents=True, exist_ok=True)
            # With its time, by which a build may tell that an earlier product is out of date.
            shutil.copy2(checkout / file, copy / file)


def _listing(checkouts: Sequence[str]) -> str:
    names = [os.fsencode(file) for checkout in checkouts for file in _sources_of(Path(checkout))]
    return xxhash.xxh3_64_hexdigest(b"\0".join(names))


def depend_on_all(shop: Workshop, checkouts: Sequence[Path]) -> dict[str, object]:
    """Make the build stale when any source of these changes. Returns the facts that `Install` needs for that."""
    for file in (file for checkout in checkouts for file in _sources_of(checkout)):
        shop.depends_on(file)
    copied = list(map(str, checkouts))
    return {"copied": copied, "listing": _listing(copied)}


class Install(Build, frozen=True):
    """A build that is also stale when a checkout that it has copied gains a file."""

    def found(self) -> Built | None:
        built = super().found()
        return built if built and built.facts["listing"] == _listing(built.facts["copied"]) else None
