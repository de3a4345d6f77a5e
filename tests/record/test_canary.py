"""A canary secret, set in each way, is in no file that we write. Nor is the project's path."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, needs, results_of, write_suite
from support.leaks import LEAKING_EXECUTOR, LEAKING_TESTS, leaks

from testdriver import api
from testdriver.core.metadata import RunSettings
from testdriver.record.next_run import mark_record

pytestmark = pytest.mark.slow

# Each secret has this in it, and so has the name of the project's folder.
MARK = "zq7x"
REPORTS = ["--html", "out/r.html", "--junit", "out/r.xml", "--markdown", "out/r.md", "--badges", "out/badges"]
OURS = ("testdriver.toml", "kept-secret", "test_it.py")
CONFIG = f"""
data = "demo.jsonl"

[executors.variable]
command = "python3 leak.py"
environment = {{ CANARY_A = "config-{MARK}-1", CANARY_QUOTED = "it's \\"{MARK}\\" é" }}

[executors.set-up]
command = "python3 leak.py"
setup = "set -x; : in-its-text-{MARK}; export CANARY_B=$(cat kept-secret)"

[executors.inline]
command = "CANARY_C=inline-{MARK}-3 python3 leak.py --api-key flag-{MARK}-4 https://me:url-{MARK}@localhost/?token=query-{MARK}"

[executors.member]
each = "sh -c 'echo $CANARY_D $PWD; echo $CANARY_D >&2' {{how}}"
environment = {{ CANARY_D = "member-{MARK}-5" }}

[executors.reader]
each = "cat"
stdin = "how"

[executors.chained]
chain = ["member", "reader"]

[executors.function]
call = "python:library:run"
args = ["how"]

[executors.code]
once = "import os"
python = "os.environ['CANARY_G'] + os.getcwd()"
environment = {{ CANARY_G = "code-{MARK}-9" }}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / f"project-{MARK}"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CANARY_TOKEN", f"inherited-{MARK}-6")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(folder / "step.md"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    Path("leak.py").write_text(LEAKING_EXECUTOR)
    Path("library.py").write_text("import os\ndef run(how):\n    raise KeyError(os.environ['CANARY_TOKEN'])\n")
    Path("kept-secret").write_text(f"exported-{MARK}-2")
    write_suite("demo.jsonl", LEAKING_TESTS)
    return folder


def assert_clean(*more_folders):
    assert leaks([MARK], ".", *more_folders, besides=OURS) == {}


def succeeds(*arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_a_run_and_all_that_is_made_of_it(project):
    Path("testdriver.toml").write_text(CONFIG)
    given = ["--env", f"CANARY_E=option-{MARK}-7", "--environment", f"A=1;CANARY_F=ddt-{MARK}-8"]
    done = cli(*given, "--out", project / "first", "--data", project / "demo.jsonl", *REPORTS)
    assert done.returncode == 1
    answers = {
        r["executor"]: str(r.get("actual", r.get("reason"))) for r in results_of("first") if r["label"] == "answer"
    }
    assert answers["set-up"] == "«$CANARY_B» «$CANARY_E» «$CANARY_F» «$CANARY_TOKEN» in «project»/leak.py"
    assert answers["inline"].count("«$") == 7
    assert answers["chained"] == "«$CANARY_D» «project»\n"
    assert "«$CANARY_TOKEN»" in answers["function"]
    assert answers["code"] == "«$CANARY_G»«project»"

    succeeds("accept", "first", "--known", project / "known.toml")
    succeeds(*given, "--known", project / "known.toml", "--baseline", project / "first", "--html", "out/second.html")
    succeeds("report", "first", "--known", project / "known.toml")
    succeeds("publish", "first", "--into", "site")
    for executor in ("variable", "inline", "chained"):
        assert MARK not in succeeds("repro", "first", "answer", "--exec", executor, "--markdown").stdout
    assert_clean()
    assert all(Path(name).stat().st_size for name in ("step.md", "first/known.json", ".testdriver/history.jsonl"))


@needs("go")
def test_compiled_code_and_its_checkout(project):
    Path("go.mod").write_text("module mine\n")
    Path("mine.go").write_text('package mine\nimport "os"\nfunc Leak() int { panic(os.Getenv("CANARY_H")) }\n')
    table = f"""packages = "."\nonce = 'import "mine"'\ngo = "mine.Leak()"\nenvironment.CANARY_H = "go-{MARK}-10"\n"""
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.compiled]\n{table}')
    assert cli("--out", "first", *REPORTS).returncode
    result = str(results_of("first")[0])
    assert "panic: «$CANARY_H»" in result and "«project»/mine.go:3" in result
    assert_clean()


