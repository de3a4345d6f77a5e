"""The table of readers. Each is named by the usual suffix of its files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.plugins import Table
from testdriver.files.reading import NotUtf8, open_data
from testdriver.suites.archives import ARCHIVE_NEEDS_CASES, ARCHIVES
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.suite import digest_of
from testdriver.suites.table import SuiteTable

READERS = Table(
    "testdriver.readers",
    Reader,
    {
        "json": f"{__package__}.json_documents:Json",
        **dict.fromkeys(("jsonl", "ndjson"), f"{__package__}.json_documents:JsonLines"),
        **dict.fromkeys(("yaml", "yml"), f"{__package__}.yaml_documents:Yaml"),
        "xml": f"{__package__}.xml_documents:Xml",
        "toml": f"{__package__}.toml_documents:Toml",
        **dict.fromkeys(("csv", "tsv"), f"{__package__}.spreadsheet:Csv"),
        **dict.fromkeys(("sqllogictest", "slt"), f"{__package__}.sqllogictest:SqlLogicTest"),
    },
)
# How workbooks start: as a zip archive (.xlsx, .ods), or as a compound file (.xls).
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def refuse_workbook(path: Path) -> None:
    """For a file that could not be read: says so if that is because it is a workbook, whatever it is called."""
    with open_data(path) as file:
        if file.read(4) in _WORKBOOK_STARTS and format_of(path) != "zip":
            raise DataError(path, "the file is a workbook, and no text", hint="Save its sheet of tests as CSV UTF-8.")


def reader_for(path: Path, table: SuiteTable) -> Reader:
    if table.pattern:
        from testdriver.suites.readers.pattern import Pattern

        return Pattern()
    if (name := table.format or format_of(path)) in READERS:
        return READERS[name]()
    if not table.format and (table.separator or table.header is not None):
        return READERS["csv"]()
    if name in ARCHIVES:
        raise DataError(path, "an archive holds a tree of files, and no records", hint=ARCHIVE_NEEDS_CASES)
    if not table.format:
        refuse_workbook(path)
    problem = f"there is no `format` '{name}'" if table.format else "its name does not tell its format"
    hint = f"Set `format` in the suite's table to one of {', '.join(READERS.names())}. Other text needs a `pattern`."
    raise DataError(path, problem, hint=hint)


def plugin_digest(reader: type[Reader]) -> bytes:
    """Empty for a reader of ours, which the version of testdriver stands for."""
    file = getattr(sys.modules[reader.__module__], "__file__", None)
    return digest_of([Path(file)]).encode() if file and not reader.__module__.startswith("testdriver.") else b""


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    """For the time in which a file's documents are read and used, since a reader may decode them late."""
    try:
        yield
    except (ValueError, DataError) as error:
        refuse_workbook(path)
        if isinstance(error, NotUtf8):
            error.hint = 'Save it as UTF-8, or say in the suite\'s table what it is, such as encoding = "cp1252".'
        raise error if isinstance(error, DataError) else DataError(path, str(error)) from None


def documents_of(path: Path, reader: Reader, table: SuiteTable, doubts: list[Doubt]) -> Iterator[Document]:
    """Adds what the reader doubts to `doubts`."""
    for found in reader.read(path, table):
        if isinstance(found, Doubt):
            doubts.append(found)
        else:
            yield found
