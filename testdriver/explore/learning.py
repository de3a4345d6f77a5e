"""Learns a suite's fields: from its tests, from its schema, and from how the executors take a few trial inputs."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from testdriver.core.block import Block, unpack_case
from testdriver.core.results import MISSING, Case, Verdict
from testdriver.explore.chance import Chance
from testdriver.explore.fields import Field, Input, Kind, fields_of, is_number, tie_together
from testdriver.explore.hits import RESULT, kind_of
from testdriver.explore.lexicon import NO_SOURCE, Lexicon
from testdriver.explore.pacing import in_rounds
from testdriver.explore.panel import Panel
from testdriver.explore.schema import InputSchema
from testdriver.triage.bookkeeping import bookkeeping

MOST_TESTS = 20_000
_TRIALS = 12
_NONSENSE = ("qzx", "Awk 7 jjyv, ppq")
_LARGE_SIZE, _LARGEST_SIZE = 3000, 1100


def sample_of(blocks: Sequence[Block], suite_compare: Any) -> dict[int, Case]:
    """The tests by their positions. Of a suite with more than MOST_TESTS, that many, always the same."""
    total = sum(block.count for block in blocks)
    chosen = set(Chance(0).sample(range(total), min(total, MOST_TESTS)))
    lines = (each for block in blocks for each in zip(block.requests(), block.expected(), block.annotations()))  # noqa: B905
    return {
        index: unpack_case(request, expected, suite_compare, annotation)
        for index, (request, expected, annotation) in enumerate(lines)
        if index in chosen
    }


class _Trials:
    """Sets one field to two values in some of the suite's inputs, and looks at the results."""

    def __init__(self, panel: Panel, inputs: Sequence[Input], schema: InputSchema, deadline: float) -> None:
        self._panel, self._inputs, self._schema, self._deadline = panel, inputs, schema, deadline

    def results(self, field: Field, values: Sequence[Any]) -> list[tuple[Any, Any]]:
        """The two results, wherever an executor gave both by the deadline."""
        having = [given for given in self._inputs if field.get(given) is not MISSING]
        pairs = [[field.put(given, v) for v in values] for given in having[:: len(having) // _TRIALS + 1]]
        both: list[tuple[Verdict, Verdict]] = []
        for some in in_rounds([pair for pair in pairs if all(map(self._schema.allows, pair))], self._deadline):
            rows = self._panel.ask([given for pair in some for given in pair])
            both += (pair for two in zip(rows[::2], rows[1::2], strict=False) for pair in zip(*two, strict=True))
        return [(one.actual, other.actual) for one, other in both if kind_of(one) == kind_of(other) == RESULT]

    def tell_apart(self, field: Field, values: Sequence[Any]) -> bool:
        return any(one != other for one, other in self.results(field, values))


def _refine(field: Field, trials: _Trials, looks_like_label: bool) -> None:
    usual = field.values[0]
    if looks_like_label and not trials.tell_apart(field, [usual, field.values[-1]]):
        field.kind = Kind.LABEL
    elif field.kind is Kind.OPTION and isinstance(usual, str):
        # An option refuses nonsense, or falls back to a default.
        if trials.tell_apart(field, _NONSENSE):
            field.kind = Kind.TEXT
    elif field.kind is Kind.NUMBER and is_number(usual) and field.largest > _LARGE_SIZE:
        results = trials.results(field, [type(usual)(size) for size in (1, _LARGE_SIZE)])
        if any(len(repr(large)) - len(repr(small)) > _LARGE_SIZE / 2 for small, large in results):
            field.largest = _LARGEST_SIZE


def learn_fields(
    cases: Sequence[Case],
    schema: InputSchema,
    panel: Panel,
    deadline: float = math.inf,
    left_alone: Collection[str] = (),
    lexicon: Lexicon = NO_SOURCE,
) -> list[Field]:
    """The fields other than those `left_alone`. After the deadline, a field is taken for what it looks like."""
    inputs = [case.input for case in cases]
    fields = [field for field in fields_of(inputs, lexicon) if field.path[0] not in left_alone]
    trials = _Trials(panel, inputs, schema, deadline)
    annotations = {name for case in cases for name, own in (("tags", case.tags), ("note", case.note)) if own}
    labels = bookkeeping(cases) | annotations
    for field in fields:
        _refine(field, trials, field.name in labels)
    varied = [field for field in fields if field.kind is not Kind.LABEL]
    if len(varied) == 1 and varied[0].kind is Kind.OPTION and isinstance(varied[0].values[0], str):
        # As an option, the only field could give nothing but the suite's own inputs.
        varied[0].kind = Kind.TEXT
    for field in fields:
        schema.teach(field)
    tie_together(fields, inputs)
    return fields
