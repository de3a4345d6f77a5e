"""Reads XML without entities, DTDs or the network."""

import re
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from testdriver.core.errors import DataError
from testdriver.files.reading import read_bytes

Element: TypeAlias = etree._Element

# libxml2 refuses more than 256 levels, and a stream's messages are parsed inside one element of ours.
MAX_DEPTH = 255
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def safe_parser(huge: bool = False) -> etree.XMLParser:
    """A parser for one thread. `huge` lifts libxml2's limit of 10 MB for one text."""
    return etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
        huge_tree=huge,
    )


def syntax_problem(error: etree.XMLSyntaxError) -> str:
    """The parser's message without its line numbers, which count from the piece that it was given."""
    if "Excessive depth" in error.msg:
        return TOO_DEEP
    return re.sub(r",? line \d+(, column \d+)?", "", error.msg).strip()


def read_xml(path: Path, huge: bool = False) -> Element:
    """The root element of a file."""
    data = read_bytes(path)
    if data.lstrip().startswith(b"<?xml"):
        data = data.lstrip()
    try:
        return etree.fromstring(data, safe_parser(huge))
    except etree.XMLSyntaxError as error:
        raise DataError(path, f"invalid XML: {syntax_problem(error)}", error.lineno) from None
