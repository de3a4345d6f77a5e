"""Brings the tables of formats 1 and 2 into the form of format 3. Nothing else knows the older forms.

- A `[[passed]]` table had a list of lines, with only 48 bits for each input.
- A monitor's verdict went by what is now its note, such as `fee@3`, and its message kept the numbers of the messages.
- A test without input had the fingerprint of the empty input. It is now known by its label.
- `accept` wrote its pins under `[issue.tests]`. That is still valid, but slow to read and to edit.

`migrated` changes a table's values as a file is read, and `upgraded` changes its text for `accept`.
"""

import re
import tomllib
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

from testdriver.triage.known.issues import Pin, fingerprint
from testdriver.triage.known.text import Table, only_comments, pin_line, rewritten


def _passed_line(line: str) -> str:
    """The 16 new bits are 0, which says that every test with this input passed."""
    packed = b64decode(line, validate=True)
    return b64encode(b"".join(packed[at : at + 6] + b"\0\0" for at in range(0, len(packed), 6))).decode() + "\n"


def _line(issue: Table, label: str, pin: Table) -> Table:
    """A test's pin as a line of `pins`."""
    name, _, number = label.rpartition("@")
    message = pin.get("message", "")
    is_of_monitor = issue.get("executor") == "monitor" or issue.get("type") == name or "(context): " in message
    line = {"note" if is_of_monitor and name and number.isdecimal() else "label": label, **pin}
    if line.get("input") == fingerprint(b"{}"):
        del line["input"]
    if cut := re.fullmatch(r"(.*\bmessage \d+ \(context\): .*)… #[0-9a-f]{8}", message):
        # Its digest covers the numbers, so only the words before it can be compared.
        del line["message"]
        line["message_pattern"] = "message (?:…|[0-9]+)".join(map(re.escape, re.split(r"message \d+", cut[1]))) + ".*"
    return line


def _issue(issue: Table) -> Table:
    """If any of its tests has a former form, all become `pins`."""
    labels = [labels] if isinstance(labels := issue.get("labels", []), str) else labels
    answer = {key: issue[key] for key in Pin.__struct_fields__ if key in issue}
    tests = issue.get("tests") or {label: answer for label in labels if "*" not in label}
    patterns = [label for label in labels if "*" in label]
    of_notes = [label.removesuffix("@*") for label in patterns if label.endswith("@*")]
    if of_notes and (issue.get("executor") == "monitor" or issue.get("type") in of_notes):
        patterns += [name + ending for name in of_notes for ending in (" (*", "[*")]
        issue = issue | {"labels": list(dict.fromkeys([*labels, *patterns]))}
    is_malformed = "tests" in issue and ("labels" in issue or answer)
    if is_malformed or all(_line(issue, label, pin) == {"label": label, **pin} for label, pin in tests.items()):
        return issue
    pins = "".join(pin_line(_line(issue, label, pin)) + "\n" for label, pin in tests.items())
    rest = {key: value for key, value in issue.items() if key not in ("tests", "labels", *answer)}
    return rest | ({"labels": patterns, **answer} if patterns else {}) | {"pins": issue.get("pins", "") + pins}


def migrated(name: str, table: Table) -> Table:
    """The values of an `[[issue]]` or a `[[passed]]` table. A malformed one stays as it is, for the reader to name."""
    with suppress(TypeError, ValueError, AttributeError):
        if name == "issue":
            return _issue(table)
        if isinstance(table.get("tests"), list):
            return table | {"tests": "".join(map(_passed_line, table["tests"]))}
    return table


def _tests_as_pins(text: str, issue: Table) -> str:
    """Turns `[issue.tests]` into `pins` line by line, if it has the shape that `accept` gave it. Comments stay."""
    import tomlkit

    head, _, body = text.partition("\n[issue.tests]\n")
    lines = body.split("\n")
    numbers = [number for number, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    # Whatever has no such form stays a table: a pin of several lines, a date, NaN, or a comment with three quotes.
    with suppress(TypeError, ValueError):
        if any(lines[number].startswith('"') for number in numbers) and len(numbers) == len(issue.get("tests", ())):
            for number in numbers:
                ((label, pin),) = tomllib.loads(line := lines[number]).items()
                lines[number] = pin_line(_line(issue, label, pin))
                if re.search(r"}\s*#", line):
                    item: Any = tomlkit.parse(line).item(label)
                    lines[number] += item.trivia.comment_ws + item.trivia.comment
            lines.insert(numbers[-1] + 1, "'''")
            converted = "\n".join([head.rstrip("\n"), "pins = '''", *lines])
            return converted if "pins" in tomllib.loads(converted)["issue"][0] else text
    return text


def upgraded(name: str, text: str, table: Table) -> str:
    """The text, in format 3, of a table that has these values."""
    if name == "issue":
        text = _tests_as_pins(text, table)
        table = tomllib.loads(text)[name][0]
    elif lines := re.search(r"(?ms)^tests = \[\n(.*?)^\]", text):
        # tomlkit would take minutes to read them all.
        text = text.replace(lines[0], f"{only_comments(lines[1])}tests = []", 1)
    return rewritten(text, table, migrated(name, table))
