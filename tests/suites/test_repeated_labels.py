import random

import pytest

from testdriver.core.block import pack_cases
from testdriver.core.results import Case
from testdriver.suites.packing.repeated_labels import LabelOrder, first_repeat


def ascends(*blocks):
    order = LabelOrder()
    for labels in blocks:
        order.add(labels)
    return order.ascended


def test_numbered_labels_ascend_whatever_their_width():
    assert ascends(["t8", "t9", "t10"], ["t11", "0000012"], ["0000013"])


@pytest.mark.parametrize("seed", range(50))
def test_a_repeat_is_never_taken_for_ascending_and_is_found(seed):
    chance = random.Random(seed)
    labels = [str(number) for number in sorted(chance.sample(range(200), 40))]
    first = chance.randrange(40)
    second = chance.choice([first + 1, chance.randint(first + 1, 40)])
    labels.insert(second, labels[first])
    cut = chance.choice([second, chance.randint(1, 40)])
    parts = labels[:cut], labels[cut:]
    assert not ascends(*parts)
    blocks = [pack_cases((Case(label, expected=1) for label in part), "demo") for part in parts]
    assert first_repeat(blocks) == (labels[first], first, second)
