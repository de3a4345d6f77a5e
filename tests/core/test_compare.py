import pytest

from testdriver.core.compare import check_declaration, check_expectation
from testdriver.core.replies import judge
from testdriver.core.results import Case

NEAR = {"kind": "tolerance", "abs": 0.1}
BY_RELATION = {"kind": "ordering", "relation_field": "relation"}


@pytest.mark.parametrize(
    ("compare", "expected", "right", "wrong"),
    [
        (None, 1, 1.0, True),
        ("exact", {"a": [1], "b": None}, {"b": None, "a": [1]}, {"a": [True], "b": None}),
        (NEAR, 1.0, 1.1, 1.11),
        (NEAR, {"a": [1, "x"]}, {"a": [0.95, "x"]}, {"a": [0.95, "y"]}),
        ({"kind": "tolerance", "rel": 0.01}, 200, 202, 203),
        ("normalized", ["é", 1], ["e\u0301", 1], ["e", 1]),
        ({"kind": "normalized", "form": "NFKC"}, "ﬁ", "fi", "f"),
        ("unordered", [1, 1, 2], [2, 1, 1], [2, 2, 1]),
        ("unordered", [1], [1], [1, 1]),
        ("regex", "a+", "aaa", "aab"),
        ("one_of", [1, "a"], "a", True),
        ("ordering", True, -1, 1),
        ("ordering", -1, -1, 0),
        (BY_RELATION, True, 1, 0),
    ],
)
def test_a_comparison_tells_right_from_wrong(compare, expected, right, wrong):
    case = Case("a", {"relation": ">"}, expected, compare)
    assert [judge(case, {"result": result}).outcome for result in (right, wrong)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("case", "reply", "outcome"),
    [
        (Case("a", {}, 1), {"result": 1, "error": "broke"}, "error"),
        (Case("a", {}, 1), {"result": 1, "error": ""}, "pass"),
        (Case("a", {}, 1), {"result": 2, "unsupported": "no"}, "unsupported"),
        (Case("a", {}, None), {}, "error"),
        (Case("a", {}, "range", "error"), {"error": "out of range"}, "pass"),
        (Case("a", {}, "range", "error"), {"error": "syntax"}, "fail"),
        (Case("a", {}, True, "error"), {"result": True}, "fail"),
        (Case("a", {}, True, "error"), {"error": "Unknown test type"}, "error"),
    ],
)
def test_errors_and_unsupported(case, reply, outcome):
    assert judge(case, reply).outcome == outcome


@pytest.mark.parametrize(("says", "outcome"), [(True, "pass"), (False, "fail"), ("why", "fail"), (1, "error")])
def test_a_custom_verifier_decides(says, outcome):
    assert judge(Case("a", {}, 1), {"result": 2}, lambda *_: says).outcome == outcome


def test_a_verifier_that_raises_passes_nothing():
    assert judge(Case("a", {}, 1), {"result": 1}, lambda *_: 1 / 0).outcome == "error"


def test_without_verifying_nothing_passes():
    assert judge(Case("a", {}, 1), {"result": 1}, verify=False).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ("nearly", "unknown comparison"),
        ({"kind": "exact", "abs": 1}, "no setting 'abs'"),
        ("tolerance", "needs 'abs' or 'rel'"),
        ({"kind": "normalized", "form": "NFX"}, "'form' must be"),
    ],
)
def test_a_bad_declaration(declaration, words):
    with pytest.raises(ValueError, match=words):
        check_declaration(declaration)


@pytest.mark.parametrize(("kind", "expected"), [("one_of", 1), ("unordered", "a"), ("error", 3), ("regex", "(")])
def test_an_expectation_that_its_comparison_cannot_use(kind, expected):
    with pytest.raises(ValueError, match="verify"):
        check_expectation(kind, expected)
