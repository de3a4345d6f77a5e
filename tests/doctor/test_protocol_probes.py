import shlex
import sys

import pytest
from support import cli, write_suite
from support.doctor import faults_in, faulty, findings_of

pytestmark = pytest.mark.slow

PROBES = [
    "version",
    "reply",
    "flushing",
    "several_tests",
    "blank_lines",
    "unknown_type",
    "malformed_input",
    "non_ascii",
    "line_separators",
    "long_lines",
    "exit",
    "eof",
    "order",
]
# The fault, the only probe that may find it, what that probe says, and a line that it must have sent.
FAULTS = [
    ("version_unknown", "version", "no JSON object", "#VERSION"),
    ("version_unterminated", "version", "ends in a newline", "#VERSION"),
    ("version_indented", "version", "not one line", "#VERSION"),
    ("version_incomplete", "version", "platformVersion", "#VERSION"),
    ("drops_label", "reply", "has no label", "doctor-1"),
    ("misnames_result", "reply", "no 'result'", "doctor-1"),
    ("buffers", "flushing", "while the input stays open", "doctor-1"),
    ("skips_a_test", "several_tests", "doctor-4 gets no reply", "doctor-4"),
    ("repeats", "several_tests", "more replies than tests", "doctor-4"),
    ("no_newline", "several_tests", "share a line", "doctor-4"),
    ("blank_ends", "blank_lines", "after a blank line gets no reply", "doctor-1"),
    ("blank_answered", "blank_lines", "a blank line gets a reply", "doctor-1"),
    ("unknown_type_kills", "unknown_type", "no reply with its label", "no_such_type"),
    ("unknown_type_ends", "unknown_type", "the test after", "no_such_type"),
    ("unknown_type_unlabelled", "unknown_type", "no reply with its label", "no_such_type"),
    ("dies_of_a_list", "malformed_input", "after the line []", "[]"),
    ("mangles_astral", "non_ascii", "sent as \\u escapes", "\\ud83d\\ude00"),
    ("latin_1", "non_ascii", "sent as UTF-8", "漢"),
    ("splitlines", "line_separators", "sent as UTF-8", "\u2028"),
    ("short_buffer", "long_lines", "1 MiB", "more characters"),
    ("ignores_exit", "exit", "still runs", "#EXIT"),
    ("fails_at_exit", "exit", "fails at #EXIT", "#EXIT"),
    ("loses_last_reply", "exit", "before it has answered doctor-3", "#EXIT"),
    ("spins_at_eof", "eof", "still runs", "(end of input)"),
    ("fails_at_eof", "eof", "fails at the end of input", "(end of input)"),
]


@pytest.fixture(autouse=True)
def suite(own_folder):
    write_suite("demo.jsonl", [{"label": "only", "say": "hi", "verify": "hi"}])


def examine(fault):
    return findings_of(faulty(fault), "--data", "demo.jsonl", "--timeout", 4)


def test_a_sound_executor_passes_every_probe():
    assert [(finding["probe"], finding["status"]) for finding in examine("none")] == [(name, "ok") for name in PROBES]


@pytest.mark.parametrize(("fault", "probe", "problem", "sent"), FAULTS, ids=[row[0] for row in FAULTS])
def test_a_fault_is_found_by_its_probe_and_by_no_other(fault, probe, problem, sent):
    findings = examine(fault)
    [found] = faults_in(findings)
    assert found["probe"] == probe
    assert problem in found["summary"]
    assert any(sent in line for line in found["sent"])
    assert found["mend"]
    assert [finding["probe"] for finding in findings] == PROBES


def test_an_executor_may_exit_after_one_test():
    findings = {finding["probe"]: finding for finding in examine("one_shot")}
    assert not faults_in(findings.values())
    assert "exits after one test" in findings["several_tests"]["summary"]
    assert findings["order"]["status"] == "skipped"


def test_a_finding_shows_both_sides_and_keeps_the_executors_text_inert():
    done = cli("doctor", "--exec", faulty("unknown_type_kills"), "--data", "demo.jsonl")
    assert done.returncode == 1
    assert (
        "fault   unknown_type     a test of an unknown type gets no reply with its label\n"
        '        sent      {"label":"doctor-1","test_type":"no_such_type"}\n'
        '                  {"label":"doctor-2","say":"hi","test_type":"demo"}\n'
        "        received  (nothing)\n"
        "        stderr    no such type <U+001B>[2J\n"
        "        process   exited with status 1\n"
        "        mend      For a test_type"
    ) in done.stdout
    assert done.stdout.endswith("\n1 fault, 12 ok, 0 skipped\n")


def test_the_protocol_is_probed_without_a_suite():
    statuses = {finding["probe"]: finding["status"] for finding in findings_of(faulty("blank_answered"))}
    assert statuses == dict.fromkeys(PROBES, "ok") | {"blank_lines": "fault", "order": "skipped"}


@pytest.mark.parametrize("command", ["./no-such-program", shlex.join([sys.executable, "no-such-program"])])
def test_an_executor_that_cannot_start_is_an_error(command):
    done = cli("doctor", "--exec", command, "--data", "demo.jsonl")
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot start" in done.stderr
    assert "no-such-program" in done.stderr.split("\n")[1]


def test_an_executor_that_only_chokes_on_its_input_gets_findings():
    naive = shlex.join([sys.executable, "-SEc", "import json, sys; json.loads(sys.stdin.readline())['absent']"])
    found = faults_in(findings_of(naive, "--data", "demo.jsonl"))
    assert [finding["probe"] for finding in found] == ["version", "reply"]
    assert found[1]["stderr"][-1] == "KeyError: 'absent'"


def test_an_executor_behind_a_websocket_is_spared_the_end_of_input():
    bridge = """
import os, subprocess, sys, threading
from websockets.sync.client import connect
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
with connect(os.environ["TESTDRIVER_URL"], proxy=None, max_size=None) as socket:
    def forward():
        for line in socket:
            print(line, file=open(child.stdin.fileno(), "w", encoding="utf-8", closefd=False), flush=True)
    threading.Thread(target=forward, daemon=True).start()
    for line in child.stdout:
        socket.send(line.decode().strip())
"""
    findings = findings_of(f"ws:{shlex.join([sys.executable, '-c', bridge])} {faulty('none')}", "--timeout", 60)
    assert [finding["probe"] for finding in findings if finding["status"] != "ok"] == ["eof", "order"]
    assert not faults_in(findings)
