"""Every way in takes a `[suites.NAME]` table, and the suite's verifier goes with it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of

from testdriver import api

pytestmark = pytest.mark.slow

EXECUTOR = """
import json, sys
for line in sys.stdin:
    if line.startswith("#VERSION"):
        print('{"platform": "case"}', flush=True)
    elif line.startswith("{"):
        test = json.loads(line)
        result = getattr(test["text"], sys.argv[1])() if "text" in test else test["test_type"]
        print(json.dumps({"label": test["label"], "result": result}), flush=True)
"""
CONFIG = """
[suites.words]
files = "words.csv"
label = "{name}"
input = "text"
expect = "wanted"
verifier = "judge.py:same"

[executors.upper]
command = "python3 case.py upper"
"""
OUTCOMES = {"right": "pass", "wrong": "fail"}


@pytest.fixture(autouse=True)
def project():
    Path("case.py").write_text(EXECUTOR)
    Path("judge.py").write_text("def same(test, expected, actual):\n    return expected.lower() == actual.lower()\n")
    Path("words.csv").write_text("name;text;wanted\nright;Ab;aB\nwrong;Cd;x\n")
    Path("testdriver.toml").write_text(CONFIG)


def add_to_config(text):
    Path("testdriver.toml").write_text(CONFIG + text)


def test_a_verifier_belongs_to_its_suite_alone():
    Path("other").mkdir()
    Path("other/judge.py").write_text("def same(test, expected, actual):\n    return expected == 'x'\n")
    table = 'files = "words.csv"\nlabel = "{name}"\ninput = "text"\nexpect = "wanted"\n'
    add_to_config(f'[suites.exact]\n{table}[suites.other]\n{table}verifier = "other/judge.py:same"')
    assert cli("run", "--out", "run", "--retries", 1).returncode == 1
    passed = [(r["type"], r["label"]) for r in results_of("run") if r["outcome"] == "pass"]
    assert passed == [("words", "right"), ("other", "wrong")]


def test_a_verifier_is_asked_about_each_choice():
    Path("any.json").write_text(
        '[{"label": "a", "text": "b", "any": ["a", "b"]}, {"label": "c", "text": "c", "any": ["a"]}]'
    )
    add_to_config('[suites.any]\nfiles = "any.json"\nexpect_one_of = "any"\nverifier = "judge:same"')
    cli("run", "--type", "any", "--out", "run")
    assert outcomes_of("run") == {"a": "pass", "c": "fail"}


def test_a_suite_file_cannot_name_a_verifier():
    declaration = {"name": "n", "listed_as": "n", "folder": ".", "table": {}, "verifier": "judge.py:same"}
    lines = [{"suite": {"declaration": declaration}}, {"label": "a", "text": "a", "verify": "a"}]
    Path("n.jsonl").write_text("\n".join(map(json.dumps, lines)))
    cli("run", "--data", "n.jsonl", "--out", "run")
    assert outcomes_of("run") == {"a": "fail"}


def test_suites_that_share_a_type_stay_apart():
    Path("a.json").write_text('[{"label": "same", "n": 1, "out": "shared"}]')
    add_to_config("".join(f'[suites.{name}]\ntype = "shared"\nfiles = "a.json"\nexpect = "out"\n' for name in "ab"))
    for wanted, types in (("shared", ["a", "b"]), ("b", ["b"])):
        assert cli("run", "--type", wanted, "--out", "run").returncode == 0
        assert [result["type"] for result in results_of("run")] == types
    cli("record", "--exec", "upper", "--type", "a")
    assert cli("run", "--data", "recorded/a.jsonl").returncode == 0


def test_the_verifier_follows_the_run_to_another_folder():
    cli("run", "--exec", "upper", "python3 case.py lower", "--out", "run")
    Path("away").mkdir()
    compared = json.loads(cli("compare", "../run", "--json", "--config", "../testdriver.toml", cwd="away").stdout)
    assert [dispute["agreement"] for dispute in compared["types"][0]["disputes"]] == ["fail_alike"]
    reproduced = cli("repro", "../run", "wrong", "--exec", "upper", "--json", cwd="away")
    assert json.loads(reproduced.stdout)["reproductions"][0]["confirmed"] is True
    Path("words.csv").write_text("name;text;wanted\nright;Ab;aB\nwrong;Cd;cD\n")
    assert cli("run", "--rerun-failed", "../run", "--out", "again", cwd="away").returncode == 0
    assert [result["label"] for result in results_of("away/again")] == ["wrong", "wrong"]


def test_compare_sets_answers_against_each_other_by_the_comparison():
    Path("a.json").write_text('[{"label": "a", "out": 5}]')
    add_to_config('[suites.near]\nfiles = "a.json"\nexpect = "out"\ncompare = { kind = "tolerance", abs = 0.5 }')
    Path("say.sh").write_text(
        'while read -r line; do case $line in {*) echo "{\\"label\\":\\"a\\",\\"result\\":$1}";; esac; done'
    )
    cli("run", "--type", "near", "--exec", "sh say.sh 1", "sh say.sh 1.2", "sh say.sh 3", "--out", "run")
    [dispute] = json.loads(cli("compare", "run", "--json").stdout)["types"][0]["disputes"]
    assert dispute["camps"] == [["sh say.sh 1", "sh say.sh 1.2"], ["sh say.sh 3"]]


def test_results_of_two_verifiers_are_not_mixed():
    cli("run", "--shard", "1/2", "--out", "one")
    cli("run", "--shard", "2/2", "--out", "two")
    cli("merge", "one", "two", "--out", "whole")
    assert outcomes_of("whole") == OUTCOMES
    Path("judge.py").write_text("def same(test, expected, actual):\n    return True\n")
    cli("run", "--shard", "2/2", "--out", "two")
    for refused in (cli("merge", "one", "two", "--out", "mixed"), cli("run", "--resume", "one")):
        assert (refused.returncode, "data" in refused.stderr) == (2, True), refused.stderr


def test_resuming():
    rows = "".join(f"{n};Ab;aB\n" for n in range(5000))
    Path("words.csv").write_text(f"name;text;wanted\nwrong;a;b\n{rows}")
    cli("run", "--max-fail", 1, "--out", "run")
    assert api.open_run("run").counts["not_run"]
    cli("run", "--resume", "run", "--max-fail", 5)
    assert api.open_run("run").counts["pass"] == 5000


def test_on_dask():
    cli("run", "--cluster", "local", "--jobs", 2, "--out", "run")
    assert outcomes_of("run") == OUTCOMES


def test_flags_read_one_file():
    Path("a.yml").write_text("cases:\n- {label: a, text: b, out: B}\n- {label: c, text: d, bad: true}")
    flags = ["--data", "a.yml", "--records", "cases", "--input", "text", "--expect", "out", "--reject-if", "bad"]
    cli("run", "--exec", "python3 case.py upper", *flags, "--out", "run")
    assert outcomes_of("run") == {"a": "pass", "c": "fail"}
    cli("run", "--rerun-failed", "run", "--out", "again")
    assert outcomes_of("again") == {"c": "fail"}


def test_the_other_commands():
    assert json.loads(cli("list", "--json").stdout)["suites"] == [{"type": "words", "tests": 2, "files": ["words.csv"]}]
    assert "2 tests of words" in cli("validate").stdout
    assert "words: 2 tests in three orders" in cli("doctor", "--exec", "upper").stdout
    assert cli("record", "--exec", "upper").returncode == 0
    assert json.loads(Path("recorded/words.jsonl").read_text().splitlines()[-1])["verify"] == "CD"
    Path("judge.py").write_text("")
    assert "judge.py: it has no function 'same'" in cli("validate").stderr


def test_the_api_and_the_pytest_plugin_take_a_config_as_data():
    shutil.move("testdriver.toml", "suites.toml")
    run = api.run("python3 case.py upper", data="suites.toml")
    assert {result["label"]: result["outcome"] for result in run.results()} == OUTCOMES
    Path("test_words.py").write_text(
        'from testdriver.pytest_plugin import suite\ntest_words = suite("python3 case.py upper", "suites.toml")'
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "1 failed, 1 passed" in done.stdout


def test_a_skipped_test_is_counted_and_never_sent():
    Path("a.csv").write_text("label,text,out,off\na,x,X,FALSE\nb,x,wrong,TRUE\nc,x,,not agreed yet\n")
    add_to_config('[suites.a]\nfiles = "a.csv"\nexpect = "out"\nskip_if = "off"')
    assert cli("run", "--type", "a", "--shuffle", "--out", "run").returncode == 0
    assert outcomes_of("run") == {"a": "pass", "b": "skipped", "c": "skipped"}
    assert "not agreed yet" in [result.get("reason") for result in results_of("run")]
    assert cli("run", "--type", "a", "--label", "b", "--out", "run").returncode != 0


def test_a_verifier_does_not_stand_in_for_a_missing_expectation():
    Path("a.json").write_text('[{"text": "a"}]')
    Path("any.py").write_text("def ok(test, expected, actual):\n    return True\n")
    add_to_config('[suites.a]\nfiles = "a.json"\nverifier = "any.py:ok"\n')
    assert cli("run", "--type", "a").returncode == 0
    add_to_config('[suites.a]\nfiles = "a.json"\nverifier = "any.py:ok"\nexpect = "out"')
    assert "has no expectation ('out')" in cli("run", "--type", "a").stderr
