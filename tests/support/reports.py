"""Records made to order, and the readers that judge reports: libxml2, GitHub's Markdown parser and Chromium."""

from pathlib import Path

import cmarkgfm
import lxml.html
from cmarkgfm.cmark import Options

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.reports.files import ReportFiles
from testdriver.reports.finished import FinishedRun

HOSTILE = (
    "</script><img src=x onerror=alert(1)>]]>\0\x1b[31m[bold]\ud800\u202e|\\|``` `*a* @b\n# c $d$ :+1: &amp;<!--'\""
)
# How every report spells it, apart from the line break.
HOSTILE_SHOWN = (
    "</script><img src=x onerror=alert(1)>]]><U+0000><U+001B>[31m[bold]<U+D800><U+202E>|\\|``` `*a* @b",
    "# c $d$ :+1: &amp;<!--'\"",
)


def answered(label, expected, actual, **inputs):
    return Case(label, inputs, expected), Verdict(Outcome.PASS if expected == actual else Outcome.FAIL, actual)


def ended(label, outcome, **verdict):
    return Case(label), Verdict(Outcome(outcome), **verdict)


def make_record(sections, folder="run", notes=(), status="complete"):
    """`sections` maps (executor, type) to pairs of a case and its verdict."""
    with RecordWriter.create(Path(folder), "run") as record:
        for (executor, test_type), results in sections.items():
            version = {"platform": executor, "platformVersion": "1.2"}
            record.add_cases(executor, test_type, info=SectionInfo(version=version, seconds=1.5)).append(results)
        for note in notes:
            record.note(**note)
        record.end(status)
    return Record(Path(folder))


def hostile_record():
    """Hostile text wherever foreign text can be."""
    text = HOSTILE
    steps = [{"text": text, "status": "failed", "client": text, "message": text, "start": 10, "end": 11}]
    results = [
        answered(f"value {text}", "plain", text, **{text: text}),
        ended("crash", "crash", reason=text, stderr=text, diagnostics=[text], seconds=2.0),
        ended("steps", "fail", reason=text, details={"steps": steps, text: [{text: text}]}),
        ended(f"known {text}", "error", reason=text, seconds=3.0),
    ]
    notes = [
        {"topic": "warning", "message": text},
        {"topic": "failure", "message": text, "stderr": text},
        {"topic": "fault_burst", "link": text, "start": 10, "end": 10.5},
    ]
    other = [answered(f"value {text}", "plain", "plain", **{text: text})]
    record = make_record({(text, text): results, ("other", text): other}, notes=notes)
    record.sections[0].known = {3: {"reason": text, "link": f"javascript:{text}"}}
    return record


def write_report(record, kind, baseline=None):
    path = Path(f"report.{kind}").resolve()
    ReportFiles({kind: path}).write(FinishedRun(record, baseline))
    return path


def rendered(markdown):
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    return lxml.html.fromstring(f"<main>{html}</main>")


def table_rows(table):
    return [[cell.text_content() for cell in row] for row in table.iter("tr")]


def listed_labels(page):
    return page.locator(".result .title strong").all_text_contents()


def field(page, name):
    return page.locator(f".detail > dt:has(:text-is('{name}')) + dd")


def words(locator):
    return " ".join(locator.inner_text().split())
