"""The site's list of tests, in Chromium and in Firefox."""

import shutil
from pathlib import Path

import pytest
from support import ROOT
from support.sites import TESTS, publish_runs, run_on

from testdriver.core.results import Case, Outcome, Verdict

pytestmark = pytest.mark.slow
LIST = "site/tests.html"


def answers(visitor):
    return [" ".join(text.split()) for text in visitor.texts(f"{visitor.field('Executors')} tbody tr")]


def test_a_test_says_since_when_it_fails(visitor):
    publish_runs(run_on(1, {"lib@1": "....", "lib@2": "....", "other": "..U."}), run_on(2, {"lib@2": "..F."}))
    # Neither a run that leaves the test out, nor another failure, nor a version that could not start moves the date.
    publish_runs(run_on(3, {"lib@2": "."}, TESTS[:1], partial=True))
    publish_runs(run_on(4, {"lib@2": "F.F.", "lib@3": "----", "lib@4": ".---", "lib@5": "..F."}))
    visitor.open(LIST, "#suite=maths&label=root/c")
    fifth, fourth, second, first, other = answers(visitor)
    assert "Failing since 2 (pass in 1); this version since the run of 2026-01-04" in fifth
    assert "not run" in fourth
    assert "Failing since 2 (pass in 1); this version since the run of 2026-01-02" in second
    assert ('"wrong"' in second, "As expected" in first, "no roots" in other) == (True, True, True)


def test_any_two_implementations_are_compared_although_their_tests_were_renumbered(visitor):
    def numbered(*words):
        return [Case(str(number), {"word": word}, word) for number, word in enumerate(words)]

    publish_runs(run_on(2, {"new": ".F.U"}, numbered("yak", "ant", "bee", "cat"), "d2"))
    publish_runs(run_on(1, {"old": ".F.."}, numbered("ant", "bee", "cat", "dog")))
    visitor.open(LIST, "#suite=maths&from=old&of=new")
    assert visitor.texts(".causes b") == ["newly failing", "newly unsupported", "fixed", "added", "removed"]
    assert visitor.texts(".preview") == [f'{{"word": "{word}"}}' for word in ("ant", "cat", "bee", "yak", "dog")]
    visitor.use(".causes li:nth-child(3) small a")
    assert visitor.labels() == ["2"]
    assert '"wrong"' in visitor.words(visitor.field("old"))


def test_a_link_to_a_group_or_a_test_opens_it_or_says_what_became_of_it(visitor):
    publish_runs(run_on(1, {"lib": "...F"}))
    visitor.open("site/implementations/lib.html")
    link = visitor.address_of(".causes .what")
    crash = Verdict(Outcome.CRASH, reason="gone")
    publish_runs(run_on(2, {"lib": [crash, Verdict(Outcome.PASS), Verdict(Outcome.PASS), crash]}))
    visitor.open(LIST, link)
    assert (visitor.labels(), "now in the group below" in visitor.words("#notices")) == (["sum/a", "root/d"], True)
    publish_runs(run_on(3, {"lib": "...."}))
    visitor.open(LIST, link)
    assert (visitor.labels(), visitor.texts(".result > summary > .tag")) == (["root/d"], ["pass"])
    publish_runs(run_on(4, {"lib": "..."}, TESTS[:3], "d2"))
    visitor.open(LIST, link)
    assert (visitor.labels(), visitor.words("#matches"), "root/d is gone" in visitor.words("#notices")) == (
        [],
        "",
        True,
    )


def test_search_features_and_one_rounding(visitor):
    tests = [Case(f"{'filter' if n < 16 else 'basic'}, case {n}", {"size": n, "text": "é" * n}, n) for n in range(20)]
    publish_runs(run_on(1, {"lib": "FFF" + "." * 16 + "U"}, tests))
    visitor.open("site/index.html")
    assert "81.2%" in visitor.texts(".features td")
    visitor.open(LIST, visitor.address_of(".features a", "filter"))
    assert (visitor.texts(".overall b"), len(visitor.labels())) == (["81.2%"], 3)
    for query, labels in {
        "size=12": ["filter, case 12"],
        "é" * 19: ["basic, case 19"],
        "roots": ["basic, case 19"],
    }.items():
        visitor.open(LIST, "#suite=maths")
        visitor.type(f"/{query}")
        assert visitor.labels() == labels


def test_values_are_shown_and_copied_as_they_were_sent(visitor):
    given, long = "    Foo\u00a0\n", "x" * 9000
    test = Case("a", {"markdown": given, "2": 10**30 + 1, "1": None}, long)
    publish_runs(run_on(1, {"lib": [Verdict(Outcome.FAIL, "a  b\u00a0")]}, [test]))
    visitor.open(LIST, "#suite=maths&label=a")
    assert '"    Foo' in visitor.texts(f"{visitor.field('Input')} code")[0]
    assert visitor.copy_selected(f"{visitor.field('markdown')} pre") == given
    as_json = f'{{"markdown": "    Foo\u00a0\\n", "2": {10**30 + 1}, "1": null}}'
    for name, value in {"Input": as_json, "Expected": long, "Actual": "a  b\u00a0"}.items():
        visitor.use(f"{visitor.field(name)} button")
        assert visitor.clipboard() == value


def test_many_versions_do_not_stand_before_the_tests(visitor):
    publish_runs(run_on(1, {f"lib{number}@{version}": "..F." for number in range(40) for version in (1, 2, 3)}))
    visitor.open(LIST)
    assert set(visitor.texts("#heading .version")) == {"3"}
    assert visitor.texts("#heading summary") == ["28 more implementations", "80 older versions"]
    for key in ("Tab", "Enter", "Tab"):
        visitor.press(key)
    assert "root/c" in visitor.words("summary:focus")
    visitor.open("site/index.html")
    top = "document.querySelector('.ranking thead th').getBoundingClientRect().top"
    before = visitor.evaluate(top)
    assert visitor.evaluate("(box => (box.scrollTop = 600, box.scrollTop))(document.querySelector('.scroll'))") == 600
    assert visitor.evaluate(top) == pytest.approx(before, abs=1)


def test_the_theme_is_kept_and_a_badge_can_be_embedded(visitor):
    publish_runs(run_on(1, {"lib": "...."}))
    visitor.open("site/implementations/lib.html")
    site = Path("site").resolve().as_uri()
    assert (
        visitor.texts(".embed")[0] == f"[![Compatibility]({site}/badges/lib/all.svg)]({site}/implementations/lib.html)"
    )
    visitor.use("#theme")
    chosen = visitor.evaluate("document.documentElement.dataset.theme")
    visitor.reload()
    assert visitor.evaluate("document.documentElement.dataset.theme") == chosen in ("dark", "light")


def test_a_site_of_format_1_keeps_its_addresses_and_answers(visitor):
    shutil.copytree(ROOT / "tests/released/fixtures/611f33d/site", "site")
    publish_runs(run_on(1, {"lib": "...."}))
    for kind, count in {"pass": 2, "fail": 1, "unsupported": 1, "skipped": 1, "all": 5}.items():
        visitor.open(LIST, f"#suite=words&of=function&kind={kind}")
        assert (kind, len(visitor.labels())) == (kind, count)
    visitor.open(LIST, "#suite=words&label=wrong")
    assert [("fail" in row, "Failing since the run of 2027-01-02" in row) for row in answers(visitor)] == [
        (True, True)
    ] * 2
    assert visitor.texts("#list ins")
