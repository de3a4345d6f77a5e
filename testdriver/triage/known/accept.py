"""Brings a known-issues file into line with a run, touching only what that run is evidence for.

The run is reviewed against the file first. Then, in the issues that belong to one of its sections:

- a pin that no longer holds gets its test's new answer, or goes if the test no longer fails;
- a pin whose test has moved gets the new label;
- a rule that excuses nothing goes, and hands its reason on to the failures that it covered.

The failures that are left become new issues, and each section's `[[passed]]` table is made anew. All of this is decided
on values. `text.py` then changes the text of the tables whose values differ.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import asdict

from testdriver.core.errors import DataError
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.tags import FINDING
from testdriver.files.locking import editing
from testdriver.files.reading import parse_toml, read_text
from testdriver.files.writing import replacing
from testdriver.record.reader import Record, Section
from testdriver.transport.cores import in_parts, on_all_cores
from testdriver.triage.answers import answer_of
from testdriver.triage.groups.explain import explain
from testdriver.triage.identity import Mask, Tests, by_blocks, declared_bookkeeping, identities
from testdriver.triage.known.file import FORMAT, KnownFile, parse_known, read_known, split_pin
from testdriver.triage.known.issues import Claim, Issue, Pin, executor_names, fingerprint, storable
from testdriver.triage.known.migration import upgraded
from testdriver.triage.known.passed import Passed, is_whole, loss_of, passed_in
from testdriver.triage.known.review import Review, Staleness, covered, review, with_results
from testdriver.triage.known.text import Table, only_comments, pin_line, rewritten, with_tables

# The reason for all new failures, or a function that gives each its own, and None for one that is to be left out.
Reason = str | Callable[[Section, Result], str | None]


@dataclass
class Accepted:
    """`moved` pins have a new label. `left` are stale claims that the run gives no right to remove.

    The file now holds `passed` tests of this run's executors and types, and no longer the `lost` ones.
    """

    added: int = 0
    changed: int = 0
    removed: int = 0
    moved: int = 0
    passed: int = 0
    lost: int = 0
    left: dict[Claim, Staleness] = field(default_factory=dict)


def _belongs_to(issue: Issue, record: Record, section: Section) -> bool:
    """An issue for several executors, types or systems may still be needed by one that did not run."""
    has_executor = issue.entry.executor in [(name,) for name in executor_names(section)]
    is_only_its = has_executor and issue.entry.type == (storable(section.type),) and len(issue.entry.os) < 2
    return is_only_its and issue.applies_to(record, section)


def _fingerprints(section: Section, indices: Collection[int], ignore: Collection[str]) -> dict[int, str]:
    """Those of the tests that are known by their input, and not by their label."""
    mask = bytearray(section.total)
    for index in indices:
        mask[index] = True

    def of_part(part: Tests, own: Mask) -> list[str]:
        return [fingerprint(each) if each.startswith(b"{") else "" for each in identities(part, ignore, own)]

    found = chain.from_iterable(by_blocks(section.suite, of_part, mask) if indices else ())
    return {index: text for index, text in zip(compress(count(), mask), found, strict=True) if text}


def _line(test: Result, fingerprints: dict[int, str], pin: Pin | None = None) -> Table:
    """The line of `pins` for a test: with that `pin`, or else with its answer."""
    if pin is None:
        value, message = answer_of(test)
        has_message = value is MISSING and test.outcome in (Outcome.FAIL, Outcome.ERROR)
        pin = Pin(test.outcome.value, value, message=message if has_message else None)
    line = {"label": storable(test.label), **to_builtins(pin)}
    return line | {"input": fingerprints[test.index]} if test.index in fingerprints else line


def _without_empty(table: Table) -> Table:
    return {key: value for key, value in table.items() if value or key in ("count", "tests")}


@dataclass
class _Update:
    """The changes that a run asks for. `reason` and `link` are for failures that no issue has covered.

    `edits` has the new line of each claim that changes, or None if it goes. `ignores` has each issue's new `ignore`.
    """

    record: Record
    found: Review
    reason: Reason
    link: str
    accepted: Accepted = field(default_factory=Accepted)
    edits: dict[Claim, Table | None] = field(default_factory=dict)
    ignores: dict[Issue, tuple[str, ...]] = field(default_factory=dict)
    additions: list[Table] = field(default_factory=list)

    def take(self, section: Section, issues: Sequence[Issue]) -> None:
        # Each failure that is not excused, with the issue whose reason it inherits, if any.
        new: dict[int, Issue | None] = {
            i: None for i in section.indices(FAILURES) if i not in self.found.excused[section.id]
        }
        ignore = declared_bookkeeping(section.suite)
        for issue in issues:
            if _belongs_to(issue, self.record, section):
                # If the suite declares other bookkeeping now, all fingerprints are made anew, which needs all tests.
                is_outdated = issue.entry.ignore != ignore and any(claim.pin.input for claim in issue.claims)
                if is_outdated and is_whole(self.record, section):
                    self.ignores[issue] = ignore
                self._take_issue(section, issue, new)
        self.additions += self._new_issues(section, new, ignore)

    def _take_issue(self, section: Section, issue: Issue, new: dict[int, Issue | None]) -> None:
        stale, tests, renews = self.found.stale, self.found.tests[section.id], issue in self.ignores
        outdated = [claim for claim in issue.claims if stale.get(claim) in (Staleness.PASSES, Staleness.DIFFERS)]
        self.edits.update(dict.fromkeys(outdated))
        touched = [
            claim
            for claim in issue.claims
            if claim.pin.input and (renews or claim in stale or claim in self.found.moved)
        ]
        # The tests of these may live on with an edited input, so the issue's reason must not go with them.
        gone = {claim for claim in touched if claim not in tests}
        pairs = list(with_results(section, {claim: tests[claim] for claim in touched if claim in tests}))
        pairs += covered(section.results_at(list(new)), [claim for claim in outdated if not claim.pin.input])
        fingerprints = _fingerprints(
            section, [test.index for test, _ in pairs], self.ignores.get(issue, issue.entry.ignore)
        )
        for test, claim in pairs:
            if claim not in stale:
                self.edits[claim] = _line(test, fingerprints, claim.pin)
                self.accepted.moved += claim in self.found.moved and claim.key == "pins"
            elif test.index in new and claim.key in ("pins", "tests") and issue.admits(test):
                self.edits[claim] = _line(test, fingerprints)
                self.accepted.changed += 1
                del new[test.index]
            elif test.index in new:
                new[test.index] = new[test.index] or issue
        if any(self.edits.get(claim, claim) for claim in issue.claims if claim not in gone):
            self.edits.update(dict.fromkeys(gone))

    def _new_issues(self, section: Section, new: dict[int, Issue | None], ignore: Sequence[str]) -> Iterator[Table]:
        """A failure without a reason of its own gets that of its group."""
        groups: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        unexplained = bytearray(section.total)
        own = (
            {test.index: self.reason(section, test) for test in section.results_at(new)}
            if callable(self.reason)
            else {}
        )
        for index, issue in new.items():
            if issue:
                groups["".join(issue.entry.os), issue.entry.reason, issue.entry.link].append(index)
            elif isinstance(reason := own.get(index, self.reason), str) and reason:
                groups["", reason, self.link].append(index)
            elif reason is not None:
                unexplained[index] = True
        for group in explain(section, mask=unexplained):
            groups["", group.description, self.link] += group.indices
        fingerprints = _fingerprints(section, new, ignore)

        def lines_of(part: Sequence[int]) -> str:
            return "".join(pin_line(_line(test, fingerprints)) + "\n" for test in section.results_at(part))

        for (system, reason, link), members in groups.items():
            self.accepted.added += len(members)
            pins = "".join(on_all_cores(lines_of, in_parts(members)))
            keys = {"executor": section.executor, "type": section.type, "os": system, "reason": reason, "link": link}
            yield _without_empty(keys | {"ignore": ignore, "pins": pins})

    def edited(self, issue: Issue, table: Table) -> Table | None:
        """The issue's table after the edits, or None if nothing is left of it."""
        edits = {claim: self.edits[claim] for claim in issue.claims if claim in self.edits}
        if list(edits.values()).count(None) == len(issue.claims):
            return None
        lines, tests = dict(enumerate((issue.entry.pins or "").split("\n"))), dict(issue.entry.tests or {})
        table = dict(table)
        for claim, line in edits.items():
            if claim.key == "pins" and line:
                lines[claim.line] = pin_line(line) + split_pin(lines[claim.line])[1]
            elif claim.key == "pins":
                del lines[claim.line]
            elif line:
                # It keeps its place and its label in the table. It is found by its input all the same.
                tests[claim.label] = {key: value for key, value in line.items() if key != "label"}
            elif claim.key == "tests":
                del tests[claim.label]
        if gone := {claim.label for claim in edits if claim.key == "labels"}:
            table["labels"] = [label for label in issue.entry.labels or () if label not in gone]
        table |= {key: value for key, value in (("pins", "\n".join(lines.values())), ("tests", tests)) if key in table}
        if issue in self.ignores:
            table = _without_empty(table | {"ignore": list(self.ignores[issue])})
        return table

    def passed(self, tables: Sequence[Passed]) -> dict[tuple[str, str], Passed]:
        """The tables after this run, by executor and type."""
        record = self.record
        now = {(table.executor, table.type): table for table in tables if not table.has_vanished_from(record)}
        self.accepted.lost += sum(table.count for table in tables if table.has_vanished_from(record))
        # A dry run has verified nothing, no suite has the inputs of `explore`, and a monitor depends on the traffic.
        for section in record.sections if record.settings.verify and record.producer != "explore" else ():
            if not section.suite.info.property:
                keys = [(name, storable(section.type)) for name in executor_names(section)]
                key = next(filter(now.__contains__, keys), keys[0])
                if earlier := now.get(key):
                    excused = self.found.excused[section.id]
                    self.accepted.lost += loss_of(earlier, section, excused, is_whole(record, section)).total
                now[key] = passed_in(record, section, earlier)
                self.accepted.passed += now[key].count
        return now


