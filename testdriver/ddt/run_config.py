"""DDT's run_config.json: a list of runs, each with an optional command that prepares it."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from testdriver.core.errors import DataError, UserError
from testdriver.datarun.request import DataOptions, Stage
from testdriver.ddt.layout import DdtLayout
from testdriver.ddt.output import OutputFolder
from testdriver.driver.executor import Executor
from testdriver.driver.kinds import resolve
from testdriver.files.reading import read_json


class Prerequisite(Struct):
    command: str = ""
    version: Any = ""


class DdtRun(Struct):
    exec: str
    icu_version: str = "latest"
    test_type: str | list[str] = []
    per_execution: Annotated[int, Meta(ge=1)] | None = None
    ignore: Any = None


class Entry(Struct):
    run: DdtRun
    prereq: Prerequisite | None = None


def read_ddt_runs(path: Path) -> list[Entry]:
    try:
        return msgspec.convert(read_json(path), list[Entry], strict=False)
    except msgspec.ValidationError as error:
        raise DataError(path, f"not a DDT run configuration: {error}") from None


def _with_nvm(command: str) -> str:
    """DDT's prerequisites call nvm, a shell function that its own script loads first."""
    script = Path(os.environ.get("NVM_DIR", Path.home() / ".nvm"), "nvm.sh")
    return f". {shlex.quote(str(script))}\n{command}" if "nvm " in command and script.is_file() else command


def ddt_stages(config: Path, layout: DdtLayout | None, options: DataOptions) -> tuple[list[Stage], list[OutputFolder]]:
    """A stage for each entry of the file, and where DDT wants their results."""
    if options.names_tests:
        raise UserError(f"{config} names its own executors and types; select with --limit, --sample or --shard")
    base = config.parent
    if layout is None and not options.data:
        root = base / "TEMP_DATA" if (base / "TEMP_DATA").is_dir() else base
        layout = DdtLayout(root / "testData", root / "testOutput")
    # DDT starts its driver, and so the commands, in this folder.
    folder = base / "testdriver" if (base / "testdriver").is_dir() else base
    stages: list[Stage] = []
    outputs: list[OutputFolder] = []
    taken: set[tuple[str, str]] = set()
    for number, entry in enumerate(read_ddt_runs(config), 1):
        run = entry.run
        if str(run.ignore).lower() not in ("none", "null", "false", ""):
            continue
        types = run.test_type.split() if isinstance(run.test_type, str) else run.test_type
        name = f"{run.exec} {run.icu_version}"
        if taken & {(name, test_type) for test_type in types or ["ALL"]}:
            name += f" (entry {number})"
        taken |= {(name, test_type) for test_type in types or ["ALL"]}
        setup = _with_nvm(entry.prereq.command) if entry.prereq else ""
        executor = resolve(Executor(name, run.exec, folder, options.env, setup=setup))
        data = options.data
        if layout:
            version = replace(layout, icu_version=run.icu_version).data_folder()
            data = data or (version,)
            outputs.append(OutputFolder([name], layout.output, version.name))
        stages.append(Stage([executor], data, types, run.per_execution))
    if not stages:
        raise DataError(config, "no entry is left to run")
    return stages, outputs
