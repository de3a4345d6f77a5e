"""What a program that embeds testdriver can hand over and get back."""

from pathlib import Path

import pytest
from support import write_suite

from testdriver import api

UPPER = {"each": "tr a-z A-Z"}
TESTS = [{"label": "one", "text": "a", "verify": "A"}, {"text": "b", "verify": "b"}]


def test_tests_from_memory_give_typed_results(capsys):
    run = api.run(tests=TESTS, **UPPER)
    assert [(test.type, test.label, test.outcome, test.actual) for test in run.tests()] == [
        ("tests", "one", api.Outcome.PASS, "A"),
        ("tests", "2", api.Outcome.FAIL, "B"),
    ]
    assert run.exit_status == 1 and capsys.readouterr() == ("", "")


def test_tests_from_memory_may_have_several_types():
    run = api.run(tests={"small": TESTS[:1], "large": iter(TESTS)}, types="small", **UPPER)
    assert run.ok and run.total == 1


def test_a_function_judges_and_another_hears_of_progress():
    heard = []
    run = api.run(tests=TESTS, verifier=lambda test, want, got: want.upper() == got, progress=heard.append, **UPPER)
    assert run.ok
    assert heard[-1] == api.Progress(finished=2, failed=0, total=2)


def test_the_options_of_the_command_line_are_keywords():
    run = api.run(tests=TESTS, where='text is "b"', junit="junit.xml", exit_zero=True, **UPPER)
    assert (run.counts["fail"], run.total, run.exit_status) == (1, 1, 0)
    assert 'failures="1"' in Path("junit.xml").read_text()
    api.open_run(run.folder).write_reports(markdown="report.md")
    assert "testdriver: Failed" in Path("report.md").read_text()


def test_a_stopped_run_is_resumed():
    write_suite("demo.jsonl", [{"label": text, "text": text, "verify": text} for text in "aBC"])
    assert api.run(data="demo.jsonl", max_fail=1, out="run", **UPPER).counts["not_run"] == 2
    assert api.run(resume="run", max_fail=10).counts["pass"] == 2


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tests": TESTS, "max_fails": 1}, "there is no option 'max_fails'\nDid you mean 'max_fail'"),
        ({"tests": TESTS, "sample": 0}, "the option 'sample'"),
        ({"tests": TESTS, "shard": (3, 2)}, "shard"),
        ({"tests": TESTS, "trial": True}, "there is no option 'trial'"),
        ({"tests": []}, "no tests"),
        ({"tests": {}}, "is empty"),
        ({"tests": [{"text": {1, 2}, "verify": 1}]}, "test 1 of 'tests' is no JSON object"),
        ({"tests": [{"text": "a", "verify": float("nan")}]}, "test 1 of 'tests' is no JSON object"),
        ({"tests": [{"text": "a", "verfiy": "A"}]}, "has no expectation"),
    ],
)
def test_bad_usage_is_an_error(keywords, message):
    with pytest.raises(api.Error, match=message):
        api.run(**keywords, **UPPER)
