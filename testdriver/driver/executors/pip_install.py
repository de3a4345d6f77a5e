"""Installs Python packages with pip, into a virtual environment of their own in the cache.

A checkout is installed from a copy. If what pip has installed is then just the checkout's own files, as it is for a
project in pure Python, those take the copy's place, as in an editable install. An edit needs no build then, and
tracebacks and breakpoints are in the author's files. Any other checkout is installed again after each change.
"""

import ast
import filecmp
import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.driver.executors.build import ToolFailed, Workshop
from testdriver.driver.executors.checkouts import copy_checkout, depend_on_all, files_of
from testdriver.driver.executors.code import Code
from testdriver.driver.executors.hosted import Hosted
from testdriver.transport.system import system

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~@;])")
_NATIVE_SUFFIXES = (".so", ".pyd")
# pip would take what is on PYTHONPATH for installed, and the others would send the packages elsewhere.
_ONLY_HERE = {"PYTHONPATH": "", "PIP_USER": "0", "PIP_TARGET": "", "PIP_PREFIX": "", "GIT_OPTIONAL_LOCKS": "0"}


def _interpreter_in(folder: Path) -> Path:
    """The Python of the environment that `install` made there."""
    return next((folder / "venv").glob(f"*/python{system.PROGRAM_SUFFIX}"))


def _pip(shop: Workshop, python: str, environment: dict[str, str]) -> list[str]:
    """Make the environment, and return the words that run pip for it. The user's own pip saves seconds."""
    shop.run([python, "-m", "venv", "--without-pip", "venv"], environment=environment)
    own = str(_interpreter_in(shop.folder))
    try:
        shop.run([python, "-m", "pip", "--python", own, "--version"], environment=environment)
    except ToolFailed:
        shop.run([own, "-m", "ensurepip"], environment=environment)
        return [own, "-m", "pip"]
    return [python, "-m", "pip", "--python", own]


def _requirement(shop: Workshop, executor: Code, number: int) -> str:
    """What pip is told for one of `packages`."""
    package = executor.packages[number]
    if (checkout := executor.checkout(package)) is None:
        return package
    extras = "".join(re.findall(r"\[[^\]]*\](?= *@|$)", package))
    if checkout.is_file():
        shop.depends_on(checkout)
        return f"{checkout}{extras}"
    copy = shop.folder / f"copy{number}"
    # setuptools would install whatever an earlier build has left in `build`.
    copy_checkout(checkout, copy, without=["build"])
    if (checkout / ".git").is_dir():
        # For a version that is taken from the tags.
        (copy / ".git").write_text(f"gitdir: {checkout / '.git'}\n", "utf-8")
    return f"{copy}{extras}"


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _distribution(requirement: str, installed: Sequence[Distribution]) -> Distribution:
    named = _REQUIREMENT.match(requirement)
    for distribution in installed:
        if named and _normal(distribution.name) == _normal(named[1]):
            return distribution
        url = json.loads(distribution.read_text("direct_url.json") or "{}").get("url")
        path = Path(re.sub(r"\[[^\]]*\]$", "", requirement))
        if url and (url == path.as_uri() if path.is_absolute() else url in requirement):
            return distribution
    raise UserError(f"pip has installed nothing for '{requirement}'")


