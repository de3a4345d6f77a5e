from pathlib import Path

import pytest
from lxml import etree
from support.monitors import attributes, fee, write_properties

from testdriver.core.errors import DataError
from testdriver.monitor.session import GlobalSession
from testdriver.monitor.testers.combining import read_global_properties
from testdriver.monitor.traffic.streams import StreamReader
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter


def combined(**settings):
    return (
        f"<property{attributes({'name': 'g', 'type': 'positive'} | settings)}>"
        "<context><name>a</name><name>b</name><name>a</name></context>"
        "<consequence><name>c</name><name>d</name></consequence></property>"
    )


def verdict(name, outcome="pass", key=None):
    return f"<message{attributes({'prop': name, 'msg': 7, 'key': key})}>{outcome}</message>"


def combine(text, stream, max_open=100, was_stopped=False):
    """The verdicts before the end of the stream, those at its end, and the record."""
    lines = []
    with RecordWriter.create(Path("run"), "monitor") as record:
        session = GlobalSession(read_global_properties(write_properties(text)), record, max_open, lines.append)
        session.feed(StreamReader("in", print).feed(stream.encode()), "in")
        lines.append("|")
        session.finish(was_stopped)
    parts = (etree.fromstring(f"<all>{part}</all>") for part in "".join(lines).split("|"))
    early, late = ([each.text + each.get("key", "") for each in part.iter("message")] for part in parts)
    return early, late, Record(record.folder)


@pytest.mark.parametrize(
    ("passed", "failed", "positive", "negative"),
    [
        ("dbaab", "c", (["pass"], []), (["fail"], [])),
        ("ab", "cd", ([], ["fail"]), ([], ["pass"])),
        ("ac", "b", ([], ["inconclusive"]), ([], ["inconclusive"])),
        ("", "x", ([], ["inconclusive"]), ([], ["inconclusive"])),
    ],
)
def test_by_name_only_passes_count_in_any_order(passed, failed, positive, negative):
    stream = "".join(map(verdict, passed)) + "".join(verdict(name, "fail") for name in failed) + '<stat pass="1"/>'
    assert combine(combined(), stream)[:2] == positive
    assert combine(combined(type="negative"), stream)[:2] == negative


def test_by_key_one_customers_reply_does_not_satisfy_another():
    stream = "".join(verdict(name, key=key) for name, key in ["a1", "a2", "b1", "b2", "c1", "d1", "a3", "c4"])
    stream += verdict("c", "fail", "2")
    assert combine(combined(), stream)[:2] == (["pass"], [])
    early, late, record = combine(combined(correlate="key"), stream)
    assert (early, late) == (["pass1"], ["fail2", "inconclusive3"])
    (failure,) = record.results(["fail"])
    assert failure.label == "g@2"
    assert failure.reason.split("\n") == [
        "a and b passed for the key 2, but c or d did not",
        "a: pass at msg 7, from in",
        "b: pass at msg 7, from in",
        "c: fail at msg 7, from in",
        "d: no verdict",
    ]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("<message prop='c'>pa&ss</message>", "in:1: message 3 is broken"),
        ("<broken>upstream</broken>", "upstream"),
        (verdict("c", "PASS"), "not a verdict"),
        (verdict("c"), "this pass of 'c' has no key, which 'g' needs"),
    ],
)
def test_a_damaged_stream_cannot_make_a_negative_property_pass(damage, words):
    stream = verdict("a", key=1) + verdict("b", key=1) + damage
    _, late, record = combine(combined(type="negative", correlate="key"), stream)
    assert late == ["inconclusive1"]
    assert words in record.notes("error")[0]["message"]


def test_an_interrupted_tester_concludes_nothing_from_absence():
    assert combine(combined(type="negative"), verdict("a") + verdict("b"), was_stopped=True)[1] == ["inconclusive"]


def test_a_name_that_nobody_reports_on_is_pointed_out():
    record = combine(combined(), verdict("a") + verdict("b") + verdict("c", "fail"))[2]
    assert [doubt.cause for doubt in record.doubts] == ["no source gave any verdict on d"]


def test_a_forbidden_property_whose_window_was_cut_off_might_have_passed():
    stream = verdict("a") + verdict("b") + verdict("c", "inconclusive") + verdict("d", "fail")
    assert combine(combined(type="negative"), stream)[1] == ["inconclusive"]


def test_open_keys_are_capped():
    record = combine(combined(correlate="key"), "".join(verdict("a", key=n) for n in range(9)), max_open=3)[2]
    assert "more than 3 obligations" in record.notes("error")[0]["message"]


@pytest.mark.parametrize(
    ("text", "words"),
    [(combined(type="pos"), "neither 'positive'"), (combined(correlate="id"), "neither 'name'"), (fee(), "local")],
)
def test_mistakes_are_found_at_load(text, words):
    with pytest.raises(DataError, match=f"properties.xml:1: .*{words}"):
        read_global_properties(write_properties(text))
