import random

import pytest
from support.fake_link import Heard, drive, sound_cases

from testdriver.core.block import pack_cases
from testdriver.driver.replies.batch import Batch
from testdriver.driver.replies.judging import FailureBudget, Judge
from testdriver.driver.replies.pending import PendingTests
from testdriver.driver.replies.protocol import Diagnostic, LineSplitter, Unreadable, parse_line, parse_version
from testdriver.driver.settings import DriverSettings

OUTPUT = (
    b"\xef\xbb\xbfWelcome\r\n"
    b"# a remark\n\n"
    b'{"label":"1","result":"a\xe2\x80\xa8b\xc2\x85c"}\r\n'
    b'  {"platform":"X"}{"label":"2","result":null}\n'
    b'#!! ERROR in NODE call: {"label":"3","error":"x"}\n'
    b'{"label":"4","result":"\xff"}\n'
    b"42\n"
)


@pytest.mark.parametrize("size", [1, 2, 7, len(OUTPUT)])
def test_output_means_the_same_however_it_is_cut(size):
    splitter = LineSplitter()
    lines = [line for start in range(0, len(OUTPUT), size) for line in splitter.feed(OUTPUT[start : start + size])]
    assert [message for line in lines for message in parse_line(line)] == [
        Diagnostic("Welcome"),
        Diagnostic("# a remark"),
        {"label": "1", "result": "a\u2028b\x85c"},
        {"label": "2", "result": None},
        Diagnostic('#!! ERROR in NODE call: {"label":"3","error":"x"}'),
        Unreadable("4", "the reply is not valid UTF-8 (byte 0xFF at position 23)"),
        Diagnostic("42"),
    ]


@pytest.mark.parametrize(
    "output",
    [b'{"platform":"X"}', b'# one\n# two\n{"platform":"X"}\n', b'{"ready":true}\n{\n "platform": "X"\n}\n'],
)
def test_the_version_is_found_among_noise(output):
    assert parse_version(output) == {"platform": "X"}


def test_a_reply_nested_too_deeply_is_unreadable():
    (message,) = parse_line(b'{"label":"1","result":%b%b}' % (b"[" * 250, b"]" * 250))
    assert "nested" in message.problem


@pytest.mark.parametrize("number", [b"NaN", b"-Infinity", b"1e999", b"9" * 5000])
def test_a_reply_with_a_number_that_cannot_be_read_is_still_that_tests_reply(number):
    (message,) = parse_line(b'{"label":"a","result":[%b]}' % number)
    assert (type(message), message.label) == (Unreadable, "a")


@pytest.mark.parametrize(("key", "outcome"), [("crashed", "crash"), ("unusable", "error")])
def test_a_right_result_does_not_pass_beside_a_key_that_disowns_it(key, outcome):
    heard = drive(sound_cases(1, t0={"do": "skip", "log": {"label": "t0", "result": "v0", key: "why"}}))
    assert heard.outcomes() == {0: outcome}


PIECES = [
    *(b"{", b"}", b"[", b'"', b"\\", b",", b"\n", b"\r", b"\0", b"\xff", b"\x1b[0m", b"\\ud800", b"NaN", b"9" * 5000),
    *(b"[" * 5000, b'"label":[],', b'"result":null,', b'"error":{},', b'"level":"info",', b'{"label":"t1","result":1}'),
]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_output_leaves_each_test_judged_or_unanswered_and_passes_no_wrong_result(seed):
    chance, block = random.Random(seed), pack_cases(sound_cases(4), "demo")
    for _ in range(300):
        output = b"\n".join(block.expected()).replace(b'"v3"', b'"wrong"') + b"\n"
        for at in chance.choices(range(len(output)), k=chance.randint(1, 3)):
            output = output[:at] + chance.choice(PIECES) + output[at + chance.randint(0, 2) :]
        heard, judge = Heard(), Judge(DriverSettings(), None, FailureBudget(None))
        pending = PendingTests(judge, lambda text: None)
        pending.add(Batch(list(range(4)), block.requests(), block.expected()))
        pending.read(LineSplitter().feed(output))
        unanswered = pending.close()
        judge.flush(heard)
        assert sorted([*heard.verdict_of, *unanswered.indices]) == [0, 1, 2, 3], output
        assert heard.outcomes().get(3) != "pass", output
