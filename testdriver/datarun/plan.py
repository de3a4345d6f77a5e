"""Decides which tests each executor gets."""

import gc
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import msgspec
import xxhash

from testdriver.core.block import Labels
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.core.metadata import ShardInfo
from testdriver.core.ranges import as_ranges
from testdriver.core.selection import Selection, choose, places_in_shard, units_of
from testdriver.core.sequences import gathering_order, has_sequences, sequence_names
from testdriver.datarun.skipped import doubts_about
from testdriver.driver.executors.base import Executor
from testdriver.driver.verifier import verifier_of
from testdriver.files.locations import bundled
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite
from testdriver.suites.suite import Data, Suite, SuiteSource
from testdriver.suites.types import current_name


@dataclass(frozen=True)
class Assignment:
    """One executor, and the selected tests of one suite.

    `tags` are those of the whole suite. They are gathered only if a selection or a `without` names some.
    """

    executor: Executor
    suite: Suite
    tags: frozenset[str] = frozenset()
    is_fitted: bool = False

    def fitted(self) -> "Assignment":
        """With the executor that runs this very suite. That may take a look at every test, so it is done once."""
        if self.is_fitted:
            return self
        return replace(self, executor=self.executor.for_suite(self.suite.info, self.suite.all_blocks), is_fitted=True)


class ExactSelection(Protocol):
    """Tests that are named one by one, such as the failures of an earlier run."""

    def labels_for(self, executor: str, test_type: str, suite: Suite | None = None) -> frozenset[str] | None:
        """None means all. With the loaded `suite`, they are the labels that the tests have there now."""

    def review(self, plan: Sequence[Assignment]) -> list[dict[str, Any]]:
        """Notes for the record on what was named, but is not in the plan."""
        return []


def _select(suite: Suite, selection: Selection, used_patterns: set[str]) -> tuple[Suite, int]:
    """The selected suite, and how many tests all shards have together."""
    sequences = list(sequence_names(suite.blocks)) if has_sequences(suite.blocks) else []
    if order := gathering_order(sequences):
        suite, sequences = suite.with_tests(order), [sequences[position] for position in order]
    if selection.takes_all:
        return suite, suite.total
    labels, unsharded = Labels(suite.blocks), msgspec.structs.replace(selection, shard=None)
    allowed = None
    if selection.tags or selection.where is not None:
        from testdriver.datarun.features import eligible

        allowed = eligible(suite, selection)
    whole = range(suite.total) if unsharded.takes_all else choose(labels, unsharded, used_patterns, allowed, sequences)
    positions, info = whole, suite.info
    if selection.shard:
        # Each test's place in the unsharded run, so that `merge` can restore the order.
        places = places_in_shard(units_of(labels, sequences), whole, selection.shard)
        positions = array("I", map(whole.__getitem__, places))
        fingerprint = xxhash.xxh3_64_hexdigest(dumps(as_ranges(whole)))
        info = info.changed(shard=ShardInfo(fingerprint, as_ranges(places), partial=len(whole) < suite.total))
    if len(positions) < suite.total:
        info = info.changed(partial=True)
    selected = replace(suite.with_tests(positions), info=info)
    return replace(selected, info=info.changed(doubts=doubts_about(selected))), len(whole)


def _require_expectations(suite: Suite) -> None:
    if suite.unverifiable:
        hint = "Add one, pass --update to take its answer, or --no-verify to collect results without judging them."
        if len(suite.info.files) == 1 and not suite.info.declaration:
            from testdriver.suites.guessing.proposal import proposal_for

            # The file may have its expectations under another name.
            hint = f"{hint}\n{proposal_for(Path(suite.info.files[0]))}".strip()
        raise UserError(suite.unverifiable, hint)


def _requiring_expectations(suite: Suite, steps: Iterator[object]) -> Iterator[None]:
    for _ in steps:
        _require_expectations(suite)
        yield


def takes(executor: Executor, suite: SuiteSource) -> bool:
    return executor.types is None or not suite.names.isdisjoint(map(current_name, executor.types))


def suites_to_run(
    executors: Sequence[Executor], data: Sequence[Data], types: Sequence[str]
) -> Iterator[tuple[str, list[SuiteSource], list[Executor]]]:
    """Each suite's type and sources, and the executors whose data it is in."""
    for own in dict.fromkeys(executor.data for executor in executors) or [()]:
        readers = [executor for executor in executors if executor.data == own]
        for test_type, sources in find_suites(own or data or [bundled("testdata")], types).items():
            yield test_type, sources, readers


def plan_run(
    executors: Sequence[Executor],
    data: Sequence[Data],
    types: Sequence[str] = (),
    selection: Selection | None = None,
    exact: ExactSelection | None = None,
    needs_expectations: bool = True,
    streaming_load: bool = False,
) -> list[Assignment]:
    """Pairs executors with suites. All the data is checked first, so that no result can rest on a bad file.

    With `streaming_load`, a large suite may have a part still `unread`; see streaming_load.py.
    """
    selection = selection or Selection()
    assignments: list[Assignment] = []
    used_patterns: set[str] = set()
    present_tags: set[str] = set()
    streaming_load = streaming_load and not any(
        e.without or any(each.needs_whole_suite for each in [e, *e.members]) for e in executors
    )
    for test_type, sources, readers in suites_to_run(executors, data, types):
        takers = [e for e in readers if takes(e, sources[0])]
        wanted = {e.name: exact.labels_for(e.name, test_type) if exact else None for e in takers}
        takers = [e for e in takers if wanted[e.name] != frozenset()]
        if not takers:
            continue
        # Millions of short-lived objects and no cycles: collecting would only cost time.
        gc.disable()
        try:
            sources = sources if needs_expectations else [source.unjudged() for source in sources]
            suite = load_suite(sources, streaming_load and selection.takes_all and not exact)
            wanted = {e.name: exact.labels_for(e.name, test_type, suite) if exact else None for e in takers}
            selected = {
                labels: _select(suite, msgspec.structs.replace(selection, only=labels), used_patterns)
                for labels in {wanted[e.name] for e in takers}
            }
        finally:
            gc.enable()
        # Now, so that a broken verifier costs no run.
        verifier_of(suite.info)
        tags: frozenset[str] = frozenset()
        if selection.tags or any(executor.without for executor in takers):
            from testdriver.datarun.features import tags_in

            tags = frozenset(tags_in(suite))
            present_tags |= tags
        if needs_expectations:
            _require_expectations(suite)
            suite.unread = suite.unread and _requiring_expectations(suite, suite.unread)
        for executor in takers:
            part, whole = selected[wanted[executor.name]]
            if whole:
                assignments.append(Assignment(executor, part, tags))
    if unused := [pattern for pattern in selection.labels if pattern not in used_patterns]:
        raise UserError(f"no test has a label that matches '{unused[0]}'", "Labels are text: leading zeros count.")
    if selection.tags:
        from testdriver.datarun.features import require_tags

        require_tags(selection.tags, present_tags)
    if not assignments:
        raise UserError("the selection matches no test")
    order = [executor.name for executor in executors]
    return sorted(assignments, key=lambda assignment: order.index(assignment.executor.name))
