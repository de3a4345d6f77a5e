"""What becomes of a test whose expectation is missing or cannot be read. The other tests run in any case."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import BROKEN_EXPECTATION, NO_EXPECTATION
from testdriver.core.exactjson import dumps_as_written, loads
from testdriver.suites.declared.entries import REJECTED, UNJUDGED, Entry, Remarks
from testdriver.suites.declared.fields import Flaw

_BY_UPDATE = "To expect the answer that the program gives now, run with --update."
_MEANINGS = 'If any result will do, use "accept" instead, and if its input must be refused, "reject".'


def settle(entry: Entry, flaw: Flaw, place: str, remarks: Remarks) -> None:
    """Changes the test as `if_missing` or `if_broken` says. Without that key it is skipped, with a doubt at `place`."""
    key = "if_missing" if flaw.is_missing else "if_broken"
    meaning = getattr(remarks.table, key)
    if meaning is None and not remarks.is_judged:
        entry.expectation = {}
        return
    if meaning == "accept":
        entry.expectation = {"compare": "accepted"}
    elif meaning == "reject":
        entry.expectation = REJECTED
    else:
        reason = NO_EXPECTATION if flaw.is_missing else BROKEN_EXPECTATION
        entry.expectation, entry.annotation = UNJUDGED, replace(entry.annotation, skip=reason)
    if meaning is None:
        hint = flaw.hint or (_BY_UPDATE if flaw.is_missing and not remarks.table.git else "")
        remedy = f'{hint} To leave such a test out, set {key} = "skip". {_MEANINGS}'.strip()
        remarks.doubt_unjudged(place, f"a test is not run: {flaw.cause}", remedy)


def settle_misnamed(entry: Entry, cause: str, remedy: str, remarks: Remarks) -> None:
    """For a test whose expectation seems to lie there under another name. No answer may take its place."""
    entry.origin = entry.origin._replace(obstacle=f"a file that is not read looks like its expectation. {remedy[:-1]}")
    if remarks.is_judged and not remarks.table.if_missing:
        entry.expectation, entry.annotation = UNJUDGED, replace(entry.annotation, skip=NO_EXPECTATION)
        remarks.doubt_unjudged(entry.place, f"a test is not run: {cause}", remedy)


def settling_unusable(entries: Iterable[Entry], place: object, remarks: Remarks) -> Iterator[Entry]:
    """An expectation that its comparison cannot use, such as a text that is no XML, is a broken one too."""
    table = remarks.table
    usual, has_usable, has_unusable = comparison_of(table.comparison), False, False
    for entry in entries:
        if "verify" in entry.expectation:
            own = entry.expectation.get("compare")
            comparison = usual if own is None else comparison_of(own)
            try:
                comparison.check_expected(loads(dumps_as_written(entry.expectation["verify"])))
                has_usable |= not (entry.annotation.skip or comparison.expects_refusal)
            except ValueError as error:
                if entry.annotation.skip:
                    entry.expectation = UNJUDGED
                else:
                    has_unusable = True
                    settle(entry, Flaw("", str(error)), entry.place, remarks)
        yield entry
    if has_unusable and not has_usable:
        doubt_if_all_lack(place, next(iter(table.result_fields), "expect"), remarks)


def doubt_if_all_lack(place: object, name: str, remarks: Remarks) -> None:
    """For a suite in which no expectation of that name could be read. A slip in the table is then the likely cause,
    and `if_missing` or `if_broken` would hide it.
    """
    if remarks.table.if_missing or remarks.table.if_broken:
        remarks.doubt(
            place, f"no test has an expectation '{name}' that can be read", f"Correct '{name}', or take it out."
        )
