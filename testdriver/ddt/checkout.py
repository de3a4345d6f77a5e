"""A checkout of DDT, in which six executor names mean its own programs and not our bundled ones."""

from pathlib import Path

from msgspec import Struct

from testdriver.core.identity import DDT_PLATFORMS, Identity
from testdriver.driver.executors.base import Executor
from testdriver.files.locations import bundled, relative
from testdriver.files.stderr import say
from testdriver.transport.system import system

_DRIVER_FOLDER = "testdriver"
# DDT's prerequisites unpack ICU4C in this very place, whatever the system's temporary folder is.
_ICU_LIBRARIES = "/tmp/icu/icu/usr/local/lib"
# For each name: what starts the program, and where it is under `executors/`.
_PROGRAMS = {
    "node": ("node", "node/executor.js"),
    "dart_web": ("node", "dart/out/executor.js"),
    "dart_native": ("", "dart/build/bundle/bin/executor"),
    "rust": ("", "rust/target/release/executor"),
    "cpp": (f"{system.LIBRARY_PATH_VARIABLE}={_ICU_LIBRARIES}", "cpp/executor"),
    "icu4j": ("java -jar", "icu4j/74/executor-icu4j/target/executor-icu4j-1.0-SNAPSHOT-shaded.jar"),
}


def driver_folder(root: Path) -> Path:
    """Where DDT starts its driver, and so the commands."""
    return root / _DRIVER_FOLDER if (root / _DRIVER_FOLDER).is_dir() else root


class Checkout(Struct, frozen=True):
    root: Path

    @classmethod
    def at(cls, root: Path) -> "Checkout | None":
        # Our own source tree has the same two folders.
        executors = root / "executors"
        return cls(root) if executors.is_dir() and executors.resolve() != bundled("executors").resolve() else None

    @classmethod
    def here(cls) -> "Checkout | None":
        """The checkout whose driver folder is the current one."""
        return cls.at(Path.cwd().parent) if Path.cwd().name == _DRIVER_FOLDER else None

    def command(self, text: str) -> str:
        """What `text` means in the driver folder: the command behind one of the six names, or else itself."""
        if text not in _PROGRAMS:
            return text
        starter, place = _PROGRAMS[text]
        program = relative(self.root / "executors" / place, driver_folder(self.root))
        return f"{starter} {program}".strip()

    def identified(self, executor: Executor) -> Executor:
        """Gives one of DDT's programs the name under which DDT shows it."""
        is_ddts = executor.name in DDT_PLATFORMS and executor.text == self.command(executor.name)
        return executor.changed(identity=Identity(DDT_PLATFORMS[executor.name])) if is_ddts else executor


def say_which_program(text: str, executor: Executor) -> None:
    """Says what one of the six names came to, since DDT's executor and ours share it."""
    if executor.library and text in _PROGRAMS:
        say(f"note: {text} is testdriver's bundled executor; it is DDT's only in a checkout of DDT")
    elif text in _PROGRAMS and text != executor.text:
        say(f"note: {text} runs `{executor.text}`")
