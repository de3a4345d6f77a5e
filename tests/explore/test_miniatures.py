"""Texts are cut down to their syntax, and bugs are found in what is put together from that."""

import pytest
from support import write_suite
from support.exploring import executor, explore, inputs_of

from testdriver.explore.fields import fields_of
from testdriver.explore.miniatures import miniatures_of

NAMES = ["north", "south", "east", "west", "spring", "summer", "autumn", "winter", "dawn", "dusk"]
VALUES = ["yes", "12", "3", "'some more words'", "(1, 2)", "yes ; a remark", "()", "-7"]
# No name comes twice in a test.
TEXTS = [
    f"<{NAMES[n % 10]}_{n}>\n{NAMES[(n + 1) % 10]}{n} = {VALUES[n % 8]}\n{NAMES[(n + 2) % 10]}{n} += {n % 5}\n"
    for n in range(40)
]
READ = (
    "import re",
    "value = r\"yes|-?[0-9]+|'[a-z ]*'|[(][0-9, ]*[)]\"",
    "form = rf'<([a-z_0-9]+)>|([a-z0-9]+) ([+]?)= ({value})(?: ;.*)?'",
    "lines = [re.fullmatch(form, line) for line in t['text'].splitlines()]",
    "if not all(lines): return {'rejected': 'unreadable'}",
    "result = [[part for part in line.groups() if part] for line in lines]",
)


def test_names_become_one_letter_and_keywords_stay():
    inputs = [{"text": text, "mode": "strict"} for text in TEXTS]
    field = fields_of(inputs)[0]
    field.keywords = {"yes"}
    made = miniatures_of(inputs, field)
    texts = [each["text"] for each in made]
    assert texts[0] == "<a>\n" and len(set(texts)) == len(texts)
    assert {"a = yes\n", "a = 'a a'\n", "a = yes ; a a\n", "<a>\na = 12\na += 1\n"} <= set(texts)
    assert {each["mode"] for each in made} == {"strict"}


def test_plain_prose_has_none():
    inputs = [{"text": f"{one} and {other}."} for one in NAMES for other in NAMES]
    assert miniatures_of(inputs, fields_of(inputs)[0]) == []


@pytest.mark.slow
def test_a_bug_that_needs_one_name_in_three_places_and_a_keyword_is_found():
    write_suite("settings.jsonl", [{"label": str(n), "text": text, "verify": 0} for n, text in enumerate(TEXTS)])
    clash = "[[name], [name, 'yes'], [name]]"
    faulty = f"return [] if any(result[at : at + 3] == {clash} for at, (name, *_) in enumerate(result)) else result"
    pair = executor("sound", *READ, "return result"), executor("faulty", *READ, faulty)
    found = explore("--exec", *pair, "--data", "settings.jsonl", "--count", 10_000, status=1)
    assert inputs_of(found) == [{"text": "<a>\na = yes\n<a>"}]
