"""What code executors do in every language. The programs are in support/languages.py."""

import json
import subprocess
from pathlib import Path

import pytest
from support import cli, outcomes_of
from support.languages import each_language
from support.manual import shell
from support.programs import results_for, write_project

pytestmark = pytest.mark.slow

TEXTS = ["", "a\x00b\r\n\t", "é😀\u2028\ufeff", "\"); '''\\ ${x} {x} %s `x` */", "long " * 50_000]
TREE = {"list": [1, 2.5, None, True, {"": []}], "__proto__": {"label": "x"}}
FIELDS = {
    "text": "",
    "count": 0,
    "ratio": 0.5,
    "flag": False,
    "tree": TREE,
    "data": "",
    "max-depth": 1,
    "if": 2,
    "2nd": 3,
}
NOT_FINITE = [{"float": "nan"}, {"float": "inf"}, {"float": "-inf"}]


def echo(**fields):
    values = {**FIELDS, **fields}
    return {"what": "fields", **fields, "verify": [values[name] for name in ("text", "count", "ratio", "flag", "tree")]}


# By label. Without `what`, the label is that.
PASSING = {
    "state": {"verify": 1},
    "state again": {"what": "state", "verify": 2},
    **{f"text {number}": echo(text=text) for number, text in enumerate(TEXTS)},
    "numbers": echo(count=-(2**53) + 1, ratio=5e-324, flag=True),
    "whole ratio": echo(ratio=3, count=2**31),
    "other trees": echo(tree="text"),
    "null tree": echo(tree=None),
    "names": {"verify": [1, 2, 3]},
    "bytes in": {"data": {"base64": "/wD+"}, "verify": 3},
    "optional": {"maybe": "here", "verify": "here"},
    "lacking": {"what": "optional", "verify": "absent"},
    "nothing": {"verify": None},
    "not finite": {"verify": NOT_FINITE},
    "largest": {"verify": 18446744073709551615},
    "bytes out": {"verify": ["ok", {"base64": "/w=="}]},
    "keys": {"verify": {"1": "a"}},
    "prints": {"verify": "true"},
    "rejects": {"compare": "rejected"},
    "code": {"compare": "rejected", "verify": "E42"},
}
# Each of these would pass if the fault were taken for a rejection.
FAULTS = {"no form": "error", "unsupported": "unsupported", "fails": "error", "exits": "crash", "hangs": "timeout"}
OTHERS = {
    **{what: {"compare": "rejected"} for what in FAULTS},
    "other code": {"what": "code", "compare": "rejected", "verify": "E1"},
    "afterwards": echo(),
}
WORDS = {
    "quiet": {"text": "ab", "verify": "AB"},
    "digit": {"text": "a1", "compare": "rejected"},
    "wrong": {"text": "it's", "verify": "no"},
}
WORDS_OUTCOMES = {"quiet": "pass", "digit": "pass", "wrong": "fail"}


@each_language
def test_awkward_values_and_faults(language):
    tests = {label: {"what": label, **FIELDS, **test} for label, test in (PASSING | OTHERS).items()}
    tests = {label: test for label, test in tests.items() if test["what"] not in language.lacks}
    results = results_for(language.table(language.cases), tests, timeout=4)
    expected = dict.fromkeys([*PASSING, "afterwards"], "pass") | FAULTS | {"other code": "fail"}
    assert {label: result["outcome"] for label, result in results.items()} == {
        label: expected[label] for label in tests
    }
    assert "boom" in results["fails"]["reason"]
    config = Path("testdriver.toml").read_text().split("\n")
    line = next(number for number, text in enumerate(config, 1) if "boom" in text)
    trace = json.dumps(results["fails"])
    assert f"testdriver.toml:{line}" in trace or f'testdriver.toml\\", line {line}' in trace


@each_language
@pytest.mark.parametrize("key", ["code", "once"])
def test_a_compilers_error_is_shown_against_the_line_of_the_config(language, key):
    broken = language.broken if key == "code" else language.broken_once
    write_project(language.table(broken) if key == "code" else language.table(language.shout, broken), WORDS)
    line = Path("testdriver.toml").read_text().split("\n").index(broken.split("\n")[1]) + 1
    done = cli("run")
    assert done.returncode == 2
    assert f"testdriver.toml:{line}:" in done.stderr


@each_language
def test_doctor_and_repro(language):
    write_project(language.table(language.shout), WORDS)
    assert cli("doctor", "--exec", "it").returncode == 0
    assert cli("--out", "run").returncode == 1
    assert outcomes_of("run") == WORDS_OUTCOMES
    done = cli("repro", "run", "wrong")
    line = next(line for line in done.stdout.split("\n") if line.startswith(("printf", "testdriver --exec")))
    assert "IT'S" in subprocess.run(line, shell=True, capture_output=True, text=True).stdout
    assert "IT'S" in cli("repro", "run", "wrong", "--debug").stdout


@each_language
def test_the_table_that_new_writes_passes_its_suite(language):
    command = cli("new", language.key, "my folder").stdout.split("\n")[-2]
    assert sorted(path.name for path in Path("my folder").iterdir()) == ["numbers.jsonl", "testdriver.toml"]
    done = shell(f"{command} --out run")
    assert done.returncode == 0, done.stdout + done.stderr
    assert list(outcomes_of("run").values()) == ["pass"] * 5
    assert "exists already" in cli("new", language.key, "my folder").stderr


@each_language
def test_on_dask_workers(language, scheduler):
    write_project(language.table(language.shout), WORDS)
    assert cli("--cluster", scheduler, "--out", "run").returncode == 1
    assert outcomes_of("run") == WORDS_OUTCOMES


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:
        yield cluster.scheduler_address


@each_language
def test_explore_finds_where_two_programs_differ(language):
    lenient = "[executors.lenient]\npython = 'text.upper()'"
    write_project(language.table(language.shout) + lenient, {"quiet": WORDS["quiet"]})
    done = cli("explore", "--exec", "it", "lenient", "--count", "300", "--seed", "1")
    assert done.returncode == 1, done.stderr
    assert "reject" in done.stdout
