import json

import pytest

from testdriver.core.results import Case
from testdriver.core.selection import extract
from testdriver.core.tags import Annotation, all_tags
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.suites.native import NativeSource
from testdriver.suites.packing import cache
from testdriver.suites.packing.prepare import SuiteBuilder


def built(tmp_path, tests, annotations=()):
    builder = SuiteBuilder(NativeSource("t", tmp_path / "t.jsonl"), {}, str)
    builder.add(tests, annotations)
    return builder.finish()


def stored(tmp_path, blocks):
    with RecordWriter.create(tmp_path / "run", "data") as writer:
        writer.add_section("e", writer.add_suite("t", blocks))
    return list(Record(tmp_path / "run").results())


@pytest.mark.parametrize(
    ("label", "own", "tags"),
    [
        ("plain", [], ()),
        ("valid/array/empty", ["slow"], ("slow", "valid", "array")),
        ("~lambdas/Interpolation", [], ("~lambdas",)),
        ("/a//a/b", ["a"], ("a",)),
    ],
)
def test_the_folders_of_a_label_are_tags(label, own, tags):
    assert all_tags(label, own) == tags


def test_fields_of_a_test_are_its_tags_and_note_and_are_still_sent(tmp_path):
    tests = [
        {"label": "a", "tags": ["x", "y"], "note": "why", "verify": 1},
        {"label": "b", "tags": "x", "verify": 1},
        {"label": "c", "tags": {"b": "bold"}, "note": 440, "verify": 1},
    ]
    [block] = built(tmp_path, tests).blocks
    assert json.loads(block.requests()[0]) == {"label": "a", "tags": ["x", "y"], "note": "why", "test_type": "t"}
    assert block.tags() == [("x", "y"), ("x",), ()]
    assert [(r.tags, r.note) for r in stored(tmp_path, [block])] == [(("x", "y"), "why"), (("x",), ""), ((), "")]


def test_annotations_are_not_sent_and_outlive_the_cache_a_selection_and_the_record(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    tests = [{"label": "a", "verify": 1}, {"label": "b", "tags": ["input"], "verify": 2}]
    cache.store("0" * 32, built(tmp_path, tests, [Annotation(("x",), "two\nlines"), Annotation()]))
    [block] = extract(cache.fetch("0" * 32).blocks, [1, 0])
    assert block.requests()[1] == b'{"label":"a","test_type":"t"}'
    assert block.expected()[1] == b'{"label":"a","result":1}'
    assert block.tags() == [(), ("x",)]
    untagged, tagged = (result.as_json() for result in stored(tmp_path, [block]))
    assert (tagged["tags"], tagged["note"]) == (["x"], "two\nlines")
    assert "tags" not in untagged


def test_a_producer_can_tag_its_cases(tmp_path):
    with RecordWriter.create(tmp_path / "run", "data") as writer:
        writer.add_cases("e", "t", [Case("a"), Case("b", tags=("x",), note="why")])
    assert [(r.tags, r.note) for r in Record(tmp_path / "run").results()] == [((), ""), (("x",), "why")]
