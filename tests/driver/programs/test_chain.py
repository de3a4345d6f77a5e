import time
from pathlib import Path

import pytest
from support.programs import assert_all_pass, outcomes, results_for, run_project, version_in
from support.scripted import scripted

from testdriver.core.errors import UserError

CHAIN = 'chain = ["writer", "reader"]\n'
SCRIPTS = CHAIN + '[executors.writer]\neach = "sh"\nreject = 1\n[executors.reader]\neach = "sh"\nreject = 1'


def test_the_second_reads_what_the_first_wrote():
    tables = """
    [executors.writer]
    call = "python:json:dumps"
    args = "value"
    [executors.reader]
    each = "cat {text:file}"
    stdout = "json"
    """
    run = assert_all_pass(CHAIN + tables, {str(n): {"value": [n], "text": "own", "verify": [n]} for n in range(30)})
    assert [own["platform"] for own in version_in(run)["chain"]] == ["Python", "cat"]


def test_the_driver_does_not_pause_after_each_reply(monkeypatch):
    pauses, sleep = [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: pauses.append(sleep(seconds)))
    tables = '[executors.writer]\npython = "text"\n[executors.reader]\npython = "input"'
    assert_all_pass(CHAIN + tables, {str(n): {"text": n, "verify": n} for n in range(5000)})
    assert len(pauses) < 1000


READS_TEXT = "from testdriver.executor import serve\nserve(lambda test: test['text'] * test.get('times', 1))"
READERS = {
    "protocol": 'command = "python3 reader.py"',
    "by name": 'call = "python:lib:read"',
    "second word": 'each = "python3 lib.py {times} {text}"',
}
TWICE = {"a": {"text": "x", "times": 2, "verify": "xx"}}


def chain_to(reader, writer, between=""):
    Path("reader.py").write_text(READS_TEXT)
    Path("lib.py").write_text(
        "import sys\ndef read(text, times=1): return text * times\nif sys.argv[1:]: print(end=sys.argv[2] * 2)"
    )
    return f"{CHAIN}{between}\n[executors.writer]\neach = '{writer}'\n[executors.reader]\n{READERS[reader]}"


@pytest.mark.parametrize(("reader", "outcome"), [("protocol", "error"), ("by name", "fail")])
def test_the_reader_cannot_pass_on_the_tests_own_input(reader, outcome):
    assert outcomes(results_for(chain_to(reader, "echo GARBAGE"), TWICE)) == {"a": outcome}


def test_a_reader_of_several_fields_must_be_told_which_gets_the_result():
    with pytest.raises(UserError, match='between = "times"'):
        run_project(chain_to("second word", "echo GARBAGE"), TWICE)


@pytest.mark.parametrize("reader", ["protocol", "second word"])
def test_between_names_the_field_and_lets_the_others_through(reader):
    assert_all_pass(chain_to(reader, "printf {text}", 'between = "text"'), TWICE)
    assert outcomes(results_for(chain_to(reader, "echo GARBAGE", 'between = "text"'), TWICE)) == {"a": "fail"}


def test_a_misspelt_between_is_not_green():
    assert run_project(chain_to("protocol", "echo GARBAGE", 'between = "txet"'), TWICE).exit_status == 2
    with pytest.raises(UserError, match="names no such field"):
        run_project(chain_to("second word", "echo GARBAGE", 'between = "txet"'), TWICE)


def test_lists_put_each_writer_before_each_reader():
    tables = "".join(f'[executors.{name}]\neach = "sed s/$/{name}/"\n' for name in "abxy")
    run = run_project(f'chain = [["a", "b"], ["x", "y"]]\n{tables}', {"t": {"input": "-", "verify": "-ax"}})
    actuals = {result["executor"]: result["actual"] for result in run.results()}
    assert actuals == {"it.a.x": "-ax", "it.a.y": "-ay", "it.b.x": "-bx", "it.b.y": "-by"}


def test_only_the_first_can_reject_the_tests_input():
    scripts = {"first": "exit 1", "second": "echo exit 1", "first dies": "exit 2", "second dies": "echo exit 2"}
    results = results_for(SCRIPTS, {label: {"input": text, "compare": "rejected"} for label, text in scripts.items()})
    assert outcomes(results) == {"first": "pass", "second": "error", "first dies": "crash", "second dies": "crash"}
    assert results["second"]["reason"] == "reader cannot read what writer wrote: exit status 1"
    assert results["second"]["details"]["reply"]["between"] == "exit 1\n"


@pytest.mark.slow
@pytest.mark.parametrize("order", [CHAIN, 'chain = ["reader", "writer"]\n'])
def test_a_warm_process_that_dies_costs_one_test(order):
    Path("lib.py").write_text("import os\ndef f(text): return os._exit(3) if text == '2' else text")
    tables = order + '[executors.writer]\ncall = "python:lib:f"\n[executors.reader]\neach = "cat"'
    results = results_for(tables, {text: {"input": text, "verify": text} for text in "123"})
    assert outcomes(results) == {"1": "pass", "2": "crash", "3": "pass"}


def test_each_keeps_its_own_folder_and_set_up():
    Path("sub").mkdir()
    tables = f"""
    [executors.writer]
    command = "{scripted()}"
    [executors.reader]
    each = "cat made -"
    folder = "sub"
    setup = "printf 'set up: ' > made"
    """
    assert_all_pass(CHAIN + tables, {"a": {"say": "x", "verify": "set up: x"}})
