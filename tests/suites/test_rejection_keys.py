"""`may_reject_if` and `reject_code`, in a suite's table and in an executor's."""

import pytest
from support import cli, cli_here, outcomes_of
from support.declared import doubts, read, refusal, write

from testdriver.core.replies import judge
from testdriver.core.results import Case
from testdriver.reports.difference import difference, difference_text

TABLE = 'label = "{name}"\nexpect = "out"\n'
REPLIES = {
    "right": {"result": "<hr>"},
    "wrong": {"result": "<p>"},
    "E1": {"rejected": "E1"},
    "7": {"rejected": 7},
    "error": {"error": "E1"},
    "crash": {"crashed": "E1"},
}


def passing(case, suite_compare=None):
    case = Case(case.label, case.input, case.expected, case.compare or suite_compare)
    return {name for name, reply in REPLIES.items() if judge(case, reply).outcome == "pass"}


def test_a_marked_test_passes_with_its_result_or_a_rejection():
    records = [
        {"name": "plain", "in": 1, "out": "<hr />", "may": False},
        {"name": "may", "in": 2, "out": "<hr />", "may": True},
        {"name": "choices", "in": 3, "outs": ["<hr />", "<br>"], "may": True},
        {"name": "open", "in": 4, "may": True},
        {"name": "must", "in": 5, "may": True, "must": True},
    ]
    keys = 'compare = "html"\nexpect_one_of = "outs"\nmay_reject_if = "may"\nreject_if = "must"'
    cases = read("t.json", records, TABLE + keys)
    assert {label: passing(case, "html") for label, case in cases.items()} == {
        "plain": {"right"},
        "may": {"right", "E1", "7"},
        "choices": {"right", "E1", "7"},
        "open": {"right", "wrong", "E1", "7"},
        "must": {"E1", "7"},
    }
    assert cases["may"].input.keys() == {"name", "in"}


def test_a_code_asks_for_that_rejection():
    records = [
        {"name": "valid", "in": 1, "out": "<hr>"},
        {"name": "text", "in": 2, "error": {"type": "E1"}},
        {"name": "number", "in": 3, "error": {"type": 7}},
        {"name": "either", "in": 4, "out": "<hr>", "error": {"type": "E1"}, "may": True},
    ]
    cases = read("t.json", records, TABLE + 'reject_code = "error.type"\nmay_reject_if = "may"')
    assert [passing(case) for case in cases.values()] == [{"right"}, {"E1"}, {"7"}, {"right", "E1"}]
    assert cases["text"].input.keys() == {"name", "in"}
    assert 'reject_code = "error.code"' in refusal("t.json", records, TABLE + 'reject_code = "error"')


def test_with_reject_if_a_valid_row_may_have_a_code():
    rows = "name,in,out,status\na,1,<hr>,OK\nb,2,,E1\n"
    cases = read("t.csv", rows, TABLE + 'reject_code = "status"\nreject_if = \'status is not "OK"\'')
    assert [passing(case) for case in cases.values()] == [{"right"}, {"E1"}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('reject_code = "cdoe"', "no record has the field 'cdoe'"),
        ('may_reject_if = "mya"', "no record has the field 'mya'"),
        ("may_reject_if = 'level is \"may\"'", "`may_reject_if` marks no record"),
        ('may_reject_if = "level"', '`may_reject_if` cannot tell whether "must" marks'),
    ],
)
def test_a_slip_in_these_keys_is_a_doubt(line, cause):
    files = {"t.json": [{"name": "a", "in": 1, "out": 1, "level": "must"}]}
    assert cause in "".join(doubts(f'files = "t.json"\n{TABLE}{line}', files))


@pytest.mark.parametrize(
    ("place", "reply", "outcome"),
    [
        ("", {"rejected": "E1", "error_detail": "why"}, "pass"),
        ("", {"rejected": "Error", "error_detail": "E1"}, "fail"),
        (r"\[(E\d+)\]", {"rejected": "Error", "error_detail": "bad [E1] here"}, "pass"),
        (r"\[(E\d+)\]", {"rejected": "bad [E12] here"}, "fail"),
        ("error.code", {"rejected": "400", "error_detail": '{"error": {"code": "E1"}}'}, "pass"),
        ("code", {"rejected": {"code": "E1"}}, "pass"),
        ("code", {"rejected": "E1", "error_detail": "the host has found it"}, "pass"),
        ("code", {"rejected": '{"code": "E2"}'}, "fail"),
        ("code", {"error": '{"code": "E1"}'}, "error"),
    ],
)
def test_the_executor_says_where_its_code_is(place, reply, outcome):
    assert judge(Case("t", {}, "E1", "rejected"), reply, reject_code=place).outcome == outcome


def test_a_report_says_that_a_rejection_would_pass():
    assert difference_text(difference(1, 2, {"may_reject": True}))[0] == "expected 1, or a rejection"


def test_a_pattern_needs_one_group():
    write({"testdriver.toml": '[executors.p]\neach = "p"\nreject_code = "(a)(b)"'})
    done = cli_here("run")
    assert "testdriver.toml:3" in done.stderr
    assert "has one group" in done.stderr


REFUSING = """[suites.s]
files = "t.json"
label = "{name}"
input = "text"
expect = "out"
reject_code = "code"

[executors.command]
each = ["sh", "-c", 'read text; [ $text = ok ] || { echo "error $text: no" >&2; exit 1; }; printf ok']
reject = [1]
reject_code = 'error (E\\d)'

[executors.same]
python = "text"

[executors.both]
chain = ["command", "same"]
between = "text"
"""


@pytest.mark.slow
def test_a_commands_code_is_found_in_a_run_a_chain_and_a_repro():
    records = [
        {"name": "valid", "text": "ok", "out": "ok"},
        {"name": "right", "text": "E1", "code": "E1"},
        {"name": "other", "text": "E2", "code": "E1"},
    ]
    write({"testdriver.toml": REFUSING, "t.json": records})
    for executor in ("both", "command"):
        assert cli("run", "--exec", executor, "--out", "run").returncode == 1
        assert outcomes_of("run") == {"valid": "pass", "right": "pass", "other": "fail"}
    shown = cli("repro", "run", "other")
    assert "E2" in shown.stdout
    assert "another answer" not in shown.stdout + shown.stderr
