"""CSV and TSV files as people save them give the tests that a clean file gives, or a message that says why not."""

import io
import zipfile

import pytest
from support import cli_here
from support.declared import cases_of, doubts, load, read, refusal, settled, write

TABLE = 'input = "text"\nexpect = "out"\n'
NUMBERS = TABLE + 'columns = { text = "number" }'


def rows(name, content, table=TABLE):
    suite = load(f'files = "{name}"\n{table}', {name: content})
    assert suite.info.doubts == []
    return [(case.input["text"], case.expected) for case in cases_of(suite).values()]


def test_spaces_and_quoted_nothing_are_tests_and_empty_rows_are_not():
    content = 'text,out\n"   ",""\n,\n\n  \n \t,\n"",""\n'
    assert rows("a.csv", content) == [("   ", ""), (" \t", ""), ("", "")]


@pytest.mark.parametrize(
    ("content", "tests"),
    [
        ('"ab\tA\nc\tC\n5"\tD\n', [('"ab', "A"), ("c", "C"), ('5"', "D")]),
        ('"ab\tA\n5"\tD\n', [('"ab', "A"), ('5"', "D")]),
        ('a\t"A\nb\tB"\n', [("a", '"A'), ("b", 'B"')]),
        ('"ab\tA\nc\tC\n', [('"ab', "A"), ("c", "C")]),
        ('"a" b\tA\n"c"\tC\n', [('"a" b', "A"), ('"c"', "C")]),
        ('5"\tA\n"c"\tC\n', [('5"', "A"), ('"c"', "C")]),
        ('"say ""a"""\t"one\ntwo"\n"a\tb"\tC\n', [('say "a"', "one\ntwo"), ("a\tb", "C")]),
    ],
)
def test_quotes_in_a_tsv_file_count_only_where_a_spreadsheet_would_have_put_them(content, tests):
    assert rows("a.tsv", f"text\tout\n{content}") == tests


def test_quotes_that_join_what_look_like_csv_rows_are_a_doubt():
    content = 'text,out\n"ab,A\nc,C\n5",D\n'
    assert "a.csv:2: a quote joins 3 lines" in settled(f'files = "a.csv"\n{TABLE}', {"a.csv": content})
    assert rows("a.csv", content, TABLE + "quotes = true") == [("ab,A\nc,C\n5", "D")]
    assert rows("a.csv", content, TABLE + "quotes = false") == [('"ab', "A"), ("c", "C"), ('5"', "D")]


@pytest.mark.parametrize(
    "head",
    [
        "My tests\ntext;out\n",
        "Tests, of all kinds, so far;\n;\n\ntext;out\n",
        'Text\n"Second, title"\nText;OUT\n',
        "sep=;\n# made; today\n TEXT ;Out\n",
    ],
)
def test_a_title_and_a_header_in_another_case(head):
    assert rows("a.csv", f"{head}a,b;A\n") == [("a,b", "A")]


def test_a_row_above_the_header_is_a_doubt():
    said = settled(f'files = "a.csv"\n{TABLE}', {"a.csv": "a,A\ntext,out\nb,B\n"})
    assert "a.csv:1: this row is above the header" in said


def test_a_column_without_a_name_is_a_doubt_if_all_columns_are_to_be_sent():
    assert "without a name" in doubts('files = "a.csv"\nexpect = "out"', {"a.csv": "text,,out\na,b,A\n"})[0]
    assert rows("a.csv", "text,,out\na,b,A\n") == [("a", "A")]


def test_a_typed_column_may_be_empty():
    table = TABLE + 'skip_if = "skip"\ncolumns = { skip = "boolean" }'
    assert rows("a.csv", "text,out,skip\na,A,\n", table) == [("a", "A")]


def test_decimal_commas_keep_their_digits():
    suite = load(f'files = "a.csv"\n{NUMBERS}', {"a.csv": "text;out\n1,234;a\n12,50;b\n-0;c\n1,5E-3;d\n"})
    requests = suite.blocks[0].requests()
    assert [line.split(b'"text":')[1].split(b",")[0] for line in requests] == [b"1.234", b"12.50", b"-0", b"1.5E-3"]


@pytest.mark.parametrize(
    ("cells", "table", "said"),
    [
        ("2;a\n1,234;b", NUMBERS, "a.csv:3: the comma in 1,234 may mark the fraction or the thousands"),
        ("1,5;a\n1.234;b", NUMBERS, "a.csv:2: the number 1,5 has a comma, and 1.234 (a.csv:3) a point"),
        ("1.234,5;a", NUMBERS, "without a mark between thousands"),
        ("1.000;a", NUMBERS.replace("number", "integer"), "without a mark between thousands"),
    ],
)
def test_an_ambiguous_number_is_refused(cells, table, said):
    assert said in refusal("a.csv", f"text;out\n{cells}", table)


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_a_workbook_is_named_as_one(name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/workbook.xml", bytes(range(256)))
    assert "is a workbook" in refusal(name, packed.getvalue(), TABLE)
    assert "is a workbook" in cli_here("--each", "cat", "--data", name).stderr


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,out\né€,É\n"),
        ("a.json", '[{"text": "é€", "out": "É"}]'),
        ("a.jsonl", '{"text": "é€", "out": "É"}\n'),
        ("a.yaml", "- {text: é€, out: É}"),
        ("a.toml", '[[t]]\ntext = "é€"\nout = "É"'),
    ],
)
def test_another_encoding_is_one_key(name, content, encoding):
    said = refusal(name, content.encode(encoding), TABLE)
    assert "not UTF-8" in said and "encoding = " in said
    assert rows(name, content.encode(encoding), f'{TABLE}encoding = "{encoding}"') == [("é€", "É")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "My tests;;\n\nName;Given;Expected Result\none;a;A\n"),
        ("a.tsv", "answer\tword\nA\ta\n"),
        ("a.jsonl", '{"label": "one", "word": "a", "want": "A"}'),
        ("a.json", '{"tests": [{"label": "one", "word": "a", "output": "A", "expected_2": "A"}]}'),
        ("a.json", '{"one": {"out": "A", "word": "a"}}'),
        ("a.json", '[{"name": "a", "result": "A"}]'),
        ("a.toml", 'title = "t"\n[cases.one]\nupper = "A"\ninput = "a"'),
        ("a.yaml", "word: a\nresult: A\ncanonical: A\n---\nword: a\nresult: A\n"),
    ],
)
def test_the_proposed_table_sends_the_input_and_not_the_answer(name, content):
    write({name: content})
    message = cli_here("--each", "cat", "--data", name).stderr
    proposed = message.partition("[suites.a]\n")[2].partition("\n\n")[0].partition("\n")[2]
    for case in read(name, content, proposed).values():
        assert (list(case.input.values()), case.expected) == (["a"], "A")
