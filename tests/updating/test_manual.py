"""The walk through the example in docs/guides/golden-files.md runs as written, and other commands take golden tests."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, cli
from support.manual import blocks, shell

pytestmark = pytest.mark.slow


def test_each_command_prints_the_lines_that_the_page_shows():
    shutil.copytree(ROOT / "examples/golden", "examples/golden")
    steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks("docs/guides/golden-files.md", "console")))
    assert len(steps) == 9
    for number, (command, shown) in enumerate(steps):
        done = shell(command, cwd="my-calc" if number else None)
        printed = [line.rstrip() for line in done.stdout.split("\n")]
        assert [line for line in shown.splitlines() if not any(own.startswith(line) for own in printed)] == [], command


@pytest.mark.parametrize("label", ["tests/digits", "folders/report/main"])
def test_a_failure_can_be_shown_again_and_accepted(label):
    shutil.copytree(ROOT / "examples/golden", ".", dirs_exist_ok=True)
    Path("calc").write_text(Path("calc").read_text().replace('print(f"{result', 'print(f"> {result'))
    assert cli("--out", "run", "--label", label).returncode == 1
    done = cli("repro", "run", label, "--debug")
    assert {"tests/digits": "> 3.14\n", "folders/report/main": "> 7.5\n"}[label] in done.stdout
    assert cli("accept", "run", "--known", "known.toml").returncode == 0
    assert cli("--label", label, "--known", "known.toml").returncode == 0
