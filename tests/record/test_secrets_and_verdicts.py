"""Masking changes no verdict, and what needs a secret again takes it from the config or the environment."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import etree
from support import cli, outcomes_of, results_of, write_suite

from testdriver.record.fingerprints import fingerprint

pytestmark = pytest.mark.slow

SECRET, OTHER = "first-secret-1234", "other-secret-5678"
SAY = 'printf "%s" "$TOKEN"\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TOKEN", raising=False)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    Path("say.sh").write_text(SAY)
    write_suite("demo.jsonl", [{"label": f"t{n}", "input": n, "verify": "right"} for n in range(4)])


def run(*options, token=SECRET, **more):
    return cli("--each", "sh say.sh", "--data", "demo.jsonl", "--env", f"TOKEN={token}", *options, **more)


def declare(table):
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.mine]\n{table}\n')


def shell(line, **variables):
    return subprocess.run(line, shell=True, capture_output=True, text=True, env=os.environ | variables)


def shared_line():
    text = etree.parse("r.xml").find(".//failure").text
    return next(line for line in text.splitlines() if line.startswith("repro")).removeprefix("repro").strip()


def test_a_keyword_argument_in_code_is_no_secret():
    declare('python = "dict(tree=os.path.basename) and \'os.path.basename\'"\nonce = "import os"')
    cli("run", "--out", "run")
    assert {result["actual"] for result in results_of("run")} == {"os.path.basename"}


def test_an_answer_is_judged_before_it_is_masked():
    expected = {"same": SECRET, "longer": f"{SECRET}!", "stand-in": "«$TOKEN»"}
    write_suite("demo.jsonl", [{"label": label, "input": 1, "verify": value} for label, value in expected.items()])
    run("--out", "run")
    assert outcomes_of("run") == {"same": "pass", "longer": "fail", "stand-in": "fail"}
    assert results_of("run")[1]["actual"] == SECRET


def test_a_pin_holds_for_another_value_of_the_variable_and_for_no_other_answer():
    run("--out", "run")
    cli("accept", "run", "--known", "known.toml")
    assert run("--known", "known.toml", token=OTHER).returncode == 0
    assert run("--baseline", "run", token=OTHER).returncode == 0
    Path("say.sh").write_text(f"printf {SECRET}")
    assert run("--known", "known.toml", token=OTHER).returncode == 1


def test_a_pin_with_the_real_text_still_holds():
    Path("say.sh").write_text('printf "%s" "$TOKEN $PWD"')
    command = f"sh {Path.cwd()}/say.sh"
    issue = f'[[issue]]\nexecutor = "{command}"\ntype = "demo"\nlabels = "*"\nreason = "why"\n'
    issue += f'actual = "{SECRET} {Path.cwd()}"\n'
    Path("known.toml").write_text(f"format = 1\n{issue}")
    options = ["--each", command, "--data", "demo.jsonl", "--known", "known.toml", "--fail-on-stale", "--out", "run"]
    assert cli(*options, "--env", f"TOKEN={SECRET}").returncode == 0
    assert cli("repro", "run", "t0", "--exec", command, "--no-search").returncode == 0
    assert cli(*options, "--env", f"TOKEN={OTHER}").returncode == 1


def test_two_values_do_not_agree():
    for out, token in (("a", SECRET), ("b", SECRET), ("c", OTHER)):
        run("--out", out, token=token)
    assert [cli("compare", "a", other, "--fail-on-disagreement").returncode for other in "bc"] == [0, 1]
    tables = [
        f'[executors.{n}]\neach = "sh say.sh"\nenvironment.TOKEN = "{t}"\n' for n, t in (("a", SECRET), ("b", OTHER))
    ]
    Path("testdriver.toml").write_text('data = "demo.jsonl"\n' + "".join(tables))
    cli("--out", "both")
    assert cli("compare", "both", "--fail-on-disagreement").returncode == 1


@pytest.mark.parametrize(("token", "changed"), [(SECRET, OTHER), ("1234", "1235")])
def test_resume_takes_the_value_again_and_notices_a_change(token, changed):
    run("--out", "run", "--max-fail", "1", token=token)
    again = ["--resume", "run", "--max-fail", "9"]
    assert "the variable TOKEN is missing" in cli(*again).stderr
    for refused in (cli(*again, env={"TOKEN": changed}), cli(*again, "--env", f"TOKEN={changed}")):
        assert (refused.returncode, "variable TOKEN" in refused.stderr) == (2, True)
    assert cli(*again, env={"TOKEN": token}).returncode == 1
    assert [result["actual"] for result in results_of("run")] == ["«$TOKEN»"] * 4


@pytest.mark.parametrize(
    ("token", "changed", "cache", "status"),
    [
        (SECRET, SECRET, "other", 1),
        (SECRET, OTHER, "cache", 2),
        (SECRET, OTHER, "other", 2),
        ("1234", "1235", "cache", 2),
        ("1234", "1234", "other", 1),
    ],
)
def test_merge_notices_a_change_also_from_another_machine(token, changed, cache, status, tmp_path):
    run("--shard", "1/2", "--out", "one", token=token)
    run("--shard", "2/2", "--out", "two", token=changed, env={"TESTDRIVER_CACHE": str(tmp_path / cache)})
    merged = cli("merge", "one", "two")
    assert merged.returncode == status
    assert ("variable TOKEN" in merged.stderr) == (status == 2 or token == "1234")


def test_without_the_key_a_fingerprint_tells_nothing_of_a_short_secret(tmp_path, monkeypatch):
    own = [fingerprint("«$PIN»", "4821"), fingerprint("«setup»", "export PIN=4821")]
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "elsewhere"))
    for pin in ("4821", "0000"):
        guessed = [fingerprint("«$PIN»", pin), fingerprint("«setup»", f"export PIN={pin}")]
        alike = [
            [a == b for a, b in zip(x.split(":"), y.split(":"), strict=True)] for x, y in zip(own, guessed, strict=True)
        ]
        assert alike == [[False, False, True]] * 2


def test_rerun_failed_takes_no_setting_that_is_in_the_environment_by_chance():
    Path("say.sh").write_text('[ "$TZ" = UTC ] && printf right || printf wrong')
    run("--env", "TZ=Asia/Tokyo", "--out", "run")
    by_chance = cli("--rerun-failed", "run", env={"TOKEN": SECRET, "TZ": "UTC"})
    assert (by_chance.returncode, "TZ has another value" in by_chance.stderr) == (2, True)
    assert cli("--rerun-failed", "run", env={"TOKEN": OTHER, "TZ": "Asia/Tokyo"}).returncode == 1
    assert cli("--rerun-failed", "run", "--env", "TZ=UTC", "TOKEN=1").returncode == 0


def test_repro_and_rerun_take_the_values_from_the_config():
    declare(f'each = "sh say.sh"\nenvironment.PART = "{SECRET}"\nsetup = \'export TOKEN="$PART!"\'')
    cli("--out", "run", "--junit", "r.xml")
    (found,) = json.loads(cli("repro", "run", "t0", "--json").stdout)["reproductions"]
    assert (found["confirmed"], SECRET in found["command"]) == (True, False)
    assert shell(found["command"]).stdout == f"{SECRET}!"
    assert "$PART" in shared_line()
    assert "1 test: 1 fail" in shell(shared_line()).stdout
    assert "4 fail" in cli("--rerun-failed", "run").stdout
    declare('each = "sh say.sh"')
    assert "PART is missing" in cli("repro", "run", "t0").stderr
    assert "had a set-up command" in cli("repro", "run", "t0", env={"PART": SECRET}).stderr


@pytest.mark.parametrize("folder", [".", "sub"])
def test_a_shared_line_works_in_a_copy_of_the_project(folder, tmp_path, monkeypatch):
    Path("sub").mkdir()
    declare(f'each = "sh {Path.cwd()}/say.sh"\nfolder = "{folder}"\nenvironment.TOKEN = "{SECRET}"')
    cli("--out", "run", "--junit", "r.xml")
    shutil.move(Path.cwd(), tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    assert shell(shared_line(), TOKEN="it's mine").stdout == "it's mine"
    unset = shell(shared_line())
    assert (unset.stdout, "TOKEN" in unset.stderr) == ("", True)
    assert shell(cli("repro", "run", "t0").stdout).stdout == SECRET


def test_no_reader_runs_the_verifier_that_a_record_names(tmp_path, monkeypatch):
    Path("judge.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\ndef same(test, a, b): return True\n")
    suite = '[suites.demo]\nfiles = "rows.json"\ninput = "n"\nexpect = "e"\nverifier = "judge.py:same"\n'
    Path("rows.json").write_text('[{"n": 1, "e": 1}]')
    Path("testdriver.toml").write_text(suite)
    cli("--each", "echo a", "echo b", "--no-verify", "--out", tmp_path / "run")
    assert cli("compare", tmp_path / "run", "--fail-on-disagreement").returncode == 0
    (tmp_path / "ran").unlink()
    monkeypatch.chdir(tmp_path)
    assert "without its verifier" in cli("compare", "run").stderr
    for reader in (["report"], ["results"], ["explain"], ["diff", "run"], ["publish", "--into", "site"]):
        cli(*reader, "run")
    cli("repro", "run", "1", "--no-search")
    assert not Path("ran").exists()
    assert cli("compare", "run", "--config", "project/testdriver.toml", "--fail-on-disagreement").returncode == 0


def test_a_run_that_was_stopped_cannot_show_agreement():
    run("--out", "whole")
    run("--out", "stopped", "--max-fail", "1")
    done = cli("compare", "whole", "stopped", "--fail-on-disagreement")
    assert (done.returncode, "left tests without an answer" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["sh {}/say.sh", "sh '{}/say.sh'"])
def test_a_run_is_repeated_after_the_project_has_moved_to_a_path_with_a_space(command, tmp_path, monkeypatch):
    Path("say.sh").write_text("printf wrong")
    cli("--each", command.format(Path.cwd()), "--data", "demo.jsonl", "--out", "run")
    monkeypatch.chdir(Path.cwd().rename(tmp_path / "my project"))
    assert shell(cli("repro", "run", "t0").stdout).stdout == "wrong"
    Path("say.sh").write_text("printf right")
    assert cli("--rerun-failed", "run").returncode == 0


def test_a_word_is_hidden_in_answers_and_is_not_recorded():
    Path("say.sh").write_text('printf "%s" "$WORD"')
    declare('each = "sh say.sh"\nenvironment.WORD = "swordfish"')
    cli("--out", "run", "--junit", "r.xml", "--markdown", "r.md")
    assert cli("accept", "run", "--known", "known.toml").returncode == cli("--known", "known.toml").returncode == 0
    assert [
        name for name in ("run/run.jsonl", "r.xml", "r.md", "known.toml") if "swordfish" in Path(name).read_text()
    ] == []
    done = cli("record", "--exec", "mine", "--out", "recorded")
    assert (done.returncode, "«$WORD», which may be a secret" in done.stdout) == (2, True)
    assert not Path("recorded").exists()
