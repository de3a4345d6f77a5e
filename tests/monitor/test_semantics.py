import pytest
from support.monitors import EXAMPLES, PING, Checked, book, event, fee, info, message, prop

from testdriver.core.results import Outcome

IN = {"source": "client", "destination": "hotel", "direction": "reception"}
OUT = {"source": "hotel", "destination": "client", "direction": "sending"}
FIRST_TRACE = "".join(
    [
        *(book(2, **IN), info(90, **OUT), info(140, **OUT)),
        *(book(3, **IN), info(100, **OUT), PING),
        *(book(1, **IN), PING, PING, info(50, **OUT)),
    ]
)
BROKEN = "<message name='info'><fee>1</message>\n"


def same_sid(**settings):
    return prop(event("guest", a="sid"), event("info", "a == b", b="sid"), **settings)


def with_sids(*pairs):
    return "".join(message(name, sid=sid) for name, sid in map(str.split, pairs))


@pytest.mark.parametrize("piece", [None, 1, 97])
def test_the_first_reference_trace(piece):
    assert Checked(EXAMPLES / "fee.xml", FIRST_TRACE, piece).verdicts == ["pass@1", "fail@4", "fail@7"]
    assert Checked(fee(type="negative"), FIRST_TRACE, piece).verdicts == ["fail@1", "pass@4", "pass@7"]


@pytest.mark.parametrize("piece", [None, 1])
def test_the_second_reference_trace(piece):
    context = event("room", n="nights", a="sid") + event("guest", "a == b", b="sid")
    commit = event("commit", "m == n*50 or m == n*70", m="amount")
    trace = [
        *(message("room", nights=2, sid="a"), message("guest", sid="a"), message("commit", amount=100)),
        *(message("room", nights=2, sid="b"), PING, message("guest", sid="b"), message("commit", amount=1)),
    ]
    assert Checked(prop(context, commit), "".join(trace), piece).verdicts == ["pass@1"]


def test_the_third_reference_trace():
    trace = with_sids("info a", "guest a", "info b", "guest c")
    assert Checked(same_sid(distance=-1), trace).verdicts == ["pass@2", "fail@4"]
    assert Checked(same_sid(distance=-1), with_sids("info a")).verdicts == ["inconclusive"]


@pytest.mark.parametrize(
    ("settings", "trace", "wanted"),
    [
        ({}, book(1) + PING, ["inconclusive@1"]),
        ({"type": "negative"}, book(1) + PING, ["inconclusive@1"]),
        ({}, book(0) + info(0), ["inconclusive"]),
        ({}, book(1) + book(1) + info(50), ["pass@1", "pass@2"]),
        ({}, book(1) + book(2) + info(100) + PING, ["fail@1", "pass@2"]),
        ({"distance": 0}, book(1) + info(50), ["fail@1"]),
        ({"distance": -2}, book(1) + info(50), ["fail@1"]),
        ({"distance": -2}, info(50) + PING + book(1) + book(1), ["pass@3", "fail@4"]),
        ({"distance": "unbounded"}, book(1) + book(2) + PING * 99 + info(100), ["pass@2", "inconclusive@1"]),
        ({"distance": "-unbounded"}, info(100) + PING * 99 + book(1) + book(2), ["fail@101", "pass@102"]),
        # An `or` must not escape the check of the header.
        ({}, book(2) + message("ping", fee=140) + PING, ["fail@1"]),
        ({}, book(2, tstamp='a"<&') + info(100), ['pass@a"<&']),
    ],
)
def test_windows(settings, trace, wanted):
    assert Checked(fee(**settings), trace).verdicts == wanted


@pytest.mark.parametrize("wrong", [{"source": "Hotel"}, {"destination": "bank"}, {"direction": "reception"}])
def test_each_part_of_the_header_counts(wrong):
    checked = Checked(EXAMPLES / "fee.xml", book(1, **IN) + info(50, **OUT | wrong) + PING)
    assert checked.verdicts == ["fail@1"]
    ((name, value),) = wrong.items()
    assert f'message 2 (no match): info @{name} = "{value}"' in next(checked.record.results()).reason


@pytest.mark.parametrize(
    ("distance", "trace", "wanted"),
    [
        (None, book(1, time=0.1) + info(50, time=0.3), ["pass@1"]),
        (None, book(1, time=0.1) + info(50, time=0.300001), ["fail@1"]),
        (None, book(1, time=0.1) + info(1, time=0.3), ["inconclusive@1"]),
        (1, book(1, time=0) + info(1, time=0) + info(50, time=0), ["fail@1"]),
        (None, book(1, time="2026-01-31T12:00:00") + info(50, time="2026-01-31T13:00:00.2+01:00"), ["pass@1"]),
        (None, book(1, time="2014-11-24 12:59:52:1") + info(50, time="2014-11-24 12:59:52:9"), ["pass@1"]),
        (None, book(1, time=0) + info(1, time=5) + info(50, time=0.1), ["fail@1"]),
        ("-unbounded", info(50, time=1) + book(1, time=1.2) + book(1, time=1.3), ["pass@2", "fail@3"]),
    ],
)
def test_a_time_limit(distance, trace, wanted):
    assert Checked(fee(distance=distance, timeLimit=0.2), trace).verdicts == wanted


