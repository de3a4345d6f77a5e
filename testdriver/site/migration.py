"""Makes a site of format 1 into one of the present format. Nothing else knows of format 1.

Format 1 kept the counts of every figure, and the tests and answers of each executor's latest one. It wrote values as
JSON text of at most 4,000 characters, and for a wrong answer it kept only the lines of the difference.
"""

from collections import defaultdict
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from testdriver.core.block import annotation_line, expected_line, request_line
from testdriver.core.exactjson import loads
from testdriver.core.identity import Identity
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import MISSING, Case
from testdriver.core.tags import Annotation
from testdriver.site.archive import Archive
from testdriver.site.folder import SiteFolder, id_of
from testdriver.site.history import History, Runs, Summary
from testdriver.site.listing import Lines, store_lines
from testdriver.site.sheets import Answer, Sheet
from testdriver.site.speed import Speed
from testdriver.triage.answers import first_line

# Format 1 did not keep the outcome of a known failure, which is its `g`.
_LETTERS = bytes.maketrans(b"abcdefghij", b"pfetcnFuis")


class _Figure(Struct):
    first: int
    last: int
    digest: str
    counts: dict[str, int]
    data: str
    data_version: str = ""
    told: str = ""
    partial: bool = False


class _Series(Struct):
    identity: Identity
    suite: str
    figures: list[_Figure]
    details: str


class _History(Struct):
    title: str
    series: list[_Series]
    speeds: list[Speed]


class _Group(Struct):
    description: str


class _Details(Struct):
    tests: str
    answers: str
    groups: list[_Group]
    command: str = ""


class _Contents(Struct):
    blocks: list[Any]
    features: dict[str, list[tuple[int, int]]]


def _value(text: str | None, otherwise: Any) -> Any:
    return otherwise if text is None else loads(text.encode())


def _store_list(folder: SiteFolder, old_id: str, suite: str) -> str:
    contents = folder.read_part(old_id, _Contents)
    tags: dict[int, list[str]] = defaultdict(list)
    for tag, ranges in contents.features.items():
        for index in (index for start, end in ranges for index in range(start, end)):
            tags[index].append(tag)
    tests: list[Lines] = []
    for number in range(len(contents.blocks)):
        rows = folder.read_part(f"{old_id}-{number}", list[tuple[str, str, str | None, str | None, str]])
        for label, given, expected, compare, note in rows:
            fields = _value(given, {})
            # An input that was cut is a text.
            fields = fields if isinstance(fields, dict) else {"input": fields}
            case = Case(label, fields, _value(expected, MISSING), _value(compare, None))
            annotation = Annotation(tuple(tags.get(len(tests), ())), note)
            described = annotation_line(annotation) if annotation.tags or note else b""
            tests.append((request_line(case, suite), expected_line(case), described))
    return store_lines(folder, tests, SuiteInfo())


def _sheet(folder: SiteFolder, details: _Details) -> Sheet:
    overview, *blocks = folder.read_parts(details.answers, dict[str, Any])
    letters = bytearray(overview["kinds"].encode().translate(_LETTERS))
    answers = {int(index): msgspec.convert(answer, Answer) for block in blocks for index, answer in block.items()}
    for index in (index for index, letter in enumerate(letters) if letter == ord("u")):
        answer = answers.get(index, Answer())
        answers[index] = msgspec.structs.replace(answer, mark=first_line(answer.reason))
    groups: dict[str, list[int]] = defaultdict(list)
    for group, indices in zip(details.groups, overview["groups"], strict=True):
        groups[group.description] += indices
    return Sheet(letters, groups, answers, details.command)


def _summary(figure: _Figure, tests: str) -> Summary:
    return Summary(
        counts=figure.counts,
        data=figure.data,
        tests=tests,
        data_version=figure.data_version,
        told=figure.told,
        is_selection=figure.partial and "not_run" not in figure.counts,
    )


def from_format_1(folder: SiteFolder, stored: Any) -> History:
    """Writes new packs beside the old ones, which the publish removes when it has written everything else."""
    old = msgspec.convert(stored, _History)
    archive = Archive(folder, History(title=old.title, speeds=old.speeds))
    new_list = cache(lambda old_id, suite: _store_list(folder, old_id, suite))
    for series in old.series:
        times: list[tuple[float, str]] = []
        for figure in series.figures:
            if figure is series.figures[-1]:
                details, sheet_id = folder.read_part(series.details, _Details), id_of(figure.digest, series.details)
                summary = _summary(figure, new_list(details.tests, series.suite))
                archive.add_sheet(sheet_id, summary, _sheet(folder, details))
            else:
                archive.history.results[sheet_id := figure.digest] = _summary(figure, "")
            times += [(float(time), sheet_id) for time in sorted({figure.first, figure.last})]
        archive.history.runs.append(Runs(series.identity, series.suite, times))
    return archive.history
