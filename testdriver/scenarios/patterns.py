"""Java and JavaScript regular expressions, respelt for the `regex` package.

Where the two disagree Java wins, since Chorus matches every client's patterns in Java.

`_respell` goes through a pattern token by token. It rewrites the escapes that the package lacks or reads otherwise,
escapes what only the package would take for syntax, and adds up how large the pattern is with its repeats unrolled.
"""

import re

import regex

MATCH_SECONDS = 1.0
TOO_SLOW = f"took more than {MATCH_SECONDS:g} s to match"
MAX_PATTERN_CHARACTERS = 4096
# The package unrolls counted repeats while it compiles, where no time limit applies.
MAX_UNROLLED = 10_000

_TOKEN = re.compile(
    r"""\\Q.*?(?:\\E|\Z) | \\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w | \\[xu]\{\w+\} | \\[pP]\{[^}]*\} | \\k<\w+>
      | \\c[A-Za-z] | \\. | \(\?(?:R|[-+]?\d|&|P[>&])
      | \(\?[a-zA-Z]*(?:-[a-zA-Z]+)?[:)] | \{\d+(?:,\d*)?\} | \[\^? | .""",
    re.VERBOSE | re.DOTALL,
)
# Words at the start, but not a last letter that is optional, even by way of an empty comment or quote.
_LEADING_WORDS = re.compile(r"\^?(?:\.\*)?([\w ]+)(?![?*{]|\\Q|\(\?)")
_ASCII_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r" \t-\r"}
_SPACE_CLASSES = {"h": r"\t\p{Zs}\u180e", "v": r"\n-\r\x85\u2028\u2029"}
_POSIX = ("Lower", "Upper", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space")
_RESPELT = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", r"\e": r"\x1b"}


class BadPattern(Exception):
    pass


class StepPattern:
    def __init__(self, source: str) -> None:
        self.source = source
        # Starting the clock costs ten times as much as a match, and most patterns can be ruled out without it.
        leading = None if "|" in source else _LEADING_WORDS.match(source)
        self._required = leading[1] if leading else ""
        if len(source) > MAX_PATTERN_CHARACTERS:
            raise BadPattern(f"it is longer than {MAX_PATTERN_CHARACTERS:,} characters")
        try:
            # A set that never closes in Java's reading, such as `[[]` or `[^]`, is JavaScript's.
            respelt = _respell(source, java_sets=True) or _respell(source, java_sets=False)
            self._compiled = regex.compile(respelt or source, regex.VERSION1, cache_pattern=False)
        except (regex.error, ValueError, OverflowError, LookupError) as error:
            raise BadPattern(getattr(error, "msg", str(error))) from None
        except RecursionError:
            raise BadPattern("it is nested too deeply") from None

    def match(self, text: str) -> "regex.Match[str] | None":
        """Raises TimeoutError."""
        return self._compiled.fullmatch(text, timeout=MATCH_SECONDS) if self._required in text else None

    def search(self, text: str) -> "regex.Match[str] | None":
        """A match of any part of the text. Raises TimeoutError."""
        return self._compiled.search(text, timeout=MATCH_SECONDS)


def _escape(token: str, classes: dict[str, str]) -> str:
    letter, argument = token[1:2], token[3:-1]
    negation = "^" if letter.isupper() else ""
    if members := classes.get(letter.lower()):
        return f"[{negation}{members}]"
    if letter == "Q":
        return "".join(rf"\U{ord(character):08x}" for character in token[2:].removesuffix(r"\E"))
    if letter in ("x", "u") and token.endswith("}"):
        return rf"\U{int(argument, 16):08x}"
    if letter == "u" and len(token) > 2:
        return bytes.fromhex(token.replace(r"\u", "")).decode("utf-16-be")
    if letter in ("p", "P") and argument in _POSIX and "d" in classes:
        return rf"[{negation}[:{argument.lower()}:]&&\x00-\x7f]"
    if letter == "k" and argument:
        return f"(?P={argument})"
    if letter == "c" and len(token) > 2:
        return rf"\x{ord(token[2].upper()) ^ 64:02x}"
    return _RESPELT.get(token, token)


def _respell(source: str, java_sets: bool) -> str | None:
    """Return the pattern in the package's spelling, or None if a set is left open."""
    classes = _ASCII_CLASSES | _SPACE_CLASSES
    parts: list[str] = []
    open_sets = 0
    # The unrolled size of each open group, and of the item that a repeat would apply to.
    sizes, last = [0], 0
    for token in _TOKEN.findall(source):
        size = 1
        if token.startswith("\\"):
            size, token = len(token), _escape(token, classes)
        elif token.startswith("[") and (java_sets or not open_sets):
            open_sets += 1
        elif open_sets and token == "]" and parts[-1] in ("[", "[^"):
            if java_sets:
                token = r"\]"
            else:
                token, open_sets = "(?!)" if parts.pop() == "[" else "(?s:.)", 0
        elif open_sets and token == "]":
            open_sets -= 1
        elif open_sets:
            # Doubled, these would be set operators; `&&` is one in Java too.
            if token in "[^|~:" or (token == "-" and parts[-1] == "-"):
                token = "".join(f"\\{character}" for character in token)
        elif token.startswith("(?") and not token.endswith((")", ":")):
            # The package would recurse until its memory runs out.
            raise BadPattern("neither Java nor JavaScript has recursive patterns")
        elif token.startswith("("):
            if "U" in token.partition("-")[0]:
                classes, token = _SPACE_CLASSES, token.replace("U", "u")
            if not token.endswith(")"):
                sizes.append(0)
        elif token == ")" and len(sizes) > 1:
            size = sizes.pop()
        elif token in "{}":
            # Else `a{e}` would ask for approximate matching.
            token = f"\\{token}"
        elif token.startswith("{") or token == "+":
            size = last * (1 if token == "+" else max(1, int(token.strip("{}").split(",")[0])))
        parts.append(token)
        last = size
        sizes[-1] += size
        if sizes[-1] > MAX_UNROLLED:
            raise BadPattern(f"its repeats add up to more than {MAX_UNROLLED:,} items")
    return None if open_sets else "".join(parts)