@pytest.mark.parametrize(("time", "words"), [(None, "no time"), ("soon", 'the time "soon"'), ("nan", 'the time "nan"')])
def test_a_time_limit_needs_times(time, words):
    checked = Checked(fee(timeLimit=1), book(1, time=0) + info(50, time=time))
    assert f"message 2 has {words}" in checked.errors[0]
    assert not any(verdict.startswith("pass") for verdict in checked.verdicts)


@pytest.mark.parametrize(
    ("settings", "trace", "wanted"),
    [
        ({"type": "negative"}, book(1) + BROKEN + PING + PING, ["inconclusive@1"]),
        ({}, book(1) + BROKEN + info(50) + book(1) + info(50), ["inconclusive@1", "pass@4"]),
        ({"type": "negative", "distance": -2}, BROKEN + PING + book(1) + book(1), ["inconclusive@3", "pass@4"]),
        ({"distance": -3}, info(50) + BROKEN + book(1), ["inconclusive@3"]),
        ({"type": "negative", "distance": "-unbounded"}, BROKEN + PING * 50 + book(1), ["inconclusive@52"]),
    ],
)
def test_a_broken_message_cannot_turn_into_a_pass(settings, trace, wanted):
    checked = Checked(fee(**settings), trace)
    assert checked.verdicts == wanted
    assert len(checked.errors) == 1


def test_a_context_does_not_reach_across_a_broken_message():
    two = prop(event("book") + event("info"), event("ping"))
    assert Checked(two, book(1) + BROKEN + info(1) + PING).verdicts == ["inconclusive"]


@pytest.mark.parametrize(("distance", "waiting"), [("unbounded", book(1)), ("-unbounded", info(1))])
def test_open_obligations_are_capped(distance, waiting):
    assert not Checked(fee(distance=distance), waiting * 5, max_open=5).errors
    checked = Checked(fee(distance=distance), waiting * 6 + info(50) + book(1), piece=10, max_open=5)
    assert "more than 5 obligations are open, most of them for 'p'" in checked.errors[0]
    assert {verdict.partition("@")[0] for verdict in checked.verdicts} == {"inconclusive"}


def test_many_obligations_are_looked_up_by_their_key():
    # Comparing each with each would take 50 million evaluations.
    ids = range(10_000)
    trace = with_sids(*(f"guest {n}" for n in ids), *(f"info {n}" for n in reversed(ids) if n != 7))
    checked = Checked(same_sid(distance="unbounded"), trace, piece=1 << 16)
    assert checked.record.counts[Outcome.PASS] == 9999
    assert [result.note for result in checked.record.results([Outcome.INCONCLUSIVE])] == ["p@8"]


def test_a_failure_shows_its_messages_and_values():
    (failure,) = Checked(fee(), book(3) + info(100) + PING).record.results()
    assert (failure.type, failure.label, failure.outcome) == ("p", "p (fail 1)", "fail")
    assert failure.reason.split("\n") == [
        "no info with y == x*50 or y == x*70 in the next 2 messages",
        'message 1 (context): book x = "3"',
        'message 2 (no match): info y = "100"',
        "message 3 (no match): ping",
    ]
    assert failure.details["messages"][1]["xml"] == info(100).strip()
    (forbidden,) = Checked(fee(type="negative"), book(3) + PING + info(150)).record.results()
    assert forbidden.reason.endswith('message 3 (forbidden): info y = "150"')


def test_a_long_window_shows_the_reply_that_came_closest():
    wanted = event("info", "b == a and y > 0", b="sid", y="fee")
    trace = message("guest", sid=1) + message("info", sid=1, fee=0) + message("info", sid=2, fee=9) * 40
    (failure,) = Checked(prop(event("guest", a="sid"), wanted, distance=30), trace, piece=50).record.results()
    assert 'message 2 (no match): info b = "1", y = "0"' in failure.reason


def test_every_failure_is_counted_and_the_first_thousand_are_explained():
    results = list(Checked(fee(distance=0), book(1) * 1005).record.results())
    assert [result.outcome for result in results] == ["fail"] * 1005
    assert [bool(result.reason) for result in results] == [True] * 1000 + [False] * 5
