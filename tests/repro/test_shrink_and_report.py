import json
import subprocess
from pathlib import Path

import cmarkgfm
import pytest
from support import cli, write_suite
from support.exploring import executor

pytestmark = pytest.mark.slow

TEXT = "A long line with a `tab`\tand ``` more <b>of it</b>"


@pytest.fixture
def good(own_folder):
    tests = [{"label": "big", "text": TEXT, "n": 123456}, {"label": "plain", "text": "so so", "n": 1}]
    write_suite("length.jsonl", [test | {"verify": len(test["text"])} for test in tests])
    return executor("good", "return len(t['text'])")


def run(*executors):
    assert cli("--exec", *executors, "--data", "length.jsonl", "--timeout", 2, "--out", "run").returncode == 1


def test_a_disagreement_shrinks_to_a_line_that_shows_it(good):
    run(good, executor("bad", "return len(t['text'].expandtabs())"))
    shrunk = json.loads(cli("repro", "run", "--shrink", "--json").stdout)
    assert shrunk["input"] == {"text": "\t", "n": 0}
    output = subprocess.run(cli("repro", "run", "--shrink").stdout, shell=True, capture_output=True).stdout
    assert [json.loads(line)["result"] for line in output.splitlines()] == [8, 1]


@pytest.mark.parametrize(("fault", "outcome"), [("os._exit(9)", "crash"), ("time.sleep(600)", "timeout")])
def test_a_crash_or_hang_of_one_executor_shrinks(good, fault, outcome):
    run(executor("bad", f"if '<' in t['text']: {fault}", "return len(t['text'])"))
    shrunk = json.loads(cli("repro", "run", "big", "--shrink", "--json").stdout)
    assert (shrunk["input"], shrunk["reproductions"][0]["result"]["outcome"]) == ({"text": "<", "n": 0}, outcome)


def test_a_wrong_answer_with_no_second_executor_cannot_shrink(good):
    run(executor("bad", "return 5"))
    done = cli("repro", "run", "--shrink")
    assert (done.returncode, "two executors that disagree" in done.stderr) == (2, True)


def test_the_bug_report_has_input_answers_and_versions_and_no_private_path(good):
    executor("bad", "assert '<' not in t['text'], 'see /home/someone/secret/notes.txt'", "return len(t['text'])")
    run(good, f"python3 {Path('bad.py').absolute()}")
    report = cli("repro", "run", "--markdown").stdout
    assert json.dumps({"text": TEXT, "n": 123456}) in report
    assert all(part in report for part in ("good 1.0", "bad 1.0", "AssertionError", "notes.txt", str(len(TEXT))))
    assert not any(part in report for part in (Path.cwd().name, "someone", "secret", "python3"))
    assert "&lt;b&gt;of it" in cmarkgfm.github_flavored_markdown_to_html(report)
    assert '{"text": "<", "n": 0}' in cli("repro", "run", "--markdown", "--shrink").stdout


def test_the_bug_report_says_when_stderr_may_be_another_tests(good):
    run(executor("bad", "print('noise', file=sys.stderr, flush=True)", "return {'error': 'no'}"))
    assert "perhaps for another)\nnoise" in cli("repro", "run", "--markdown").stdout
