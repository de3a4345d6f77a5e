"""Finds private texts in whatever spelling a program gave them back, and puts their stand-ins in their place.

Every variable gets a stand-in, but only those that `core/secrets.py` picks are searched for. No list of spellings is
complete, so a value that looks like a key is also found by its letters and digits alone, whatever escapes stand
between them and in either case. That gives `«$TOKEN:respelt»`, which has no way back.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple
from urllib.parse import quote

from testdriver.core.secrets import (
    can_be_searched_for,
    is_secret_name,
    is_sought_in_answers,
    keylike_words,
)
from testdriver.core.stand_ins import SHORTEST_PART, STAND_IN, spellings, variable_of

_LONGEST_WORD = 11
# Longer values, such as private keys, are found line by line.
_LONGEST_RESPELT = 200
_CUT_MARKS = ("…", "...")
_PLAIN_RUNS = re.compile("([A-Za-z0-9]+)")
_ESCAPE = r"(?:\\u[0-9a-f]{4}|\\x[0-9a-f]{2}|\\[0-7]{3}|\\[nrt]|%(?:25)?[0-9a-f]{2}|&#?\w{1,8};|[^A-Za-z0-9«»])"
_MOST_ESCAPES_OF_A_CHARACTER = 8
_SAME_IN_JSON = re.compile(r"[ !#-\[\]-~]*")


class Sought(NamedTuple):
    """A text to hide. JSON that holds it, or one end of it, has one of the `signs`."""

    text: str
    stand_in: str
    pattern: str
    signs: tuple[bytes, ...]
    may_be_cut: bool = False
    is_respelt: bool = False
    only_in_answers: bool = False


def _sign(text: str) -> bytes:
    longest: str = max(_SAME_IN_JSON.findall(text), key=len)
    return longest.encode()


def names_of_folder(path: str) -> list[str]:
    """A shell keeps the path by which it came to a folder, with any links in it, and passes that on."""
    typed = os.environ.get("PWD", path)
    return [path, typed] if typed != path and os.path.realpath(typed) == path else [path]


def sought_folder(path: str, stand_in: str) -> Iterator[Sought]:
    """A folder at the top, such as /app, tells nothing, and looks like too much else."""
    if len(re.findall(r"[^/\\:]+", os.path.splitdrive(path)[1])) > 1:
        forward = path.replace("\\", "/")
        escaped = path.replace("\\", "\\\\"), forward.replace("/", "\\/"), quote(os.fsencode(forward), "/:")
        for text in dict.fromkeys([path, forward, *escaped]):
            yield Sought(text, stand_in, re.escape(text) + r"(?![\w-]|\.\w)", (_sign(text),))


def _sought_value(value: str, stand_in: str) -> Iterator[Sought]:
    endings = {text: ending for ending, text in reversed(spellings(value).items())}
    for text, ending in endings.items():
        own = f"{stand_in[:-1]}{ending}»"
        if len(text) <= _LONGEST_WORD and (text.isalpha() or text.isdigit()):
            alike = r"[^\W\d_]" if text.isalpha() else r"\d"
            yield Sought(text, own, f"(?<!{alike}){text}(?!{alike})", (_sign(text),))
        elif len(text) > SHORTEST_PART and not ending:
            yield Sought(text, own, "", (_sign(text[:SHORTEST_PART]), _sign(text[-SHORTEST_PART:])), may_be_cut=True)
        else:
            yield Sought(text, own, "", (_sign(text),))


def _sought_respelt(value: str, stand_in: str) -> Iterator[Sought]:
    # Runs of letters and digits are at the odd places, and what stands around them is at the even ones.
    pieces = _PLAIN_RUNS.split(value)
    plain = "".join(pieces[1::2])
    looks_like_key = is_secret_name(variable_of(stand_in)) or not (plain.isalpha() or plain.isdigit())
    if len(plain) >= SHORTEST_PART and looks_like_key and not value.isalpha() and len(value) <= _LONGEST_RESPELT:
        gaps = [f"{_ESCAPE}{{1,{len(gap) * _MOST_ESCAPES_OF_A_CHARACTER}}}?" for gap in pieces[2:-1:2]]
        pattern = "".join(run + gap for run, gap in zip(pieces[1::2], [*gaps, ""], strict=True))
        longest = max(pieces[1::2], key=len).encode()
        signs = tuple(dict.fromkeys([longest, longest.lower(), longest.upper()]))
        yield Sought(value, f"{stand_in[:-1]}:respelt»", f"(?i:{pattern})", signs, is_respelt=True)


def sought_variable(value: str, stand_in: str) -> list[Sought]:
    name = variable_of(stand_in)
    if can_be_searched_for(name, value):
        return [*_sought_value(value, stand_in), *_sought_respelt(value, stand_in)]
    if is_sought_in_answers(name, value):
        return [each._replace(only_in_answers=True) for each in _sought_value(value, stand_in)]
    return []


def sought_setup(text: str, stand_in: str) -> Iterator[Sought]:
    """A shell quotes the command in its errors. A program in it may repeat an argument that looks like a key."""
    if " " in text.strip() and len(text) > _LONGEST_WORD:
        yield Sought(text, stand_in, "", (_sign(text),))
    for number, word in enumerate(keylike_words(text), 1):
        yield Sought(word, f"{stand_in[:-1]}:word {number}»", "", (_sign(word),))


@lru_cache(maxsize=256)
def _pattern(sought: tuple[Sought, ...]) -> re.Pattern[str]:
    """Stand-ins match too, so that nothing inside them does."""
    return re.compile("|".join([STAND_IN.pattern, *(each.pattern or re.escape(each.text) for each in sought)]))


def _without_start(text: str, value: str, stand_in: Callable[[int], str]) -> str:
    """Hides the start of the value wherever the rest of it was cut off."""
    pieces, done = [], 0
    while (start := text.find(value[:SHORTEST_PART], done)) >= 0:
        length = len(os.path.commonprefix([value, text[start : start + len(value)]]))  # noqa: RUF071
        is_cut = start + length == len(text) or text.startswith(_CUT_MARKS, start + length)
        pieces += [text[done:start], stand_in(length) if is_cut else value[:length]]
        done = start + length
    return "".join([*pieces, text[done:]])


def _without_ends(text: str, cut: Sought) -> str:
    name = cut.stand_in[:-1]
    if cut.text[:SHORTEST_PART] in text:
        text = _without_start(text, cut.text, lambda length: f"{name}:first {length}»")
    if cut.text[-SHORTEST_PART:] not in text:
        return text
    return _without_start(text[::-1], cut.text[::-1], lambda length: f"{name}:last {length}»"[::-1])[::-1]


def _unless_stand_in(stand_in: str, found: re.Match[str]) -> str:
    return found[0] if found[0].startswith("«") else stand_in


def without_sought(value: Any, sought: tuple[Sought, ...], has_numbers: bool) -> Any:
    exact = tuple(each for each in sought if not each.is_respelt)
    pattern, stand_ins = _pattern(exact), {each.text: each.stand_in for each in reversed(exact)}
    respelt = [(_pattern((each,)), partial(_unless_stand_in, each.stand_in)) for each in sought if each.is_respelt]
    cut = [each for each in sought if each.may_be_cut]

    def hide(item: Any) -> Any:
        if isinstance(item, str):
            item = pattern.sub(lambda found: stand_ins.get(found[0], found[0]), item)
            for loose, stand_in in respelt:
                item = loose.sub(stand_in, item)
            for each in cut:
                item = _without_ends(item, each)
            return item
        if isinstance(item, list | tuple):
            return list(map(hide, item))
        if isinstance(item, dict):
            return {hide(key): hide(inner) for key, inner in item.items()}
        return stand_ins.get(str(item), item) if has_numbers and type(item) is int else item

    return hide(value)
