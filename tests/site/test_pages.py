"""The site in Chromium, opened from disk, as a visitor goes through it."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.reports import HOSTILE
from support.sites import TESTS, publish_runs, run_on

from testdriver.core.results import Case, Outcome, Verdict

pytestmark = pytest.mark.slow
PATIENCE = 120_000


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, timeout=300_000)


@pytest.fixture
def page(browser):
    """As wide as a phone. It may log no error, and ask for nothing but the site's files."""
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.set_default_timeout(PATIENCE)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith(address("")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def address(name):
    return f"{Path('site').resolve().as_uri()}/{name}"


def test_two_clicks_lead_to_why_a_test_fails_and_since_when(page):
    publish_runs(run_on(1, {"lib@1": "....", "lib@2": "....", "other": "..U."}))
    publish_runs(run_on(2, {"lib@2": "..F."}))
    # Neither a run that leaves the test out nor another failure moves the date.
    publish_runs(run_on(3, {"lib@2": "."}, TESTS[:1], partial=True), run_on(4, {"lib@2": "F.F.", "lib@3": "..F."}))
    page.goto(address("index.html"))
    page.get_by_role("link", name="1 fail").click()
    page.get_by_role("link", name="root/c").click()
    expect(page.locator("h1")).to_have_text("root/c")
    first, second, third, other = page.locator(".answers > li").all_inner_texts()
    assert "As expected" in first
    assert "wrong" in second
    assert "Failing since 2; this version since the run of 2026-01-02" in second
    assert "Failing since 2; this version since the run of 2026-01-04" in third
    assert "no roots" in other


def test_a_link_to_a_failure_group_outlives_a_publish(page):
    passes, fails, crashes = (
        Verdict(Outcome.PASS),
        Verdict(Outcome.FAIL, "wrong"),
        Verdict(Outcome.CRASH, reason="gone"),
    )
    publish_runs(run_on(1, {"lib": [passes, passes, passes, fails]}))
    page.goto(address("implementations/lib.html"))
    link = page.locator(".causes .what").evaluate("link => link.href")
    publish_runs(run_on(2, {"lib": [crashes, crashes, crashes, fails]}))
    page.goto(link)
    expect(page.locator(".rows a")).to_have_text(["root/d"])


def test_a_feature_lists_its_tests(page):
    publish_runs(run_on(1, {"a": "F..F", "b": "...."}))
    page.goto(address("tests.html#suite=maths&tag=root"))
    expect(page.locator(".overall b")).to_have_text(["100%", "50%"])
    expect(page.locator(".rows a")).to_have_text(["root/d"])
    page.get_by_role("link", name="All 2").click()
    expect(page.locator(".rows a")).to_have_text(["root/c", "root/d"])


def test_one_label_in_other_data_is_another_test(page):
    big = 123456789012345678901
    publish_runs(
        run_on(1, {"a": "."}, [Case("x", {"n": 1}, 1)]), run_on(1, {"b": "F"}, [Case("x", {"n": big}, 2)], "d2")
    )
    page.goto(address("tests.html#suite=maths&label=x"))
    expect(page.locator(".question")).to_contain_text(["1", str(big)])


def test_hostile_text_stays_text(page):
    tests = [Case(HOSTILE, {HOSTILE: HOSTILE}, "plain", tags=(HOSTILE,), note=HOSTILE)]
    verdicts = [Verdict(Outcome.FAIL, HOSTILE, HOSTILE)]
    run = run_on(1, {HOSTILE: verdicts, "b": verdicts}, tests, suite=HOSTILE, version={"platform": HOSTILE})
    publish_runs(run, title=HOSTILE)
    page.goto(address("index.html"))
    for link, sign in [(".ranking th a", "#groups"), (".causes .what", ".chips"), (".rows a", ".question")]:
        assert page.locator("img").count() == 0
        page.locator(link).first.click()
        expect(page.locator(sign).last).to_be_visible()
    expect(page.locator("h1")).to_contain_text("</script><img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0


def test_forty_implementations_fit_a_phone(page):
    names = {f"implementation-{number}": "..F." for number in range(40)}
    publish_runs(*(run_on(1, names, suite=f"suite_{number}") for number in range(6)))
    for name, sign in [("index.html", ".ranking"), ("tests.html#suite=suite_1", ".rows")]:
        page.goto(address(name))
        expect(page.locator(sign)).to_be_visible()
        assert page.locator(".ranking tbody tr").count() == 40
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
