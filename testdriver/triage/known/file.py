"""Reads a file of known issues. An entry that would excuse more than it says is refused.

The file is TOML, and tomllib reads all of it. What `accept` writes in bulk stands in multi-line strings, which tomllib
passes over quickly: `pins` has a line of JSON for each failure, and a `[[passed]]` table's `tests` has lines of base64.

tomllib does not tell where a table was. So the text is cut into *pieces* at its `[[...]]` lines, and each piece is
parsed by itself. That gives each table its line for messages, and its own text for `accept` to edit.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from testdriver.core.condition_parser import check_pattern, parse_condition
from testdriver.core.errors import DataError, KeyProblem, UnknownKey
from testdriver.core.exactjson import STRICT_DECODER, loads
from testdriver.core.results import MISSING, Outcome
from testdriver.core.tables import convert_table, unknown_key
from testdriver.files.reading import line_of_key, parse_toml, read_text
from testdriver.triage.answers import pinned_message
from testdriver.triage.known.issues import Claim, Entry, Issue, Pin, parse_range
from testdriver.triage.known.migration import migrated
from testdriver.triage.known.passed import Passed

FORMAT = 3
_LISTABLE = [outcome.value for outcome in Outcome if outcome not in (Outcome.PASS, Outcome.NOT_RUN)]
# An issue may have these itself. The fingerprints belong to single tests.
_ANSWER_KEYS = [key for key in Pin.__struct_fields__ if key not in ("input", "expected")]


class Piece(NamedTuple):
    """The text from one `[[...]]` line up to the next, and its values. The first piece is what comes before those."""

    line: int
    text: str
    values: dict[str, Any]


class KnownFile(NamedTuple):
    format: int
    issues: list[Issue]
    passed: list[Passed]
    pieces: list[Piece]


class _PinProblem(KeyProblem):
    """A mistake so many lines `below` the key `pins`."""

    below = 0


def _pieces(text: str, path: Path) -> Iterator[Piece]:
    check_whole = cache(lambda: parse_toml(text, path))
    start, line = 0, 1
    # A pattern that starts with `^` would be tried at each character, and not just at each line.
    for end in [*(header.start() for header in re.finditer(r"\n[ \t]*\[\[", f"\n{text}")), len(text)]:
        try:
            yield Piece(line, text[start:end], parse_toml(text[start:end], path))
            start, line = end, line + text.count("\n", start, end)
        except DataError:
            # If the whole is valid, the cut was inside a string or a list, and the piece goes on.
            check_whole()


def _parsed(key: str, parse: Any, text: Any) -> Any:
    try:
        return parse(text)
    except ValueError as error:
        raise KeyProblem([key], f"{key}: {error}") from None


def _pin(table: Any, issue: Issue) -> Pin:
    try:
        pin = msgspec.convert(table, Pin)
    except (msgspec.ValidationError, UnicodeError) as error:
        # This one is slower, and names the mistake better.
        with suppress(TypeError, ValueError):
            convert_table(table, Pin)
        raise KeyProblem([], str(error)) from None
    if pin.is_plain:
        return pin
    if pin.actual_json is not None:
        if pin.actual is not MISSING:
            raise KeyProblem(["actual_json"], "give either 'actual' or 'actual_json'")
        pin.actual, pin.actual_json = _parsed("actual_json", lambda text: loads(text.encode()), pin.actual_json), None
    if pin.message is not None:
        pin.message = pinned_message(pin.message)
    for key, pattern in (("actual_pattern", pin.actual_pattern), ("message_pattern", pin.message_pattern)):
        if pattern is not None:
            _parsed(key, check_pattern, pattern)
    # No answer to a finding is the wrong one, and one side's may be a value while the other's is a refusal.
    for name in pin.outcomes:
        if name not in _LISTABLE:
            raise KeyProblem(
                ["outcome"], f"the outcome '{name}' cannot be a known issue", f"Use {', '.join(_LISTABLE)}."
            )
        if name in ("fail", "error") and not (
            pin.pins_value or pin.pins_message or issue.entry.flaky or issue.describes_findings
        ):
            hint = "Give 'actual', 'replace', 'message' or a pattern, or let `testdriver accept` write the entry."
            raise KeyProblem([], "the wrong answer is not pinned, so any failure would be excused", hint)
    return pin


def split_pin(line: str) -> tuple[dict[str, Any], str]:
    """The object on a line of `pins`, and the comment after it with its leading space."""
    try:
        value, end = STRICT_DECODER.raw_decode(line, len(line) - len(line.lstrip()))
    except (ValueError, RecursionError) as error:
        raise KeyProblem([], f"invalid JSON: {getattr(error, 'msg', error)}") from None
    has_name = isinstance(value, dict) and isinstance(value["label"] if "label" in value else value.get("note"), str)
    if not has_name or (end < len(line) and line[end:].lstrip()[:1] not in ("", "#")):
        raise KeyProblem([], 'a pin must be one JSON object on a line, with a string as its "label"')
    return value, line[end:]


def _listed_claims(issue: Issue) -> Iterator[Claim]:
    for label, table in (issue.entry.tests or {}).items():
        try:
            yield Claim(issue, "tests", label, _pin(table, issue))
        except KeyProblem as problem:
            raise KeyProblem(["tests", label], f"test '{label}': {problem.message}", problem.hint) from None
    for number, line in enumerate((issue.entry.pins or "").split("\n")):
        try:
            if line.lstrip()[:1] not in ("", "#"):
                table = split_pin(line)[0]
                name = table.pop("note" if (by_note := "label" not in table) else "label")
                yield Claim(issue, "pins", name, _pin(table, issue), number, by_note)
        except KeyProblem as problem:
            located = _PinProblem(["pins"], problem.message, problem.hint)
            located.below = number + 1
            raise located from None


def _issue(table: dict[str, Any], place: str) -> Issue:
    answer = {key: table[key] for key in _ANSWER_KEYS if key in table}
    try:
        entry = convert_table({key: value for key, value in table.items() if key not in answer}, Entry)
    except UnknownKey as problem:
        raise unknown_key(problem.keys, [*Entry.__struct_fields__, *_ANSWER_KEYS]) from None
    ranges = {"platformVersion": entry.version} if isinstance(entry.version, str) else entry.version
    versions = {name: _parsed("version", parse_range, text) for name, text in ranges.items()}
    issue = Issue(place, entry, versions, () if entry.where is None else _parsed("where", parse_condition, entry.where))
    issue.claims += _listed_claims(issue)
    if entry.labels is not None and entry.tests is None:
        pin = _pin(answer, issue)
        issue.claims += (Claim(issue, "labels", label, pin) for label in dict.fromkeys(entry.labels))
    elif entry.tests is not None or entry.pins is not None:
        for key in sorted(table.keys() & {"labels", *answer}):
            raise KeyProblem([key], f"'{key}' cannot stand beside 'tests' or 'pins', which give each test's answer")
    elif issue.where:
        issue.claims.append(Claim(issue, "", "*", _pin(answer, issue)))
    if entry.ignore and entry.tests is None and entry.pins is None:
        raise KeyProblem(["ignore"], "'ignore' is about fingerprints, and this issue has none")
    if not issue.claims:
        raise KeyProblem([], "the issue names no tests", "Give 'labels', 'where' or 'tests'; labels = \"*\" means all.")
    return issue


def _add_tables(known: KnownFile, piece: Piece, place: str) -> None:
    if known.format not in range(1, FORMAT + 1):
        problem = f"known-issues format {known.format!r}; this release reads up to format {FORMAT}"
        raise KeyProblem(["format"], problem, "Upgrade testdriver.")
    for name, tables in piece.values.items():
        if name not in ("issue", "passed"):
            if name == "format" and piece is known.pieces[0]:
                continue
            raise unknown_key([name], ["format", "issue", "passed"])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise KeyProblem([name], f"each {name} table must start with [[{name}]]")
        for table in (migrated(name, table) if known.format < FORMAT else table for table in tables):
            if name == "issue":
                known.issues.append(_issue(table, place))
            else:
                known.passed.append(msgspec.structs.replace(convert_table(table, Passed).checked(), place=place))


def parse_known(text: str, path: Path) -> KnownFile:
    pieces = list(_pieces(text, path))
    known = KnownFile(pieces[0].values.get("format", 1), [], [], pieces)
    for piece in pieces:
        try:
            _add_tables(known, piece, f"{path}:{piece.line}")
        except KeyProblem as problem:
            line = piece.line + (line_of_key(piece.text, problem.keys) or 1) - 1 + getattr(problem, "below", 0)
            is_number = re.search(r"Expected `str.*got `(?:int|float)`", problem.message)
            raise DataError(path, problem.message, line, "Put it in quotes." if is_number else problem.hint) from None
    return known


def read_known(path: Path) -> KnownFile:
    if not path.exists():
        hint = "To start a file of known issues, make an empty one; `testdriver accept` fills it from a run."
        raise DataError(path, "no such file", hint=hint)
    return parse_known(read_text(path), path)
