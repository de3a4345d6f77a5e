"""The data inside the page: gzipped JSON lines in base64, in which no text can end an element.

The first line is about the run. A line for each listed test or batch of tests follows, until the page is full. The last
line says what was left out, and names the input fields and invisible characters that occur.
"""

import base64
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from testdriver.core.exactjson import compact_json, readable_json
from testdriver.core.text import has_invisible, shorten, visible
from testdriver.faults.hits import hits_of
from testdriver.record.reader import Record
from testdriver.record.result import BAD_KINDS, KINDS, KNOWN
from testdriver.reports.analysis import AGREEMENT_WORDS, CHANGE_WORDS, Analysis
from testdriver.reports.html.findings import FindingListing
from testdriver.reports.html.listing import REMOVED, TALLIED, Listing, Tally, tally_of
from testdriver.reports.html.rows import repro_start
from testdriver.reports.names import short_name

# With a third more for base64, and the overview, this keeps the page under 5 MB.
_MOST_PACKED_BYTES = 3_400_000
# What a browser unpacks and searches without a noticeable wait.
_MOST_BYTES = 60_000_000
_MOST_ROWS = 100_000
_MOST_FAULTS = 5000
_BURST_FIELDS = ("link", "start", "end", "message")
_MOST_FIELD_NAMES = 100
_GZIP = 31


def _faults(record: Record) -> dict[str, Any]:
    bursts, hits = record.notes("fault_burst"), hits_of(record)
    orders = record.notes("link_fault")
    marks = [{"link": note["link"], "at": note["at"], "text": note["message"]} for note in orders]
    marks += [{"link": hit.link, "at": hit.at, "text": str(hit)} for hit in hits[:_MOST_FAULTS]]
    return {
        "bursts": [{name: burst[name] for name in _BURST_FIELDS if name in burst} for burst in bursts[:_MOST_FAULTS]],
        "hits": marks[:_MOST_FAULTS],
        "faultsLeftOut": max(0, len(bursts) - _MOST_FAULTS) + max(0, len(hits) + len(orders) - _MOST_FAULTS),
        "finished": (record.end or {}).get("finished"),
    }


def _about_run(analysis: Analysis, listing: Listing | FindingListing, tallies: Counter[Tally]) -> dict[str, Any]:
    kinds = {tally[TALLIED.index("kind")] for tally in +tallies}
    outcomes = [kind for kind in KINDS if kind in kinds]
    if any(section.flaky for section in analysis.record.sections):
        outcomes.append("flaky")
    causes = analysis.causes if isinstance(listing, Listing) else []
    return {
        "noun": listing.noun,
        "sections": [
            {
                "executor": s.executor,
                "name": short_name(s.executor),
                "type": s.type,
                "isData": s.is_data,
                "compare": readable_json(s.suite.info.compare),
                "repro": bool(s.info.executor) and repro_start(analysis.record, s),
            }
            for s in listing.sections
        ],
        "outcomes": outcomes,
        "kindOrder": list(dict.fromkeys([*BAD_KINDS, KNOWN, *KINDS[1:], *KINDS, REMOVED])),
        "groups": {cause.id: shorten(cause.group.description, 400) for cause in causes},
        "known": {each.id: {"reason": shorten(each.reason, 1000), "link": each.link} for each in analysis.known_issues},
        "changes": {kind.value: words for kind, words in CHANGE_WORDS.items()},
        "agreements": {str(agreement): words for agreement, words in AGREEMENT_WORDS.items()},
        **_faults(analysis.record),
    }


def character_names(characters: Iterable[str]) -> dict[str, str]:
    """The names of the invisible ones, by code point."""
    names = {str(ord(c)): unicodedata.name(c, "") for c in sorted(filter(has_invisible, characters))}
    controls = {"0": "NULL", "9": "TAB", "10": "LINE FEED", "13": "CARRIAGE RETURN", "27": "ESCAPE"}
    return {code: name for code, name in names.items() if name} | controls


def payload(analysis: Analysis, listing: Listing | FindingListing, taken: int) -> tuple[str, bool]:
    """The data, and whether it leaves tests out. The directory has `taken` some of the room."""
    packer, packed = zlib.compressobj(4, wbits=_GZIP), bytearray()
    seen: set[str] = set()
    left_out = listing.tallies()

    def add(line: dict[str, Any]) -> int:
        text = compact_json(line)
        if not text.isascii():
            seen.update(text)
        # Inside a JSON string, Python's escape for a lone surrogate is JSON's too.
        data = text.encode(errors="backslashreplace") + b"\n"
        packed.extend(packer.compress(data))
        return len(data)

    size = add(_about_run(analysis, listing, left_out))
    listed = 0
    for row in listing.rows():
        if listed >= _MOST_ROWS or size > _MOST_BYTES or len(packed) + taken > _MOST_PACKED_BYTES:
            break
        size += add(row)
        tests = len(row["batch"]) if "batch" in row else 1
        listed += tests
        left_out[tally_of(row)] -= tests
    parts = [dict(zip(TALLIED, tally, strict=True), count=count) for tally, count in (+left_out).items()]
    fields = [name for name, _ in listing.field_names.most_common(_MOST_FIELD_NAMES) if visible(name) == name]
    add({"leftOut": parts, "fieldNames": ["label", "tag", *fields], "names": character_names(seen)})
    return base64.b64encode(packed + packer.flush()).decode(), bool(parts)
