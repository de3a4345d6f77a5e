"""A field that holds bytes is changed byte by byte, and spelt as the suite spells it."""

import base64
import json
from pathlib import Path

import pytest
from support import cli, write_suite
from support.exploring import executor, explore

from testdriver.explore.fields import fields_of

SAMPLES = [b"\x01\xa0", b"\x02\xc1\xc2", b"\x01\x9c", b"\x03\xfe\x00\x01", b"\x02\xab\x10", b"\x01\xe7"]
# How the suite writes bytes, and how an executor reads them.
SPELLINGS = {
    "hex": (bytes.hex, "bytes.fromhex(t['data'])"),
    "capitals and dashes": (lambda data: data.hex("-").upper(), "bytes.fromhex(t['data'].replace('-', ''))"),
    "base64": (lambda data: base64.b64encode(data).decode(), "base64.b64decode(t['data'], validate=True)"),
    "declared": (lambda data: {"base64": base64.b64encode(data).decode()}, "base64.b64decode(t['data']['base64'])"),
}


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_bug_in_a_decoder_is_found_and_shrunk_to_its_byte(spelling):
    """Both executors would crash on a text that is not spelt rightly."""
    write, read = SPELLINGS[spelling]
    write_suite("sums.jsonl", [{"label": data.hex(), "data": write(data), "verify": sum(data)} for data in SAMPLES])
    sound = executor("sound", "import base64", f"return sum({read})")
    signed = executor("signed", "import base64", f"return sum(-128 if byte == 128 else byte for byte in {read})")
    found = explore("--exec", sound, signed, "--data", "sums.jsonl", "--count", 1000, status=1)
    examples = [each["input"] for finding in found["findings"] for each in (finding, *finding["variants"])]
    assert {"data": write(b"\x80")} in examples
    assert all("crash" not in finding["what"] for finding in found["findings"])


@pytest.mark.parametrize(
    "texts",
    [
        ["a0", "ff01", "1b", "c3d4", "0g"],
        ["face", "dead", "beef", "cafe", "feed"],
        ["a=", "b = 1", "key=", "x=y", "name"],
        ["a0", "ff01"],
    ],
    ids=["one is no hex", "words", "settings", "too few"],
)
def test_other_texts_are_not_taken_for_bytes(texts):
    (field,) = fields_of([{"text": text} for text in texts])
    assert field.get({"text": texts[0]}) == texts[0]


@pytest.mark.slow
def test_a_column_of_bytes_is_shown_and_described_as_hex():
    Path("rows.json").write_text(json.dumps([{"data": data.hex(), "sum": sum(data)} for data in SAMPLES[:3]]))
    suite = '[suites.sums]\nfiles = "rows.json"\nexpect = "sum"\ncolumns.data = "hex"\n'
    both = '[executors.sound]\npython = "sum(data)"\n[executors.odd]\npython = "sum(data) + (data[:1] == bytes([0]))"\n'
    Path("testdriver.toml").write_text(suite + both)
    assert 'input    {"data": {"hex": "00"}}' in cli("explore", "--count", 1000).stdout
    entry = "labels = 'finding-*'\nwhere = 'data starts with \"00\"'\nreason = 'zero'"
    Path("known.toml").write_text(f"format = 3\n[[issue]]\n{entry}\n")
    explore("--count", 1000, "--known", "known.toml", status=0)
