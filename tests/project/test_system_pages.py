"""The pages about whole systems and the record print what they show."""

import pytest
from support import ROOT, needs
from support.manual import copy_of_the_examples
from support.transcripts import assert_prints_what_it_shows

pytestmark = [pytest.mark.slow, needs("node")]


@pytest.mark.parametrize("page", ["systems/monitors", "systems/scenarios", "coming-from/chorus", "reference/record"])
def test_a_page_prints_what_it_shows(page):
    copy_of_the_examples()
    assert_prints_what_it_shows(ROOT / "docs" / f"{page}.md")


def test_the_page_of_the_adapters(monkeypatch):
    copy_of_the_examples()
    monkeypatch.chdir("examples/unit_tests")
    assert_prints_what_it_shows(ROOT / "docs/systems/adapters.md")
