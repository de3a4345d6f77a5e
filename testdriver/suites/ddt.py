"""DDT's file pairs: `{"tests": [...]}` and `{"verifications": [...]}`, joined on `label`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.results import MISSING
from testdriver.core.text import plural, show_value
from testdriver.files.reading import read_bytes
from testdriver.suites.ddt_document import Document
from testdriver.suites.misspelling import misspelt_keys
from testdriver.suites.packing.prepare import SuiteBuilder
from testdriver.suites.suite import Suite, SuiteSource

_KEPT_KEYS = ("description", "source", "icuVersion", "cldrVersion", "compare")
# collation_test.json, num_fmt_test_file.json, coll_test_shift.json
_DDT_NAME = re.compile(r"(?P<before>.*(?:_|^))tests?(?P<file>_file)?(?P<after>_\w+)?\.json")
_VERIFY_NAME = re.compile(r"(?P<before>.*(?:_|^))verify(?P<after>(?:_\w+)?\.json)")
# A larger file is named by its file name alone, which saves parsing it twice.
_PEEK_BYTES = 1 << 16
_TYPE_IN_TEXT = re.compile(r'"(?:test_type|Test [Ss]cenario)"\s*:\s*"([^\s"]+)"')
_KEY_OF_DDT = re.compile(rb'"(tests"\s*:\s*\[|(test_type|Test [Ss]cenario)"\s*:)')


def declared_type(path: Path) -> str | None:
    header = Document(path, "tests").header
    names = (header.get(key) for key in ("test_type", "Test scenario", "Test Scenario"))
    return next((name for name in names if isinstance(name, str) and len(name.split()) == 1), None)


def claims(path: Path) -> bool:
    return bool(_DDT_NAME.fullmatch(path.name))


def _verify_file(tests: Path) -> Path | None:
    name = _DDT_NAME.fullmatch(tests.name)
    before, after = (name["before"], name["after"] or "") if name else (f"{tests.stem}_", "")
    candidates = (tests.with_name(f"{before}verify{file}{after}.json") for file in ("_file", ""))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def is_evident(path: Path) -> bool:
    """Whether more than its name makes a file one of DDT's, broken or not. Many suites have an `a_test.json`."""
    return bool(_verify_file(path) or _KEY_OF_DDT.search(read_bytes(path)))


def test_file_name(verify_name: str) -> str | None:
    """The name of the test file that goes with a verify file. None if the name is not that of a verify file."""
    name = _VERIFY_NAME.fullmatch(verify_name)
    return f"{name['before']}test{name['after']}" if name else None


def type_in_name(test_name: str) -> str:
    name = _DDT_NAME.fullmatch(test_name)
    return name["before"].rstrip("_") + (name["after"] or "") if name else ""


@dataclass(frozen=True)
class DdtSource(SuiteSource):
    """A file of tests, and the file of their `expectations` if there is one."""

    expectations: Path | None = None

    def files(self) -> list[Path]:
        return [self.tests, self.expectations] if self.expectations else [self.tests]

    def read(self) -> Iterator[Suite]:
        return _read(self)

    def places(self) -> Iterator[str]:
        return repeat(str(self.tests))


def source_of(path: Path) -> DdtSource:
    from_name = type_in_name(path.name)
    declared, is_guessed = None, False
    if not from_name:
        declared = declared_type(path)
    elif path.stat().st_size <= _PEEK_BYTES:
        try:
            declared = declared_type(path)
        except DataError:
            # A malformed file stops a run of its own type, and not those of the other types in its folder.
            found = _TYPE_IN_TEXT.search(read_bytes(path).decode(errors="replace"))
            declared, is_guessed = found[1] if found else None, not found
    return DdtSource(declared or from_name or path.stem, path, _verify_file(path), type_is_guessed=is_guessed)


