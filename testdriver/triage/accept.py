"""Brings a known-issues file into line with a run, touching only what that run is evidence for."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.core.results import FAILURES
from testdriver.files.locking import editing
from testdriver.files.writing import replacing
from testdriver.record.reader import Record, Section
from testdriver.triage.explain import explain
from testdriver.triage.known import Claim, Issue, storable
from testdriver.triage.known_file import FORMAT, parse_known, read_known, read_known_text
from testdriver.triage.known_text import edit_issues, issue_text, pin_text
from testdriver.triage.review import Staleness, review


@dataclass
class Accepted:
    """`left` are stale claims that the run gives no right to remove."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    left: dict[Claim, Staleness] = field(default_factory=dict)


def _belongs_to(issue: Issue, section: Section) -> bool:
    """An issue for several executors or types may still be needed by one that did not run."""
    is_named = (issue.executors, issue.types) == ([storable(section.executor)], [storable(section.type)])
    return is_named and issue.applies_to(section)


def _new_issues(section: Section, pins: dict[int, tuple[str, str]], reason: str, link: str) -> Iterator[str]:
    """Without a reason, one issue for each group that `explain` finds."""
    mask = bytearray(index in pins for index in range(section.total))
    groups = [(reason, list(pins))] if reason else [(g.description, g.indices) for g in explain(section, mask=mask)]
    for why, indices in groups:
        keys = {"executor": section.executor, "type": section.type, "reason": why, "link": link}
        yield issue_text(keys, dict(pins[index] for index in indices))


def _save(path: Path, text: str) -> None:
    """Replaces the file, with the BOM, line ends and permissions that the file had."""
    before = path.read_bytes() if path.exists() else b""
    encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
    if b"\r\n" in before:
        text = text.replace("\n", "\r\n")
    try:
        with replacing(path) as file:
            file.write(text.encode(encoding))
    except OSError as error:
        raise DataError(path, f"cannot write it: {error.strerror}") from None


def accept(record: Record, path: Path, others: Sequence[Path] = (), reason: str = "", link: str = "") -> Accepted:
    """What the files `others` excuse is not written again."""
    with editing(path):
        return _accept(record, path, others, reason, link)


def _accept(record: Record, path: Path, others: Sequence[Path], reason: str, link: str) -> Accepted:
    exists = path.exists()
    text = (read_known_text(path) if exists else "") or f"format = {FORMAT}\n"
    issues = parse_known(text, path)
    found = review(record, [*issues, *(issue for other in others for issue in read_known(other))])
    accepted = Accepted()
    edits: dict[Claim, str | None] = {}
    additions: list[str] = []
    for section in record.sections:
        own = [claim for issue in issues if _belongs_to(issue, section) for claim in issue.claims]
        outdated = [claim for claim in own if found.stale.get(claim) in (Staleness.PASSES, Staleness.DIFFERS)]
        outdated = [claim for claim in outdated if claim not in edits]
        edits.update(dict.fromkeys(outdated))
        replaceable = {claim.label: claim for claim in outdated if claim.key == "tests"}
        pins: dict[int, tuple[str, str]] = {}
        for result in section.results_at(i for i in section.indices(FAILURES) if i not in found.excused[section.id]):
            # Other producers' inputs hold places in files, which move.
            pin = pin_text(result, with_input=section.is_data)
            if (claim := replaceable.get(storable(result.label))) and claim.covers(result):
                edits[claim] = pin
                accepted.changed += 1
            else:
                pins[result.index] = result.label, pin
        if pins:
            additions += _new_issues(section, pins, reason, link)
            accepted.added += len(pins)
    accepted.removed = len(edits) - accepted.changed
    accepted.left = {claim: why for claim, why in found.stale.items() if claim not in edits}
    if edits or additions or not exists:
        kept = edit_issues(text, path, issues, edits)
        text = "\n".join([kept.rstrip("\n") + "\n", *additions])
        parse_known(text, path)
        _save(path, text)
    return accepted
