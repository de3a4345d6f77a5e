"""Values that a suite must pass on unchanged, or refuse."""

import json
from pathlib import Path

import pytest
from support import write_suite

from testdriver.core.errors import UserError
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite

BY_RELATION = {"kind": "ordering", "relation_field": "op"}
# More than a block, so that the last test meets the shortcut for similar tests.
MANY = 12_000


def loaded(path):
    (sources,) = find_suites([Path(path)]).values()
    return load_suite(sources)


@pytest.mark.parametrize("before", [0, MANY])
def test_negative_zero_is_sent_as_it_was_written(before):
    lines = [f'{{"label":"t{n}","x":1,"padding":"{"p" * 60}","verify":1}}\n' for n in range(before)]
    Path("s.jsonl").write_text("".join(lines) + '{"label":"z","x":[-0, 0,-0.0,"-0,",1.10,-0 ],"verify":1}\n')
    assert b'"x":[-0,0,-0.0,"-0,",1.10,-0]' in loaded("s.jsonl").blocks[-1].requests()[-1]


def test_negative_zero_in_a_ddt_file():
    Path("s_test.json").write_text('{"tests": [{"label": "z", "x": -0\n}]}')
    assert b'"x":-0,' in loaded("s_test.json").blocks[0].requests()[0]


def test_negative_zero_keeps_its_sign_beside_a_lone_surrogate():
    Path("s.jsonl").write_text('{"label":"z","x":-0,"text":"\\ud800","verify":1}\n')
    assert b'"x":-0' in loaded("s.jsonl").blocks[0].requests()[0]


@pytest.mark.parametrize(("before", "relation"), [(MANY, "lt"), (0, "<>"), (0, ""), (0, None), (0, 1)])
def test_an_unknown_relation_is_bad_data(before, relation):
    sound = [{"label": f"t{n}", "op": ">=", "padding": "p" * 60, "verify": True} for n in range(before)]
    write_suite(
        "s.jsonl", [{"suite": {"compare": BY_RELATION}}, *sound, {"label": "z", "op": relation, "verify": True}]
    )
    with pytest.raises(UserError, match=f's.jsonl:{before + 2}: test "z": unknown relation {json.dumps(relation)}'):
        loaded("s.jsonl")


def test_a_relation_is_checked_by_the_comparison_of_its_own_test():
    test = {"label": "z", "op": "lt", "verify": True}
    write_suite("s.jsonl", [{"suite": {"compare": BY_RELATION}}, test | {"compare": "exact"}])
    assert loaded("s.jsonl").total == 1
    write_suite("s.jsonl", [test | {"compare": BY_RELATION}])
    with pytest.raises(UserError, match="unknown relation"):
        loaded("s.jsonl")


def test_a_test_that_must_be_rejected_needs_no_verify_and_takes_no_other_value():
    write_suite("s.jsonl", [{"suite": {"compare": "rejected"}}, {"label": "a"}])
    assert not loaded("s.jsonl").unverifiable
    write_suite("s.jsonl", [{"suite": {"compare": "rejected"}}, {"label": "a", "verify": False}])
    with pytest.raises(UserError, match="takes true, or a code"):
        loaded("s.jsonl")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.jsonl", '{"suite":{"compare":"accepted"}}\n{"label":"z","verfy":1}\n'),
        ("s_test.json", '{"compare":"accepted","tests":[{"label":"z"}]}'),
    ],
)
def test_a_header_cannot_make_a_lost_expectation_pass_as_accepted(name, text):
    Path(name).write_text(text)
    assert "has no expectation" in loaded(name).unverifiable


def test_a_test_may_itself_ask_only_to_be_accepted():
    Path("s.jsonl").write_text('{"label":"z","compare":"accepted"}\n')
    assert not loaded("s.jsonl").unverifiable
