"""The generated pages and the config's schema say what the code does."""

import json
import re
import runpy
import tomllib
from contextlib import suppress

import pytest
from jsonschema import Draft7Validator
from support import ROOT

SCHEMA = json.loads((ROOT / "schemas/config.schema.json").read_text("utf-8"))


def test_they_are_up_to_date():
    generated = runpy.run_path(ROOT / "docs/reference/generate.py")["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text("utf-8") != text]
    assert stale == [], "Run python docs/reference/generate.py"


def configs():
    """Those of the examples, and those in the manual that have one of a config's tables."""
    for file in (ROOT / "examples").rglob("testdriver.toml"):
        yield file, tomllib.loads(file.read_text("utf-8"))
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for block in re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text("utf-8")):
            with suppress(tomllib.TOMLDecodeError):
                if (config := tomllib.loads(block)).keys() & {"suites", "executors", "programs", "links"}:
                    yield page, config


def test_the_schema_takes_every_config_that_we_show():
    Draft7Validator.check_schema(SCHEMA)
    shown = list(configs())
    assert len(shown) > 40
    validator = Draft7Validator(SCHEMA)
    assert [(file.name, error.message) for file, config in shown for error in validator.iter_errors(config)] == []


@pytest.mark.parametrize(
    "text",
    ["timeuot = 1", 'jobs = "many"', "[suites.a]\nexpcet = 'b'", "[executors.a]\nstdout = 'xml'", "[links.a]\nto = 1"],
)
def test_the_schema_refuses_a_mistake(text):
    assert not Draft7Validator(SCHEMA).is_valid(tomllib.loads(text))
