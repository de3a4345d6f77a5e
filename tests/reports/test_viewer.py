"""The report in Chromium and in Firefox: what it shows and copies, where its links lead, and what it keeps."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, write_suite
from support.reports import answered, ended, make_record, write_report
from support.scripted import scripted
from support.sites import publish_runs, run_on

from testdriver.core.block import expected_line, pack_cases, pack_lines, request_line
from testdriver.core.metadata import RunSettings, SectionInfo, SuiteInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.faults.hits import Hit
from testdriver.faults.modes import Mode
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.reports.analysis import Analysis
from testdriver.reports.html.findings import FindingListing

pytestmark = pytest.mark.slow


def report_of(results, folder="run", executor="e"):
    """The page of a framework's tests."""
    return write_report(make_record({(executor, "t"): results}, folder), "html")


def suite_report(outcomes, tests, executor="lib"):
    """The page of a data suite."""
    return write_report(Record(run_on(1, {executor: outcomes}, tests)), "html")


def test_marks_search_back_and_layout(visitor):
    results = [
        answered("space", "5\u202fPM", "5 PM", options={"big": 10**30 + 1}),
        answered("object", {"a": 1, "b": "x" * 500}, {"b": "x" * 500, "a": 2}),
        answered("document", "a\n" * 300, "b\n" * 300),
    ]
    visitor.open(report_of(results))
    assert visitor.labels() == ["space", "object", "document"]
    assert "a: 1 became 2" in visitor.texts("#list .line")
    assert visitor.evaluate("document.querySelector('.result:last-child').offsetHeight") < 220
    assert visitor.evaluate("getComputedStyle(document.querySelector('ins')).backgroundColor") != "rgba(0, 0, 0, 0)"
    visitor.type(f"/options.big={10**30 + 1}")
    assert (visitor.labels(), visitor.texts("#list del")) == (["space"], ["U+202F"])
    visitor.back()
    assert len(visitor.labels()) == 3


def test_what_is_shown_and_copied_is_what_was_sent(visitor):
    given = "    Foo\u00a0\r\n\u202e"
    spaced = [answered(f"b{n}", f"x{n}", f"x{n}    ") for n in range(9)]
    visitor.open(report_of([answered("a", "a\u00a0b", "a    b", markdown=given), *spaced]), "#test=a")
    assert '"    Foo' in visitor.texts(f"{visitor.field('Input')} code")[0]
    assert '"    " was added' in visitor.texts(".cause > a")
    assert json.loads(visitor.copy_selected(f"{visitor.field('Input')} code")) == {"markdown": given}
    assert visitor.copy_selected("#list .value") == "a\u00a0b"
    for name, value in {"Expected": "a\u00a0b", "Actual": "a    b"}.items():
        visitor.use(f"{visitor.field(name)} button")
        assert visitor.clipboard() == value


def test_look_alikes_are_named(visitor):
    visitor.open(report_of([answered("script", "a", "\u0430"), answered("accent", "\u00e9", "e\u0301")]))
    for place in (".cause > a", "#list .line"):
        assert "(U+0430 CYRILLIC SMALL LETTER A)" in visitor.words(place)
        assert "(U+0065 U+0301)" in visitor.words(place)


def test_a_link_to_a_removed_test_opens_no_other(visitor):
    kept, removed = (answered(label, "a", "a", file="test_x.py") for label in ("test_1", "test_2"))
    twins = [Case(label, {"n": 1}, 1) for label in ("kept", "removed")]
    for before, after, label in [
        (lambda: report_of([kept, removed]), lambda: report_of([kept], "later"), "test_2"),
        (lambda: suite_report("..", twins), lambda: suite_report(".", twins[:1]), "removed"),
    ]:
        visitor.open(before(), f"#q={label}")
        link = visitor.address_of(f"{visitor.field('Link')} a")
        visitor.open(after(), link)
        assert (visitor.labels(), visitor.words("#matches")) == ([], "")
        assert f"The test {label} is gone" in visitor.words("#notices")


