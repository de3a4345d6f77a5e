"""Tells a suite that has vanished from one that was only not asked for."""

import xxhash

from testdriver.core.exactjson import dumps
from testdriver.datarun.request import DataOptions
from testdriver.files.locations import relative
from testdriver.project.caller import Caller
from testdriver.project.project import Project


def scope_of(options: DataOptions, project: Project, caller: Caller) -> str | None:
    """A digest of where the run looks for suites: its config, `--data` and `--suite`. None if it may leave one out."""
    selects = options.types or options.rerun_failed or options.select_file or not options.selection.takes_all
    if selects or caller.exact or caller.suites:
        return None
    places = sorted(relative(path) for path in (project.path, *options.data) if path)
    return xxhash.xxh32_hexdigest(dumps([*places, *sorted(options.suite)]))
