"""`node`: JavaScript code as an executor. Its host is in `executors/node/host/`."""

import os
from pathlib import Path
from typing import Any

from testdriver.driver.executors.build import Build, Workshop
from testdriver.driver.executors.hosted import Hosted
from testdriver.files.locations import bundled
from testdriver.transport.link import Link

_C8 = "c8@10.1.3"
_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval export extends false
    finally for function if implements import in instanceof interface let new null package private protected public
    return static super switch this throw true try typeof undefined var void while with yield
"""


class InNode(Hosted, frozen=True):
    """What `node` shares with a `call` of a JavaScript function."""

    interpreter = "node"
    host = bundled("executors") / "node" / "host" / "main.js"
    reserved = frozenset(_KEYWORDS.split())
    manifests = ("package.json",)

    def install(self, shop: Workshop) -> dict[str, Any]:
        from testdriver.driver.executors.npm_install import install

        return install(shop, self)

    def library_folders(self) -> list[Path]:
        return [Path(self.installed.folder, "node_modules", self.installed.name)] if self.installed else []

    def open(self) -> Link:
        measured = self.with_variables({"NODE_V8_COVERAGE": str(self.coverage)}) if self.coverage else self
        return Hosted.open(measured)

    def _install_c8(self, shop: Workshop) -> dict[str, Any]:
        from testdriver.driver.executors.npm_install import npm_install

        (shop.folder / "package.json").write_bytes(b"{}")
        npm_install(shop, self, shop.folder, [_C8])
        return {}

    def write_coverage(self, target: Path) -> Path:
        """An LCOV file, with the paths of the checkout. c8 makes it of V8's own data, and follows source maps."""
        assert self.installed
        c8 = Build("c8", _C8, _C8, self._install_c8).run().folder / "node_modules" / "c8" / "bin" / "c8.js"
        file, parts = target / "lcov.info", list[bytes]()
        for used, own in self.installed.originals.items():
            options = [f"--temp-directory={self.coverage}", f"--reports-dir={target}", "--reporter=lcovonly"]
            self.run_tool([self.interpreter, str(c8), "report", "--all", "--exclude-after-remap", *options], Path(used))
            parts.append(file.read_bytes().replace(b"\nSF:", b"\nSF:" + os.fsencode(own + os.sep)))
        file.write_bytes(b"".join(parts))
        return file


class Node(InNode, frozen=True, kw_only=True):
    node: str
