"""Words and short literals from the source of the libraries under test. A bug may need one that no test has.

The source is not parsed. Whatever stands between quotes or slashes counts, in any language, since a wrong guess costs
only a few inputs. But inputs are stored, and the user's own checkout may hold passwords. So a file that Git ignores is
not read, nor a literal that follows a name such as `api_key`, nor a long run of letters and digits.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from testdriver.core.secrets import is_secret_name
from testdriver.explore.chance import Chance
from testdriver.suites.declared.origin import ask_git

_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".go", ".rs", ".java")
_NOT_THE_LIBRARY = re.compile(
    r"(?:^|[/_.-])(?:tests?|examples?|bin|cmd|cli|node_modules|settings|secrets?|credentials?)(?:[/_.-]|$)"
)
_MOST_CHARACTERS = 1_000_000
_LITERAL = re.compile(r"""(["'`/])((?:\\.|(?!\1)[^\\\n]){1,2000})\1""")
_NAME_BEFORE = re.compile(r"""(\w+)["'\])]*\s*(?::?=?|,|\|\||\?\?|\sor)\s*$""")
_LIKE_A_PASSWORD = re.compile(r"(?<!\w)(?=[^\W\d]*\d)(?=\d*[^\W\d])\w{8,}")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))")
_NAMED_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "0": "\0"}
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,16}(?![A-Za-z])")
_LONGEST_LITERAL = 12
_MOST_SPACES = 2
_NEIGHBOURS = 8


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return _NAMED_ESCAPES.get(escape[3], escape[3])
    code = int(escape[1] or escape[2], 16)
    return "" if 0xD800 <= code <= 0xDFFF else chr(code)


def pieces_in(source: str) -> Iterator[str]:
    """In order: each short literal, and the words and odd characters of longer ones, such as regular expressions."""
    for literal in _LITERAL.finditer(source):
        name = _NAME_BEFORE.search(source[max(0, literal.start() - 40) : literal.start()])
        text = _ESCAPE.sub(_unescaped, literal[2])
        if (name and is_secret_name(name[1])) or _LIKE_A_PASSWORD.search(text):
            continue
        if len(text) <= _LONGEST_LITERAL:
            yield text
        elif text.count(" ") <= _MOST_SPACES or "|" in text:
            # Anything with more spaces is a message or a comment.
            yield from _WORD.findall(literal[2])
            yield from (character for character in text if not character.isascii() or not character.isprintable())


def ignored_names(checkouts: Iterable[Path]) -> set[str]:
    """The names of the files that Git ignores there. What is read may be an installed copy, in another folder."""
    asking = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {path.rpartition("/")[2] for checkout in checkouts for path in ask_git(checkout, *asking).split("\0")}


def _source_in(folders: Iterable[Path], ignored: Collection[str]) -> str:
    parts: list[str] = []
    for folder in folders:
        for file in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
            is_code = file.suffix in _CODE_SUFFIXES and not _NOT_THE_LIBRARY.search(file.relative_to(folder).as_posix())
            if is_code and file.name not in ignored and sum(map(len, parts)) < _MOST_CHARACTERS:
                with suppress(OSError):
                    parts.append(file.read_text("utf-8", "ignore")[:_MOST_CHARACTERS])
    return "\n".join(parts)


def _around(pieces: Sequence[str], place: int) -> Sequence[str]:
    return pieces[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS + 1]


class Lexicon:
    """`sources` has the pieces of each library in the order of its source.

    A piece that only some of them have is drawn more often: between two releases, it is likely part of a change.
    """

    def __init__(self, sources: Sequence[Sequence[str]] = ()) -> None:
        self._pieces = list(dict.fromkeys(piece for pieces in sources for piece in pieces if piece))
        self._everywhere = set(self._pieces).intersection(*sources)
        self._uneven = [piece for piece in self._pieces if piece not in self._everywhere] or self._pieces
        self._places: dict[str, list[tuple[Sequence[str], int]]] = defaultdict(list)
        for pieces in sources:
            for place, piece in enumerate(pieces):
                self._places[piece].append((pieces, place))

    @classmethod
    def read(
        cls, libraries: Iterable[Sequence[Path]], hide: Callable[[str], str], ignored: Collection[str] = ()
    ) -> "Lexicon":
        """Each library is given by its folders. `hide` takes the secrets of the run out of a text."""
        return cls([list(pieces_in(hide(_source_in(folders, ignored)))) for folders in libraries if folders])

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def draw(self, chance: Chance) -> str:
        return chance.pick(chance.pick((self._pieces, self._uneven)))

    def __contains__(self, word: str) -> bool:
        return word in self._places

    def beside(self, word: str, chance: Chance) -> str:
        """A piece that stands near this one in a source, as `textarea` does near `script` in a list of tags."""
        return chance.pick(_around(*chance.pick(self._places[word])))

    def news_beside(self, word: str) -> list[str]:
        """The pieces near this one that only some of the sources have."""
        near = (piece for each in self._places.get(word, ()) for piece in _around(*each))
        return [piece for piece in dict.fromkeys(near) if piece not in self._everywhere]


NO_SOURCE = Lexicon()
