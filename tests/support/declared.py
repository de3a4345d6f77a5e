"""Declares a suite in the current folder, and reads its tests."""

import json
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


def refusal(name, content, table=SIMPLE):
    with pytest.raises(UserError) as raised:
        read(name, content, table)
    return str(raised.value)
