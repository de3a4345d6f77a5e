"""Our own arguments reach a program that is a script: a batch file on Windows, and a shell script elsewhere."""

import json
import os
import sys
from pathlib import Path

from support import cli, outcomes_of, write_suite

from testdriver.transport.system import system

SHIM = """
import subprocess, sys
open("used", "w").close()
sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))
"""


def install(name, *arguments):
    """Returns a PATH on which `name` is a script that starts our Python."""
    start = system.shell_line([sys.executable, *arguments])
    folder = Path("tools").absolute()
    folder.mkdir()
    script = folder / (name if system.HAS_POSIX_SHELL else f"{name}.bat")
    script.write_text(f'#!/bin/sh\n{start} "$@"\n' if system.HAS_POSIX_SHELL else f"@{start} %*\n")
    script.chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def test_a_call_through_a_script_named_python():
    Path("library.py").write_text("def same(text):\n    return text\n")
    write_suite("same.jsonl", [{"label": "t", "text": "a", "verify": "a"}])
    config = 'data = "same.jsonl"\n[executors.own]\ncall = "python:library:same"\nargs = "text"\n'
    Path("testdriver.toml").write_text(config)
    name = "python3" if system.HAS_POSIX_SHELL else "python"
    Path("shim.py").write_text(SHIM)
    done = cli("run", "--out", "run", env={"PATH": install(name, "shim.py")})
    assert outcomes_of("run") == {"t": "pass"}, done.stdout + done.stderr
    assert Path("used").exists()


MAVEN = """
import json, os, re, sys
# As Maven fills in ${env.NAME}.
words = [re.sub(r"\\$\\{env\\.(\\w+)\\}", lambda found: os.environ[found[1]], word) for word in sys.argv[1:]]
json.dump(words, open("arguments.json", "w"))
"""


def test_maven_gets_a_long_selection():
    Path("maven.py").write_text(MAVEN)
    entries = "|".join(f"shop.CartTest#adds{number}" for number in range(300))
    done = cli("run-tests", "maven", env={"PATH": install("mvn", "maven.py"), "TEP_TESTS_TO_RUN": entries})
    assert Path("arguments.json").exists(), done.stderr
    selection = json.loads(Path("arguments.json").read_text())[0]
    assert selection.startswith(r"-Dtest=%regex[shop/CartTest\.class#adds0")
    # cmd.exe takes no longer line than this.
    assert selection.count("%regex[") == 300 and len(selection) > 8191
