"""Writes and edits the text of a known-issues file. What is not edited stays byte for byte."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from testdriver.core.errors import DataError
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.text import is_invisible
from testdriver.triage.answers import answer_of
from testdriver.triage.known.file import FORMAT, PASSED_HEADER
from testdriver.triage.known.issues import Claim, Issue, expected_fingerprint, fingerprint, storable
from testdriver.triage.known.passed import Passed
from testdriver.triage.known.pin_lines import ISSUE_HEADER, TABLE_BODY, replace_pins

_PASSED_TABLE = re.compile(rf"{PASSED_HEADER.pattern}.*\n{TABLE_BODY}", re.MULTILINE)
_FORMAT_LINE = re.compile(r"""\A((?:[ \t]*(?:#.*)?\n)*[ \t]*["']?format["']?[ \t]*=[ \t]*)[^\s#]+""")


class NewPin(NamedTuple):
    """A test's label as TOML can hold it, and the text of its pin."""

    label: str
    text: str

    @property
    def line(self) -> str:
        return f"{_string(self.label)} = {self.text}"


def _escape(character: str) -> str:
    return f"\\u{ord(character):04X}" if character <= "\uffff" else f"\\U{ord(character):08X}"


def _string(text: str) -> str:
    """Invisible characters are escaped, or a reviewer could not see what is wrong with an answer."""
    quoted = json.dumps(storable(text), ensure_ascii=False)
    is_plain = quoted.isascii() and quoted.isprintable()
    return quoted if is_plain else "".join(_escape(c) if is_invisible(c) else c for c in quoted)


def _actual(value: Any) -> str:
    if isinstance(value, str) and storable(value) == value:
        return f"actual = {_string(value)}"
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**63):
        return f"actual = {json.dumps(value)}"
    # TOML has no null, no large integers and no lone surrogates.
    text = json.dumps(value, ensure_ascii=False)
    is_literal = "'" not in text and not any(map(is_invisible, text))
    return f"actual_json = '{text}'" if is_literal else f"actual_json = {_string(text)}"


def pin_text(result: Result, with_input: bool, ignore: Sequence[str] = ()) -> str:
    value, message = answer_of(result)
    parts = [] if result.outcome is Outcome.FAIL else [f'outcome = "{result.outcome}"']
    if value is not MISSING:
        parts.append(_actual(value))
    elif result.outcome in (Outcome.FAIL, Outcome.ERROR):
        parts.append(f"message = {_string(message)}")
    if with_input:
        parts.append(f'input = "{fingerprint(result, ignore)}"')
        # A field may only look like bookkeeping. If it matters, the expected value changes with it.
        parts += [f'expected = "{expected_fingerprint(result)}"'] if ignore else []
    return f"{{ {', '.join(parts)} }}"


def _settings(keys: Mapping[str, str], ignore: Sequence[str]) -> str:
    settings = "".join(f"{key} = {_string(value)}\n" for key, value in keys.items() if value)
    return settings + f"ignore = [{', '.join(map(_string, ignore))}]\n" * bool(ignore)


def issue_text(keys: Mapping[str, str], ignore: Sequence[str], pins: Iterable[NewPin]) -> str:
    tests = "".join(f"{pin.line}\n" for pin in {pin.label: pin for pin in pins}.values())
    return f"[[issue]]\n{_settings(keys, ignore)}\n[issue.tests]\n{tests}"


def passed_text(passed: Passed) -> Iterator[str]:
    """In pieces, after a blank line."""
    settings = _settings({"executor": passed.executor, "type": passed.type, "data": passed.data}, passed.ignore)
    yield f"\n[[passed]]\n{settings}count = {passed.count}\ntests = [\n"
    yield from (f"'{line}',\n" for line in passed.lines)
    yield "]\n"


def without_passed(text: str) -> str:
    """Comment lines stay."""
    return _PASSED_TABLE.sub(lambda table: _only_comments(table[0]), text.removesuffix("\n") + "\n")


def in_latest_format(text: str) -> str:
    text, found = _FORMAT_LINE.subn(rf"\g<1>{FORMAT}", text)
    return text if found else f"format = {FORMAT}\n\n{text}"


def _only_comments(text: str) -> str:
    comments = "".join(f"{line}\n" for line in re.findall(r"^[ \t]*#.*", text, re.MULTILINE))
    return comments + "\n" * (bool(comments) and text.endswith("\n\n"))


def _comments(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.lstrip().startswith("#")]


def _with_comments_of(before: str, after: str) -> str:
    """tomlkit drops the comment lines under a `[table]` with the table, even those about the next one."""
    old, new = before.split("\n"), after.split("\n")
    if _comments(old) == _comments(new):
        return after
    lines = []
    for change, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        lines += ([] if change == "equal" else _comments(old[old_start:old_end])) + new[start:end]
    return "\n".join(lines)


def _edit(text: str, issue: Issue, edits: Mapping[Claim, NewPin | None]) -> str:
    if sum(pin is None for pin in edits.values()) == len(issue.claims):
        return _only_comments(text)
    if edited := replace_pins(text, {claim.label: pin and pin.line for claim, pin in edits.items()}):
        return edited
    import tomlkit

    document: Any = tomlkit.parse(text)
    entry = document["issue"][0]
    for claim, pin in edits.items():
        if claim.key == "labels":
            while claim.label in entry["labels"]:
                entry["labels"].remove(claim.label)
        elif pin is None or pin.label != claim.label:
            del entry["tests"][claim.label]
    for pin in filter(None, edits.values()):
        entry["tests"][pin.label] = tomlkit.value(pin.text)
    return _with_comments_of(text, tomlkit.dumps(document))


def edit_issues(text: str, path: Path, issues: Sequence[Issue], edits: Mapping[Claim, NewPin | None]) -> str:
    """Gives each claim in `edits` that pin, or removes it. An issue with none left goes, but for its comment lines.

    Only the edited issues are parsed again, since the library that keeps comments is slow.
    """
    starts = [header.start() for header in ISSUE_HEADER.finditer(text)]
    if len(starts) != len(issues):
        raise DataError(
            path, "cannot tell where its issues begin", hint="Start each, and no other line, with [[issue]]."
        )
    pieces = [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]
    for number, issue in enumerate(issues, 1):
        if own := {claim: edits[claim] for claim in issue.claims if claim in edits}:
            pieces[number] = _edit(pieces[number], issue, own)
    return "".join(pieces)
