"""Installs Node packages with npm, into a `node_modules` of their own in the cache.

A checkout is copied there, and built by its own script if it has one. A member of a workspace brings all of that
along, or npm would give it the releases of its siblings. Its dependencies are installed once for each state of its
package.json, so that an edit of its code takes neither time nor the network.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import xxhash

from testdriver.core.errors import DataError
from testdriver.driver.executors.build import Source, Workshop, digest_of
from testdriver.driver.executors.checkouts import copy_checkout, depend_on_all
from testdriver.driver.executors.code import Code, whole_version
from testdriver.files.reading import read_json

# The first of these that a checkout has is its build.
_BUILD_SCRIPTS = ("build", "compile", "prepack", "prepare")
_DEPENDENCIES = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
_ABOUT_DEPENDENCIES = ("name", "version", "workspaces", "overrides", "peerDependenciesMeta")
_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
_QUIET = ("--no-audit", "--no-fund", "--no-update-notifier")
_OTHER_FOLDER = re.compile(r"(?:file:|(?=\.{1,2}/))(.+)")


def npm_install(shop: Workshop, executor: Code, folder: Path, words: Sequence[str]) -> None:
    """Run `npm install` in a folder that has a package.json."""
    own, lent = (executor.folder or Path()) / ".npmrc", folder / ".npmrc"
    try:
        # npm reads a project's settings only beside the package.json. They may hold a token, so they do not stay.
        if own.is_file():
            lent.touch(0o600)
            lent.write_bytes(own.read_bytes())
        shop.run(["npm", "install", "--prefix", str(folder), *_QUIET, *words], folder, executor.environment)
    finally:
        lent.unlink(missing_ok=True)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _add_modules(
    shop: Workshop,
    executor: Code,
    folder: Path,
    files: Mapping[str, bytes],
    words: Sequence[str],
    paths: Iterable[Path],
) -> Path:
    """Give `folder` the node_modules that npm makes of these files and words. Returns where npm has run.

    `paths` are the packages on this machine that they name. npm links a folder, and unpacks an archive.
    """
    archives = [path for path in paths if path.is_file()]
    for archive in archives:
        shop.depends_on(archive)
    digest = digest_of(Source(str(archive)) for archive in archives)
    kept = shop.kept / xxhash.xxh3_64_hexdigest(ascii([files, words, digest]).encode())
    if not (kept / "done").exists():
        shutil.rmtree(kept, ignore_errors=True)
        kept.mkdir()
        for name, content in files.items():
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (kept / name).write_bytes(content)
        npm_install(shop, executor, kept, words)
        (kept / "done").touch()
    for modules in {kept / Path(name).with_name("node_modules") for name in files}:
        if modules.is_dir():
            shutil.copytree(modules, folder / modules.relative_to(kept), symlinks=True, copy_function=_link_or_copy)
        # npm links by relative paths. One that leads outside does not hold at another depth.
        for link in [*modules.glob("*"), *modules.glob("@*/*")]:
            if link.is_symlink() and not link.resolve().is_relative_to(kept.resolve()):
                (copy := folder / link.relative_to(kept)).unlink()
                copy.symlink_to(link.resolve(), target_is_directory=True)
    return kept


def _manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / "package.json")
    if not isinstance(manifest, dict):
        raise DataError(folder / "package.json", "it is not a JSON object")
    return manifest


def _build_script(folder: Path) -> str | None:
    return next((script for script in _BUILD_SCRIPTS if script in _manifest(folder).get("scripts", {})), None)


def _workspace_of(checkout: Path) -> list[Path]:
    """The root of the npm workspace that has the checkout, and then its members. Or else the checkout alone."""
    for root in (folder for folder in [checkout, *checkout.parents] if (folder / "package.json").is_file()):
        patterns = _manifest(root).get("workspaces", [])
        patterns = patterns.get("packages", []) if isinstance(patterns, dict) else patterns
        found = (file for pattern in patterns for file in sorted(root.glob(f"{pattern}/package.json")))
        members = [file.parent for file in found if "node_modules" not in file.relative_to(root).parts]
        if members and checkout in (root, *members):
            return list(dict.fromkeys([root, *members]))
    return [checkout]


def _needs(folder: Path, is_built: bool) -> dict[str, Any]:
    """Its package.json, with only what decides on its dependencies."""

    def placed(spec: str) -> str:
        other = _OTHER_FOLDER.fullmatch(spec)
        return f"file:{(folder / other[1]).resolve()}" if other else spec

    manifest = _manifest(folder)
    groups = [group for group in _DEPENDENCIES if manifest.get(group) and (is_built or group != "devDependencies")]
    dependencies = {group: {name: placed(spec) for name, spec in manifest[group].items()} for group in groups}
    return {key: manifest[key] for key in _ABOUT_DEPENDENCIES if key in manifest} | dependencies


def _local_dependencies(folder: Path) -> list[Path]:
    """The folders and archives that its package.json names by their paths."""
    specs = (spec for group in _DEPENDENCIES for spec in (_manifest(folder).get(group) or {}).values())
    return [(folder / other[1]).resolve() for spec in specs if (other := _OTHER_FOLDER.fullmatch(spec))]


def _projects_of(checkout: Path) -> list[Path]:
    """The root of its workspace, and the projects outside that which it depends on by their paths."""
    folders = _workspace_of(checkout)
    others = (path for folder in folders for path in _local_dependencies(folder))
    return [folders[0], *(other for other in others if other.is_dir() and not other.is_relative_to(folders[0]))]


def _build_copy(shop: Workshop, executor: Code, folders: Sequence[Path], copy: Path) -> None:
    """Copy a project, give it its dependencies, and build it. `folders` are its root and its workspace's members."""
    root = folders[0]
    copy_checkout(root, copy)
    # The root's script builds the members too.
    scripts = {folder: script for folder in folders if (script := _build_script(folder))}
    scripts = {root: scripts[root]} if scripts.get(root) == "build" else scripts
    is_native = any((folder / "binding.gyp").exists() for folder in folders)
    needs = {folder: _needs(folder, is_built=bool(scripts) or is_native) for folder in folders}
    if needs[root].keys() & {*_DEPENDENCIES, "workspaces"}:
        files = {
            str(folder.relative_to(root) / "package.json"): json.dumps(needs[folder]).encode() for folder in folders
        }
        files |= {lock: (root / lock).read_bytes() for lock in _LOCKS if (root / lock).exists()}
        paths = (path for folder in folders for path in _local_dependencies(folder))
        _add_modules(shop, executor, copy, files, ["--include=dev"], paths)
    if is_native:
        shop.run(["npm", "rebuild", *_QUIET], copy, executor.environment)
    for folder, script in scripts.items():
        shop.run(["npm", "run", script], copy / folder.relative_to(root), executor.environment)


