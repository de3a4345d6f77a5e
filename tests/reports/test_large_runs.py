"""Sizes, and what is left out. How quick the page is, benchmarks/reports.py measures."""

from pathlib import Path
from random import Random

import pytest
from lxml import etree
from support import cli, needs
from support.reports import answered, listed_labels, make_record, write_report

pytestmark = pytest.mark.slow


def number(locator):
    return int(locator.text_content().split()[0].replace(",", ""))


@needs("node")
def test_the_reports_of_all_shared_tests_are_small(shared_data, visit):
    Path("data").mkdir()
    for file in (shared_data / "ddt" / "testData").glob("icu*/*.json"):
        Path("data", file.name).symlink_to(file)
    cli("--exec", "node", "--data", "data", "--html", "r.html", "--junit", "r.xml", "--show", "0")
    assert Path("r.html").stat().st_size < 5_000_000
    assert Path("r.xml").stat().st_size < 30_000_000
    junit = etree.parse("r.xml").getroot()
    assert junit.get("tests") == "487585"
    assert len(junit.findall(".//testcase")) == 487_585
    page = visit(Path("r.html").resolve())
    assert number(page.locator("#matches")) + number(page.locator("#left-out-count")) == 487_585
    page.get_by_label("Outcome").select_option("fail")
    assert number(page.locator("#matches")) == len(junit.findall(".//failure")) == int(junit.get("failures")) > 0


def test_fifty_thousand_failures_are_all_searched_and_few_are_drawn(visit):
    random = Random(1)
    results = [answered(f"t{n}", True, False, hexhash=random.randbytes(20).hex()) for n in range(50_000)]
    page = visit(write_report(make_record({("e", "t"): results}), "html"))
    assert number(page.locator("#matches")) == 50_000
    assert page.locator("*").count() < 1000
    page.get_by_label("Search").fill(results[-1][0].input["hexhash"])
    assert listed_labels(page) == ["t49999"]


def test_a_full_page_keeps_the_small_groups_and_counts_the_rest(visit):
    random = Random(2)
    bulky = [answered(f"b{n}", True, False, noise=random.randbytes(1500).hex()) for n in range(3000)]
    rare = [answered(f"r{n}", "a", "b") for n in range(40)]
    path = write_report(make_record({("e", "bulky"): bulky, ("e", "rare"): rare}), "html")
    assert path.stat().st_size < 5_000_000
    page = visit(path)
    page.locator(".groups .size").first.click()
    assert number(page.locator("#matches")) + number(page.locator("#left-out-count")) == 3000
    assert page.locator("#left-out").is_visible()
    page.locator(".groups .size").last.click()
    assert (number(page.locator("#matches")), page.locator("#left-out").is_visible()) == (40, False)
