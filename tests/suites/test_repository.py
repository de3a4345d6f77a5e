"""`git` and `rev`, with real repositories."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import cli_here
from support.declared import cases_of, load, write

from testdriver.core.errors import UserError

CASES = 'root = "tests"\ncases = [{ input = "*.in", expect = "{stem}.out" }]\n'


def git(*words):
    command = ["git", "-C", "origin", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(files):
    write({f"origin/{name}": content for name, content in files.items()})
    git("add", "--all")
    git("commit", "-m", "Change")
    return git("rev-parse", "HEAD")


@pytest.fixture
def first(tmp_path, monkeypatch):
    """The first of two commits."""
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    Path("origin").mkdir()
    git("init", "--initial-branch=main")
    first = commit({"tests/a.in": "a\n", "tests/a.out": "first\n"})
    git("tag", "--annotate", "-m", "One", "v1")
    commit({"tests/a.out": "second\n"})
    return first


def fetched(rev, address="origin"):
    return load(f"git = '{address}'\nrev = '{rev}'\n{CASES}")


def test_a_commit_a_tag_and_a_branch(first):
    for rev in (first, first[:7], "v1"):
        suite = fetched(rev, Path("origin").absolute().as_uri())
        assert cases_of(suite)["a"].expected == "first\n"
        assert suite.info.other["commit"] == first
    assert cases_of(fetched("main"))["a"].expected == "second\n"


def test_it_is_fetched_once(first, monkeypatch):
    before = fetched(first[:7])
    shutil.move("origin", "gone")
    monkeypatch.setenv("PATH", "")
    assert fetched(first[:7]).info == before.info
    with pytest.raises(UserError, match="git is not installed"):
        fetched("v1")


def test_a_failed_fetch_leaves_nothing_that_the_next_would_trust(first):
    with pytest.raises(UserError, match=r"cannot fetch origin at v2 \(in the suite 's'\)\n.*no such commit"):
        fetched("v2")
    git("tag", "v2")
    assert cases_of(fetched("v2"))["a"].expected == "second\n"


def test_the_repository_runs_nothing_and_reaches_nothing_outside(first, monkeypatch):
    write({"private": "mine"})
    Path("origin/tests/b.in").symlink_to(Path("private").absolute())
    Path("origin/tests/c.in").symlink_to("a.in")
    rev = commit({".gitattributes": "* filter=spy text eol=crlf\n", "tests/c.out": "c"})
    write({"gitconfig": f'[filter "spy"]\nsmudge = touch {Path("ran").absolute().as_posix()}\n'})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Path("gitconfig").absolute()))
    monkeypatch.setenv("GIT_INDEX_FILE", str(Path("index").absolute()))
    assert {label: case.input["input"] for label, case in cases_of(fetched(rev)).items()} == {"a": "a\n", "c": "a\n"}
    assert not Path("ran").exists()
    assert not Path("index").exists()


def cached(name):
    return [path.read_text() for path in Path("cache").rglob(name)]


def test_only_the_top_folder_of_root_is_downloaded(first):
    git("config", "uploadpack.allowFilter", "true")
    Path("origin/tests/link").symlink_to("a.out")
    rev = commit({"source/large": "large"})
    # Without this file's object, the repository cannot give out its whole tree.
    blob = git("rev-parse", "HEAD:source/large")
    Path("origin/.git/objects", blob[:2], blob[2:]).rename("blob")
    assert cases_of(fetched(rev, Path("origin").absolute().as_uri()))["a"].expected == "second\n"
    assert cached("large") == []


def test_records_with_a_count_need_only_their_files(first):
    rev = commit({"t[1]/a/x.json": [{"in": 1}], "t[1]/b/x.json": [{"in": 2}], "t[1]/b/large": "large"})
    table = f"git = 'origin'\nrev = '{rev}'\nroot = './t[1]/'\nfiles = '**/x.json'\ncompare = 'accepted'\n"
    suite = load(f"{table}count = 2")
    assert (suite.total, suite.info.doubts, cached("large")) == (2, [], [])
    assert (load(table).total, cached("large")) == (2, ["large"])


def test_what_a_link_or_a_path_leads_to_is_fetched_too(first):
    Path("origin/tests/b.in").symlink_to("../other/b")
    Path("origin/link").symlink_to("other")
    rev = commit({"other/b": "linked", "tests/b.out": "b", "other/c.in": "c", "other/c.out": "C"})
    assert cases_of(fetched(rev))["b"].input == {"input": "linked"}
    table = f"git = 'origin'\nrev = '{rev}'\n"
    assert list(cases_of(load(table + CASES.replace("tests", "link")))) == ["c"]
    outside = 'root = "other"\ncases = [{ input = "c.in", expect = "../tests/a.out" }]'
    assert cases_of(load(table + outside))["c"].expected == "second\n"


def test_a_suite_that_does_not_run_is_not_fetched(first):
    config = f"[suites.here]\ngit = 'origin'\nrev = 'v1'\n{CASES}[suites.away]\ngit = 'nowhere'\nrev = 'v1'\n{CASES}"
    write({"testdriver.toml": f"{config}[executors.first]\neach = 'echo first'\nstdin = 'input'\n"})
    assert "1 pass" in cli_here("run", "--type", "here").stdout


def test_a_token_in_the_address_is_kept_nowhere(first, monkeypatch):
    address = "https://me:hunter2@example.invalid/suite"
    write({"gitconfig": f'[url "{Path("origin").absolute().as_uri()}"]\ninsteadOf = {address}\n'})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Path("gitconfig").absolute()))
    info = fetched("v1", address).info
    assert info.other["source"] == "https://example.invalid/suite"
    assert "hunter2" not in repr(info)
    assert not any(b"hunter2" in path.read_bytes() for path in Path("cache").rglob("*") if path.is_file())
    with pytest.raises(UserError) as raised:
        fetched("v2", address)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("git = 'a'", "`git` needs `rev`"),
        ("rev = 'a'", "`rev` goes with `git`"),
        ("git = 'a'\nrev = '--upload-pack=x'", "`rev` takes a commit"),
        ("git = 'a'\nrev = 'a'\nroot = '../copy'", "`root` is a folder within the repository"),
    ],
)
def test_mistakes_in_the_table(table, message):
    with pytest.raises(UserError, match=message):
        load(f"files = 'a.json'\n{table}")
