"""Chorus's dialect of Gherkin, read line by line.

Any first word makes a step, so only headings give structure. The one place for free text is the description, between
`Feature:` and the first heading. A step that strays there would never run, so the parser refuses the lines that can
only be steps, and keeps those that might be. The interpreter raises a doubt if a pattern matches one of them.
"""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.core.text import plural, shorten
from testdriver.scenarios.comments import Piece, split_line
from testdriver.scenarios.model import DIRECTIVE, HANDLERS, Step, Tell
from testdriver.scenarios.tags import read_tags

BACKGROUND, START, END, MACRO = "Background", "Feature-Start", "Feature-End", "Step-Macro"
SCENARIO, OUTLINE = "Scenario", "Scenario Outline"
_BLOCKS = (BACKGROUND, START, END, MACRO, SCENARIO, OUTLINE)
_PREAMBLE = ("Uses", "Configurations", "Feature")
_HEADINGS = {heading.lower(): heading for heading in (*_PREAMBLE, *_BLOCKS, "Examples")}
_GHERKIN_ONLY = {"Rule": "", "Example": SCENARIO, "Scenarios": "Examples", "Scenario Template": OUTLINE}
_LEFT_OUT = ("Remoting", "SQL")
_HEADING = re.compile(r"([^\W\d_](?:[^\W\d_]|[ -]){2,20}):\s*(.*)")
_FIRST_KEYWORDS = ("Given", "When", "Then", "Check")
# Real features start their prose with `When` and `Check`, so those alone prove nothing.
_SURE_KEYWORDS = ("Given", "Then")
_USUAL_KEYWORDS = {"given", "when", "then", "and", "but", "check", "verify", "ensure", "assert", "expect", "*"}
NO_HEADING_HINT = "Put `Scenario:` or `Background:` above a step. If this is description, put `# ` before it."


@dataclass(frozen=True)
class Example:
    """A row of an outline's table. `cells` are by column."""

    cells: dict[str, str]
    tags: tuple[str, ...]


@dataclass
class Block:
    """A heading and what stands under it."""

    kind: str
    name: str
    path: Path
    line: int
    tags: tuple[str, ...] = ()
    steps: list[Step] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)


@dataclass
class Document:
    """One parsed file. `name` is None if it has no `Feature:`. `description` has each line of that as a step."""

    path: Path
    name: str | None = None
    tags: tuple[str, ...] = ()
    handlers: set[str] = field(default_factory=set)
    configurations: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    description: list[Step] = field(default_factory=list)

    def step_like(self) -> list[Step]:
        """Return the lines of description whose first word is a usual one for a step, or starts one in this file."""
        keywords = _USUAL_KEYWORDS | {step.keyword.lower() for block in self.blocks for step in block.steps}
        return [line for line in self.description if line.keyword.lower() in keywords]

    def all(self, *kinds: str) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]


def parse(text: str, path: Path, tell: Tell) -> Document:
    parser = _Parser(path, tell)
    for line in text.split("\n"):
        parser.read(line)
    return parser.finish()


class _Parser:
    def __init__(self, path: Path, tell: Tell) -> None:
        self._document = Document(path)
        self._tell = tell
        self._line = 0
        self._tags: tuple[str, ...] = ()
        self._tags_line = 0
        self._directives: list[Step] = []
        # None outside `Examples:`, and empty until its first row.
        self._columns: list[str] | None = None

    def read(self, line: str) -> None:
        self._line += 1
        own, *directives = split_line(line)
        text = own.text
        heading = self._as_heading(text)
        if heading and heading[0] == MACRO:
            # A pattern that was cut short would match steps that it was not written for.
            heading = MACRO, (heading[1] + own.remark).strip()
        if text and not heading and not text.startswith("@"):
            self._refuse_loose_ends()
        for directive in directives:
            self._directives.append(Step(DIRECTIVE, directive.text, self._document.path, self._line, directive.remark))
        if heading:
            self._open(*heading)
        elif text.startswith("@"):
            self._read_tags(text)
        elif text.startswith("|"):
            self._read_row(text)
        elif text:
            self._read_step(own)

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
            self._tell(f"{self._document.path}:{self._line}: {problem}")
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
            hint = "Move them to `Feature:` or to a scenario."
            raise self._error(f"`{kind}:` cannot have tags", hint, self._tags_line)
        document.blocks.append(Block(kind, name, document.path, self._line, self._tags, self._directives))
        self._tags, self._directives, self._columns = (), [], None

    def _read_tags(self, text: str) -> None:
        self._tags += read_tags(text, self._document.path, self._line)
        self._tags_line = self._line

    def _read_row(self, text: str) -> None:
        if self._columns is None:
            if self._is_in_description():
                return
            raise self._error("data tables are not supported", "A table can only follow `Examples:`.")
        if not text.endswith("|"):
            raise self._error("the row does not end with |")
        cells = [cell.strip() for cell in text[1:-1].split("|")]
        if not self._columns:
            if len(set(cells)) < len(cells):
                raise self._error("two columns have the same name")
            self._columns = cells
        elif len(cells) != len(self._columns):
            problem = f"the row has {plural(len(cells), 'cell')}, and the table {plural(len(self._columns), 'column')}"
            raise self._error(problem)
        else:
            row = dict(zip(self._columns, cells, strict=True))
            written = [cell for column, cell in row.items() if column.lower() == "chorustags"]
            tags = read_tags(" ".join(written), self._document.path, self._line)
            self._document.blocks[-1].examples.append(Example(row, tags))

    def _read_step(self, piece: Piece) -> None:
        text, path = piece.text, self._document.path
        keyword, *rest = text.split(maxsplit=1)
        step = Step(keyword, "".join(rest), path, self._line, piece.remark)
        if self._is_in_description():
            self._read_description(step)
            return
        if not self._document.blocks:
            wanted = "`Step-Macro:`" if path.suffix == ".stepmacro" else "`Uses:` or `Feature:`"
            raise self._error(f"expected {wanted}, found '{shorten(text, 80)}'", "Headings are in English only.")
        if text.startswith(('"""', "```")):
            raise self._error("doc strings are not supported")
        if self._columns is not None:
            raise self._error("a step cannot follow `Examples:`")
        self._document.blocks[-1].steps += [*self._directives, step]
        self._directives = []

    def _read_description(self, line: Step) -> None:
        """Keep a line of description, unless it is plainly a step whose heading is missing or misspelt."""
        description = self._document.description
        previous = description[-1] if description else None
        if previous and previous.keyword in _BLOCKS and line.keyword in (*_FIRST_KEYWORDS, "*"):
            raise self._error("a heading needs a colon", f"Did you mean `{previous.keyword}:`?", previous.line)
        if previous and previous.keyword in _FIRST_KEYWORDS and line.keyword in (*_FIRST_KEYWORDS, "And", "But"):
            raise self._error("these steps have no heading, and would not run", NO_HEADING_HINT, previous.line)
        if line.keyword in _SURE_KEYWORDS:
            raise self._error("this step has no heading, and would not run", NO_HEADING_HINT)
        description.append(line)

    def _is_in_description(self) -> bool:
        if self._document.name is None or self._document.blocks:
            return False
        self._refuse_loose_ends()
        return True
