from support.reports import (
    HOSTILE_SHOWN,
    answered,
    ended,
    hostile_record,
    make_record,
    rendered,
    table_rows,
    write_report,
)

from testdriver.reports.files import ReportFiles
from testdriver.reports.finished import FinishedRun


def markdown(record, baseline=None):
    return rendered(write_report(record, "markdown", baseline).read_text())


def small_record():
    times = [answered(f"t{n}", f"{n}\u202fPM", f"{n} PM", style="time") for n in range(6)]
    dates = [answered(f"d{n}", "May", "May", style="date") for n in range(4)]
    return make_record({("node", "clock"): times + dates, ("node", "list"): [ended("slow", "pass", seconds=2.5)]})


def test_counts_groups_failures_and_times():
    page = markdown(small_record())
    assert page.findtext("h2") == "❌ testdriver: Failed"
    matrix, groups, slowest = map(table_rows, page.iter("table"))
    assert matrix == [
        ["", "Executor", "Type", "Pass", "Fail", "Time"],
        ["❌", "node", "clock", "4", "6", "1.50 s"],
        ["", "node", "list", "1", "", "1.50 s"],
    ]
    assert groups[1][:3] == ["6", "100%", "node clock"]
    assert "U+202F NARROW NO-BREAK SPACE became U+0020" in groups[1][3]
    assert 'expected  "0<U+202F>PM"' in page.find("details/pre").text_content()
    assert slowest[1] == ["2.50 s", "slow", "node list"]


def test_the_change_from_a_baseline():
    old = make_record({("e", "t"): [answered("a", 1, 1), answered("b", 1, 2)]}, "old")
    new = make_record({("e", "t"): [answered("a", 1, 2), answered("b", 1, 1)]}, "new")
    text = markdown(new, old).text_content()
    assert "1 regression since old: 1 newly failing, 1 fixed. What changed: the implementation." in text


def test_hostile_text_is_code_and_breaks_no_table():
    page = markdown(hostile_record())
    own_tags = "main h2 h3 p strong pre code table thead tbody tr th td ul li details summary"
    assert {element.tag for element in page.iter()} == set(own_tags.split())
    assert page.find("pre").text_content().startswith("\n".join(HOSTILE_SHOWN))
    known = table_rows(page.xpath("//details[summary='1 known issue']/table")[0])
    assert known[1][:2] == ["1", "<U+000A>".join(HOSTILE_SHOWN)]
    # GitHub makes mentions, emoji and formulas of any text outside code.
    assert not set("@$") & set("".join(page.xpath("//text()[not(ancestor::code)]")))


def test_a_huge_run_fits_a_comment_and_shows_the_failing_suites():
    sections = {("e", f"fine {n}"): [ended("a", "pass")] for n in range(150)}
    sections |= {("e", f"bad {n}"): [answered("語" * 5000, "語" * 9000, "字" * 9000)] for n in range(30)}
    path = write_report(make_record(sections), "markdown")
    assert path.stat().st_size <= 60_000
    matrix = table_rows(rendered(path.read_text()).find("table"))
    assert [row[2] for row in matrix[1:31]] == [f"bad {n}" for n in range(30)]


def test_the_step_summary_is_added_to_until_it_is_full(tmp_path):
    record, summary = small_record(), tmp_path / "summary.md"
    files = ReportFiles(step_summary=summary)
    summary.write_text("<div>earlier</div>")
    assert files.write(FinishedRun(record)) == []
    assert [child.tag for child in rendered(summary.read_text())][:2] == ["div", "h2"]
    summary.write_text("x" * (2**20 - 300))
    assert files.write(FinishedRun(record)) == []
    assert summary.stat().st_size <= 2**20
    assert "testdriver: Failed" in summary.read_text() and "left out" in summary.read_text()
    summary.write_text("x" * (2**20 - 20))
    assert "limit of 1 MiB" in files.write(FinishedRun(record))[0]
    assert summary.stat().st_size == 2**20 - 20
