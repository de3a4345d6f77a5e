"""A *sheet* is one executor's results for one list of tests, as a site keeps them.

The pack `ID` has three parts: a letter for each test's outcome, the failure groups, and the `Details` for the static
pages. The pack `ID-answers` has a part for each block of the list, in which each distinct answer stands once, with
the tests that got it.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec import Struct

from testdriver.core.results import BAD, Outcome
from testdriver.record.result import KINDS, KNOWN
from testdriver.site.folder import SiteFolder
from testdriver.site.listing import StoredList

# These letters are part of the stored format. A capital marks a result that a known issue excuses.
# The letter for `not_run` is that of a step that an earlier step of its sequence stopped. This is a result of the
# executor's own making, whereas a test that the run did not reach is `UNMEASURED`.
LETTERS = {
    Outcome.PASS: "p",
    Outcome.FAIL: "f",
    Outcome.ERROR: "e",
    Outcome.TIMEOUT: "t",
    Outcome.CRASH: "c",
    Outcome.NOT_RUN: "b",
    Outcome.UNSUPPORTED: "u",
    Outcome.INCONCLUSIVE: "i",
    Outcome.SKIPPED: "s",
}
UNMEASURED = ord("n")
KIND_OF_LETTER = {letter: outcome.value for outcome, letter in LETTERS.items()}
KIND_OF_LETTER |= {LETTERS[outcome].upper(): KNOWN for outcome in sorted(BAD)}
KIND_OF_LETTER[chr(UNMEASURED)] = Outcome.NOT_RUN.value
_MOST_REASONS = 50


class Answer(Struct, frozen=True, omit_defaults=True, gc=False):
    """What came back for a test, where that was not simply the expected value.

    `actual` is JSON text, and `lines` show its difference from the expectation. Two answers that `diff` calls the same
    have the same `mark`. For an unsupported test, that is the first line of its reason. `issue` has the reason and the
    link of a known issue. A timeout has the `limit` that it ran into, in seconds.

    A failure from a site of format 1 has no mark, and has the time `since` which its test had failed.
    """

    mark: str = ""
    actual: str | None = None
    lines: tuple[tuple[str, ...], ...] | None = None
    reason: str = ""
    issue: tuple[str, str] | None = None
    since: int | None = None
    limit: float = 0


class Reason(Struct, frozen=True):
    """A failure group, a known issue, or why tests are unsupported. `example` is a label."""

    text: str
    count: int
    example: str
    link: str = ""


class Details(Struct, frozen=True):
    """What the static pages say about a sheet. `command` is there only if the publisher asked for it."""

    features: dict[str, dict[str, int]] = {}
    groups: list[Reason] = []
    known: list[Reason] = []
    unsupported: list[Reason] = []
    command: str = ""


@dataclass
class Sheet:
    """`groups` has the positions of each group's tests under its description, with the best example first."""

    letters: bytearray
    groups: dict[str, list[int]]
    answers: dict[int, Answer]
    command: str = ""


def count_letters(letters: bytes | bytearray) -> dict[str, int]:
    """Only the kinds that occur, in the order of KINDS."""
    counts = dict.fromkeys(KINDS, 0)
    for letter, kind in KIND_OF_LETTER.items():
        counts[kind] += letters.count(ord(letter))
    return {kind: count for kind, count in counts.items() if count}


def count_stopped(letters: bytes | bytearray) -> int:
    return letters.count(ord(LETTERS[Outcome.NOT_RUN]))


def read_letters(folder: SiteFolder, sheet_id: str) -> bytearray:
    return bytearray(folder.read_part(sheet_id, str).encode())


def read_details(folder: SiteFolder, sheet_id: str) -> Details:
    return folder.read_part(sheet_id, Details, 2)


def read_answers(folder: SiteFolder, sheet_id: str) -> dict[int, Answer]:
    answers: dict[int, Answer] = {}
    for part in folder.read_parts(f"{sheet_id}-answers", list[tuple[Answer, list[int]]]):
        for answer, indices in part:
            answers.update(dict.fromkeys(indices, answer))
    return answers


def read_sheet(folder: SiteFolder, sheet_id: str) -> Sheet:
    groups = dict(folder.read_part(sheet_id, list[tuple[str, list[int]]], 1))
    command = read_details(folder, sheet_id).command
    return Sheet(read_letters(folder, sheet_id), groups, read_answers(folder, sheet_id), command)


def _by_block(answers: Mapping[int, Answer], tests: StoredList) -> Iterator[list[tuple[Answer, list[int]]]]:
    noted, done = sorted(answers), 0
    for block in tests.contents.blocks:
        end = bisect_right(noted, block.start + block.count - 1)
        alike: dict[Answer, list[int]] = defaultdict(list)
        for index in noted[done:end]:
            alike[answers[index]].append(index)
        yield list(alike.items())
        done = end


def _commonest(reasons: Mapping[int, tuple[str, str]]) -> list[tuple[str, int, int, str]]:
    """From each test's text and link: the text, its count, the first of its tests, and the link."""
    firsts = {reason: index for index, reason in sorted(reasons.items(), reverse=True)}
    counted = sorted(Counter(reasons.values()).items(), key=lambda each: (-each[1], firsts[each[0]]))
    return [(text, count, firsts[text, link], link) for (text, link), count in counted[:_MOST_REASONS]]


def _details(sheet: Sheet, tests: StoredList) -> Details:
    unsupported = ord(LETTERS[Outcome.UNSUPPORTED])
    found = [
        [(description, len(indices), indices[0], "") for description, indices in sheet.groups.items()],
        _commonest({index: answer.issue for index, answer in sheet.answers.items() if answer.issue}),
        _commonest({i: (answer.mark, "") for i, answer in sheet.answers.items() if sheet.letters[i] == unsupported}),
    ]
    labels = tests.labels_at(example for own in found for _, _, example, _ in own)
    groups, known, declined = (
        [Reason(text, count, labels[example], link) for text, count, example, link in own] for own in found
    )
    features = {
        name: count_letters(b"".join(sheet.letters[start:end] for start, end in ranges))
        for name, ranges in tests.contents.features.items()
    }
    return Details(features, groups, known, declined, sheet.command)


def store_sheet(folder: SiteFolder, sheet_id: str, sheet: Sheet, tests: StoredList) -> None:
    folder.write_pack(f"{sheet_id}-answers", _by_block(sheet.answers, tests))
    folder.write_pack(sheet_id, [sheet.letters.decode(), list(sheet.groups.items()), _details(sheet, tests)])