def test_an_executor_that_goes_by_its_command(project):
    commands = [f"CANARY_C=inline-{MARK}-{n} python3 {project}/leak.py" for n in (1, 2)]
    for shard in (1, 2):
        cli("--exec", *commands, "--data", "demo.jsonl", "--shard", f"{shard}/2", "--out", f"shard{shard}")
    assert cli("merge", "shard1", "shard2", "--out", "all", *REPORTS).returncode == 1
    names = {result["executor"] for result in results_of("all")}
    assert names == {f"CANARY_C=«$CANARY_C{n}» python3 «project»/leak.py" for n in ("", "#2")}
    succeeds("accept", "all", "--known", "known.toml")
    succeeds("--exec", *commands, "--data", "demo.jsonl", "--known", "known.toml", "--fail-on-stale")
    assert_clean()


def test_a_project_and_a_record_that_lie_elsewhere(project, tmp_path, monkeypatch):
    Path("testdriver.toml").write_text(CONFIG)
    (tmp_path / "start").mkdir()
    monkeypatch.chdir(tmp_path / "start")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY")
    chosen = ["--exec", "variable", "set-up", "--label", "answer"]
    assert cli("--config", project / "testdriver.toml", *chosen, "--out", tmp_path / "out", *REPORTS).returncode == 1
    assert leaks([MARK, tmp_path / "start"], ".", tmp_path / "out") == {}
    monkeypatch.chdir(tmp_path)
    found = json.loads(succeeds("repro", "out", "answer", "--json").stdout)
    assert [each["confirmed"] for each in found["reproductions"]] == [True, True]


def test_the_api_and_the_pytest_plugin():
    secret = {"CANARY_A": f"keyword-{MARK}-1"}
    run = api.run("python3 leak.py", data="demo.jsonl", environment=secret, out="run", html="r.html")
    run.write_reports(junit="r.xml", markdown="r.md")
    assert run.counts["fail"] == 2
    declaration = f"suite('python3 leak.py', 'demo.jsonl', environment={secret!r})"
    Path("test_it.py").write_text(f"from testdriver.pytest_plugin import suite\ntest_it = {declaration}\n")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--junitxml", "pytest.xml"]
    assert "4 failed" in subprocess.run(command, capture_output=True, text=True).stdout
    assert_clean()


def test_the_mark_of_a_run_that_was_killed_as_it_started(project):
    arguments = ["--exec", "python3 leak.py", "--data", "demo.jsonl", "--out", "run"]
    cli(*arguments)
    mark_record(
        Path("run"), "run", RunSettings(arguments=[*arguments, f"--env=CANARY_A=o-{MARK}-1"], folder=str(project))
    )
    assert_clean()
    assert "CANARY_A is missing" in cli("--resume", "run").stderr
    assert cli("--resume", "run", env={"CANARY_A": f"o-{MARK}-1"}).returncode == 1
    assert_clean()


def test_traces_and_the_logs_of_a_sweep():
    Path("testdriver.toml").write_text(CONFIG)
    chosen = ["--exec", "set-up", "--env", f"CANARY_E=option-{MARK}-7", "--label", "answer", "error"]
    cli(*chosen, "--trace", "trace.xml")
    cli(*chosen, "--failure-model", "(1, 1000, 1)", "--seeds", "1..1", "--out", "sweep")
    assert "«$CANARY_E»" in Path("trace.xml").read_text("utf-8")
    assert "CANARY_B=«$CANARY_B»" in next(Path("sweep").glob("*/console.log")).read_text("utf-8")
    assert_clean()


def test_recorded_suites_ddt_output_and_bench(project):
    given = ["--env", f"CANARY_E=option-{MARK}-7"]
    write_suite("inputs/demo.jsonl", LEAKING_TESTS[:2])
    done = succeeds("record", "--exec", f"python3 leak.py --token flag-{MARK}", "--data", "inputs", *given)
    assert "recorded 1 test" in done.stdout
    assert "which may be a secret" in done.stdout
    cli(
        "--exec",
        "python3 leak.py",
        "--data",
        project / "demo.jsonl",
        *given,
        "--output_path",
        "ddt",
        "--icu_version",
        "icu1",
    )
    assert list(Path("ddt").rglob("*.json"))
    Path("testdriver.toml").write_text(CONFIG)
    cli("--exec", "variable", "set-up", "--out", "run")
    succeeds("bench", "run", "--seconds", "0.05", "--out", "bench.json")
    assert_clean()


