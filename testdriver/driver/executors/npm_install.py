"""Installs Node packages with npm, into a `node_modules` of their own in the cache.

A checkout is copied there, and built by its own script if it has one. Its dependencies are installed once for each
state of its package.json, so that an edit of its code takes neither time nor the network.
"""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xxhash

from testdriver.core.errors import UserError
from testdriver.driver.executors.build import Workshop
from testdriver.driver.executors.checkouts import copy_checkout, depend_on_all
from testdriver.driver.executors.code import Code
from testdriver.files.reading import read_json

# The first of these that a checkout has is its build.
_BUILD_SCRIPTS = ("build", "compile", "prepack", "prepare")
_DEPENDENCIES = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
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
    shop: Workshop, executor: Code, folder: Path, files: Mapping[str, bytes], words: Sequence[str]
) -> Path:
    """Give `folder` the node_modules that npm makes of these files and words. Returns where npm has run."""
    archives = [Path(word).read_bytes() for word in words if Path(word).is_absolute()]
    kept = shop.kept / xxhash.xxh3_64_hexdigest(ascii([files, words, archives]).encode())
    if not (kept / "done").exists():
        shutil.rmtree(kept, ignore_errors=True)
        kept.mkdir()
        for name, content in files.items():
            (kept / name).write_bytes(content)
        npm_install(shop, executor, kept, words)
        (kept / "done").touch()
    if (modules := kept / "node_modules").is_dir():
        shutil.copytree(modules, folder / modules.name, symlinks=True, copy_function=_link_or_copy)
        # npm links another folder by a relative path, which does not hold at another depth.
        for link in [*modules.glob("*"), *modules.glob("@*/*")]:
            if link.is_symlink():
                (copy := folder / link.relative_to(kept)).unlink()
                copy.symlink_to(link.resolve(), target_is_directory=True)
    return kept


def _manifest_for_dependencies(checkout: Path, manifest: Mapping[str, Any], is_built: bool) -> bytes:
    def placed(spec: str) -> str:
        other = _OTHER_FOLDER.fullmatch(spec)
        return f"file:{(checkout / other[1]).resolve()}" if other else spec

    groups = [group for group in _DEPENDENCIES if group in manifest and (is_built or group != "devDependencies")]
    dependencies = {group: {name: placed(spec) for name, spec in manifest[group].items()} for group in groups}
    rest = {key: manifest[key] for key in ("name", "overrides", "peerDependenciesMeta") if key in manifest}
    return json.dumps(rest | dependencies).encode()


def _add_checkout(shop: Workshop, executor: Code, checkout: Path) -> str:
    """Returns the name of its package."""
    manifest = read_json(checkout / "package.json")
    name = manifest.get("name") if isinstance(manifest, dict) else None
    if not isinstance(name, str) or not re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", name):
        raise UserError(f"{checkout / 'package.json'} has no `name` by which the code could import it")
    script = next((script for script in _BUILD_SCRIPTS if script in manifest.get("scripts", {})), None)
    is_native = (checkout / "binding.gyp").exists()
    # Not yet in node_modules, whose files many build tools pass over.
    copy = shop.folder / "copy"
    copy_checkout(checkout, copy)
    needs = _manifest_for_dependencies(checkout, manifest, is_built=bool(script) or is_native)
    if any(json.loads(needs).get(group) for group in _DEPENDENCIES):
        locks = {lock: (checkout / lock).read_bytes() for lock in _LOCKS if (checkout / lock).exists()}
        _add_modules(shop, executor, copy, {"package.json": needs, **locks}, ["--include=dev"])
    if is_native:
        shop.run(["npm", "rebuild", *_QUIET], copy, executor.environment)
    if script:
        shop.run(["npm", "run", script], copy, executor.environment)
    place = shop.folder / "node_modules" / name
    shutil.rmtree(place, ignore_errors=True)
    place.parent.mkdir(parents=True, exist_ok=True)
    copy.rename(place)
    return name


def _add_released(shop: Workshop, executor: Code, specs: Sequence[str]) -> list[str]:
    """Returns the names of the packages, with that of the first spec first."""
    ran_in = _add_modules(shop, executor, shop.folder, {"package.json": b"{}"}, ["--save", "--save-exact", *specs])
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
    for archive in (path for path in paths.values() if path and path.is_file()):
        shop.depends_on(archive)
    specs = [str(path or package) for package, path in paths.items() if path not in checkouts]
    released = _add_released(shop, executor, specs) if specs else []
    own = {_add_checkout(shop, executor, checkout): checkout for checkout in checkouts}
    names = [*own, *released] if paths[executor.packages[0]] in checkouts else [*released, *own]
    modules = shop.folder / "node_modules"
    library = read_json(modules / names[0] / "package.json")
    return {
        "name": library.get("name", names[0]),
        "version": library.get("version", ""),
        "originals": {str(modules / name): str(checkout) for name, checkout in own.items()},
        **depend_on_all(shop, checkouts),
    }
