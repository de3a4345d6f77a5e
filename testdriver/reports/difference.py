"""The difference between two values, as the few lines that every report shows.

`difference` makes the lines. Each report only draws them: `difference_fields` as plain text, `print_difference` of
console.py in colour, and the page's diff.js as markup. They are bounded in size, however large the values are.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice
from typing import Any, NamedTuple

from testdriver.core.alignment import Hunk, Stretch, align, hunks_between
from testdriver.core.comparisons import Comparison, comparison_to_show
from testdriver.core.exactjson import equal, normal_form, readable_json
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.streams import WRITTEN
from testdriver.core.text import is_document, is_invisible, plural, shorten, visible
from testdriver.triage.groups.wording import edit_in_words

DIFFERS = "differs"
# A value up to this length is shown whole. Of a longer one, each change is shown with some text around it.
_WHOLE = 200
_AROUND = 24
_LONGEST_CHANGE = 120
_MOST_CHANGES = 4
_MOST_PATHS = 8
_MOST_LINES = 40
_LINES_AROUND = 2
_CONTEXT = 3


class Role(StrEnum):
    """What a span is. `WORDS` are ours; the others quote a value."""

    WORDS = "words"
    SAME = "same"
    OLD = "old"
    NEW = "new"


class Span(NamedTuple):
    """`text` may hold any character. Whoever draws it makes the invisible ones visible."""

    role: Role
    text: str


class Line(NamedTuple):
    """`name` is empty on a line that continues the one before it."""

    name: str
    spans: list[Span]

    @property
    def text(self) -> str:
        return visible("".join(span.text for span in self.spans))


Spans = list[Span]
# The path to a part, and that part of each value. Either part may be MISSING.
_Place = tuple[str, Any, Any]


def _words(text: str) -> Span:
    return Span(Role.WORDS, text)


def _gap(characters: int) -> Span:
    return _words(f"…({plural(characters, 'character')})…")


def _cut(role: Role, text: str, limit: int) -> Spans:
    return [Span(role, text[:limit]), _gap(len(text) - limit)] if len(text) > limit + _AROUND else [Span(role, text)]


def _whole(value: Any, role: Role = Role.SAME, limit: int = 2 * _WHOLE) -> Spans:
    return _cut(role, readable_json(value), limit)


def _side(hunks: list[Hunk], role: Role) -> Spans:
    """One of the two texts. Both are cut at the same places, so that they can be read against each other."""
    texts = [hunk.old if role is Role.OLD else hunk.new for hunk in hunks]
    is_long = sum(max(len(hunk.old), len(hunk.new)) for hunk in hunks) > _WHOLE
    spans: Spans = []
    for place, (hunk, text) in enumerate(zip(hunks, texts, strict=True)):
        head, tail = _AROUND * (place > 0), _AROUND * (place < len(hunks) - 1)
        if is_long and place > 2 * _MOST_CHANGES:
            spans.append(_gap(sum(map(len, texts[place:]))))
            break
        if hunk.is_changed:
            spans += _cut(role, text, _LONGEST_CHANGE if is_long else _WHOLE)
        elif is_long and len(text) > head + tail + _AROUND:
            spans += [Span(Role.SAME, text[:head]), _gap(len(text) - head - tail)]
            spans.append(Span(Role.SAME, text[len(text) - tail :]))
        else:
            spans.append(Span(Role.SAME, text))
    return [span for span in spans if span.text]


def _quoted(spans: Spans) -> Spans:
    escaped = (Span(role, text if role is Role.WORDS else readable_json(text)[1:-1]) for role, text in spans)
    return [_words('"'), *escaped, _words('"')]


def _is_easily_missed(hunk: Hunk) -> bool:
    """Spaces, invisible characters, look-alikes and accents."""
    changed = hunk.old + hunk.new
    return len(changed) <= 3 and (not changed.isascii() or changed.isspace() or any(map(is_invisible, changed)))


def _named_changes(hunks: list[Hunk], is_long: bool) -> Iterator[Spans]:
    """In words, since plain text has no marks: what is easily missed, and where a long text changes."""
    named: dict[str, None] = {}
    place = 1
    # All changes or none, lest the named ones be taken for all.
    needs_words = is_long or any(hunk.is_changed and _is_easily_missed(hunk) for hunk in hunks)
    for hunk in hunks:
        if hunk.is_changed and needs_words:
            named[f"at character {place:,}, " * is_long + edit_in_words((hunk.old, hunk.new))] = None
        place += len(hunk.old)
    yield from ([_words(text)] for text in islice(named, _MOST_CHANGES))
    if len(named) > _MOST_CHANGES:
        yield [_words(f"…and {plural(len(named) - _MOST_CHANGES, 'more change')}")]


def _marked(old: Any, new: Any) -> tuple[Spans, Spans, list[Spans]]:
    """Both values on a line each, and the changes that need words."""
    if isinstance(old, str) and isinstance(new, str):
        hunks = hunks_between(old, new)
        named = list(_named_changes(hunks, max(len(old), len(new)) > _WHOLE))
        return _quoted(_side(hunks, Role.OLD)), _quoted(_side(hunks, Role.NEW)), named
    if type(old) in (int, float) and type(new) in (int, float):
        hunks = hunks_between(readable_json(old), readable_json(new))
        return _side(hunks, Role.OLD), _side(hunks, Role.NEW), []
    return _whole(old, Role.OLD, _WHOLE), _whole(new, Role.NEW, _WHOLE), []


def _are_documents(old: Any, new: Any) -> bool:
    return isinstance(old, str) and isinstance(new, str) and (is_document(old) or is_document(new))


def _lines_of(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + [last] * bool(last)


def _split_into_lines(hunks: list[Hunk], role: Role, shows_ends: bool) -> Iterator[list[Hunk]]:
    """One of the two texts. A line's end is kept only where it is a change within a line that both texts have."""
    line: list[Hunk] = []
    for hunk in hunks:
        *ended, last = (hunk.old if role is Role.OLD else hunk.new).split("\n")
        for text in ended:
            is_shown = shows_ends and hunk.is_changed and any(part.old and not part.is_changed for part in line)
            yield [*line, Hunk(text + "\n" * is_shown, text + "\n" * is_shown, hunk.is_changed)]
            line = []
        line.append(Hunk(last, last, hunk.is_changed))
    if any(part.old for part in line):
        yield line


