"""Lines that are like those before them take a shortcut, which must refuse whatever the ordinary way does."""

from pathlib import Path

import pytest

from testdriver.core.errors import UserError
from testdriver.suites import native

FILE = Path("demo.jsonl")
LINES = [f'{{"label":"{number}","text":"x","verify":{number}}}' for number in range(60)]


@pytest.fixture(autouse=True)
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(native, "_CHUNK_BYTES", 400)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("place", range(30, 36))
def test_two_tests_on_a_line_are_refused_though_a_blank_line_makes_up_the_count(place, newline):
    lines = [*LINES[:place], LINES[place] + LINES[place + 1], "", *LINES[place + 2 :]]
    FILE.write_text("\n".join(lines), newline=newline)
    with pytest.raises(UserError, match=f"demo.jsonl:{place + 1}: invalid JSON"):
        list(native.source_of(FILE).read())


def test_no_test_is_lost_if_the_file_is_gone_short_when_its_line_is_looked_up():
    FILE.write_text("\n".join([*LINES, '{"label":"last","text":"x"}']))
    reading = native.source_of(FILE).read()
    next(reading)
    Path("new").write_text(LINES[0])
    Path("new").replace(FILE)
    *_, suite = reading
    assert suite.labels() == [*map(str, range(60)), "last"]
    assert "has no expectation" in suite.unverifiable
