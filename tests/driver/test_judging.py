"""The shortcuts for identical and for simple replies give what the plain comparison gives."""

import json
import random

import pytest
from support.fake_link import Heard

from testdriver.core.block import pack_cases
from testdriver.core.replies import judge
from testdriver.core.results import Case
from testdriver.driver.jobs.queue import TestQueue as Queue
from testdriver.driver.replies.judging import FailureBudget, Judge
from testdriver.driver.replies.pending import PendingTests
from testdriver.driver.settings import DriverSettings

VALUES = [
    True,
    False,
    None,
    0,
    1,
    -1,
    1.0,
    1.05,
    2**64,
    "",
    "1",
    "true",
    "é",
    "e\u0301",
    'a":b',
    [1, 2],
    [2, 1],
    {"a": 1},
]
COMPARISONS = [None, "exact", "normalized", "ordering", "error", {"kind": "tolerance", "abs": 0.1}]
EXTRAS = [{}, {}, {}, {"error": "x"}, {"error": None}, {"unsupported": "no"}, {"note": 1}, {"compare": "exact"}]


def written(reply, chance):
    separators = chance.choice([(",", ":"), (",", ":"), (", ", ": ")])
    return json.dumps(reply, separators=separators, ensure_ascii=chance.random() < 0.3).encode()


@pytest.mark.parametrize("seed", range(150))
def test_the_fast_paths_agree_with_the_plain_comparison(seed):
    chance = random.Random(seed)
    shared, is_faithful = chance.choice(COMPARISONS), chance.random() < 0.3
    cases, replies = [], []
    for number in range(30):
        own = None if is_faithful or chance.random() < 0.8 else chance.choice(COMPARISONS)
        case = Case(f"t{number}", {}, chance.choice(VALUES), own)
        result = case.expected if is_faithful or chance.random() < 0.5 else chance.choice(VALUES)
        cases.append(case)
        replies.append({"label": case.label, "result": result} | ({} if is_faithful else chance.choice(EXTRAS)))
    queue, heard = Queue([pack_cases(cases, "demo")]), Heard()
    judging = Judge(DriverSettings(), shared, FailureBudget(None), index_of=queue.index_of)
    pending = PendingTests(judging, heard.diagnostics.append)
    pending.add(queue.take(30))
    lines = [written(reply, chance) for reply in replies]
    while lines:
        size = chance.randint(1, 8)
        pending.read(lines[:size])
        del lines[:size]
    judging.flush(heard, stderr=chance.choice(["", "noise"]))
    plainly = [
        judge(Case(c.label, {}, c.expected, c.compare or shared), r) for c, r in zip(cases, replies, strict=True)
    ]
    assert heard.outcomes() == {index: verdict.outcome for index, verdict in enumerate(plainly)}
