"""Writes what was found in a suite as ordinary tests of the record, and describes it for `--json` and the console."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import xxhash

from testdriver.core.block import pack_cases
from testdriver.core.exactjson import canonical
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import MISSING, Case, Outcome, Verdict
from testdriver.core.text import plural
from testdriver.driver.executors.kinds import describe_executor
from testdriver.explore.causes import Finding
from testdriver.explore.disputes import NO_ANSWER, REFUSAL, RESULT, Hit, kind_of
from testdriver.explore.fields import Input
from testdriver.explore.panel import Member
from testdriver.explore.search import Tally
from testdriver.record.writer import RecordWriter
from testdriver.triage.groups.wording import symptom_in_words

AGREED = "agreed"


def label_for(given: Input) -> str:
    """The same in every run that arrives at this input, so that a known issue can name it."""
    return f"finding-{xxhash.xxh32_hexdigest(canonical(given))}"


def as_reply(answer: Verdict) -> dict[str, Any]:
    """An answer with one key that says what it is, as in the protocol."""
    if kind_of(answer) == RESULT:
        return {"result": answer.actual}
    key = "rejected" if answer.outcome is Outcome.INCONCLUSIVE else answer.outcome.value
    return {key: answer.message or answer.reason or True} | ({"stderr": answer.stderr} if answer.stderr else {})


def headline_of(dispute: Hit, is_alone: bool) -> str:
    kinds = {kind for _, kind, _ in dispute.split}
    if dispute.is_fatal:
        return "a crash" if "crash" in kinds else "a hang"
    if is_alone:
        return "the answer changes when asked again"
    if REFUSAL in kinds:
        return "accepted by one and refused by another"
    return symptom_in_words(dispute.symptom) if dispute.symptom else "the results differ"


def verdict_for(dispute: Hit, column: int, names: Sequence[str]) -> Verdict:
    """Agreeing with most proves nothing, so nobody passes. Without a majority, every side fails."""
    answer, is_alone = dispute.answers[column], len(names) == 1
    if is_alone and dispute.is_fatal:
        answer = next(own for own in dispute.answers if kind_of(own) not in (RESULT, REFUSAL))
    if kind_of(answer) == NO_ANSWER:
        return Verdict(Outcome.UNSUPPORTED, reason=answer.reason)
    if kind_of(answer) not in (RESULT, REFUSAL):
        return answer
    refusal = "" if kind_of(answer) == RESULT else f"refused: {answer.message or answer.reason}"
    details = answer.details
    if column in dispute.majority:
        return Verdict(Outcome.INCONCLUSIVE, answer.actual, refusal, details=details)
    if is_alone:
        # Without the value, which a known issue could not pin.
        return Verdict(Outcome.FAIL, reason=headline_of(dispute, is_alone))
    others = [names[other] for camp in dispute.camps if column not in camp for other in camp]
    return Verdict(Outcome.FAIL, answer.actual, refusal or f"disagrees with {', '.join(others)}", details=details)


@dataclass(frozen=True)
class Explored:
    """What the search in one suite came to. Executors got `sent_type`, and results go under `type`."""

    type: str
    sent_type: str
    info: SuiteInfo
    members: Sequence[Member]
    tally: Tally
    findings: Sequence[Finding]
    unsorted: int

    @property
    def names(self) -> list[str]:
        return [member.executor.name for member in self.members]

    def _case(self, finding: Finding) -> Case:
        dispute = finding.dispute
        case = Case(label_for(dispute.input), dispute.input, tags=("in-suite" if finding.in_suite else "new",))
        case.note = f"{headline_of(dispute, len(self.members) == 1)}; {plural(finding.count, 'hit')}"
        if len(dispute.majority) > 1:
            case.expected = dispute.answers[dispute.majority[0]].actual
            if case.expected is MISSING:
                case.expected, case.compare = True, "rejected"
        return case

    def write(self, record: RecordWriter, raw_utf8: bool) -> None:
        """One test for each finding, and one on which the executors agreed: the evidence that they were compared."""
        cases = [self._case(finding) for finding in self.findings]
        rows = [
            [verdict_for(f.dispute, column, self.names) for column in range(len(self.names))] for f in self.findings
        ]
        if self.tally.agreed:
            given, answers = self.tally.agreed
            result = next(answer.actual for answer in answers if kind_of(answer) == RESULT)
            cases.append(Case(AGREED, given, result, note="one of the inputs on which the executors agree"))
            passed = [Verdict(Outcome.PASS, answer.actual) for answer in answers]
            rows.append([p if kind_of(a) == RESULT else Verdict(Outcome.UNSUPPORTED) for p, a in zip(passed, answers)])  # noqa: B905
        block = pack_cases(cases, self.sent_type)
        info = self.info.changed(digest=xxhash.xxh3_64_hexdigest(b"".join(block.frames)))
        suite = record.add_suite(self.type, [block] if cases else [], info)
        for column, member in enumerate(self.members):
            about = describe_executor(member.declared).changed(version=member.version, raw_utf8=raw_utf8)
            section = record.add_section(member.executor.name, suite, about)
            section.verdicts((index, row[column]) for index, row in enumerate(rows))

    def described(self, finding: Finding) -> dict[str, Any]:
        dispute, names = finding.dispute, self.names
        columns = names if len(names) > 1 or dispute.is_fatal else [names[0], f"{names[0]} (again)"]
        odd = dispute.odd_one_out
        return {
            "type": self.type,
            "label": label_for(dispute.input),
            "what": headline_of(dispute, len(names) == 1),
            "input": dispute.input,
            "count": finding.count,
            "answers": {name: as_reply(answer) for name, answer in zip(columns, dispute.answers, strict=False)},
            "versions": {member.executor.name: member.version for member in self.members},
            "odd_one_out": names[odd] if odd is not None and len(names) > 1 else None,
            "in_suite": finding.in_suite,
        }
