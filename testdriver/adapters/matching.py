"""Holds what ran against what was requested. A requested test that did not run becomes a `not_run` result."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from testdriver.adapters.model import Entry, Reported
from testdriver.core.results import Outcome, Verdict
from testdriver.files.locations import relative
from testdriver.record.result import EXPECTED_FAILURE

_DECLINED = (Outcome.SKIPPED, Outcome.UNSUPPORTED)


def within(folder: Path, file: str | Path) -> str:
    """One spelling for each file: relative to `folder`, with forward slashes."""
    path = folder / str(file).replace("\\", "/")
    # The folder may be reached through a link, but a linked test file keeps its own name.
    return relative(path.parent.resolve() / path.name, folder.resolve())


def is_file(path: Path) -> bool:
    """Like Path.is_file, but false for a name that is too long for the system, which an entry may have."""
    return os.path.isfile(path)  # noqa: PTH113


def requested_files(entries: Sequence[Entry], folder: Path) -> list[str] | None:
    """The files to look in, spelt so that none is taken for an option. None if a test may be anywhere."""
    if not entries or not all(entry.file for entry in entries):
        return None
    files = dict.fromkeys(f"./{entry.file}" for entry in entries)
    return [file for file in files if is_file(folder / file)]


class Wanted:
    """The entries of a request, indexed so that long lists stay quick."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_name: dict[str | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_name[entry.name].append(entry)

    def entries_for(self, test: Reported) -> list[Entry]:
        names = {None, test.name, *test.other_names}
        return [entry for name in names for entry in self._by_name.get(name, ()) if test.answers(entry)]

    def __contains__(self, test: Reported) -> bool:
        return not self._by_name or bool(self.entries_for(test))


@dataclass(frozen=True)
class Account:
    results: list[Reported]
    missing: list[Entry]
    unrequested: list[Reported]


def _ran(verdict: Verdict) -> bool:
    return verdict.outcome not in (*_DECLINED, Outcome.NOT_RUN) or EXPECTED_FAILURE in verdict.details


def account_for(entries: Sequence[Entry], reported: Sequence[Reported]) -> Account:
    if not entries:
        return Account(list(reported), [], [])
    wanted = Wanted(entries)
    matches = [(test, wanted.entries_for(test)) for test in reported]
    found = {entry for _, answered in matches for entry in answered}
    ran = {entry for test, answered in matches if _ran(test.verdict) for entry in answered}
    results = []
    for test, answered in matches:
        # Some frameworks list whatever they left out as skipped.
        if test.verdict.outcome is Outcome.SKIPPED and not (answered or _ran(test.verdict)):
            continue
        if test.verdict.outcome in _DECLINED and not ran.issuperset(answered):
            reason = ": ".join(filter(None, [f"requested, but {test.verdict.outcome.value}", test.verdict.reason]))
            test = replace(test, verdict=Verdict(Outcome.NOT_RUN, reason=reason))
        results.append(test)
    results += [_absent(entry) for entry in entries if entry not in found]
    unrequested = [test for test, answered in matches if not answered and _ran(test.verdict)]
    return Account(results, [entry for entry in entries if entry not in ran], unrequested)


def _absent(entry: Entry) -> Reported:
    # The entry is kept as it came, because an open suite is not an empty one when the test is asked for again.
    details = {"entry": [entry.name, entry.suite, entry.file]}
    verdict = Verdict(Outcome.NOT_RUN, reason="requested, but the framework reported no such test", details=details)
    return Reported(entry.name or "", verdict, entry.suite or "", entry.file or "")
