import io
from collections import Counter
from pathlib import Path

import pytest
from junitparser import JUnitXml
from lxml import etree
from support.reports import HOSTILE_SHOWN, answered, ended, hostile_record, make_record, write_report

from testdriver.core.metadata import SectionInfo
from testdriver.reports.junit import write_junit


def junit(record):
    return etree.parse(write_report(record, "junit")).getroot()


def totals(element):
    return [element.get(name) for name in ("tests", "failures", "errors", "skipped")]


def test_each_outcome_has_its_element():
    outcomes = ["pass", "fail", "error", "timeout", "crash", "not_run", "unsupported", "skipped", "inconclusive"]
    record = make_record({("node", "demo"): [*(ended(name, name) for name in outcomes), ended("listed", "fail")]})
    record.sections[0].known = {9: {"reason": "old data", "link": "https://example.org/1"}}
    root = junit(record)
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "pass": [],
        "fail": ["failure"],
        **{name: ["error"] for name in ("error", "timeout", "crash", "not_run")},
        **{name: ["skipped"] for name in ("unsupported", "skipped", "inconclusive", "listed")},
    }
    assert (totals(root), totals(root[0])) == (["10", "1", "4", None], ["10", "1", "4", "4"])
    assert (root[0].get("name"), root[0].get("time")) == ("node.demo", "1.500")
    assert root.find(".//property[@name='version']").get("value") == "node 1.2"
    message = root.find(".//testcase[@name='listed']/skipped").get("message")
    assert message == "known issue (fail): old data https://example.org/1"


def test_a_failure_shows_its_input_and_both_values():
    failure = junit(make_record({("node", "demo"): [answered("a", "5\u202fPM", "5 PM", locale="en")]})).find(
        ".//failure"
    )
    assert failure.get("message") == 'expected "5<U+202F>PM", got "5 PM"'
    assert failure.text.split("\n") == [
        'input     {"locale": "en"}',
        'expected  "5<U+202F>PM"',
        'actual    "5 PM"',
        "differs   U+202F NARROW NO-BREAK SPACE became U+0020 SPACE",
    ]


def test_steps_time_and_flakiness():
    steps = [
        {"text": "Given a shop", "status": "passed"},
        {"text": "When I order", "status": "timeout", "message": "no reply", "faults": ["dropped a message"]},
    ]
    results = [ended("order", "timeout", seconds=0.25, details={"steps": steps}), ended("shaky", "pass", flaky=True)]
    shaky, order = junit(make_record({("scenarios", "Shop"): results})).iter("testcase")
    assert order.get("time") == "0.250"
    assert [" ".join(line.split()) for line in order[0].text.split("\n")] == [
        "steps passed Given a shop",
        "timeout When I order",
        "no reply",
        "dropped a message",
    ]
    assert shaky.findtext("system-out").startswith("flaky")


def test_hostile_text_stays_text():
    root = junit(hostile_record())
    expected_tags = {"testsuites", "testsuite", "properties", "property", "testcase", "failure", "error", "skipped"}
    assert {element.tag for element in root.iter()} == expected_tags
    crash = root.find(".//testcase[@name='crash']/error")
    assert crash.get("message") == HOSTILE_SHOWN[0]
    assert all(line in crash.text for line in HOSTILE_SHOWN)


def test_names_that_collide_are_kept_apart():
    results = [ended("x" * 300 + ending, "fail") for ending in "ab"]
    assert len({case.get("name") for case in junit(make_record({("e", "t"): results})).iter("testcase")}) == 2


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        ("pass", {"status": "interrupted"}, "The run did not finish: interrupted."),
        ("pass", {"notes": [{"topic": "error", "message": "java cannot start"}]}, "java cannot start"),
        ("unsupported", {}, "Nothing was verified: no test passed or failed."),
    ],
)
def test_a_run_that_went_wrong_without_a_failing_test_is_not_green(outcome, options, message):
    root = junit(make_record({("e", "t"): [ended("a", outcome)]}, **options))
    assert (root.get("errors"), root.find(".//error").get("message")) == ("1", message)


def counted_by_a_reader(path):
    """As a server counts: by the elements, whatever the attributes say."""
    report = JUnitXml.fromfile(str(path))
    report.update_statistics()
    return report.tests, report.failures, report.errors, report.skipped


@pytest.mark.slow
def test_a_reader_counts_seventy_thousand_tests():
    results = [answered(f"t{n}", "a", "b" if n < 30 else "a") for n in range(70_000)]
    assert counted_by_a_reader(write_report(make_record({("e", "t"): results}), "junit")) == (70_000, 30, 0, 0)


def test_a_reader_finds_a_body_in_each_error_and_a_time_in_each_suite():
    results = [ended(name, name) for name in ("fail", "error", "timeout", "crash", "not_run")]
    record = make_record({("e", "t"): results}, status="interrupted")
    record.sections[0].info = SectionInfo()
    path = write_report(record, "junit")
    bodies = [entry.text for suite in JUnitXml.fromfile(str(path)) for case in suite for entry in case.result]
    assert len(bodies) == 6
    assert all(bodies)
    assert [suite.get("time") for suite in etree.parse(path).iter("testsuite")] == ["0.000", "0.000"]


def limited(record, most_bytes):
    file = io.BytesIO()
    warnings = write_junit(record, file, most_bytes)
    assert len(file.getvalue()) < most_bytes
    return file.getvalue(), warnings


def test_texts_give_way_before_any_case_does():
    results = [answered(f"t{n}", "a", "b", text="語" * 900) for n in range(100)]
    record = make_record({("e", "t"): results + [answered(f"p{n}", "a", "a") for n in range(1000)]})
    data, warnings = limited(record, 100_000)
    Path("r.xml").write_bytes(data)
    assert (counted_by_a_reader("r.xml"), warnings) == ((1100, 100, 0, 0), [])
    bodies = [failure.text for failure in etree.fromstring(data).iter("failure")]
    assert (bodies[0].startswith("input"), bodies[-1]) == (True, 'expected "a", got "b"')


def test_past_the_limit_in_cases_the_failures_are_kept():
    results = [answered(f"p{n}", "a", "a") for n in range(100)] + [answered("last", "a", "b")]
    file = io.BytesIO()
    (warning,) = write_junit(make_record({("e", "t"): results}), file, most_cases=50)
    names = [case.get("name") for case in etree.fromstring(file.getvalue()).iter("testcase")]
    assert 48 <= len(names) <= 50
    assert "last" in names
    assert "50 cases" in warning


def test_past_the_limit_in_bytes_there_is_a_warning_and_a_small_suite_keeps_its_cases():
    many = [answered(f"{'語' * 100}{n}", "a", "b") for n in range(500)]
    few = [answered(f"f{n}", "a", "b") for n in range(30)]
    data, (warning,) = limited(make_record({("e", "large"): many, ("e", "small"): few}), 100_000)
    large, small = etree.fromstring(data)
    assert totals(large) == ["500", "500", "0", "0"]
    assert Counter(case[0].tag for case in small.iter("testcase")) == {"failure": 30}
    *listed, rest = large.iter("testcase")
    assert (rest.get("name"), rest[0].tag) == (f"{500 - len(listed)} more tests: fail", "failure")
    assert warning.startswith(f"the JUnit report lists {len(listed) + 30} of 530 tests")
    assert len(data) > 99_000
