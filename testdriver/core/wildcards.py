r"""Expected texts with wildcards: `[..]` is any text within a line, and a line `[...]` is any number of lines.

A backslash after the bracket makes either of them plain text: `[\..]` stands for `[..]`, and `[\\..]` for `[\..]`.

`matches` says whether a text fits such a pattern. `refitted` changes a pattern as little as it can so that a text fits:

    pattern   took [..] ms for 5 rows       text   took 13 ms for 6 rows       refitted   took [..] ms for 6 rows

Reports show the difference between a pattern and its refitted form, and `--update` writes that form. Refitting aligns
lines, and then the words of a changed line, by the same steps. A wildcard stays where it was. The pieces that changed
beside it are taken from the text one for one, so that the wildcard never grows to cover what the test used to check.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

ANY_TEXT, ANY_LINES = "[..]", "[...]"
# A wildcard, or the escaped form of one.
SPECIAL = re.compile(r"\[\\*\.\.\.?\]")

_NEEDS_ESCAPE = re.compile(r"\[(?=\.\.\]|\\+\.\.\.?\])|^\[(?=\.\.\.\]\r?$)", re.MULTILINE)
_ESCAPE = re.compile(r"\[\\(?=\\*\.\.\.?\])")
_WORD = re.compile(rf"{SPECIAL.pattern}|[^\W\d]+|\d+|.", re.DOTALL)
# Aligning words takes quadratic time. A longer line that has changed loses its wildcards.
_LONGEST_REFITTED_LINE = 2000
_LINES_TRIED = 3
# Of thousands of different lines with wildcards, only so many on each side of the last that fitted are tried.
_LINES_NEARBY = 30


def escaped(text: str) -> str:
    """The pattern that only this text fits."""
    return _NEEDS_ESCAPE.sub(r"[\\", text) if ".]" in text else text


def _is_any_lines(line: str) -> bool:
    return line.rstrip("\r\n") == ANY_LINES


def has_only_wildcards(pattern: str) -> bool:
    """Whether it has a wildcard, and nothing else but spaces and line ends."""
    if ".]" not in pattern or not pattern.lstrip().startswith("[.."):
        return False
    return all(_is_any_lines(line) or not line.replace(ANY_TEXT, "").strip() for line in pattern.split("\n"))


def _lines_of(pattern: str) -> list[str]:
    """A wildcard in the last line takes the line's end with it, so that it also fits a text which has none."""
    lines = pattern.split("\n")
    if len(lines) > 1 and not lines[-1] and _is_any_lines(lines[-2]):
        lines[-2:] = [lines[-2] + "\n"]
    return lines


def _parts_of(line: str) -> list[str]:
    """The plain texts before, between and after a line's wildcards."""
    return [_ESCAPE.sub("[", part) for part in line.split(ANY_TEXT)] if ".]" in line else [line]


def _line_fits(parts: Sequence[str], line: str) -> bool:
    if len(parts) == 1:
        return parts[0] == line
    at, end = len(parts[0]), len(line) - len(parts[-1])
    if at > end or not (line.startswith(parts[0]) and line.endswith(parts[-1])):
        return False
    # The first place of each part leaves most room for the others, so nothing need be tried twice.
    for part in parts[1:-1]:
        if (at := line.find(part, at, end)) < 0:
            return False
        at += len(part)
    return True


def matches(pattern: str, text: str) -> bool:
    if ".]" not in pattern:
        return pattern == text
    lines = text.split("\n")
    # The runs of lines before, between and after the wildcards for any lines.
    runs: list[list[list[str]]] = [[]]
    for line in _lines_of(pattern):
        if _is_any_lines(line):
            runs.append([])
        else:
            runs[-1].append(_parts_of(line))

    def fits_at(run: list[list[str]], start: int) -> bool:
        return all(_line_fits(parts, lines[at]) for at, parts in enumerate(run, start))

    if len(runs) == 1:
        return len(runs[0]) == len(lines) and fits_at(runs[0], 0)
    at, end = len(runs[0]), len(lines) - len(runs[-1])
    if at > end or not (fits_at(runs[0], 0) and fits_at(runs[-1], end)):
        return False
    for run in runs[1:-1]:
        # Most runs have no wildcard. Those are found as one text, in linear time.
        if run and all(len(parts) == 1 for parts in run):
            before, sought, _ = "\n".join(["", *lines[at:end], ""]).partition("\n".join(["", *chain(*run), ""]))
            found = at + before.count("\n") if sought else None
        else:
            found = next((start for start in range(at, end - len(run) + 1) if fits_at(run, start)), None)
        if found is None:
            return False
        at = found + len(run)
    return True


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, slice, slice]]:
    """Whether each stretch is the same in both, and where it is in each.

    Longest matches come first here. The fewest edits, as in `core/alignment.py`, would cut into what a wildcard covers.
    """
    from difflib import SequenceMatcher

    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield tag == "equal", slice(old_start, old_end), slice(new_start, new_end)


