import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import cli, results_of, write_suite
from support.scripted import scripted, sound_tests

from testdriver.core.metadata import RunSettings
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.writer import RecordWriter

pytestmark = pytest.mark.slow


def run(tests, *options, command=None):
    write_suite("demo.jsonl", tests)
    return cli("--exec", command or scripted(), "--data", "demo.jsonl", "--out", "run", *options)


def repro(*arguments, cwd=None):
    done = cli("repro", *arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    (found,) = json.loads(done.stdout)["reproductions"]
    return found


def shell(line, cwd=None):
    return subprocess.run(["sh", "-c", line], cwd=cwd, capture_output=True, text=True, timeout=60)


def stateful(condition, action):
    """An executor that does `action` when `condition` holds of `seen`, the labels so far."""
    Path("stateful.py").write_text(
        "import json, sys\nseen = []\nfor line in sys.stdin:\n"
        "    if line.startswith('#EXIT'):\n        break\n"
        "    if line.startswith('#'):\n        print('{\"platform\": \"s\"}', flush=True)\n        continue\n"
        "    test = json.loads(line)\n    seen.append(test['label'])\n"
        f"    if {condition}:\n        {action}\n"
        "    print(json.dumps({'label': test['label'], 'result': test['say']}), flush=True)\n"
    )
    return f"{shlex.quote(sys.executable)} -SE stateful.py"


def test_the_output_is_a_script_that_shows_the_answer_whatever_the_text():
    text = "it's $(touch hacked) `touch hacked` \\n %s \x1b[2J\x7f\n\0\ud800 é"
    run([*sound_tests(2), {"label": "a\ntouch hacked", "say": text, "verify": "\ntouch hacked"}])
    script = cli("repro", "run").stdout
    assert script.replace("\n", "").isprintable()
    assert json.loads(shell(script).stdout) == {"label": "a\ntouch hacked", "result": text}
    assert not Path("hacked").exists()


def test_the_line_has_the_runs_folder_environment_and_setup():
    Path("sub dir").mkdir()
    Path("sub dir/start").write_text(f'SETTING="$SETTING $MORE" exec {scripted()}\n')
    write_suite("demo.jsonl", [{"label": "a", "do": "env", "verify": "other"}])
    Path("testdriver.toml").write_text(
        'data = "demo.jsonl"\n[executors.mine]\ncommand = "sh start"\nfolder = "sub dir"\n'
        'environment = {SETTING = "it\'s"}\nsetup = "echo noise; export MORE=set; cd /"\n'
    )
    cli("run", "--out", "run")
    found = repro(Path("run").absolute(), "a", cwd="/")
    assert found["confirmed"] is True
    assert json.loads(shell(found["command"], cwd="/").stdout)["result"] == "it's set"


def test_a_crash_of_one_test():
    run([*sound_tests(3), {"label": "boom", "do": "exit", "verify": ""}])
    shown = shell(repro("run", "boom")["command"])
    assert (shown.returncode, shown.stderr) == (3, "last words of boom\n")


def test_a_crash_that_needs_earlier_tests_gets_just_those():
    command = stateful("seen[-1] == 't40' and {'t3', 't25'} <= set(seen)", "sys.exit(7)")
    assert "Earlier tests" in run(sound_tests(60), command=command).stderr
    found = repro("run", "t40")
    assert (found["labels"], found["confirmed"]) == (["t3", "t25", "t40"], True)
    assert "the first process died here" in found["remark"]
    assert shell(found["command"]).returncode == 7
    assert repro("run", "--no-search")["labels"] == ["t40"]


def test_a_long_sequence_goes_into_a_file():
    tests = [test | {"padding": "x" * 3000} for test in sound_tests(6)]
    run(tests, command=stateful("len(seen) == 4", "sys.exit(7)"))
    found = repro("run")
    assert len(found["labels"]) == 4 and len(found["command"]) < 1000
    assert shell(found["command"]).returncode == 7


def test_a_wrong_answer_that_needs_an_earlier_test():
    run(sound_tests(20), command=stateful("seen[-1] == 't15' and 't6' in seen", "test['say'] = 'leaked'"))
    found = repro("run", "t15")
    assert found["labels"] == ["t6", "t15"]
    assert "leaked" in shell(found["command"]).stdout


@pytest.mark.parametrize(("fault", "words"), [("exit-once", "chance"), ("wrong-once", "another answer now")])
def test_what_does_not_happen_again_is_not_claimed(fault, words):
    run([*sound_tests(3), {"label": "once", "do": fault, "say": "v", "verify": "v"}])
    found = repro("run", "once")
    assert found["confirmed"] is False and words in found["remark"]


def test_a_missing_label_or_executor_is_explained():
    Path("start").write_text('#!/bin/sh\nexec "$@"\n')
    Path("start").chmod(0o755)
    run([{"label": "first", "say": "x", "verify": "y"}], command=f"./start {stateful('False', 'pass')}")
    assert "Did you mean 'first'?" in cli("repro", "run", "frist").stderr
    Path("start").unlink()
    missing = cli("repro", "run", "first")
    assert missing.returncode == 2 and "--no-search" in missing.stderr


def test_other_producers_give_their_own_line_or_the_whole_run():
    own = Verdict(Outcome.FAIL, details={"repro": shlex.join(["printf", "%s", "a\x1b[2Jb"])})
    settings = {"arguments": ["features", "--out", "run", "--tags", "a b"], "folder": str(Path.cwd())}
    with RecordWriter.create(Path("run"), "scenarios", RunSettings(**settings)) as record:
        record.add_cases("steps", "feature").append([(Case("own"), own), (Case("plain"), Verdict(Outcome.FAIL))])
    line = repro("run", "own")["command"]
    assert line.isprintable() and shell(line).stdout == "a\x1b[2Jb"
    assert repro("run", "plain")["command"] == "testdriver scenarios features --tags 'a b'"


NUMBERS = "[-0,1.10,0.1234567890123456789012,1e3]"
# Each answers with the text of the numbers that it was given.
SHOWING_NUMBERS = {
    "--exec": r"""sed -un 's/^{.*"n":\(.*]\).*/{"label":"t","result":"\1"}/p; s/^#V.*/{}/p; /^#E/q'""",
    "--each": "cat",
}


@pytest.mark.parametrize("kind", SHOWING_NUMBERS)
def test_numbers_are_sent_shown_and_repeated_as_they_were_written(kind):
    Path("demo.jsonl").write_text(f'{{"label":"t","n":{NUMBERS},"verify":"other"}}')
    done = cli(kind, SHOWING_NUMBERS[kind], "--data", "demo.jsonl", "--out", "run", "--junit", "report.xml")
    assert results_of("run")[0]["actual"] == NUMBERS
    shown = '{"n": [-0, 1.10, 0.1234567890123456789012, 1e3]}'
    assert shown in done.stdout and shown in cli("repro", "run", "t", "--markdown").stdout
    (report,) = (failure.text for failure in ElementTree.parse("report.xml").iter("failure"))
    assert shown in report
    assert NUMBERS in shell(re.search(r"^repro +(.*)", report, re.MULTILINE)[1]).stdout