def _changed_lines(old: list[str], new: list[str], as_git: bool = False) -> Iterator[Spans]:
    """`as_git` shows no line ends, and says so where the last line has none."""
    hunks = hunks_between("".join(old[:_MOST_LINES]), "".join(new[:_MOST_LINES]))
    most = _MOST_LINES // 3
    for sign, role, lines in (("- ", Role.OLD, old), ("+ ", Role.NEW, new)):
        for line in islice(_split_into_lines(hunks, role, shows_ends=not as_git), most):
            yield [_words(sign), *_side(line, role)]
        if len(lines) > most:
            yield [_words(f"{sign}…and {plural(len(lines) - most, 'more line')}")]
        elif as_git and lines and not lines[-1].endswith("\n"):
            yield [_words("\\ No newline at end of file")]
    if len(old) == len(new) == 1:
        yield from _named_changes(hunks, is_long=False)


def _unchanged(line: str) -> Spans:
    return [_words("  "), *_cut(Role.SAME, line.removesuffix("\n"), _WHOLE)]


def _by_lines(old_text: str, new_text: str) -> Iterator[Spans]:
    old, new = _lines_of(old_text), _lines_of(new_text)
    stretches = align(old, new)
    for place, stretch in enumerate(stretches):
        lines = old[stretch.old]
        if stretch.is_changed:
            yield from _changed_lines(lines, new[stretch.new])
            continue
        head, tail = _LINES_AROUND * (place > 0), _LINES_AROUND * (place < len(stretches) - 1)
        shown = list(map(_unchanged, lines))
        if len(lines) > head + tail + 1:
            left_out = f"lines {stretch.old.start + head + 1:,} to {stretch.old.stop - tail:,}"
            shown[head : len(lines) - tail] = [[_words(f"  …({left_out})…")]]
        yield from shown


def _range(start: int, stop: int) -> str:
    return str(start + 1) if stop - start == 1 else f"{start + bool(stop - start)},{stop - start}"


def _unified(old_text: str, new_text: str) -> Iterator[Spans]:
    """As `git diff` shows it: each run of changes under its line numbers, with three lines around it."""
    old, new = _lines_of(old_text), _lines_of(new_text)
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
        yield [_words(f"@@ -{was} +{now} @@")]
        shown = run[0].old.start - before
        for change in run:
            yield from map(_unchanged, old[shown : change.old.start])
            yield from _changed_lines(old[change.old], new[change.new], as_git=True)
            shown = change.old.stop
        yield from map(_unchanged, old[shown : shown + after])


def _about_line_ends(old: str, new: str) -> Iterator[Spans]:
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        yield [_words('Only the line ends differ. With line_ends = "any" in the table, CRLF and LF are the same.')]


