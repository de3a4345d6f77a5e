"""A run in GitHub Flavored Markdown, short enough for a step summary or a comment on a pull request.

Foreign text goes only into code spans and fences. Backslashes would not stop GitHub from making links,
mentions, emoji and formulas of it.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from testdriver.core.results import FAILURES, Outcome
from testdriver.core.text import plural, shorten, visible, visible_lines
from testdriver.record.result import count_bad, count_kinds, counts_text
from testdriver.reports.analysis import AGREEMENT_WORDS, Analysis, what_changed
from testdriver.reports.earlier_steps import earlier_steps
from testdriver.reports.names import short_name
from testdriver.reports.result_text import headline, result_text
from testdriver.reports.timing import duration_text, section_seconds, slowest

MOST_BYTES = 60_000
_MOST_ROWS = 100
_MOST_GROUPS = 12
_MOST_FAILURES = 10
_MOST_NOTES = 5
_MOST_STEPS = 10
_SIGNS = {"good": "✅", "bad": "❌", "neutral": "⚠️"}
_CUT = "The rest is left out for its size. `testdriver report RUN --html FILE` shows more."


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str, limit: int = 120) -> str:
    if not text:
        return ""
    text = visible(shorten(text, limit))
    padding = " " * (text[0] in "` " or text[-1] in "` ")
    span = f"{_ticks(text, 1)}{padding}{text}{padding}{_ticks(text, 1)}"
    # A sentence that starts with a right-to-left quotation would otherwise be laid out backwards.
    is_mixed = not text.isascii() and any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return f'<span dir="ltr">{span}</span>' if is_mixed else span


def _executor(name: str) -> str:
    return code_span(short_name(name))


def fenced(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]], most: int = _MOST_ROWS) -> str:
    """A heading that ends in a colon is over numbers."""
    rule = ["--:" if heading.endswith(":") else "---" for heading in headings]
    lines = [[heading.removesuffix(":") for heading in headings], rule, *rows[:most]]
    table = "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
    return table + f"\n\n…and {len(rows) - most:,} more." * (len(rows) > most)


def _number(count: int) -> str:
    return f"{count:,}" if count else ""


def _notes(analysis: Analysis) -> Iterator[str]:
    result = analysis.result
    if doubts := list(map(str, result.doubts)):
        yield f"This run has {plural(len(doubts), 'open doubt')}: a verdict may be wrong, or a test may be missing."
    for word, messages in (("Doubt", doubts), ("Problem", result.other_problems), ("Warning", result.warnings)):
        for message in messages[:_MOST_NOTES]:
            yield f"**{word}**\n\n{fenced(visible_lines(shorten(message, 600)))}"
        if len(messages) > _MOST_NOTES:
            yield f"…and {plural(len(messages) - _MOST_NOTES, f'more {word.lower()}')}."


def _matrix(analysis: Analysis) -> Iterator[str]:
    counted = [(section, count_kinds([section])) for section in analysis.record.sections]
    if len(counted) > _MOST_ROWS:
        counted.sort(key=lambda pair: -count_bad(pair[1]))
    rows = [
        [
            _SIGNS["bad"] if count_bad(counts) else "",
            _executor(section.executor),
            code_span(section.type, 60),
            *(_number(counts.get(kind, 0)) for kind in analysis.counts),
            "" if (seconds := section_seconds(section)) is None else duration_text(seconds),
        ]
        for section, counts in counted
    ]
    kinds = (f"{kind.replace('_', ' ').capitalize()}:" for kind in analysis.counts)
    if rows:
        yield markdown_table(["", "Executor", "Type", *kinds, "Time:"], rows)
    versions = [f"- {_executor(name)}: {code_span(version)}" for name, version in analysis.versions.items() if version]
    yield "\n".join(versions[:_MOST_ROWS])


def _changes(analysis: Analysis) -> Iterator[str]:
    if not (totals := analysis.baseline_totals):
        return
    counts = counts_text({kind: count for kind, count in totals["changes"].items() if count}, "no test changed")
    changed = what_changed(totals["data_changed"], totals["implementation_changed"])
    yield (
        f"### Against the baseline\n\n**{plural(totals['regressions'], 'regression')}** since "
        f"{code_span(totals['record'])}: {counts}." + f" What changed: {changed}." * bool(changed)
    )
    rows = [
        [_executor(part.section.executor), code_span(part.section.type, 60), counts_text(changes)]
        for part in (analysis.diff.sections if analysis.diff else ())
        if (changes := {kind.value: count for kind, count in part.counts.items() if count})
    ]
    if rows:
        yield markdown_table(["Executor", "Type", "Changes"], rows, _MOST_GROUPS)


def _groups(analysis: Analysis) -> Iterator[str]:
    if not FAILURES.intersection(analysis.counts):
        return
    rows = [
        [
            f"{cause.count:,}",
            f"{cause.rate:.0%}" if cause.rate >= 0.01 else "under 1%",
            f"{code_span(', '.join(map(short_name, cause.executors)), 400)} {code_span(cause.section.type, 60)}",
            code_span(cause.group.description, 300),
            f"{code_span(cause.group.example.label, 80)} {code_span(headline(cause.group.example, 120), 300)}",
        ]
        for cause in analysis.causes
        if not cause.is_known
    ]
    yield "### Failure groups\n\n" + markdown_table(
        ["Tests:", "Rate:", "In", "Difference", "Example"], rows, _MOST_GROUPS
    )


def _failures(analysis: Analysis) -> Iterator[str]:
    if not FAILURES.intersection(analysis.counts):
        return
    # Taking the groups in turn shows as many causes as there is room for.
    parts = [cause.parts[0] for cause in analysis.causes if not cause.is_known][:_MOST_FAILURES]
    turns = ((s, group.indices[turn]) for turn in range(_MOST_FAILURES) for s, group in parts if turn < group.count)
    texts = []
    for section, index in islice(turns, _MOST_FAILURES):
        result = next(section.results_at([index]))
        place = f"{_executor(section.executor)} {code_span(section.type, 60)}"
        title = f"**{result.outcome}** {code_span(result.label)} in {place}"
        if earlier := earlier_steps(section, index, _MOST_STEPS):
            count, *steps = earlier
            title += "\n\n" + (_folded(f"After {count}", fenced("\n".join(steps))) if steps else f"After {count}.")
        texts.append(f"{title}\n\n{fenced(shorten(result_text(analysis.record, section, result), 2500))}")
    total = count_bad(analysis.counts) - analysis.counts.get(Outcome.NOT_RUN, 0)
    yield _folded(f"{len(texts)} of {plural(total, 'failure')} in full", "\n\n".join(texts))


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _extras(analysis: Analysis) -> Iterator[str]:
    if issues := [
        [f"{tests:,}", code_span(reason, 200), code_span(link, 200)] for reason, link, tests in analysis.known_issues
    ]:
        yield _folded(plural(len(issues), "known issue"), markdown_table(["Tests:", "Reason", "Link"], issues, 20))
    rows = [
        [code_span(found.type, 60), *map(_number, map(found.counts.__getitem__, AGREEMENT_WORDS))]
        for found in analysis.comparisons
    ]
    if rows:
        headings = ["Type", *(f"{words.capitalize()}:" for words in AGREEMENT_WORDS.values())]
        yield _folded("Executors side by side", markdown_table(headings, rows))
    rows = [
        [
            duration_text(seconds),
            code_span(label),
            f"{_executor(section.executor)} {code_span(section.type, 60)}",
        ]
        for seconds, section, label in slowest(analysis.record)
    ]
    if rows:
        yield _folded("Slowest tests", markdown_table(["Time:", "Test", "In"], rows))


def _fitted(blocks: Iterable[str], most_bytes: int) -> str:
    """Whole blocks only, so that no fence or fold stays open."""
    kept, room = [], most_bytes - len(_CUT) - 2
    for block in filter(None, blocks):
        room -= len(block.encode()) + 2
        kept.append(block if room >= 0 else _CUT)
        if room < 0:
            break
    return "\n\n".join(kept) + "\n\n" if kept != [_CUT] else ""


def markdown(analysis: Analysis, most_bytes: int = MOST_BYTES) -> str:
    """Empty if not even the heading fits."""
    record, verdict = analysis.record, analysis.result.headline
    flaky = sum(len(section.flaky) for section in record.sections)
    heading = (
        f"## {_SIGNS[verdict.tone]} testdriver: {verdict.word}\n\n"
        f"**{plural(record.total, 'test')}** in {duration_text(record.seconds)}: {counts_text(analysis.counts)}."
        + f" {flaky:,} flaky."
        * bool(flaky)
    )
    parts = (_notes, _matrix, _changes, _groups, _failures, _extras)
    return _fitted([heading, *(block for part in parts for block in part(analysis))], most_bytes)
