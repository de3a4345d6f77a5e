"""The HTML report in Chromium."""

import json
import subprocess
from pathlib import Path

import pytest
from support import ROOT, cli, write_suite
from support.reports import (
    HOSTILE_SHOWN,
    answered,
    ended,
    field,
    hostile_record,
    listed_labels,
    make_record,
    words,
    write_report,
)
from support.scripted import scripted

from testdriver.faults.hits import Hit
from testdriver.faults.modes import Mode

pytestmark = pytest.mark.slow


def clock(space):
    times = [answered(f"t{n}", f"{n}\u202fPM", f"{n}{space}PM", style="time", hour=n) for n in range(30)]
    return times + [answered(f"d{n}", "May", "May", style="date", hour=n) for n in range(10)]


def three_executors():
    sections = {("node", "clock"): clock(" "), ("rust", "clock"): clock("\u202f"), ("java", "clock"): clock("\u202f")}
    return make_record(sections | {("node", "list"): [ended("boom", "crash", stderr="last words", seconds=2.5)]})


def test_the_overview_leads_to_the_tests(visit):
    page = visit(write_report(three_executors(), "html"))
    assert words(page.locator("h1")) == "Failed 121 tests"
    assert words(page.locator(".matrix thead")) == "clock list All types"
    assert page.locator(".matrix tbody th small").all_text_contents() == ["node 1.2", "rust 1.2", "java 1.2"]
    cell = page.locator(".matrix tbody td").first
    assert words(cell) == "25% 10 pass 30 fail 1.50 s"
    passed, failed = (part.bounding_box()["width"] for part in cell.locator(".bar i").all())
    assert round(failed / passed, 1) == 3
    assert words(page.locator("#slowest tbody")) == "boom node · list 2.50 s"
    group = page.locator(".groups li").first
    assert "30 failures U+202F NARROW NO-BREAK SPACE became U+0020" in words(group)
    assert 'only where style is "time"' in words(group)
    group.locator(".size").click()
    assert listed_labels(page) == [f"t{n}" for n in range(25)]
    page.get_by_role("link", name="Next").click()
    assert listed_labels(page) == [f"t{n}" for n in range(25, 30)]
    cell.get_by_role("link", name="10 pass").click()
    assert listed_labels(page) == [f"d{n}" for n in range(10)]
    page.locator("#executors").get_by_role("link", name="30", exact=True).click()
    assert words(page.locator("#matches")) == "30 tests"
    assert words(page.locator(".gist").first) == (
        'expected "0U+202FPM" node "0 PM" U+202F NARROW NO-BREAK SPACE became U+0020 SPACE '
        'rust "0U+202FPM" java "0U+202FPM"'
    )


def test_executors_that_fail_alike_share_a_group(visit):
    sections = {("node", "clock"): clock(" "), ("rust", "clock"): clock("\u202f"), ("java", "clock"): clock(" ")}
    page = visit(write_report(make_record(sections), "html"))
    (group,) = page.locator(".groups li").all()
    group.locator(".size").click()
    page.get_by_label("Executor", exact=True).select_option("java")
    assert words(group.locator(".size")) == "60 failures"
    rate = "60 of the 60 tests that meet this condition fail"
    assert words(group.locator(".cause small")) == f"node, java · clock · {rate}"
    assert words(page.locator("#matches")) == "30 tests"


def test_search_and_filters_live_in_the_url(visit):
    page = visit(write_report(three_executors(), "html"))
    for query, labels in {'"LAST WORDS"': ["boom"], "hour=2 U+202F": ["t2"] * 3, "nowhere": []}.items():
        page.get_by_label("Search").fill(query)
        assert listed_labels(page) == labels
    page.get_by_label("Search").fill("hour=2")
    page.get_by_label("Executor", exact=True).select_option("node")
    page.get_by_label("Outcome").select_option("fail")
    assert page.url.endswith("#q=hour%3D2&outcome=fail&executor=node")
    page.reload()
    page.wait_for_selector("#results:not([aria-busy])")
    assert (listed_labels(page), page.get_by_label("Search").input_value()) == (["t2"], "hour=2")
    page.go_back()
    page.locator("#matches:text-is('2 tests')").wait_for()
    page.get_by_role("button", name="Clear filters").click()
    assert words(page.locator("#matches")) == "121 tests"


def test_differences_are_marked_named_and_isolated(visit):
    results = [
        answered("space", "5:00\u202fPM", "5:00 PM"),
        answered("arabic", "١٢ مارس", "١٢\u200f مارس"),
        answered("big", 10**30, 10**30 + 1),
        answered("type", "1", 1),
        answered("long", "x" * 9000 + "A", "x" * 9000 + "B"),
    ]
    page = visit(write_report(make_record({("e", "t"): results}), "html"))
    space, arabic, big, typed, long = page.locator(".result").all()

    def marked(row):
        return row.locator("del").all_text_contents(), row.locator("ins").all_text_contents()

    assert marked(space) == (["U+202F"], [" "])
    assert space.locator(".line").last.text_content() == "U+202F NARROW NO-BREAK SPACE became U+0020 SPACE"
    assert arabic.locator(".line").last.text_content() == "U+200F RIGHT-TO-LEFT MARK was added"
    style = "element => [getComputedStyle(element).direction, getComputedStyle(element).unicodeBidi]"
    assert arabic.locator(".value").last.evaluate(style) == ["rtl", "isolate"]
    assert big.locator(".value").all_text_contents() == [str(10**30), str(10**30 + 1)]
    assert typed.locator(".line").all_text_contents() == ['"1"', "1"]
    assert marked(long) == (["A"], ["B"])


