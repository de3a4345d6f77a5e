"""DDT's files are read a piece at a time. With tiny pieces, cuts fall everywhere."""

import json
import random

import pytest

from testdriver.core.errors import UserError
from testdriver.suites import ddt, ddt_document, spool

TESTS = [
    {"label": f"t{n}", "text": ['},{"label":"x"},', "é", "]}"][n % 3], "parts": [{"a": 1}, {"b": {}}][: n % 5]}
    for n in range(120)
]
VERIFICATIONS = [{"label": f"t{n}", "verify": n} for n in range(120)]


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch):
    monkeypatch.setattr(ddt_document, "_PIECE_BYTES", 400)
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 300)


def read(folder, tests, verifications=VERIFICATIONS):
    (folder / "demo_test.json").write_text(tests, encoding="utf-8")
    (folder / "demo_verify.json").write_text(json.dumps({"verifications": verifications}), encoding="utf-8")
    return list(ddt.source_of(folder / "demo_test.json").read())[-1]


def contents(suite):
    lines = [pair for block in suite.blocks for pair in zip(block.requests(), block.expected(), strict=True)]
    return [(json.loads(request), json.loads(expected)["result"]) for request, expected in lines]


@pytest.mark.parametrize("indent", [None, 1, "\t"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_every_test_gets_its_own_expectation(tmp_path, indent, shuffled):
    verifications = random.Random(1).sample(VERIFICATIONS, 120) if shuffled else VERIFICATIONS
    document = {"tests": TESTS, "others": [{"label": "no"}] * 50, "description": "after the list"}
    suite = read(tmp_path, "\ufeff" + json.dumps(document, indent=indent), verifications)
    assert contents(suite) == [(test | {"test_type": "demo"}, n) for n, test in enumerate(TESTS)]
    assert len(suite.blocks) > 10
    assert suite.info.as_json()["description"] == "after the list"


def test_a_nested_list_of_the_same_name_is_not_taken(tmp_path):
    suite = read(tmp_path, json.dumps({"about": {"tests": TESTS}, "tests": TESTS[:2]}), VERIFICATIONS[:2])
    assert suite.labels() == ["t0", "t1"]


def test_a_mistake_between_pieces_is_named_by_its_line(tmp_path):
    lines = [json.dumps(test) + "," for test in TESTS]
    lines[70] += ","
    with pytest.raises(UserError, match=r"demo_test.json:72: invalid JSON"):
        read(tmp_path, "\n".join(['{"tests":[', *lines, '{"label":"z"}]}']))


def test_a_label_that_is_verified_again_much_later_is_refused(tmp_path):
    with pytest.raises(UserError, match='duplicate label "t0" in verification number 121'):
        read(tmp_path, json.dumps({"tests": TESTS}), [*VERIFICATIONS, {"label": "t0", "verify": 9}])


def with_entry(entry):
    return [*VERIFICATIONS[:77], *([entry] if entry else []), *VERIFICATIONS[78:]]


def test_one_entry_among_similar_ones_keeps_its_comparison(tmp_path):
    entry = {"label": "t77", "verify": "a", "compare": "normalized"}
    suite = read(tmp_path, json.dumps({"tests": TESTS}), with_entry(entry))
    lines = [json.loads(line) for block in suite.blocks for line in block.expected()]
    assert [line["label"] for line in lines if "compare" in line] == ["t77"]
    assert not suite.info.warning


@pytest.mark.parametrize("entry", [None, {"label": "t77"}, {"label": "t77", "verfy": 77}])
def test_one_test_among_similar_ones_has_no_expectation(tmp_path, entry):
    suite = read(tmp_path, json.dumps({"tests": TESTS}), with_entry(entry))
    assert 'test number 78: test "t77" has no expectation' in suite.unverifiable


@pytest.mark.parametrize("label", ["t76", "t3"])
def test_a_label_repeats_among_similar_tests(tmp_path, label):
    tests = [*TESTS[:77], TESTS[77] | {"label": label}, *TESTS[78:]]
    with pytest.raises(UserError, match=f'test number 78: duplicate label "{label}"'):
        read(tmp_path, json.dumps({"tests": tests}))