def _add_checkout(shop: Workshop, executor: Code, checkout: Path) -> str:
    """Returns the name of its package."""
    name = _manifest(checkout).get("name")
    if not isinstance(name, str) or not re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", name):
        raise DataError(checkout / "package.json", "it has no `name` by which the code could import it")
    folders = _workspace_of(checkout)
    # Not in node_modules, whose files many build tools pass over.
    copy = shop.folder / "copies" / name
    _build_copy(shop, executor, folders, copy)
    place = shop.folder / "node_modules" / name
    shutil.rmtree(place, ignore_errors=True)
    place.parent.mkdir(parents=True, exist_ok=True)
    if checkout == folders[0]:
        copy.rename(place)
    else:
        place.symlink_to(copy / checkout.relative_to(folders[0]), target_is_directory=True)
    return name


def _exact(package: str) -> str:
    name, at, version = package.rpartition("@")
    return f"{name}{at}{whole_version(version)}" if name else package


def _add_released(shop: Workshop, executor: Code, specs: Sequence[str]) -> list[str]:
    """Returns the names of the packages, with that of the first spec first."""
    words = ["--save", "--save-exact", *specs]
    ran_in = _add_modules(shop, executor, shop.folder, {"package.json": b"{}"}, words, executor.checkouts)
    saved: dict[str, str] = read_json(ran_in / "package.json")["dependencies"]

    def is_first(name: str) -> bool:
        if specs[0] == name or specs[0].startswith(f"{name}@"):
            return True
        # An archive or a repository, which npm saves with its own spelling of the start.
        return saved[name].rpartition("/")[2] == Path(specs[0]).name

    return sorted(saved, key=lambda name: not is_first(name))


def install(shop: Workshop, executor: Code) -> dict[str, Any]:
    """Install the executor's packages. Returns the facts of `Installed`."""
    paths = {package: executor.checkout(package) for package in executor.packages}
    checkouts = [path for path in paths.values() if path and path.is_dir()]
    specs = [str(path or _exact(package)) for package, path in paths.items() if path not in checkouts]
    released = _add_released(shop, executor, specs) if specs else []
    own = {_add_checkout(shop, executor, checkout): checkout for checkout in checkouts}
    names = [*own, *released] if paths[executor.packages[0]] in checkouts else [*released, *own]
    modules = shop.folder / "node_modules"
    library = read_json(modules / names[0] / "package.json")
    return {
        "name": library.get("name", names[0]),
        "version": library.get("version", ""),
        "originals": {str((modules / name).resolve()): str(checkout) for name, checkout in own.items()},
        **depend_on_all(shop, [project for checkout in checkouts for project in _projects_of(checkout)]),
    }
