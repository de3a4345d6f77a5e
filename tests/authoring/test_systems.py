"""`validate` and `new` on features, properties and configs."""

import shlex
from pathlib import Path

import pytest
from support import ROOT, cli

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("kind", "file", "checked"),
    [
        ("feature", "counter.feature", "a feature of 1 scenario"),
        ("properties", "properties.xml", "local properties: confirmed"),
        ("config", "testdriver.toml", "a config"),
    ],
)
def test_a_starter_is_valid_and_its_command_works(kind, file, checked):
    command = cli("new", kind, "my folder").stdout.splitlines()[-1]
    done = cli(*shlex.split(command)[1:])
    assert done.returncode == 0, done.stderr
    assert f"ok  my folder/{file}: {checked}\n" in cli("validate", f"my folder/{file}").stdout
    assert "exists already" in cli("new", kind, "my folder").stderr


def test_each_mistake_is_named_with_its_line():
    files = {
        "a.feature": "Feature: F\nScenaro: S\n",
        "b.properties": "\nwebsockets.default.port=many\n",
        "c.xml": "<properties>\n<property/></properties>",
        "d.toml": "\ntimeuot = 1\n",
        "e.stepmacro": "\nStep-Macro: empty\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    done = cli("validate", *files)
    assert done.returncode == 2
    assert [name for name in files if f"error: {name}:2: " not in done.stderr] == []


def test_a_config_brings_what_it_names():
    Path("testdriver.toml").write_text('[[scenarios]]\npaths = "a.feature"\n')
    Path("a.feature").write_text("Uses: SQL\n")
    for arguments in ([], ["testdriver.toml"]):
        done = cli("validate", *arguments)
        assert done.returncode == 2 and "a.feature:1: the handler 'SQL'" in done.stderr


def test_a_project_of_links_has_them_checked():
    Path("testdriver.toml").write_text('[links.db]\nto = "bd"\n')
    done = cli("validate")
    assert (done.returncode, done.stdout) == (2, "")
    assert "testdriver.toml:1: link 'db'" in done.stderr


def test_a_warning_stands_with_its_own_feature():
    Path("a.feature").write_text("Feature: A\nScenario: S\nGiven x")
    Path("b.feature").write_text("Uses: Timer\nFeature: B\nScenario: S\nGiven x")
    first, second = cli("validate", ".").stdout.splitlines()
    assert first == "ok  a.feature: a feature of 1 scenario"
    assert "but b.feature:1: the handler 'Timer'" in second


def test_a_doubt_is_a_problem():
    Path("a.feature").write_text("Feature: A")
    done = cli("validate", "a.feature")
    assert done.returncode and "the feature has no scenario" in done.stdout + done.stderr


def test_the_examples_are_told_apart():
    examples = ROOT / "examples"
    done = cli("validate", examples / "shop", examples / "monitors/hotel-model.xml", *examples.glob("travel/*.xml"))
    assert done.returncode == 0, done.stderr
    assert all(text in done.stdout for text in ("a feature of", ": a model", "global properties: no-free-stay"))
