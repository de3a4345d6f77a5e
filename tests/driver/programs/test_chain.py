from pathlib import Path

import pytest
from support.programs import assert_all_pass, outcomes, results_for, run_project, version_in
from support.scripted import scripted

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
