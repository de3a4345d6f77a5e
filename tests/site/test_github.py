"""The action and the manual's workflows: actionlint reads them, and their commands run as GitHub would run them."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import ROOT, needs
from support.executors import installed
from support.manual import blocks, shell
from support.sites import run_on

pytestmark = pytest.mark.slow

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
WORKFLOWS = blocks("docs/reference/github.md", "yaml")


def run_step(name, values, **variables):
    """`values` are those of the ${{ expressions }} in the step."""
    step = next(step for step in ACTION["runs"]["steps"] if step.get("name") == name)
    own = {key: re.sub(r"\$\{\{ (\S+) \}\}", lambda m: values[m[1]], text) for key, text in step["env"].items()}
    return shell(step["run"], **own, **variables)


@needs("git")
def test_actionlint_accepts_them():
    shutil.copy(ROOT / "action.yml", ".")
    Path(".github/workflows").mkdir(parents=True)
    for number, text in enumerate(WORKFLOWS):
        # For an action in the same repository, it also checks the inputs.
        Path(f".github/workflows/{number}.yml").write_text(text.replace("OWNER/testdriver@COMMIT", "./"))
    schema = f"{sys.executable} -m check_jsonschema --builtin-schema vendor.github-actions action.yml"
    done = shell(f"git init -q . && {installed('actionlint/bin/actionlint')} && {schema}")
    assert done.returncode == 0, done.stdout + done.stderr


def moved_python():
    """Our Python as a container job sees that of setup-python: the path to its library, which is built in, is wrong."""
    prefix = Path(sys.base_prefix)
    program = Path(sys.executable).resolve().read_bytes()
    built_in = f"{prefix}/lib".encode()
    Path("moved/bin").mkdir(parents=True)
    Path("moved/lib").symlink_to(prefix / "lib")
    moved = Path("moved/bin/python").absolute()
    moved.write_bytes(program.replace(built_in, b"/".ljust(len(built_in), b"x")))
    moved.chmod(0o755)
    return str(moved)


def test_the_action_installs_its_own_checkout_as_in_a_container(monkeypatch):
    # It borrows our dependencies, since installing them again takes long.
    monkeypatch.setenv("PYTHONPATH", sysconfig.get_path("purelib"))
    places = {"RUNNER_TEMP": str(Path.cwd()), "GITHUB_ACTION_PATH": str(ROOT), "GITHUB_PATH": "path"}
    done = run_step("Install testdriver", {"steps.python.outputs.python-path": moved_python()}, **places)
    assert done.returncode == 0, done.stderr
    # The system may have a library of the same name, from another release of Python.
    assert subprocess.check_output(["testdriver/venv/bin/python", "-VV"], text=True) == f"Python {sys.version}\n"
    (command,) = Path(Path("path").read_text().strip()).iterdir()
    assert subprocess.run([command, "publish", run_on(1, {"a": "...."}), "--into", "site"]).returncode == 0


@pytest.mark.parametrize(("arguments", "status"), [("", 1), ("--label a\n--skip $(touch${IFS}oops)", 0)])
def test_the_action_runs_and_keeps_the_report(arguments, status):
    tests = [{"label": "a", "x": "a", "verify": "a"}, {"label": "b", "x": "b", "verify": "c"}]
    Path("demo.jsonl").write_text("\n".join(map(json.dumps, tests)))
    Path("testdriver.toml").write_text('data = "demo.jsonl"\n[executors.lib]\neach = "cat"\n')
    values = {"inputs.arguments": arguments, "inputs.name": "mine", "runner.temp": "temp"}
    done = run_step("Run the tests", values, GITHUB_STEP_SUMMARY="summary.md")
    assert done.returncode == status, done.stderr
    kept = ACTION["runs"]["steps"][-1]["with"]["path"].replace("${{ runner.temp }}", "temp")
    assert Path(kept.replace("${{ inputs.name }}", "mine"), "report.html").is_file()
    assert "lib" in Path("summary.md").read_text()
    assert not Path("oops").exists()


@needs("git")
def test_the_site_grows_from_one_workflow_run_to_the_next():
    steps = YAML(typ="safe").load(WORKFLOWS[1])["jobs"]["publish"]["steps"]
    (script,) = [step["run"] for step in steps if "run" in step]
    start = "git init -q origin && git -C origin -c user.name=a -c user.email=a@b commit --allow-empty -qm a"
    assert shell(start).returncode == 0
    for day, name in enumerate(["first", "second"], 1):
        assert shell(f"git clone -q origin {name}").returncode == 0
        # On the first day there is only one artifact, which gets no folder of its own.
        shutil.copytree(run_on(day, {name: "...F"}), f"{name}/runs" if day == 1 else f"{name}/runs/run-{name}")
        done = shell(script, cwd=name)
        assert done.returncode == 0, done.stderr
    data = json.loads(shell("git show gh-pages:data.json", cwd="origin").stdout)
    assert [result["implementation"] for result in data["results"]] == ["first", "second"]