def test_a_link_follows_its_test_to_another_number_and_another_command(visitor):
    def numbered(*words):
        return [Case(str(number), {"word": word}, word) for number, word in enumerate(words)]

    visitor.open(suite_report("FF", numbered("one", "two"), "clock.py v1"), "#q=two")
    link = visitor.address_of(f"{visitor.field('Link')} a")
    visitor.open(suite_report("FF.", numbered("new", "one", "two"), "clock.py v2"), link)
    assert (visitor.labels(), visitor.texts(".result > summary > .tag")) == (["2"], ["pass"])
    assert "has no executor clock.py v1" in visitor.words("#notices")
    visitor.open(suite_report("FF", numbered("one", "edited"), "clock.py v1"), link)
    assert (visitor.labels(), "this one has its label" in visitor.words("#notices")) == (["1"], True)


def test_a_link_to_a_pass_that_is_left_out_says_so(visitor):
    tests = [Case(f"é{number}", {"n": number}, number) for number in range(10_500)]
    path = suite_report("." * len(tests), tests)
    visitor.open(path, "#test=é10499&executor=lib&type=maths")
    assert visitor.words("#matches") == ""
    assert "é10499 now has the outcome pass for lib" in visitor.words("#notices")
    visitor.go("test=é10500")
    assert "é10500 is gone" in visitor.words("#notices")


def test_a_link_to_a_group_outlives_its_wording(visitor):
    def report(folder, actual):
        return report_of([answered(f"t{n}", "a", actual) for n in range(3)] + [ended("x", "crash")], folder)

    visitor.open(report("first", "b"))
    link = visitor.address_of(".groups .size")
    visitor.open(report("reworded", "c"), link)
    assert (visitor.labels(), "now in the group below" in visitor.words("#notices")) == (["t0", "t1", "t2"], True)
    visitor.open(report("mended", "a"), link)
    assert (visitor.labels(), visitor.texts(".result > summary > .tag")) == (["t0"], ["pass"])


def test_nine_executors_on_three_suites_are_all_in_view(visitor):
    sections = {(f"{suite}-{n}", suite): [answered("a", 1, n)] for suite in ("md", "path", "tpl") for n in range(3)}
    visitor.open(write_report(make_record(sections), "html"))
    assert visitor.texts(".matrix tbody th a") == [executor for executor, _ in sections]
    assert visitor.texts(".matrix .none") == []
    assert set(visitor.each("#overview .scroll", "e.scrollWidth <= e.clientWidth")) == {True}


def test_who_alone_passes_is_no_outlier(visitor):
    answers = {"right": ("a", "a"), "wrong": ("b", "a"), "worse": ("b", "c")}
    sections = {(name, "t"): [answered(f"t{n}", "a", own[n], n=n) for n in (0, 1)] for name, own in answers.items()}
    visitor.open(write_report(make_record(sections), "html"))
    assert visitor.texts("#executors small") == ["Alone in being right: right 1", "Outliers: worse 1"]
    visitor.use("#executors small a", "right")
    assert (visitor.labels(), visitor.texts(".title small")) == (["t0"], ["only right: right · t"])


def test_the_open_row_the_scroll_position_and_the_theme_are_kept(visitor):
    visitor.open(report_of([answered(f"t{n}", "a", "b") for n in range(60)]))
    visitor.use("#theme")
    theme = visitor.evaluate("document.documentElement.dataset.theme")
    visitor.use(".result > summary", "t20")
    visitor.evaluate(f"document.querySelector('{visitor.field('Link')} a').focus()")
    place = visitor.evaluate("scrollY")
    visitor.press("Enter")
    for step in (visitor.back, visitor.reload):
        step()
        assert visitor.texts(".result[open] strong") == ["t20"]
        assert visitor.evaluate("scrollY") == pytest.approx(place, abs=2)
    assert place > 500
    assert visitor.evaluate("document.documentElement.dataset.theme") == theme


def test_the_timeline_can_be_read_without_a_mouse(visitor):
    notes = [{"topic": "fault_burst", "link": "db", "start": 10.0, "end": 12.0, "message": "all is dropped"}]
    visitor.open(write_report(make_record({("e", "t"): [ended("a", "fail")]}, notes=notes), "html"))
    visitor.use("#timeline summary")
    visitor.wait_for("document.querySelector('#timeline table')")
    assert visitor.texts("#timeline td") == ["0 ms", "2 s", "link db", "all is dropped"]


