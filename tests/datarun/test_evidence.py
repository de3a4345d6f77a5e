"""A run is not green on passes that prove nothing about the program."""

from pathlib import Path

import pytest
from support import cli, needs, write_suite
from support.programs import assert_all_pass, doubts_in, run_config, run_project, write_project

from testdriver.core.selection import Selection
from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

VALID = {"valid": {"text": "1", "verify": 1}}
INVALID = {f"invalid/{text}": {"text": text, "compare": "rejected"} for text in "abc"}
NO_EVIDENCE = "nothing shows that it accepts any input"
EACH = 'each = "python3 -S lib.py"\nstdout = "json"\nreject = 1'
KINDS = {
    "each": EACH,
    "call": 'call = "python:lib:parse"\nrejects = "Exception"',
    "command": 'command = "python3 own.py"',
    "chain": f'chain = ["a", "b"]\n[executors.a]\n{EACH}\n[executors.b]\neach = "cat"\nstdout = "json"',
    "node": 'call = "node:lib.mjs:parse"\nrejects = "Error"',
}
EVERY_KIND = pytest.mark.parametrize("kind", [*list(KINDS)[:-1], pytest.param("node", marks=needs("node"))])


def parser(kind, works):
    """The table of a parser of integers. One that does not work misses a file of its own, whatever its input."""
    needed = "lib.py" if works else "no-such-file"
    Path("lib.py").write_text(
        f"def parse(text):\n    open('{needed}').close()\n    return int(text)\n"
        "if __name__ == '__main__': print(parse(input()))"
    )
    Path("own.py").write_text(
        "import lib, testdriver.executor as e\ne.serve(lambda test: lib.parse(test['text']), rejects=Exception)"
    )
    Path("lib.mjs").write_text(
        f"import fs from 'fs'; export const parse = (text) => fs.statSync('{needed}') && JSON.parse(text);"
    )
    return KINDS[kind]


def assert_in_doubt(run, words):
    (doubt,) = doubts_in(run)
    assert (run.exit_status, words in doubt) == (2, True), doubt


@EVERY_KIND
def test_a_valid_test_is_evidence_although_it_is_not_selected(kind):
    only_invalid = Selection(labels=("invalid/*",))
    run = run_project(parser(kind, works=True), INVALID | VALID, selection=only_invalid)
    assert (run.exit_status, [result["label"] for result in run.results()]) == (0, list(INVALID))
    assert_in_doubt(run_project(parser(kind, works=False), INVALID | VALID, selection=only_invalid), NO_EVIDENCE)


@EVERY_KIND
def test_a_suite_of_invalid_inputs_is_settled_by_an_input_that_really_is_accepted(kind):
    assert_in_doubt(run_project(parser(kind, works=True), INVALID), 'valid_input = { text = "..." }')
    settled = 'valid_input = { text = "7" }\n'
    assert_all_pass(settled + parser(kind, works=True), INVALID)
    assert_in_doubt(run_project(settled + parser(kind, works=False), INVALID), NO_EVIDENCE)


@pytest.mark.parametrize(("works", "status"), [(True, 0), (False, 2)])
def test_shards_other_types_and_a_cluster_need_evidence_too(works, status):
    write_project(parser("call", works), INVALID | VALID)
    # The shard that has the valid test fails on it.
    assert sorted(cli("--shard", f"{number}/2").returncode for number in (1, 2)) == ([0, 0] if works else [1, 2])
    for name, tests in (("bad", INVALID), ("good", VALID)):
        write_suite(f"data/{name}.jsonl", [{"label": label, **test} for label, test in tests.items()])
    assert cli("--data", "data", "--type", "bad").returncode == status
    assert cli("--label", "invalid/*", "--cluster", "local").returncode == status


def test_passes_from_before_an_interruption_need_evidence_when_the_run_is_resumed():
    interrupt = (
        "os.path.exists('seen') or [open('seen', 'w'), time.sleep(0.3), os.kill(os.getppid(), 2), time.sleep(9)]"
    )
    Path("lib.py").write_text(f"import os, time\ndef parse(text):\n    if text == 'stop': {interrupt}\n    int('x')")
    write_project(KINDS["call"], INVALID | {"last": {"text": "stop", "verify": 1}})
    assert cli("--out", "run").returncode == 130
    cli("--resume", "run")
    assert [NO_EVIDENCE in note["cause"] for note in Record(Path("run")).notes("doubt")] == [True]


def test_evidence_for_one_type_is_none_for_another():
    write_suite("data/good.jsonl", [{"label": "a", "text": "1", "verify": 1}])
    write_suite("data/bad.jsonl", [{"label": "a", "text": "x", "compare": "rejected"}])
    handlers = "{'good': lambda test: int(test['text']), 'bad': lambda test: int(test['txet'])}"
    Path("own.py").write_text(f"from testdriver.executor import serve\nserve({handlers}, rejects=Exception)")
    Path("testdriver.toml").write_text('data = "data"\n[executors.it]\ncommand = "python3 own.py"')
    assert_in_doubt(run_config(), "invalid inputs of bad")


def test_a_test_that_the_executor_goes_without_is_not_sent_as_evidence():
    table = 'without = { risky = "formats the disk" }\n' + parser("call", works=True)
    tests = INVALID | {"valid": VALID["valid"] | {"tags": "risky"}}
    assert_in_doubt(run_project(table, tests), NO_EVIDENCE)


