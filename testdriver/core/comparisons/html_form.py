"""Writes HTML in the normal form by which the CommonMark specification's runner compares it.

    <P  id=x CLASS="a">one\\n two&#33;<br />\\n</P>\\n    becomes    <p class="a" id="x">one two!<br></p>

No tree is built, so a missing or an added tag always shows. Names are put in lower case, attributes are sorted, and
references become characters. Outside `<pre>`, a run of white space becomes one space, and goes altogether next to the
tag of a block.

The counts that libraries publish rest on that runner's details, so these are kept: it knows only the entities of
HTML 4, and it strips a piece of text at both ends if the piece follows the end of a block. But text that the runner
loses counts here: a `<` which no `>` follows, and the content of a `<style>` or `<script>` that is never closed.
"""

import re
from html import escape
from html.entities import name2codepoint
from html.parser import HTMLParser
from typing import Literal

_BLOCKS = frozenset(
    """article aside blockquote body button canvas caption col colgroup dd div dl dt embed fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr iframe li map object ol output p pre progress script section style
    table tbody td textarea tfoot th thead tr ul video""".split()  # noqa: SIM905
)
_STAY_ESCAPED = {"<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&quot;"}
_WHITE_SPACE = re.compile(r"\s+")
_BEFORE_TAG = re.compile(r"(?=<)")
# Python's parser would lose the last `]` of such a section.
_CDATA = re.compile(r"(<!\[CDATA\[(?:(?!<!\[CDATA\[).)*?\]\]>)")


class _Writer(HTMLParser):
    def __init__(self) -> None:
        super().__init__(convert_charrefs=False)
        self.pieces: list[str] = []
        self._is_in_pre = False
        # The tag that was written last, unless something else has followed it.
        self._last_tag: tuple[Literal["start", "end"], str] | None = None

    def _write(self, piece: str) -> None:
        self.pieces.append(piece)
        self._last_tag = None

    def _drop_trailing_space(self) -> None:
        while self.pieces and not self.pieces[-1].rstrip():
            self.pieces.pop()
        if self.pieces:
            self.pieces[-1] = self.pieces[-1].rstrip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self._drop_trailing_space()
        if tag == "pre":
            self._is_in_pre = True
        in_order = sorted(attrs, key=lambda pair: (pair[0], pair[1] or ""))
        attributes = [name if value is None else f'{name}="{escape(value)}"' for name, value in in_order]
        self._write(f"<{' '.join([tag, *attributes])}>")
        self._last_tag = "start", tag

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self._last_tag = "end", tag

    def handle_endtag(self, tag: str) -> None:
        if tag == "pre":
            self._is_in_pre = False
        elif tag in _BLOCKS:
            self._drop_trailing_space()
        self._write(f"</{tag}>")
        self._last_tag = "end", tag

    def handle_data(self, data: str) -> None:
        side, tag = self._last_tag or (None, None)
        if tag == "br":
            data = data.lstrip("\n")
        if not self._is_in_pre:
            data = _WHITE_SPACE.sub(" ", data)
            if tag in _BLOCKS:
                data = data.lstrip() if side == "start" else data.strip()
        self._write(data)

    def _write_character(self, character: str) -> None:
        self._write(_STAY_ESCAPED.get(character, character))

    def handle_entityref(self, name: str) -> None:
        if name in name2codepoint:
            self._write_character(chr(name2codepoint[name]))
        else:
            self._write(f"&{name};")

    def handle_charref(self, name: str) -> None:
        try:
            self._write_character(chr(int(name[1:], 16) if name.startswith("x") else int(name)))
        except (ValueError, OverflowError):
            self._write(f"&#{name};")

    def handle_comment(self, data: str) -> None:
        self._write(f"<!--{data}-->")

    def handle_decl(self, decl: str) -> None:
        self._write(f"<!{decl}>")

    def unknown_decl(self, data: str) -> None:
        self._write(f"<!{data}>")

    def handle_pi(self, data: str) -> None:
        self._write(f"<?{data}>")

    def feed_with_cdata(self, markup: str) -> None:
        for place, piece in enumerate(_CDATA.split(markup)):
            if place % 2:
                self.pieces.append(piece)
            else:
                self._feed_past_broken_references(piece)

    def _feed_past_broken_references(self, markup: str) -> None:
        """The parser stops at a `&#` that no number follows. That is text, and the markup after it still counts."""
        for piece in _BEFORE_TAG.split(markup) if "&#" in markup else [markup]:
            if self.rawdata.startswith("&"):
                self.finish()
            self.feed(piece)

    def finish(self) -> None:
        """Writes what is unfinished, such as an open comment, as text. `close` would drop it on some Pythons."""
        if self.rawdata:
            self.handle_data(self.rawdata)
            self.rawdata = ""


def normal_html(text: str) -> str:
    writer = _Writer()
    try:
        writer.feed_with_cdata(text)
    except AssertionError:  # how Python's parser refuses a section such as `<![x]>`
        return text
    writer.finish()
    return "".join(writer.pieces)
