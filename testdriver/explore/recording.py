"""Writes what was found in a suite as ordinary tests of the record, and describes it for `--json` and the console."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any

import xxhash
from msgspec.structs import replace

from testdriver.core.block import annotation_line, expected_line, pack_lines, request_line, unpack_case
from testdriver.core.comparisons import comparison_of
from testdriver.core.conditions import REFUSAL as THE_REFUSAL
from testdriver.core.exactjson import canonical, dumps
from testdriver.core.mask import Mask
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import MISSING, Case, Outcome, Verdict
from testdriver.core.sequences import read_annotation
from testdriver.core.tags import FINDING, VARIANT, Annotation
from testdriver.core.text import plural
from testdriver.driver.executors.kinds import describe_executor
from testdriver.explore.examples import Example
from testdriver.explore.fields import Input
from testdriver.explore.grouping import Finding
from testdriver.explore.hits import NO_ANSWER, REFUSAL, RESULT, UNUSABLE, Hit, kind_of
from testdriver.explore.panel import Member
from testdriver.explore.releases import changed_in, upgrade_of
from testdriver.explore.search import Tally
from testdriver.record.writer import RecordWriter
from testdriver.triage.disagreement import FATAL
from testdriver.triage.groups.wording import symptom_in_words

AGREED = "agreed"
# A test of the record: its three lines, and the verdict of each executor.
_Written = tuple[bytes, bytes, bytes, list[Verdict]]


def label_for(given: Input) -> str:
    """The same in every run that arrives at this input, so that a known issue can name it."""
    return f"{FINDING}{xxhash.xxh32_hexdigest(canonical(given))}"


def label_of(hit: Hit) -> str:
    return label_for({"steps": [*hit.earlier_inputs, hit.input]} if hit.steps else hit.input)


def _with_earlier_steps(hit: Hit, case: Case, row: list[Verdict], sent_type: str) -> Iterator[_Written]:
    """A hit in a sequence becomes a sequence of the record, in which the earlier steps expect nothing."""
    own = Annotation.of(case.tags, case.note)
    for number, (request, expected_reply, line) in enumerate(hit.steps, 1):
        annotation = replace(read_annotation(line), sequence=case.label, setup=False, tags=(), note="")
        step = unpack_case(request, expected_reply)
        if number == len(hit.steps):
            own = replace(annotation, tags=own.tags, note=own.note)
            case.compare = case.compare or (step.compare if comparison_of(step.compare).passes_identical else None)
        else:
            answers = [
                Verdict(Outcome.INCONCLUSIVE, answer.actual, answer.message)
                for answer in hit.earlier_answers[number - 1]
            ]
            yield _written(Case(f"{case.label}/{number}", step.input), annotation, sent_type, answers)
    yield _written(case, own, sent_type, row)


def _written(case: Case, annotation: Annotation, sent_type: str, row: list[Verdict]) -> _Written:
    return request_line(case, sent_type), expected_line(case), annotation_line(annotation), row


def as_reply(answer: Verdict) -> dict[str, Any]:
    """An answer with one key that says what it is, as in the protocol."""
    if kind_of(answer) == RESULT:
        return {"result": answer.actual}
    if kind_of(answer) == UNUSABLE:
        return {"unusable": answer.reason}
    if answer.outcome is Outcome.INCONCLUSIVE:
        said = {"rejected": answer.message or True}
    else:
        said = {answer.outcome.value: answer.message or answer.reason or True}
    return said | ({"stderr": answer.stderr} if answer.stderr else {})


def headline_of(hit: Hit, is_upgrade: bool = False) -> str:
    """In an upgrade, it is told as what the first release that differs does."""
    kinds = {kind for pair in hit.kinds.values() for kind in pair}
    if hit.is_fatal:
        what = "a crash" if "crash" in kinds else "a hang"
        is_mended = is_upgrade and kind_of(hit.answers[-1]) in (RESULT, REFUSAL)
        return f"no longer {what}" if is_mended else what
    if hit.broken_down:
        is_mended = is_upgrade and len(hit.answers) - 1 not in hit.broken_down
        return "now rejected, where it was an error" if is_mended else "an error that is no rejection"
    if hit.referee.is_alone:
        return "the answer changes when asked again"
    if UNUSABLE in kinds:
        return "no usable reply"
    if not is_upgrade and any(starmap(hit.referee.breaks_down, enumerate(hit.answers))):
        return "an error that is no rejection"
    if REFUSAL in kinds and is_upgrade:
        before, _ = next(pair for pair in hit.kinds.values() if REFUSAL in pair)
        return "now accepted" if before == REFUSAL else "now refused"
    if REFUSAL in kinds:
        return "accepted by one and refused by another"
    return symptom_in_words(hit.symptom) if hit.symptom else "the results differ"


def _what_was_refused(hit: Hit) -> dict[str, str]:
    """Every side's verdict gets it, so that one known issue can excuse both sides of a refusal."""
    said = [answer.message or answer.reason for answer in hit.answers if kind_of(answer) in (REFUSAL, UNUSABLE)]
    return {THE_REFUSAL: "\n".join(dict.fromkeys(said))} if said else {}


