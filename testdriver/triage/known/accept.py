"""Brings a known-issues file into line with a run, touching only what that run is evidence for."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import TextIOWrapper
from itertools import chain
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.core.results import FAILURES, Result
from testdriver.files.locking import editing
from testdriver.files.writing import replacing
from testdriver.record.reader import Record, Section
from testdriver.triage.bookkeeping import bookkeeping
from testdriver.triage.groups.explain import explain
from testdriver.triage.known.file import FORMAT, KnownFile, parse_known, read_known, read_known_text
from testdriver.triage.known.issues import Claim, Issue, storable
from testdriver.triage.known.passed import Passed, loss_of, passed_in
from testdriver.triage.known.review import Review, Staleness, covered, review
from testdriver.triage.known.text import (
    NewPin,
    edit_issues,
    in_latest_format,
    issue_text,
    passed_text,
    pin_text,
    without_passed,
)

_SAMPLE = 2000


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


def _belongs_to(issue: Issue, section: Section) -> bool:
    """An issue for several executors or types may still be needed by one that did not run."""
    is_named = (issue.executors, issue.types) == ([storable(section.executor)], [storable(section.type)])
    return is_named and issue.applies_to(section)


def _ignorable(section: Section) -> tuple[str, ...]:
    """The fields that change when a suite is generated again."""
    spread = range(0, section.total if section.is_data else 0, max(1, section.total // _SAMPLE))
    return tuple(sorted(name for name in bookkeeping(list(section.results_at(spread))) if storable(name) == name))


def _pin(section: Section, result: Result, ignore: Sequence[str]) -> NewPin:
    # Other producers' inputs hold places in files, which move.
    return NewPin(storable(result.label), pin_text(result, section.is_data, ignore))


def _free_labels(issue: Issue, edits: dict[Claim, NewPin | None]) -> None:
    """A pin keeps its old label if another that stays has the new one. It is found by its input all the same."""
    while True:
        pins = {claim: edits.get(claim, claim) for claim in issue.claims}
        uses = Counter(pin.label for pin in pins.values() if pin)
        clashing = {c: p for c, p in pins.items() if isinstance(p, NewPin) and p.label != c.label and uses[p.label] > 1}
        if not clashing:
            return
        edits.update({claim: pin._replace(label=claim.label) for claim, pin in clashing.items()})


@dataclass
class _Update:
    """The edits that a run asks for. `reason` and `link` are for failures that no issue has covered."""

    found: Review
    reason: str
    link: str
    accepted: Accepted = field(default_factory=Accepted)
    edits: dict[Claim, NewPin | None] = field(default_factory=dict)
    additions: list[str] = field(default_factory=list)
    ignores_fields: bool = False

    def take(self, section: Section, issues: Sequence[Issue], ignore: tuple[str, ...]) -> None:
        own = [issue for issue in issues if _belongs_to(issue, section)]
        stale, followed = self.found.stale, self.found.followed[section.id]
        claims = [claim for issue in own for claim in issue.claims if claim not in self.edits]
        outdated = [claim for claim in claims if stale.get(claim) in (Staleness.PASSES, Staleness.DIFFERS)]
        self.edits.update(dict.fromkeys(outdated))
        new = dict.fromkeys(i for i in section.indices(FAILURES) if i not in self.found.excused[section.id])
        for claim in claims:
            test = followed.tests.get(claim)
            if test and test.outcome in FAILURES and claim.pin.holds(test):
                self.edits[claim] = _pin(section, test, claim.issue.ignore)
                self.accepted.moved += 1
            elif test and test.index in new and claim in stale:
                self._repin(section, claim, test, new)
        heirs: dict[int, Issue] = {}
        by_label = [claim for claim in outdated if claim.pin.input is None]
        for test, claim in covered(section.results_at(list(new)), by_label):
            if claim.key == "tests" and test.index in new:
                self._repin(section, claim, test, new)
            else:
                heirs.setdefault(test.index, claim.issue)
        for issue in own:
            self._drop_displaced(issue, followed.displaced)
            _free_labels(issue, self.edits)
        self.additions += self._new_issues(section, list(new), heirs, ignore)
        self.accepted.added += len(new)
        self.ignores_fields |= bool(new and ignore)

    def _repin(self, section: Section, claim: Claim, test: Result, new: dict[int, None]) -> None:
        self.edits[claim] = _pin(section, test, claim.issue.ignore)
        self.accepted.changed += 1
        del new[test.index]

    def _drop_displaced(self, issue: Issue, displaced: set[Claim]) -> None:
        """Their tests may live on with an edited input, so the issue's reason must not go with them."""
        gone = {claim for claim in issue.claims if claim in displaced and claim in self.found.stale}
        if any(self.edits.get(claim, claim) for claim in issue.claims if claim not in gone):
            self.edits.update(dict.fromkeys(gone))

    def _new_issues(
        self, section: Section, indices: list[int], heirs: dict[int, Issue], ignore: tuple[str, ...]
    ) -> Iterator[str]:
        """A failure that a removed rule covered keeps its reason. Without any, it gets that of its group."""
        groups: dict[tuple[str, str], list[int]] = defaultdict(list)
        unexplained = bytearray(section.total)
        for index in indices:
            if index in heirs:
                groups[heirs[index].reason, heirs[index].link].append(index)
            elif self.reason:
                groups[self.reason, self.link].append(index)
            else:
                unexplained[index] = True
        for group in explain(section, mask=unexplained):
            groups[group.description, self.link] += group.indices
        for (reason, link), members in groups.items():
            keys = {"executor": section.executor, "type": section.type, "reason": reason, "link": link}
            yield issue_text(keys, ignore, (_pin(section, test, ignore) for test in section.results_at(members)))

    def take_passed(self, record: Record, section: Section, tables: list[Passed], ignore: tuple[str, ...]) -> None:
        """Puts the section's table in the place of its earlier one."""
        earlier = next((table for table in tables if table.is_about(section)), None)
        now = passed_in(record, section, earlier, ignore)
        self.accepted.passed += now.count
        if earlier:
            self.accepted.lost += loss_of(earlier, record, section, self.found.excused[section.id]).total
        place = tables.index(earlier) if earlier else len(tables)
        tables[place:] = [now] * bool(now.count) + [table for table in tables[place:] if not table.is_about(section)]