def test_a_crash_keeps_its_traceback_to_itself(visitor):
    trace = 'Traceback (most recent call last):\n  File "lib.py", line 3\nMemoryError'
    verdicts = [Verdict(Outcome.FAIL, 2, stderr=f"careful\n{trace}"), Verdict(Outcome.CRASH, stderr=trace)]
    path = suite_report(verdicts, [Case("wrong", {"n": 1}, 1), Case("dies", {"n": 2}, 1)])
    for label, printed in {"wrong": "careful", "dies": trace}.items():
        visitor.open(path, f"#test={label}")
        assert visitor.texts(f"{visitor.field('Stderr')} pre") == [printed]


def test_a_known_issue_that_now_passes_is_listed(visitor):
    Path("known.toml").write_text('[[issue]]\nreason = "rounds down"\nlabels = ["a"]\nactual = 0\n')
    run = run_on(1, {"lib": ".F"}, [Case("a", {"n": 1}, 1), Case("b", {"n": 2}, 2)])
    assert cli("report", run, "--known", "known.toml", "--html", "r.html").returncode == 0
    visitor.open("r.html")
    assert "rounds down" in visitor.words("#stale")
    visitor.use("#stale a")
    assert (visitor.labels(), visitor.texts(".result > summary > .tag")) == (["a"], ["pass"])


def test_an_exploration_has_a_row_and_a_bug_report_for_each_finding(visitor):
    Path("lib.py").write_text(
        "def up(text): return text.upper()\ndef odd(text): return text.upper().replace('B', 'b')\n"
    )
    tables = "".join(f'[executors.{name}]\ncall = "python:lib:{name}"\n' for name in ("up", "odd"))
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n{tables}')
    write_suite("demo.jsonl", [{"label": text, "text": text, "verify": text.upper()} for text in ("abc", "de", "fg")])
    found = json.loads(cli("explore", "--count", 30, "--html", "r.html", "--json").stdout)["findings"]
    visitor.open("r.html")
    assert visitor.words("h1").startswith(f"Failed {len(found)} finding")
    assert "Tried" in visitor.words("#explored")
    assert "%" not in visitor.words("header, #explored")
    assert sorted(visitor.labels()) == sorted(finding["label"] for finding in found)
    visitor.go(f"test={found[0]['label']}")
    given = json.dumps(found[0]["input"], ensure_ascii=False)
    assert given in visitor.words(".gist")
    visitor.use(f"{visitor.field('Bug report')} button")
    report = visitor.clipboard()
    assert all(part in report for part in [given, "`up`: `Python", "`odd`: `Python"])


def test_variants_are_folded_under_their_finding(visitor):
    tests = [Case("first", {"n": 1}), Case("like-it", {"n": 2}, tags=("variant",)), Case("second", {"n": 3})]
    with RecordWriter.create(Path("run"), "explore") as record:
        suite = record.add_suite("t", [pack_cases(tests, "t")], SuiteInfo(digest="d"))
        for name in "ab":
            record.add_section(name, suite, SectionInfo()).verdicts((n, Verdict(Outcome.FAIL, name)) for n in range(3))
    visitor.open(write_report(Record(Path("run")), "html"))
    assert (visitor.words("h1"), visitor.labels()) == ("Failed 2 findings", ["first", "second"])
    visitor.go("test=like-it")
    variants = visitor.field("Variants")
    visitor.use(f"{variants} summary")
    visitor.wait_for(f"document.querySelector('{variants} li')")
    assert '{"n": 2}' in visitor.words(variants)


def test_the_bug_report_of_a_step_has_the_steps_before_it():
    steps = [Case("finding/1", {"op": "open"}), Case("finding", {"op": "close"})]
    lines = [request_line(step, "t") for step in steps], list(map(expected_line, steps)), [b'{"sequence":"s"}'] * 2
    with RecordWriter.create(Path("run"), "explore") as record:
        suite = record.add_suite("t", [pack_lines(*lines)], SuiteInfo(digest="d"))
        verdicts = [Verdict(Outcome.INCONCLUSIVE, 1), Verdict(Outcome.CRASH)]
        record.add_section("a", suite, SectionInfo()).verdicts(enumerate(verdicts))
    (row,) = FindingListing(Analysis(Record(Path("run")))).rows()
    assert (row["earlierCount"], '{"op": "open"}' in row["bugReport"]) == (1, True)


