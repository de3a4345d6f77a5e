"""The report options and `testdriver report`, on real runs."""

from pathlib import Path

import pytest
from lxml import etree
from support import cli_here, write_suite
from support.reports import HOSTILE, HOSTILE_SHOWN, answered, make_record
from support.scripted import scripted

ALL = ["--html", "{}/r.html", "--junit", "{}/r.xml", "--markdown", "{}/r.md", "--badges", "{}/badges"]


def run(*options, env=None):
    write_suite("demo.jsonl", [{"label": "a", "say": 1, "verify": 1}, {"label": "b", "say": HOSTILE, "verify": ""}])
    return cli_here("--exec", scripted(), "--data", "demo.jsonl", "--out", "run", *options, env=env)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).rglob("*.*")}


def test_a_run_and_a_later_report_write_the_same_files():
    done = run(*(word.format("now/deep") for word in ALL), env={"GITHUB_STEP_SUMMARY": "summary.md"})
    assert done.returncode == 1
    assert cli_here("report", "run", *(word.format("later") for word in ALL)).returncode == 0
    assert len(contents("now")) == 4
    assert contents("now") == contents("later")
    assert Path("summary.md").read_bytes() == contents("now")["r.md"]
    body = etree.parse("later/r.xml").findtext(".//failure")
    assert HOSTILE_SHOWN[0][:40] in body
    assert "repro     printf " in body


def test_report_alone_writes_the_page_into_the_record():
    make_record({("e", "t"): [answered("a", 1, 1)]})
    assert cli_here("report", "run").stderr == "Wrote run/report.html\n"
    assert "<title>Passed: 1 test" in Path("run/report.html").read_text()


def test_known_issues_and_a_baseline_excuse_failures():
    make_record({("e", "t"): [answered("a", 1, 2), answered("b", 1, 1), answered("c", 1, 1)]}, "old")
    make_record({("e", "t"): [answered("a", 1, 2), answered("b", 1, 2), answered("c", 1, 1)]}, "middle")
    make_record({("e", "t"): [answered("a", 1, 2), answered("b", 1, 2), answered("c", 1, 2)]})

    def failing(*options):
        assert cli_here("report", "run", "--junit", "r.xml", "--markdown", "r.md", *options).returncode == 0
        return etree.parse("r.xml").xpath("//testcase[failure]/@name")

    assert failing("--baseline", "old") == ["b", "c"]
    assert failing() == ["b", "c"]
    assert "**2 regressions** since `old`" in Path("r.md").read_text()
    assert cli_here("accept", "middle", "--known", "known.toml").returncode == 0
    assert failing("--known", "known.toml") == ["c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--html", "."], "it is a folder"),
        (["--junit", "demo.jsonl/r.xml"], "demo.jsonl is not a folder"),
        (["--badges", "demo.jsonl"], "demo.jsonl is not a folder"),
        (["--html", "r", "--junit", "./r"], "r: the JUnit report would be written there too"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(options, message):
    done = run(*options)
    assert (done.returncode, Path("run").exists()) == (2, False)
    assert message in done.stderr


def test_the_step_summary_never_decides_the_status_and_is_written_once():
    make_record({("e", "t"): [answered("a", 1, 1)]})
    done = cli_here("report", "run", "--junit", "r.xml", env={"GITHUB_STEP_SUMMARY": "gone/summary.md"})
    assert done.returncode == 0
    assert "warning: cannot add to the step summary" in done.stderr
    Path("summary.md").write_text("earlier")
    cli_here("report", "run", "--markdown", "summary.md", env={"GITHUB_STEP_SUMMARY": "summary.md"})
    text = Path("summary.md").read_text()
    assert (text[:7], text.count("testdriver: Passed")) == ("earlier", 1)


def test_report_warns_of_stale_known_issues():
    make_record({("e", "t"): [answered("a", 1, 1)]})
    Path("known.toml").write_text('[[issue]]\nreason = "old"\nlabels = "a"\nactual = 2\n')
    done = cli_here("report", "run", "--known", "known.toml", "--junit", "r.xml")
    assert 'warning: known.toml:1: a known issue now passes for "a"' in done.stderr
