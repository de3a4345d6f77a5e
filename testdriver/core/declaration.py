"""A `[suites.NAME]` table, as a run carries it and as its record keeps it."""

from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct


class Declaration(Struct, frozen=True):
    """The `table` called `name`, whose paths start from `folder`. Results go under the type `listed_as`.

    `verifier` is FILE.py:FUNCTION or MODULE:FUNCTION, or empty.
    """

    name: str
    listed_as: str
    folder: str
    table: dict[str, Any]
    verifier: str = ""

    @property
    def verifier_file(self) -> Path | None:
        module = self.verifier.rpartition(":")[0]
        return Path(self.folder, module) if module.endswith(".py") else None

    def seen_from(self, run_folder: Path) -> Self:
        """For a command that need not be in the folder in which the run was."""
        return msgspec.structs.replace(self, folder=str(run_folder / self.folder))
