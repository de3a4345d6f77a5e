"""Selecting by tag and condition, the summary by tag, and opting out."""

import json
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of, write_suite
from support.scripted import scripted

pytestmark = pytest.mark.slow

TESTS = [
    {"label": "core/a", "say": 1, "verify": 1},
    {"label": "core/b", "say": 2, "verify": 0, "tags": ["slow"], "note": "see \x1b[2J section 4"},
    {"label": "~lambdas/c", "say": 3, "verify": 3, "tags": "slow"},
    {"label": "d", "say": 4, "verify": 4},
]


def run(*options):
    write_suite("demo.jsonl", TESTS)
    return cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "run", *options)


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        (["--tag", "slow", "core"], ["core/a", "core/b", "~lambdas/c"]),
        (["--skip", "core/*", "--limit", 1], ["~lambdas/c"]),
        (["--tag", "slow", "--where", "say is at least 3"], ["~lambdas/c"]),
    ],
)
def test_selections_combine(options, labels):
    run(*options)
    assert list(outcomes_of("run")) == labels


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--tag", "core", "slwo"], "no test has the tag 'slwo'"), (["--where", "say 12"], "cannot read the condition")],
)
def test_a_mistake_is_named(options, words):
    done = run(*options)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_failure_shows_its_tags_and_note_and_the_summary_each_tag():
    rows = [line.split() for line in run("--by", "tag").stdout.splitlines()]
    assert ["tags", "slow"] in rows
    assert [row[-2:] for row in rows if row[:1] == ["note"] and "\x1b" not in "".join(row)] == [["section", "4"]]
    assert ["slow", "2", "1", "1"] in rows and ["(no", "tag)", "1", "1", "-"] in rows


def test_an_executor_is_not_sent_what_it_goes_without():
    write_suite("demo.jsonl", [TESTS[0], TESTS[2] | {"do": "exit"}])
    table = f'command = {json.dumps(scripted())}\nwithout = {{ "~lambdas" = "no code in data" }}'
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.mine]\n{table}\n')
    done = cli("run", "--out", "run", "--by", "tag", "--json")
    assert (done.returncode, outcomes_of("run")) == (0, {"core/a": "pass", "~lambdas/c": "unsupported"})
    assert "no code in data" in cli("results", "run").stdout
    unsupported = {row["tag"]: row["counts"]["unsupported"] for row in json.loads(done.stdout)["by_tag"]}
    assert unsupported == {"core": 0, "slow": 1, "~lambdas": 1}


def opt_out_of(tag):
    table = f'command = {json.dumps(scripted())}\nwithout = {{ {tag} = "not yet" }}'
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.mine]\n{table}\n')


@pytest.mark.parametrize(
    ("tag", "options", "warning"),
    [
        ("slwo", ["--label", "d"], "mine goes without the tag 'slwo', which no test has. Did you mean 'slow'?"),
        ("network", [], "mine goes without the tag 'network', which no test has."),
        # Another suite may have it.
        ("network", ["--type", "demo"], None),
        ("slow", ["--limit", 1], None),
    ],
)
def test_a_without_that_no_test_meets_is_named(tag, options, warning):
    write_suite("demo.jsonl", TESTS)
    opt_out_of(tag)
    stderr = cli("run", *options).stderr
    assert warning in stderr if warning else "goes without" not in stderr


def test_results_with_another_without_are_not_joined():
    write_suite("demo.jsonl", [{"label": f"core/{n}", "say": n, "verify": -1} for n in range(20)])
    opt_out_of("slow")
    cli("run", "--out", "stopped", "--max-fail", 1)
    cli("run", "--out", "one", "--shard", "1/2")
    opt_out_of("core")
    cli("run", "--out", "two", "--shard", "2/2")
    for done in (cli("run", "--resume", "stopped"), cli("merge", "one", "two", "--out", "all")):
        assert (done.returncode, "mine's without" in done.stderr) == (2, True), done.stderr


def test_a_recorded_suite_keeps_tags_and_notes_and_does_not_send_them():
    Path("a.json").write_text('[{"n": "a", "x": "q", "kind": "k", "why": "section 4"}, {"n": "b", "x": "r"}]')
    table = 'files = "a.json"\nlabel = "n"\ninput = "x"\ntags = "kind"\nnote = "why"'
    Path("testdriver.toml").write_text(f"[suites.demo]\n{table}\n")
    upper = ["--call", "python:builtins:str.upper"]
    assert cli("record", *upper, "--data", "testdriver.toml", "--out", "recorded").returncode == 0
    assert cli("run", *upper, "--data", "recorded", "--tag", "k", "--out", "run").returncode == 0
    [result] = results_of("run")
    assert (result["input"], result["actual"], result["tags"], result["note"]) == ({"x": "q"}, "Q", ["k"], "section 4")
