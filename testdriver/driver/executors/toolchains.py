"""What each bundled executor needs on this machine, and how it is built and started."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import xxhash
from msgspec import Struct

from testdriver.core.commands import join_words
from testdriver.core.errors import UserError
from testdriver.driver.executors.build import Build, Built, Workshop
from testdriver.files.locations import bundled
from testdriver.transport.process import start_process, stop_process
from testdriver.transport.system import system

_PREFIXES = ("/opt/homebrew", "/usr/local")
# What a build by hand leaves among the sources.
_NOT_SOURCES = ("target", "build")


def in_keg(formula: str, path: str) -> Path | None:
    """A file or folder of an installed formula."""
    prefixes = [own] if (own := os.environ.get("HOMEBREW_PREFIX")) else _PREFIXES
    places = (Path(prefix, "opt", formula, path) for prefix in prefixes)
    return next((place for place in places if place.exists()), None)


def bundled_digest(folder: Path) -> str:
    """Digest a folder of our own sources. It is the same wherever testdriver is installed."""
    digest = xxhash.xxh3_64()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and name.parts[0] not in _NOT_SOURCES:
            digest.update(b"\0".join([b"", bytes(name), path.read_bytes()]))
    return digest.hexdigest()


def copy_bundled(folder: Path, copy: Path) -> None:
    # Fresh times on the copies, or a shared CARGO_TARGET_DIR might pass off another build as this one.
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(*_NOT_SOURCES), copy_function=shutil.copyfile)
    # An installed package may be read-only, and the folders of the copy inherit that.
    for inner, _, _ in os.walk(copy):
        Path(inner).chmod(0o755)


class Product(Struct, frozen=True):
    """`command` is a shell line that makes `output` in a copy of `sources`. `libraries` names what else is linked."""

    sources: Path
    command: str
    output: str
    libraries: str = ""
    environment: dict[str, str] = {}

    def build(self) -> Build:
        key = [self.command, self.libraries, bundled_digest(self.sources)]
        return Build(self.sources.name, f"the executor '{self.sources.name}'", key, self._make)

    def path(self, built: Built) -> Path:
        return built.folder / Path(self.output).name

    def _make(self, shop: Workshop) -> dict[str, Any]:
        work = shop.folder / "work"
        copy_bundled(self.sources, work)
        shop.run(self.command, work, self.environment)
        (work / self.output).replace(shop.folder / Path(self.output).name)
        shutil.rmtree(work, ignore_errors=True)
        return {}


class Launch(Struct, frozen=True):
    """The words that start an executor. If it has a product, the path of that is the last word."""

    words: Sequence[str]
    product: Product | None = None

    @property
    def is_due(self) -> bool:
        """Whether a build must come first."""
        return self.product is not None and self.product.build().found() is None

    def command(self) -> str:
        """Return the shell line, after the build if one is due."""
        last = [str(self.product.path(self.product.build().run()))] if self.product else []
        return join_words([*self.words, *last])


class Toolchain(Struct, frozen=True):
    """`launch` raises UserError, with `advice` as its hint, if something that it needs is missing.

    `launch_version` fetches a given version of the library. `launch_optimised` is for measuring speed.
    """

    library: str
    launch: Callable[[], Launch]
    advice: str = ""
    launch_version: Callable[[str], Launch] | None = None
    launch_optimised: Callable[[], Launch] | None = None


def _needs(name: str, missing: str) -> UserError:
    return UserError(f"the executor '{name}' needs {missing}", TOOLCHAINS[name].advice)


def _require(name: str, *programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise _needs(name, f"{' and '.join(missing)} on the PATH")


def _built(product: Product, tools: list[str], *runner: str) -> Launch:
    launch = Launch(runner, product)
    if launch.is_due:
        _require(product.sources.name, *tools)
    return launch


def _python() -> Launch:
    return Launch([sys.executable, str(bundled("executors") / "python" / "executor.py")])


def _node() -> Launch:
    _require("node", "node")
    return Launch(["node", str(bundled("executors") / "node" / "executor.js")])


def _rust(options: str = "") -> Launch:
    # Unlike `cargo build`, this puts the program in one place whatever the user's Cargo settings are.
    command = "cargo install --locked --no-track --path . --root target/installed" + options
    product = Product(bundled("executors") / "rust", command, f"target/installed/bin/executor{system.PROGRAM_SUFFIX}")
    return _built(product, ["cargo", *system.LINKER])


def _optimised_rust() -> Launch:
    # Cargo.toml gives these packages a low level of their own.
    packages = ("icu_collator", "icu_normalizer", "serde_json", "testdriver-executor", "testdriver-icu4x")
    tables = ("profile.release", *(f"profile.release.package.{name}" for name in packages))
    return _rust("".join(f" --config {table}.opt-level=3" for table in tables))


def _java_program() -> str:
    """macOS has a `java` on PATH even without a JDK, so it must be tried."""
    if (keg := in_keg("openjdk", "bin/java")) and not (shutil.which("java") and _ask("java", "-version") is not None):
        return str(keg)
    _require("java", "java")
    return "java"


def _java(version: str = "") -> Launch:
    java = _java_program()
    command = "mvn --batch-mode package" + (f" -Dicu4j.version={version}" if version else "")
    product = Product(bundled("executors") / "java", command, "target/executor.jar")
    # A run is too short for the optimising compiler and a parallel collector to pay off.
    return _built(product, ["mvn"], java, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-jar")


def _ask(*words: str, environment: dict[str, str] | None = None) -> str | None:
    """What a tool prints, or None if it fails."""
    process = start_process(words, None, environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        answer = process.communicate()[0].decode(errors="replace")
    finally:
        stop_process(process)
    return None if process.returncode else answer


def _icu_search_path() -> dict[str, str]:
    """Homebrew's ICU comes after any that the user has named."""
    keg = in_keg("icu4c", "lib/pkgconfig")
    places = filter(None, [os.environ.get("PKG_CONFIG_PATH"), str(keg)])
    return {"PKG_CONFIG_PATH": os.pathsep.join(places)} if keg else {}


