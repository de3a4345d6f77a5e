"""Pairs of planted bugs, in which the second is reached only by inputs that show the first.

Each is the body of a function of `text` and `n`. `right` is the right answer, and `wrong` that of the first bug.
"""

from pathlib import Path

from support import cli, write_suite
from support.exploring import executor, explore

# The condition and the answer of each first bug.
FIRST = {
    "non-ASCII is dropped": ("not text.isascii()", "right.encode('ascii', 'ignore').decode()"),
    "an ampersand is not escaped": ("'&' in text", "right.replace('&amp;', '&')"),
    "a tab becomes a space": ("'\\t' in text", "right.replace('\\t', ' ')"),
    "the sign is lost": ("n < 0", "right[: right.rindex('-')] + str(-n)"),
    "a long text is refused": ("len(text) > 40", "{'rejected': 'too long'}"),
    "a long text is cut": ("len(text) > 25", "text[:25].replace('&', '&amp;') + f': {n}'"),
}
# The first bug, and the answer that the second gives in its place.
SECOND = {
    "capitals": ("non-ASCII is dropped", "wrong.upper()"),
    "small letters": ("non-ASCII is dropped", "wrong.lower()"),
    "digits are dropped too": ("non-ASCII is dropped", "re.sub('[0-9](?=.*: )', '', wrong)"),
    "words in reverse": ("non-ASCII is dropped", "' '.join(wrong.split(' ')[::-1]) if ' ' in text else wrong"),
    "cut after twenty": ("non-ASCII is dropped", "wrong[:20]"),
    "an error with an emoji": ("non-ASCII is dropped", "{'error': 'bad'} if max(text) > '\\uffff' else wrong"),
    "a crash with a large number": ("non-ASCII is dropped", "os._exit(3) if n > 1000 else wrong"),
    "twice": ("an ampersand is not escaped", "wrong + text if len(text) > 5 else wrong"),
    "spaces go": ("an ampersand is not escaped", "wrong.replace(' ', '', text.count(' '))"),
    "commas go": ("an ampersand is not escaped", "wrong.replace(',', '')"),
    "the rest is lost": ("an ampersand is not escaped", "text.partition('&')[0] + f'&: {n}'"),
    "a list": ("a tab becomes a space", "[wrong] if text.count('\\t') > 1 else wrong"),
    "newlines too": ("a tab becomes a space", "wrong.replace('\\n', ' ')"),
    "stripped": ("a tab becomes a space", "wrong.strip() if text.strip() else wrong"),
    "one too many": ("a tab becomes a space", "wrong[: wrong.rindex(' ')] + f' {n + (n > 5)}'"),
    "zero below a hundred": ("the sign is lost", "wrong[: wrong.rindex(' ')] + ' 0' if n < -100 else wrong"),
    "title case": ("the sign is lost", "wrong.title()"),
    "hyphens go": ("the sign is lost", "wrong.replace('-', ' ')"),
    "another refusal": ("a long text is refused", "{'rejected': 'out of memory'} if len(text) > 200 else wrong"),
    "capitals vanish": ("a long text is cut", "re.sub('[A-Z]', '', wrong)"),
    "nothing at all": ("a long text is cut", "'' if n > 100 else wrong"),
    "an empty answer": ("a long text is refused", "'' if n == 0 else wrong"),
}
_TEXTS = ("Green tea", "two lamps, one red", "Room 12", "a well-kept map", "bus fare", "Old kites")
_RIGHT = ("import re", "text, n = t['text'], t['n']", "right = f\"{text.replace('&', '&amp;')}: {n}\"")


def _explore(first, second, known, seed, status):
    condition, wrong = FIRST[first]
    lines = (f"if not ({condition}): return right", f"wrong = {wrong}", f"return {second}")
    pair = (executor("sound", *_RIGHT, "return right"), executor("faulty", *_RIGHT, *lines))
    more = ("--known", known) if Path(known).exists() else ("--out", f"{known}.run")
    return explore("--exec", *pair, "--data", "lines.jsonl", "--count", 2000, "--seed", seed, *more, status=status)


def accept_first(first):
    """Returns the file of known issues, which makes a run with another seed pass."""
    tests = [{"label": str(n), "text": text, "n": n, "verify": f"{text}: {n}"} for n, text in enumerate(_TEXTS, 2)]
    write_suite("lines.jsonl", tests)
    known = f"known-{list(FIRST).index(first)}.toml"
    _explore(first, "wrong", known, seed=0, status=1)
    assert cli("accept", f"{known}.run", "--known", known).returncode == 0
    _explore(first, "wrong", known, seed=1, status=0)
    return known


def new_findings(second, known):
    """Those that the second bug gives, with status 1."""
    found = _explore(*SECOND[second], known, seed=1, status=1)
    return [finding for finding in found["findings"] if not finding["known"]]
