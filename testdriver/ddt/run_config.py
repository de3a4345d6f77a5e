"""Makes the stages of a run from the entries of DDT's run_config.json."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import msgspec

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.identity import DDT_PLATFORMS, Identity
from testdriver.datarun.request import DataOptions, Stage
from testdriver.ddt.checkout import Checkout, driver_folder, say_which_program
from testdriver.ddt.entries import DdtRun, Entry, read_entries
from testdriver.ddt.layout import DdtLayout
from testdriver.ddt.options import DdtOptions
from testdriver.ddt.output import OutputFolder
from testdriver.ddt.output_folders import choose_folders
from testdriver.driver.executors.command import command_executor
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite
from testdriver.suites.suite import SuiteSource
from testdriver.suites.types import current_name


@dataclass
class ConfiguredRuns:
    """A stage for each entry that runs, where DDT wants their results, and why anything else was left out."""

    stages: list[Stage] = field(default_factory=list)
    outputs: list[OutputFolder] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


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
        return Identity(DDT_PLATFORMS.get(each.run.exec, each.run.exec), str(each.prereq.version or ""))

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


def check_run_config(config: Path) -> tuple[int, list[str]]:
    """How many entries it has, and what is wrong with them. Their data is checked if it has been generated."""
    entries, doubts = read_entries(config)
    problems = list(map(str, doubts)) if entries else [f"{config}: it has no entry"]
    layout = _layout(config.parent, DdtOptions(), DataOptions())
    if not (layout and layout.data.is_dir()):
        return len(entries), problems
    problems_by_type = cache(partial(_problems_by_type, verifies=True))
    for number, run in enumerate((entry.run for entry in entries), 1):
        if run.is_ignored:
            continue
        try:
            data = (msgspec.structs.replace(layout, icu_version=run.icu_version).data_folder(),)
            found = [problem for name in run.types for problem in problems_by_type(data, name).values()]
        except UserError as error:
            found = [str(error)]
        problems += [f"{config}, entry {number}: {problem}" for problem in found if problem]
    return len(entries), problems


def read_run_config(config: Path, ddt: DdtOptions, options: DataOptions) -> ConfiguredRuns:
    """The entries that the options select. One with missing or bad data, or no toolchain, does not stop the others."""
    root = config.parent
    layout, checkout = _layout(root, ddt, options), Checkout.at(root)
    written, doubts = read_entries(config)
    entries = {number: entry for number, entry in enumerate(written, 1) if not entry.run.is_ignored}
    _check_selection(config, [entry.run for entry in entries.values()], options, ddt.icu_version)
    # From all entries, so that an entry's name and folder do not depend on what is selected.
    commands = {e.run.exec: checkout.command(e.run.exec) if checkout else e.run.exec for e in entries.values()}
    folders = choose_folders(commands, layout.output) if layout else {}
    repeats = _repeats(entries)
    runs, announced = ConfiguredRuns(doubts=doubts), set()
    problems_by_type = cache(partial(_problems_by_type, verifies=not options.no_verify))
    for number, entry in entries.items():
        run = entry.run
        if not (types := _selected_types(run, options, ddt.icu_version)):
            continue
        name = f"{run.exec} {run.icu_version}" + (f" (entry {number})" if number in repeats else "")
        try:
            own_layout = layout and msgspec.structs.replace(layout, icu_version=run.icu_version)
            version = own_layout.data_folder() if own_layout else Path()
            executor = command_executor(
                commands[run.exec],
                name=name,
                folder=driver_folder(root),
                environment=options.env,
                setup=entry.prereq.setup,
            ).prepared()
        except UserError as error:
            runs.left_out.append(f"{name} was left out: {error}")
            continue
        executor = executor.changed(
            identity=_identity(entry, entries.values()), required_version=entry.required_version
        )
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
