"""What every report must say alike: the difference, whose stderr it is, and which executor is meant."""

import io
import re
import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree
from support import cli, write_suite
from support.reports import answered, make_record, rendered, write_report
from support.scripted import scripted

from testdriver.core.results import Case, Outcome, Verdict
from testdriver.reports.console import make_console, print_failures, print_table

LONG = "x" * 500
FAILURES = [
    answered("object", {"a": 1, "b": LONG}, {"b": LONG, "a": 2}),
    answered("document", "one\ntwo\n", "one\ntoo\n"),
    (Case("must-fail", {}, True, "rejected"), Verdict(Outcome.FAIL, 3)),
]
LINES = ["a: 1 became 2", "- two", "+ too", "a rejection"]


def on_console(record):
    file = io.StringIO()
    print_failures(make_console(file), record, 10)
    print_table(make_console(file), record)
    return file.getvalue()


def in_junit(record):
    root = etree.parse(write_report(record, "junit"))
    return "\n".join([*root.xpath("//testsuite/@name"), *root.getroot().itertext()])


def in_markdown(record):
    return rendered(write_report(record, "markdown").read_text("utf-8")).text_content()


every_text = pytest.mark.parametrize("report", [on_console, in_junit, in_markdown])


@every_text
def test_the_difference(report):
    text = report(make_record({("e", "t"): FAILURES}))
    assert [line for line in LINES if line in text] == LINES
    assert not re.search("expected +true", text)


@pytest.mark.slow
def test_the_difference_on_the_page(visit):
    page = visit(write_report(make_record({("e", "t"): FAILURES}), "html"))
    assert set(LINES) <= set(page.locator("#list .line").all_text_contents())
    assert page.locator("#list ins").all_text_contents() == ["2", "o", "3"]


@pytest.mark.slow
def test_the_difference_in_repro_and_under_pytest():
    write_suite("demo.jsonl", [{"label": "a", "say": {"b": LONG, "a": 2}, "verify": {"a": 1, "b": LONG}}])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "run")
    assert "# differs  a: 1 became 2\n" in cli("repro", "run", "a", "--no-search").stdout
    module = f"from testdriver.pytest_plugin import suite\ntest_demo = suite({scripted()!r}, 'demo.jsonl')\n"
    Path("test_demo.py").write_text(module)
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True, check=False)
    assert "differs  a: 1 became 2\n" in done.stdout


def test_junit_has_the_difference_in_its_messages():
    root = etree.parse(write_report(make_record({("e", "t"): FAILURES}), "junit"))
    assert root.xpath("//failure/@message") == ["a: 1 became 2", "- two; + too", "expected a rejection, got 3"]


@every_text
def test_long_executor_names_stay_apart(report):
    names = [f"/opt/{'long/' * 30}{version}/{'deep/' * 30}run" for version in ("v1", "v2")]
    text = report(make_record({(name, "t"): [answered("a", "a", "b")] for name in names}))
    assert len(set(re.findall(r"/opt/\S+run #\w+", text))) == 2


def test_a_sentence_with_right_to_left_quotations_reads_left_to_right_in_markdown():
    record = make_record({("e", "t"): [answered(f"t{n}", "مارس", "يونيو") for n in range(5)]})
    page = rendered(write_report(record, "markdown").read_text("utf-8"))
    assert any(text.startswith('"مارس" became') for text in page.xpath("//span[@dir='ltr']/code/text()"))