def _of_stream(old: Any, new: Any, compare: Comparison) -> Iterator[Spans]:
    """`old` is None for the stdout of a new test, and either is MISSING for a file that was or was not written."""
    if old is None or old is MISSING:
        yield [_words("the test is new; --update takes this answer" if old is None else "it was not expected")]
        old = ""
    if new is MISSING:
        yield [_words("it was not written")]
    elif isinstance(old, str) and isinstance(new, str):
        yield from _about_line_ends(old, new) if old != new else ()
        yield from _unified(old, new)
    elif type(old) is type(new) and isinstance(old, list | dict) and "base64" not in old:
        yield from _by_paths(_places(old, new, compare))
    else:
        before, after = _whole(old, Role.OLD, _WHOLE), _whole(new, Role.NEW, _WHOLE)
        yield [_words("expected "), *before, _words(", actual "), *after]


def _by_streams(wanted: dict[str, Any], got: dict[str, Any], compare: Comparison) -> Iterator[Line]:
    """One difference for each stream of a command, and for each file that it wrote."""
    for name, old in wanted.items():
        new = got.get(name, MISSING)
        if name == WRITTEN and isinstance(new, dict):
            files = [file for file in old | new if old.get(file) != new.get(file)]
            for file in files[:_MOST_PATHS]:
                lines = _of_stream(old.get(file, MISSING), new.get(file, MISSING), compare)
                yield from _under(WRITTEN, chain([[Span(Role.SAME, shorten(file, _WHOLE))]], lines))
            if len(files) > _MOST_PATHS:
                yield Line("", [_words(f"…and {plural(len(files) - _MOST_PATHS, 'more file')}")])
        elif not equal(old, new):
            yield from _under(name, _of_stream(old, new, compare))


def _identity(value: Any) -> str:
    return readable_json(normal_form(value))


def _list_places(old: list[Any], new: list[Any], compare: Comparison, path: str) -> Iterator[_Place]:
    """Lists of unequal length are aligned first, so that one missing item does not shift all the others."""
    parts = [(slice(0, len(old)), slice(0, len(new)))]
    if len(old) != len(new):
        stretches = align(list(map(_identity, old)), list(map(_identity, new)))
        parts = [(stretch.old, stretch.new) for stretch in stretches if stretch.is_changed]
    for was, now in parts:
        paired = min(was.stop - was.start, now.stop - now.start)
        for step in range(paired):
            yield from _places(old[was.start + step], new[now.start + step], compare, f"{path}[{was.start + step}]")
        yield from ((f"{path}[{at}]", old[at], MISSING) for at in range(was.start + paired, was.stop))
        yield from ((f"{path}[{at}]", MISSING, new[at]) for at in range(now.start + paired, now.stop))


