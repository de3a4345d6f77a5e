"""The tutorial and the guides run as written, and the manual builds into a site."""

import json
import sys
from pathlib import Path

import pytest
from support import ROOT, needs
from support.manual import shell
from support.transcripts import assert_prints_what_it_shows

pytestmark = [pytest.mark.slow, needs("node")]


@pytest.mark.parametrize("page", ["tutorial", "guides/known-failures", "guides/suite-and-site", "guides/find-bugs"])
def test_a_page_prints_what_it_shows(page):
    assert_prints_what_it_shows(ROOT / "docs" / f"{page}.md")


def test_the_guide_to_a_published_suite(shared_data):
    recipe = 'use = "commonmark"\n'
    local = f"{recipe}root = '{shared_data / 'suites/commonmark'}'\n"
    assert_prints_what_it_shows(ROOT / "docs/guides/test-a-library.md", lambda text: text.replace(recipe, local))


def test_the_manual_builds_into_a_site_whose_search_has_every_page():
    done = shell(f"{sys.executable} -m mkdocs build --strict -f '{ROOT}/mkdocs.yml' -d '{Path('site').absolute()}'")
    assert done.returncode == 0, done.stderr
    found = json.loads(Path("site/search/search_index.json").read_text("utf-8"))["docs"]
    assert len({entry["location"].partition("#")[0] for entry in found}) == len(list((ROOT / "docs").rglob("*.md")))
