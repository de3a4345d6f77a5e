"""Tables that no spreadsheet wrote: without a header, with comments, and with any separator."""

import pytest
from support.declared import cases_of, load, refusal

NAMED = 'header = ["a", "b"]\n'


@pytest.mark.parametrize(
    ("text", "table", "expected"),
    [
        ("x,X\ny,Y\n", NAMED, [("x", "X"), ("y", "Y")]),
        ("\ufeff\r\nx; X; \r\n\r\ny; ; \r\n", NAMED, [("x", "X"), ("y", "")]),
        ("x;X;more\ny;Y\n", "header = false\nfallback = { a = '0', b = '1' }", [("x", "X"), ("y", "Y")]),
        ("a|b\nx,|X\n", "separator = '|'", [("x,", "X")]),
        ('x -> "X"\n', f"{NAMED}separator = ' -> '", [("x", '"X"')]),
        (" x \t X\ny Y \n", f"{NAMED}separator = ' '", [("x", "X"), ("y", "Y")]),
        ("x  ;\tX \n", f"{NAMED}separator = ';'\ntrim = true", [("x", "X")]),
        ("x; X\n", f"{NAMED}trim = false", [("x", " X")]),
        ('"x;"X\ny;5"\n', f"{NAMED}separator = ';'", [('"x', '"X'), ("y", '5"')]),
        ("# a;b\n" * 200 + "@Part\nC#;#fff # why; so\n", f"{NAMED}comment = ['#', '@']", [("C#", "#fff")]),
        ("x\t#fff\n", f"{NAMED}separator = \"\\t\"\ncomment = '#'", [("x", "#fff")]),
        ('// c\na,b\n"x // y\n// z",X // why\n', "format = 'csv'\ncomment = '//'", [("x // y\n// z", "X")]),
        ("| a | b |\n|---|---|\n| x | X |\n", "separator = '|'\ncomment = '|-'\ntrim = true", [("x", "X")]),
    ],
)
def test_layouts(text, table, expected):
    suite = load(f"files = 'a.txt'\ninput = 'a'\nexpect = 'b'\n{table}", {"a.txt": text})
    assert [(case.input["a"], case.expected) for case in cases_of(suite).values()] == expected
    assert not suite.info.doubts


def test_a_first_row_with_two_kinds_of_separator():
    assert 'a.txt:1: the first row has "," and ";"' in refusal("a.txt", "1,5;2\n", NAMED)


def test_a_row_that_is_too_long_names_its_line():
    assert "a.txt:3: the row has 3 cells" in refusal("a.txt", "# c\nx;X\ny;Y;z\n", f"{NAMED}comment = '#'")
