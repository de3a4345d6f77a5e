"""Finding a test on the page, and coming back to it."""

from pathlib import Path

import pytest
from support import ROOT, cli
from support.reports import answered, field, listed_labels, make_record, words, write_report

from testdriver.core.results import Case, Outcome, Verdict

pytestmark = pytest.mark.slow


def page_of(visit, results, folder="run", fragment=""):
    return visit(write_report(make_record({("e", "t"): results}, folder), "html"), fragment)


def test_labels_fields_tags_notes_and_tracebacks_are_found(visit):
    trace = {"reply": {"traceback": 'File "D:\\src\\parse.py", line 7'}}
    results = [
        *(answered(f"{n}52", "a", "b") for n in range(1, 40)),
        answered("52", "a", "a"),
        answered("ceil", "a", "b", options={"roundingMode": "ceil"}),
        answered("ceiling", "a", "b", options={"roundingMode": "ceiling"}, other={"roundingMode": "ceil"}),
        answered("long", "a", "b", text="x" * 9000, options={"roundingMode": "ceil"}),
        answered("path", "a", "b", path="C:\\temp", big=10**30 + 1, words=["two words"]),
        (Case("valid/tagged", {}, "a", tags=("dates",), note="Section four"), Verdict(Outcome.FAIL, "b")),
        (Case("raises"), Verdict(Outcome.ERROR, details=trace)),
    ]
    page = page_of(visit, results)
    search = page.get_by_label("Search")
    search.fill("52")
    assert (listed_labels(page)[0], words(page.locator("#matches"))) == ("52", "40 tests")
    queries = {
        "label=52": ["52"],
        "options.roundingMode=ceil": ["ceil", "long"],
        "roundingMode=ceil": ["ceil", "ceiling", "long"],
        "path=": ["path"],
        "C:\\temp": ["path"],
        "path=C:\\temp": ["path"],
        f"big={10**30 + 1}": ["path"],
        'words="two words"': ["path"],
        "tag=dates": ["valid/tagged"],
        "tag=valid": ["valid/tagged"],
        '"section four"': ["valid/tagged"],
        "src\\parse.py": ["raises"],
    }
    for query, labels in queries.items():
        search.fill(query)
        assert (query, listed_labels(page)) == (query, labels)
    assert words(field(page, "Traceback")) == 'File "D:\\src\\parse.py", line 7'
    search.fill("tag=dates")
    assert (words(field(page, "Tags")), words(field(page, "Note"))) == ("dates", "Section four")
    search.fill("52 round")
    offered = search.evaluate("input => Array.from(input.list.options, option => option.value)")
    assert offered == ["52 options.roundingMode=", "52 other.roundingMode="]


def test_links_to_a_group_and_a_known_issue_hold_in_a_later_report(visit):
    def report(folder, counts):
        tests = [answered(f"{word}{n}", "a", word) for word, count in counts.items() for n in range(count)]
        record = make_record(
            {("e", word): [t for t in tests if t[0].label.startswith(word)] for word in counts}, folder
        )
        for section in record.sections:
            section.known = {index: {"reason": f"about {section.type}"} for index in range(1, section.total)}
        return write_report(record, "html")

    page = visit(report("first", {"old": 3}))
    group, known = (page.locator(each).first.get_attribute("href") for each in (".groups .size", "#known td.number a"))
    for link, labels in ((group, ["old0"]), (known, ["old1", "old2"])):
        page = visit(report("more", {"new": 5, "old": 3}), link)
        assert (listed_labels(page), words(page.locator("#notices"))) == (labels, "")
        page = visit(report("other", {"new": 5}), link)
        assert (listed_labels(page), page.locator("#gone").is_visible()) == ([], True)


def test_back_undoes_a_whole_search(visit):
    page = page_of(visit, [answered("one", "a", "b"), answered("two", "a", "b"), answered("three", "a", "a")])
    page.get_by_label("Outcome").select_option("fail")
    page.get_by_label("Search").press_sequentially("two")
    assert listed_labels(page) == ["two"]
    page.go_back()
    page.locator("#matches:text-is('2 tests')").wait_for()
    assert (page.url.partition("#")[2], page.get_by_label("Search").input_value()) == ("outcome=fail", "")


def test_who_stands_alone_is_the_executor_that_the_summary_names(visit):
    clocks = [f"--exec=python3 {ROOT}/examples/triage/clock.py v{version}" for version in (1, 2, 3)]
    cli(*clocks, "--data", ROOT / "examples/triage", "--html", "r.html")
    page = visit(Path("r.html").resolve())
    links = page.locator("#executors small a").all()
    assert any("clock.py v3" in words(link) for link in links)
    for link in links:
        name, _, count = words(link).rpartition(" ")
        link.click()
        assert words(page.locator("#matches")) == f"{count} tests"
        role = "only right" if "one_right" in link.get_attribute("href") else "outlier"
        assert set(page.locator(".title small").all_text_contents()) == {f"{role}: {name} · time"}


def test_fixed_and_removed_tests_are_listed_from_the_stored_baseline(visit):
    old = [answered("mends", "a", "b", n=1), answered("gone", "a", "a", n=2)]
    make_record({("e", "t"): old, ("e", "dropped"): [answered("also gone", "a", "b")]}, "old")
    make_record({("e", "t"): [answered("mends", "a", "a", n=1)]}, "new")
    cli("report", "new", "--baseline", "old", "--junit", "r.xml")
    cli("report", "new", "--html", "r.html")
    page = visit(Path("r.html").resolve())
    assert listed_labels(page) == ["mends"]
    page.get_by_label("Change from the baseline").select_option("removed")
    assert sorted(listed_labels(page)) == ["also gone", "gone"]
    page.locator("#changes a[href*='change=fixed']").click()
    assert listed_labels(page) == ["mends"]
    Path("old").rename("moved")
    cli("report", "new", "--html", "r.html")
    assert "cannot be listed" in words(visit(Path("r.html").resolve()).locator("#changes p"))


def test_what_is_left_out_is_counted_under_all_filters(visit):
    added = [answered(f"p{n}", "a", "a", n=n) for n in range(12_000)] + [answered("wrong", "a", "b")]
    baseline = make_record({("e", "t"): [answered("old", "a", "a", old=1)]}, "old")
    page = visit(write_report(make_record({("e", "t"): added}), "html", baseline), "#change=added")
    assert words(page.locator("#left-out-count")) == "2,000 more (2,000 pass) are"
    page.get_by_label("Outcome").select_option("fail")
    assert (listed_labels(page), page.locator("#left-out").is_visible()) == (["wrong"], False)
