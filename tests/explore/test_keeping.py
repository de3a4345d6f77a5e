"""`--keep` adds findings to a suite."""

import json
from pathlib import Path

import pytest
from support import cli, results_of
from support.exploring import DATA, executor, explore

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("twice_suite")]


def test_a_kept_test_and_its_finding_have_their_own_known_issues(good, bad):
    search = ("--exec", good, bad, *DATA, "--known", "known.toml")
    kept = ("--exec", good, bad, "--data", "kept.jsonl", "--known", "known.toml")
    Path("known.toml").touch()
    explore(*search, "--keep", "kept.jsonl", "--reference", good, "--out", "found", status=1)
    cli(*kept, "--out", "plain")
    for run in ("found", "plain"):
        assert cli("accept", run, "--known", "known.toml").returncode == 0
    assert cli(*kept, "--fail-on-stale").returncode == 0
    explore(*search, status=0)


def test_keep_adds_to_a_suite_that_then_shows_the_bug(good, bad):
    before = Path("twice.jsonl").read_text()
    undecided = explore("--exec", good, bad, *DATA, "--keep", "twice.jsonl", status=1)
    assert "--reference" in undecided["warnings"][0] and Path("twice.jsonl").read_text() == before
    for _ in range(2):
        explore("--exec", good, bad, *DATA, "--keep", "twice.jsonl", "--reference", good, status=1)
    kept = json.loads(Path("twice.jsonl").read_text().removeprefix(before))
    assert (kept["n"], kept["verify"], kept["tags"]) == (900, 1800, ["recorded"])
    assert [cli("--exec", each, "--data", "twice.jsonl").returncode for each in (good, bad)] == [0, 1]


def test_keep_takes_the_majority_and_spares_other_files(good, bad):
    explore("--exec", bad, good, f"{good} again", *DATA, "--keep", "new/found.jsonl", status=1)
    assert cli("--exec", good, "--data", "new", "--type", "twice").returncode == 0
    for name, content in (("notes.txt", "mine"), ("other.jsonl", '{"label": "a", "verify": 1}\n')):
        Path(name).write_text(content)
        assert cli("explore", "--exec", good, bad, *DATA, "--keep", name).returncode == 2
        assert Path(name).read_text() == content


def test_keep_names_the_verifier_that_the_kept_tests_need(good):
    Path("records.json").write_text('[{"n": 1, "out": 2}, {"n": 30, "out": 60}]')
    Path("judge.py").write_text("def near(test, expected, actual):\n    return abs(expected - actual) < 2\n")
    table = '[suites.twice]\nfiles = "records.json"\ninput = ["n"]\nexpect = "out"\nverifier = "judge.py:near"\n'
    Path("testdriver.toml").write_text(table)
    far, near = (executor(f"by{off}", f"return 2 * t['n'] + {off} * (t['n'] >= 900)") for off in (5, 1))
    found = explore("--exec", good, far, "--count", 300, "--keep", "kept.jsonl", "--reference", good, status=1)
    option = found["warnings"][0].partition("run kept.jsonl with ")[2]
    assert option in Path("kept.jsonl").read_text()
    assert [cli("--exec", each, "--data", "kept.jsonl", *option.split()).returncode for each in (near, far)] == [0, 1]


@pytest.mark.parametrize("source", ['"twice.jsonl"]', ']\n[suites.twice]\nfiles = "rows.json"\nexpect = "twice"'])
def test_kept_findings_join_the_project_and_later_searches_add_to_them(good, bad, source):
    Path("rows.json").write_text(json.dumps([{"n": n, "twice": 2 * n} for n in (7, 3, 40)]))
    Path("testdriver.toml").write_text(f"data = [{source}\n".replace("data = []\n", ""))
    keeping = ("--count", 600, "--keep", "found.jsonl", "--reference", good)
    explore("--exec", good, bad, *keeping, status=1)
    Path("testdriver.toml").write_text(f'data = ["found.jsonl", {source}\n')
    worse = executor("worse", "return 2 * t['n'] + (t['n'] >= 900) - (t['n'] < 0)")
    assert {each["type"] for each in explore("--exec", good, worse, *keeping, status=1)["findings"]} == {"twice"}
    assert cli("--exec", good, worse, "--out", "run").returncode == 1
    assert sorted(each["input"]["n"] for each in results_of("run") if each["outcome"] == "fail") == [-1, 900]


def test_keep_takes_what_the_last_search_found_although_this_one_is_shorter(good, bad):
    explore("--exec", good, bad, *DATA, status=1)
    only_one = ("--generate", """echo '{"n": 1}'""")
    explore("--exec", good, bad, "--data", "twice.jsonl", *only_one, "--keep", "k.jsonl", "--reference", good, status=1)
    (kept,) = map(json.loads, Path("k.jsonl").read_text().splitlines()[1:])
    assert (kept["n"], kept["verify"]) == (900, 1800)


def test_a_finding_of_the_last_search_that_the_schema_now_forbids_is_not_kept(good, bad):
    explore("--exec", good, bad, *DATA, status=1)
    test = {"properties": {"n": {"maximum": 800}}}
    Path("twice.schema.json").write_text(json.dumps({"$defs": {"test": test, "result": {}}}))
    explore("--exec", good, bad, *DATA, "--keep", "kept.jsonl", "--reference", good, status=0)
    assert not Path("kept.jsonl").exists()
