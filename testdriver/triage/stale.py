"""Puts stale claims and lost passes into words, one line for each entry and cause."""

from collections import Counter, defaultdict
from typing import Any

from testdriver.core.text import plural, shorten, show_value
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Section
from testdriver.triage.known import Claim, Issue
from testdriver.triage.passed import Loss, Passed
from testdriver.triage.review import Staleness

_LABELS_NAMED = 3
_WORDS = {
    Staleness.PASSES: "now passes",
    Staleness.DIFFERS: "now has another answer, outcome or input",
    Staleness.MATCHES_NOTHING: "matches no test",
}


def describe_stale(stale: dict[Claim, Staleness]) -> list[dict[str, Any]]:
    grouped: dict[tuple[Issue, Staleness], list[str]] = defaultdict(list)
    for claim, why in stale.items():
        grouped[claim.issue, why] += [claim.label] if claim.key else []
    described = []
    for (issue, why), labels in grouped.items():
        named = ", ".join(show_value(label, 80) for label in labels[:_LABELS_NAMED])
        named += f" and {len(labels) - _LABELS_NAMED:,} more" if len(labels) > _LABELS_NAMED else ""
        reason = shorten(" ".join(issue.reason.split()), 160)
        message = f"{issue.place}: a known issue {_WORDS[why]}{named and f' for {named}'} ({reason})"
        described.append({"entry": issue.place, "why": why.value, "labels": labels, "message": message})
    return described


def describe_loss(passed: Passed, section: Section, loss: Loss) -> str:
    outcomes = Counter(OUTCOMES[section.codes[index]] for index in loss.unverified)
    parts = [f"{count:,} now {outcome}" for outcome, count in outcomes.items()]
    if examples := [show_value(test.label, 80) for test in section.results_at(loss.unverified[:_LABELS_NAMED])]:
        parts[-1] += f" (such as {', '.join(examples)})"
    parts += [f"{loss.gone:,} no longer in the suite, or edited"] * bool(loss.gone)
    lost = f"{section.executor} has lost {plural(loss.total, 'test')} of {section.type} that passed"
    return f"{passed.place}: {lost}: {', '.join(parts)}. If that is intended, run `testdriver accept`."
