"""What one suite does not read is no doubt if the rest of the project accounts for it."""

from pathlib import Path

import pytest
from support.declared import doubts, settled, write

from testdriver.project.project import Project
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite

FIELDS = 'input = "text"\nexpect = "out"\n'
INVALID = 'cases = [{ input = "bad/**/*.toml", reject = true }]'


def places_in_doubt(config, files=()):
    write({**dict(files), "testdriver.toml": config})
    suites = map(load_suite, find_suites(Project.open().data()).values())
    return [doubt.place for suite in suites for doubt in suite.info.doubts]


def of_list(name, file="a.json"):
    return f'[suites.{name}]\nfiles = "{file}"\nrecords = "{name}"\n{FIELDS}'


def test_a_list_is_accounted_for_while_another_suite_reads_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    # So many that the suite is cached.
    records = [{"text": number, "out": number} for number in range(600)]
    files = {"a.json": {"one": records, "two": records}, "b.json": {"two": records}}
    assert places_in_doubt(of_list("one") + of_list("two", "a*.json"), files) == []
    assert places_in_doubt(of_list("one")) == ["a.json: two"]
    assert places_in_doubt(of_list("one") + of_list("two", "b.json")) == ["a.json: two"]


def test_an_expectation_is_accounted_for_while_another_suite_reads_it():
    one, two = (f'[suites.{kind}]\ncases = [{{ input = "*.{kind}", expect = "{{stem}}.out" }}]\n' for kind in "xy")
    assert places_in_doubt(one + two, dict.fromkeys(["a.x", "a.out", "b.y", "b.out"], "")) == []
    assert places_in_doubt(one) == ["b.out"]


@pytest.mark.parametrize(
    ("suffix", "others"),
    [
        ("toml", ["known.toml", "pyproject.toml"]),
        ("html", ["report.html"]),
        ("json", ["package.json"]),
        ("txt", ["README.txt", "setup.ini"]),
    ],
)
def test_the_files_of_any_project_are_no_tests(suffix, others):
    config = 'known = "known.toml"\n[reports]\nhtml = "report.html"\n'
    config += f'[suites.s]\ncases = [{{ input = "*.in", expect = "{{stem}}.{suffix}" }}]'
    assert places_in_doubt(config, dict.fromkeys(["a.in", f"a.{suffix}", *others], "1")) == []


def test_one_line_settles_all_the_files_that_are_not_read():
    files = dict.fromkeys(["bad/a.toml", "bad/b.tml", "bad/c.tml"], "")
    assert 'exclude = ["bad/b.tml", "bad/c.tml"]' in settled(INVALID, files)


@pytest.mark.parametrize("name", ["bad/b.txt", "bad/b", "bad/deep/d.old"])
def test_an_invalid_input_that_lost_its_suffix_is_a_doubt(name):
    files = dict.fromkeys(["bad/a.toml", "bad/deep/c.toml", name], "")
    assert f"{Path(name)}: it lies among the tests" in settled(INVALID, files)


@pytest.mark.parametrize(
    "others",
    [
        ["bad/a.message", "bad/deep/c.toml.orig"],
        ["bad/a.message", "bad/gone.message"],
        ["bad/all.multi", "bad/deep/all.multi"],
        ["bad/generate.py", "bad/deep/LICENSE"],
        ["bad/pictures/logo.png"],
    ],
)
def test_other_kinds_of_file_may_lie_among_invalid_inputs(others):
    assert doubts(INVALID, dict.fromkeys(["bad/a.toml", "bad/deep/c.toml", *others], "")) == []


def test_a_file_of_records_that_lost_its_suffix_is_a_doubt():
    table, records = f'files = "*.json"\n{FIELDS}', [{"text": 1, "out": 1}]
    assert doubts(table, {"a.json": records, "a.yml": records, "b.txt": "some text"}) == []
    assert "b.txt: it lies among the tests" in settled(table, {"b.txt": records})
