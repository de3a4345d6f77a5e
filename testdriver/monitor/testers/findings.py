"""Verdicts on properties, and how Prop-tester writes them."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from xml.sax.saxutils import escape

from msgspec import Struct

from testdriver.core.results import Outcome, Verdict
from testdriver.monitor.traffic.messages import Broken, xml_text

_NEEDS_ESCAPE = re.compile('[\0-\x1f\x7f-\x9f\u2028\u2029"&<>]')


class Finding(Struct, gc=False):
    """One verdict. `start` numbers the context's first message, and `msg` is its tstamp. Both may be unset.

    `verdict` holds the reason. Passes have none, and neither have failures once there are very many.
    """

    decided_at: int
    property: str
    start: int
    outcome: Outcome
    msg: str = ""
    key: str = ""
    verdict: Verdict | None = None


def _quoted(text: str) -> str:
    """Escape text for XML, so that it stays on one line and has nothing that a terminal would obey."""
    if text.isalnum():
        return text
    return _NEEDS_ESCAPE.sub(lambda found: escape(found[0]) if found[0] in "&<>" else f"&#{ord(found[0])};", text)


def verdict_lines(findings: Iterable[Finding]) -> str:
    """Write verdicts as Prop-tester does: with a dateTime if they are about a message, else with epoch milliseconds."""
    now = time.time()
    date_time = datetime.fromtimestamp(now).astimezone().isoformat(timespec="milliseconds")
    lines, names = [], dict[str, str]()
    for finding in findings:
        name = names.get(finding.property) or names.setdefault(finding.property, _quoted(finding.property))
        about = f'{date_time}" msg="{_quoted(finding.msg)}' if finding.msg else int(now * 1000)
        key = f' key="{_quoted(finding.key)}"' if finding.key else ""
        lines.append(f'<message prop="{name}" tstamp="{about}"{key}>{finding.outcome!s}</message>\n')
    return "".join(lines)


def stat_line(name: str, counts: Counter[Outcome]) -> str:
    numbers = (f'{outcome}="{counts[outcome]}"' for outcome in (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE))
    return f'<stat {" ".join(numbers)} prop="{_quoted(name)}"/>\n'


def broken_line(broken: Broken) -> str:
    """Tells the next tester that something is missing here."""
    return f"<broken>{_quoted(xml_text(broken.problem))}</broken>\n"
