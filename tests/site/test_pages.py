"""The site in Chromium, opened from disk, as a visitor goes through it."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.reports import HOSTILE, field
from support.sites import publish_runs, run_on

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


def test_two_clicks_lead_to_why_a_test_fails(page):
    publish_runs(run_on(1, {"lib": "F.F.", "other": "..U."}))
    page.goto(address("index.html"))
    page.get_by_role("link", name="2 fail").click()
    page.get_by_text("root/c").click()
    expect(field(page, "Executors").locator("tbody tr")).to_contain_text(["wrong", "no roots"])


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
    expect(page.locator(".title strong")).to_have_text(["root/d"])


def test_a_feature_lists_its_tests(page):
    publish_runs(run_on(1, {"a": "F..F", "b": "...."}))
    page.goto(address("tests.html#suite=maths&tag=root"))
    expect(page.locator(".overall b")).to_have_text(["100%", "50%"])
    expect(page.locator(".title strong")).to_have_text(["root/d"])
    page.get_by_label("Outcome").select_option("all")
    expect(page.locator(".title strong")).to_have_text(["root/c", "root/d"])


def test_one_label_in_other_data_is_another_test(page):
    big = 123456789012345678901
    publish_runs(
        run_on(1, {"a": "."}, [Case("x", {"n": 1}, 1)]), run_on(1, {"b": "F"}, [Case("x", {"n": big}, 2)], "d2")
    )
    page.goto(address("tests.html#suite=maths&label=x"))
    expect(field(page, "Input").locator("code")).to_have_text(['{"n": 1}', f'{{"n": {big}}}'])


def test_hostile_text_stays_text(page):
    tests = [Case(HOSTILE, {HOSTILE: HOSTILE}, "plain", tags=(HOSTILE,), note=HOSTILE)]
    verdicts = [Verdict(Outcome.FAIL, HOSTILE, HOSTILE)]
    run = run_on(1, {HOSTILE: verdicts, "b": verdicts}, tests, suite=HOSTILE, version={"platform": HOSTILE})
    publish_runs(run, title=HOSTILE)
    page.goto(address("index.html"))
    for link, sign in [
        (".ranking th a", "#groups"),
        (".causes .what", ".detail"),
        (".detail > dd:last-child a", "h1 a"),
    ]:
        assert page.locator("img").count() == 0
        page.locator(link).first.click()
        expect(page.locator(sign).last).to_be_visible()
    expect(page.locator("h1")).to_contain_text("</script><img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0


def test_forty_implementations_fit_a_phone(page):
    names = {f"implementation-{number}": "..F." for number in range(40)}
    publish_runs(*(run_on(1, names, suite=f"suite_{number}") for number in range(6)))
    for name, sign, rows in [("index.html", ".ranking", 40), ("tests.html#suite=suite_1", ".result", 12)]:
        page.goto(address(name))
        expect(page.locator(sign)).to_be_visible()
        assert page.locator(".ranking tbody tr").count() == rows
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
