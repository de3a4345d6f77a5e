"""The break tests of UAX #29 and UAX #14: code points with ÷ where the text breaks and × where it does not."""

from pathlib import Path

from testdriver.authoring.importers.imported_tests import ImportedTests, fingerprint
from testdriver.authoring.importers.textfiles import characters, content_lines, read_source, stated_version
from testdriver.core.errors import DataError

_LONGEST_SPELLED_OUT = 8


def read_breaks(path: Path) -> ImportedTests:
    text = read_source(path)
    imported = ImportedTests("segmenter", path, stated_version(text, r"BreakTest-([\d.]+)\.txt", "Unicode"))
    kind = path.name.lower().partition("break")[0]
    options = {"granularity": "grapheme_cluster" if kind == "grapheme" else kind}
    for number, line in content_lines(text):
        words = line.split()
        marks, code_points = words[::2], words[1::2]
        if not code_points or len(marks) != len(code_points) + 1 or not set(marks) <= {"÷", "×"}:
            raise DataError(path, "expected code points with ÷ or × before, between and after them", number)
        string = characters(code_points, path, number)
        starts = [place for place, mark in enumerate(marks[:-1]) if place == 0 or mark == "÷"]
        pieces = [string[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
        name = "-".join(code_points) if len(code_points) <= _LONGEST_SPELLED_OUT else fingerprint(string)
        imported.add(f"{kind}/{name}", {"locale": "en", "input": string, "options": options, "verify": pieces})
    return imported