@pytest.mark.parametrize(("expected", "status"), [(True, 2), ("KeyError", 0)])
def test_an_error_that_valid_tests_get_too_is_in_doubt_unless_the_test_names_it(expected, status):
    Path("own.py").write_text("from testdriver.executor import serve\nserve(lambda test: test['n'])")
    tests = {"a": {"n": 1, "verify": 1}, "b": {"verify": 1}, "c": {"compare": "error", "verify": expected}}
    write_project('command = "python3 own.py"', tests)
    cli("--out", "run")
    cli("accept", "run", "--known", "known.toml", "--reason", "no n")
    done = cli("--known", "known.toml")
    assert (done.returncode, "with the same error" in done.stderr) == (status, status == 2)


@pytest.mark.parametrize("way", ["merge", "resume"])
def test_an_error_is_shared_across_shards_and_attempts(way):
    Path("own.py").write_text("from testdriver.executor import serve\nserve(lambda test: test['n'])")
    tests = {"a": {"n": 1, "verify": 1}, "b": {"verify": 1}, "c": {"compare": "error", "verify": True}}
    write_project('command = "python3 own.py"', tests)
    if way == "merge":
        # Of two shards, one has `b` and the other `c`.
        parts = [cli("--shard", f"{number}/2", "--out", f"shard{number}") for number in (1, 2)]
        whole = cli("merge", "shard1", "shard2")
    else:
        parts = [cli("--max-fail", "1", "--per-process", "1", "--out", "run")]
        whole = cli("--resume", "run", "--per-process", "1")
    assert not any("with the same error" in part.stderr for part in parts)
    assert "with the same error" in whole.stderr


@pytest.mark.parametrize("selection", [Selection(), Selection(limit=1)])
def test_a_field_that_no_test_has_is_a_doubt_whatever_is_selected(selection):
    Path("own.py").write_text("def first(x, y): return x")
    tests = {"a": {"x": 1, "verify": 1}, "b": {"x": 1, "size": {"szie": 2}, "verify": 1}}
    table = 'call = "python:own.py:first"\nargs = ["x", "{}"]'
    assert run_project(table.format("size"), tests, selection=selection).exit_status == 0
    assert_in_doubt(run_project(table.format("szie"), tests, selection=selection), "no test has the field 'szie'")


LOOP = """
import json, sys
answered = 0
for line in sys.stdin:
    if line.startswith("{"):
        answered += 1
        print(json.dumps({LABEL "result": 1}), flush=True)
sys.exit(STATUS)
"""


def looping(label="'label': json.loads(line)['label'],", status="0"):
    Path("own.py").write_text(LOOP.replace("LABEL", label).replace("STATUS", status))
    return 'command = "python3 own.py"'


def test_a_bad_status_at_the_end_is_a_doubt_if_the_tests_bring_it_about():
    assert_in_doubt(run_project(looping(status="66 if answered else 0"), VALID), "exited with status 66")
    assert_all_pass(looping(status="66"), VALID)
    assert_all_pass(looping(status="66 if answered else 0").replace('.py"', '.py || true"'), VALID)


def test_passes_by_position_are_a_doubt_unless_each_test_has_its_own_process():
    tests = dict.fromkeys("ab", VALID["valid"])
    assert_in_doubt(run_project(looping(label=""), tests), "without a label")
    assert_all_pass(looping(label=""), tests, per_process=1)


def test_two_versions_that_start_the_same_program_are_a_doubt():
    assert_in_doubt(run_project('versions = ["1", "2"]\neach = "cat"\nstdout = "json"', VALID), "the same program")
    table = 'versions = ["1", "2"]\neach = "cat"\nstdout = "json"\nsetup = "export V={version}"'
    assert run_project(table, VALID).exit_status == 0


def test_an_empty_value_for_one_version_overrides_the_tables():
    table = 'versions = ["1", "2"]\neach = "cat {text:file} {version}"\nwithout = { new = "not yet" }\nreject = 1'
    own = '[executors."it@2"]\nwithout = {}\nreject = []'
    run = run_project(f"{table}\n{own}", {"a": {"text": "x", "tags": "new", "compare": "rejected"}})
    assert {result["executor"]: result["outcome"] for result in run.results()} == {
        "it@1": "unsupported",
        "it@2": "crash",
    }


@pytest.mark.parametrize("selection", [(), ("--label", "invalid/*")])
def test_the_search_for_evidence_does_not_wait_out_a_hang_and_cites_the_usual_message(selection):
    Path("lib.py").write_text(
        "import os, time\ndef parse(text):\n"
        "    if text == 'hang' and (os.path.exists('seen') or SELECTED): time.sleep(60); open('waited', 'w')\n"
        "    if text == 'hang': open('seen', 'w')\n"
        "    raise ValueError('odd' if text == 'hang' else 'my own bug')".replace("SELECTED", str(bool(selection)))
    )
    write_project(KINDS["call"], INVALID | {text: {"text": text, "verify": 1} for text in ("1", "2", "hang")})
    done = cli("--timeout", "0", *selection)
    assert not Path("waited").exists()
    assert '2 valid ones got: "' in done.stderr
    assert "my own bug" in done.stderr
