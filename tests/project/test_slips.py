"""No slip in a project's files turns a failing run green, and no project without a slip raises a doubt.

`SLIP_SEED` chooses other slips, and `SLIPS_EACH` how many of them each project gets.
"""

import os
import random
import tomllib
from contextlib import chdir
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import mkdtemp

import pytest
from support import ROOT, needs
from support.declared import write
from support.slip_programs import PROGRAMS
from support.slip_projects import PROJECTS
from support.slips import slips_of

from testdriver import api
from testdriver.core.comparisons import COMPARISONS
from testdriver.driver.executors.kinds import KINDS
from testdriver.reports.files import REPORTS
from testdriver.suites.readers.formats import READERS

pytestmark = [pytest.mark.slow, needs("node", "go", "cargo", "mvn")]

SEED = os.environ.get("SLIP_SEED", "1")
SLIPS_EACH = int(os.environ.get("SLIPS_EACH", 60))


@pytest.fixture(autouse=True)
def no_fetching(monkeypatch):
    """A recipe that has lost its `root` would be fetched."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")


@pytest.fixture(autouse=True)
def sample_plugin(request, monkeypatch):
    """Its example finds it as if it were installed."""
    if "examples/plugin" not in request.node.name:
        return
    declared = tomllib.loads((ROOT / "examples/plugin/pyproject.toml").read_text())["project"]["entry-points"]
    sections = (f"[{group}]\n{name} = {row}\n" for group, rows in declared.items() for name, row in rows.items())
    about = {"entry_points.txt": "".join(sections), "METADATA": "Name: sample\nVersion: 1.0\n"}
    write({f"site/sample-1.0.dist-info/{name}": text for name, text in about.items()})
    monkeypatch.syspath_prepend(Path("site").absolute())
    monkeypatch.syspath_prepend(ROOT / "examples/plugin")
    for table in (READERS, KINDS, COMPARISONS, REPORTS):
        # Each table looks for plugins only once in a process.
        monkeypatch.setitem(vars(table), "_installed", list(entry_points(group=table._group)))
        monkeypatch.setattr(table, "_loaded", dict(table._loaded))


def status_of(files, project):
    """Runs in this process, which takes a fraction of the time of a command. Any other exception fails the test."""
    with chdir(mkdtemp(dir=Path.cwd())):
        write(files)
        try:
            return api.run(out="run", timeout=20, **project.options).exit_status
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
