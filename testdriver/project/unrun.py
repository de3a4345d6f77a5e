"""Doubts about the suites that a run was given and will not run, though nothing deselected them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import readable_json
from testdriver.datarun.plan import takes
from testdriver.datarun.request import Stage
from testdriver.driver.executors.base import Executor
from testdriver.files.locations import relative
from testdriver.suites.catalog import find_suites, place_of, suites_below
from testdriver.suites.suite import Data, SuiteSource


def _is_in(source: SuiteSource, data: Sequence[Data]) -> bool:
    if source.declaration or source in data:
        return source in data
    file = source.tests.absolute()
    return any(place.absolute() in (file, file.parent) for place in data if isinstance(place, Path))


def _untaken(data: Sequence[Data], stage: Stage, executors: Sequence[Executor]) -> Iterator[Doubt]:
    """The suites of `data`, which is the stage's or an executor's own, that none of the executors takes."""
    if any(executor.types is None and list(executor.data or stage.data) == list(data) for executor in executors):
        return
    suites = find_suites(data, stage.types)
    readers = {
        name: [executor for executor in executors if all(_is_in(each, executor.data or stage.data) for each in sources)]
        for name, sources in suites.items()
    }
    taken = [name for name in suites if any(takes(executor, suites[name][0]) for executor in readers[name])]
    for name in (name for name in suites if name not in taken):
        remedy = "Add it to an executor's `types`."
        if not readers[name]:
            remedy = "Each executor has its own `data`. Add the suite there, or take that key out."
        if taken:
            remedy += f" To leave it out, set types = {readable_json(taken)} at the top of the config."
        source = suites[name][0]
        place = f"[suites.{source.declaration.name}]" if source.declaration else str(source.tests)
        yield Doubt(place, f"no executor takes the suite '{name}'", remedy)


def _in_subfolders(data: Sequence[Data], named: Sequence[Data]) -> Iterator[Doubt]:
    places = [place_of(each).resolve() for each in named]
    for folder in (each for each in data if isinstance(each, Path) and each.is_dir()):
        for suite in suites_below(folder):
            if not any(place.is_relative_to(suite.parent.resolve()) for place in places):
                cause = f"it holds the suite {suite.name}, but the subfolders of {relative(folder)} are not read"
                remedy = "Name it in `data` too. To leave it out, name the files to run in place of their folder."
                yield Doubt(str(suite.parent), cause, remedy)


def unrun_suites(stage: Stage, others: Sequence[Executor]) -> Iterator[Doubt]:
    """`others` are the project's executors that `--exec` left out. What they would run was deselected with them."""
    executors = [*stage.executors, *others]
    run_data = tuple(stage.data)
    named = [*run_data, *(place for executor in executors for place in executor.data)]
    for data in filter(None, dict.fromkeys([run_data, *(executor.data for executor in stage.executors)])):
        yield from _untaken(data, stage, executors)
        if not stage.types:
            yield from _in_subfolders(data, named)
