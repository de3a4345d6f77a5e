"""Tells whether a known issue describes a hit as it stands, before it is shrunk. No I/O.

An entry with a condition excuses every disagreement on the inputs that meet it. It would excuse such a hit if that
were a test of the record, so the hit must not fail the run only because the search had no time to shrink it.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from testdriver.core.conditions import REFUSAL, Condition, facts_of, meets
from testdriver.core.doubts import Doubt
from testdriver.core.results import FAILURES, Case, Outcome, Result
from testdriver.core.tags import FINDING
from testdriver.explore.hits import Hit
from testdriver.explore.panel import Member
from testdriver.explore.recording import label_of, verdict_for
from testdriver.explore.releases import upgrade_of
from testdriver.transport.system import system
from testdriver.triage.known.issues import Claim, Issue, Pin
from testdriver.triage.known.review import covered


def _takes_any_answer(pin: Pin) -> bool:
    return Outcome.FAIL in pin.outcomes and not (pin.pins_value or pin.pins_message)


def _would_meet(case: Case, condition: Condition) -> bool:
    """As a finding, with or without a refusal. One with no words shows up a clause such as `the refusal is set`."""
    facts = facts_of(Case(FINDING, case.input))
    return meets(facts, condition) or meets({REFUSAL: "", **facts}, condition)


class Descriptions:
    """The rules among the known issues that hold for one suite, by member. A pin of a single test is no rule."""

    def __init__(self, issues: Sequence[Issue], members: Sequence[Member], test_type: str) -> None:
        self._type, self._names = test_type, [member.executor.name for member in members]
        if upgrade_of([member.executor for member in members]):
            issues = [issue for issue in issues if not issue.leaves_out_upgrades]
        self._rules: list[list[Claim]] = []
        for name, member in zip(self._names, members, strict=True):
            own = (issue for issue in issues if issue.holds_for([name], test_type, member.version, system.NAME))
            self._rules.append([c for issue in own for c in issue.claims if not c.is_exact and c.pin.input is None])

    def too_wide(self, agreed: Sequence[Case]) -> Iterator[Doubt]:
        """A condition that most of the tests on which the executors agree meet too describes no difference.

        A misspelt `txt is not set` is one such, and so is a pattern that fits nearly any text.
        """
        rules = (rule for own in self._rules for rule in own if rule.label.startswith(FINDING))
        for issue in dict.fromkeys(rule.issue for rule in rules if _takes_any_answer(rule.pin)):
            meeting = sum(_would_meet(case, issue.where) for case in agreed)
            if 2 * meeting > len(agreed):
                cause = (
                    f"{meeting:,} of the {len(agreed):,} tests of {self._type} on which the executors agree meet its "
                    "condition, so it would excuse nearly any finding"
                )
                yield Doubt(issue.place, cause, "Check the names of the fields, and make the condition narrower.")

    def describe(self, hit: Hit) -> bool:
        """Whether each executor that would fail with this hit is excused."""
        if not any(self._rules):
            return False
        for column, (name, rules) in enumerate(zip(self._names, self._rules, strict=True)):
            verdict = asdict(verdict_for(hit, column, self._names))
            result = Result(**verdict, executor=name, type=self._type, index=0, label=label_of(hit), input=hit.input)
            if result.outcome in FAILURES and not any(rule.pin.holds(result) for _, rule in covered([result], rules)):
                return False
        return True
