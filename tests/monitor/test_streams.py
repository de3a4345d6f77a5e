import json
import random
from pathlib import Path

import pytest
from support.monitors import PING, Checked, book, fee, info

from testdriver.core.errors import DataError
from testdriver.monitor.traffic.messages import Broken, serialize
from testdriver.monitor.traffic.streams import StreamReader

LIMIT = 8 << 20
SOAP = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">{}<s:Body>{}</s:Body></s:Envelope>\n'
TWO = book(2) + info(100)


def read(data, piece=None):
    data = data.encode() if isinstance(data, str) else data
    reader, piece = StreamReader("in", lambda _: None), piece or len(data)
    chunks = [*(data[at : at + piece] for at in range(0, len(data), piece)), b""]
    batches = [batch for chunk in chunks for batch in reader.feed(chunk)]
    return [each for batch in batches for each in ([batch] if isinstance(batch, Broken) else map(serialize, batch))]


@pytest.mark.parametrize("piece", [None, 1, 7])
@pytest.mark.parametrize(
    "stream",
    [
        TWO,
        f"<observation>{TWO}</observation>",
        f"<observation>{TWO}",
        f'\ufeff<?xml version="1.0" encoding="UTF-8"?>\n\n<log>\n\t{TWO}</log>'.replace("\n", "\r\n"),
        f"started & waiting\n{book(2)} 1 < 2 \n{info(100)}",
        f"<!-- {info(1)} -->{book(2)}<!-- {PING * 2} --><?pi <message>?>{info(100)}",
        f'{book(2)}<message name="ping" note="a>b/>"/>{info(100)}',
        book(2) + info("1<!-- </message> -->00").replace("<fee>", "<a><![CDATA[</message>]]></a><fee>"),
        book(2).replace("<nights>", "<message>a<message/></message><messages/><nights>") + info(100),
        f'<?xml version="1.0" encoding="ISO-8859-1"?>{book(2, by="é")}{info(100)}'.encode("latin-1"),
        '<log xmlns:x="urn:x">' + TWO.replace("<fee>", "<x:note/><fee>"),
        SOAP.format('<s:Header><Info name="book"/></s:Header>', "<nights>2</nights>") + info(100),
        '{"name": "book", "nights": 2}\n{"name": "info", "fee": 100}',
        '\ufeff\r\n  {"name": "book", "data": {"nights": 2, "name": "Ann"}}\r\n\r\n{"name":"info","fee":1e2}\r\n',
    ],
)
def test_forms_of_one_stream(stream, piece):
    checked = Checked(fee(), stream, piece)
    assert (checked.verdicts, checked.errors, checked.warnings) == (["pass@1"], [], [])


def test_an_envelope_without_info_is_named_by_its_body():
    assert read(SOAP.format("", "<book><nights>2</nights></book>"))[0].startswith('<message name="book"><book')


def test_json_becomes_elements():
    fields = {"name": "a", "tstamp": 5, "l": [1, [True]], "o": {"n": None}, "a b": "\0<\ud800", "big": 10**30}
    assert read(json.dumps(fields)) == [
        '<message name="a" tstamp="5"><l>1</l><l><item>true</item></l><o><n null="true"/></o>'
        f'<field name="a b">\\u0000&lt;\\ud800</field><big>{10**30}</big></message>'
    ]


@pytest.mark.parametrize("piece", [None, 3])
@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ("<message><a></message>", "tag mismatch"),
        ('<message name="a><b/></message>', "'<'"),
        ("<message>&e;</message>", "Entity 'e' not defined"),
        ("<message><q:a/></message>", "prefix q"),
        ("<message><fee>1</fee>", "never closed"),
        ("message></message>", "closes nothing"),
        ("<message>\udcff</message>", "ncoding"),
        ("<message>" + "<a>" * 255 + "</a>" * 255 + "</message>", "nested more than 255 levels"),
        ("<Envelope/>", "has no Body"),
        ("<broken>lost upstream</broken>", "lost upstream"),
    ],
)
def test_a_broken_message_is_reported_with_its_position_and_costs_no_other(broken, words, piece):
    checked = Checked(fee(), f"{TWO}{broken}\n{TWO}".encode(errors="surrogateescape"), piece)
    assert checked.verdicts == ["pass@1", "pass@4"]
    (error,) = checked.errors
    assert error.startswith("in:3: message 3 is broken: ")
    assert words in error


