import pytest

from testdriver.driver.replies.protocol import Diagnostic, LineSplitter, Unreadable, parse_line, parse_version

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
