"""DDT's run_config.json: a list of runs, each with an optional command that prepares it."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from testdriver.core.errors import DataError, UserError
from testdriver.core.identity import Identity
from testdriver.datarun.request import DataOptions, Stage
from testdriver.ddt.checkout import Checkout, driver_folder, say_which_program
from testdriver.ddt.layout import DdtLayout
from testdriver.ddt.options import DdtOptions
from testdriver.ddt.output import OutputFolder
from testdriver.ddt.output_folders import choose_folders
from testdriver.driver.executors.command import command_executor
from testdriver.files.reading import read_json
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite
from testdriver.suites.suite import SuiteSource
from testdriver.suites.types import current_name


class Prerequisite(Struct):
    command: str = ""
    version: Any = ""


class DdtRun(Struct):
    exec: str
    icu_version: str = "latest"
    test_type: str | list[str] = []
    per_execution: Annotated[int, Meta(ge=1)] | None = None
    ignore: Any = None

    @property
    def types(self) -> list[str]:
        return (self.test_type.split() if isinstance(self.test_type, str) else self.test_type) or ["ALL"]

    @property
    def is_ignored(self) -> bool:
        return str(self.ignore).lower() not in ("none", "null", "false", "")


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


@dataclass
class ConfiguredRuns:
    """A stage for each entry that runs, where DDT wants their results, and why anything else was left out."""

    stages: list[Stage] = field(default_factory=list)
    outputs: list[OutputFolder] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def _layout(root: Path, ddt: DdtOptions, options: DataOptions) -> DdtLayout | None:
    """None if --data replaces DDT's folders."""
    if options.data and not msgspec.structs.replace(ddt, icu_version=None).layout():
        return None
    base = ddt.file_base or (root / "TEMP_DATA" if (root / "TEMP_DATA").is_dir() else root)
    return msgspec.structs.replace(ddt, file_base=base).layout()


def _selected_types(run: DdtRun, options: DataOptions, icu_version: str | None) -> list[str]:
    """The entry's types that --exec, --icu_version and --test_type leave."""
    is_other_version = icu_version and run.icu_version.removeprefix("icu") != icu_version.removeprefix("icu")
    if is_other_version or (options.executors and run.exec not in options.executors):
        return []
    if not options.types or "ALL" in options.types:
        return run.types
    return [name for name in options.types if "ALL" in run.types or current_name(name) in map(current_name, run.types)]


def _repeats(entries: dict[int, Entry]) -> set[int]:
    """The numbers of the entries that have an earlier one's executor, version and type."""
    taken: set[tuple[str, str, str]] = set()
    repeats = set()
    for number, entry in entries.items():
        own = {(entry.run.exec, entry.run.icu_version, test_type) for test_type in entry.run.types}
        if taken & own:
            repeats.add(number)
        taken |= own
    return repeats


def _identity(entry: Entry, entries: Iterable[Entry]) -> Identity:
    """The version is the prerequisite's, else the data's; both where one program runs on several sets of data."""

    def program(each: Entry) -> Identity:
        return Identity(each.run.exec, str(each.prereq.version or "") if each.prereq else "")

    own, data = program(entry), entry.run.icu_version
    has_other_data = any(program(other) == own and other.run.icu_version != data for other in entries)
    if own.version and not has_other_data:
        return own
    return Identity(own.implementation, f"{own.version}+{data}" if own.version else data)


def _check_selection(config: Path, runs: Sequence[DdtRun], options: DataOptions, icu_version: str | None) -> None:
    """Each executor and type that is asked for must be in a selected entry."""
    if options.selection.labels or options.rerun_failed or options.select_file:
        hint = "Select with --exec, --icu_version, --test_type, --limit, --sample or --shard."
        raise UserError(f"single tests of {config} cannot be named, since labels differ between its entries", hint)
    selected = [(run.exec, name) for run in runs for name in _selected_types(run, options, icu_version)]
    found = {"ALL", *(text for pair in selected for text in pair)}
    unmatched = [text for text in (*options.executors, *options.types) if text not in found]
    if unmatched or not selected:
        wanted = " ".join([*(unmatched or options.executors), icu_version or ""]).strip()
        entries = ", ".join(dict.fromkeys(f"{run.exec} {run.icu_version}" for run in runs))
        problem = f"no entry is left to run for {wanted}" if wanted else "no entry is left to run"
        raise DataError(config, problem, hint=entries and f"It has: {entries}.")


def _problem_in(sources: list[SuiteSource], verifies: bool) -> str:
    """Reads the suite, since the run itself stops at bad data. A large one then waits in the cache."""
    try:
        unverifiable = load_suite(sources).unverifiable
    except UserError as error:
        return str(error)
    return unverifiable if verifies else ""


def _problems_by_type(data: tuple[Path, ...], test_type: str, verifies: bool) -> dict[str, str]:
    """Why the type cannot run, or an empty text. `ALL` is spelt out if one of its types cannot."""
    try:
        found = find_suites(data, [test_type])
    except UserError as error:
        return {test_type: str(error)}
    problems = {name: _problem_in(sources, verifies) for name, sources in found.items()}
    return problems if any(problems.values()) else {test_type: ""}


def read_run_config(config: Path, ddt: DdtOptions, options: DataOptions) -> ConfiguredRuns:
    """The entries that the options select. One with missing or bad data, or no toolchain, does not stop the others."""
    root = config.parent
    layout, checkout = _layout(root, ddt, options), Checkout.at(root)
    entries = {number: entry for number, entry in enumerate(read_ddt_runs(config), 1) if not entry.run.is_ignored}
    _check_selection(config, [entry.run for entry in entries.values()], options, ddt.icu_version)
    # From all entries, so that an entry's name and folder do not depend on what is selected.
    commands = {e.run.exec: checkout.command(e.run.exec) if checkout else e.run.exec for e in entries.values()}
    folders = choose_folders(commands, layout.output) if layout else {}
    repeats = _repeats(entries)
    runs, announced = ConfiguredRuns(), set()
    problems_by_type = cache(partial(_problems_by_type, verifies=not options.no_verify))
    for number, entry in entries.items():
        run = entry.run
        if not (types := _selected_types(run, options, ddt.icu_version)):
            continue
        name = f"{run.exec} {run.icu_version}" + (f" (entry {number})" if number in repeats else "")
        setup = _with_nvm(entry.prereq.command) if entry.prereq else ""
        try:
            own_layout = layout and msgspec.structs.replace(layout, icu_version=run.icu_version)
            version = own_layout.data_folder() if own_layout else Path()
            executor = command_executor(
                commands[run.exec], name=name, folder=driver_folder(root), environment=options.env, setup=setup
            ).prepared()
        except UserError as error:
            runs.left_out.append(f"{name} was left out: {error}")
            continue
        executor = executor.changed(identity=_identity(entry, entries.values()))
        data = options.data or (version,)
        problems: dict[str, str] = {}
        for test_type in types:
            problems |= problems_by_type(data, test_type)
        runs.left_out += [f"{kind} of {name} was left out: {problem}" for kind, problem in problems.items() if problem]
        if not (types := [kind for kind, problem in problems.items() if not problem]):
            continue
        runs.stages.append(Stage([executor], data, types, run.per_execution))
        if layout:
            folder = folders[run.exec] + (f"_entry_{number}" if number in repeats else "")
            runs.outputs.append(OutputFolder({name: folder}, layout.output, version.name))
        if run.exec not in announced:
            announced.add(run.exec)
            say_which_program(run.exec, executor)
    if not runs.stages:
        raise DataError(config, "no entry can run", hint="\n".join(runs.left_out))
    return runs
