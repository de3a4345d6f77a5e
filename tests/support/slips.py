"""The slips that people make in a project's files, one at a time.

A project is a dict from the names of its files to their text. A slip is a description and the changed project.
"""

import json
import posixpath
import re

CONFIG = "testdriver.toml"
_JSON_KEY = re.compile(r'"(\w+)"\s*:\s*')
# By suffix, the keys of a file. In TOML the names of tables count too, and in a spreadsheet the cells of its header.
_KEYS = {
    ".toml": re.compile(r"(?m)(?:^|[{,] |^\[+|^\[\w+\.)(\w+)(?= = |[.\]])"),
    ".yml": re.compile(r"(?m)^[ -]*(\w+):"),
    ".ini": re.compile(r"(?m)^\[?(\w+)"),
    ".json": _JSON_KEY,
    ".jsonl": _JSON_KEY,
    **dict.fromkeys((".csv", ".tsv"), re.compile(r"(\w+)(?=[,;\t\n])")),
}
# The words of a config's values, such as the fields and files that it names.
_WORD_IN_QUOTES = re.compile(r"""(?<=["' {/.])([A-Za-z_]{3,})(?=["' }/.])(?! = )""")
# The end of one record and the start of the next.
_BETWEEN_RECORDS = {".json": r"\},\s*\{", ".jsonl": r"\}\n\{", ".yml": r"(?<=\n  )-(?= )", ".toml": r"\n\[\[\w+\]\]"}


def misspelt(word, random):
    """With two letters swapped, or one left out, doubled or mistyped."""
    while True:
        at = random.randrange(len(word))
        before, letter, after = word[:at], word[at], word[at + 1 :]
        swapped = before + after[:1] + letter + after[1:]
        typed = random.choice([swapped, before + after, before + 2 * letter + after, before + "q" + after])
        if typed and typed != word:
            return typed


def _with_word(text, found, word):
    return text[: found.start(1)] + word + text[found.end(1) :]


def _dropped_and_repeated(text, found, suffix):
    """The text without the key and its value, and with both twice."""
    if suffix in (".json", ".jsonl"):
        start, end = found.start(), json.JSONDecoder().raw_decode(text, found.end())[1]
        before, after = text[:start], text[end:]
        dropped = before + after[1:] if after.startswith(",") else before.rstrip().removesuffix(",") + after
        return dropped, f"{text[:end]}, {text[start:]}"
    if suffix in (".csv", ".tsv"):
        return _with_word(text, found, ""), text[: found.end() + 1] + text[found.start() :]
    if inline := re.compile(r"""\w+ = ("[^"]*"|\w+)(?=,| })""").match(text, found.start(1)):
        before, after = text[: inline.start()], text[inline.end() :]
        dropped = before + after[2:] if after.startswith(",") else before.removesuffix(", ") + after
        return dropped, f"{before}{inline[0]}, {inline[0]}{after}"
    start, end = text.rfind("\n", 0, found.start(1)) + 1, text.index("\n", found.end(1)) + 1
    return text[:start] + text[end:], text[:end] + text[start:]


def _slips_in_text(name, text, random):
    suffix = posixpath.splitext(name)[1]
    searched = text.index("\n") + 1 if suffix in (".csv", ".tsv") else len(text)
    for found in _KEYS[suffix].finditer(text, 0, searched):
        key = f"the key {found[1]} at {found.start(1)}"
        typed, other_case = misspelt(found[1], random), random.choice([str.upper, str.title])(found[1])
        dropped, repeated = _dropped_and_repeated(text, found, suffix)
        yield f"{key} becomes {typed}", _with_word(text, found, typed)
        yield f"{key} becomes {other_case}", _with_word(text, found, other_case)
        yield f"{key} is dropped", dropped
        yield f"{key} is repeated", repeated
    for found in _WORD_IN_QUOTES.finditer(text) if name == CONFIG else ():
        typed = misspelt(found[1], random)
        yield f"the word {found[1]} at {found.start()} becomes {typed}", _with_word(text, found, typed)
    for found in re.finditer(_BETWEEN_RECORDS.get(suffix, "(?!)"), text):
        joint = "," if suffix.startswith(".json") else " "
        yield f"two records run together at {found.start()}", text[: found.start()] + joint + text[found.end() :]


def _other_names(name, random):
    folder, file = posixpath.split(name)
    stem, suffix = posixpath.splitext(file)
    renamed = [f".{file}", file.upper(), f"{file}.txt", misspelt(stem, random) + suffix]
    if suffix:
        renamed += [stem + suffix.upper(), f"{stem}.{misspelt(suffix[1:], random)}", f"{stem}.old"]
    return [posixpath.join(folder, other) for other in renamed]


def _with_hidden_folder(files, folder):
    parent, own = posixpath.split(folder)
    hidden = posixpath.join(parent, f".{own}")
    return {re.sub(f"^{re.escape(folder)}/", f"{hidden}/", name): text for name, text in files.items()}


def slips_of(files, random):
    """Slips in the keys of each file, and in its name."""
    for name, text in files.items():
        suffix = posixpath.splitext(name)[1]
        for description, slipped in _slips_in_text(name, text, random) if suffix in _KEYS else ():
            yield f"{name}: {description}", files | {name: slipped}
        others = {other: content for other, content in files.items() if other != name}
        for renamed in _other_names(name, random):
            yield f"{name} is renamed to {renamed}", others | {renamed: text}
    for folder in sorted(set(filter(None, map(posixpath.dirname, files)))):
        yield f"the folder {folder} is hidden", _with_hidden_folder(files, folder)