def _tables_in(known: KnownFile, path: Path) -> Iterator[tuple[str, str, Table]]:
    """The name, the text and the values of each table."""
    if known.pieces[0].values.keys() - {"format"}:
        raise DataError(path, "cannot edit an inline list of tables", hint="Start each with [[issue]] or [[passed]].")
    return ((name, piece.text, tables[0]) for piece in known.pieces[1:] for name, tables in piece.values.items())


def _in_latest_format(known: KnownFile, path: Path) -> KnownFile:
    setting = r"""(?m)^([ \t]*["']?format["']?[ \t]*=[ \t]*)[^\s#]+"""
    start, found = re.subn(setting, rf"\g<1>{FORMAT}", known.pieces[0].text)
    tables = (upgraded(*table) for table in _tables_in(known, path))
    return parse_known("".join([start if found else f"format = {FORMAT}\n\n{start}", *tables]), path)


def _updated(known: KnownFile, path: Path, update: _Update, passed: dict[tuple[str, str], Passed]) -> str:
    issues, parts, end_of_issues = iter(known.issues), [known.pieces[0].text], 1
    passed_tables = {
        key: _without_empty(asdict(table) | {"ignore": list(table.ignore), "place": ""})
        for key, table in passed.items()
    }
    for name, text, table in _tables_in(known, path):
        if name == "issue":
            now, end_of_issues = update.edited(next(issues), table), len(parts) + 1
        else:
            now = passed_tables.pop((table["executor"], table["type"]), None)
        parts.append(rewritten(text, table, now) if now else only_comments(text))
    above, below = "".join(parts[:end_of_issues]), "".join(parts[end_of_issues:])
    # New issues go above the tables of what passed, which nobody reads, and above the comment on the first of those.
    lines = above.splitlines(keepends=True)
    while below and lines and lines[-1].lstrip().startswith("#"):
        below = lines.pop() + below
    above = with_tables("".join(lines), "issue", update.additions)
    if update.additions and below:
        above += "\n"
    return with_tables(above + below, "passed", passed_tables.values())


