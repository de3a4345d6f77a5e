"""The flags of DDT's driver that are not just another spelling of one of ours."""

from pathlib import Path

import msgspec
from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.datarun.request import DataOptions, parse_variables
from testdriver.ddt.layout import DdtLayout


def is_on(value: str | None) -> bool:
    """DDT's switches take a value."""
    return value is not None and value.lower() not in ("", "null", "none", "false", "no", "0")


class DdtOptions(Struct, frozen=True):
    """DDT's flags as they were given."""

    file_base: Path | None = None
    input_path: str = "testData"
    output_path: str | None = None
    report_path: str | None = None
    icu_version: str | None = None
    run_serial: str | None = None
    ignore: str | None = None
    exec_mode: str | None = None
    environment: tuple[str, ...] = ()
    custom_testfile: tuple[Path, ...] = ()
    noverify: str | None = None
    verifyonly: str | None = None

    def layout(self) -> DdtLayout | None:
        """None unless a flag names one of DDT's folders."""
        names_a_folder = self.output_path or self.report_path or self.input_path != "testData"
        if self.file_base is None and not names_a_folder and not self.icu_version:
            return None
        base = self.file_base or Path()
        return DdtLayout(base / self.input_path, base / (self.output_path or "testOutput"), self.icu_version)

    def html_report(self) -> Path | None:
        return (self.file_base or Path()) / self.report_path / "index.html" if self.report_path else None

    def translated(self, options: DataOptions) -> DataOptions:
        """Our own options, with what these flags say added."""
        mode, layout = self.exec_mode, self.layout()
        if mode not in (None, "one_test") and not str(mode).startswith(("multi", "many", "batch")):
            raise UserError(f"unknown --exec_mode '{mode}'", "It is one_test or multi_test.")
        settings = [setting for joined in self.environment for setting in joined.split(";") if setting.strip()]
        files = [layout.data_folder() / path if layout and not path.exists() else path for path in self.custom_testfile]
        return msgspec.structs.replace(
            options,
            jobs=1 if is_on(self.run_serial) else options.jobs,
            no_verify=options.no_verify or is_on(self.noverify),
            env=options.env | parse_variables(settings),
            per_process=options.per_process or (1 if mode == "one_test" else None),
            data=(*options.data, *files),
        )
