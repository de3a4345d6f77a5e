"""Rejections from a real executor, through the commands that run, record or read a run."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of, write_suite
from support.doctor import faults_in, findings_of

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

VALID = [{"label": "one", "text": "1", "verify": 1}, {"label": "list", "text": "[]", "verify": []}]
INVALID = [{"label": "open", "text": "[", "compare": "rejected"}, {"label": "word", "text": "x", "compare": "error"}]
PARSER = 'serve(lambda t: json.loads(t["text"]), rejects=json.JSONDecodeError)'
OLDER_PARSER = 'serve(lambda t: json.loads(t["text"]))'
SAME_ERROR = "with the same error"


def executor(code, name="executor"):
    Path(f"{name}.py").write_text(f"import json\nfrom testdriver.executor import Rejected, serve\n{code}\n")
    return shlex.join([sys.executable, f"{name}.py"])


def run(code, tests, *options):
    write_suite("json.jsonl", tests)
    return cli("--exec", executor(code), "--data", "json.jsonl", "--out", "run", *options)


def test_only_the_library_can_reject():
    tests = [
        *VALID,
        *INVALID,
        {"label": "misspelt", "txet": "[", "compare": "rejected"},
        {"label": "too strict", "text": "[", "verify": []},
        {"label": "too lax", "text": "1", "compare": "rejected"},
        {"label": "nan", "text": "[NaN]", "compare": "error"},
    ]
    done = run(PARSER, tests)
    assert outcomes_of("run") == {
        **dict.fromkeys(["one", "list", "open", "word"], "pass"),
        **dict.fromkeys(["misspelt", "nan"], "error"),
        **dict.fromkeys(["too strict", "too lax"], "fail"),
    }
    assert SAME_ERROR not in done.stdout + done.stderr
    assert cli("validate", "run").returncode == 0


def test_the_helper_keeps_the_sign_of_zero():
    Path("zero.jsonl").write_text('{"label":"zero","n":[-0,0,-1],"verify":"[-0.0, 0, -1]"}')
    assert cli("--exec", executor('serve(lambda t: repr(t["n"]))'), "--data", "zero.jsonl").returncode == 0


def test_a_code_must_be_equal():
    tests = [{"label": code, "code": code, "compare": "rejected", "verify": "E1"} for code in ("E1", "E10")]
    run("def refuse(test): raise Rejected(test['code'])\nserve(refuse)", tests)
    assert outcomes_of("run") == {"E1": "pass", "E10": "fail"}


def test_errors_as_rejections_last_through_the_record():
    write_suite("json.jsonl", [*INVALID, {"label": "strict", "text": "[1", "verify": [1]}])
    table = f"[executors.old]\ncommand = {json.dumps(executor(OLDER_PARSER))}\nerrors_are_rejections = true\n"
    Path("testdriver.toml").write_text(f'data = "json.jsonl"\n{table}')
    cli("--out", "run")
    assert outcomes_of("run") == {"open": "pass", "word": "pass", "strict": "fail"}
    Path("testdriver.toml").unlink()
    cli("--rerun-failed", "run", "--out", "again")
    assert outcomes_of("again") == {"strict": "fail"}
    assert json.loads(cli("repro", "run", "strict", "--json").stdout)["reproductions"][0]["confirmed"] is True


def test_a_known_rejection_excuses_no_other_answer():
    strict = [{"label": "strict", "text": "[", "verify": []}]
    run(PARSER, strict)
    assert cli("accept", "run", "--known", "known.toml", "--reason", "strict").returncode == 0
    assert run(PARSER, strict, "--known", "known.toml").returncode == 0
    for other in (OLDER_PARSER, "def refuse(test): raise Rejected('other')\nserve(refuse)", "serve(lambda t: 1)"):
        assert run(other, strict, "--known", "known.toml").returncode == 1


def test_record_keeps_rejections_and_only_the_codes_that_were_asked_for():
    coded = {"label": "coded", "text": "", "compare": "rejected", "verify": "E1"}
    write_suite("json.jsonl", [{"label": "null", "text": "null"}, {"label": "open", "text": "["}, coded])
    assert cli("record", "--exec", executor(PARSER), "--data", "json.jsonl").returncode == 0
    _, *tests = map(json.loads, Path("recorded/json.jsonl").read_text().splitlines())
    assert [(test.get("compare"), test["verify"]) for test in tests] == [
        (None, None),
        ("rejected", True),
        ("rejected", "JSONDecodeError: Expecting value: line 1 column 1 (char 0)"),
    ]


@pytest.mark.parametrize("options", [[], ["--no-verify"]])
def test_compare_sets_rejections_against_results_and_errors(options):
    write_suite("json.jsonl", [{"label": "open", "text": "[", "verify": []}])
    codes = {
        "a": PARSER,
        "b": "def refuse(test): raise Rejected('in other words')\nserve(refuse)",
        "c": "serve(lambda t: None)",
        "d": OLDER_PARSER,
    }
    executors = [word for name, code in codes.items() for word in ("--exec", executor(code, name))]
    cli(*executors, "--data", "json.jsonl", "--out", "run", *options)
    printed = cli("compare", "run").stdout
    [a_and_b] = [line for line in printed.split("\n") if "a.py, " in line and "c.py" not in line]
    assert "b.py" in a_and_b and "d.py" not in a_and_b and "rejected" in a_and_b


def test_doctor_takes_a_rejection_as_a_reply_and_sees_one_that_depends_on_order():
    write_suite("json.jsonl", [{"label": "first"}, {"label": "second"}])
    code = "seen = []\ndef once(test):\n  seen.append(1)\n  if len(seen) == 1: raise Rejected('no')\nserve(once)"
    faults = faults_in(findings_of(executor(code), "--data", "json.jsonl", "--timeout", 60))
    assert {fault["probe"] for fault in faults} == {"order"}


def test_rejections_cross_a_faulty_link():
    tests = [{"label": f"t{n}", "text": "[", "compare": "rejected"} for n in range(3000)]
    done = run(PARSER, [*tests, *VALID], "--failure-model", "(42, 10, 10)")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {result["outcome"] for result in results_of("run")} == {"pass"}
    assert Record(Path("run")).notes("fault")


def test_ddt_output_verifies_as_the_run_did():
    tests = {"open": "[", "strict": "[", "nan": "[NaN]", "dies": "exit"}
    wanted = [
        {"label": "open", "compare": "rejected"},
        {"label": "strict", "verify": []},
        *({"label": label, "compare": "error"} for label in ("nan", "dies")),
    ]
    data = Path("testData/icu76")
    data.mkdir(parents=True)
    (data / "json_test.json").write_text(json.dumps({"tests": [{"label": k, "text": v} for k, v in tests.items()]}))
    (data / "json_verify.json").write_text(json.dumps({"verifications": wanted}))
    code = PARSER.replace("json.loads(", 'exit(3) if t["text"] == "exit" else json.loads(')
    cli("--exec", executor(code), "--test_type", "json", "--icu_version", "icu76", "--file_base", ".")
    [output] = Path("testOutput").rglob("*.json")
    assert all(reply["error"] for reply in json.loads(output.read_text())["tests"])
    cli("verify", output, "--out", "run")
    assert outcomes_of("run") == {"open": "pass", "strict": "fail", "nan": "error", "dies": "error"}
