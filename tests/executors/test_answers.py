"""Tests of several types go to one process, so each executor starts once."""

import json
import subprocess

import pytest
from support.executors import each, installed

from testdriver.driver.executors.command import command_executor

pytestmark = pytest.mark.slow


@pytest.fixture
def ask(executor, monkeypatch):
    if executor == "cpp":
        monkeypatch.setenv("PKG_CONFIG_PATH", installed("icu/lib/pkgconfig"))

    def replies_to(tests):
        lines = [json.dumps({"label": str(n), "test_type": kind, **test}) for n, (kind, test) in enumerate(tests)]
        command = command_executor(executor).prepared().process
        done = subprocess.run(command, shell=True, input="\n".join(lines).encode(), capture_output=True, check=True)
        replies = [json.loads(line) for line in done.stdout.splitlines() if line]
        assert [reply.pop("label") for reply in replies] == [str(n) for n in range(len(tests))]
        return replies

    return replies_to


def check(ask, cases):
    assert ask([case[:2] for case in cases]) == [{"result": case[2]} for case in cases]


def number(value, expected, locale="en", **options):
    return "number_fmt", {"locale": locale, "input": value, "options": options}, expected


def order(s1, relation, s2, holds=True, **settings):
    return "collation", {"s1": s1, "s2": s2, "compare_type": relation, **settings}, holds


BAD_TESTS = [
    ("datetime_fmt", {"locale": "en", "input_string": "yesterday", "options": {"dateStyle": "long"}}),
    ("datetime_fmt", {"locale": "en", "input_string": "2020-01-01T00:00:00Z", "options": {"dateStyle": "vast"}}),
    ("decimal_fmt", {"locale": "en", "input": "twelve"}),
    ("display_names", {"locale": "en", "input": "fr", "options": {"type": "planet"}}),
    ("lang_names", {"language_label": "fr"}),
    ("likely_subtags", {"option": "maximize"}),
    ("list_fmt", {"locale": "en", "input_list": "a, b"}),
    ("list_fmt", {"locale": "!!", "input_list": ["a", "b"]}),
    ("list_fmt", {"locale": "en", "input_list": ["a", "b"], "options": 7}),
    ("number_fmt", {"locale": "en", "input": ["1"]}),
    ("number_fmt", {"locale": "en", "input": "1", "options": {"maximumFractionDigits": 10**6}}),
    ("number_fmt", {"locale": "en", "input": "1", "options": {"minimumFractionDigits": 3, "maximumFractionDigits": 1}}),
    ("plural_rules", {"locale": "en", "sample": "1.2.3"}),
    ("plural_rules", {"locale": "en", "sample": "1", "type": "nominal"}),
    ("rdt_fmt", {"locale": "en", "count": "1", "unit": "fortnight"}),
    ("rdt_fmt", {"locale": "en", "count": "soon", "unit": "day"}),
]
BAD_TEXT_TESTS = [
    ("collation", {"s1": "a"}),
    ("collation", {"s1": "a", "s2": "b", "strength": "mighty"}),
    ("collation", {"s1": "a", "s2": "b", "compare_type": "~"}),
    ("segmenter", {"locale": "en", "input": "a", "options": {"granularity": "page"}}),
]


@each("python", "rust", "java", "cpp")
def test_a_bad_test_gets_an_error_and_the_next_one_its_answer(executor, ask):
    bad = BAD_TESTS + (BAD_TEXT_TESTS if executor != "python" else [])
    *errors, unknown, last = ask([*bad, ("astrology", {}), ("list_fmt", {"locale": "en", "input_list": ["a", "b"]})])
    assert [test for test, reply in zip(bad, errors, strict=True) if not reply.get("error")] == []
    assert "astrology" in unknown["unsupported"]
    assert last == {"result": "a and b"}


@each("python", "node", "rust", "java", "cpp")
def test_options_of_ecma_402_without_a_skeleton(executor, ask):
    cases = [
        number("2.5", "3", maximumFractionDigits=0),
        number("1.0004", "1"),
        number("9.996", "10.0", minimumSignificantDigits=3, maximumSignificantDigits=3),
        number("7.1", "007.10", minimumIntegerDigits=3, minimumFractionDigits=2),
        number("0.256", "26%", style="percent"),
        number("-1234.5", "($1,234.50)", style="currency", currency="USD", currencySign="accounting"),
        number("3", "3.00 US dollars", style="currency", currency="USD", currencyDisplay="name"),
        number("1.29", "1,2", "de", maximumFractionDigits=1, roundingMode="trunc"),
    ]
    if executor != "python":
        cases += [
            number("12", "१२", numberingSystem="deva"),
            number("0", "0", signDisplay="exceptZero"),
            number("1234", "1234", useGrouping="min2"),
            number("2500000", "2.5 million", notation="compact", compactDisplay="long"),
            number(
                "1.234", "1.2", maximumFractionDigits=2, maximumSignificantDigits=2, roundingPriority="lessPrecision"
            ),
        ]
    if executor != "rust":
        cases.append(number("5", "5 kilometers", style="unit", unit="kilometer", unitDisplay="long"))
    check(ask, cases)


@each("rust", "java", "cpp")
def test_a_relation_holds_only_at_its_own_level(ask):
    pairs = {"<1": ("a", "b"), "<2": ("a", "á"), "<3": ("a", "A")}
    check(
        ask,
        [order(s1, relation, s2, relation == level) for level, (s1, s2) in pairs.items() for relation in pairs]
        + [
            order("a", "<c", "A", caseLevel="on"),
            order("a", "<3", "A", False, caseLevel="on"),
            order("A", "<3", "a", caseFirst="upper"),
            order("a-b", "<4", "ab", strength="quaternary", alternate="shifted"),
            order("a", "<i", "a\0", strength="identical"),
            order("a", "<", "a", False),
            order("z", "<1", "\ud800"),
            order("\\ud800", "<1", "a"),
            ("plural_rules", {"locale": "fr", "sample": "1.1c6"}, "many"),
            ("plural_rules", {"locale": "fr", "sample": "1.1c3"}, "other"),
        ],
    )


@each("java", "cpp")
def test_what_only_icu_offers(ask):
    moment = {"locale": "en", "input_string": "2021-11-05T21:07:09Z"}
    check(
        ask,
        [
            order("b", "<1", "a", rules="&\\u0062 < a"),
            order("я", "<1", "a", reorder="Cyrl"),
            order("côte", "<2", "coté", backwards="on"),
            order("\ud800", "<1", "\udfff"),
            ("segmenter", {"input": "\udc00\ud800a", "options": {"granularity": "word"}}, ["\udc00", "\ud800", "a"]),
            ("number_fmt", {"locale": "en", "input": "12", "skeleton": "scale/0.5 decimal-always"}, "6."),
            ("number_fmt", {"input": "1239", "pattern": "0.00E0", "roundingMode": "trunc"}, "1.23E3"),
            ("datetime_fmt", moment | {"options": {"skeleton": "MMMd", "timeZone": "Asia/Tokyo"}}, "Nov 6"),
            ("display_names", {"locale": "en", "input": "und", "options": {"type": "language"}}, "Unknown language"),
        ],
    )


@each("node", "java", "cpp")
def test_negative_zero_is_in_the_past(ask):
    phrases = {"-0": "0 quarters ago", "0": "in 0 quarters"}
    check(ask, [("rdt_fmt", {"locale": "en", "unit": "quarter", "count": n}, text) for n, text in phrases.items()])
