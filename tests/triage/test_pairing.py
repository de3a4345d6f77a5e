from random import Random

from testdriver.triage.pairing import Pairing


def test_repeated_keys_pair_in_order_and_a_later_round_sees_only_the_rest():
    old, new = [1, 2, 1, 9], [7, 1, 1, 1, 2]
    pairing = Pairing(len(old), len(new))
    pairing.pair(enumerate(old), enumerate(new))
    assert list(pairing.pairs()) == [(1, 0), (2, 2), (4, 1)]
    pairing.pair(enumerate([0] * 4), enumerate([0] * 5))
    assert list(pairing.old_of) == [3, 0, 2, -1, 1]


def test_keys_of_either_sign_pair_across_all_parts():
    keys = [Random(number).getrandbits(64) - 2**63 for number in range(2000)]
    order = Random(1).sample(range(2000), 2000)
    pairing = Pairing(2000, 2000)
    pairing.pair(enumerate(keys), enumerate(keys[at] for at in order))
    assert list(pairing.old_of) == order