class _Verifications:
    """The entries of a verify file. It is read only as far as the tests need.

    Both files mostly have the same order, and then the next entries in line are those of the next tests. Entries that
    come out of turn wait under their labels.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._document = Document(path, "verifications")
        self._unread = self._blocks()
        self._next_labels: list[str] = []
        self._next_entries: list[dict[str, Any]] = []
        self._waiting: dict[str, dict[str, Any]] = {}
        self.header = self._document.header
        self.doubts: list[Doubt] = []

    def _blocks(self) -> Iterator[tuple[list[str], list[Any]]]:
        before = 0
        for entries in map(self._document.decode, self._document.pieces()):
            labels = _labels_of(entries)
            if set(map(type, labels)) != {str}:
                number = next(n for n, label in enumerate(labels, before + 1) if type(label) is not str)
                raise DataError(self._path, f"verification number {number} has no label, or one that is not a string")
            before += len(labels)
            yield labels, entries

    def _read_more(self) -> bool:
        labels, entries = next(self._unread, ([], []))
        self._next_labels += labels
        self._next_entries += entries
        return bool(labels)

    def _let_more_wait(self) -> bool:
        if not (self._next_labels or self._read_more()):
            return False
        expected_size = len(self._waiting) + len(self._next_labels)
        self._waiting.update(zip(self._next_labels, self._next_entries, strict=True))
        self._next_labels, self._next_entries = [], []
        if len(self._waiting) < expected_size:
            self._refuse_repeats()
        return True

    def _refuse_repeats(self) -> None:
        """Reads the file again, to see if it has one of the waiting labels twice."""
        seen = set()
        for number, label in enumerate((label for labels, _ in self._blocks() for label in labels), 1):
            if label in seen:
                raise DataError(self._path, f"duplicate label {show_value(label)} in verification number {number}")
            if label in self._waiting:
                seen.add(label)

    def _entries_for(self, labels: list[Any]) -> list[Any]:
        """Each label's entry, or None. They stay until `_drop`."""
        while not self._waiting and len(self._next_labels) < len(labels) and self._read_more():
            pass
        if not self._waiting and self._next_labels[: len(labels)] == labels:
            return self._next_entries[: len(labels)]
        # The builder says what is wrong with a test whose label is no text.
        labels = [label if type(label) is str else None for label in labels]
        for label in labels:
            while label not in self._waiting and self._let_more_wait():
                pass
        return list(map(self._waiting.get, labels))

    def _drop(self, labels: list[Any]) -> None:
        if not self._waiting:
            del self._next_labels[: len(labels)], self._next_entries[: len(labels)]
            return
        for label in labels:
            if type(label) is str:
                self._waiting.pop(label, None)

    def add_to(self, tests: list[Any]) -> None:
        """Gives each test the `verify` and `compare` of its entry, if it has one."""
        labels = _labels_of(tests)
        for test, entry in zip(tests, self._entries_for(labels), strict=True):
            if entry is None:
                continue
            test["verify"] = entry.get("verify", MISSING)
            if "compare" in entry:
                test["compare"] = entry["compare"]
            elif len(entry) > 2 and not self.doubts:
                self.doubts += misspelt_keys(f"{self._path}: test {show_value(test['label'])}", entry, ("compare",))
        self._drop(labels)

    def take_if_plain(self, labels: list[str]) -> list[Any] | None:
        """The tests' expectations, if each has an entry with just a label and a `verify`."""
        entries = self._entries_for(labels)
        try:
            expectations = list(map(itemgetter("verify"), entries))
        except (KeyError, TypeError):
            return None
        if sum(map(len, entries)) > 2 * len(entries):
            return None
        self._drop(labels)
        return expectations

    def left_over(self) -> list[str]:
        """The labels that no test took."""
        while self._let_more_wait():
            pass
        if self._waiting:
            self._refuse_repeats()
        return list(self._waiting)


def _labels_of(items: list[Any]) -> list[Any]:
    """None for an item that has none."""
    try:
        return list(map(itemgetter("label"), items))
    except (KeyError, TypeError):
        return [item.get("label") if type(item) is dict else None for item in items]


def _read(source: DdtSource) -> Iterator[Suite]:
    """Yields the same suite after each block, and once more when it is whole."""
    verifications = _Verifications(source.expectations) if source.expectations else None
    document = Document(source.tests, "tests")
    header = document.header | (verifications.header if verifications else {})
    about = {key: header[key] for key in _KEPT_KEYS if key in header}
    builder = SuiteBuilder(source, about, lambda position: f"{source.tests}: test number {position + 1}")
    for piece in document.pieces():
        took_shortcut = (
            verifications and type(piece) is bytes and builder.add_list_if_alike(piece, verifications.take_if_plain)
        )
        if not took_shortcut:
            tests = document.decode(piece)
            if verifications:
                verifications.add_to(tests)
            builder.add(tests)
        yield builder.suite
    expected = verifications.left_over() if verifications else []
    builder.doubts += misspelt_keys(source.tests, header, ("compare",))
    builder.doubts += verifications.doubts if verifications else []
    if expected:
        cause = f"it has {plural(len(expected), 'expectation')} without a test, such as {show_value(expected[0])}"
        remedy = f"Add the tests to {source.tests.name}, or take their expectations out."
        builder.doubts.append(Doubt(str(source.expectations), cause, remedy))
        info = builder.suite.info
        builder.suite.info = info.changed(other=info.other | {"expectations_without_test": len(expected)})
    suite = builder.finish()
    if suite.unverifiable:
        suite.unverifiable += f" in {source.expectations}" if source.expectations else ", and no verify file was found"
    yield suite
