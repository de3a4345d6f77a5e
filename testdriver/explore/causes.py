"""What a finding is, and the signs by which a shrunk dispute is taken to have the cause of a known one. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from testdriver.core.exactjson import dumps
from testdriver.explore.disputes import RESULT, Hit, kind_of
from testdriver.explore.fields import Field
from testdriver.explore.traits import Traits, anywhere, essence_of
from testdriver.triage.groups.differences import Sort, Symptom

_MOST_EXTRA_TRAITS, _FEWEST_SHARED_TRAITS = 2, 4
# Shorter results are equal by chance.
_TELLING_BYTES, _TELLING_ITEMS = 20, 8


@dataclass(eq=False)
class Finding:
    """One cause, by its smallest confirmed dispute. It is `in_suite` if one of the suite's own tests shows it."""

    dispute: Hit
    patterns: list[Traits]
    count: int = 0
    in_suite: bool = False

    def fit(self, traits: Traits) -> int:
        """The size of its largest pattern that lies within the traits; -1 if none does."""
        return max((len(pattern) for pattern in self.patterns if pattern <= traits), default=-1)

    def is_latent_in(self, dispute: Hit, traits: Traits, fields: Sequence[Field]) -> bool:
        """Whether a hit has its symptom and all that matters of a pattern, at any depth and in any setting."""
        present = anywhere(traits)
        essences = (essence_of(pattern, fields) or anywhere(pattern) for pattern in self.patterns)
        return _either_way(dispute) == _either_way(self.dispute) and any(essence <= present for essence in essences)


def _is_variant(needed: Traits, pattern: Traits) -> bool:
    """Whether the traits are the pattern's, but for one less, a few more, or another option, sign or word."""
    lacking, extra = pattern - needed, needed - pattern
    if needed and not extra:
        return len(lacking) == 1
    swappable = {trait._replace(detail=None) for trait in extra}
    is_swap = len(lacking) <= 1 and all(trait._replace(detail=None) in swappable for trait in lacking)
    return is_swap and len(extra) <= (_MOST_EXTRA_TRAITS if pattern else 0) + len(lacking)


def _is_much_alike(needed: Traits, pattern: Traits) -> bool:
    """Enough for documents that are refused with one message: they have many traits, and few are the cause."""
    return len(needed & pattern) >= max(_FEWEST_SHARED_TRAITS, len(needed ^ pattern))


def _have_same_results(one: Hit, other: Hit) -> bool:
    """Whether the results are the same, or one executor's lists both end at one length, as if at a limit."""
    first, second = ([own.actual for own in each.answers if kind_of(own) == RESULT] for each in (one, other))
    lists = (pair for pair in zip(first, second, strict=False) if type(pair[0]) is type(pair[1]) is list)
    is_limit = any(len(items) == len(others) >= _TELLING_ITEMS for items, others in lists)
    return bool(one.symptom) and (is_limit or (first == second and len(dumps(first)) >= _TELLING_BYTES))


def _either_way(hit: Hit) -> Symptom | None:
    """Its symptom, with a list that is too long counted as one that is too short.

    A filter that judges one item wrongly gives either, depending on whether the query is negated.
    """
    return Symptom(Sort.LENGTH) if hit.symptom and hit.symptom.sort is Sort.LENGTH else hit.symptom


def with_same_cause(small: Hit, needed: Traits, known: Sequence[Finding], fields: Sequence[Field]) -> Iterator[Finding]:
    """The findings to which a shrunk dispute seems to belong, the likeliest first."""
    alike = [finding for finding in known if _either_way(finding.dispute) == _either_way(small)]
    yield from (finding for finding in known if needed in finding.patterns)
    yield from (finding for finding in alike if any(_is_variant(needed, own) for own in finding.patterns[:3]))
    if not small.symptom:
        yield from (finding for finding in known if _is_much_alike(needed, finding.patterns[0]))
    yield from (finding for finding in alike if _have_same_results(small, finding.dispute))
    if essence := essence_of(needed, fields):
        same_marks = (finding for finding in alike if finding.dispute.marks == small.marks)
        yield from (f for f in same_marks if any(essence == essence_of(own, fields) for own in f.patterns[:3]))
