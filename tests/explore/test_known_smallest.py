import pytest
from support.smallest import PROBLEMS, shrunk, size_of

from testdriver.core.shrink import Budget, shrink_input
from testdriver.core.smaller import smaller, smaller_numbers


def smallest(value, fails, way=smaller, budget=Budget()):  # noqa: B008
    return shrink_input(value, [way], lambda some: next((n for n, v in enumerate(some) if fails(v)), None), budget)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_smallest_size_is_reached(name):
    _, fails, size = PROBLEMS[name]
    results = [shrunk(name, seed)[0] for seed in range(100)]
    assert all(map(fails, results))
    assert sum(size_of(result) == size for result in results) >= 95


@pytest.mark.parametrize(
    ("start", "fails", "expected"),
    [
        ([5, 123456789, -7], lambda items: max(items, default=0) >= 900, [900]),
        (-(10**30), lambda number: number < -(2**31), -(2**31) - 1),
        (1234.5625, lambda number: number % 1 != 0, 0.1),
        ("Grüße, 𝒜 und B", lambda text: any(c > "\uffff" for c in text), "😀"),
        ("f((x + [12]) * y)", lambda text: text.count("[") == text.count("]") == 1, "[]"),
        ("Quite a long line of text", lambda text: len(text) > 9, "a" * 10),
        ({"a": [7, 31, 31], "b": "x"}, lambda d: len(set(d.get("a", []))) < len(d.get("a", [])), {"a": [0, 0]}),
    ],
)
def test_values_become_small_and_plain(start, fails, expected):
    assert smallest(start, fails) == expected


def test_a_number_as_text_keeps_the_sign_of_zero():
    assert smallest("-0.000", lambda text: text[0] == "-" and not float(text), smaller_numbers) == "-0"


def test_the_budget_ends_the_search():
    asked = []
    result = smallest(list(range(1000)), lambda items: asked.append(items) or len(items) > 500, budget=Budget(20))
    assert len(result) > 500
    assert len(asked) < 40