@pytest.mark.parametrize("broken", ['{"name": ', "[1]", '{"a": NaN}', '{"a":' * 300 + "1" + "}" * 300, "[" * 99999])
def test_a_broken_json_line(broken):
    first, second, third = read(f'{{"name": "a"}}\n\n{broken}\n{{"name": "b"}}\n')
    assert (first, second.line, third) == ('<message name="a"/>', 3, '<message name="b"/>')


@pytest.mark.parametrize("value", [{"name": "a"}, [{"name": "a"}]])
def test_indented_json_is_told_to_be_on_one_line(value):
    assert "one whole JSON object, which each line must be" in read(json.dumps(value, indent=2))[0].problem


@pytest.mark.parametrize("cut", ["<mess", '<message name="info"><fee>1', "<!-- "])
def test_a_stream_that_ends_in_mid_message(cut):
    checked = Checked(fee(type="negative", distance=1), book(2) + cut)
    assert (checked.verdicts, len(checked.errors)) == (["inconclusive@1"], 1)


def test_the_deepest_message_is_read():
    assert isinstance(read("<message>" + "<a>" * 254 + "</a>" * 254 + "</message>")[0], str)


@pytest.mark.parametrize("form", ["<message><a>{}</a></message>\n", '{{"a": "{}"}}\n'])
def test_the_size_limit(form):
    sizes = (LIMIT - 100, LIMIT + (1 << 17), 1)
    fits, large, after = read("".join(form.format("x" * size) for size in sizes), 1 << 16)
    assert len(fits) > LIMIT - 100
    assert ("larger than the limit of 8 MiB" in large.problem, large.line) == (True, 2)
    assert after == "<message><a>x</a></message>"


def test_entities_are_never_read():
    Path("secret").write_text("100")
    checked = Checked(fee(), f'<!DOCTYPE log [<!ENTITY e SYSTEM "secret">]><log>{book(2)}{info("&e;")}</log>')
    assert checked.verdicts == ["inconclusive@2"]
    assert "DOCTYPE is not allowed" in checked.errors[0]


def test_other_content_is_pointed_out():
    harmless = Checked(fee(), f'<messages name="run">{TWO}<alive/><alive/>')
    assert (harmless.warnings, harmless.doubts) == (["in:3: <alive> is not a message, and is skipped"], [])
    assert Checked(fee(), f"{TWO}<mesage/><mesage/>").doubts == ["in:3: <mesage> is not a message, and is skipped"]
    assert Checked(fee(), f'{TWO}<event name="a"/>').doubts == ["in:3: <event> is not a message, and is skipped"]
    assert Checked(fee(), f"<Message/>{TWO}").doubts == ["in:1: <Message> is not a message, and is skipped"]
    assert Checked(fee(), "nothing here").doubts == ["in: no <message>, SOAP envelope or JSON line was found"]
    assert not Checked(fee(), "<observation/>").doubts
    with pytest.raises(DataError, match="UTF-16"):
        read(TWO.encode("utf-16"), 1)


def test_a_flood_of_broken_messages_is_summed_up():
    errors = Checked(fee(), "<message>&</message>" * 50).errors
    assert (len(errors), errors[-1]) == (21, "30 more messages are broken")


@pytest.mark.parametrize(
    ("unclosed", "count"), [("<message>\n", 5000), ("<!-- x\n", 1), ("<message><![CDATA[\n", 5001)]
)
def test_a_flood_of_missing_ends_does_not_hide_what_follows(unclosed, count):
    *broken, last = read("<log>" + unclosed * 5000 + "<message/>", 1 << 16)
    assert (len(broken), last) == (count, "<message/>")


def test_damaged_streams_read_the_same_however_they_are_split():
    chance = random.Random(8)
    sound = f"<log>{TWO}<!-- c --><message/>{SOAP.format('', '<a><![CDATA[x]]></a>')}{TWO}</log>"
    for _ in range(400):
        text = sound
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(1, len(text))
            text = (
                text[:at]
                + chance.choice(["", "<", ">", '"', "/", "<message>", "<!--"])
                + text[at + chance.randint(0, 9) :]
            )
        assert read(text) == read(text, chance.randint(1, 60)), text
