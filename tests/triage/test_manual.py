import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

pytestmark = pytest.mark.slow


def words(text):
    return re.sub(r"\d+\.\d\d s|─+|^Slowest: .*", "", text, flags=re.MULTILINE).split()


def test_the_manuals_commands_print_what_it_shows():
    Path("examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/reference/triage.md").read_text(), re.DOTALL)
    steps = [step.split("\n", 1) for block in blocks for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert steps
    for command, shown in steps:
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment, timeout=300)
        assert words(done.stdout) == words(shown), command