def _around_wildcards(
    old: Sequence[str], new: Sequence[str], is_wildcard: Callable[[str], bool], fit: Callable[[str, str], str]
) -> list[str] | None:
    """Refits a changed stretch of lines or words. None if it has no wildcard, or if `new` is too short to keep it.

    The pieces before the first wildcard and after the last are paired with those at the two ends of `new`. A piece
    between two wildcards gets the one that is most like it.
    """
    from rapidfuzz import fuzz, process

    wildcards = [at for at, piece in enumerate(old) if is_wildcard(piece)]
    to_pair = len(old) - len(wildcards)
    if not wildcards or to_pair > len(new):
        return None
    pieces, done = [], 0
    for at, piece in enumerate(old):
        if is_wildcard(piece):
            pieces.append(piece)
            continue
        last_choice = len(new) - to_pair
        if at > wildcards[-1]:
            done = last_choice
        elif at > wildcards[0]:
            most_alike = process.extractOne(piece, new[done : last_choice + 1], scorer=fuzz.ratio)
            done += most_alike[2] if most_alike else 0
        pieces.append(fit(piece, new[done]))
        done, to_pair = done + 1, to_pair - 1
    return pieces


def _plain_length(words: Sequence[str]) -> int:
    return sum(len(word.strip()) for word in words if word != ANY_TEXT)


def _refitted_line(pattern: str, line: str) -> str:
    """The wildcards are kept if at least half of the rest of the line is as it was."""
    if not _is_any_lines(pattern) and _line_fits(_parts_of(pattern), line):
        return pattern
    if ANY_TEXT not in pattern or max(len(pattern), len(line)) > _LONGEST_REFITTED_LINE:
        return escaped(line)
    old, new = _WORD.findall(pattern), _WORD.findall(escaped(line))
    words: list[str] = []
    kept = 0
    for is_same, was, now in _stretches(old, new):
        if is_same:
            kept += _plain_length(old[was])
        words += _around_wildcards(old[was], new[now], ANY_TEXT.__eq__, lambda _, word: word) or new[now]
    return "".join(words) if 2 * kept >= _plain_length(old) else escaped(line)


def _refitted_lines(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Refits a changed stretch of lines."""
    if lines := _around_wildcards(old, new, _is_any_lines, _refitted_line):
        return lines
    if len(old) == len(new):
        return list(map(_refitted_line, old, new))
    waiting = [line for line in old if ANY_TEXT in line and _plain_length(_WORD.findall(line))]
    lines = []
    for line in new:
        lines.append(escaped(line))
        for at, pattern in enumerate(waiting[:_LINES_TRIED]):
            if ANY_TEXT in (refitted := _refitted_line(pattern, line)):
                lines[-1], waiting = refitted, waiting[at + 1 :]
                break
    return lines


def _as_in(pattern_lines: Sequence[str], lines: Sequence[str]) -> list[str]:
    """Each line as the pattern spells it, if some line of the pattern fits. The most exact one is preferred."""
    plain = set(pattern_lines)
    with_wildcards = {line: _parts_of(line) for line in pattern_lines if ANY_TEXT in line}
    # A line that is only a wildcard fits anything, and so tells nothing about the alignment.
    telling = [(line, parts) for line, parts in with_wildcards.items() if "".join(parts).strip()]
    spelled, latest = [], 0
    for line in lines:
        spelled.append(escaped(line))
        if spelled[-1] in plain:
            continue
        nearby = range(max(0, latest - _LINES_NEARBY), min(len(telling), latest + _LINES_NEARBY))
        if fitting := [at for at in nearby if _line_fits(telling[at][1], line)]:
            latest = max(fitting, key=lambda at: len(telling[at][0]))
            spelled[-1] = telling[latest][0]
    return spelled


def refitted(pattern: str, text: str) -> str:
    """A pattern that the text fits. It equals `pattern` exactly if the text fits that."""
    if matches(pattern, text):
        return pattern
    if ANY_TEXT not in pattern and ANY_LINES not in pattern:
        return escaped(text)
    old, new = _lines_of(pattern), text.split("\n")
    if old[-1].endswith("\n") and text.endswith("\n"):
        # Both end with a line end, which must not be paired with a line.
        old[-1:] = [old[-1].removesuffix("\n"), ""]
    lines = []
    for is_same, was, now in _stretches(old, _as_in(old, new)):
        lines += old[was] if is_same else _refitted_lines(old[was], new[now])
    result = "\n".join(lines)
    return result if matches(result, text) else escaped(text)
