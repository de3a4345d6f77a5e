"""The product as users get it: from a wheel or a git URL, in a clean environment, run from another folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, needs

import testdriver

pytestmark = pytest.mark.slow


def sh(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repository_of_the_working_tree():
    for name in sh("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            Path("source", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path("source", name))
    identity = ["-c", "user.name=testdriver", "-c", "user.email=testdriver@localhost"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        sh("git", *command, cwd="source")
    return Path("source").absolute()


@needs("git", "node")
def test_installed_from_a_wheel_and_from_git():
    source = repository_of_the_working_tree()
    sh(sys.executable, "-m", "build", "--outdir", "dist", source)
    sh(sys.executable, "-m", "venv", "--without-pip", "clean")
    programs = Path("clean/bin").absolute()
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    Path("elsewhere").mkdir()
    for package in (*Path("dist").glob("*.whl"), f"git+{source.as_uri()}"):
        sh(*pip, "install", "--no-compile", package)
        summary = json.loads(sh(programs / "testdriver", "run", "--json", cwd="elsewhere"))
        assert {section["executor"] for section in summary["sections"] if section["counts"]["pass"]} == {
            "python",
            "node",
        }
        without_node = json.loads(
            sh(programs / "testdriver", "run", "--json", cwd="elsewhere", env={"PATH": str(programs)})
        )
        assert {section["executor"] for section in without_node["sections"]} == {"python"}
        sh(programs / "testdriver", "--help")
        sh(programs / "testdriver", "validate")
        sh(programs / "testdriver", "new", "rust", "starter")
        assert Path("starter/Cargo.toml").is_file()
        shutil.rmtree("starter")
        sh(programs / "testdriver", "report", summary["record"], "--html", "report.html", cwd="elsewhere")
        sh(*pip, "uninstall", "--yes", "testdriver")


def test_version_and_help():
    assert cli("--version").stdout == f"testdriver {testdriver.__version__}\n"
    commands = cli("--help").stdout
    assert commands.index("--exec") < commands.index("  run ") < commands.index("  scenarios ")


@pytest.mark.parametrize(("words", "offered"), [("testdriver res", "results"), ("testdriver run --sha", "--shard")])
def test_shell_completion(words, offered):
    asking = {"_TESTDRIVER_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert sh(sys.executable, "-m", "testdriver", env=os.environ | asking).split() == [f"plain,{offered}"]
