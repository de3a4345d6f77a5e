"""The product as users get it: from an sdist or a git URL, in a clean environment, run from another folder."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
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


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A git URL and an sdist of the working tree."""
    with chdir(tmp_path_factory.mktemp("packages")):
        source = repository_of_the_working_tree()
        sh(sys.executable, "-m", "build", "--sdist", "--outdir", "dist", source)
        return {"git": f"git+{source.as_uri()}", "sdist": next(Path("dist").absolute().glob("*.tar.gz"))}


def install(installer, package):
    """Returns the folder of the installed commands."""
    home, programs = Path("tools").absolute(), Path("bin").absolute()
    places = {"UV_TOOL_DIR": home, "UV_TOOL_BIN_DIR": programs, "PIPX_HOME": home, "PIPX_BIN_DIR": programs}
    environment = os.environ | {name: str(path) for name, path in places.items()} | {"PIPX_MAN_DIR": str(home)}
    sh(sys.executable, "-m", *installer.split(), "--python", sys.executable, package, env=environment)
    return programs


@needs("git", "node")
@pytest.mark.parametrize(
    ("installer", "form"), [("uv tool install", "git"), ("uv tool install", "sdist"), ("pipx install", "git")]
)
def test_an_installed_copy_runs_from_another_folder(installer, form, packages):
    programs = install(installer, packages[form])
    command = programs / "testdriver"
    summary = json.loads(sh(command, "run", "--json"))
    assert {section["executor"] for section in summary["sections"] if section["counts"]["pass"]} == {"python", "node"}
    without_node = json.loads(sh(command, "run", "--json", "--type", "list_fmt", env={"PATH": str(programs)}))
    assert {section["executor"] for section in without_node["sections"]} == {"python"}
    sh(command, "--help")
    sh(command, "validate")
    sh(command, "new", "--protocol", "rust", "starter")
    assert Path("starter/library/Cargo.toml").is_file()
    sh(command, "report", summary["record"], "--html", "report.html")


def test_version_and_help():
    assert cli("--version").stdout == f"testdriver {testdriver.__version__}\n"
    commands = cli("--help").stdout
    assert commands.index("--exec") < commands.index("  run ") < commands.index("  scenarios ")


@pytest.mark.parametrize(("words", "offered"), [("testdriver res", "results"), ("testdriver run --sha", "--shard")])
def test_shell_completion(words, offered):
    asking = {"_TESTDRIVER_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert sh(sys.executable, "-m", "testdriver", env=os.environ | asking).split() == [f"plain,{offered}"]
