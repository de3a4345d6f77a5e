import re
from random import Random

import pytest

from testdriver.core.comparisons import comparison_of
from testdriver.core.wildcards import escaped, matches, refitted


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        (
            "took [..] ms\n",
            ["took 5 ms\n", "took  ms\n"],
            ["took 5\n6 ms\n", "took 5 ms", "took ms\n", "took 5 ms\n\n"],
        ),
        ("a\n[...]\nz\n", ["a\nz\n", "a\n1\nz\n2\nz\n"], ["a\n", "az\n", "a\nz\nb\n"]),
        ("a\n[...]\n", ["a\n", "a\nb"], ["ab\n"]),
        ("x [...] y", ["x [...] y"], ["x 1 y"]),
        ("...\n", ["...\n"], ["a\n"]),
        ("[[..]] on", ["[12:00] on"], ["12:00 on"]),
        (r"v[\..] C:\[..]", [r"v[..] C:\a"], [r"v1 C:\a"]),
        ("[\\...]\n[\\\\..]", ["[...]\n[\\..]"], ["a\n[\\..]", "[...]\n[..]"]),
    ],
)
def test_what_a_pattern_takes(pattern, fitting, others):
    assert [text for text in fitting + others if matches(pattern, text)] == fitting


@pytest.mark.parametrize(
    ("pattern", "text", "wanted"),
    [
        ("at [..]\nsum 1\n", "at 9:00\nsum 2\n", "at [..]\nsum 2\n"),
        ("at [..] done 5\n", "at Mon Jan 2 done 6\n", "at [..] done 6\n"),
        ("time=[..]ms\n", "time=13s\n", "time=[..]s\n"),
        ("took [..] ms\n", "error: no file\n", "error: no file\n"),
        ("head\n[...]\ntail 1\n", "head\nx\ny\ntail 2\n", "head\n[...]\ntail 2\n"),
        ("head 1\n[...]\n", "head 2\nx\ny\n", "head 2\n[...]\n"),
        ("[...]\nsum 1\n[...]\n", "x\ny\nsum 2\nz\n", "[...]\nsum 2\n[...]\n"),
        ("t=[..]\n[...]\n", "new\nt=5\nx\n", "new\nt=[..]\n[...]\n"),
        ("a\nold\n[..]\n", "a\nnew\n1234\n", "a\nnew\n[..]\n"),
        ("pid [..] up\n", "> first\n> pid 7 up\n", "> first\n> pid [..] up\n"),
        ("a\n", "v[..]\n[...]\n", "v[\\..]\n[\\...]\n"),
    ],
)
def test_refitting_keeps_the_wildcards_and_lets_none_grow(pattern, text, wanted):
    assert refitted(pattern, text) == wanted


def random_text(random, pieces):
    return "".join(random.choices(pieces, k=random.randrange(7)))


def test_matching_agrees_with_a_regular_expression():
    random = Random(1)
    for _ in range(5000):
        lines = [random.choice(["[...]", random_text(random, ["a", "b", "[..]"])]) for _ in range(random.randrange(4))]
        parts = (r"(.*\n)*" if line == "[...]" else line.replace("[..]", ".*") + "\n" for line in lines)
        text = random_text(random, "ab\n") + "\nend"
        assert matches("\n".join([*lines, "end"]), text) == bool(re.fullmatch("".join(parts) + "end", text))


def test_a_refitted_pattern_fits_and_an_escaped_text_fits_nothing_else():
    random, pieces = Random(2), ["a", " ", "\n", "\r\n", "[..]", "[...]", "[\\..]", "[", "]", "\\", "."]
    for _ in range(5000):
        one, other = random_text(random, pieces), random_text(random, pieces)
        assert matches(escaped(one), other) == (one == other)
        assert matches(refitted(one, other), other)
        assert (refitted(one, other) == one) == matches(one, other)


def test_masks_hold_for_both_sides_and_spare_wildcards():
    golden = comparison_of({"kind": "golden", "masks": {"TIME": r"\d+ ms", "WORD": "[A-Z.]{2,}"}})
    for expected in ("in [TIME] x", "in 5 ms x", "in [..] ms x", "in 5 ms [..]"):
        assert golden.matches(expected, "in 77 ms x", {})
    assert not golden.matches("in [TIME] x", "in never x", {})
    assert golden.updated("", "AB in 7 ms") == "[WORD] in [TIME]"


def test_line_ends_count_unless_the_comparison_says_otherwise():
    assert not comparison_of("golden").matches("a\r\n", "a\n", {})
    lenient = comparison_of({"kind": "golden", "line_ends": "any"})
    assert lenient.matches("a\r\n[...]\r\n", "a\nb\n", {})
    assert lenient.updated("a\r\n", "b\nc\n") == "b\r\nc\r\n"