def test_a_failing_pytest_test_shows_what_it_printed(visitor):
    Path("test_it.py").write_text(
        "import sys\ndef test_a():\n    print('out'); print('err', file=sys.stderr); assert 0\n"
    )
    cli("run-tests", "pytest", "--html", "r.html")
    visitor.open("r.html")
    assert [visitor.words(visitor.field(name)) for name in ("Printed", "Stderr")] == ["out", "err"]


def test_a_client_of_the_proxy_has_a_line_that_runs_it_again(visitor):
    client = shlex.join([sys.executable, "-S", "-c", "1/0"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        to = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        arguments = ["proxy", "--port", "0", "--to", to, "--client", client, "--html", "r.html"]
        subprocess.run([*TESTDRIVER, *arguments], capture_output=True, check=False)
    visitor.open("r.html")
    words = shlex.split(visitor.texts(f"{visitor.field('Reproduce')} pre")[0])
    assert (words[:7], words[7].endswith("-c 1/0")) == (["testdriver", *arguments[:6]], True)


def test_a_scenario_under_faults_has_a_line_that_replays_them(visitor):
    with RecordWriter.create(
        Path("run"), "scenarios", RunSettings(arguments=["shop.feature"], folder=str(Path.cwd()))
    ) as record:
        record.add_cases("scenarios", "Shop").append([ended("order", "timeout")])
        record.note("fault", **Hit("client 0", 102.5, "in", Mode.DROP, "receipt", "key", 1, 0.5).as_note())
    visitor.open(write_report(Record(Path("run")), "html"))
    line = "testdriver repro --exec scenarios --type Shop run order"
    assert visitor.texts(f"{visitor.field('Reproduce')} pre") == [line]


def test_a_step_shows_the_steps_before_it_in_the_report_and_on_the_site(visitor):
    steps = [{"story": "s", "say": word, "out": "c" if word == "x" else word} for word in "abx"]
    Path("steps.json").write_text(json.dumps(steps))
    suite = '[suites.talk]\nfiles = "steps.json"\ninput = "say"\nexpect = "out"\nsequence = "story"\n'
    Path("testdriver.toml").write_text(f"{suite}[executors.echo]\ncommand = {json.dumps(scripted())}\n")
    assert cli("run", "--out", "run", "--html", "r.html").returncode == 1
    publish_runs(Path("run"))
    for page, fragment in [("r.html", "#outcome=fail"), ("site/tests.html", "")]:
        visitor.open(page, fragment)
        before = visitor.field("Before it")
        assert visitor.words(before) == "2 earlier steps"
        visitor.use(f"{before} summary")
        visitor.wait_for(f"document.querySelector('{before} table')")
        assert visitor.texts(f"{before} td:nth-child(2)") == ['{"say": "a"}', '{"say": "b"}']


def test_the_last_of_many_distinct_failures_is_found_marked_and_reproduced(visitor):
    write_suite("demo.jsonl", [{"label": f"it's {n}", "say": f"{n} é!", "verify": f"{n} é?"} for n in range(6000)])
    assert cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "run", "--html", "r.html").returncode == 1
    visitor.open("r.html", "#outcome=fail")
    assert visitor.words("#matches") == "6,000 tests"
    visitor.type('/say="5999 é!"')
    assert (visitor.labels(), visitor.texts("#list del"), visitor.texts("#list ins")) == (["it's 5999"], ["?"], ["!"])
    line = visitor.texts(f"{visitor.field('Reproduce')} pre")[0]
    assert "5999 \\u00e9!" in cli(*shlex.split(line)[1:]).stdout
    # The link also holds in a report that has a full row for the test.
    link = visitor.address_of(f"{visitor.field('Link')} a")
    cli("--exec", scripted(), "--data", "demo.jsonl", "--label", "it's 5999", "--html", "r.html")
    visitor.open("r.html", link)
    assert (visitor.labels(), visitor.words("#notices")) == (["it's 5999"], "")
