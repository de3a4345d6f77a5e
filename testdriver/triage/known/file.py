"""Reads a file of known issues. An entry that would excuse more than it says is refused."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from testdriver.core.condition_parser import check_pattern, parse_condition
from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads
from testdriver.core.results import MISSING, Outcome
from testdriver.core.text import did_you_mean
from testdriver.files.reading import parse_toml, read_bytes, read_text
from testdriver.triage.answers import pinned_message
from testdriver.triage.known.issues import Claim, Issue, Pin, parse_range
from testdriver.triage.known.passed import Passed
from testdriver.triage.known.passed_lines import TEST_CHARACTERS, PassedLines, take_passed_lines
from testdriver.triage.known.pin_lines import ISSUE_HEADER, PlainPins, take_plain_pins

# Format 2 adds `[[passed]]`, `ignore`, `expected` and the patterns.
FORMAT = 2
PASSED_HEADER = re.compile(r"""^[ \t]*\[\[[ \t]*["']?passed["']?[ \t]*\]\]""", re.MULTILINE)
# The lines of a longer file are not all left to the TOML library.
_LARGE_CHARACTERS = 50_000
LISTABLE = (Outcome.FAIL, Outcome.ERROR, Outcome.CRASH, Outcome.TIMEOUT, Outcome.UNSUPPORTED)

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Names = _Text | Annotated[list[_Text], msgspec.Meta(min_length=1)]


class _Answer(msgspec.Struct, kw_only=True):
    outcome: str | Annotated[list[str], msgspec.Meta(min_length=1)] | None = None
    actual: Any = MISSING
    actual_json: str | None = None
    actual_pattern: str | None = None
    message: str | None = None
    message_pattern: str | None = None
    replace: Annotated[dict[_Text, str], msgspec.Meta(min_length=1)] | None = None


class _Test(_Answer):
    input: str | None = None
    expected: str | None = None


class _Entry(_Answer):
    reason: _Text
    link: str = ""
    executor: _Names = "*"
    type: _Names = "*"
    version: str | dict[str, str] = {}
    labels: str | list[str] | None = None
    where: str | None = None
    flaky: bool = False
    ignore: tuple[str, ...] = ()
    tests: dict[str, Any] | None = None


class _Passed(msgspec.Struct):
    executor: _Text
    type: _Text
    count: int
    tests: list[Annotated[str, msgspec.Meta(pattern=rf"^(?:[A-Za-z0-9+/]{{{TEST_CHARACTERS}}})+\Z")]]
    data: str = ""
    ignore: tuple[str, ...] = ()


class KnownFile(NamedTuple):
    format: int
    issues: list[Issue]
    passed: list[Passed]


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
    pin.actual_pattern, pin.message_pattern = answer.actual_pattern, answer.message_pattern
    for key, pattern in (("actual_pattern", pin.actual_pattern), ("message_pattern", pin.message_pattern)):
        if pattern is not None:
            _parsed(key, check_pattern, pattern)
    is_pinned = pin.pins_value or pin.pins_message
    if not is_pinned and not flaky and {Outcome.FAIL, Outcome.ERROR}.intersection(pin.outcomes):
        hint = "Give 'actual', 'replace', 'message' or a pattern, or let `testdriver accept` write the entry."
        raise _Mistake("the wrong answer is not pinned, so any failure would be excused", hint=hint)
    return pin


def _test_claim(issue: Issue, label: str, table: Any) -> Claim:
    try:
        test = _convert(table, _Test)
        pin = _pin(test, issue.flaky)
    except _Mistake as mistake:
        raise _Mistake(f"test '{label}': {mistake}", label, mistake.hint) from None
    pin.input, pin.expected, pin.ignore = test.input, test.expected, issue.ignore
    return Claim(issue, "tests", label, pin)


def _plain_claims(issue: Issue, plain: PlainPins) -> Iterator[Claim]:
    for pin in plain.pins:
        pin.ignore = issue.ignore
    return map(Claim, repeat(issue), repeat("tests"), plain.labels, plain.pins)


def _issue(table: Any, file: Path, number: int, line: int | None, plain: PlainPins | None) -> Issue:
    entry: _Entry = _convert(table, _Entry)
    ranges = {"platformVersion": entry.version} if isinstance(entry.version, str) else entry.version
    versions = {name: _parsed("version", parse_range, text) for name, text in ranges.items()}
    where = () if entry.where is None else _parsed("where", parse_condition, entry.where)
    executors, types = _listed(entry.executor), _listed(entry.type)
    issue = Issue(file, number, line, entry.reason, entry.link, executors, types, versions, where, entry.flaky)
    issue.ignore = entry.ignore
    if entry.ignore and entry.tests is None:
        raise _Mistake("'ignore' is about the fingerprints in 'tests', and this issue has none", "ignore")
    if entry.tests is not None:
        for key in sorted(table.keys() & {"labels", *_Answer.__struct_fields__}):
            raise _Mistake(f"'{key}' cannot stand beside 'tests', where each test has its own answer", key)
        issue.claims = [_test_claim(issue, label, test) for label, test in entry.tests.items()]
        issue.claims += _plain_claims(issue, plain) if plain else ()
        if len({claim.label for claim in issue.claims}) < len(issue.claims):
            raise _Mistake("a label is there twice")
    elif entry.labels is not None:
        pin = _pin(entry, entry.flaky)
        issue.claims = [Claim(issue, "labels", label, pin) for label in dict.fromkeys(_listed(entry.labels))]
    elif where:
        issue.claims = [Claim(issue, "", "*", _pin(entry, entry.flaky))]
    if not issue.claims:
        raise _Mistake("the issue names no tests", hint="Give 'labels', 'where' or 'tests'; labels = \"*\" means all.")
    return issue


def _passed(table: Any, place: str, lines: PassedLines | None) -> Passed:
    entry: _Passed = _convert(table, _Passed)
    passed = Passed(entry.executor, entry.type, entry.data, entry.ignore, lines or PassedLines(entry.tests), place)
    if passed.count != entry.count:
        hint = "Remove this table, and let `testdriver accept --passed` write it again."
        raise _Mistake(f"'count' is {entry.count}, but 'tests' holds {passed.count}", "count", hint)
    return passed


def _line_of(key: str, text: str, start: int, end: int | None) -> int | None:
    setting = re.compile(rf"""\s*\[*["']?{re.escape(key)}["']?\s*[=.\]]""")
    lines = enumerate(text.split("\n")[start - 1 : end and end - 1], start)
    return next((number for number, line in lines if key and setting.match(line)), None)


def _spans(header: re.Pattern[str], text: str, tables: int) -> Sequence[tuple[int | None, int | None]]:
    """The line on which each table starts, and that of the next, if they can be told."""
    starts, line, end = [], 1, 0
    for found in header.finditer(text):
        line, end = line + text.count("\n", end, found.start()), found.start()
        starts.append(line)
    return list(zip(starts, [*starts[1:], None], strict=False)) if len(starts) == tables else [(None, None)] * tables


def _parse(text: str, path: Path, plain: dict[int, PlainPins], passed_lines: dict[int, PassedLines]) -> KnownFile:
    document = parse_toml(text, path)
    if (version := document.get("format", 1)) not in range(1, FORMAT + 1):
        problem = f"known-issues format {version!r}; this release reads up to format {FORMAT}"
        raise DataError(path, problem, _line_of("format", text, 1, None), "Upgrade testdriver.")
    known = KnownFile(version, [], [])
    line = end = None
    try:
        _check_keys(document, ("format", "issue", "passed"))
        for name, header in (("issue", ISSUE_HEADER), ("passed", PASSED_HEADER)):
            if not isinstance(tables := document.get(name, []), list):
                line = end = None
                raise _Mistake(f"each {name} table must start with [[{name}]]", name)
            for number, span in enumerate(_spans(header, text, len(tables))):
                line, end = span
                if name == "issue":
                    known.issues.append(_issue(tables[number], path, number, line, plain.get(number)))
                else:
                    place = f"{path}:{line}" if line else str(path)
                    known.passed.append(_passed(tables[number], place, passed_lines.get(line or 0)))
    except _Mistake as mistake:
        raise DataError(path, str(mistake), _line_of(mistake.key, text, line or 1, end) or line, mistake.hint) from None
    return known


def parse_known(text: str, path: Path, passed_lines: dict[int, PassedLines] | None = None) -> KnownFile:
    if len(text) > _LARGE_CHARACTERS:
        rest, plain = take_plain_pins(text)
        # A mistake is named from the whole text.
        with suppress(DataError):
            known = _parse(rest, path, plain, passed_lines or {})
            if all(issue.line for issue in known.issues):
                return known
    return _parse(text, path, {}, passed_lines or {})


def read_known_text(path: Path) -> tuple[str, dict[int, PassedLines]]:
    """The text, and the lines of what passed that were taken out of it."""
    if not path.exists():
        hint = "To start a file of known issues, make an empty one; `testdriver accept` fills it from a run."
        raise DataError(path, "no such file", hint=hint)
    rest, passed_lines = take_passed_lines(read_bytes(path))
    if passed_lines:
        with suppress(UnicodeDecodeError):
            return rest.decode().replace("\r\n", "\n"), passed_lines
    return read_text(path), {}


def read_known(path: Path) -> KnownFile:
    text, passed_lines = read_known_text(path)
    return parse_known(text, path, passed_lines)
