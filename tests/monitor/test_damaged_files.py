"""Damaged properties and streams end in verdicts or in a clear error."""

from contextlib import suppress

from support.monitors import book, event, info, prop, write_properties
from support.mutating import mutations

from testdriver.core.errors import UserError
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.language.xquery import to_xquery
from testdriver.monitor.testers.local import LocalTester
from testdriver.monitor.traffic.messages import Broken, serialize
from testdriver.monitor.traffic.streams import StreamReader

STREAMS = [
    f"<all xmlns:s='u'>{book(2)}<!-- c -->{info('<![CDATA[1]]>')}<s:Envelope><s:Body><q/></s:Body></s:Envelope>",
    '{"name": "book", "data": {"nights": [2, null]}}\n{"name": "info", "fee": 1e2}\n',
]
MARKUP = [*'<>/"&={}[', "</message>", "<message>", "<![CDATA[", "<!--", "<?xml ", "&#0;", "<!DOCTYPE"]
XPATH = [*"()[]/@.*|$,-<", "//", "::", " or ", "x", "text()", "ancestor::", "count(", "sum(", "last()", "m:"]


def read(data, piece):
    reader = StreamReader("in", [].append)
    chunks = [data[at : at + piece] for at in range(0, len(data), piece)]
    return [batch for chunk in (*chunks, b"") for batch in reader.feed(chunk)]


def test_expressions():
    messages = [message for batch in read(STREAMS[0].encode(), 1000) for message in batch]
    paths = mutations(["(fee | a/b)[. > 1]/text()", "sum(//@k)", "../*"], XPATH, 300)
    predicates = mutations(["y == x*50 or not($y/a[b = $x])"], XPATH, 300)
    for path, predicate in [*((path, "y > x") for path in paths), *(("fee", each) for each in predicates)]:
        text = prop(event("book", x="nights"), event("info", predicate, y=path), type="negative")
        with suppress(UserError):
            properties = read_properties(write_properties(text)).properties
            assert to_xquery(properties)
            tester = LocalTester(properties, 100)
            tester.feed(messages, None)
            tester.finish()
            tester.doubts()
            assert len(tester.take()) == 1


def test_a_stream_has_the_same_messages_however_it_is_split():
    def messages(batches):
        return [serialize(message) for batch in batches if not isinstance(batch, Broken) for message in batch]

    for text in mutations(STREAMS, MARKUP, 300):
        data = text.encode()
        assert messages(read(data, 13 + len(data) // 100)) == messages(read(data, len(data) + 1)), text