def _pieces(text: str, tables: Sequence[Passed]) -> Iterator[str]:
    """The whole file. With eight characters for each pass, it is never made into one string."""
    return chain([text], *map(passed_text, tables))


def _holds(path: Path, pieces: Iterable[str]) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        return all(file.read(len(piece)) == piece for piece in pieces) and not file.read(1)


def _save(path: Path, pieces: Iterable[str]) -> None:
    """Replaces the file, with the BOM, line ends and permissions that the file had."""
    before = path.read_bytes() if path.exists() else b""
    encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
    newline = "\r\n" if b"\r\n" in before else "\n"
    try:
        with replacing(path) as file, TextIOWrapper(file, encoding, newline=newline) as text:
            text.writelines(pieces)
    except OSError as error:
        raise DataError(path, f"cannot write it: {error.strerror}") from None


def accept(
    record: Record,
    path: Path,
    others: Sequence[Path] = (),
    reason: str = "",
    link: str = "",
    passed: bool | None = None,
) -> Accepted:
    """What the files `others` excuse is not written again.

    `passed` says whether the file holds what passed. By default a new file does, and one that did so before.
    """
    with editing(path):
        before, passed_lines = read_known_text(path) if path.exists() else ("", {})
        known = parse_known(before, path, passed_lines)
        issues = [*known.issues, *(issue for other in others for issue in read_known(other).issues)]
        update = _Update(review(record, issues), reason, link)
        keeps_passed = (not before.strip() or bool(known.passed)) if passed is None else passed
        tables = list(known.passed) if keeps_passed else []
        # A dry run has verified nothing, and no suite has the inputs that `explore` makes.
        tells_passes = record.settings.verify and record.producer != "explore"
        for section in record.sections:
            ignore = _ignorable(section)
            update.take(section, known.issues, ignore)
            # A monitor's results depend on the traffic.
            if keeps_passed and tells_passes and not section.suite.info.property:
                update.take_passed(record, section, tables, ignore)
        text = _updated(before, path, known, update, tables)
        may_differ = update.edits or update.additions or tables or known.passed
        if not path.exists() or (may_differ and not _holds(path, _pieces(text, tables))):
            _save(path, _pieces(text, tables))
    accepted = update.accepted
    accepted.removed = sum(pin is None for pin in update.edits.values())
    accepted.left = {claim: why for claim, why in update.found.stale.items() if claim not in update.edits}
    return accepted


def _updated(before: str, path: Path, known: KnownFile, update: _Update, tables: Sequence[Passed]) -> str:
    """All but the `tables`. The file keeps its format unless it needs the latest, so an earlier release can read it."""
    text = without_passed(before) if before.strip() else "format = 1\n"
    if update.edits or update.additions:
        text = edit_issues(text, path, known.issues, update.edits)
    if known.format < FORMAT and (tables or update.ignores_fields):
        text = in_latest_format(text)
    text = "\n".join([text.rstrip("\n") + "\n", *update.additions])
    if parse_known(text, path).passed:
        raise DataError(path, "cannot tell where its tables of what passed begin", hint="Start each with [[passed]].")
    return text