def test_hostile_text_stays_text(visit):
    record = hostile_record()
    page = visit(write_report(record, "html", baseline=make_record({("gone", "t"): [ended("a", "pass")]}, "old")))
    page.locator(".matrix tbody").get_by_role("link", name="1 crash").click()
    assert listed_labels(page) == ["crash"]
    shown = "\n".join(HOSTILE_SHOWN)
    assert field(page, "Stderr").text_content() == shown.replace("<U+0000><U+001B>", "U+0000U+001B").replace(
        "<U+D800><U+202E>", "U+D800U+202E"
    )
    page.get_by_role("button", name="Clear filters").click()
    for summary in page.locator(".result > summary").all():
        summary.click()
    page.locator(".detail").nth(4).wait_for()
    assert page.locator(".note bdi").last.text_content() == shown
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 4
    assert not page.evaluate(r"/[\0\x1b\u202e\p{Cs}]/u.test(document.body.innerText + document.title)")


def test_the_change_from_a_baseline_and_known_issues(visit):
    old = [answered("breaks", "a", "a"), answered("mends", "a", "b"), answered("gone", "a", "a")]
    new = [answered("breaks", "a", "c"), answered("mends", "a", "a"), answered("listed", "a", "z")]
    record = make_record({("e", "t"): new})
    record.sections[0].known = {2: {"reason": "old data", "link": "https://example.org/7"}}
    page = visit(write_report(record, "html", baseline=make_record({("e", "t"): old}, "old")))
    assert "1 regression since old" in words(page.locator("#changes p"))
    assert words(page.locator("#changes thead")) == "Newly failing Fixed Added Removed"
    page.locator("#changes a").nth(1).click()
    assert (listed_labels(page), words(field(page, "Baseline"))) == (["mends"], 'fail before "b" now "a"')
    page.locator("#known td.number a").click()
    assert listed_labels(page) == ["listed"]
    assert field(page, "Known issue").locator("a").get_attribute("href") == "https://example.org/7"


def test_by_keyboard_alone_to_a_repro_line_that_runs(visit):
    write_suite("demo.jsonl", [{"label": "a", "say": "it's $HOME é", "verify": "x"}, {"label": "b", "verify": "y"}])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--html", "r.html")
    page = visit(Path("r.html").resolve())

    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus-visible").count():
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reached {selector}")

    page.keyboard.press("/")
    page.keyboard.type("demo-less")
    assert listed_labels(page) == []
    tab_to("#clear")
    tab_to(".result > summary")
    field(page, "Reproduce").wait_for()
    tab_to(".detail > dd:nth-last-of-type(2) button")
    page.get_by_role("button", name="Copied").wait_for()
    line = page.evaluate("navigator.clipboard.readText()")
    assert json.loads(subprocess.check_output(line, shell=True, cwd="/")) == {"label": "a", "result": "it's $HOME é"}


def test_light_dark_and_narrow(visit):
    page = visit(write_report(three_executors(), "html"), "#q=t2")

    def is_dark():
        return int(page.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Switch between light and dark").click()
    assert not is_dark()
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator(".result > summary").first.click()
    field(page, "Executors").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_steps_and_bursts_share_one_time_axis(visit):
    steps = [
        {"text": "Given a shop", "status": "passed", "client": "shop", "start": 100.0, "end": 101.0},
        {"text": "When I order", "status": "timeout", "client": "shop", "start": 101.0, "end": 104.0}
        | {"message": "no reply", "faults": ["dropped it"]},
        {"text": "Then it ships", "status": "skipped", "line": 9},
    ]
    notes = [
        {"topic": "fault_burst", "link": "client 0", "start": 102.0, "end": 103.0},
        {"topic": "fault", **Hit("client 0", 102.5, "in", Mode.DROP, "receipt", "key", 1, 0.5).as_note()},
    ]
    record = make_record({("scenarios", "Shop"): [ended("order", "timeout", details={"steps": steps})]}, notes=notes)
    page = visit(write_report(record, "html"))

    def spans():
        whole = page.locator("#timeline .canvas").bounding_box()
        boxes = [mark.bounding_box() for mark in page.locator("#timeline .lane > *").all()]
        return [
            [round(4 * part / whole["width"], 1) for part in (box["x"] - whole["x"], box["width"])] for box in boxes
        ]

    assert spans() == [[0, 1], [1, 3], [2, 1], [2.5, 0]]
    assert page.locator("#timeline .lane .hit").get_attribute("title") == "dropped a message from client 0: receipt"
    assert [words(step) for step in page.locator(".steps li").all()] == [
        "passed Given a shop shop · 1 s",
        "timeout When I order shop · 3 s no reply Fault: dropped it",
        "skipped Then it ships line 9",
    ]
    width = page.locator("#timeline .canvas").bounding_box()["width"]
    page.locator("#timeline").get_by_label("Zoom").press("ArrowRight")
    assert round(page.locator("#timeline .canvas").bounding_box()["width"] / width) == 2


def test_a_monitor_failure_shows_its_messages(visit):
    examples = ROOT / "examples" / "monitors"
    cli("monitor", "local", examples / "fee.xml", examples / "bookings.xml", "--html", "r.html")
    page = visit(Path("r.html").resolve(), "#outcome=fail")
    assert "<fee>100</fee>" in field(page, "messages").locator("table").text_content()


def test_a_run_without_tests(visit):
    page = visit(write_report(make_record({}, notes=[{"topic": "error", "message": "no such suite"}]), "html"))
    assert (words(page.locator("h1")), words(page.locator(".note"))) == ("Failed 0 tests", "Problem no such suite")