def test_findings_that_are_kept():
    write_suite("numbers.jsonl", [{"label": str(n), "input": n, "verify": "fine"} for n in range(1, 4)])
    Path("odd.sh").write_text('case $(cat) in [123]) printf fine;; *) printf %s "$CANARY_TOKEN";; esac')
    executors = ["--each", "sh odd.sh", "printf fine", "--reference", "sh odd.sh"]
    done = cli("explore", *executors, "--data", "numbers.jsonl", "--count", "20", "--keep", "kept.jsonl")
    assert "had no answer to expect" in done.stderr
    as_json = cli("explore", *executors[:3], "--data", "numbers.jsonl", "--count", "20", "--json")
    assert all("$CANARY_TOKEN" in printed and MARK not in printed for printed in (done.stdout, as_json.stdout))
    assert_clean()


def test_the_address_behind_a_proxy():
    address = f"ws://me:password-{MARK}@127.0.0.1:9/?token=query-{MARK}"
    cli("proxy", "--to", address, "--port", "0", "--client", "false", "--out", "run", *REPORTS)
    assert "token=«$TOKEN»" in Path("run/run.jsonl").read_text("utf-8")
    assert_clean()


def test_a_worker_of_a_cluster():
    table = "each = 'printenv CANARY_B'\nsetup = 'export CANARY_B=$(cat kept-secret)-$$'"
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.mine]\n{table}\n')
    cli("--cluster", "local", "--jobs", "1", "--out", "run")
    assert results_of("run")[0]["actual"].startswith("«$CANARY_B")
    assert_clean()


def test_scenarios_programs_and_the_token():
    show = "import os, time; print('got', os.environ['CANARY_P'], os.getcwd(), flush=True); time.sleep(60)"
    Path("show.py").write_text(show)
    Path("testdriver.toml").write_text(
        f'[programs.shop]\ncommand = "python3 show.py"\nenvironment = {{ CANARY_P = "program-{MARK}-1" }}\n'
    )
    Path("shop.feature").write_text(
        "Uses: Processes\nFeature: Shop\n  Scenario: It talks\n    Given I start a shop process\n"
        "    Then I read the line 'nothing' from the shop process within 1 seconds\n"
    )
    Path("shop.properties").write_text("processes.shop.logging=true\nprocesses.shop.stdOutMode=capturedwithlog\n")
    done = cli("scenarios", "shop.feature", "--token", f"token-{MARK}-2", "--port", "0", "--out", "run", *REPORTS)
    assert done.returncode == 1, done.stderr
    assert "«$CANARY_P»" in Path("run/run.jsonl").read_text("utf-8")
    assert list(Path().rglob("*.log"))
    assert_clean()


def test_the_tests_of_a_framework():
    Path("test_own.py").write_text(
        "import os, pytest\n@pytest.mark.parametrize('key', [os.environ['CANARY_TOKEN']])\n"
        "def test_it(key):\n    assert key * 9 == '', os.getcwd()\n"
    )
    command = ["run-tests", "pytest", "--out", "run", *REPORTS, "--", "-p", "no:cacheprovider"]
    variables = {"TEP_VERSION": "0.1.0", "TEP_LOG_FILE_NAME": "log.json"}
    assert subprocess.run(command, env=os.environ | variables, capture_output=True).returncode == 1
    assert "«$CANARY_TOKEN»" in results_of("run")[0]["label"]
    assert_clean()


def test_new_reports_of_a_record_of_the_last_release():
    shutil.copytree(Path(__file__).with_name("unmasked_record"), "../old")
    assert leaks([MARK], "../old")
    succeeds("report", "../old", *REPORTS)
    succeeds("publish", "../old", "--into", "site")
    succeeds("accept", "../old", "--known", "known.toml")
    api.open_run("../old").write_reports(html="api.html")
    assert "«$CANARY_A» «$CANARY_B» «$CANARY_E» in «project»/leak.py" in Path("out/r.xml").read_text("utf-8")
    assert_clean()
