"""ICU's collationtest.txt: collators, their attributes, and chains of strings with the relation between them."""

import re
from pathlib import Path

from testdriver.authoring.importers.imported_tests import ImportedTests, fingerprint, slug
from testdriver.authoring.importers.textfiles import content_lines, read_source
from testdriver.core.errors import DataError

_ATTRIBUTES = ("strength", "alternate", "caseFirst", "caseLevel", "backwards", "numeric", "maxVariable", "reorder")
_ATTRIBUTE = re.compile(r"%\s*(\w+)\s*=?\s*(.*)")
_COLLATOR = re.compile(r"@\s*(?:root|(?P<rules>rules)|locale\s+(?P<locale>\S+))")
_COMPARISON = re.compile(r"(=|<[1-4ci]?)[ \t\u3000]+([^ \t\u3000]+)\u3000*")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|x\{([0-9a-fA-F]{1,8})\}|x([0-9a-fA-F]{1,2})|(.?))")
_CONTROLS = {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if (letter := escape[5]) is None:
            code_point = int(next(filter(None, escape.groups())), 16)
            if code_point <= 0x10FFFF:
                return chr(code_point)
        elif letter not in ("", "u", "U", "x"):
            return _CONTROLS.get(letter, letter)
        raise ValueError(f"a broken escape in '{text}'")

    # Two escapes may be the halves of one character.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class _Reader:
    def __init__(self, path: Path) -> None:
        self.imported = ImportedTests("collation", path)
        self._description = ""
        self._collator = {"locale": "root"}
        self._in_rules = False
        # None outside a `* compare` section.
        self._previous: str | None = None

    def read(self, line: str) -> None:
        if line[0] in "%*@":
            self._in_rules, self._previous = False, None
            self._directive(line)
        elif self._in_rules:
            self._collator["rules"] += line
        else:
            self._comparison(line)

    def _directive(self, line: str) -> None:
        if line.startswith("** test:"):
            self._description = line.removeprefix("** test:").strip()
        elif line.split() == ["*", "compare"]:
            self._previous = ""
        elif collator := _COLLATOR.fullmatch(line):
            self._in_rules = bool(collator["rules"])
            self._collator = {"rules": ""} if self._in_rules else {"locale": collator["locale"] or "root"}
        elif (attribute := _ATTRIBUTE.fullmatch(line)) and attribute[1] in _ATTRIBUTES:
            self._collator[attribute[1]] = " ".join(attribute[2].split())
            if attribute[2] == "default":
                del self._collator[attribute[1]]
        else:
            raise ValueError(f"unknown directive '{line}'")

    def _comparison(self, line: str) -> None:
        comparison = _COMPARISON.fullmatch(line)
        if self._previous is None or not comparison:
            raise ValueError("expected a relation and a string, such as '<1 a', after '* compare'")
        string = _unescape(comparison[2])
        self.imported.add(
            f"collationtest/{slug(self._description, 32)}/{fingerprint(self._collator, string)}",
            {
                "s1": self._previous,
                "s2": string,
                "compare_type": comparison[1],
                **self._collator,
                "test_description": self._description,
                "source_file": self.imported.path.name,
                "verify": True,
            },
        )
        self._previous = string


def read_icu_collation(path: Path) -> ImportedTests:
    reader = _Reader(path)
    for number, line in content_lines(read_source(path)):
        try:
            reader.read(line)
        except ValueError as error:
            raise DataError(path, str(error), number) from None
    return reader.imported
