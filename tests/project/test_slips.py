"""No slip in a project's files turns a failing run green, and no project without a slip raises a doubt.

`SLIP_SEED` chooses other slips, and `SLIPS_EACH` how many of them each project gets.
"""

import os
import random
from contextlib import chdir
from pathlib import Path
from tempfile import mkdtemp

import pytest
from support import needs
from support.declared import write
from support.slip_projects import PROGRAMS, PROJECTS
from support.slips import CONFIG, slips_of

from testdriver import api

pytestmark = [pytest.mark.slow, needs("node")]

SEED = os.environ.get("SLIP_SEED", "1")
SLIPS_EACH = int(os.environ.get("SLIPS_EACH", 60))


def status_of(files, project):
    """Runs in this process, which takes a fraction of the time of a command. Any other exception fails the test."""
    with chdir(mkdtemp(dir=Path.cwd())):
        write(files)
        try:
            return api.run(config=CONFIG, out="run", max_fail=1, timeout=20, **project.options).exit_status
        except api.Error:
            return 2


def planted(project, plant):
    name, (sound, wrong) = plant
    assert project.files[name].count(sound) == 1
    return project.files | {name: project.files[name].replace(sound, wrong)}


def swaps_of(files):
    for name in files.keys() & PROGRAMS:
        swaps = ((fault, text) for fault, text in PROGRAMS[name].items() if fault != "sound")
        yield from ((f"{name} {fault}", files | {name: text}) for fault, text in swaps)


def chosen_slips(name):
    """Each swap of the program, and a sample of the other slips. One that removes the planted test does not count."""
    project, chance = PROJECTS[name], random.Random(f"{SEED} {name}")
    swaps, slips = [], []
    for plant in project.plants:
        file, (_, wrong) = plant
        files = planted(project, plant)
        swaps += [(f"{wrong}: {description}", swapped) for description, swapped in swaps_of(files)]
        for description, slipped in slips_of(files, chance):
            if file not in slipped or wrong in slipped[file]:
                slips.append((f"{wrong}: {description}", slipped))
    return swaps + chance.sample(slips, min(SLIPS_EACH, len(slips)))


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_passes_without_a_doubt_and_fails_with_a_planted_test(name):
    project = PROJECTS[name]
    assert status_of(project.files, project) == 0
    assert [status_of(planted(project, plant), project) for plant in project.plants] == [1] * len(project.plants)


@pytest.mark.parametrize("name", PROJECTS)
def test_no_slip_hides_the_planted_test(name):
    assert [description for description, files in chosen_slips(name) if status_of(files, PROJECTS[name]) == 0] == []


def test_there_are_enough_slips():
    assert sum(len(chosen_slips(name)) for name in PROJECTS) >= 1000
