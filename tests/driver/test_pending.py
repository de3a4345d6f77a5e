"""Replies find their tests."""

import pytest
from support.fake_link import Heard, sound_cases

from testdriver.core.block import pack_cases
from testdriver.driver.jobs.queue import TestQueue as Queue
from testdriver.driver.replies.judging import FailureBudget, Judge
from testdriver.driver.replies.pending import MAX_DIAGNOSTICS, PendingTests
from testdriver.driver.settings import DriverSettings


def reply(number):
    return b'{"label":"t%d","result":"v%d"}' % (number, number)


def unlabelled(number):
    return b'{"result":"v%d"}' % number


class Process:
    """One that was sent the first four of six tests."""

    def __init__(self):
        queue, self.heard = Queue([pack_cases(sound_cases(6), "demo")]), Heard()
        self._judge = Judge(DriverSettings(), None, FailureBudget(None), index_of=queue.index_of)
        self.pending = PendingTests(self._judge, self.heard.diagnostics.append)
        self.pending.add(queue.take(4))

    def ends_after(self, *lines):
        """The outcomes, and the tests left unanswered."""
        self.pending.read(list(lines))
        unanswered = self.pending.close().indices
        self._judge.flush(self.heard)
        return self.heard.outcomes(), unanswered


def passes(*numbers):
    return dict.fromkeys(numbers, "pass")


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (1, 0, 3, 2)])
def test_labelled_replies_count_in_any_order(order):
    assert Process().ends_after(*map(reply, order)) == (passes(0, 1, 2, 3), [])


def test_the_likeliest_cause_of_silence_comes_first():
    assert Process().ends_after(reply(1)) == (passes(1), [2, 3, 0])


def test_a_second_reply_makes_an_error():
    assert Process().ends_after(reply(0), reply(1), reply(0)) == ({0: "error", 1: "pass"}, [2, 3])


@pytest.mark.parametrize("label", [b"t5", b"nobody"])
def test_a_reply_for_a_test_that_was_not_sent_passes_nothing(label):
    process = Process()
    assert process.ends_after(b'{"label":"%b","result":"v5"}' % label) == ({}, [0, 1, 2, 3])
    assert "not sent" in process.heard.diagnostics[0]


def test_unlabelled_replies_count_by_position_if_their_number_fits():
    assert Process().ends_after(unlabelled(0), reply(1), unlabelled(2), unlabelled(3)) == (passes(0, 1, 2, 3), [])


def test_too_few_unlabelled_replies_settle_nothing():
    assert Process().ends_after(*map(unlabelled, range(3))) == ({}, [0, 1, 2, 3])


def test_an_extra_unlabelled_reply_voids_positions():
    assert Process().ends_after(unlabelled(0), unlabelled(0), reply(1), unlabelled(2), reply(3))[0] == passes(1, 3)


def test_a_diagnostic_stays_with_the_oldest_unanswered_test():
    process = Process()
    process.ends_after(reply(0), *[b"# careful"] * 100, reply(1), reply(2))
    kept = [process.heard.verdict_of[index].diagnostics for index in range(3)]
    assert kept == [[], ["# careful"] * MAX_DIAGNOSTICS, []]


def test_the_reply_to_a_withdrawn_test_is_ignored():
    process = Process()
    assert process.pending.withdraw_all_but_oldest().indices == [1, 2, 3]
    assert process.ends_after(reply(0), reply(1)) == (passes(0), [])
    assert process.heard.diagnostics == []


def test_a_queue_hands_out_each_wanted_test_once():
    cases = sound_cases(6)
    queue = Queue([pack_cases(cases[:3], "demo"), pack_cases(cases[3:], "demo")], bytes([0, 0, 0, 1, 0, 1]))
    first = queue.take(1)
    queue.give_back(first)
    assert (first.indices, queue.take(9).indices, queue.take(9).indices) == ([3], [3, 5], [])


def test_a_growing_queue_hands_out_the_blocks_that_were_added():
    blocks = []
    queue = Queue(blocks, growing=True)
    blocks.append(pack_cases(sound_cases(2), "demo"))
    queue.grow(is_last=True)
    assert (queue.total, queue.take(9).indices, queue.growing) == (2, [0, 1], False)
