"""How Go and Java are split into statements."""

import pytest

from testdriver.driver.executors.compiled.source import Piece, Source, statements


def split(text, **options):
    return [(piece.line, piece.text) for piece in statements("once", text, **options)]


@pytest.mark.parametrize("hidden", ['"a; \\" ("', "';'", "`a;\n(`", '"""\n; ") """', "f(a; b)", "func() { a; b }"])
def test_a_semicolon_in_a_literal_or_in_brackets_ends_nothing(hidden):
    assert [text for _, text in split(f"x = {hidden}; y", at_lines=True)] == [f"x = {hidden};", "y"]


def test_go_lines_end_a_statement_only_when_it_is_complete():
    text = 'import "a" // it\'s (\n\nx := a.\n  B() +\n  1 /* ; */\nx++\n'
    assert split(text, at_lines=True) == [(1, 'import "a"'), (3, "x := a.\n  B() +\n  1"), (6, "x++")]


def test_a_java_method_ends_at_its_brace_and_an_initializer_does_not():
    text = "int f() { return 1; }\nstatic int[] A = {1}; f();"
    assert split(text, at_blocks=True) == [(1, "int f() { return 1; }"), (2, "static int[] A = {1};"), (2, "f();")]


def test_each_line_of_a_program_knows_where_it_came_from():
    source = Source("ours\nours", Piece("once", "a\r\nb", 4), "ours", Piece("go", "c"), "ours")
    assert source.numbered(lambda piece: piece.line) == "0,0,4,5,0,1,0"
    assert [source.origin(line).text for line in (1, 4, 5, 6, 7)] == ["a", "b", "b", "c", "c"]
