"""Joins the records of a run's shards into the record that one run would have given."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count, islice, pairwise
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.block import BLOCK_TESTS, Block
from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.metadata import SectionInfo, ShardInfo
from testdriver.core.results import Outcome, Verdict
from testdriver.core.selection import extract
from testdriver.driver.sources import SCRIPT_SUFFIXES
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter, SectionWriter
from testdriver.run import joining
from testdriver.run.producer import Producer, Run
from testdriver.suites.spool import Spool

_MISFIT = "the shards' records are damaged: their tests do not fit together"


def _shard(record: Record) -> tuple[int, int]:
    if not (shard := record.settings.shard):
        raise UserError(f"{record.folder} is not a shard", "Only runs made with --shard I/N can be merged.")
    return shard


def _traits(record: Record) -> dict[str, Any]:
    """What all shards of one run have in common."""
    sections = _sharded(record)
    return {
        "number of shards": _shard(record)[1],
        "executors and types": [(s.executor, s.type) for s in sections],
        "data": [(s.suite.info.digest, s.suite.info.compare) for s in sections],
        "selection": [_shard_info(s).whole for s in sections],
    }


def _sharded(record: Record) -> list[Section]:
    return [section for section in record.sections if section.suite.info.shard]


def _shard_info(section: Section) -> ShardInfo:
    assert section.suite.info.shard
    return section.suite.info.shard


def _is_script(file: str) -> bool:
    return file.partition(" #")[0].endswith(SCRIPT_SUFFIXES)


def _other_builds(one: Record, other: Record) -> Iterator[Doubt]:
    """Two machines may build different bytes from one source, or one may have a stale build. The bytes cannot tell.

    Shards from different systems are meant to run different builds.
    """
    remedy = "Build it once, and give every shard that file."
    if None in (systems := {one.settings.os, other.settings.os}) or len(systems) == 1:
        for left, right in zip(_sharded(one), _sharded(other), strict=True):
            for file in joining.changed_sources(left.info.sources, right.info.sources):
                cause = "the shards ran different builds of it, so neither has run all the tests"
                yield Doubt(file, cause, remedy, left.executor)


def _check_settings(one: Record, other: Record) -> list[str]:
    """Raises UserError unless two shards with the same sections were run alike. Returns warnings."""
    refusal = f"{one.folder} and {other.folder} are not shards of one run"
    if changes := joining.judging_differences(one.settings, other.settings):
        raise UserError(f"{refusal}: the ways of verifying differ in {'; '.join(changes)}")
    changes = joining.run_differences(one.settings, other.settings)
    warnings: list[str] = []
    for left, right in zip(_sharded(one), _sharded(other), strict=True):
        both = joining.executor_settings(left.info, one.settings), joining.executor_settings(right.info, other.settings)
        changes += joining.executor_differences(left.executor, *both)
        changed_code = joining.changed_sources(left.info.sources, right.info.sources)
        changes += [f"the content of {file}" for file in changed_code if _is_script(file)]
        timeouts = joining.timeout_of(left.info, one.settings), joining.timeout_of(right.info, other.settings)
        remarks = joining.timeout_warning(left.executor, *timeouts), joining.uncompared_warning(left.executor, *both)
        warnings += filter(None, remarks)
    if changes:
        raise UserError(f"{refusal}: they differ in {'; '.join(dict.fromkeys(changes))}")
    return warnings


def _check(records: Sequence[Record]) -> None:
    first = records[0]
    for record in records:
        for name, trait in _traits(record).items():
            if trait != _traits(first)[name]:
                raise UserError(f"{record.folder} and {first.folder} are not shards of one run: the {name} differ")
    for sections in zip(*map(_sharded, records), strict=True):
        known = [(s.version, r.folder) for s, r in zip(sections, records, strict=True) if s.version]
        for version, folder in known:
            if version != known[0][0]:
                raise UserError(f"{folder} and {known[0][1]} ran different versions of {sections[0].executor}")
    shards = _shard(first)[1]
    given = Counter(_shard(record)[0] for record in records)
    problems = [f"shard {number}/{shards} is missing" for number in range(1, shards + 1) if number not in given]
    for number in (number for number, times in given.items() if times > 1):
        folders = " and ".join(str(record.folder) for record in records if _shard(record)[0] == number)
        problems.append(f"shard {number}/{shards} is repeated ({folders})")
    if problems:
        raise UserError("; ".join(problems))


def _places(section: Section) -> Sequence[int]:
    places = array("I", islice(section.suite.places(), section.total + 1))
    if len(places) != section.total:
        raise UserError(_MISFIT)
    return places


def _in_parts(indices: Iterator[int]) -> Iterator[list[int]]:
    return iter(lambda: list(islice(indices, BLOCK_TESTS)), [])


def _copy_results(parts: Sequence[Section], places: Sequence[Sequence[int]], target: SectionWriter) -> None:
    """Plain passes are written last, when those of all shards have closed up into a few long ranges."""
    passed = bytearray(sum(map(len, places)))
    for section, own_places in zip(parts, places, strict=True):
        for some in _in_parts(iter(range(section.total))):
            answered: dict[Outcome, list[int]] = {}
            verdicts = []
            for index in some:
                if index in section.verdicts:
                    verdicts.append((own_places[index], msgspec.convert(section.verdicts[index], Verdict)))
                elif index in section.actuals:
                    answered.setdefault(OUTCOMES[section.codes[index]], []).append(index)
                elif OUTCOMES[section.codes[index]] is Outcome.PASS:
                    passed[own_places[index]] = True
            for outcome, indices in answered.items():
                target.actuals(outcome, [own_places[i] for i in indices], [section.actuals[i] for i in indices])
            target.verdicts(verdicts)
    for some in _in_parts(compress(count(), passed)):
        target.passed(some)


def _in_order(parts: Sequence[Section], places: Sequence[Sequence[int]]) -> Iterator[Block]:
    """The tests of all shards, in the order of the unsharded run."""
    total = sum(map(len, places))
    unfilled = 2**32 - 1
    order = array("I", [unfilled]) * total
    for position, place in enumerate(chain(*places)):
        if place >= total or order[place] != unfilled:
            raise UserError(_MISFIT)
        order[place] = position
    spool = Spool()
    return extract([spool.keep(block) for part in parts for block in part.suite.blocks()], order)


def _merge_sections(parts: Sequence[Section], suites: dict[int, int], writer: RecordWriter) -> None:
    places = [_places(part) for part in parts]
    first = parts[0]
    if first.suite.id not in suites:
        whole = first.suite.info.changed(shard=None, partial=_shard_info(first).partial)
        suites[first.suite.id] = writer.add_suite(first.type, _in_order(parts, places), whole)
    info = SectionInfo.from_json({key: value for part in parts for key, value in part.info.as_json().items()})
    slowest = sorted((slow for part in parts for slow in part.info.slowest), key=lambda slow: -slow.seconds)
    info = info.changed(seconds=round(sum(part.info.seconds or 0 for part in parts), 3), slowest=slowest[:10])
    _copy_results(parts, places, writer.add_section(first.executor, suites[first.suite.id], info))


def _copy_whole(section: Section, writer: RecordWriter) -> None:
    suite = writer.add_suite(section.type, section.suite.blocks(), section.suite.info)
    _copy_results([section], [range(section.total)], writer.add_section(section.executor, suite, section.info))


class Merge(Producer):
    """The producer of `testdriver merge`. Raises UserError unless `folders` are all the shards of one run."""

    def __init__(self, folders: Sequence[Path], out: Path | None) -> None:
        if out and out.resolve() in [folder.resolve() for folder in folders]:
            raise UserError(f"--out {out} would overwrite one of the shards")
        self._records = sorted(map(Record, folders), key=_shard)
        _check(self._records)
        pairs = list(pairwise(self._records))
        self._warnings = [warning for pair in pairs for warning in _check_settings(*pair)]
        self._doubts = [doubt for pair in pairs for doubt in _other_builds(*pair)]
        self.settings = self._records[0].settings.changed(arguments=None, options=None, fingerprints={}, shard=None)
        if any(record.settings.os != self.settings.os for record in self._records):
            # A known issue for one system must not excuse what failed on another.
            self.settings = self.settings.changed(os=None)

    def run(self, run: Run) -> None:
        writer = run.record
        for warning in dict.fromkeys(self._warnings):
            writer.note("warning", message=warning)
        for doubt in dict.fromkeys(self._doubts):
            writer.doubt(doubt)
        suites: dict[int, int] = {}
        for parts in zip(*map(_sharded, self._records), strict=True):
            _merge_sections(parts, suites, writer)
        for record in self._records:
            # Monitors that watched a shard have results of their own.
            for section in (s for s in record.sections if not s.suite.info.shard):
                _copy_whole(section, writer)
            for note in record.notes():
                # An incident names tests by their positions in the shard.
                writer.note(**{key: value for key, value in note.items() if key not in ("kind", "incident")})
            if not RunResult(record).is_whole:
                number, shards = _shard(record)
                state = record.status.replace("_", " ")
                writer.note("failure", message=f"shard {number}/{shards} ({record.folder}) was {state}")
