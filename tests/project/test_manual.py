"""The commands, code and recipes of the driver's pages run as written."""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML
from support import ROOT, needs, results_of
from support.manual import blocks, copy_of_the_examples, shell
from support.transcripts import assert_prints_what_it_shows

pytestmark = pytest.mark.slow

EVERYTHING = Path("examples/everything")


@pytest.fixture(autouse=True)
def examples(own_folder):
    copy_of_the_examples()


def break_the_code_under_test():
    fees = EVERYTHING / "fees.py"
    fees.write_text(fees.read_text().replace("return", "return 1 +"))


@needs("node")
@pytest.mark.parametrize("page", ["coming-from/ddt", "reference/scale"])
def test_commands(page):
    script = "".join(blocks(f"docs/{page}.md", "sh"))
    assert "testdriver" in script
    done = shell(script)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", ["suites", "reading-files", "sequences", "published-suites", "programs", "tags"])
def test_a_page_of_the_reference_prints_what_it_shows(page):
    assert_prints_what_it_shows(ROOT / f"docs/reference/{page}.md")


@needs("node")
def test_the_page_on_the_command_line_prints_what_it_shows():
    assert_prints_what_it_shows(ROOT / "docs/reference/cli.md")


def test_one_file_runs_four_kinds_of_test_into_one_report_and_one_status():
    assert blocks("docs/reference/batch.md", "toml") == [(EVERYTHING / "testdriver.toml").read_text()]
    command = blocks("docs/reference/batch.md", "sh")[0].strip() + " --json --out run"
    done = shell(command)
    assert done.returncode == 0, done.stderr
    assert [section["counts"]["pass"] > 0 for section in json.loads(done.stdout)["sections"]] == 4 * [True]
    break_the_code_under_test()
    traffic = EVERYTHING / "traffic.xml"
    wrong = traffic.read_text().replace("140", "141").splitlines()
    traffic.write_text("\n".join([*wrong[:-1], *wrong[-2:]]))
    assert shell(command).returncode == 1
    assert len({result["executor"] for result in results_of("run") if result["outcome"] == "fail"}) == 4
    suites = ElementTree.parse(EVERYTHING / ".testdriver/junit.xml").iter("testsuite")
    assert [int(suite.get("failures")) for suite in suites] == [3, 1, 1, 1]


def test_the_python_examples():
    *api, plugin = blocks("docs/reference/batch.md", "python")
    Path("script.py").write_text("".join(api))
    assert shell("python script.py").returncode == 0
    (EVERYTHING / "test_suite.py").write_text(plugin)
    assert "1 passed" in shell("pytest 'test_suite.py::test_fees::fee[a-week]'", cwd=EVERYTHING).stdout


def recipe(number, schema):
    text = blocks("docs/reference/batch.md", "yaml")[number]
    Path("recipe.yml").write_text(text)
    done = shell(f"{sys.executable} -m check_jsonschema --builtin-schema vendor.{schema} recipe.yml")
    assert done.returncode == 0, done.stdout
    return YAML(typ="safe").load(text)


@pytest.mark.parametrize("is_broken", [False, True])
def test_the_gitlab_recipe(is_broken):
    jobs = recipe(0, "gitlab-ci")
    if is_broken:
        break_the_code_under_test()
    total = jobs["shard"]["parallel"]
    for index in range(1, total + 1):
        (script,) = jobs["shard"]["script"]
        assert shell(script, EVERYTHING, CI_NODE_INDEX=str(index), CI_NODE_TOTAL=str(total)).returncode == 0
    assert shell(*jobs["conformance"]["script"], EVERYTHING).returncode == is_broken
    report = ElementTree.parse(EVERYTHING / jobs["conformance"]["artifacts"]["reports"]["junit"])
    assert len(list(report.iter("testsuite"))) == 4


def test_every_link_between_pages_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
                assert anchor in anchors, (page.name, name, anchor)
