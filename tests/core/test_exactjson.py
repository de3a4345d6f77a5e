import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testdriver.core.exactjson import canonical, dumps, equal, escape_non_ascii, loads
from testdriver.driver.replies.protocol import as_raw_utf8

TRICKY = st.sampled_from(
    ["\\", "x41", "U0001F600", "u00e9", '"', "é", "\x85", "\u2028", "😀", "\0", "\ud800 ", " \udc00"]
)
TEXT = st.lists(TRICKY | st.text(max_size=3), max_size=6).map("".join)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**40), 10**40)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@seeded
@given(VALUES)
def test_the_standard_library_reads_what_we_write_and_the_reverse(value):
    assert json.loads(dumps(value)) == value
    assert repr(loads(json.dumps(value).encode())) == repr(value)


@seeded
@given(VALUES)
def test_both_wire_encodings_keep_the_value(value):
    escaped = escape_non_ascii(dumps(value))
    assert escaped.isascii()
    assert json.loads(escaped) == value
    raw = as_raw_utf8(escaped).decode()
    assert json.loads(raw) == value
    assert len(raw.splitlines()) == 1


@pytest.mark.parametrize("text", ["NaN", "Infinity", "1e999", "[1,]", '{"a":1} x', "[" * 100_000])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        loads(text.encode())


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        ("true", "1", False),
        ("[0]", "[false]", False),
        ('{"a":{"b":1}}', '{"a":{"b":true}}', False),
        ("1.0", "1", True),
        ('{"a":1,"b":2}', '{"b":2,"a":1}', True),
        ("123456789012345678901234567890", "123456789012345678901234567891", False),
        ('"1"', "1", False),
        ('[{"a":[1.0,"\\ud800"]}]', '[{"a":[1,"\\ud800"]}]', True),
        ('[true,"\\ud800"]', '[1,"\\ud800"]', False),
        ("[1.2345678901234568e20]", "[123456789012345680000]", True),
        ("[]", "{}", False),
        ("null", "false", False),
    ],
)
def test_equality_is_that_of_json(left, right, same):
    assert equal(loads(left.encode()), loads(right.encode())) is same


@pytest.mark.parametrize("write", [dumps, canonical])
def test_a_short_line_takes_little_memory(write):
    tracemalloc.start()
    try:
        lines = [write({"n": number}) for number in range(1000)]
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held / len(lines) < 200
