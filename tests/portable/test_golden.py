"""Golden tests, with their paths, folders and line ends, on whatever system this is."""

from pathlib import Path

import pytest
from support import cli
from support.declared import write

pytestmark = pytest.mark.slow

CONFIG = """
[suites.files]
cases = [{ input = "files/*.py", stdout = "{stem}.out", stderr = "{stem}.err", status = "{stem}.status" }]
line_ends = "any"

[suites.folders]
cases = [{ input = "folders/*/main.py", folder = ".", stdout = "out", written = "want" }]
line_ends = "any"

[executors.python]
each = "python {input:path}"
"""


def test_an_update_writes_the_same_files_on_every_system():
    scripts = {
        "files/a.py": "# ARGS: 'x y'\nimport sys; print(sys.argv); sys.exit('no')",
        "folders/b/main.py": "import os; os.mkdir('d'); print(open('sub/given').read(), file=open('d/made', 'w'))",
    }
    write({**scripts, "folders/b/sub/given": "1", "files/a.out": "old\r\n", "testdriver.toml": CONFIG})
    assert cli("run", "--update").returncode == 1
    wanted = {"files/a.out": b"['files/a.py', 'x y']\r\n", "files/a.err": b"no\n", "files/a.status": b"1\n"}
    wanted |= {"folders/b/out": b"", "folders/b/want/d/made": b"1\n"}
    assert {name: Path(name).read_bytes() for name in wanted} == wanted
    assert cli("run").returncode == 0
