import pytest

from testdriver.core.comparisons import comparison_of
from testdriver.core.exactjson import loads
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
        comparison_of(declaration)


@pytest.mark.parametrize(("kind", "expected"), [("one_of", 1), ("unordered", "a"), ("error", 3), ("regex", "(")])
def test_an_expectation_that_its_comparison_cannot_use(kind, expected):
    with pytest.raises(ValueError, match="verify"):
        comparison_of(kind).check_expected(expected)


@pytest.mark.parametrize(
    ("relation", "holds_for"),
    [("<", [-1]), ("<2", [-1]), ("<=", [-1, 0]), ("=", [0]), ("==", [0]), ("!=", [-1, 1]), (">=", [0, 1]), (">", [1])],
)
def test_each_relation_holds_for_its_signs(relation, holds_for):
    def passing(expected):
        case = Case("a", {"relation": relation}, expected, BY_RELATION)
        return [sign for sign in (-1, 0, 1) if judge(case, {"result": sign}).outcome == "pass"]

    assert passing(True) == holds_for
    assert passing(False) == [sign for sign in (-1, 0, 1) if sign not in holds_for]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("123456789012345680000", "1.2345678901234568e20", True),
        ("100000000000000000000000", "1e23", True),
        ("9223372036854775808", "9.223372036854775808e18", True),
        ("9.9999999999999992e22", "1e23", True),
        ("9007199254740993", "9007199254740993.0", True),
        ("-0", "0", True),
        ("123456789012345680001", "1.2345678901234568e20", False),
        ("123456789012345680000", "123456789012345683968", False),
        ("9007199254740992", "9007199254740993", False),
        ("9007199254740992.0", "9007199254740993", False),
        ("9007199254740992", "9007199254740993.0", False),
        ("9007199254740992", "9.007199254740993e15", False),
        ("true", "1", False),
    ],
)
@pytest.mark.parametrize("compare", ["exact", "unordered", "subset", "normalized", {"kind": "tolerance", "abs": 0}])
def test_numbers_are_compared_by_value(one, other, same, compare):
    left, right = (loads(b'[{"n":%b}]' % text.encode()) for text in (one, other))
    for expected, actual in ((left, right), (right, left)):
        assert judge(Case("a", {}, expected, compare), {"result": actual}).outcome == ("pass" if same else "fail")


def test_unordered_takes_a_long_list():
    # Pair by pair, this would be five billion comparisons.
    items = [{"n": n, "even": n % 2 == 0} for n in range(100_000)]
    backwards = [{"even": item["even"], "n": float(item["n"])} for item in reversed(items)]
    assert judge(Case("a", {}, items, "unordered"), {"result": backwards}).outcome == "pass"


@pytest.mark.parametrize(
    ("compare", "expected", "right", "wrong"),
    [
        ("subset", {"a": {"b": 1}}, {"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"c": 2}}),
        ("subset", {"a": None}, {"a": None, "b": 1}, {"b": 1}),
        ("subset", [{"a": 1}], [{"a": 1, "b": 2}], [{"a": 1}, {"a": 1}]),
        ("subset", {}, {"a": 1}, []),
        ({"ignore": "m.time"}, {"m": {"time": 1, "n": 2}}, {"m": {"n": 2}}, {"m": {"time": 1, "n": 3}}),
        ({"ignore": ["time"]}, {"m": {"time": 1}}, {"m": {"time": 1}, "time": 5}, {"m": {"time": 2}}),
        ({"ignore": ["*.id"]}, [{"id": 1, "n": 2}], [{"id": 9, "n": 2}], [{"id": 1, "n": 2}, {"id": 2}]),
        ({"ignore": ["**.at"]}, {"at": 1, "k": [{"at": 2}]}, {"k": [{"at": 3}]}, {"at": 1, "k": [{"to": 2}]}),
        ({"ignore": ["0"]}, [1, 2], [9, 2], [2]),
        ({"ignore": [["a.b"]]}, {"a.b": 1, "a": {"b": 1}}, {"a": {"b": 1}}, {"a.b": 1, "a": {"b": 2}}),
        ({"kind": "unordered", "ignore": ["*.id"]}, [{"id": 1, "n": 1}, 2], [2, {"n": 1}], [2, {"id": 1}]),
        ({"kind": "one_of", "ignore": ["id"]}, [{"id": 1, "n": 1}, 2], {"n": 1}, {"id": 1}),
        (NEAR | {"ignore": ["id"]}, {"id": 1, "n": 1}, {"id": 7, "n": 1.1}, {"id": 1, "n": 2}),
    ],
)
def test_parts_that_a_comparison_overlooks(compare, expected, right, wrong):
    comparison_of(compare)
    verdicts = [judge(Case("a", {}, expected, compare), {"result": result}) for result in (right, wrong)]
    assert [(verdict.outcome, verdict.actual) for verdict in verdicts] == [("pass", right), ("fail", wrong)]


@pytest.mark.parametrize("paths", ["*", ["**"], ["a.**"], ["a..b"], [""], [[]], [1], None])
def test_paths_that_would_ignore_everything_or_nothing(paths):
    with pytest.raises(ValueError, match="'ignore'"):
        comparison_of({"kind": "exact", "ignore": paths})


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("(?:(?:a{100}){100}){100}", "repeats add up"),
        ("(?x) (?: a{1000} ) (?#again) {1000}", "repeats add up"),
        ("(" * 18 + "a" + ")+" * 18, "repeats add up"),
        ("(" * 400 + ")" * 400, "more than 100 groups"),
    ],
)
def test_a_pattern_past_the_limits_is_refused(pattern, words):
    with pytest.raises(ValueError, match=words):
        comparison_of("regex").check_expected(pattern)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("(?:a{0,1000}){0,1000}", "a"),
        (r"\({1000}[({]{1000}", "(" * 2000),
        ("(" * 100 + "a" + ")?" * 100, "a"),
        ("a{100000}", "a" * 100_000),
    ],
    ids=["optional", "escaped", "deep", "long"],
)
def test_a_pattern_within_the_limits_matches(pattern, text):
    assert judge(Case("a", {}, pattern, "regex"), {"result": text}).outcome == "pass"


def test_a_match_that_takes_too_long_is_an_error(monkeypatch):
    monkeypatch.setattr("testdriver.core.patterns.MATCH_SECONDS", 0.05)
    verdict = judge(Case("a", {}, "(a|aa)+", "regex"), {"result": "a" * 80 + "!"})
    assert (verdict.outcome, verdict.reason) == ("error", "the regular expression in 'verify' took too long")
