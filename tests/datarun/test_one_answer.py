"""One and the same answer to every input is no evidence: it is not written, and it does not pass."""

from pathlib import Path

import pytest
from support import cli, write_suite
from support.declared import write
from support.golden import TREE, changes_by, project, run

pytestmark = pytest.mark.slow

DOUBT = "nothing shows that it reads them"
GOOD = {"t/a.sh": "echo 1", "t/a.out": "1\n", "t/deep/b-2.sh": "echo 2", "t/deep/b-2.out": "2\n"}
GOOD |= {"t/c.sh": "echo no >&2; exit 3", "t/c.out": "", "t/c.err": "no\n", "t/c.status": "3\n"}
DEEP = TREE.replace("t/*", "t/**/*")
BROKEN = {
    "a flag": "echo unrecognized argument >&2; exit 1",
    "the path": 'echo "unexpected $1" >&2; exit 1',
    "the whole path": 'echo "cannot open $PWD/$1" >&2; exit 1',
    "the name": 'echo "$(basename "$1" .sh): no such command"; exit 2',
    "the time": 'echo "12:00:00.$$ no config" >&2; exit 1',
    "usage": "echo 'prog [options] file'",
    "usage with the path": 'echo "try: prog run $1"',
    "silence": "true",
}


def with_program(script, files, suite=DEEP, more=""):
    project(files | {"prog": script}, suite, 'each = "sh prog {input:path}"\n' + more)


def failing(names, message):
    parts = {"sh": f"echo {message} >&2; exit 1", "out": "", "err": f"{message}\n", "status": "1"}
    return {
        f"t/{name}.{suffix}": f"{text} # {name}" if suffix == "sh" else text
        for name in names
        for suffix, text in parts.items()
    }


@pytest.mark.parametrize("selection", [(), ("--label", "t/a")])
@pytest.mark.parametrize("slip", BROKEN)
def test_update_writes_nothing(slip, selection):
    with_program(BROKEN[slip], GOOD)
    done, changes = changes_by("--update", *selection)
    assert (done.status, changes, DOUBT in done.text) == (1, {}, True), done.text


@pytest.mark.parametrize("slip", ["a flag", "the path", "usage"])
def test_new_tests_and_plain_expectations_are_not_written_either(slip):
    inputs = {name: text for name, text in GOOD.items() if name.endswith(".sh")}
    with_program(BROKEN[slip], inputs)
    assert changes_by("--update")[1] == {}
    with_program(BROKEN[slip], GOOD, 'cases = [{ input = "t/**/*.sh", expect = "{stem}.out" }]')
    assert changes_by("--update")[1] == {}


def test_a_test_with_a_flag_that_works_despite_the_slip_is_no_evidence():
    version = {"t/v.sh": "# ARGS: --version", "t/v.out": "1.0\n"}
    with_program('[ "$2" ] && echo 1.0 && exit; ' + BROKEN["a flag"], GOOD | version)
    assert changes_by("--update")[1] == {}


@pytest.mark.parametrize("selection", [(), ("--label", "t/a")])
@pytest.mark.parametrize(
    ("slip", "message"),
    [("a flag", "unrecognized argument"), ("the path", "unexpected t/{}.sh"), ("the whole path", "cannot open [..]")],
)
def test_files_that_expect_the_slip_do_not_pass(slip, message, selection):
    with_program(BROKEN[slip], failing("a", message.format("a")) | failing("b", message.format("b")))
    done = run(*selection)
    assert (done.status, DOUBT in done.text, set(done.outcomes.values())) == (2, True, {"pass"})


@pytest.mark.parametrize(
    ("script", "said", "status"), [("echo usage", "usage\n", 2), ('sh "$1" && echo ok', "ok\n", 0)]
)
def test_one_text_for_all_passes_only_if_nonsense_gets_another(script, said, status):
    with_program(script, {"t/a.sh": "true", "t/b.sh": ":", "t/a.out": said, "t/b.out": said})
    assert run().status == status


def test_a_silent_linter_is_in_no_doubt_and_its_last_warning_can_be_taken_away():
    with_program("echo >> started", {"t/a.sh": "1", "t/b.sh": "2", "t/a.out": "", "t/b.out": ""})
    assert (run().status, Path("started").read_text()) == (0, "\n\n")
    write({"t/a.out": "warning\n", "t/c.sh": "3"})
    changes = changes_by("--update")[1]
    assert (changes["t/a.out"], changes["t/c.out"]) == (b"", b"")


@pytest.mark.parametrize("other", [{"t/z.sh": "echo 1", "t/z.out": "1\n"}, failing("z", "other")])
def test_a_selection_of_tests_that_share_an_error_is_in_no_doubt(other):
    project(failing("ab", "no") | other)
    assert run("--label", "t/a", "t/b").status == 0
    write({"t/a.err": "old\n", "t/b.err": "older\n"})
    assert changes_by("--update", "--label", "t/a", "t/b")[1] == {"t/a.err": b"no\n", "t/b.err": b"no\n"}


