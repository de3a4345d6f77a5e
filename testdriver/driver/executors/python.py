"""`python`: Python code as an executor. Its host is in `python_host/`."""

import keyword
from pathlib import Path
from typing import Any

from testdriver.driver.executors.build import Workshop
from testdriver.driver.executors.hosted import Hosted


class InPython(Hosted, frozen=True):
    """What `python` shares with a `call` of a Python function."""

    interpreter = "python3"
    host = Path(__file__).with_name("python_host") / "main.py"
    reserved = frozenset(keyword.kwlist)
    manifests = ("pyproject.toml", "setup.py", "setup.cfg")

    def install(self, shop: Workshop) -> dict[str, Any]:
        from testdriver.driver.executors.pip_install import install

        return install(shop, self, tools=["coverage>=7"] if self.coverage else [])

    def library_folders(self) -> list[Path]:
        if not self.installed:
            return []
        return list(map(Path, self.installed.originals)) or list(
            Path(self.installed.folder).glob("venv/**/site-packages")
        )

    def write_coverage(self, target: Path) -> Path:
        """coverage.py's own file, with the paths of the checkout."""
        assert self.installed and self.coverage
        places = self.installed.originals.items()
        aliases = [f"place{n} =\n  {Path(own).parent}\n  {Path(used).parent}" for n, (used, own) in enumerate(places)]
        (settings := target / "settings").write_text("\n".join(["[paths]", *aliases]).replace("$", "$$"), "utf-8")
        file = target / ".coverage"
        words = ["-m", "coverage", "combine", f"--rcfile={settings}", f"--data-file={file}", str(self.coverage)]
        self.run_tool([self.program, *words], target)
        return file


class Python(InPython, frozen=True, kw_only=True):
    python: str
