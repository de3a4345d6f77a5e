"""--watch: the same run, again after every change."""

import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from testdriver.core.errors import UserError
from testdriver.core.text import shorten
from testdriver.driver.sources import file_digest
from testdriver.files.locations import cache_folder, relative
from testdriver.files.stderr import say
from testdriver.project.project import DEFAULT_CONFIG, Project
from testdriver.project.run import RunOptions
from testdriver.project.suites import given_data
from testdriver.project.trials import Invocation
from testdriver.record.history import last_runs
from testdriver.record.layout import JOURNAL
from testdriver.run.changes import Changes
from testdriver.suites.catalog import find_suites


def _check(options: RunOptions) -> None:
    is_given = {"--resume": options.resume, "--shard": options.data_options.selection.shard}
    for flag, given in is_given.items():
        if given:
            raise UserError(f"--watch cannot be combined with {flag}")


def _outputs(options: RunOptions) -> list[Path]:
    """All that a run is asked to write."""
    given, layout = options.output, options.ddt.layout()
    paths = [
        given.out,
        *given.report_paths.values(),
        options.watch.trace,
        options.data_options.coverage,
        cache_folder(),
    ]
    paths += [options.ddt.html_report(), layout.output if layout else None]
    if not (given.config and given.config.suffix == ".json"):
        paths += Project.open(given.config).config.reports.values()
    return list(filter(None, paths))


def _state_of_suites(options: RunOptions) -> dict[Path, str]:
    """A digest of the config, and of each suite that a run would read now. What cannot be read has its error."""
    config = options.output.config or DEFAULT_CONFIG
    state = {config: file_digest(config) if config.is_file() else ""}
    try:
        project = Project() if config.suffix == ".json" else Project.open(options.output.config)
        own_data = (place for executor in project.usable_executors() for place in executor.data)
        for sources in find_suites(
            given_data(options.data_options, project) or [*project.own_data, *own_data]
        ).values():
            for source in sources:
                state[source.tests] = state.get(source.tests, "") + source.digest()
    except (UserError, OSError) as error:
        state[config] += str(error)
    return state


def _checkouts(options: RunOptions, watched: Sequence[Path]) -> list[Path]:
    """The projects that the run's executors are built from, unless they are watched already."""
    config, names = options.output.config, options.data_options.executors
    project = Project() if config and config.suffix == ".json" else Project.open(config)
    executors = project.declared_executors(names) if names else project.usable_executors()
    paths = list(watched)
    # Sorted, a workspace comes before its members.
    for own in sorted(project for executor in executors for project in executor.projects_to_watch()):
        if own.exists() and not any(own.is_relative_to(path.resolve()) for path in paths):
            paths.append(Path(relative(own)))
    return paths[len(watched) :]


def _changed_suites(options: RunOptions, before: dict[Path, str]) -> set[Path]:
    return {path for path, _ in before.items() ^ _state_of_suites(options).items()}


def _run_once(options: RunOptions, arguments: Sequence[str], earlier: Path | None) -> None:
    """The failures of the `earlier` run come first."""
    data_options = replace(
        options.data_options, failed_first=earlier if earlier and (earlier / JOURNAL).is_file() else None
    )
    invocation = Invocation("run", replace(options, data_options=data_options), arguments, Path.cwd())
    with invocation.in_new_process() as words, subprocess.Popen(words) as run:
        try:
            run.wait()
        finally:
            run.terminate()
            run.wait()


def watch(paths: Sequence[Path], options: RunOptions, arguments: Sequence[str]) -> NoReturn:
    """Runs `testdriver run` with these arguments now and after each change, until a signal ends it."""
    _check(options)
    outputs = _outputs(options)
    for path in paths:
        if output := next((each for each in outputs if path.resolve().is_relative_to(each.resolve())), None):
            raise UserError(f"cannot watch {path}: every run writes to {output}")
    paths = list(dict.fromkeys([*paths, *_checkouts(options, paths)]))
    changes = Changes(paths, outputs)
    earlier = None
    while True:
        changed_suites = partial(_changed_suites, options, _state_of_suites(options))
        _run_once(options, arguments, earlier)
        earlier = next(iter(last_runs()), None)
        announcement = f"Watching {', '.join(map(str, paths))}. Ctrl-C ends it."
        changed = ", ".join(map(relative, sorted(changes.wait(announcement, changed_suites))))
        say(f"\nChanged: {shorten(changed, 200)}")
