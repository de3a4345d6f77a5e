"""Chorus's dialect of Gherkin, read line by line.

Any first word makes a step, so only headings give structure. Every line is either used or refused.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.core.possessive import any_number_of
from testdriver.core.text import plural, shorten
from testdriver.scenarios.model import DIRECTIVE, HANDLERS, Step

BACKGROUND, START, END, MACRO = "Background", "Feature-Start", "Feature-End", "Step-Macro"
SCENARIO, OUTLINE = "Scenario", "Scenario Outline"
_BLOCKS = (BACKGROUND, START, END, MACRO, SCENARIO, OUTLINE)
_PREAMBLE = ("Uses", "Configurations", "Feature")
_HEADINGS = {heading.lower(): heading for heading in (*_PREAMBLE, *_BLOCKS, "Examples")}
_GHERKIN_ONLY = {"Rule": "", "Example": SCENARIO, "Scenarios": "Examples", "Scenario Template": OUTLINE}
_LEFT_OUT = ("Remoting", "SQL")
_COMMENT_HINT = "A # starts a comment, even inside a row."
_HEADING = re.compile(r"([^\W\d_](?:[^\W\d_]|[ -]){2,20}):\s*(.*)")
_IN_DOUBLE_QUOTES = any_number_of(r'[^"\\]|\\.')
# An apostrophe inside a word neither opens nor closes a quoted text.
_IN_SINGLE_QUOTES = any_number_of(r"[^']|(?<=\w)'(?=\w)")
_QUOTED = re.compile(rf"""(?<!\\)"{_IN_DOUBLE_QUOTES}"|(?<!\w)'{_IN_SINGLE_QUOTES}'|`[^`]*+`|“[^“”]*+”""")
_FIRST_KEYWORDS = ("Given", "When", "Then", "Check")


@dataclass
class Block:
    """A heading and what stands under it. Each row of `examples` maps columns to cells."""

    kind: str
    name: str
    path: Path
    line: int
    tags: tuple[str, ...] = ()
    steps: list[Step] = field(default_factory=list)
    examples: list[dict[str, str]] = field(default_factory=list)


@dataclass
class Document:
    """`name` is None in a file without `Feature:`."""

    path: Path
    name: str | None = None
    tags: tuple[str, ...] = ()
    handlers: set[str] = field(default_factory=set)
    configurations: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def all(self, *kinds: str) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]


def parse(text: str, path: Path, warn: Callable[[str], None]) -> Document:
    parser = _Parser(path, warn)
    for line in text.split("\n"):
        parser.read(line)
    return parser.finish()


def _what_is_cut(line: str) -> str | None:
    """The quoted text or the word in whose midst the line's first # stands, if there is one."""
    position = line.find("#")
    if position < 0:
        return None
    for quoted in _QUOTED.finditer(line):
        if quoted.start() < position < quoted.end():
            return quoted[0]
    before, after = line[:position], line[position + 1 :]
    if before[-1:].strip() and after[:1].strip() not in ("", "!"):
        return f"{before.split()[-1]}#{after.split()[0]}"
    return None


class _Parser:
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._document = Document(path)
        self._warn = warn
        self._line = 0
        self._tags: tuple[str, ...] = ()
        self._tags_line = 0
        self._directives: list[Step] = []
        # The first word and the number of the latest line of description.
        self._described = ("", 0)
        # None outside `Examples:`, and empty until its first row.
        self._columns: list[str] | None = None

    def read(self, line: str) -> None:
        self._line += 1
        text, *remarks = line.split("#")
        text = text.strip()
        directives = []
        for remark in remarks:
            if not remark.startswith("!"):
                break
            directives.append(Step(DIRECTIVE, remark[1:].strip(), self._document.path, self._line))
        heading = self._as_heading(text)
        if heading or self._document.blocks or directives or text.startswith("@"):
            self._warn_of_cuts(line)
        if text and not heading and not text.startswith("@"):
            self._refuse_loose_ends()
        self._directives += directives
        if heading:
            self._open(*heading)
        elif text.startswith("@"):
            self._read_tags(text)
        elif text.startswith("|"):
            self._read_row(text)
        elif text:
            self._read_step(text)

    def finish(self) -> Document:
        self._refuse_loose_ends()
        for block in self._document.blocks:
            if block.kind == OUTLINE and not block.examples:
                raise self._error("this outline has no `Examples:` table with rows", line=block.line)
            if block.kind == MACRO and not block.steps:
                raise self._error("this macro has no steps", line=block.line)
        return self._document

    def _error(self, problem: str, hint: str = "", line: int = 0) -> DataError:
        return DataError(self._document.path, problem, line or self._line, hint)

    def _warn_of_cuts(self, line: str) -> None:
        """Steps that set "#111" and check "#222" would both be left with `"`, and agree."""
        # Each directive is a step of its own, which a further # can cut.
        while not (cut := _what_is_cut(line)):
            line = line.partition("#")[2]
            if not line.startswith("!"):
                return
            line = line[1:]
        self._warn(f"{self._document.path}:{self._line}: a comment starts at the # in {shorten(cut, 80)}, and cuts it")

    def _as_heading(self, text: str) -> tuple[str, str] | None:
        if not (match := _HEADING.match(text)):
            return None
        word = OUTLINE if match[1] == "Scenario-Outline" else match[1]
        if word in _HEADINGS.values():
            return word, match[2]
        if word in _GHERKIN_ONLY:
            instead = _GHERKIN_ONLY[word]
            raise self._error(f"`{word}:` is not supported", instead and f"Write `{instead}:`.")
        # A misspelt heading would turn the steps below it into description, or into another scenario's.
        spelling = word.strip().lower()
        close = get_close_matches(spelling, [kind.lower() for kind in _BLOCKS], 1, 0.85)
        if meant := _HEADINGS.get(close[0] if close else spelling):
            raise self._error(f"unknown heading `{word}:`", f"Did you mean `{meant}:`?")
        return None

    def _refuse_loose_ends(self) -> None:
        if self._directives:
            problem = "a directive must follow a step on its line, or stand before a heading such as `Scenario:`"
            raise self._error(problem, line=self._directives[0].line)
        if self._tags:
            raise self._error("tags must stand before `Feature:`, `Scenario:` or an outline", line=self._tags_line)

    def _open(self, kind: str, name: str) -> None:
        if kind in _PREAMBLE:
            self._read_preamble(kind, name)
        elif kind == "Examples":
            self._refuse_loose_ends()
            if not self._document.blocks or self._document.blocks[-1].kind != OUTLINE:
                raise self._error("`Examples:` needs a `Scenario Outline:` above it")
            self._columns = []
        else:
            self._open_block(kind, name)

    def _read_preamble(self, kind: str, text: str) -> None:
        document = self._document
        if document.name is not None:
            raise self._error("a file holds one feature" if kind == "Feature" else f"`{kind}:` goes before `Feature:`")
        if kind == "Feature":
            document.name, document.tags, self._tags = text or document.path.stem, self._tags, ()
            self._refuse_loose_ends()
        elif kind == "Configurations":
            document.configurations += filter(None, map(str.strip, text.split(",")))
        else:
            self._read_handler(text)

    def _read_handler(self, name: str) -> None:
        """A name that is not built in is taken to be published by a client."""
        if name in _LEFT_OUT:
            raise self._error(f"the handler '{name}' is not supported", "Publish its steps from a WebSocket client.")
        if not name or "," in name:
            raise self._error("`Uses:` names one handler on each line")
        if name not in HANDLERS and (close := get_close_matches(name.title(), HANDLERS, 1, 0.8)):
            problem = f"the handler '{name}' is taken to be published by a client. Did you mean '{close[0]}'?"
            self._warn(f"{self._document.path}:{self._line}: {problem}")
        self._document.handlers.add(name)

    def _open_block(self, kind: str, name: str) -> None:
        document = self._document
        if kind != MACRO and document.name is None:
            raise self._error(f"`{kind}:` needs a `Feature:` line above it")
        if kind in (BACKGROUND, START, END) and (earlier := document.all(kind)):
            raise self._error(f"there is a `{kind}:` already, on line {earlier[0].line}")
        if kind == BACKGROUND and document.all(SCENARIO, OUTLINE):
            raise self._error("`Background:` goes before the first scenario")
        if self._tags and kind not in (SCENARIO, OUTLINE):
            self._warn(f"{document.path}:{self._tags_line}: tags have no effect on `{kind}:`")
        document.blocks.append(Block(kind, name, document.path, self._line, self._tags, self._directives))
        self._tags, self._directives, self._columns = (), [], None

    def _read_tags(self, text: str) -> None:
        if self._tags:
            self._warn(f"{self._document.path}:{self._tags_line}: only the last line of tags counts; join the lines")
        self._tags, self._tags_line = tuple(text.split()), self._line
        for tag in self._tags:
            if not tag.startswith("@"):
                raise self._error(f"the tag '{shorten(tag, 80)}' does not start with @")

    def _read_row(self, text: str) -> None:
        if self._columns is None:
            if self._is_in_description():
                return
            raise self._error("data tables are not supported", "A table can only follow `Examples:`.")
        if not text.endswith("|"):
            raise self._error("the row does not end with |", _COMMENT_HINT)
        cells = [cell.strip() for cell in text[1:-1].split("|")]
        if not self._columns:
            if len(set(cells)) < len(cells):
                raise self._error("two columns have the same name")
            self._columns = cells
        elif len(cells) != len(self._columns):
            problem = f"the row has {plural(len(cells), 'cell')}, and the table {plural(len(self._columns), 'column')}"
            raise self._error(problem, _COMMENT_HINT)
        else:
            self._document.blocks[-1].examples.append(dict(zip(self._columns, cells, strict=True)))

    def _read_step(self, text: str) -> None:
        if self._is_in_description():
            self._check_description(text)
            return
        if not self._document.blocks:
            wanted = "`Step-Macro:`" if self._document.path.suffix == ".stepmacro" else "`Uses:` or `Feature:`"
            raise self._error(f"expected {wanted}, found '{shorten(text, 80)}'", "Headings are in English only.")
        if text.startswith(('"""', "```")):
            raise self._error("doc strings are not supported")
        if self._columns is not None:
            raise self._error("a step cannot follow `Examples:`")
        keyword, *rest = text.split(maxsplit=1)
        step = Step(keyword, "".join(rest), self._document.path, self._line)
        self._document.blocks[-1].steps += [*self._directives, step]
        self._directives = []

    def _check_description(self, text: str) -> None:
        """Steps whose heading is missing or not understood would pass for description. Prose can start like one."""
        word, (previous, line) = text.split()[0], self._described
        if previous in _BLOCKS and word in (*_FIRST_KEYWORDS, "*"):
            raise self._error("a heading needs a colon", f"Did you mean `{previous}:`?", line)
        if previous in _FIRST_KEYWORDS and word in (*_FIRST_KEYWORDS, "And", "But"):
            hint = "Put `Scenario:` or `Background:` above them, or # before them if they are description."
            raise self._error("these steps have no heading, and would not run", hint, line)
        if word in _FIRST_KEYWORDS:
            self._warn(
                f"{self._document.path}:{self._line}: this line has no heading, so it is description, not a step"
            )
        self._described = word, self._line

    def _is_in_description(self) -> bool:
        if self._document.name is None or self._document.blocks:
            return False
        self._refuse_loose_ends()
        return True
