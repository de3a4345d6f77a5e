import pytest

from testdriver.core.replies import judge, rejection_in
from testdriver.core.results import MISSING, Case


@pytest.mark.parametrize(
    ("compare", "expected", "reply", "outcome"),
    [
        ("rejected", MISSING, {"rejected": "bad key"}, "pass"),
        ("rejected", True, {"rejected": True}, "pass"),
        ("rejected", True, {"error": "KeyError: 'tmol'"}, "error"),
        ("rejected", True, {"rejected": "bad key", "error": "and then it broke"}, "error"),
        ("rejected", True, {"result": True}, "fail"),
        ("rejected", True, {"result": 1, "rejected": False}, "fail"),
        ("rejected", True, {"result": 1, "rejected": {}}, "fail"),
        ("rejected", True, {"rejected": 0}, "error"),
        ("rejected", "E1", {"rejected": "E1", "error_detail": "line 3"}, "pass"),
        ("rejected", "E1", {"rejected": "E10"}, "fail"),
        ("rejected", "E1", {"rejected": True}, "fail"),
        ("error", "range", {"rejected": "out of range"}, "pass"),
        ("error", "range", {"rejected": "syntax"}, "fail"),
        (None, 1, {"rejected": "bad key"}, "fail"),
        (None, 1, {"result": 1, "rejected": "bad key"}, "fail"),
    ],
)
def test_a_rejection(compare, expected, reply, outcome):
    assert judge(Case("a", {}, expected, compare), reply).outcome == outcome


@pytest.mark.parametrize("nothing", [0, 0.0, [], {}, False, None, ""])
def test_an_empty_unsupported_excuses_no_wrong_result(nothing):
    assert judge(Case("a", {}, 1), {"result": 2, "unsupported": nothing}).outcome == "fail"


@pytest.mark.parametrize("nothing", [0, []])
def test_an_empty_error_is_not_the_expected_error(nothing):
    assert judge(Case("a", {}, True, "error"), {"result": 2, "error": nothing}).outcome == "fail"


def test_a_copied_input_field_is_no_rejection():
    reply = {"rejected": "yes", "result": 1}
    assert judge(Case("a", {"rejected": "yes"}, 1), reply).outcome == "pass"
    assert judge(Case("a", {"rejected": "yes"}, True, "rejected"), reply).outcome == "fail"


@pytest.mark.parametrize(
    ("case", "error", "outcome"),
    [
        (Case("a", {}, "E1", "rejected"), "E1", "pass"),
        (Case("a", {}, "E1", "rejected"), "E10", "fail"),
        (Case("a", {}, True, "rejected"), "Unknown test type", "error"),
        (Case("a", {}, 1), "E1", "fail"),
    ],
)
def test_errors_as_rejections(case, error, outcome):
    assert judge(case, {"error": error}, errors_are_rejections=True).outcome == outcome


def test_an_unverified_rejection_is_kept_and_does_not_pass():
    verdict = judge(Case("a", {}, True, "rejected"), {"rejected": "E1"}, verify=False)
    assert (verdict.outcome, rejection_in(verdict)) == ("inconclusive", "E1")