def _places(old: Any, new: Any, compare: Comparison, path: str = "") -> Iterator[_Place]:
    """The smallest parts that differ by more than the comparison allows."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            step = f".{key}" if key.replace("-", "_").isidentifier() else f"[{readable_json(key)}]"
            yield from _places(old.get(key, MISSING), new.get(key, MISSING), compare, path + step)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_places(old, new, compare, path)
    elif old is MISSING or new is MISSING or not compare.same_part(old, new):
        yield path, old, new


def _unordered_places(old: list[Any], new: list[Any]) -> Iterator[_Place]:
    unmatched: dict[str, list[int]] = {}
    for at, item in enumerate(new):
        unmatched.setdefault(_identity(item), []).append(at)
    for at, item in enumerate(old):
        if alike := unmatched.get(_identity(item)):
            alike.pop()
        else:
            yield f"[{at}]", item, MISSING
    yield from ((f"[{at}]", MISSING, new[at]) for alike in unmatched.values() for at in alike)


def _by_paths(places: Iterator[_Place]) -> Iterator[Spans]:
    for path, old, new in islice(places, _MOST_PATHS):
        start = [Span(Role.SAME, shorten(path.removeprefix("."), _WHOLE)), _words(": ")]
        if new is MISSING:
            yield [*start, *_whole(old, Role.OLD, _LONGEST_CHANGE), _words(" is missing")]
        elif old is MISSING:
            yield [*start, *_whole(new, Role.NEW, _LONGEST_CHANGE), _words(" was added")]
        elif _are_documents(old, new):
            yield start
            yield from _by_lines(old, new)
        else:
            before, after, named = _marked(old, new)
            yield [*start, *before, _words(" became "), *after]
            yield from ([_words("  "), *spans] for spans in named)
    if rest := sum(1 for _ in places):
        yield [_words(f"…and {plural(rest, 'more place')}")]


def _under(name: str, lines: Iterable[Spans]) -> list[Line]:
    kept = list(islice(lines, _MOST_LINES + 1))
    kept[_MOST_LINES:] = [[_words("…and more")]] * (len(kept) > _MOST_LINES)
    return [Line("" if place else name, spans) for place, spans in enumerate(kept)]


def _expectation(expected: Any, compare: Comparison) -> Spans:
    """What would pass. For some comparisons that is not the value in the test."""
    before, after = compare.words_before, compare.words_after
    if compare.expects_refusal:
        return [_words(before + after), *_whole(expected)] if isinstance(expected, str) else [_words(before)]
    if expected is MISSING:
        return [_words("any result"), *_or_rejection(compare)] if compare.takes_any_result else []
    return [span for span in (_words(before), *_whole(expected), _words(after), *_or_rejection(compare)) if span.text]


def _or_rejection(compare: Comparison) -> Spans:
    if isinstance(compare.may_reject, str):
        return [_words(", or a rejection with the code "), *_whole(compare.may_reject)]
    return [_words(", or a rejection")] if compare.may_reject else []


def _named(names: tuple[str, str], old: Spans, new: Spans) -> list[Line]:
    return [Line(name, spans) for name, spans in zip(names, (old, new), strict=True) if spans]


def _unmarked(old: Any, new: Any, compare: Comparison, names: tuple[str, str], role: Role = Role.SAME) -> list[Line]:
    return _named(names, _expectation(old, compare), [] if new is MISSING else _whole(new, role))


def _against_nearest(choices: list[Any], new: Any, compare: Comparison, names: tuple[str, str]) -> list[Line]:
    from rapidfuzz.distance import Levenshtein

    new, forms = compare.normal_form(new), map(compare.normal_form, choices)
    wanted = _identity(new)
    nearest = min(forms, key=lambda choice: Levenshtein.distance(_identity(choice), wanted, score_cutoff=_WHOLE))
    return [Line(names[0], _expectation(choices, compare)), *difference(nearest, new, names=("nearest", names[1]))]


def difference(old: Any, new: Any, compare: Any = None, names: tuple[str, str] = ("expected", "actual")) -> list[Line]:
    """How `new` differs from `old` under a test's comparison. Either may be MISSING.

    Texts are marked by characters, documents by lines, and lists and objects by the paths that differ.
    """
    comparison = comparison_to_show(compare)
    if new is not MISSING and comparison.choices(old):
        return _against_nearest(*comparison.compared(old, new), comparison, names)
    if not comparison.expects_answer:
        return _unmarked(old, new, comparison, names, Role.NEW)
    if old is MISSING or new is MISSING or equal(old, new):
        return _unmarked(old, new, comparison, names)
    wanted, got = comparison.compared(old, new)
    are_answers = isinstance(wanted, dict) and isinstance(got, dict) and wanted.keys() <= got.keys()
    if comparison.streams and are_answers and (streams := list(_by_streams(wanted, got, comparison))):
        return streams
    if _are_documents(wanted, got):
        return _under(DIFFERS, _with_legend(_by_lines(wanted, got), names))
    if type(wanted) is not type(got) or not isinstance(wanted, list | dict):
        before, after, named = _marked(wanted, got)
        before += [_words(comparison.words_after)] if comparison.words_after else []
        before += _or_rejection(comparison)
        return _named(names, before, after) + _under(DIFFERS, named)
    is_unordered = comparison.ignores_order and isinstance(got, list)
    places = _unordered_places(list(wanted), got) if is_unordered else _places(wanted, got, comparison)
    paths = _under(DIFFERS, _by_paths(places))
    if paths and max(len(readable_json(old)), len(readable_json(new))) > _WHOLE:
        return paths
    return _unmarked(old, new, comparison, names) + paths


def _with_legend(lines: Iterator[Spans], names: tuple[str, str]) -> Iterator[Spans]:
    yield [_words(f"by lines (- {names[0]}, + {names[1]})")]
    yield from lines


def difference_in(result: Result) -> list[Line]:
    """Expected against actual. Only a wrong answer has marks."""
    if result.outcome is Outcome.FAIL:
        return difference(result.expected, result.actual, result.compare)
    return _unmarked(result.expected, result.actual, comparison_to_show(result.compare), ("expected", "actual"))


def difference_fields(lines: Iterable[Line]) -> list[tuple[str, str]]:
    """Names with their plain text, which may have several lines and has nothing invisible."""
    fields: list[tuple[str, str]] = []
    for line in lines:
        if line.name:
            fields.append((line.name, line.text))
        else:
            fields[-1] = (fields[-1][0], f"{fields[-1][1]}\n{line.text}")
    return fields


def difference_text(lines: Iterable[Line]) -> list[str]:
    """The lines as plain text, with their names in a column."""
    return [f"{line.name:<8} {line.text}" for line in lines]