def _ask_pkg_config(*arguments: str) -> str | None:
    return _ask("pkg-config", *arguments, environment=_icu_search_path())


def _cpp() -> Launch:
    _require("cpp", "pkg-config")
    version = _ask_pkg_config("--modversion", "icu-i18n >= 72")
    if version is None:
        raise _needs("cpp", "the headers of ICU 72 or later, and pkg-config finds none")
    # Each ICU gets a build of its own, so PKG_CONFIG_PATH can switch between them.
    icu = f"{version} {_ask_pkg_config('--variable=libdir', 'icu-i18n')}"
    command, output = "cmake -B build && cmake --build build", f"build/executor{system.PROGRAM_SUFFIX}"
    product = Product(bundled("executors") / "cpp", command, output, icu, environment=_icu_search_path())
    launch = _built(product, ["cmake", *system.CPP_TOOLS])
    if launch.is_due and _ask_pkg_config("--exists", "nlohmann_json") is None:
        raise _needs("cpp", "nlohmann/json, and pkg-config does not find it")
    return launch


TOOLCHAINS = {
    "python": Toolchain("Babel", _python),
    "node": Toolchain("Intl", _node, "Install Node.js 20 or later: https://nodejs.org"),
    "rust": Toolchain(
        "ICU4X",
        _rust,
        "Install Rust 1.88 or later (https://rustup.rs), and a C compiler to link with.",
        launch_optimised=_optimised_rust,
    ),
    "java": Toolchain(
        "ICU4J",
        _java,
        "Install a JDK, 17 or later, and Maven.\n"
        "Debian, Ubuntu: apt install default-jdk maven\n"
        "macOS: brew install openjdk maven",
        launch_version=_java,
    ),
    "cpp": Toolchain(
        "ICU4C",
        _cpp,
        "Install a C++17 compiler, CMake, pkg-config, ICU and nlohmann/json.\n"
        "Debian, Ubuntu: apt install g++ make cmake pkg-config libicu-dev nlohmann-json3-dev\n"
        "macOS: brew install cmake pkgconf icu4c nlohmann-json\n"
        "For an ICU in another place, set PKG_CONFIG_PATH to its lib/pkgconfig.",
    ),
}
