"""The tables of the overview: one for each set of executors that share suites."""

from collections import defaultdict
from dataclasses import dataclass

from testdriver.record.order import by_implementation
from testdriver.record.reader import Record, Section
from testdriver.reports.leagues import leagues_of

# More columns than this do not fit a laptop's screen at their full width.
_MOST_WIDE_COLUMNS = 4


@dataclass(frozen=True)
class Matrix:
    """`cells` has the sections of each executor and type."""

    executors: list[str]
    types: list[str]
    cells: dict[tuple[str, str], list[Section]]

    @property
    def has_executors_down(self) -> bool:
        """Executors run down the page as on a site, unless many types would then run across it."""
        return len(self.types) <= max(_MOST_WIDE_COLUMNS, len(self.executors))

    @property
    def is_dense(self) -> bool:
        return len(self.types if self.has_executors_down else self.executors) > _MOST_WIDE_COLUMNS

    def of_executor(self, executor: str) -> list[Section]:
        return [section for test_type in self.types for section in self.cells[executor, test_type]]


def matrices(record: Record) -> list[Matrix]:
    cells: dict[tuple[str, str], list[Section]] = defaultdict(list)
    types_of: dict[str, set[str]] = defaultdict(set)
    for section in by_implementation(record.sections):
        cells[section.executor, section.type].append(section)
        types_of[section.executor].add(section.type)
    types = list(dict.fromkeys(section.type for section in record.sections))
    found = [
        Matrix([name for name, own in types_of.items() if own & league], [t for t in types if t in league], cells)
        for league in leagues_of(types_of.values())
    ]
    return sorted(found, key=lambda matrix: types.index(matrix.types[0]))
