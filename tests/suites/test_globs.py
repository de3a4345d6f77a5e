"""A glob takes each of its files once, and a file that it only just misses is a doubt."""

from pathlib import Path

import pytest
from support.declared import doubts, load, settled, write

from testdriver.core.errors import UserError

TREE = 'root = "t"\ncases = [{ input = "**/*.in", expect = "{stem}.out" }]\n'
PAIR = {"t/a/x.in": "", "t/a/x.out": ""}


def test_hidden_files_are_tests_but_not_those_that_tools_leave():
    hidden = {"t/.env.in": "", "t/.env.out": "", "t/.b/y.in": "", "t/.b/y.out": ""}
    suite = load(TREE, PAIR | hidden | {"t/.git/z.in": "", "t/a/._x.in": ""})
    assert (suite.labels(), suite.info.doubts) == ([".b/y", ".env", "a/x"], [])


@pytest.mark.parametrize("links", [{"t/again": "."}, {"t/a/up": ".."}, {"t/a/out": "../.."}, {"t/0": "a", "t/z": "a"}])
def test_a_link_to_a_folder_adds_no_test(links):
    write(PAIR | {"beside.in": ""})
    for name, target in links.items():
        Path(name).symlink_to(target)
    suite = load(TREE)
    assert (suite.labels(), suite.info.doubts) == (["a/x"], [])


def test_a_folder_outside_is_read_once_under_the_name_of_a_link():
    write(PAIR | {"far/y.in": "", "far/y.out": "", "far/in/z.in": "", "far/in/z.out": ""})
    for name, target in {"t/b": "../far/in", "t/c": "../far", "t/d": "../far", "far/back": "../t"}.items():
        Path(name).symlink_to(target)
    assert load(TREE).labels() == ["a/x", "b/z", "c/y"]


def test_a_link_that_leads_nowhere_is_named():
    write(PAIR)
    Path("t/more").symlink_to("gone")
    assert "more: this link leads nowhere" in settled(TREE)
    Path("t/a/y.in").symlink_to("gone")
    with pytest.raises(UserError, match=r"y\.in: .* a link that leads nowhere"):
        load(TREE)


def test_an_expectation_without_an_input_is_a_doubt_also_when_the_suite_is_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    assert doubts(TREE, {f"t/{number}.{suffix}": "" for number in range(600) for suffix in ("in", "out")}) == []
    assert list(Path("cache/suites").iterdir())
    assert "[lost].out: it looks like an expectation" in settled(TREE, {"t/[lost].out": ""})


def test_a_mark_without_an_input_is_a_doubt():
    table = 'cases = [{ input = "*/in.txt", expect = "out.json", reject = "error" }]'
    assert doubts(table, {"a/in.txt": "", "a/out.json": "1", "a/error": ""}) == []
    assert "error: it looks like an expectation" in settled(table, {"b/error": ""})


def test_an_excluded_input_takes_its_expectation_along():
    suite = load(TREE + 'exclude = ["**/y.in", "old"]', PAIR | {"t/a/y.in": "", "t/a/y.out": "", "t/old/z.in": ""})
    assert (suite.labels(), suite.info.doubts) == (["a/x"], [])


@pytest.mark.parametrize("name", ["n_b.JSON", "n_b.jsno", "n_b.json.txt", ".n_b.json", "N_b.json"])
@pytest.mark.parametrize(
    "table", ['cases = [{ input = "n_*.json", reject = true }]', 'files = "n_*.json"\nexpect = "out"']
)
def test_a_file_that_a_glob_only_just_misses_is_a_doubt(table, name):
    others = {"n_a.json": [{"in": 1, "out": 1}], "n_a.json.bak": "", "i_c.json": "", "n_d.bson": ""}
    assert f"{name}: it is not read, though its name nearly matches n_*.json" in settled(table, others | {name: ""})


@pytest.mark.parametrize("table", ['root = "LONG"\ncases = { input = "*" }', 'files = "LONG"', 'files = "LONG/*"'])
def test_a_name_that_is_too_long_is_a_clear_error(table):
    with pytest.raises(UserError, match=r"no (such|file matches)"):
        load(table.replace("LONG", "x" * 300))


@pytest.mark.parametrize("inputs", [["**/in.yaml"], ["*/in.yaml", "*/*/in.yaml"]])
@pytest.mark.slow
def test_the_yaml_test_suite_has_each_case_once(shared_data, inputs):
    cases = ", ".join(f'{{ input = "{pattern}", expect = "test.event", reject = "error" }}' for pattern in inputs)
    suite = load(f"root = '{shared_data}/suites/yaml-test-suite'\ncases = [{cases}]")
    assert (suite.total, suite.info.doubts) == (402, [])
    assert not [label for label in suite.labels() if label.startswith(("name/", "tags/"))]
