"""Each kind of source, on a made-up file that is small enough to work out by hand."""

import json
from pathlib import Path

import pytest
from support.importing import SOURCES, import_all, imported, write_source

from testdriver.core.errors import UserError


def columns(tests, *names):
    return [tuple(test.get(name) for name in names) for test in tests.values()]


def left_out(header):
    return header["imported"][0].get("left_out", {})


def test_uca_lines_pair_with_the_line_before_lone_surrogates_included():
    header, tests = imported("CollationTest_SHIFTED_SHORT.txt")
    assert list(tests) == ["uca-shifted/D811-0021", "uca-shifted/1F600-0071"]
    assert columns(tests, "s1", "s2", "ignorePunctuation") == [("q!", "\ud811!", True), ("\ud811!", "😀q", True)]
    assert (header["version"], header["licence"]) == ("UCA 9.9.9", "Unicode-3.0")
    assert list(left_out(header).values()) == [1, 1]


def test_collation_chains_carry_the_collator_in_force():
    _, tests = imported("collationtest.txt")
    assert columns(tests, "s1", "compare_type", "s2", "locale", "strength", "reorder", "rules") == [
        ("", "<1", "q\t", "sv", "primary", "Grek digit", None),
        ("q\t", "=", "\x1f", "sv", "primary", "Grek digit", None),
        ("", "<2", "\ud811z", "sv", "primary", None, None),
        ("", "<c", "😀😁", None, None, None, "&q<\\u0072<s"),
    ]


def test_an_empty_column_of_likely_subtags_inherits_from_its_left():
    _, tests = imported("likelySubtags.txt")
    assert tests["likely/xx/maximize"] == {"locale": "xx", "option": "maximize", "verify": "xx-Latn-AA"}
    assert [test["verify"] for test in tests.values()] == ["xx-Latn-AA", "xx", "xx", "qqq", "qqq", "qqq"]


def test_a_locale_name_keeps_its_punctuation_and_a_repeat_its_own_label():
    test = {"language_label": "yy-AA", "locale_label": "xx_Latn", "languageDisplay": "dialect"}
    labels = ["names/xx_Latn/dialect/yy-AA", "names/xx_Latn/dialect/yy-AA~2"]
    assert imported("localeDisplayName.txt")[1] == dict.fromkeys(labels, test | {"verify": "Name #1; more"})


def test_every_plural_sample_is_a_test_for_every_locale():
    samples = dict.fromkeys(["1", "0.9", "1.0", "1.1"], "one") | dict.fromkeys(["0", "2", "3", "1c6"], "other")
    wanted = {(locale, "cardinal", *sample) for locale in ("xx", "yy-AA") for sample in samples.items()}
    assert set(columns(imported("plurals.xml")[1], "locale", "type", "sample", "verify")) == wanted


def test_number_permutations_have_three_implied_inputs():
    _, tests = imported("numberpermutationtest.txt")
    assert columns(tests, "input", "verify") == [("0", "0 %"), ("91827.3645", "9\xa0%\xa0"), ("-0.22222", "-2 %")]
    assert set(columns(tests, "locale", "skeleton")) == {("xx-AA", "percent .000 latin")}
    assert next(iter(tests.values()))["options"] == {
        "style": "unit",
        "unit": "percent",
        "minimumFractionDigits": 3,
        "maximumFractionDigits": 3,
        "numberingSystem": "latn",
        "roundingMode": "halfEven",
    }


def test_a_decimal_pattern_is_translated_exactly_or_not_at_all():
    header, tests = imported("dcfmtest.txt")
    assert columns(tests, "pattern", "skeleton", "compare", "verify") == [
        ("0.0#", ".0# group-off rounding-mode-half-ceiling", None, "-1.0"),
        ("00.##E0", None, None, "12.35E5"),
        ("0.0", ".0 group-off rounding-mode-unnecessary", "error", True),
    ]
    assert left_out(header) == {"a test of parsing, and number_fmt only formats": 1}


def test_break_marks_become_pieces():
    header, tests = imported("WordBreakTest.txt")
    assert columns(tests, "input", "options", "verify") == [("qr 😀", {"granularity": "word"}, ["qr", " ", "😀"])]
    assert header["version"] == "Unicode 9.9.9"


def test_a_zoned_time_becomes_an_instant_with_options():
    options = {"timeZone": "Africa/Cairo", "calendar": "gregory", "dateStyle": "long", "hourCycle": "h23"}
    assert columns(imported("datetime.json")[1], "input_string", "tz_offset_secs", "options", "verify") == [
        ("2030-12-31T23:30:00Z", 7200, options, "New Year")
    ]


def test_messages_that_are_empty_or_expect_errors_are_tests():
    _, tests = imported("greetings.json")
    assert columns(tests, "src", "locale", "errorHandling", "compare", "verify") == [
        ("", "xx", "strict", None, ""),
        ("{", "xx", "strict", "error", True),
        ("{$who}", "yy", "strict", "error", True),
        ("{$who}", "yy", "fallback", None, "{$who}"),
        ("{$n}", "xx", "strict", "regex", "(?s).*"),
    ]
    assert set(columns(tests, "bidiIsolation")) == {("none",)}


def test_json_schema_cases_keep_every_digit():
    header, tests = imported("maximum.json")
    assert list(tests) == ["maximum/at-most/null-is-fine", "maximum/at-most/too-big"]
    assert columns(tests, "instance", "verify") == [(None, True), (1, False)]
    assert header["licence"] == "MIT"
    assert Path("suites/json_schema.jsonl").read_text().count("0.12345678901234567890123") == 2


