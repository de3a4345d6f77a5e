import json
import signal
import subprocess
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, outcomes_of, wait_until, write_suite
from support.importing import read_suite
from support.scripted import logged, scripted

pytestmark = pytest.mark.slow


def record(tests, *options):
    write_suite("inputs/demo.jsonl", tests)
    return cli("record", "--exec", scripted(), "--data", "inputs", *options, env={"VERSION": "7.1"})


def test_answers_become_expectations_that_are_marked_as_recorded():
    answers = {"text": "a\u2028\ud800", "huge": 10**30, "nothing": None, "nested": {"k": [True, 1.5]}}
    done = record([{"label": label, "say": answer} for label, answer in answers.items()])
    assert (done.returncode, done.stdout) == (0, "recorded/demo.jsonl: recorded 4 tests\n")
    header, tests = read_suite("recorded/demo.jsonl")
    assert tests == {label: {"say": answer, "verify": answer} for label, answer in answers.items()}
    assert header["source"] == "recorded from scripted 7.1"
    version = {"platform": "scripted", "platformVersion": "7.1"}
    assert header["recorded"] == {"executor": scripted(), "version": version, "inputs": ["demo.jsonl"]}


def test_a_port_is_judged_by_the_recording():
    record([{"label": "same", "say": 1}, {"label": "differs", "do": "env"}], "--env", "SETTING=ref")
    done = cli("--exec", scripted(), "--data", "recorded", "--out", "run", "--env", "SETTING=port")
    assert done.returncode == 1
    assert outcomes_of("run") == {"same": "pass", "differs": "fail"}


def test_inputs_keep_their_digits():
    Path("demo.jsonl").write_text('{"label":"a","x":0.12345678901234567890123,"say":1}\n')
    assert cli("record", "--exec", scripted(), "--data", "demo.jsonl").returncode == 0
    assert "0.12345678901234567890123" in Path("recorded/demo.jsonl").read_text()


def test_a_comparison_stays_only_if_it_can_describe_the_answer():
    near = {"kind": "tolerance", "abs": 0.1}
    record(
        [
            {"suite": {"compare": "unordered", "licence": "MIT"}},
            {"label": "shared", "say": [1, 2], "verify": [9]},
            {"label": "not-a-list", "say": "x"},
            {"label": "near", "say": 1.0, "compare": near, "verify": 5},
            {"label": "pattern", "say": ["a("], "compare": "regex", "verify": "a."},
        ]
    )
    header, tests = read_suite("recorded/demo.jsonl")
    assert (header["compare"], header["licence"]) == ("unordered", "MIT")
    assert {label: (test.get("compare"), test["verify"]) for label, test in tests.items()} == {
        "shared": (None, [1, 2]),
        "not-a-list": ("exact", "x"),
        "near": (near, 1.0),
        "pattern": (None, ["a("]),
    }
    assert cli("--exec", scripted(), "--data", "recorded").returncode == 0


def test_tests_without_a_result_are_left_out_and_counted():
    tests = [{"label": do, "do": do, "say": 1} for do in ("fine", "unsupported", "error", "exit")]
    done = record(tests, "--json")
    assert done.returncode == 1
    left_out = {"unsupported": 1, "error": 1, "crash": 1}
    suite = {"type": "demo", "file": "recorded/demo.jsonl", "tests": 1, "left_out": left_out}
    assert json.loads(done.stdout) == {"total": 1, "suites": [suite]}
    assert list(read_suite("recorded/demo.jsonl")[1]) == ["fine"]


def test_unsupported_tests_are_no_failure():
    done = record([{"label": "a", "say": 1}, {"label": "b", "do": "unsupported"}])
    assert done.returncode == 0
    assert 'left out 1 unsupported, such as "b": not here' in done.stdout


def test_only_the_references_own_errors_are_kept():
    done = record([{"label": do, "do": do} for do in ("error", "invalid-utf8")], "--keep-errors")
    assert done.returncode == 1
    assert read_suite("recorded/demo.jsonl")[1] == {"error": {"do": "error", "compare": "error", "verify": True}}


def test_no_answers_give_no_file():
    assert record([{"label": "a", "do": "unsupported"}]).returncode == 2
    done = cli("record", "--exec", "./absent", "--data", "inputs")
    assert done.returncode == 2
    assert "cannot start" in done.stderr
    assert not Path("recorded").exists()


def test_only_a_recording_is_replaced_without_force():
    handmade = write_suite("recorded/demo.jsonl", [{"label": "mine", "verify": 1}]).read_text()
    done = record([{"label": "a", "say": 1}])
    assert (done.returncode, Path("recorded/demo.jsonl").read_text()) == (2, handmade)
    assert "--force" in done.stderr
    assert record([{"label": "a", "say": 1}], "--force").returncode == 0
    assert record([{"label": "a", "say": 2}, {"label": "b", "say": 1}]).returncode == 0
    assert list(read_suite("recorded/demo.jsonl")[1]) == ["a", "b"]


def test_the_input_is_never_replaced():
    done = record([{"label": "a", "say": 1}], "--out", "inputs", "--force")
    assert done.returncode == 2
    assert "its own input" in done.stderr
    assert "verify" not in Path("inputs/demo.jsonl").read_text()


def test_a_suites_type_cannot_choose_the_folder():
    done = record([{"suite": {"type": "../escaped"}}, {"label": "a", "say": 1}])
    assert done.returncode == 2
    assert "cannot name a file" in done.stderr
    assert not Path("escaped.jsonl").exists()


def test_an_interrupted_recording_writes_nothing():
    write_suite("demo.jsonl", [{"label": "a", "say": 1}, {"label": "b", "do": "hang"}])
    options = ["--exec", scripted(), "--data", "demo.jsonl", "--timeout", "0", "--env", "TEST_LOG=tests.log"]
    with subprocess.Popen([*TESTDRIVER, "record", *options]) as process:
        try:
            wait_until(lambda: "b" in logged("tests.log"))
        finally:
            process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert not Path("recorded").exists()


def record_script(script, *options):
    write_suite("inputs/demo.jsonl", [{"label": "a", "input": script}, {"label": "plain", "input": "echo 1"}])
    done = cli("record", "--each", "sh", "--data", "inputs", *options)
    return done, read_suite("recorded/demo.jsonl")[1].get("a")


def test_a_recording_holds_no_path_of_this_machine_and_passes_in_another_folder():
    _, test = record_script('echo "v[..] $(pwd -P)/x"')
    assert (test["compare"], test["verify"]) == ("golden", "v[\\..] [..]/x\n")
    Path("other").mkdir()
    assert cli("--each", "sh", "--data", "../recorded", cwd="other").returncode == 0


@pytest.mark.parametrize(
    ("setting", "is_kept"),
    [("MAX=100000", True), ("ROW_LIMIT=1048576", True), ("OTP=483920", False), ("MAX_PIN=100000", False)],
)
def test_a_plain_setting_is_recorded_and_a_possible_secret_is_not(setting, is_kept):
    name, value = setting.split("=")
    _, test = record_script(f"echo ${name}", "--env", setting, "--stdout", "json")
    assert (test and test["verify"]) == (int(value) if is_kept else None)


def test_an_answer_that_varies_is_not_recorded():
    done, test = record_script("echo $$")
    assert test is None
    assert "changed between two tries" in done.stdout
