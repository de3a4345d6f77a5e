"""The one difference that every report shows."""

import random

import pytest

from testdriver.core.alignment import hunks_between
from testdriver.core.results import MISSING
from testdriver.reports.difference import difference, difference_text
from testdriver.reports.difference.spans import Role


def shown(*arguments):
    return difference_text(difference(*arguments))


def marks(*arguments):
    spans = [span for line in difference(*arguments) for span in line.spans]
    return tuple([span.text for span in spans if span.role is role] for role in (Role.OLD, Role.NEW))


def test_a_short_text_is_shown_whole_with_its_change_marked():
    assert shown("00:15", "0:15") == ['expected "00:15"', 'actual   "0:15"']
    assert marks("00:15", "0:15") == (["0"], [])


def test_a_change_in_a_large_object_is_shown_by_its_path_whatever_the_order_of_keys():
    assert shown({"a": 1, "b": "x" * 500}, {"b": "x" * 500, "a": 2}) == ["differs  a: 1 became 2"]


def test_paths_name_what_is_missing_and_added_and_an_item_does_not_shift_the_rest():
    old = {"list": [1, 2, 3, 4], "a.b": {"c": True}, "gone": None}
    new = {"list": [1, 3, 4], "a.b": {"c": 1}, "new": "x"}
    assert [line[9:] for line in shown(old, new)[2:]] == [
        "list[1]: 2 is missing",
        '["a.b"].c: true became 1',
        "gone: null is missing",
        'new: "x" was added',
    ]


@pytest.mark.parametrize("text", ["x" * 1100, "lorem ipsum" * 100, "é" * 1100, "0123456789" * 100_000], ids=len)
def test_two_changed_letters_in_a_long_text_are_two_marks(text):
    changed = text[:50] + "Q" + text[51:1042] + "Z" + text[1043:]
    assert marks(text, changed) == ([text[50], text[1042]], ["Q", "Z"])
    lines = shown(text, changed)
    assert lines[2].startswith("differs  at character 51, ")
    assert lines[3].endswith(f'at character 1,043, "{text[1042]}" became "Z"')
    assert max(map(len, lines)) < 220


def test_a_document_is_compared_by_lines():
    old = "".join(f"line {number}\n" for number in range(1, 31))
    assert [line[9:] for line in shown(old, old.replace("line 20\n", "lane 20\n"))] == [
        "by lines (- expected, + actual)",
        "  …(lines 1 to 17)…",
        "  line 18",
        "  line 19",
        "- line 20",
        "+ lane 20",
        "  line 21",
        "  line 22",
        "  …(lines 23 to 30)…",
    ]


def test_a_line_break_among_other_changes_is_only_a_line_break():
    lines = difference("a{x}:\n  1\n", "a:\n  x: 1\n  y: 2\n")
    assert [line.text for line in lines[1:]] == ["- a{x}:", "-   1", "+ a:", "+   x: 1", "+   y: 2"]


def test_joined_lines_mark_the_line_break_and_added_text_marks_nothing_in_the_expected():
    assert marks("<li>\n<p>a</p>\n</li>\n", "<li><p>a</p>\n</li>\n") == (["\n"], [])
    assert marks("a\nc\n", "a\nb\nc\n") == ([], ["b"])
    assert marks("see http://a", 'see <a href="http://a">http://a</a>')[0] == []


def test_what_the_eye_would_miss_is_named():
    assert shown("1 PM", "1\u202fPM")[2] == "differs  U+0020 SPACE became U+202F NARROW NO-BREAK SPACE"
    assert [line[9:] for line in shown("12:00 AM", "0:00\u202fAM")[2:]] == [
        '"12" became "0"',
        "U+0020 SPACE became U+202F NARROW NO-BREAK SPACE",
    ]
    assert "a newline is missing" in shown("a\nb\n", "a\nb")[-1]
    assert "U+0020 SPACE was added" in shown("a\nb\n", "a \nb\n")[-2]
    assert marks("cafe\u0301s", "cafes") == (["e\u0301"], ["e"])


@pytest.mark.parametrize(
    ("compare", "old", "new", "differs"),
    [
        ({"kind": "tolerance", "abs": 0.1}, [1.0, 2.0], [1.05, 2.5], ["[1]: 2.0 became 2.5"]),
        ("normalized", ["é", "a"], ["e\u0301", "b"], ['[1]: "a" became "b"']),
        ("unordered", [1, 2, 2, 3], [3, 2, 1, 4], ["[2]: 2 is missing", "[3]: 4 was added"]),
        ("subset", {"a": 1}, {"a": 2, "b": 0}, ["a: 1 became 2"]),
        ({"ignore": "time"}, {"a": 1, "time": 1}, {"a": 2, "time": 2}, ["a: 1 became 2"]),
    ],
)
def test_only_what_the_comparison_refuses_is_a_difference(compare, old, new, differs):
    assert [line[9:] for line in shown(old, new, compare)[2:]] == differs


def test_other_comparisons_say_what_would_pass_and_have_marks():
    tolerance = {"kind": "tolerance", "rel": 0.01}
    assert shown(1.25, 1.75, tolerance) == ["expected 1.25 within rel 0.01", "actual   1.75"]
    assert marks(1.25, 1.75, tolerance) == (["2"], ["7"])
    assert shown(["one", "three"], "threw", "one_of")[:2] == ['expected one of ["one", "three"]', 'nearest  "three"']
    assert marks(["one", "three"], "threw", "one_of") == (["e"], ["w"])
    assert shown("a+", "b", "regex")[0] == 'expected a match of "a+"'
    assert shown(True, 3, "rejected") == shown(MISSING, 3, "rejected") == ["expected a rejection", "actual   3"]
    assert shown("range", MISSING, "error") == ['expected an error that says "range"']


def test_values_of_any_size_give_a_few_lines():
    noise = random.Random(1)
    texts = ["".join(noise.choices("ab \n", k=200_000)) for _ in range(2)]
    for old, new in (texts, [text.replace("\n", "") for text in texts], [list(text[:20_000]) for text in texts]):
        assert 0 < len("\n".join(shown(old, new))) < 12_000


def test_hunks_hold_both_texts_and_unequal_values_never_look_the_same():
    noise = random.Random(2)
    for _ in range(500):
        old = "".join(noise.choices("ab \n\u0301é\ud800", k=noise.choice([0, 3, 30, 400])))
        at = noise.randint(0, len(old))
        new = old[:at] + noise.choice(["Q", "\n", " "]) + old[at:]
        hunks = hunks_between(old, new)
        assert ("".join(hunk.old for hunk in hunks), "".join(hunk.new for hunk in hunks)) == (old, new)
        assert all(hunk.old == hunk.new for hunk in hunks if not hunk.is_changed)
        lines = difference(old, new)
        assert any(line.text == "+ " or Role.NEW in dict(line.spans) for line in lines)