def test_json_schema_labels_do_not_depend_on_the_current_folder(monkeypatch):
    monkeypatch.chdir(write_source("optional/tests.json", SOURCES["maximum.json"]).parent)
    _, tests = import_all("tests.json")["json_schema"]
    assert list(tests) == ["optional/tests/at-most/null-is-fine", "optional/tests/at-most/too-big"]


def test_a_ddt_file_without_its_verify_file_is_not_passed_over():
    write_source("plurals.xml")
    write_source("list_fmt_test.json", '{"tests": [{"label": "1", "input_list": []}]}')
    with pytest.raises(UserError, match="no verify file was found"):
        import_all("sources")


def test_a_ddt_pair_keeps_its_labels_and_counts_orphans():
    tests = [{"label": "007", "string1": "a", "string2": "b"}]
    answers = [{"label": "008", "verify": "False"}, {"label": "007", "verify": "True"}]
    write_source("icu71/coll_test_shift.json", json.dumps({"Test scenario": "coll_shift_short", "tests": tests}))
    write_source("icu71/coll_verify_shift.json", json.dumps({"verifications": answers}))
    header, tests = import_all("sources", licence="CC0-1.0")["collation"]
    assert list(tests) == ["007"]
    assert columns(tests, "s1", "s2", "ignorePunctuation", "verify") == [("a", "b", True, True)]
    assert (header["version"], header["licence"]) == ("ICU 71", "CC0-1.0")
    assert left_out(header) == {"an expectation without a test": 1}


@pytest.mark.parametrize("name", SOURCES)
def test_a_bom_crlf_blank_lines_and_indentation_change_nothing(name):
    untidy = "\ufeff\r\n" + "".join(f" \t{line} \r\n\r\n" for line in SOURCES[name].split("\n"))
    assert imported(name, untidy) == imported(name)


@pytest.mark.parametrize(
    ("name", "before", "added"),
    [
        ("CollationTest_SHIFTED_SHORT.txt", "1F600", "0072\n"),
        ("collationtest.txt", "=  ", "<1 new\n"),
        ("likelySubtags.txt", "xx ;\txx-", "aa; aa-Latn-AA; ;\n"),
        ("localeDisplayName.txt", "yy-AA", "aa; First\n"),
        ("plurals.xml", "0, 2", "7, "),
        ("numberpermutationtest.txt", "  xx-AA", "aa\n1\n2\n3\n"),
        ("dcfmtest.txt", "format 0.0#", 'format 0 up "1" "1"\n'),
        ("WordBreakTest.txt", "÷ 0071", "÷ 0041 ÷\n"),
        ("datetime.json", '{"locale', '{"locale":"xx","input":"2000-01-01T00:00Z[UTC]","expected":"x"},'),
        ("greetings.json", '{"src": ""', '{"src": "new", "exp": "new"},'),
        ("maximum.json", '{"description": "null', '{"description": "new", "data": 0, "valid": true},'),
    ],
)
def test_labels_outlive_an_added_line(name, before, added):
    def subjects(text):
        # The line before is a collation test's s1, so that may change.
        return {label: test | {"s1": None} for label, test in imported(name, text)[1].items()}

    old, new = subjects(SOURCES[name]), subjects(SOURCES[name].replace(before, added + before, 1))
    assert len(new) > len(old)
    assert {label: new.get(label) for label in old} == old


@pytest.mark.parametrize(
    ("name", "sound", "broken", "message"),
    [
        ("CollationTest_SHIFTED_SHORT.txt", "1F600", "110000", ":5: '110000' is not a code point"),
        ("collationtest.txt", "strength=", "strenght=", ":4: unknown directive"),
        ("collationtest.txt", r"\uD811", r"\uD8", ":11: a broken escape"),
        ("likelySubtags.txt", "FAIL ;", "FAIL", ":2: expected 'source ;"),
        ("localeDisplayName.txt", "@locale=xx_Latn\n", "", ":2: expected 'tag; name'"),
        ("plurals.xml", "2~3", "2~99999999999", ":4: the range 2~99999999999 must rise, and hold at most 10,000"),
        ("plurals.xml", "@integer 1", "@intger 1", ":3: samples must follow @integer or @decimal"),
        ("plurals.xml", "</plurals>", "", ":5: invalid XML"),
        ("numberpermutationtest.txt", "    -2 %\n", "", ":2: expected 3 outputs"),
        ("dcfmtest.txt", "default", "sideways", ":2: unknown rounding mode"),
        ("WordBreakTest.txt", "× 0072", "x 0072", ":2: expected code points"),
        ("datetime.json", "[Africa/Cairo]", "", ": entry number 1: 'input' must look like"),
        ("datetime.json", '"H23",', '"H23"', ":3: invalid JSON"),
        ("greetings.json", '"src": "{"', '"src": 5', ": test number 2: Expected `str`"),
        ("maximum.json", ', "valid": false', "", ": Object missing required field `valid`"),
    ],
)
def test_a_broken_source_is_refused_with_its_place(name, sound, broken, message):
    with pytest.raises(UserError) as refusal:
        imported(name, SOURCES[name].replace(sound, broken))
    assert f"sources/{name}{message}" in str(refusal.value)
    assert not Path("suites").exists()


def test_a_source_in_another_encoding_is_refused():
    with pytest.raises(UserError, match=r"WordBreakTest\.txt:2: the file is not UTF-8"):
        imported("WordBreakTest.txt", SOURCES["WordBreakTest.txt"].encode("cp1252"))
