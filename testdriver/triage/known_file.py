"""Reads a file of known issues. An entry that would excuse more than it says is refused."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads
from testdriver.core.results import MISSING, Outcome
from testdriver.core.text import did_you_mean
from testdriver.files.reading import parse_toml, read_text
from testdriver.triage.answers import pinned_message
from testdriver.triage.condition_parser import parse_condition
from testdriver.triage.known import Claim, Issue, Pin
from testdriver.triage.versions import parse_range

FORMAT = 1
ISSUE_HEADER = re.compile(r"""^[ \t]*\[\[[ \t]*["']?issue["']?[ \t]*\]\]""", re.MULTILINE)
LISTABLE = (Outcome.FAIL, Outcome.ERROR, Outcome.CRASH, Outcome.TIMEOUT, Outcome.UNSUPPORTED)

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Names = _Text | Annotated[list[_Text], msgspec.Meta(min_length=1)]


class _Answer(msgspec.Struct, kw_only=True):
    outcome: str | Annotated[list[str], msgspec.Meta(min_length=1)] | None = None
    actual: Any = MISSING
    actual_json: str | None = None
    message: str | None = None
    replace: Annotated[dict[_Text, str], msgspec.Meta(min_length=1)] | None = None


class _Test(_Answer):
    input: str | None = None


class _Entry(_Answer):
    reason: _Text
    link: str = ""
    executor: _Names = "*"
    type: _Names = "*"
    version: str | dict[str, str] = {}
    labels: str | list[str] | None = None
    where: str | None = None
    flaky: bool = False
    tests: dict[str, Any] | None = None


class _Mistake(ValueError):
    """`key` finds the line."""

    def __init__(self, problem: str, key: str = "", hint: str = "") -> None:
        super().__init__(problem)
        self.key, self.hint = key, hint


def _check_keys(table: Any, known: tuple[str, ...]) -> None:
    for key in sorted(table.keys() - known) if isinstance(table, dict) else ():
        raise _Mistake(f"unknown key '{key}'", key, did_you_mean(key, list(known)) or f"Use {', '.join(known)}.")


def _convert(table: Any, shape: Any) -> Any:
    _check_keys(table, shape.__struct_fields__)
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        key = re.search(r"`\$\.(\w+)", str(error))
        hint = "Put it in quotes." if re.match(r"Expected `str.*got `(?:int|float)`", str(error)) else ""
        raise _Mistake(str(error).replace("$.", ""), key[1] if key else "", hint) from None


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _parsed(key: str, parse: Any, text: Any) -> Any:
    try:
        return parse(text)
    except ValueError as error:
        raise _Mistake(f"{key}: {error}", key) from None


def _pin(answer: _Answer, flaky: bool) -> Pin:
    names = ["fail"] if answer.outcome is None else _listed(answer.outcome)
    for name in set(names).difference(LISTABLE):
        raise _Mistake(f"the outcome '{name}' cannot be a known issue", "outcome", f"Use {', '.join(LISTABLE)}.")
    pin = Pin(tuple(map(Outcome, names)), answer.actual, replace=answer.replace)
    if answer.actual_json is not None:
        if answer.actual is not MISSING:
            raise _Mistake("give either 'actual' or 'actual_json'", "actual_json")
        pin.actual = _parsed("actual_json", loads, answer.actual_json.encode())
    if answer.message is not None:
        pin.message = pinned_message(answer.message)
    is_pinned = pin.actual is not MISSING or pin.replace or pin.message is not None
    if not is_pinned and not flaky and {Outcome.FAIL, Outcome.ERROR}.intersection(pin.outcomes):
        hint = "Give 'actual', 'replace' or 'message', or let `testdriver accept` write the entry."
        raise _Mistake("the wrong answer is not pinned, so any failure would be excused", hint=hint)
    return pin


def _test_claim(issue: Issue, label: str, table: Any) -> Claim:
    try:
        test = _convert(table, _Test)
        pin = _pin(test, issue.flaky)
    except _Mistake as mistake:
        raise _Mistake(f"test '{label}': {mistake}", label, mistake.hint) from None
    pin.input = test.input
    return Claim(issue, "tests", label, pin)


def _issue(table: Any, file: Path, number: int, line: int | None) -> Issue:
    entry: _Entry = _convert(table, _Entry)
    ranges = {"platformVersion": entry.version} if isinstance(entry.version, str) else entry.version
    versions = {name: _parsed("version", parse_range, text) for name, text in ranges.items()}
    where = () if entry.where is None else _parsed("where", parse_condition, entry.where)
    executors, types = _listed(entry.executor), _listed(entry.type)
    issue = Issue(file, number, line, entry.reason, entry.link, executors, types, versions, where, entry.flaky)
    if entry.tests is not None:
        for key in sorted(table.keys() & {"labels", *_Answer.__struct_fields__}):
            raise _Mistake(f"'{key}' cannot stand beside 'tests', where each test has its own answer", key)
        issue.claims = [_test_claim(issue, label, test) for label, test in entry.tests.items()]
    elif entry.labels is not None:
        pin = _pin(entry, entry.flaky)
        issue.claims = [Claim(issue, "labels", label, pin) for label in dict.fromkeys(_listed(entry.labels))]
    elif where:
        issue.claims = [Claim(issue, "", "*", _pin(entry, entry.flaky))]
    if not issue.claims:
        raise _Mistake("the issue names no tests", hint="Give 'labels', 'where' or 'tests'; labels = \"*\" means all.")
    return issue


def _line_of(key: str, lines: list[str], start: int, end: int) -> int | None:
    setting = re.compile(rf"""\s*\[*["']?{re.escape(key)}["']?\s*[=.\]]""")
    return next((n for n in range(start, end) if key and setting.match(lines[n - 1])), None)


def parse_known(text: str, path: Path) -> list[Issue]:
    document = parse_toml(text, path)
    lines, tables = text.split("\n"), document.get("issue", [])
    if document.get("format", FORMAT) != FORMAT:
        problem = f"known-issues format {document['format']!r}; this release reads format {FORMAT}"
        raise DataError(path, problem, _line_of("format", lines, 1, len(lines) + 1), "Upgrade testdriver.")
    starts = [number for number, line in enumerate(lines, 1) if ISSUE_HEADER.match(line)]
    issues: list[Issue] = []
    line, end = None, len(lines) + 1
    try:
        _check_keys(document, ("format", "issue"))
        if not isinstance(tables, list):
            raise _Mistake("each issue must start with [[issue]]", "issue")
        for number, table in enumerate(tables):
            if len(starts) == len(tables):
                line, end = starts[number], starts[number + 1] if number + 1 < len(starts) else len(lines) + 1
            issues.append(_issue(table, path, number, line))
    except _Mistake as mistake:
        raise DataError(
            path, str(mistake), _line_of(mistake.key, lines, line or 1, end) or line, mistake.hint
        ) from None
    return issues


def read_known_text(path: Path) -> str:
    if not path.exists():
        hint = "To start a file of known issues, make an empty one; `testdriver accept` fills it from a run."
        raise DataError(path, "no such file", hint=hint)
    return read_text(path)


def read_known(path: Path) -> list[Issue]:
    return parse_known(read_known_text(path), path)
