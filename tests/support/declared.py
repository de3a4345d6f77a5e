"""Declares a suite in the current folder, and reads its tests."""

import json
import re
from pathlib import Path

import pytest

from testdriver.core.block import unpack_case
from testdriver.core.errors import UserError
from testdriver.project.project import Project
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite

SIMPLE = 'label = "{name}"\ninput = "text"\nexpect = "upper"\n'


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def load(table, files=()):
    write({**dict(files), "testdriver.toml": f"[suites.s]\n{table}"})
    (sources,) = find_suites(Project.open().data()).values()
    return load_suite(sources)


def cases_of(suite):
    rows = (row for b in suite.blocks for row in zip(b.requests(), b.expected(), b.annotations(), strict=True))
    cases = (unpack_case(request, expected, None, annotation) for request, expected, annotation in rows)
    return {case.label: case for case in cases}


def read(name, content, table=SIMPLE):
    return cases_of(load(f'files = "{name}"\n{table}', {name: content}))


def doubts(table, files=()):
    return [str(doubt) for doubt in load(table, files).info.doubts]


def settled(table, files=()):
    """Returns the only doubt of a suite, after checking that the last line of config in its remedy settles it."""
    [doubt] = doubts(table, files)
    line = re.findall(r"set (\w+ = .*?)\.(?= If|$)", doubt)[-1]
    others = [each for each in table.split("\n") if each.partition(" ")[0] != line.partition(" ")[0]]
    assert doubts("\n".join([*others, line])) == []
    return doubt


def skipped(suite):
    """The reason of each test that is skipped, by its label."""
    notes = (json.loads(line or "{}") for block in suite.blocks for line in block.annotations())
    return {label: note["skip"] for label, note in zip(suite.labels(), notes, strict=True) if note.get("skip")}


def refusal(name, content, table=SIMPLE):
    with pytest.raises(UserError) as raised:
        read(name, content, table)
    return str(raised.value)
