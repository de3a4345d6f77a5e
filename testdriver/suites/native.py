"""Native suites: `<type>.jsonl`, one test a line, after an optional `{"suite": {...}}` header line."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads_as_written
from testdriver.core.tags import Annotation
from testdriver.files.reading import open_data, parse_json, read_text
from testdriver.suites.edits import Change, Edits, Wanted, stored_like
from testdriver.suites.misspelling import misspelt_keys
from testdriver.suites.packing.prepare import SuiteBuilder
from testdriver.suites.packing.steps import as_step
from testdriver.suites.repeated_keys import may_repeat_keys, refuse_repeats
from testdriver.suites.suite import MAX_TEST_BYTES, SUITE_FORMAT, Suite, SuiteSource

_CHUNK_BYTES = 1 << 19


def _chunks(path: Path, encoding: str | None = None) -> Iterator[tuple[int, bytes]]:
    """Runs of lines without the last newline, each with the number of its first line."""
    number = 1
    with open_data(path, encoding) as file:
        while chunk := file.read(_CHUNK_BYTES):
            rest = file.readline(MAX_TEST_BYTES)
            chunk = (chunk + rest).removesuffix(b"\n")
            last = number + chunk.count(b"\n")
            if len(rest) == MAX_TEST_BYTES:
                raise DataError(path, f"the line is longer than the limit of {MAX_TEST_BYTES >> 20} MiB", last)
            yield number, chunk
            number = last + 1


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank."""
    for first, chunk in _chunks(path, encoding):
        yield from ((number, line) for number, line in enumerate(chunk.split(b"\n"), first) if line.strip())


def read_header(path: Path) -> dict[str, Any] | None:
    for number, line in islice(numbered_lines(path), 1):
        if b'"suite"' not in line:
            break
        first = parse_json(line, path, number)
        if isinstance(first, dict) and first.keys() == {"suite"} and isinstance(first["suite"], dict):
            header: dict[str, Any] = first["suite"]
            if header.get("format", SUITE_FORMAT) != SUITE_FORMAT:
                problem = f"suite format {header['format']!r}; this release reads format {SUITE_FORMAT}"
                raise DataError(path, problem, number, "Upgrade testdriver.")
            if not isinstance(header.get("type", ""), str):
                raise DataError(path, "the suite's 'type' must be a string", number)
            if header.get("not_sent", []) not in ([], ["tags"], ["note"], ["tags", "note"], ["note", "tags"]):
                raise DataError(path, "the suite's 'not_sent' must be a list of 'tags', 'note' or both", number)
            bookkeeping = header.get("bookkeeping", [])
            if not (isinstance(bookkeeping, list) and all(isinstance(name, str) for name in bookkeeping)):
                raise DataError(path, "the suite's 'bookkeeping' must be a list of the names of fields", number)
            if not isinstance(header.get("sequences", False), bool):
                raise DataError(path, "the suite's 'sequences' must be true or false", number)
            return header
    return None


def claims(path: Path) -> bool:
    return path.suffix == ".jsonl"


class NativeSource(SuiteSource):
    def read(self) -> Iterator[Suite]:
        return _read(self)

    def places(self) -> Iterator[str]:
        header_lines = 0 if read_header(self.tests) is None else 1
        return (f"{self.tests}:{number}" for number, _ in islice(numbered_lines(self.tests), header_lines, None))

    def check_editable(self) -> None:
        pass

    def edits(self, wanted: Mapping[str, Wanted]) -> Edits:
        from testdriver.suites.json_text import with_changes

        edits, changes = Edits(), []
        for document, (number, line) in enumerate(numbered_lines(self.tests)):
            test = parse_json(line, self.tests, number)
            if isinstance(test, dict) and (own := wanted.get(test.get("label", ""))):
                if own.compare:
                    changes.append(Change(document, (), "compare", own.compare))
                changes.append(Change(document, (), "verify", own.new))
                edits.files_of[test["label"]] = [self.tests]
        if changes:
            text = with_changes(read_text(self.tests, newline=""), changes)
            edits.contents[self.tests] = stored_like(self.tests, text)
        return edits


def source_of(path: Path) -> NativeSource:
    return NativeSource((read_header(path) or {}).get("type") or path.stem, path)


def _decode_line(line: bytes, path: Path, number: int) -> Any:
    try:
        return parse_json(line, path, number, loads_as_written)
    except DataError as error:
        if line.strip() in (b"{", b"["):
            error.hint = "A .jsonl suite holds each test on a single line."
        raise


def _take_annotation(test: Any, not_sent: list[str]) -> Annotation:
    """The test's tags and note. The fields in `not_sent` are taken out of it."""
    if not isinstance(test, dict):
        return Annotation()
    annotation = Annotation.of(test.get("tags"), test.get("note"))
    for name in not_sent:
        test.pop(name, None)
    return annotation


def _take_steps(builder: SuiteBuilder, tests: list[Any], annotations: list[Annotation]) -> None:
    for offset, test in enumerate(tests):
        try:
            annotations[offset] = as_step(test, annotations[offset]) if isinstance(test, dict) else Annotation()
        except ValueError as error:
            raise builder.problem(offset, str(error)) from None


def _read(source: SuiteSource) -> Iterator[Suite]:
    """Yields the same suite after each block, and once more when it is whole."""
    path = source.tests
    header = read_header(path)

    def locate(position: int) -> str:
        return next(islice(source.places(), position, None), str(path))

    builder = SuiteBuilder(source, header or {}, locate)
    to_skip = 0 if header is None else 1
    not_sent, has_sequences = (header or {}).get("not_sent", []), (header or {}).get("sequences")
    is_annotated = not_sent or has_sequences
    builder.doubts += misspelt_keys(path, header or {})
    for first, chunk in _chunks(path):
        if is_annotated or not builder.add_lines_if_alike(chunk):
            lines = chunk.split(b"\n")
            tests = [_decode_line(line, path, n) for n, line in enumerate(lines, first) if line.strip()]
            if may_repeat_keys(chunk, tests):
                refuse_repeats(chunk, path, first)
            annotations = [_take_annotation(test, not_sent) for test in tests[to_skip:]] if is_annotated else []
            if has_sequences:
                _take_steps(builder, tests[to_skip:], annotations)
            builder.add(tests[to_skip:], annotations)
            to_skip = 0 if tests else to_skip
        # A sequence cannot start before all its steps are known.
        if not has_sequences:
            yield builder.suite
    yield builder.finish()
