"""DDT's command lines and folders."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of
from support.scripted import logged, scripted

pytestmark = pytest.mark.slow

FOLDER = Path(sys.executable).name


def write_pair(folder, tests, name="demo"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    inputs = [{key: value for key, value in test.items() if key != "verify"} for test in tests]
    Path(folder, f"{name}_test.json").write_text(json.dumps({"test_type": name, "tests": inputs}))
    Path(folder, f"{name}_verify.json").write_text(json.dumps({"test_type": name, "verifications": tests}))


@pytest.fixture(autouse=True)
def ddt_folder(own_folder):
    for version, count in (("icu9", 2), ("icu78", 7)):
        write_pair(f"base/testData/{version}", [{"label": f"0{n}", "say": n, "verify": n % 6} for n in range(count)])


def ddt(*options):
    command = ["--exec", scripted(), "--test_type", "demo", "--file_base", "base", "--out", "run", *options]
    return cli(*command, env={"PID_LOG": "pids"})


def test_output_files_hold_every_reply_and_what_the_verifier_needs():
    assert ddt("--per_execution", 3, "--run_serial", "1").returncode == 1
    output = json.loads(Path("base/testOutput", FOLDER, "icu78/demo_test.json").read_text())
    assert output["tests"] == [{"label": f"0{n}", "result": n} for n in range(7)]
    assert {"platform", "platformVersion", "icuVersion"} <= output["platform"].keys()
    assert (output["test_type"], output["test_environment"]["test_count"]) == ("demo", 7)
    # One process for the version, and three batches.
    assert len(logged("pids")) == 4


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        (["--icu_version", "icu9"], ["00", "01"]),
        (["--start_test", 2, "--run_limit", 2], ["02", "03"]),
        (["--custom_testfile", "base/testData/icu9/demo_test.json"], ["00", "01"]),
        (["--ignore", "null", "--run_limit", 1], ["00"]),
    ],
)
def test_flags_that_select(options, labels):
    assert ddt(*options).returncode == 0
    assert list(outcomes_of("run")) == labels


def test_flags_that_place_files():
    Path("base/testData").rename("base/in")
    ddt("--input_path", "in", "--output_path", "out", "--report_path", "pages")
    assert Path("base/out", FOLDER, "icu78/demo_test.json").is_file()
    assert Path("base/pages/index.html").is_file()


def test_flags_that_shape_the_executor():
    write_pair("base/testData/icu78", [{"label": str(n), "do": "env", "verify": "y=1"} for n in range(3)])
    assert ddt("--environment", "OTHER=x;SETTING=y=1", "--exec_mode", "one_test").returncode == 0
    assert len(logged("pids")) == 4


def test_flags_without_effect_say_so():
    flags = "cldr debug_level icu icu4c_version icu4j_version icu4x_version log node_version parallel_mode"
    names = [f"--{name}" for name in (*flags.split(), "progress_interval")]
    done = ddt(*(word for name in names for word in (name, "1")), "--exit-zero")
    assert done.returncode == 0
    assert [line.split()[1] for line in done.stderr.splitlines() if "no effect" in line] == names


def test_an_unknown_version_is_an_error_and_ignore_runs_nothing():
    assert "icu78, icu9" in ddt("--icu_version", "icu12").stderr
    assert ddt("--ignore", "true").returncode == 0
    assert not Path("run").exists()


def test_running_and_verifying_in_two_steps():
    assert ddt("--noverify", "1", "--exit-zero").returncode == 0
    assert set(outcomes_of("run").values()) == {"inconclusive"}
    starts = logged("pids")
    assert ddt("--verifyonly", "1").returncode == 1
    assert list(outcomes_of("run").values()) == 6 * ["pass"] + ["fail"]
    assert logged("pids") == starts
    assert "this is the output of" in cli("verify", "--file_base", "base", "--exec", scripted("crlf")).stderr


def test_verify_walks_the_tests_and_not_the_results():
    replies = [{"label": "00", "result": False}, {"label": "01", "result": 1, "error": "x"}, {"label": "99"}]
    replies += [{"label": "03", "result": 3}, *2 * [{"label": "04", "result": 4}]]
    output = Path("base/testOutput/mine/icu78/demo_test.json")
    output.parent.mkdir(parents=True)
    output.write_text(json.dumps({"test_type": "demo", "tests": replies}))
    done = cli("verify", "base", "--out", "run")
    assert list(outcomes_of("run").values()) == ["fail", "error", "not_run", "pass", "error", "not_run", "not_run"]
    assert "1 result without the label of a test" in done.stderr


def test_verify_on_the_output_of_ddt_itself(shared_data):
    summary = json.loads(cli("verify", shared_data / "ddt" / "testOutput", "--json").stdout)
    counts = {section["type"]: section["counts"] for section in summary["sections"]}
    assert (counts["lang_names"]["pass"], counts["lang_names"]["fail"]) == (1500, 673)
    assert (counts["rdt_fmt"]["pass"], counts["rdt_fmt"]["not_run"]) == (17_149, 1)


def test_each_prereq_of_a_run_config_is_in_effect_for_its_entry():
    for version in ("icu9", "icu78"):
        write_pair(f"base/testData/{version}", [{"label": version, "do": "env", "verify": f"{version} built"}])
    command = f'SETTING="$CHOSEN $(cat state)" {scripted()}'
    entries = [
        {
            "prereq": {"name": "tool", "command": f"echo built > state; export CHOSEN={shlex.quote(version)}"},
            "run": {"icu_version": version, "exec": command, "test_type": ["demo"], "per_execution": 100},
        }
        for version in ("icu9", "icu78")
    ]
    entries.append({"run": {"icu_version": "icu9", "exec": "false", "ignore": True}})
    Path("base/run_config.json").write_text(json.dumps(entries))
    assert cli("run", "--config", "base/run_config.json", "--out", "run").returncode == 0
    assert [result["actual"] for result in results_of("run")] == ["icu9 built", "icu78 built"]
    assert len(list(Path("base/testOutput").glob("*/icu*/demo_test.json"))) == 2