def test_a_suite_with_one_error_is_settled_by_an_input_that_is_accepted():
    with_program('sh "$1"', failing("ab", "no"))
    assert 'valid_input = { input = "..." }' in run().text
    with_program('sh "$1"', {}, more='valid_input = { input = "true" }')
    assert run().status == 0


@pytest.mark.parametrize(
    ("script", "is_recorded"),
    [('echo "unexpected $1" >&2; exit 1', False), ("echo usage", False), ('[ "$1" -gt 0 ] && echo valid', True)],
)
def test_record_takes_no_single_answer(script, is_recorded):
    write({"prog": script})
    write_suite("n.jsonl", [{"label": "a", "input": "1"}, {"label": "b", "input": "2"}])
    done = cli("record", "--each", "sh prog {input}", "--reject", "1", "--data", "n.jsonl")
    assert (done.returncode == 0, Path("recorded").exists(), DOUBT not in done.stderr) == (is_recorded,) * 3


def test_a_function_that_returns_one_value_does_not_replace_different_expectations():
    write({"lib.py": "def f(n): return 0"})
    write_suite("n.jsonl", [{"label": str(n), "n": n, "verify": n} for n in (1, 2)])
    done, changes = changes_by("--update", "--call", "python:lib.py:f", "--data", "n.jsonl")
    assert (DOUBT in done.text, "n.jsonl" in changes) == (True, False)


STORE = "import sqlite3; db = sqlite3.connect(':memory:')"
SCRIPT = """statement ok
CREATE TABLE t(a)

statement ok
INSERT INTO t VALUES (5)

statement error
INSERT INTO nowhere VALUES (1)

query I
SELECT a FROM t
{}
query I
SELECT count(*) FROM t
{}"""


def with_script(results, call):
    script = SCRIPT.format(*(f"----\n{result}\n" if result else "" for result in results))
    executor = f'once = "{STORE}"\npython = "{call}"\nrejects = "sqlite3.Error"'
    project({"a.slt": script}, 'files = "a.slt"', executor)


@pytest.mark.parametrize(
    ("call", "results"),
    [
        ("db.execute(sql).fetchall()[1:]", (5, 1)),
        ("[[db.execute(sql).rowcount]]", (5, 1)),
        ("[[db.execute(sql).arraysize]]", (None, None)),
    ],
)
def test_a_slip_in_a_call_does_not_update_a_script(call, results):
    with_script(results, call)
    done, changes = changes_by("--update")
    assert (DOUBT in done.text, changes) == (True, {}), done.text


@pytest.mark.parametrize("results", [(6, 2), (None, None)])
def test_a_right_call_updates_a_script(results):
    with_script(results, "db.execute(sql).fetchall()")
    assert changes_by("--update")[1] == {"a.slt": SCRIPT.format("----\n5\n", "----\n1\n").encode()}


def with_stories(call, sizes):
    steps = [{"story": "fill", "item": str(n)} | ({"out": size} if size else {}) for n, size in enumerate(sizes)]
    steps = [{"story": "fill", "item": "", "first": True}, *steps, {"story": "other", "item": "", "first": True}]
    suite = 'files = "c.json"\nsequence = "{story}"\nsetup = "first"\ninput = "item"\nexpect = "out"'
    project({"c.json": steps}, suite, f'once = "cart = []"\npython = "{call}"')


@pytest.mark.parametrize(
    ("call", "sizes"),
    [("cart.append(item)", (2, 3)), ("cart.append(item)", (None, None)), ("len(item)", (2, 3))],
)
def test_a_slip_in_a_call_does_not_update_stories(call, sizes):
    with_stories(call, sizes)
    done, changes = changes_by("--update")
    assert (DOUBT in done.text, changes) == (True, {}), done.text


def test_one_selected_step_of_a_story_is_updated():
    with_stories("cart.append(item) or len(cart)", (7, 8))
    assert b'"out": 2}' in changes_by("--update", "--label", "fill/2")[1]["c.json"]


@pytest.mark.parametrize(
    ("call", "results"), [("int(text); return None", (1, 2)), ("int(text) > 0", (True, False, False))]
)
def test_a_refusal_is_no_evidence_that_a_call_returns_its_result(call, results):
    tests = [{"text": str(n), "out": result} for n, result in enumerate(results, 1)]
    suite = 'files = "c.json"\ninput = "text"\nexpect = "out"\nreject_if = "bad"'
    project({"c.json": [*tests, {"text": "x", "bad": True}]}, suite, f'python = "{call}"\nrejects = "ValueError"')
    done, changes = changes_by("--update")
    assert (DOUBT in done.text, changes) == (True, {}), done.text


def test_a_command_that_only_checks_its_inputs_does_not_empty_their_outputs():
    with_program('sh "$1" > /dev/null', GOOD)
    done, changes = changes_by("--update")
    assert (DOUBT in done.text, changes) == (True, {}), done.text
