import re

import pytest
from support import ROOT, needs
from support.manual import shell

pytestmark = pytest.mark.slow

# Lines with times or tracebacks differ from run to run.
STEADY = re.compile(
    r"(ok|fault|skipped) |\d+ faults?,|Wrote |recorded/|\{|  testdriver |  left out |warning: .* did not"
)


@needs("perl")
def test_the_tutorial_prints_what_it_shows():
    names = ("guides/write-an-executor.md", "reference/executor-tools.md")
    page = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in names)
    compared = 0
    for kind, block in re.findall(r"(?s)```(sh|console)\n(.*?)```", page):
        if kind == "sh":
            assert shell(block).returncode == 0
            continue
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n|\n)*)", block.replace("\n\n", "\n")):
            done = shell(command)
            wanted = list(filter(STEADY.match, shown.split("\n")))
            assert list(filter(STEADY.match, (done.stderr + done.stdout).split("\n"))) == wanted, command
            compared += len(wanted)
    assert compared > 20
