"""DDT's folders: `testData/<icuNN>/<file>` and `testOutput/<executor>/<icuNN>/<file>`."""

import re
from pathlib import Path

from msgspec import Struct

from testdriver.core.errors import DataError


class DdtLayout(Struct, frozen=True):
    data: Path
    output: Path
    icu_version: str | None = None

    def data_folder(self) -> Path:
        """The folder of the wanted ICU version; by default the highest."""
        if not self.data.is_dir():
            raise DataError(self.data, "no such folder")
        folders = {entry.name: entry for entry in self.data.iterdir() if entry.is_dir()}
        wanted = self.icu_version or "latest"
        for name in (wanted, f"icu{wanted}"):
            if name in folders:
                return folders[name]
        numbered = {name: [int(n) for n in re.findall(r"\d+", name)] for name in folders if name.startswith("icu")}
        if wanted.lower() == "latest":
            return folders[max(numbered, key=numbered.__getitem__)] if numbered else self.data
        raise DataError(
            self.data, f"no data for {wanted}", hint=f"It has: {', '.join(sorted(folders)) or 'no folders'}."
        )

    def version_name(self) -> str:
        """Output is filed under the data's own folder name, since DDT's verifier pairs them by it."""
        has_versions = self.data.is_dir() and self.data_folder() != self.data
        return self.data_folder().name if has_versions else self.icu_version or "latest"

    def output_files(self) -> list[Path]:
        version = self.version_name() if self.icu_version else "*"
        return sorted(self.output.glob(f"*/{version}/*.json"))