@dataclass(frozen=True)
class _Checkout:
    """A checkout, after pip has installed its copy into `site`."""

    folder: Path
    distribution: Distribution
    site: Path

    @cached_property
    def files(self) -> list[Path]:
        """What pip has installed for imports to find, relative to `site`."""
        files = (Path(file) for file in self.distribution.files or ())
        return [file for file in files if file.suffix != ".pyc" and not file.parts[0].endswith(("..", ".dist-info"))]

    def root(self) -> Path | None:
        """The folder of the checkout that stands for site-packages, such as its `src`."""
        first = next((file for file in self.files if file.suffix == ".py"), None)
        own = [file.parts for file in files_of(self.folder) if file.parts[0] != "build"]
        depth = len(first.parts) if first else 0
        roots = [parts[:-depth] for parts in own if first and parts[-depth:] == first.parts]
        return self.folder.joinpath(*min(roots, key=len)) if roots else None

    @property
    def top_names(self) -> list[str]:
        return sorted({file.parts[0] for file in self.files})

    def is_installed_as_it_is(self, root: Path) -> bool:
        # Python would prefer a compiled module that an earlier build has left beside its source.
        beside = (
            file for name in self.top_names for file in [*root.glob(f"{Path(name).stem}.*"), *(root / name).rglob("*")]
        )
        if any(file.suffix in _NATIVE_SUFFIXES for file in beside):
            return False
        files = list(map(str, self.files))
        return len(filecmp.cmpfiles(self.site, root, files, shallow=False)[0]) == len(files)

    def use_in_place(self, shop: Workshop, root: Path, manifest_names: Sequence[str]) -> None:
        for file in self.files:
            (self.site / file).unlink()
        (self.site / f"{_normal(self.distribution.name)}-checkout.pth").write_bytes(os.fsencode(root) + b"\n")
        for name in self.top_names:
            # Only empty folders and bytecode are left, unless another package shares the namespace.
            if not any(file.suffix != ".pyc" and file.is_file() for file in (self.site / name).rglob("*")):
                shutil.rmtree(self.site / name, ignore_errors=True)
        for file in [*(self.folder / name for name in manifest_names), *self.folder.glob("requirements*.txt")]:
            shop.depends_on(file)

    def depend_on_version(self, shop: Workshop, root: Path, manifest_names: Sequence[str]) -> None:
        """Make the build stale when the version may have changed, so that the record never has an old one."""
        # In quotes, or alone to the end of its line. `setuptools>=61.0` does not state the version 1.0.
        stated = re.compile(rf"""(?m)(^|["']|\b(?i:version) *= *){re.escape(self.distribution.version)}(["']|\s*$)""")

        def has_version(file: Path) -> bool:
            return file.is_file() and bool(stated.search(file.read_text("utf-8", errors="replace")))

        if any(has_version(self.folder / name) for name in manifest_names):
            return
        # A file that a build from Git's tags has left behind has the version too.
        sources = (root / file for file in self.files if file.suffix == ".py" and file.name != "_version.py")
        holders = list(filter(has_version, [*sources, *self.folder.glob("VERSION*")]))
        for file in holders or [root / file for file in self.files if "version" in file.name]:
            shop.depends_on(file)
        if not holders:
            # The log of HEAD grows with each commit.
            for pattern in ("logs/HEAD", "packed-refs", "refs/tags/**/*"):
                shop.depends_on(self.folder / ".git", pattern)


def install(shop: Workshop, executor: Hosted, tools: Sequence[str]) -> dict[str, Any]:
    """Install the executor's packages, and the `tools` beside them. Returns the facts of `Installed`."""
    environment = {**executor.environment, **_ONLY_HERE}
    pip = _pip(shop, executor.find_program(executor.interpreter), environment)
    requirements = [_requirement(shop, executor, number) for number in range(len(executor.packages))]
    options = ["--no-input", "--disable-pip-version-check", "--progress-bar=off"]
    # From the executor's folder, since the user's settings may name places relative to that.
    shop.run([*pip, "install", *options, *requirements, *tools], executor.folder, environment)
    own = str(_interpreter_in(shop.folder))
    asking = [own, "-c", "import sysconfig; print(ascii(sysconfig.get_path('purelib')))"]
    site = Path(ast.literal_eval(shop.ask(asking, environment=environment)))
    installed = list(distributions(path=[str(site)]))
    library = _distribution(requirements[0], installed)
    copied, originals = list[Path](), dict[str, str]()
    for number, package in enumerate(executor.packages):
        if (folder := executor.checkout(package)) is None or folder.is_file():
            continue
        checkout = _Checkout(folder, _distribution(requirements[number], installed), site)
        root, names = checkout.root(), checkout.top_names
        checkout.depend_on_version(shop, root or folder, executor.manifests)
        if root and checkout.is_installed_as_it_is(root):
            checkout.use_in_place(shop, root, executor.manifests)
            originals |= {str(root / name): str(root / name) for name in names}
        else:
            copied.append(folder)
            originals |= {str(site / name): str((root or site) / name) for name in names}
        shutil.rmtree(shop.folder / f"copy{number}", ignore_errors=True)
    facts = {"name": library.name, "version": library.version, "originals": originals, "interpreter": own}
    return {**facts, **depend_on_all(shop, copied)}
