"""Writes out the rows of outlines and the calls of macros."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

from testdriver.core.errors import DataError
from testdriver.scenarios.comments import REMARK_HINT
from testdriver.scenarios.model import Scenario, Step
from testdriver.scenarios.parser import BACKGROUND, NO_HEADING_HINT, OUTLINE, SCENARIO, Block, Document
from testdriver.scenarios.patterns import TOO_SLOW, BadPattern, StepPattern

MAX_MACRO_DEPTH = 20
MAX_STEPS = 200_000
MAX_STEP_CHARACTERS = 100_000

_PLACEHOLDER = re.compile(r"<([^<>]+)>")
# Not the brackets of a named group or of a reference to one.
_PARAMETER = re.compile(r"(?<!\(\?)(?<!\(\?P)(?<!\\k)(?<!\\)<(\w[\w -]*)>")


@lru_cache
def _meant(placeholder: str, unused: tuple[str, ...]) -> str | None:
    """Return the unused name of which this placeholder seems to be a misspelling."""
    spellings = {name.lower(): name for name in unused}
    close = get_close_matches(placeholder.strip().lower(), spellings, 1, 0.75)
    return spellings[close[0]] if close else None


def _filled(steps: Sequence[Step], values: Mapping[str, str]) -> Iterator[Step]:
    """Replace each `<name>` by its value. Other angle brackets, such as those of HTML, stay."""

    def fill(text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)

    placeholders = [_PLACEHOLDER.findall(step.text + step.remark) for step in steps]
    used = {name for names in placeholders for name in names}
    unused = tuple(name for name in values if name not in used)
    for step, names in zip(steps, placeholders, strict=True):
        for name in names:
            if name not in values and (meant := _meant(name, unused)):
                raise DataError(step.path, f"<{name}> has no value", step.line, f"Did you mean <{meant}>?")
        if sum(len(values.get(name, "")) for name in names) > MAX_STEP_CHARACTERS:
            raise DataError(step.path, f"the step grows past {MAX_STEP_CHARACTERS:,} characters", step.line)
        yield replace(step, text=fill(step.text), remark=fill(step.remark))


class Macro:
    def __init__(self, block: Block) -> None:
        self._block = block
        self._groups: dict[str, str] = {}
        try:
            self._pattern = StepPattern(_PARAMETER.sub(self._as_group, block.name))
        except BadPattern as error:
            raise DataError(block.path, f"the macro's pattern is invalid: {error}", block.line) from None

    def _as_group(self, parameter: re.Match[str]) -> str:
        return f"(?<{self._groups.setdefault(parameter[1], f'parameter{len(self._groups)}')}>.+)"

    def body_for(self, step: Step) -> Iterator[Step] | None:
        """Return the steps that this call stands for, or None if the step does not call this macro."""
        try:
            match = self._pattern.match(step.text + step.remark)
            if step.remark and self._pattern.match(step.text):
                raise DataError(step.path, f"'{step.remark.strip()}' may be text or a comment", step.line, REMARK_HINT)
        except TimeoutError:
            raise DataError(self._block.path, f"the macro's pattern {TOO_SLOW}", self._block.line) from None
        if match is None:
            return None
        values = {f"${number}": group or "" for number, group in enumerate(match.groups(), 1)}
        return _filled(self._block.steps, values | {name: match[group] or "" for name, group in self._groups.items()})


class Expander:
    """Expands the blocks of one document. The first of `macros` that matches a step wins."""

    def __init__(self, document: Document, macros: Sequence[Macro]) -> None:
        self._document = document
        self._macros = macros
        self._steps = 0

    def section(self, kind: str) -> tuple[Step, ...]:
        return self._expand(step for block in self._document.all(kind) for step in block.steps)

    def step_like(self) -> tuple[Step, ...]:
        """Return the lines of description that may be steps. One that calls a macro surely is, and is refused."""
        lines = self._expand(self._document.step_like())
        for line in lines:
            if line.children:
                raise DataError(line.path, "this step has no heading, and would not run", line.line, NO_HEADING_HINT)
        return lines

    def scenarios(self) -> Iterator[Scenario]:
        background = [step for block in self._document.all(BACKGROUND) for step in block.steps]
        for block in self._document.all(SCENARIO, OUTLINE):
            name, tags = block.name or "(unnamed)", (*self._document.tags, *block.tags)
            # The background alone must not let a scenario pass that has yet to be written.
            first = background if block.steps else []
            if block.kind == SCENARIO:
                yield Scenario(name, tags, self._expand([*first, *block.steps]))
            for number, row in enumerate(block.examples, 1):
                yield Scenario(
                    f"{name} [{number}] {next(iter(row.cells.values()))}".rstrip(),
                    (*tags, *row.tags),
                    self._expand([*first, *_filled(block.steps, row.cells)]),
                )

    def _expand(self, steps: Iterable[Step], depth: int = 0) -> tuple[Step, ...]:
        return tuple(self._with_children(step, depth) for step in steps)

    def _with_children(self, step: Step, depth: int) -> Step:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise DataError(step.path, f"the feature grows past the limit of {MAX_STEPS:,} steps", step.line)
        for macro in self._macros:
            if (body := macro.body_for(step)) is not None:
                if depth == MAX_MACRO_DEPTH:
                    problem = f"macros are nested more than {MAX_MACRO_DEPTH} deep"
                    raise DataError(step.path, problem, step.line, "Does a macro call itself?")
                return replace(step, text=step.text + step.remark, remark="", children=self._expand(body, depth + 1))
        return step
