"""The difference between two values, as the few lines that every report shows.

`difference` makes the lines. Each report only draws them: `difference_fields` as plain text, `print_difference` of
console.py in colour, and the page's diff.js as markup. They are bounded in size, however large the values are.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from testdriver.core.comparisons import Comparison, comparison_to_show
from testdriver.core.exactjson import equal, readable_json
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.text import document_lines, is_document
from testdriver.reports.difference.documents import are_documents, by_lines
from testdriver.reports.difference.spans import LONGEST_WHOLE, Line, Role, Span, Spans, under_name, whole_value, words
from testdriver.reports.difference.streams import by_streams
from testdriver.reports.difference.structures import as_key, by_paths, differing_places, unordered_places
from testdriver.reports.difference.texts import marked_values

DIFFERS = "differs"


def _expectation(expected: Any, compare: Comparison) -> Spans:
    """What would pass. For some comparisons that is not the value in the test."""
    before, after = compare.words_before, compare.words_after
    if compare.expects_refusal:
        return [words(before + after), *whole_value(expected)] if isinstance(expected, str) else [words(before)]
    if expected is MISSING:
        return [words("any result"), *_or_rejection(compare)] if compare.takes_any_result else []
    return [
        span for span in (words(before), *whole_value(expected), words(after), *_or_rejection(compare)) if span.text
    ]


def _or_rejection(compare: Comparison) -> Spans:
    if isinstance(compare.may_reject, str):
        return [words(", or a rejection with the code "), *whole_value(compare.may_reject)]
    return [words(", or a rejection")] if compare.may_reject else []


def _named(names: tuple[str, str], old: Spans, new: Spans) -> list[Line]:
    return [Line(name, spans) for name, spans in zip(names, (old, new), strict=True) if spans]


def _unmarked(old: Any, new: Any, compare: Comparison, names: tuple[str, str], role: Role = Role.SAME) -> list[Line]:
    if new is MISSING and is_document(old) and _expectation(old, compare) == whole_value(old):
        return under_name(names[0], ([Span(Role.SAME, line)] for line in document_lines(old, 2 * LONGEST_WHOLE)))
    return _named(names, _expectation(old, compare), [] if new is MISSING else whole_value(new, role))


def _against_nearest(choices: list[Any], new: Any, compare: Comparison, names: tuple[str, str]) -> list[Line]:
    from rapidfuzz.distance import Levenshtein

    new, forms = compare.normal_form(new), map(compare.normal_form, choices)
    wanted = as_key(new)
    nearest = min(forms, key=lambda choice: Levenshtein.distance(as_key(choice), wanted, score_cutoff=LONGEST_WHOLE))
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
    if comparison.streams and are_answers and (streams := list(by_streams(wanted, got, comparison))):
        return streams
    if are_documents(wanted, got):
        return under_name(DIFFERS, _with_legend(by_lines(wanted, got), names))
    if type(wanted) is not type(got) or not isinstance(wanted, list | dict):
        before, after, named = marked_values(wanted, got)
        before += [words(comparison.words_after)] if comparison.words_after else []
        before += _or_rejection(comparison)
        return _named(names, before, after) + under_name(DIFFERS, named)
    is_unordered = comparison.ignores_order and isinstance(got, list)
    places = unordered_places(list(wanted), got) if is_unordered else differing_places(wanted, got, comparison)
    paths = under_name(DIFFERS, by_paths(places))
    if paths and max(len(readable_json(old)), len(readable_json(new))) > LONGEST_WHOLE:
        return paths
    return _unmarked(old, new, comparison, names) + paths


def _with_legend(lines: Iterator[Spans], names: tuple[str, str]) -> Iterator[Spans]:
    yield [words(f"by lines (- {names[0]}, + {names[1]})")]
    yield from lines


def difference_in(result: Result) -> list[Line]:
    """Expected against actual. Only a wrong answer has marks."""
    if result.outcome is Outcome.FAIL:
        return difference(result.expected, result.actual, result.compare)
    return _unmarked(result.expected, result.actual, comparison_to_show(result.compare), ("expected", "actual"))


def without(lines: Iterable[Line], *names: str) -> Iterator[Line]:
    """Leaves out the lines with these names, and those that continue them."""
    name = ""
    for line in lines:
        if (name := line.name or name) not in names:
            yield line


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