def _save(path: Path, text: str) -> None:
    """Replaces the file, with the BOM, line ends and permissions that the file had."""
    before = path.read_bytes() if path.exists() else b""
    encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        with replacing(path) as file:
            file.write((text.replace("\n", "\r\n") if b"\r\n" in before else text).encode(encoding))
    except OSError as error:
        raise DataError(path, f"cannot write it: {error.strerror}") from None


def accept(
    record: Record,
    path: Path,
    others: Sequence[Path] = (),
    reason: Reason = "",
    link: str = "",
    passed: bool | None = None,
) -> Accepted:
    """Updates the file at `path`. What the files `others` excuse is not written again.

    `passed` says whether the file holds what passed. By default one that did so before does, and a new one. A file
    is still new if it has no entries, or only those about findings of `explore`.
    """
    with editing(path):
        before = read_text(path) if path.exists() else ""
        known = parse_known(before, path)
        known = known if known.format == FORMAT else _in_latest_format(known, path)
        issues = [*known.issues, *(issue for other in others for issue in read_known(other).issues)]
        update = _Update(record, review(record, issues), reason, link)
        for section in record.sections:
            update.take(section, known.issues)
        is_new = all(claim.label.startswith(FINDING) for issue in known.issues for claim in issue.claims)
        keeps_passed = (is_new or bool(known.passed)) if passed is None else passed
        if (text := _updated(known, path, update, update.passed(known.passed) if keeps_passed else {})) != before:
            # A text that is no TOML must never replace a good file.
            parse_toml(text, path)
            _save(path, text)
    accepted = update.accepted
    accepted.removed = list(update.edits.values()).count(None)
    accepted.left = {claim: why for claim, why in update.found.stale.items() if claim not in update.edits}
    return accepted
