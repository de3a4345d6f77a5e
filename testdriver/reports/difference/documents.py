"""Two texts of several lines, as the lines that changed and a few around them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from testdriver.core.alignment import Hunk, Stretch, align, hunks_between
from testdriver.core.text import is_document, plural
from testdriver.reports.difference.spans import LONGEST_WHOLE, MOST_LINES, Role, Spans, cut_short, words
from testdriver.reports.difference.texts import named_changes, one_side

_LINES_AROUND = 2
_CONTEXT = 3
_TAB = "    "


def are_documents(old: Any, new: Any) -> bool:
    return isinstance(old, str) and isinstance(new, str) and (is_document(old) or is_document(new))


def _lines_of(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def _split_into_lines(hunks: list[Hunk], role: Role, shows_ends: bool) -> Iterator[list[Hunk]]:
    """One of the two texts. A line's end is kept only where it is a change within a line that both texts have."""
    line: list[Hunk] = []
    for hunk in hunks:
        *ended, last = (hunk.old if role is Role.OLD else hunk.new).split("\n")
        for text in ended:
            is_shown = shows_ends and hunk.is_changed and any(part.old and not part.is_changed for part in line)
            shown = f"{text}\n" if is_shown else text
            yield [*line, Hunk(shown, shown, hunk.is_changed)]
            line = []
        line.append(Hunk(last, last, hunk.is_changed))
    if any(part.old for part in line):
        yield line


def _with_tabs_as_spaces(hunk: Hunk) -> Hunk:
    """A tab stays, and so is spelt out, where white space is all that changed."""
    if hunk.is_changed and hunk.old.split() == hunk.new.split():
        return hunk
    return Hunk(hunk.old.replace("\t", _TAB), hunk.new.replace("\t", _TAB), hunk.is_changed)


def _changed_lines(old: list[str], new: list[str], as_git: bool = False) -> Iterator[Spans]:
    """`as_git` shows no line ends, and says so where the last line has none."""
    hunks = hunks_between("".join(old[:MOST_LINES]), "".join(new[:MOST_LINES]))
    if as_git:
        hunks = list(map(_with_tabs_as_spaces, hunks))
    most = MOST_LINES // 3
    is_last_end_changed = len({lines[-1].endswith("\n") for lines in (old, new) if lines}) > 1
    for sign, role, lines in (("- ", Role.OLD, old), ("+ ", Role.NEW, new)):
        # Beside other marks, the lines themselves show where they end.
        changes = "".join(hunk.old if role is Role.OLD else hunk.new for hunk in hunks if hunk.is_changed)
        shows_ends = not as_git and (is_last_end_changed or not changes.strip())
        for line in islice(_split_into_lines(hunks, role, shows_ends), most):
            yield [words(sign), *one_side(line, role)]
        if len(lines) > most:
            yield [words(f"{sign}…and {plural(len(lines) - most, 'more line')}")]
        elif as_git and lines and not lines[-1].endswith("\n"):
            yield [words("\\ No newline at end of file")]
    if len(old) == len(new) == 1:
        yield from named_changes(hunks, is_long=False)


def _unchanged(line: str) -> Spans:
    return [words("  "), *cut_short(Role.SAME, line.removesuffix("\n"), LONGEST_WHOLE)]


def by_lines(old_text: str, new_text: str) -> Iterator[Spans]:
    old, new = _lines_of(old_text), _lines_of(new_text)
    stretches = align(old, new)
    for place, stretch in enumerate(stretches):
        lines = old[stretch.old]
        if stretch.is_changed:
            yield from _changed_lines(lines, new[stretch.new])
            continue
        head = _LINES_AROUND if place > 0 else 0
        tail = _LINES_AROUND if place < len(stretches) - 1 else 0
        shown = list(map(_unchanged, lines))
        if len(lines) > head + tail + 1:
            left_out = f"lines {stretch.old.start + head + 1:,} to {stretch.old.stop - tail:,}"
            shown[head : len(lines) - tail] = [[words(f"  …({left_out})…")]]
        yield from shown


def _range(start: int, stop: int) -> str:
    return str(start + 1) if stop - start == 1 else f"{start + bool(stop - start)},{stop - start}"


def unified_diff(old_text: str, new_text: str) -> Iterator[Spans]:
    """As `git diff` shows it: each run of changes under its line numbers, with three lines around it."""
    old, new = _lines_of(old_text), _lines_of(new_text)
    context = _lines_of(old_text.replace("\t", _TAB))
    runs: list[list[Stretch]] = []
    for change in (stretch for stretch in align(old, new) if stretch.is_changed):
        if runs and change.old.start - runs[-1][-1].old.stop <= 2 * _CONTEXT:
            runs[-1].append(change)
        else:
            runs.append([change])
    for run in runs:
        before, after = min(_CONTEXT, run[0].old.start), min(_CONTEXT, len(old) - run[-1].old.stop)
        was = _range(run[0].old.start - before, run[-1].old.stop + after)
        now = _range(run[0].new.start - before, run[-1].new.stop + after)
        yield [words(f"@@ -{was} +{now} @@")]
        shown = run[0].old.start - before
        for change in run:
            yield from map(_unchanged, context[shown : change.old.start])
            yield from _changed_lines(old[change.old], new[change.new], as_git=True)
            shown = change.old.stop
        yield from map(_unchanged, context[shown : shown + after])
