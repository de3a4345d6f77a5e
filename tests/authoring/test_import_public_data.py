"""Unicode's real files, checked against what DDT's own generator made of them, and against the files' line counts."""

import json
import re

import pytest
from support.importing import import_all

pytestmark = pytest.mark.slow


def ddt_tests(shared_data, tests_file):
    path = shared_data / "ddt/testData" / tests_file
    answers = json.loads(path.with_name(path.name.replace("_test", "_verify")).read_bytes())["verifications"]
    expected = {answer["label"]: answer["verify"] for answer in answers}
    return [test | {"verify": expected[test["label"]]} for test in json.loads(path.read_bytes())["tests"]]


def import_tests(shared_data, *names):
    [(_, tests)] = import_all(*(shared_data / "unicode" / name for name in names)).values()
    return tests


def rows(tests, fields):
    return {json.dumps([test.get(field) for field in [*fields.split(), "verify"]], sort_keys=True) for test in tests}


@pytest.mark.parametrize(
    ("source", "ddt_file", "fields", "total"),
    [
        ("likelySubtags.txt", "icu78/likely_subtags_test.json", "locale option", 5406),
        # DDT drops the 16 rows of the root locale.
        ("localeDisplayName.txt", "icu78/lang_names_test_file.json", "language_label locale_label", 2173 + 16),
        ("datetime.json", "icu76/datetime_fmt_test.json", "locale original_input options", 12936),
    ],
)
def test_every_test_of_ddt_is_imported_with_the_same_expectation(shared_data, source, ddt_file, fields, total):
    tests = import_tests(shared_data, source)
    assert rows(ddt_tests(shared_data, ddt_file), fields) <= rows(tests.values(), fields)
    assert len(tests) == total


def test_number_tests_match_ddts_but_for_those_that_must_raise(shared_data):
    tests = import_tests(shared_data, "numberpermutationtest.txt", "dcfmtest.txt")
    theirs = ddt_tests(shared_data, "icu78/num_fmt_test_file.json")
    mended = [test | {"verify": True} if test["verify"] == "Inexact" else test for test in theirs]
    for test in mended:
        test["roundingMode"] = test["options"].get("roundingMode", "halfEven") if "pattern" in test else None
    assert rows(tests.values(), "input pattern roundingMode") == rows(mended, "input pattern roundingMode")
    assert (len(tests), sum(test.get("compare") == "error" for test in tests.values())) == (7340, 4)


def test_plural_samples_include_ddts_and_the_single_digits(shared_data):
    tests = import_tests(shared_data, "plurals.xml", "ordinals.xml")
    theirs = ddt_tests(shared_data, "icu78/plural_rules_test.json")
    assert rows(theirs, "locale type sample") <= rows(tests.values(), "locale type sample")
    assert [tests[f"cardinal/en/{digit}"]["verify"] for digit in range(10)] == ["other", "one", *["other"] * 8]
    assert [tests[f"ordinal/en/{digit}"]["verify"] for digit in range(1, 5)] == ["one", "two", "few", "other"]


def test_all_463_message_cases_are_tests(shared_data):
    tests = import_tests(shared_data, "message_fmt2").values()
    assert sum(test["errorHandling"] == "strict" for test in tests) == 463
    assert rows(ddt_tests(shared_data, "icu78/message_fmt2_test.json"), "src params") <= rows(tests, "src params")


@pytest.mark.parametrize(
    ("name", "test_line", "without_a_predecessor"),
    [
        ("CollationTest_NON_IGNORABLE_SHORT.txt", "[0-9A-F]", 1),
        ("collationtest.txt", r"[<=][1-4ci]?[ \t]", 0),
    ],
)
def test_every_collation_line_is_a_test_lone_surrogates_included(shared_data, name, test_line, without_a_predecessor):
    text = (shared_data / "unicode" / name).read_text(encoding="utf-8")
    # Lines of tailoring rules can look like comparisons.
    text = re.sub(r"(?ms)^@ rules.*?(?=^[*%])", "", text)
    tests = import_tests(shared_data, name).values()
    assert len(tests) == len(re.findall(f"(?m)^{test_line}", text)) - without_a_predecessor
    assert any(re.search("[\ud800-\udfff]", test["s2"]) for test in tests)


@pytest.mark.parametrize("kind", ["Grapheme", "Word", "Sentence", "Line"])
def test_the_break_tests_are_as_many_as_their_files_say(shared_data, kind):
    name = f"{kind}BreakTest.txt"
    [stated] = re.findall(r"# Lines: (\d+)", (shared_data / "unicode" / name).read_text(encoding="utf-8"))
    assert len(import_tests(shared_data, name)) == int(stated)
