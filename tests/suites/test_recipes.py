"""`use`, `--suite`, the recipes in `list`, and those of plugins."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from support import ROOT, cli, cli_here, needs, outcomes_of
from support.declared import cases_of, load, write

from testdriver.core.errors import UserError
from testdriver.project.config import suite_table
from testdriver.suites.recipes.catalog import recipe, recipe_names

FENCE = "`" * 32
SPEC = f"## Tabs\n\n{FENCE} example\n→a\n.\n<P>\tA</P>\n{FENCE}\n\nProse.\n\n{FENCE} example\nb\n.\n<p>X</p>\n{FENCE}\n"
RENDER = "def render(markdown):\n    return f'<p>{markdown.upper()}</p>'\n"
SHOUTING = """about = "Shouting"
licence = "CC0"
result = "The loud text"
fields = { text = "A text" }
[table]
git = "%s"
rev = "v1"
root = "data"
count = 2
files = "words.json"
label = "{text}"
input = "text"
expect = "loud"
shared = { size = 2 }
"""


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("TESTDRIVER_CACHE", str(Path("cache").absolute()))


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_is_pinned_and_says_what_its_inputs_are(name):
    found, table = recipe(name), suite_table({"use": name}, Path())
    assert re.fullmatch("[0-9a-f]{40}", table.rev)
    assert table.count
    assert not table.inputs or list(table.inputs) == list(found.fields)
    assert f"| `{name}` |" in (ROOT / "docs/reference/recipes.md").read_text()


def test_list_prints_each_recipe_as_a_table_that_can_be_pasted():
    names = recipe_names()
    assert len(names) >= 16
    printed = tomllib.loads(cli_here("list", "--suite", *names).stdout)["suites"]
    assert printed == {name: recipe(name).table for name in names}


def test_a_local_copy_is_the_repository_or_its_folder_of_tests():
    write({"clone/specs/a.yml": "tests: [{name: one, desc: d, template: a, data: 1, partials: {}, expected: a}]"})
    for root in ("clone", "clone/specs"):
        suite = load(f'use = "mustache"\nroot = "{root}"\ncount = 1')
        assert (list(cases_of(suite)), suite.info.doubts) == (["a/one"], [])


@pytest.mark.parametrize("keys", ["", 'compare = "exact"', 'skip_if = "todo"'])
def test_a_local_copy_with_fewer_tests_than_the_recipe_is_a_doubt(keys):
    table = f'use = "commonmark"\nroot = "."\n{keys}'
    [doubt] = load(table, {"spec.txt": SPEC}).info.doubts
    assert "it has 2 tests, and `count` says 655" in doubt.cause
    assert 'set count = 2 beside use = "commonmark"' in doubt.remedy


@needs("git")
def test_a_failed_fetch_says_how_to_use_a_local_copy():
    with pytest.raises(UserError, match=r'give --suite url=FOLDER, or write a table with just use = "url" and root'):
        load('use = "url"')


def test_an_example_that_the_pattern_misses_is_a_doubt():
    table = 'use = "commonmark"\nroot = "."\ncount = 2'
    assert not load(table, {"spec.txt": SPEC}).info.doubts
    assert load(table, {"spec.txt": SPEC.replace("example\nb", "exmaple\nb")}).info.doubts


def test_the_tables_own_keys_win():
    own = suite_table({"use": "commonmark", "compare": "exact", "git": "../mirror"}, Path())
    assert (own.compare, own.git, own.count) == ("exact", "../mirror", 655)
    assert own.rev.startswith("31c0ca2")
    assert suite_table({"use": "commonmark", "rev": "0.30"}, Path()).count is None
    assert suite_table({"use": "commonmark", "rev": "0.30", "count": 652}, Path()).count == 652


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('use = "comonmark"', "testdriver.toml:2: the suite 's': there is no recipe 'comonmark'"),
        ('use = "../tables/commonmark"', "there is no recipe"),
        ("use = [1]", "there is no recipe"),
        ('use = "commonmark"\nrot = "x"', "testdriver.toml:3: unknown key 'rot'"),
        ('use = "commonmark"\nroot = 1', "testdriver.toml:3"),
    ],
)
def test_a_mistake_is_shown_at_its_line(table, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(table)


@pytest.mark.slow
def test_suite_takes_the_projects_table_or_else_a_recipe():
    write({"copy/spec.txt": SPEC, "md.py": RENDER, "other.json": [{"in": "a", "out": "never"}]})
    assert cli("--suite", "commonmark=copy", "--call", "python:md.py:render", "--out", "run").returncode == 2
    assert sorted(outcomes_of("run").values()) == ["fail", "pass"]
    assert cli("--rerun-failed", "run", "--out", "again").returncode == 2
    assert list(outcomes_of("again").values()) == ["fail"]

    other = '[suites.other]\nfiles = "other.json"\ninput = "in"\nexpect = "out"\n'
    own = '[suites.commonmark]\nuse = "commonmark"\nroot = "copy"\ncount = 2\ncompare = "exact"\n'
    write({"testdriver.toml": own + other})
    assert cli("--suite", "commonmark", "--call", "python:md.py:render", "--out", "own").returncode == 1
    assert list(outcomes_of("own").values()) == ["fail", "fail"]


@pytest.mark.slow
@needs("git")
def test_a_plugin_adds_a_recipe():
    write({"words/data/words.json": [{"text": "a", "loud": "A"}, {"text": "b", "loud": "X"}]})
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.com")
    for words in (["init"], ["add", "."], ["commit", "-m", "words"], ["tag", "v1"]):
        subprocess.run(["git", "-C", "words", *identity, *words], check=True, capture_output=True)
    module = "from pathlib import Path\nfrom testdriver.plugins import Recipe\n"
    module += (
        "class Shouting(Recipe):\n    file = Path(__file__).with_name('shouting.toml')\nclass Empty(Recipe): ...\n"
    )
    write(
        {
            "site/loud.py": module,
            "site/shouting.toml": SHOUTING % Path("words").absolute().as_posix(),
            "site/loud-1.dist-info/METADATA": "Name: loud\nVersion: 1\n",
            "site/loud-1.dist-info/entry_points.txt": "[testdriver.recipes]\nshouting=loud:Shouting\nempty=loud:Empty",
            "testdriver.toml": '[suites.s]\nuse = "shouting"\n[executors.e]\npython = "text.upper() * (size - 1)"',
        }
    )
    plugin = {"PYTHONPATH": str(Path("site").absolute())}
    assert cli("run", "--out", "run", env=plugin).returncode == 1
    assert outcomes_of("run") == {"a": "pass", "b": "fail"}
    listed = {entry["name"]: entry for entry in json.loads(cli("list", "--json", env=plugin).stdout)["recipes"]}
    assert listed["shouting"]["licence"] == "CC0"
    assert "has no `file`" in listed["empty"]["problem"]
    Path("testdriver.toml").unlink()
    assert len(cli("results", "run").stdout.splitlines()) == 2
