"""Tells a run's mask what its command line and its project hold; see core/mask.py."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings
from testdriver.project.caller import COMMAND_LINE, Caller
from testdriver.project.project import DEFAULT_CONFIG, Project
from testdriver.record.declared_secrets import add_arguments, add_executor, add_table
from testdriver.record.masking import mask_of


def project_of(settings: RunSettings) -> Project:
    """The project of an earlier run, as it is now."""
    config = Path(settings.folder, settings.config or DEFAULT_CONFIG)
    return Project.open(config) if config.suffix != ".json" and config.is_file() else Project()


def _tables(project: Project) -> Iterator[Any]:
    """Besides the executors, those that start programs or name addresses."""
    config = project.config
    for named in (config.programs, config.links):
        yield from named.values()
    yield from (*config.scenarios, *config.monitors)


def add_project(project: Project, mask: Mask) -> None:
    """Also the executors that do not run, so that a stand-in is the same whichever are chosen."""
    for executor in project.executors_as_declared():
        add_executor(executor.as_json(), mask)
    for table in _tables(project):
        add_table(msgspec.to_builtins(table, enc_hook=str), mask)
    for framework in project.config.frameworks:
        add_arguments(framework.arguments, mask)


def run_mask(settings: RunSettings, project: Project, caller: Caller = COMMAND_LINE) -> Mask:
    mask = mask_of(settings)
    if not caller.is_library:
        # Not every command keeps its arguments in the settings.
        add_arguments(sys.argv[1:], mask)
    add_project(project, mask)
    return mask
