"""What becomes of a test whose expectation is missing or cannot be read. The other tests run in any case."""

from msgspec.structs import replace

from testdriver.core.doubts import BROKEN_EXPECTATION, NO_EXPECTATION
from testdriver.suites.declared.entries import REJECTED, UNJUDGED, Entry, Remarks
from testdriver.suites.declared.fields import Flaw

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
        hint = flaw.hint or ("--update takes its answer." if flaw.is_missing and not remarks.table.git else "")
        remedy = f'{hint} To leave such a test out, set {key} = "skip". {_MEANINGS}'.strip()
        remarks.doubt_unjudged(place, f"a test is not run: {flaw.cause}", remedy)


def doubt_if_all_lack(place: object, name: str, remarks: Remarks) -> None:
    """For a suite in which no expectation of that name could be read. A slip in the table is then the likely cause,
    and `if_missing` or `if_broken` would hide it.
    """
    if remarks.table.if_missing or remarks.table.if_broken:
        remarks.doubt(
            place, f"no test has an expectation '{name}' that can be read", f"Correct '{name}', or take it out."
        )
