"""Run records made from short descriptions, for tests of what reads them."""

import json
import tomllib
from pathlib import Path

from testdriver.core.block import pack_cases
from testdriver.core.metadata import RunSettings, SectionInfo, SuiteInfo
from testdriver.core.results import MISSING, Case, Outcome, Verdict
from testdriver.driver.executors.command import command_executor
from testdriver.driver.executors.kinds import describe_executor
from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter
from testdriver.run.expectations import Expectations


def row(label, outcome="pass", actual=MISSING, *, expected="right", reason="", flaky=False, **fields):
    """The input is `fields`, or else one that no other label has."""
    actual = expected if outcome == "pass" and actual is MISSING else actual
    case = Case(label, fields or {"text": f"input of {label}"}, expected)
    return case, Verdict(Outcome(outcome), actual, reason, flaky=flaky)


def part(rows, executor="exe", test_type="demo", **about):
    return executor, test_type, rows, about


def section_info(command="", environment=None, **about):
    """With a command, the section is that of an executor which can be started again."""
    if not (command or environment):
        return SectionInfo(**about)
    return describe_executor(command_executor(command, environment=environment or {})).changed(**about)


def record_of(*parts, folder="run", status="complete", bookkeeping=(), **settings):
    """Each part is a `part`, or just its rows. The suites look like data suites."""
    with RecordWriter.create(Path(folder), "run", RunSettings(**settings)) as writer:
        for executor, test_type, rows, about in (p if isinstance(p, tuple) else part(p) for p in parts):
            cases = [case for case, _ in rows]
            info = SuiteInfo(digest=str(hash(repr(cases))), bookkeeping=list(bookkeeping))
            suite = writer.add_suite(test_type, [pack_cases(cases, test_type)], info)
            section = writer.add_section(executor, suite, section_info(**about))
            section.verdicts((n, verdict) for n, (_, verdict) in enumerate(rows) if verdict.outcome != "not_run")
        writer.end(status)
    return Record(Path(folder))


def gated(record, known=None, **options):
    """The record as it is read back after the gate; `known` is the text of a file, or a path."""
    if isinstance(known, str):
        Path("known.toml").write_text(known)
        known = Path("known.toml")
    Expectations([known] if known else [], **options).apply(record)
    return Record(record.folder)


def status_of(record, known=None, **options):
    return RunResult(gated(record, known, **options)).exit_status()


def excused(record):
    return [result.label for result in record.results() if result.known]


def stale(record):
    return [(entry["why"], entry["labels"]) for entry in record.known_report["stale"]]


def issues_in(path):
    """The file's issues as the standard library reads them, with `pins` as a table by label."""
    issues = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("issue", [])
    for issue in issues:
        lines = [line for line in issue.get("pins", "").split("\n") if line.startswith("{")]
        pins = [json.JSONDecoder().raw_decode(line)[0] for line in lines]
        issue["pins"] = {pin.pop("label", None) or pin.pop("note"): pin for pin in pins}
    return issues