def verdict_for(hit: Hit, column: int, names: Sequence[str]) -> Verdict:
    """Agreeing with most proves nothing, so nobody passes. Without a majority, every side fails."""
    is_alone = len(names) == 1
    if is_alone and hit.broken_down:
        # It may have broken down only when it was asked again.
        column = hit.broken_down[0]
    answer = hit.answers[column]
    if is_alone and hit.is_fatal:
        answer = next(own for own in hit.answers if kind_of(own) not in (RESULT, REFUSAL))
    if kind_of(answer) == NO_ANSWER:
        return Verdict(Outcome.UNSUPPORTED, reason=answer.reason)
    if answer.outcome in FATAL or hit.referee.breaks_down(column, answer):
        return answer
    details = answer.details | _what_was_refused(hit)
    if kind_of(answer) == UNUSABLE:
        return Verdict(Outcome.FAIL, reason=f"no usable reply: {answer.reason}", details=details)
    refusal = "" if kind_of(answer) == RESULT else f"refused: {answer.message or answer.reason}"
    if column in hit.majority:
        return Verdict(Outcome.INCONCLUSIVE, answer.actual, refusal, details=details)
    if is_alone:
        # Without the value, which a known issue could not pin.
        return Verdict(Outcome.FAIL, reason=headline_of(hit))
    others = [names[other] for camp in hit.camps if column not in camp for other in camp]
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

    @property
    def upgrade(self) -> dict[str, str] | None:
        return upgrade_of([member.executor for member in self.members])

    def _changed_in(self, hit: Hit) -> list[str]:
        return changed_in(hit, [member.executor for member in self.members])

    def _case(self, finding: Finding, example: Example) -> Case:
        hit, notes = example.hit, [headline_of(example.hit, bool(self.upgrade))]
        case = Case(label_of(hit), hit.input, tags=("in-suite" if finding.suite_test else "new",))
        if releases := self._changed_in(hit):
            notes.append(f"changed in {', '.join(releases)}")
        if hit is not finding.hit:
            case.tags += (VARIANT,)
            notes.append(f"a variant of {label_of(finding.hit)}")
        case.note = "; ".join([*notes, plural(example.hits, "hit")])
        if len(hit.majority) > 1:
            case.expected = hit.answers[hit.majority[0]].actual
            if case.expected is MISSING:
                case.expected, case.compare = True, "rejected"
        return case

    def write(self, record: RecordWriter, raw_utf8: bool, seconds: float) -> None:
        """One test for each example, and one on which the executors agreed: the evidence that they were compared."""
        examples = [(finding, example) for finding in self.findings for example in finding.examples]
        tests: list[_Written] = []
        for finding, example in examples:
            row = [verdict_for(example.hit, column, self.names) for column in range(len(self.names))]
            tests += _with_earlier_steps(example.hit, self._case(finding, example), row, self.sent_type)
        if self.tally.agreed:
            given, answers = self.tally.agreed
            result = next(answer.actual for answer in answers if kind_of(answer) == RESULT)
            row = [
                Verdict(Outcome.PASS, a.actual) if kind_of(a) == RESULT else Verdict(Outcome.UNSUPPORTED)
                for a in answers
            ]
            about_it = Annotation(note="one of the inputs on which the executors agree")
            tests.append(_written(Case(AGREED, given, result), about_it, self.sent_type, row))
        requests, expected, annotations, rows = zip(*tests, strict=True) if tests else ((), (), (), ())
        block = pack_lines(requests, expected, annotations)
        info = self.info.changed(digest=xxhash.xxh3_64_hexdigest(b"".join(block.frames)))
        suite = record.add_suite(self.type, [block] if tests else [], info)
        for column, member in enumerate(self.members):
            about = describe_executor(member.declared).changed(version=member.version, raw_utf8=raw_utf8)
            section = record.add_section(member.executor.name, suite, about)
            section.verdicts((index, row[column]) for index, row in enumerate(rows))
        tally = self.tally
        message = f"Tried {plural(tally.total, 'input')} on {', '.join(self.names)} in {seconds:.0f} s"
        figures = {"inputs": tally.total, "agreed": tally.compared - tally.hits, "seconds": round(seconds, 3)}
        record.note("explored", message=message, type=self.type, is_upgrade=bool(self.upgrade), **figures)

    def _example(self, example: Example, mask: Mask) -> dict[str, Any]:
        hit, names = example.hit, list(map(mask.hide_name, self.names))
        public = partial(dumps, [hit.input, *hit.earlier_inputs])
        replies = (mask.hide(as_reply(answer), public, is_answer=True) for answer in hit.answers)
        columns = names if len(names) > 1 or hit.is_fatal or hit.broken_down else [names[0], f"{names[0]} (again)"]
        odd = hit.odd_one_out
        return {
            "label": label_of(hit),
            "what": mask.hide(headline_of(hit, bool(self.upgrade)), public),
            "input": hit.input,
            **({"earlier": hit.earlier_inputs} if hit.steps else {}),
            "count": example.hits,
            "answers": dict(zip(columns, replies, strict=False)),
            "odd_one_out": names[odd] if odd is not None and len(names) > 1 else None,
            "changed_in": self._changed_in(hit),
        }

    def described(self, finding: Finding, mask: Mask) -> dict[str, Any]:
        """For the terminal and `--json`. It comes from the search, not from the record, so it must hide secrets too."""
        first, *variants = (self._example(example, mask) for example in finding.examples)
        return {
            "type": self.type,
            **first,
            "count": finding.count,
            "versions": {mask.hide_name(each.executor.name): mask.hide(each.version) for each in self.members},
            "in_suite": bool(finding.suite_test),
            "suite_test": finding.suite_test or None,
            "variants": variants,
        }
