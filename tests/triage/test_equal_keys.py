from random import Random

from testdriver.triage.changes.matching import equal_keys


def test_repeated_keys_pair_in_order_and_none_pairs_with_nothing():
    old, new = [b"a", None, b"b", b"a", b"gone"], [None, b"a", b"new", b"a", b"a", b"b"]
    assert sorted(equal_keys(enumerate(old), enumerate(new))) == [(0, 1), (2, 5), (3, 3)]


def test_lists_too_long_for_memory_pair_as_short_ones_do():
    numbers = list(range(80_000))
    Random(1).shuffle(numbers)
    old = ((number, b"%d" % number) for number in range(len(numbers)))
    new = ((position, b"%d" % number) for position, number in enumerate(numbers))
    assert dict(equal_keys(old, new)) == {number: position for position, number in enumerate(numbers)}
